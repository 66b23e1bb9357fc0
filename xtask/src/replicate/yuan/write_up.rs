//! Tables 5 to 8 beside the paper's, their plots and `yuan.csv`.

use std::fmt::Write;

use al_loop::TrialMean;
use al_plot::{Mark, Plot, Point, Series};

use super::study::Selector::{self, Border, Centre, Hybrid, Random};
use super::study::{Cell, Outcome, Study, Training};
use crate::figure::Figure;
use crate::markdown::Markdown;
use crate::replicate::output::Output;
use crate::replicate::trials::mean_curve;

/// The paired differences that the claims rest on.
const DIFFERENCES: [(Selector, Selector); 6] = [
    (Centre, Random),
    (Hybrid, Random),
    (Hybrid, Centre),
    (Border, Random),
    (Border, Centre),
    (Border, Hybrid),
];

pub fn csv(studies: &[Study]) -> anyhow::Result<String> {
    let mut csv = String::from("dataset,trainer,T,selector,mean,sd\n");
    for study in studies {
        for outcome in &study.outcomes {
            for Cell {
                budget,
                selector,
                measured: TrialMean { mean, sd, .. },
                ..
            } in outcome.cells()?
            {
                let (dataset, trainer) = (outcome.set.name, study.training.name);
                writeln!(
                    csv,
                    "{dataset},{trainer},{budget},{},{mean:.6},{sd:.6}",
                    selector.code()
                )?;
            }
        }
    }
    Ok(csv)
}

/// Adds the comparison with the paper's tables to `body`, and writes its plots.
pub fn sections(studies: &[Study], body: &mut Markdown, output: &Output) -> anyhow::Result<()> {
    body.block(format!(
        "RS, CS, BS and HS are random, centre, border and hybrid selection of the first labels, and \
         T counts all labels. Claims are tested on accuracy averaged over a table's four values of \
         T, in {} trials. The paper names no trainer, so there are two: Levenberg-Marquardt (lm) \
         and Rprop. Every cell is in [yuan.csv](yuan.csv).",
        studies[0].outcomes[0].trials.len()
    ));
    agreement(studies, body, output)?;
    for position in 0..studies[0].outcomes.len() {
        let outcomes = studies
            .iter()
            .map(|study| (study.training, &study.outcomes[position]));
        table_section(&Vec::from_iter(outcomes), body, output)?;
    }
    Ok(())
}

/// One of the paper's tables, beside each trainer's outcome on the same data set.
fn table_section(
    outcomes: &[(&Training, &Outcome)],
    body: &mut Markdown,
    output: &Output,
) -> anyhow::Result<()> {
    let set = &outcomes[0].1.set;
    let averages = set.published_averages();
    let published = set.published.as_flattened().iter().copied();
    let mut rows = table_rows(
        "paper",
        &set.budgets,
        published,
        averages.map(|mean| format!("{mean:.3}")),
    );
    let mut differences = vec![vec!["paper".to_owned()]];
    for (a, b) in DIFFERENCES {
        let value = averages[a as usize] - averages[b as usize];
        differences[0].push(
            Figure {
                value,
                interval: None,
            }
            .points(),
        );
    }

    let mut plots = Vec::new();
    for (training, outcome) in outcomes {
        let mut averages = Vec::new();
        for selector in Selector::ALL {
            let average = outcome
                .curves(selector)?
                .estimate(|curve| outcome.average(curve));
            averages.push(Figure::from(average).places(3));
        }
        let cells = outcome.cells()?.into_iter();
        let measured = cells.map(|cell| (cell.measured.mean, cell.measured.sd));
        rows.extend(table_rows(training.name, &set.budgets, measured, averages));

        let mut row = vec![training.name.to_owned()];
        for (a, b) in DIFFERENCES {
            row.push(outcome.difference(a, b)?.points());
        }
        differences.push(row);
        let name = format!("yuan-{}-{}", set.name, training.name);
        plots.push(output.plot(&name, &learning_curves(outcome, training.title)?)?);
    }

    body.block(format!("### Table {}: {}", set.table, set.name));
    body.table(&["", "T", "RS", "CS", "BS", "HS"], rows);
    let names = DIFFERENCES.map(|(a, b)| format!("{} - {}", a.code(), b.code()));
    body.table_with_corner("", names, differences);
    body.block(plots.join("\n"));
    Ok(())
}

/// One source's rows of a table: mean ± standard deviation for each budget, then the averages.
fn table_rows(
    source: &str,
    budgets: &[usize],
    cells: impl Iterator<Item = (f64, f64)>,
    averages: impl IntoIterator<Item = String>,
) -> Vec<Vec<String>> {
    let cells: Vec<_> = cells
        .map(|(mean, sd)| format!("{mean:.3} ± {sd:.3}"))
        .collect();
    let rows = budgets.iter().zip(cells.chunks(Selector::ALL.len()));
    let rows = rows.map(|(budget, cells)| [&[source.into(), budget.to_string()], cells].concat());
    let last = [source.into(), "average".into()]
        .into_iter()
        .chain(averages);
    rows.chain([last.map(|cell| format!("**{cell}**")).collect()])
        .collect()
}

fn agreement(studies: &[Study], body: &mut Markdown, output: &Output) -> anyhow::Result<()> {
    let diagonal = vec![(0.6, 0.6).into(), (1.0, 1.0).into()];
    let mut series = vec![Series {
        name: "equal".into(),
        mark: Mark::Dashes,
        colour: 0,
        points: diagonal,
    }];
    let mut rows = Vec::new();
    for (colour, study) in (1..).zip(studies) {
        let mut cells = Vec::new();
        for outcome in &study.outcomes {
            cells.extend(outcome.cells()?);
        }
        let mean = |measure: fn(&Cell) -> f64| TrialMean::from_iter(cells.iter().map(measure)).mean;
        rows.push(vec![
            study.training.title.into(),
            cells.len().to_string(),
            format!(
                "{:.4}",
                mean(|cell| (cell.measured.mean - cell.published_mean).abs())
            ),
            format!(
                "{:+.4}",
                mean(|cell| cell.measured.mean - cell.published_mean)
            ),
            format!(
                "{:.3} ({:.3})",
                mean(|cell| cell.measured.sd),
                mean(|cell| cell.published_sd)
            ),
        ]);
        let points = cells
            .iter()
            .map(|cell| Point::from((cell.published_mean, cell.measured.mean)));
        series.push(Series {
            name: study.training.title.into(),
            mark: Mark::Dots,
            colour,
            points: points.collect(),
        });
    }
    body.block("### Agreement with tables 5 to 8");
    body.table(
        &[
            "Trainer",
            "Cells",
            "Mean absolute deviation",
            "Mean deviation",
            "Spread over trials (paper)",
        ],
        rows,
    );
    let plot = Plot {
        title: "The cells of tables 5 to 8".into(),
        x_label: "Accuracy in the paper".into(),
        y_label: "Accuracy here".into(),
        series,
    };
    body.block(output.plot("yuan-agreement", &plot)?);
    Ok(())
}

fn learning_curves(outcome: &Outcome, trainer: &str) -> anyhow::Result<Plot> {
    let mut series = Vec::new();
    for selector in Selector::ALL {
        let colour = selector as usize;
        let points = mean_curve(&outcome.curves(selector)?, 0, |round| round.accuracy);
        series.push(Series {
            name: selector.name().into(),
            mark: Mark::Line,
            colour,
            points,
        });
        let published = outcome.set.budgets.into_iter().zip(outcome.set.published);
        let points = published
            .map(|(budget, row)| Point::from((budget as f64, row[colour].0)))
            .collect();
        series.push(Series {
            name: String::new(),
            mark: Mark::Dots,
            colour,
            points,
        });
    }
    Ok(Plot {
        title: format!("{} with {trainer} (dots: the paper)", outcome.set.name),
        x_label: "Labels".into(),
        y_label: "Test accuracy".into(),
        series,
    })
}
