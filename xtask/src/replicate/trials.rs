//! Running trials behind a progress bar, and averaging them for a plot.

use al_loop::{Curves, Experiment, Round, Trial};
use al_plot::Point;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::figure::CONFIDENCE;

/// More points than this would add to a plot's size and not to what it shows.
const PLOTTED_ROUNDS: usize = 200;

/// Runs `n_trials` of `experiment`, and counts them on `bar`.
pub fn run(
    bar: &ProgressBar,
    experiment: &Experiment,
    n_trials: usize,
) -> anyhow::Result<Vec<Trial>> {
    Ok(experiment.run(0..n_trials, |_| {
        bar.inc(1);
        Ok(())
    })?)
}

/// A bar that counts `n_trials`. It shows on a terminal only, and stays there when full.
pub fn bar(title: &str, n_trials: usize) -> anyhow::Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{msg:32} {bar:24} {pos:>3}/{len:3} trials {elapsed:>4}")?;
    let bar = ProgressBar::new(n_trials as u64)
        .with_style(style)
        .with_finish(ProgressFinish::Abandon);
    Ok(bar.with_message(title.to_owned()))
}

/// The mean of `measure` with its band, against the labels beyond `free_labels`.
pub fn mean_curve(
    curves: &Curves,
    free_labels: usize,
    measure: impl Fn(&Round) -> f64,
) -> Vec<Point> {
    let rounds = curves.labels().into_iter().zip(curves.by_round(measure));
    let step = (rounds.len() / PLOTTED_ROUNDS).max(1);
    let points = rounds.step_by(step).map(|(labels, estimate)| Point {
        x: (labels - free_labels) as f64,
        y: estimate.mean,
        interval: estimate
            .interval(CONFIDENCE)
            .map(|ends| (ends.low, ends.high)),
    });
    points.collect()
}
