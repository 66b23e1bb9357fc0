//! What each part of `auto` adds.

use std::sync::Arc;

use al_data::Scaling;
use al_loop::{AutoParams, Random, Recipe, Uncertainty};

use super::protocol::{Measure, Protocol, Setup, mean, mean_accuracies, mean_difference};
use crate::figure::Figure;
use crate::markdown::Markdown;

/// Runs end here: the parts matter most early, and the later rounds take two thirds of the time.
const BUDGET: usize = 200;

type Change = fn(&mut Setup, &mut AutoParams);

const VARIANTS: [(&str, Change); 11] = [
    ("`auto`", |_, _| ()),
    ("no feature relevance", |_, learner| {
        learner.relevance = false
    }),
    ("plain margin batches", |setup, _| {
        setup.recipe.strategy = Arc::new(Uncertainty::Margin)
    }),
    ("a random start", |setup, _| {
        setup.recipe.start = Arc::new(Random)
    }),
    ("a start of 10 labels, as in the program", |setup, _| {
        setup.recipe.start_size = Recipe::auto().start_size
    }),
    ("the SVM alone", |_, learner| *learner = AutoParams::svm()),
    ("no graph", |_, learner| learner.graph = false),
    ("no trees", |_, learner| learner.trees = false),
    ("no Gaussian classes", |_, learner| learner.mixture = false),
    ("plain z-scores", |setup, _| {
        setup.scaling = Scaling::Standard
    }),
    ("no calibration", |_, learner| learner.calibration = false),
];

pub fn ablation(report: &mut Markdown, protocol: Protocol) -> anyhow::Result<()> {
    let protocol = Protocol {
        budget: BUDGET,
        ..protocol
    };
    let mut whole = None;
    let mut rows = Vec::new();
    for (name, change) in VARIANTS {
        eprintln!("ablation: {name}");
        let (mut setup, mut learner) = (Setup::auto(), AutoParams::default());
        change(&mut setup, &mut learner);
        setup.recipe.learner = Arc::new(learner);
        let tables = protocol
            .tables
            .iter()
            .map(|table| protocol.run(table, &setup));
        let tables = tables.collect::<anyhow::Result<Vec<_>>>()?;
        let accuracies: Vec<_> = tables
            .iter()
            .map(|trials| mean_accuracies(trials))
            .collect();

        let mut row = vec![name.to_owned()];
        row.extend(
            accuracies
                .iter()
                .map(|trials| format!("{:.3}", mean(trials.iter().copied()))),
        );
        row.push(whole.as_ref().map_or(String::new(), |whole: &Vec<_>| {
            Figure::from(mean_difference(&accuracies, whole)).points()
        }));
        let n_classes = mean(
            tables
                .iter()
                .flatten()
                .map(|measures| measures[0].n_classes as f64),
        );
        row.extend([
            format!("{n_classes:.1}"),
            format!("{:.3}", worst_miscalibration(&tables)),
        ]);
        rows.push(row);
        whole.get_or_insert(accuracies);
    }
    report.block(format!(
        "Accuracy as in `labels`, but up to {BUDGET} labels, over {} trials. The change is the mean over the tables, in points, with its 95% interval. \
         Classes are those that the start finds. The gap is the largest between mean confidence and accuracy, of any \
         table at {BUDGET} labels.",
        protocol.n_trials
    ));
    let names = protocol.tables.iter().map(|table| table.name);
    report.table_with_corner("Recipe", names.chain(["Change", "Classes", "Gap"]), rows);
    Ok(())
}

fn worst_miscalibration(tables: &[Vec<Vec<Measure>>]) -> f64 {
    let gap = |trials: &Vec<Vec<Measure>>| {
        mean(
            trials
                .iter()
                .flat_map(|trial| trial.last())
                .flat_map(|last| last.overconfidence),
        )
    };
    tables.iter().map(gap).map(f64::abs).fold(0.0, f64::max)
}
