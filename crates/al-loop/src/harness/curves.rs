//! Learning curves: one trial's record, and their summary over trials.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ClassId, Error, Result, StopReason, TrialMean};

/// The outcome of one trial. Trials run apart, or saved and read back, can be summarised together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The index that the trial was run with.
    pub index: usize,
    /// The rows that measured accuracy. All others were the pool.
    #[serde(default)]
    pub held_out: Vec<usize>,
    /// One curve for each arm, in the experiment's order.
    pub curves: Vec<Curve>,
}

/// How one arm did in one trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The arm's name.
    pub arm: String,
    /// The state after the start, and after each batch.
    pub rounds: Vec<Round>,
    /// Held-out accuracy within each class after the start: how balanced the first model was.
    pub initial_recalls: BTreeMap<ClassId, f64>,
    /// Why the run ended.
    pub stop: StopReason,
    /// The rows that were labelled, in order, as indices into the experiment's data.
    #[serde(default)]
    pub bought: Vec<usize>,
    /// The rounds in which the learner stopped at its iteration cap.
    #[serde(default)]
    pub n_unconverged: usize,
}

/// One point of a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// The labels bought so far, the initial ones included.
    pub labels: usize,
    /// The share of held-out rows predicted correctly.
    pub accuracy: f64,
    /// The macro-F1 of those predictions. Trials that release 0.1.0 stored have none.
    pub macro_f1: Option<f64>,
    /// The model's distinct support vectors, if it has such things.
    pub support_vectors: Option<usize>,
}

/// One arm's curves over a set of trials, all with the same rounds.
#[derive(Clone, Debug)]
pub struct Curves<'a> {
    indices: Vec<usize>,
    curves: Vec<&'a Curve>,
}

impl<'a> Curves<'a> {
    /// The curves of the arm named `arm`, which each of `trials` must have.
    pub fn of(trials: &'a [Trial], arm: &str) -> Result<Self> {
        let curves = trials
            .iter()
            .map(|trial| trial.curves.iter().find(|curve| curve.arm == arm));
        let Some(curves) = curves.collect::<Option<Vec<_>>>() else {
            return Err(Error::Unpaired {
                reason: "a trial has no arm of that name",
            });
        };
        if curves.first().is_none_or(|curve| curve.rounds.is_empty()) {
            return Err(Error::Unpaired {
                reason: "there are none",
            });
        }
        if !curves
            .iter()
            .all(|curve| label_counts(curve).eq(label_counts(curves[0])))
        {
            return Err(Error::Unpaired {
                reason: "their rounds differ from trial to trial",
            });
        }
        Ok(Self {
            indices: trials.iter().map(|trial| trial.index).collect(),
            curves,
        })
    }

    /// The curve of each trial.
    pub fn trials(&self) -> &[&'a Curve] {
        &self.curves
    }

    /// The number of labels in each round. There is at least one round.
    pub fn labels(&self) -> Vec<usize> {
        label_counts(self.curves[0]).collect()
    }

    /// The mean over trials of `measure`, round by round.
    pub fn by_round(&self, measure: impl Fn(&Round) -> f64) -> Vec<TrialMean> {
        (0..self.curves[0].rounds.len())
            .map(|round| self.estimate(|curve| measure(&curve.rounds[round])))
            .collect()
    }

    /// The mean over trials of any `measure` of a curve, such as [`Curve::mean_accuracy`].
    pub fn estimate(&self, measure: impl Fn(&Curve) -> f64) -> TrialMean {
        self.curves.iter().map(|curve| measure(curve)).collect()
    }

    /// The mean over trials of this arm's `measure` less that of `baseline` in the same trial.
    /// Pairing removes the luck of the split, so this is sharper than comparing two intervals.
    pub fn difference(
        &self,
        baseline: &Self,
        measure: impl Fn(&Curve) -> f64,
    ) -> Result<TrialMean> {
        self.check_paired(baseline)?;
        let pairs = self.curves.iter().zip(&baseline.curves);
        Ok(pairs
            .map(|(ours, theirs)| measure(ours) - measure(theirs))
            .collect())
    }

    pub(super) fn check_paired(&self, other: &Self) -> Result<()> {
        if self.indices == other.indices {
            Ok(())
        } else {
            Err(Error::Unpaired {
                reason: "they come from different trials",
            })
        }
    }
}

impl Curve {
    /// Accuracy averaged over the rounds: the area under the curve, on a scale of 0 to 1.
    pub fn mean_accuracy(&self) -> f64 {
        self.rounds.iter().map(|round| round.accuracy).sum::<f64>() / self.rounds.len() as f64
    }

    /// Accuracy in the last round; NaN if there are no rounds.
    pub fn final_accuracy(&self) -> f64 {
        self.rounds.last().map_or(f64::NAN, |round| round.accuracy)
    }

    /// Macro-F1 averaged over the rounds; NaN if one of them has none.
    pub fn mean_macro_f1(&self) -> f64 {
        let values = self.rounds.iter().map(|round| round.macro_f1);
        (values.sum::<Option<f64>>()).map_or(f64::NAN, |sum| sum / self.rounds.len() as f64)
    }

    /// Macro-F1 in the last round; NaN if it has none.
    pub fn final_macro_f1(&self) -> f64 {
        (self.rounds.last().and_then(|round| round.macro_f1)).unwrap_or(f64::NAN)
    }
}

fn label_counts(curve: &Curve) -> impl Iterator<Item = usize> {
    curve.rounds.iter().map(|round| round.labels)
}
