//! Beyond the papers: the `auto` recipe on their data.

use std::sync::Arc;

use al_data::Scaling;
use al_image::{Extractor, FeatureSet};
use al_loop::{Curve, Curves, Experiment, HeldOut, Random, Recipe, Schedule, Trial, TrialMean};
use al_plot::{Mark, Plot, Series};

use super::baseline::Measure;
use super::claim::{Claim, POSITIVE, Verdict};
use super::output::Output;
use super::report::Chapter;
use super::{Effort, SEED, trials, yuan};
use crate::datasets::{Dataset, Missing};
use crate::figure::Figure;
use crate::markdown::Markdown;

/// Labels in the start, and in each later round, on plankton.
const START_SIZE: usize = 20;
const BATCH_SIZE: usize = 10;

/// Luo et al.'s validation set.
const HELD_OUT_PER_CLASS: usize = 200;

/// The plankton with embeddings, if the images and the model are at hand.
pub fn load_plankton(missing: &mut Vec<Missing>) -> anyhow::Result<Option<Dataset>> {
    let path = match crate::datasets::locate("plankton") {
        Ok(path) => path,
        Err(gap) => {
            if missing.iter().all(|known| known.name != gap.name) {
                missing.push(gap);
            }
            return Ok(None);
        }
    };
    if let Err(error) = Extractor::new(FeatureSet::Full) {
        missing.push(Missing {
            name: "the embedding model".into(),
            reason: error.to_string(),
            remedy: "see docs/images.md".into(),
        });
        return Ok(None);
    }
    eprintln!("Embedding the plankton images.");
    Dataset::plankton("plankton", &path, FeatureSet::Full).map(Some)
}

/// Runs `auto` on those of Yuan et al.'s sets that are in `small`, and on the `plankton`.
pub fn replicate(
    small: &[Dataset],
    plankton: Option<&Dataset>,
    effort: Effort,
    output: &Output,
) -> anyhow::Result<Chapter> {
    let mut body = Markdown::default();
    body.block("The recipe is that of `al simulate` and `al label`, the same for all data; docs/auto.md describes it.");
    let mut measures = Vec::new();
    let mut claims = vec![tiny_budgets(small, effort, &mut body, &mut measures)?];
    if let Some(plankton) = plankton {
        claims.push(from_no_labels(plankton, &mut body, &mut measures, output)?);
    }
    Ok(Chapter {
        title: "Beyond the papers: the auto recipe",
        claims: vec![("auto", claims)],
        body,
        measures,
    })
}

/// Trials of `auto`, and of its learner on random labels.
fn run(
    data: &Dataset,
    held_out: HeldOut,
    initial_size: usize,
    schedule: Schedule,
    n_trials: usize,
) -> anyhow::Result<Vec<Trial>> {
    let auto = Recipe {
        start_size: initial_size,
        ..Recipe::auto()
    };
    let random = Recipe {
        start: Arc::new(Random),
        strategy: Arc::new(Random),
        ..auto.clone()
    };
    let experiment = Experiment {
        classes: &data.classes,
        held_out,
        prepare: &|split| data.scaled(split, Scaling::Robust),
        learner: &*auto.learner,
        arms: vec![auto.arm("auto", schedule), random.arm("random", schedule)],
        seed: SEED,
    };
    trials::run(
        &trials::bar(&format!("auto, {}", data.name), n_trials)?,
        &experiment,
        n_trials,
    )
}

/// The mean accuracy of a curve at some numbers of labels.
fn accuracy_at(curve: &Curve, budgets: &[usize]) -> f64 {
    let rounds = curve
        .rounds
        .iter()
        .filter(|round| budgets.contains(&round.labels));
    TrialMean::from_iter(rounds.map(|round| round.accuracy)).mean
}

fn tiny_budgets(
    datasets: &[Dataset],
    effort: Effort,
    body: &mut Markdown,
    measures: &mut Vec<Measure>,
) -> anyhow::Result<Claim> {
    let n_trials = if effort == Effort::Full { 100 } else { 6 };
    let (mut rows, mut means, mut verdict) = (Vec::new(), Vec::new(), Verdict::Holds);
    for set in yuan::SETS {
        let Some(data) = datasets.iter().find(|data| data.name == set.name) else {
            continue;
        };
        let schedule = Schedule {
            batch_size: 1,
            budget: set.budgets[3],
        };
        let trials = run(
            data,
            HeldOut::Random(set.test_size),
            set.initial_size,
            schedule,
            n_trials,
        )?;
        let average = |arm| {
            anyhow::Ok(Curves::of(&trials, arm)?.estimate(|curve| accuracy_at(curve, &set.budgets)))
        };
        measures.push(Measure::of_trials(
            &format!("auto on {}", set.name),
            "accuracy",
            average("auto")?,
        ));
        let published = set.published_averages().into_iter().fold(0.0, f64::max);
        let auto = Figure::from(average("auto")?);
        verdict = verdict.min(auto.within(published..f64::INFINITY));
        means.push(auto.value);
        rows.push(vec![
            set.name.into(),
            format!("{published:.3}"),
            Figure::from(average("random")?).places(3),
            auto.places(3),
        ]);
    }
    body.block("### Yuan et al.'s budgets");
    body.block(format!(
        "Accuracy averaged over the paper's four budgets, with its test sizes and sizes of start, one label a round, in {n_trials} trials."
    ));
    body.table(
        &[
            "Data",
            "The paper's best selector",
            "Our learner, random labels",
            "`auto`",
        ],
        rows,
    );
    Ok(Claim {
        statement: "auto beats Yuan et al.'s best selector",
        test: "its average is above the paper's best on every set",
        evidence: format!(
            "{:.3} over {} sets",
            TrialMean::from_iter(means.iter().copied()).mean,
            means.len()
        ),
        verdict,
    })
}

fn from_no_labels(
    plankton: &Dataset,
    body: &mut Markdown,
    measures: &mut Vec<Measure>,
    output: &Output,
) -> anyhow::Result<Claim> {
    const N_TRIALS: usize = 10;
    const BUDGETS: [usize; 5] = [20, 50, 100, 200, 500];
    let held_out = HeldOut::PerClass {
        size: HELD_OUT_PER_CLASS,
        except: Vec::new(),
    };
    let schedule = Schedule {
        batch_size: BATCH_SIZE,
        budget: BUDGETS[4],
    };
    let trials = run(plankton, held_out, START_SIZE, schedule, N_TRIALS)?;
    let arms = [
        ("auto", Curves::of(&trials, "auto")?),
        ("random", Curves::of(&trials, "random")?),
    ];

    body.block("### Plankton, from no labels");
    body.block(format!(
        "{}, with DINOv2-small's embedding and the shape features. {HELD_OUT_PER_CLASS} a class are held out. \
         {START_SIZE} labels start, then {BATCH_SIZE} a round, in {N_TRIALS} trials. Both arms have the same learner.",
        plankton.description
    ));
    let row = |budget: usize| {
        let cells = arms.iter().map(|(_, curves)| {
            Figure::from(curves.estimate(|curve| accuracy_at(curve, &[budget]))).places(3)
        });
        [budget.to_string()].into_iter().chain(cells).collect()
    };
    body.table(&["Labels", "`auto`", "Random"], BUDGETS.map(row));
    // Random comes last among the arms, and takes the first colour, as in the other plots.
    let series = arms
        .iter()
        .rev()
        .enumerate()
        .map(|(colour, (name, curves))| Series {
            name: (*name).into(),
            mark: Mark::Line,
            colour,
            points: trials::mean_curve(curves, 0, |round| round.accuracy),
        });
    let plot = Plot {
        title: "Plankton with embeddings, from no labels".into(),
        x_label: "Labels".into(),
        y_label: "Accuracy".into(),
        series: series.collect(),
    };
    body.block(output.plot("beyond-plankton", &plot)?);

    let source = format!("auto on {}", plankton.description);
    measures.push(Measure::of_trials(
        &source,
        "accuracy",
        arms[0].1.estimate(Curve::mean_accuracy),
    ));
    let gain = Figure::from(arms[0].1.difference(&arms[1].1, Curve::mean_accuracy)?);
    Ok(Claim {
        statement: "auto beats random labels on embedded plankton",
        test: "its gain in accuracy, averaged over the rounds, is above 0",
        evidence: gain.points(),
        verdict: gain.within(POSITIVE),
    })
}
