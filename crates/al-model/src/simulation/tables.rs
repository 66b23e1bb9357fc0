//! The tables and the plot that a simulation leaves in its folder.

use std::collections::BTreeSet;
use std::io::Write;

use al_data::{CsvRow, CsvWriter};
use al_loop::{Curves, Interval, Trial};
use al_plot::{Mark, Plot, Point, Series};

use super::folder::{Folder, Record};
use super::summary::Named;
use super::{Difference, Mean, Settings, Summary};
use crate::Result;

/// A strategy's mean accuracy at each number of labels.
type MeanCurve<'a> = (&'a str, Vec<(usize, Mean)>);

/// Takes each file's name and content.
pub(super) type Output<'a> = &'a mut dyn FnMut(&'static str, Vec<u8>) -> Result<()>;

/// Writes the results of `records`, whose order makes no difference.
pub(super) fn write(folder: &Folder, records: Vec<Record>) -> Result<Summary> {
    let settings = &folder.run.settings;
    let output: Output = &mut |name, bytes| folder.write(name, |file| file.write_all(&bytes));
    let summary = results(settings, &settings.strategies, records, output)?;
    folder.write_json("summary.json", &summary)?;
    Ok(summary)
}

/// Gives `output` the tables and the plot of `strategies`, and sums them up.
pub(super) fn results<S: Named>(
    settings: &Settings,
    strategies: &[S],
    mut records: Vec<Record>,
    output: Output,
) -> Result<Summary<S>> {
    records.sort_by_key(|record| record.trial.index);
    write_held_out(output, &records)?;
    write_bought(output, &records)?;
    let (levels, trials): (BTreeSet<_>, Vec<_>) = (records.into_iter())
        .map(|record| (record.simd, record.trial))
        .unzip();
    let arms = (strategies.iter().filter(|_| !trials.is_empty()))
        .map(|&strategy| Ok((strategy, Curves::of(&trials, strategy.name())?)))
        .collect::<Result<Vec<_>>>()?;
    let summary = Summary::new(settings, &arms, levels.into_iter().collect())?;
    let means: Vec<_> = arms.iter().map(mean_curve).collect();

    write_curves(output, &arms, &trials)?;
    write_means(output, &means)?;
    write_differences(output, &summary.differences)?;
    let svg = plot(&means, trials.len()).to_svg()?;
    output("curves.svg", svg.into_bytes())?;
    Ok(summary)
}

fn mean_curve<'a>((strategy, curves): &'a (impl Named, Curves)) -> MeanCurve<'a> {
    let means = curves.by_round(|round| round.accuracy).into_iter();
    let points = curves.labels().into_iter().zip(means.map(Mean::from));
    (strategy.name(), points.collect())
}

fn write_curves(output: Output, arms: &[(impl Named, Curves)], trials: &[Trial]) -> Result<()> {
    let mut rows = Vec::new();
    for (strategy, curves) in arms {
        for (trial, curve) in trials.iter().zip(curves.trials()) {
            rows.extend((curve.rounds.iter()).map(|round| (strategy, trial.index + 1, round)));
        }
    }
    let header = "strategy,trial,labels,accuracy,support_vectors,macro_f1";
    write_csv(output, "curves.csv", header, &rows, |cells, row| {
        let &(strategy, trial, round) = cells;
        row.text(strategy.name())
            .number_f64(trial as f64)
            .number_f64(round.labels as f64)
            .number_f64(round.accuracy)
            .number_f64(round.support_vectors.map_or(f64::NAN, |n| n as f64))
            .number_f64(round.macro_f1.unwrap_or(f64::NAN));
    })
}

/// The test rows of each trial. All other rows were its pool.
fn write_held_out(output: Output, records: &[Record]) -> Result<()> {
    let mut rows = Vec::new();
    for record in records {
        let held_out = BTreeSet::from_iter(&record.trial.held_out);
        rows.extend(held_out.into_iter().map(|&row| (record, row)));
    }
    write_csv(
        output,
        "held_out.csv",
        "trial,id",
        &rows,
        |&(record, at), row| {
            row.number_f64((record.trial.index + 1) as f64)
                .text(record.id(at));
        },
    )
}

/// The rows that each strategy bought, with the number of labels that each brought it to.
fn write_bought(output: Output, records: &[Record]) -> Result<()> {
    let mut rows = Vec::new();
    for record in records {
        for curve in &record.trial.curves {
            rows.extend(
                (1..)
                    .zip(&curve.bought)
                    .map(|(n, &row)| (record, &curve.arm, n, row)),
            );
        }
    }
    let header = "strategy,trial,labels,id";
    write_csv(output, "bought.csv", header, &rows, |cells, row| {
        let &(record, strategy, n_labels, at) = cells;
        row.text(strategy)
            .number_f64((record.trial.index + 1) as f64)
            .number_f64(f64::from(n_labels))
            .text(record.id(at));
    })
}

fn write_means(output: Output, means: &[MeanCurve]) -> Result<()> {
    let rows: Vec<_> = (means.iter())
        .flat_map(|(strategy, points)| points.iter().map(move |point| (strategy, point)))
        .collect();
    let header = "strategy,labels,accuracy,low,high";
    write_csv(output, "means.csv", header, &rows, |cells, row| {
        let &(strategy, &(labels, accuracy)) = cells;
        row.text(strategy).number_f64(labels as f64);
        add_estimate(row, accuracy.mean, accuracy.interval);
    })
}

fn write_differences(output: Output, differences: &[Difference<impl Named>]) -> Result<()> {
    let header = "strategy,baseline,mean_gain,mean_gain_low,mean_gain_high,\
        final_gain,final_gain_low,final_gain_high,\
        target_accuracy,labels,baseline_labels,label_ratio,label_ratio_low,label_ratio_high";
    write_csv(output, "differences.csv", header, differences, |of, row| {
        row.text(of.strategy.name()).text(of.baseline.name());
        add_estimate(row, of.mean_gain.mean, of.mean_gain.interval);
        add_estimate(row, of.final_gain.mean, of.final_gain.interval);
        row.number_f64(of.saving.target_accuracy)
            .number_f64(of.saving.labels as f64)
            .number_f64(of.saving.baseline_labels as f64);
        add_estimate(row, of.saving.ratio(), of.saving.ratio_interval);
    })
}

fn write_csv<T: Sync>(
    output: Output,
    name: &'static str,
    header: &str,
    rows: &[T],
    fill: impl Fn(&T, &mut CsvRow) + Sync,
) -> Result<()> {
    let mut csv = CsvWriter::new(Vec::new(), header.split(','))?;
    csv.write_rows(rows.len(), |at, row| {
        fill(&rows[at], row);
        row
    })?;
    output(name, csv.finish()?)
}

/// Three cells, of which the last two are empty if there is no interval.
fn add_estimate(row: &mut CsvRow, value: f64, interval: Option<Interval>) {
    let (low, high) = interval.map_or((f64::NAN, f64::NAN), |ends| (ends.low, ends.high));
    row.number_f64(value).number_f64(low).number_f64(high);
}

fn plot(means: &[MeanCurve], n_trials: usize) -> Plot {
    let point = |&(labels, accuracy): &(usize, Mean)| Point {
        x: labels as f64,
        y: accuracy.mean,
        interval: (accuracy.interval).map(|ends| (ends.low.max(0.0), ends.high.min(1.0))),
    };
    let series = (1..).zip(means).map(|(colour, (strategy, points))| Series {
        name: strategy.name().into(),
        mark: Mark::Line,
        colour: if strategy.is_random() { 0 } else { colour },
        points: points.iter().map(point).collect(),
    });
    Plot {
        title: match n_trials {
            1 => "Learning curves of one trial".into(),
            _ => format!("Learning curves: means of {n_trials} trials, with 95% intervals"),
        },
        x_label: "Labels".into(),
        y_label: "Accuracy on held-out rows".into(),
        series: series.collect(),
    }
}
