//! Tables, figures 1 to 4 and `luo.csv`.

use std::fmt::Write;

use al_loop::{Curve, Round};
use al_plot::{Mark, Plot, Point, Series};
use svm_prob::Kernel;

use super::study::{
    ROWS_PER_CLASS, SETTINGS, Setting, Strategy, Study, support_vector_slope, support_vectors,
};
use super::two_class;
use crate::figure::Figure;
use crate::markdown::Markdown;
use crate::replicate::claim::{NEGATIVE, Verdict};
use crate::replicate::output::Output;
use crate::replicate::trials::mean_curve;

pub const DEFINITIONS: &str = "\
- **Gain**: validation accuracy averaged over all rounds, less that of random sampling in the same trial.
- **Label ratio**: the labels that random sampling adds before its mean curve first reaches a target \
accuracy, over those that the strategy adds. The target is the lower of their two final accuracies. Where \
random sampling's curve is nearly flat, a small gain makes a large and unsteady ratio.
- **Slope**: support vectors against added labels, by least squares in each trial.

The paper's images are not public, so accuracies are not comparable with its own; the claims are.
Every mean curve is in [luo.csv](luo.csv).";

pub fn csv(studies: &[Study]) -> anyhow::Result<String> {
    let mut csv = String::from("dataset,ipc,batch,strategy,added,accuracy,support_vectors\n");
    for study in studies {
        for setting @ Setting { ipc, batch } in SETTINGS {
            for strategy in Strategy::ALL {
                let curves = study.curves(setting, strategy)?;
                let means = curves
                    .by_round(accuracy)
                    .into_iter()
                    .zip(curves.by_round(support_vectors));
                for (labels, (accuracy, vectors)) in curves.labels().into_iter().zip(means) {
                    let added = labels - study.initial_size(setting);
                    let (dataset, strategy) = (study.data.name, strategy.name());
                    writeln!(
                        csv,
                        "{dataset},{ipc},{batch},{strategy},{added},{:.6},{:.2}",
                        accuracy.mean, vectors.mean
                    )?;
                }
            }
        }
    }
    Ok(csv)
}

/// Adds one data set's part of the report to `body`, and writes its plots.
pub fn section(study: &Study, body: &mut Markdown, output: &Output) -> anyhow::Result<()> {
    let Study {
        data,
        n_trials,
        n_added,
        ..
    } = study;
    body.block(format!("### {}", data.name));
    body.block(format!(
        "{}; {} classes and {} features. Each of {n_trials} trials validates on {ROWS_PER_CLASS} \
         fresh rows a class and adds {n_added} labels. The grid search had another \
         {ROWS_PER_CLASS} a class, which are never validated on.",
        data.description,
        data.n_classes(),
        data.features.ncols(),
    ));
    body.table(&["", "Paper", "Here"], beside_the_paper(study)?);

    let mut figures = Vec::new();
    for (number, ipc) in [(1, 200), (2, 200), (3, 10), (4, 50)] {
        let (y_label, measure): (_, fn(&Round) -> f64) = if number == 2 {
            ("Support vectors", support_vectors)
        } else {
            ("Validation accuracy", accuracy)
        };
        let series =
            Strategy::ALL.map(|strategy| series(study, Setting::single(ipc), strategy, measure));
        let mut series = series.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
        if number == 2 {
            series.push(paper_slope(series[0].points[0].y, *n_added as f64));
        }
        let title = format!("Figure {number}: {}, from {ipc} a class", data.name);
        let plot = Plot {
            title,
            x_label: "Labels added".into(),
            y_label: y_label.into(),
            series,
        };
        figures.push(output.plot(&format!("luo-{}-figure-{number}", data.name), &plot)?);
    }
    body.block(figures.join("\n"));

    body.block(format!("#### Strategies and batch sizes on {}", data.name));
    let header = [
        "Start, a class",
        "Batch",
        "Strategy",
        "Final accuracy",
        "Gain",
        "Label ratio",
        "Labels to target",
        "Slope",
    ];
    let rows = SETTINGS
        .iter()
        .flat_map(|&setting| Strategy::ALL.map(|strategy| strategy_row(study, setting, strategy)));
    body.table(&header, rows.collect::<anyhow::Result<Vec<_>>>()?);
    two_class_section(study, body);
    Ok(())
}

fn accuracy(round: &Round) -> f64 {
    round.accuracy
}

fn beside_the_paper(study: &Study) -> anyhow::Result<Vec<Vec<String>>> {
    let row = |what: &str, paper: &str, here: String| vec![what.into(), paper.into(), here];
    let Kernel::Rbf { gamma } = study.tuned.kernel else {
        unreachable!("the search is over RBF kernels")
    };
    let tuned = format!("{gamma:.4}, {:.3}, {:.1}", study.tuned.c, study.tuned.slope);
    let mut rows = vec![row("g, C, A", "0.04096, 16, 100", tuned)];
    for (ipc, paper) in [(10, "0.6463"), (50, "0.77"), (200, "0.8329")] {
        let here = study.initial_accuracy(Setting::single(ipc))?;
        rows.push(row(
            &format!("Accuracy with {ipc} a class"),
            paper,
            format!("{here:.4}"),
        ));
    }
    for (ipc, paper) in [(10, "not given"), (50, "almost 2"), (200, "about 4")] {
        let here = Figure::from(study.saving(Setting::single(ipc), Strategy::LeastConfidence)?);
        rows.push(row(
            &format!("Label ratio from {ipc} a class"),
            paper,
            here.places(2),
        ));
    }
    let slope = study
        .curves(Setting::single(200), Strategy::LeastConfidence)?
        .estimate(support_vector_slope);
    rows.push(row(
        "Slope from 200 a class",
        "0.88",
        Figure::from(slope).places(3),
    ));
    Ok(rows)
}

fn strategy_row(
    study: &Study,
    setting: Setting,
    strategy: Strategy,
) -> anyhow::Result<Vec<String>> {
    let curves = study.curves(setting, strategy)?;
    let mut row = vec![
        setting.ipc.to_string(),
        setting.batch.to_string(),
        strategy.name().into(),
    ];
    row.push(Figure::from(curves.estimate(Curve::final_accuracy)).places(3));
    row.extend(if strategy == Strategy::Random {
        Default::default()
    } else {
        let saving = study.saving(setting, strategy)?;
        [
            study
                .gain(setting, strategy, Curve::mean_accuracy)?
                .points(),
            Figure::from(saving).places(2),
            format!("{} against {}", saving.labels, saving.baseline_labels),
        ]
    });
    row.push(format!("{:.3}", curves.estimate(support_vector_slope).mean));
    Ok(row)
}

fn series(
    study: &Study,
    setting: Setting,
    strategy: Strategy,
    measure: fn(&Round) -> f64,
) -> anyhow::Result<Series> {
    let points = mean_curve(
        &study.curves(setting, strategy)?,
        study.initial_size(setting),
        measure,
    );
    Ok(Series {
        name: strategy.name().into(),
        mark: Mark::Line,
        colour: strategy as usize,
        points,
    })
}

fn paper_slope(initial: f64, n_added: f64) -> Series {
    let points = [0.0, n_added].map(|added| Point::from((added, initial + 0.88 * added)));
    Series {
        name: "paper's slope".into(),
        mark: Mark::Dashes,
        colour: 7,
        points: points.into(),
    }
}

fn two_class_section(study: &Study, body: &mut Markdown) {
    body.block(format!(
        "#### Two classes of {} (section 4.2)",
        study.data.name
    ));
    body.block(format!(
        "Every pair of classes, from an even and two uneven starts, with {} labels added one at a \
         time. A cell gives the first classifier's accuracy on the two classes, then the gain of \
         least confidence. The intervals hold for all {} cells at once; bold is a win for random \
         sampling.",
        two_class::N_ADDED,
        study.two_class.len(),
    ));
    let starts = two_class::STARTS.map(|[first, second]| format!("From {first} + {second}"));
    let rows = study.two_class.chunks(starts.len()).map(|cases| {
        let cells = cases.iter().map(|case| {
            let [first, second] = case.initial_recalls;
            let bold = if case.gain().within(NEGATIVE) == Verdict::Holds {
                "**"
            } else {
                ""
            };
            format!(
                "{first:.2}, {second:.2}: {bold}{}{bold}",
                case.gain().points()
            )
        });
        [cases[0].class_names.join(", ")]
            .into_iter()
            .chain(cells)
            .collect()
    });
    body.table_with_corner("Classes", starts, rows);
}
