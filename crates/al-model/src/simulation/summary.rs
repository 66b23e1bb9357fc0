//! What the trials say, all told.

use al_loop::{Curve, Curves, Interval, LabelSaving, TrialMean};
use serde::Serialize;

use super::Settings;
use crate::{Result, Strategy};

const CONFIDENCE: f64 = 0.95;

/// The results of a simulation, as in its `summary.json`. `S` names a strategy.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary<S = Strategy> {
    /// What was run.
    pub settings: Settings,
    /// The number of trials that the figures rest on. A shard may have none, and then no figures.
    pub n_trials: usize,
    /// Each strategy's accuracy.
    pub scores: Vec<Score<S>>,
    /// Every two strategies, compared. Random sampling is the baseline of any pair that it is in.
    pub differences: Vec<Difference<S>>,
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
pub struct Score<S = Strategy> {
    /// The strategy.
    pub strategy: S,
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
pub struct Difference<S = Strategy> {
    /// The strategy.
    pub strategy: S,
    /// What it is compared with.
    pub baseline: S,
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

/// What a strategy goes by.
pub(super) trait Named: Copy + Sync {
    fn name(&self) -> &str;

    /// Whether it is the baseline of any pair that it is in.
    fn is_random(&self) -> bool {
        self.name() == Strategy::Random.name()
    }
}

impl Named for Strategy {
    fn name(&self) -> &str {
        Strategy::name(*self)
    }
}

impl Named for &str {
    fn name(&self) -> &str {
        self
    }
}

impl<S> Summary<S> {
    pub(super) fn new(
        settings: &Settings,
        arms: &[(S, Curves)],
        simd_levels: Vec<String>,
    ) -> Result<Self>
    where
        S: Named,
    {
        let score = |(strategy, curves): &(S, Curves)| Score {
            strategy: *strategy,
            mean_accuracy: curves.estimate(Curve::mean_accuracy).into(),
            final_accuracy: curves.estimate(Curve::final_accuracy).into(),
            mean_macro_f1: Mean::if_known(curves.estimate(Curve::mean_macro_f1)),
            final_macro_f1: Mean::if_known(curves.estimate(Curve::final_macro_f1)),
        };
        let mut baselines_first = Vec::from_iter(arms);
        baselines_first.sort_by_key(|(strategy, _)| !strategy.is_random());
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
