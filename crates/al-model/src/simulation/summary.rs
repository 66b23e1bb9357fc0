//! What the trials say, all told.

use al_loop::{Curve, Curves, Interval, LabelSaving, TrialMean};
use serde::Serialize;

use super::Settings;
use crate::{Result, Strategy};

const CONFIDENCE: f64 = 0.95;

/// The results of a simulation, as in its `summary.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// What was run.
    pub settings: Settings,
    /// The number of trials that the figures rest on. A shard may have none, and then no figures.
    pub n_trials: usize,
    /// Each strategy's accuracy.
    pub scores: Vec<Score>,
    /// Every two strategies, compared. Random sampling is the baseline of any pair that it is in.
    pub differences: Vec<Difference>,
    /// The rounds, of all trials, in which the SVM stopped at its iteration cap.
    pub n_unconverged: usize,
    /// The instruction sets that the trials ran on.
    pub simd_levels: Vec<String>,
    /// A caution, if there are several.
    pub simd_note: Option<String>,
}

/// A mean over trials.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Mean {
    /// The mean.
    pub mean: f64,
    /// Its 95% interval, which one trial does not give.
    pub interval: Option<Interval>,
}

/// How one strategy did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The strategy.
    pub strategy: Strategy,
    /// Accuracy averaged over the rounds.
    pub mean_accuracy: Mean,
    /// Accuracy once the budget is spent.
    pub final_accuracy: Mean,
    /// Macro-F1 averaged over the rounds, unless a trial is from a release that did not measure it.
    pub mean_macro_f1: Option<Mean>,
    /// Macro-F1 once the budget is spent, on the same condition.
    pub final_macro_f1: Option<Mean>,
}

/// How one strategy did against another, trial by trial.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The strategy.
    pub strategy: Strategy,
    /// What it is compared with.
    pub baseline: Strategy,
    /// The gain in accuracy, averaged over the rounds.
    pub mean_gain: Mean,
    /// The gain in accuracy once the budget is spent.
    pub final_gain: Mean,
    /// The labels that each needs for the same accuracy.
    pub saving: LabelSaving,
}

impl Mean {
    pub(super) fn if_known(estimate: TrialMean) -> Option<Self> {
        (!estimate.mean.is_nan()).then(|| estimate.into())
    }
}

impl From<TrialMean> for Mean {
    fn from(estimate: TrialMean) -> Self {
        Self {
            mean: estimate.mean,
            interval: estimate.interval(CONFIDENCE),
        }
    }
}

impl Summary {
    pub(super) fn new(
        settings: &Settings,
        arms: &[(Strategy, Curves)],
        simd_levels: Vec<String>,
    ) -> Result<Self> {
        let score = |(strategy, curves): &(Strategy, Curves)| Score {
            strategy: *strategy,
            mean_accuracy: curves.estimate(Curve::mean_accuracy).into(),
            final_accuracy: curves.estimate(Curve::final_accuracy).into(),
            mean_macro_f1: Mean::if_known(curves.estimate(Curve::mean_macro_f1)),
            final_macro_f1: Mean::if_known(curves.estimate(Curve::final_macro_f1)),
        };
        let mut baselines_first = Vec::from_iter(arms);
        baselines_first.sort_by_key(|(strategy, _)| *strategy != Strategy::Random);
        let mut differences = Vec::new();
        for (position, (baseline, theirs)) in baselines_first.iter().enumerate() {
            for (strategy, ours) in &baselines_first[position + 1..] {
                differences.push(Difference {
                    strategy: *strategy,
                    baseline: *baseline,
                    mean_gain: ours.difference(theirs, Curve::mean_accuracy)?.into(),
                    final_gain: ours.difference(theirs, Curve::final_accuracy)?.into(),
                    saving: ours.saving(theirs, 0, CONFIDENCE)?,
                });
            }
        }
        let simd_note = (simd_levels.len() > 1).then(|| {
            format!(
                "the trials ran on different SIMD levels ({}), which round differently; each trial is sound, but one machine would give slightly different figures",
                simd_levels.join(", ")
            )
        });
        Ok(Self {
            settings: settings.clone(),
            n_trials: arms.first().map_or(0, |(_, curves)| curves.trials().len()),
            scores: arms.iter().map(score).collect(),
            differences,
            n_unconverged: (arms.iter().flat_map(|(_, curves)| curves.trials()))
                .map(|curve| curve.n_unconverged)
                .sum(),
            simd_levels,
            simd_note,
        })
    }
}
