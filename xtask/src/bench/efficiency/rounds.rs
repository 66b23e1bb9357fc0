//! How long `auto` keeps a person waiting, on large pools.

use std::time::Instant;

use al_loop::{ClassId, Recipe};

use super::protocol::BATCH_SIZE;
use crate::bench::cases::Case;
use crate::markdown::Markdown;

/// Rows, features, classes, and labels to begin with.
const POOLS: [[usize; 4]; 4] = [
    [100_000, 64, 5, 1000],
    [100_000, 64, 5, 2000],
    [30_000, 800, 5, 2000],
    [30_000, 64, 120, 2000],
];

/// Times a start, a reopening and the rounds up to the next retuning.
pub fn rounds(report: &mut Markdown) -> anyhow::Result<()> {
    let rows = POOLS
        .into_iter()
        .map(time)
        .collect::<anyhow::Result<Vec<_>>>()?;
    report.block(format!(
        "Seconds, on overlapping Gaussian classes. Reopening is the first batch of a new loop that is given all the \
         labels. Rounds of {BATCH_SIZE} then run up to and including the next retuning."
    ));
    report.table(
        &[
            "Rows",
            "Features",
            "Classes",
            "Labels",
            "Start of 20",
            "Reopening",
            "Mean round",
            "Longest round",
        ],
        rows,
    );
    Ok(())
}

fn time(sizes: [usize; 4]) -> anyhow::Result<Vec<String>> {
    let [n_rows, n_features, n_classes, n_labels] = sizes;
    // Any two centres are about four deviations apart.
    let spread = (8.0 / n_features as f32).sqrt();
    let Case {
        features: pool,
        classes: truth,
        ..
    } = Case::gaussians("", n_rows, n_features, n_classes, spread);
    let new_loop = || Recipe::auto().session(pool.view(), 0);

    let clock = Instant::now();
    new_loop()?.propose(20, &[])?;
    let start = clock.elapsed().as_secs_f64();

    let clock = Instant::now();
    let mut active = new_loop()?;
    active.set_labels(
        (0..n_rows)
            .map(|row| (row < n_labels).then(|| ClassId(truth[row])))
            .collect(),
    )?;
    let mut batch = active.propose(BATCH_SIZE, &[])?;
    let reopening = clock.elapsed().as_secs_f64();

    // Each retuning gives other weights.
    let weights = active.trained()?.feature_weights().to_vec();
    let mut rounds = Vec::new();
    while active.trained()?.feature_weights() == weights {
        let clock = Instant::now();
        for row in batch {
            active.set_label(row, Some(ClassId(truth[row.0])))?;
        }
        batch = active.propose(BATCH_SIZE, &[])?;
        rounds.push(clock.elapsed().as_secs_f64());
    }
    let longest = rounds.iter().copied().fold(0.0, f64::max);
    let times =
        [start, reopening, super::protocol::mean(rounds), longest].map(|time| format!("{time:.3}"));
    Ok(sizes
        .map(|size| size.to_string())
        .into_iter()
        .chain(times)
        .collect())
}
