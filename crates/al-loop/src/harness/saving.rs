//! How many labels one arm saves against another.

use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::seed::{Purpose, stream};
use crate::statistics::tail;
use crate::{Curves, Interval, Result};

/// Enough for the ends of a 95% interval to rest on 50 resamples each.
const RESAMPLES: usize = 2000;

/// The labels that two arms need to reach the same accuracy.
///
/// The target is the lower of the two final mean accuracies, so that both arms reach it. An arm
/// needs the labels of the first round in which its mean curve is at or above the target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelSaving {
    /// The accuracy that both arms reach.
    pub target_accuracy: f64,
    /// The labels that the arm needs, not counting the free ones.
    pub labels: usize,
    /// The labels that the baseline needs, not counting the free ones.
    pub baseline_labels: usize,
    /// A percentile bootstrap interval for [`ratio`](Self::ratio), from resampling whole trials.
    /// There is none for a single trial.
    pub ratio_interval: Option<Interval>,
}

impl LabelSaving {
    /// How many times more labels the baseline needs. A count of 0 is taken as 1.
    pub fn ratio(&self) -> f64 {
        self.baseline_labels.max(1) as f64 / self.labels.max(1) as f64
    }
}

impl Curves<'_> {
    /// The labels that this arm saves against `baseline`, with an interval at `confidence`.
    ///
    /// The first `free_labels` are not counted: pass 0 to compare totals, or the size of a shared
    /// start to compare the labels added to it, as Luo et al. do.
    pub fn saving(
        &self,
        baseline: &Self,
        free_labels: usize,
        confidence: f64,
    ) -> Result<LabelSaving> {
        self.check_paired(baseline)?;
        let n_trials = self.trials().len();
        let saving_in = |trials: &[usize]| {
            let (ours, theirs) = (self.mean_curve(trials), baseline.mean_curve(trials));
            let target_accuracy = ours[ours.len() - 1].min(theirs[theirs.len() - 1]);
            let needed = |curves: &Self, means: &[f64]| {
                let round = means.iter().position(|&mean| mean >= target_accuracy);
                let labels = curves.trials()[0].rounds[round.unwrap_or(means.len() - 1)].labels;
                labels.saturating_sub(free_labels)
            };
            LabelSaving {
                target_accuracy,
                labels: needed(self, &ours),
                baseline_labels: needed(baseline, &theirs),
                ratio_interval: None,
            }
        };
        let ratio_interval = tail(confidence).filter(|_| n_trials > 1).map(|tail| {
            let mut rng = stream(0, Purpose::Bootstrap, 0);
            let mut resample = || -> Vec<_> {
                (0..n_trials)
                    .map(|_| rng.random_range(0..n_trials))
                    .collect()
            };
            let mut ratios: Vec<_> = (0..RESAMPLES)
                .map(|_| saving_in(&resample()).ratio())
                .collect();
            ratios.sort_by(f64::total_cmp);
            let outside = (tail * RESAMPLES as f64) as usize;
            Interval {
                low: ratios[outside],
                high: ratios[RESAMPLES - 1 - outside],
            }
        });
        Ok(LabelSaving {
            ratio_interval,
            ..saving_in(&Vec::from_iter(0..n_trials))
        })
    }

    /// Mean accuracy by round, over the trials at these positions.
    fn mean_curve(&self, trials: &[usize]) -> Vec<f64> {
        let mut sums = vec![0.0; self.trials()[0].rounds.len()];
        for &trial in trials {
            for (sum, round) in sums.iter_mut().zip(&self.trials()[trial].rounds) {
                *sum += round.accuracy;
            }
        }
        sums.into_iter()
            .map(|sum| sum / trials.len() as f64)
            .collect()
    }
}
