//! What the audit sample says of the objects that nobody has looked at.

use std::collections::BTreeSet;

use al_loop::ClassId;

use super::folds::{CrossFit, Stage};
use super::interval::{Interval, Tally};
use super::{CurvePoint, Observation};

/// With fewer audit answers, an accuracy would mislead more than its interval could mend.
const FEWEST_FOR_ACCURACY: f64 = 10.0;
/// The same holds near the end of a pool, unless this many of them stand for unanswered objects.
const FEWEST_EFFECTIVE: f64 = 5.0;

/// A fold's model lacks a fifth of the labels, and the loop asked little about the surroundings of
/// those. On thirteen tables that cost it about this much accuracy for each unit of churn.
const HANDICAP_PER_CHURN: f64 = 0.25;

/// Turns cross-fitted predictions into statements about the unanswered objects.
pub(super) struct Auditor<'a> {
    pub observations: &'a [Observation],
    pub fit: &'a CrossFit,
    /// The answers that cannot say whether a prediction is right.
    pub unsure: &'a BTreeSet<ClassId>,
    pub n_left: usize,
    pub n_audited: usize,
}

impl Auditor<'_> {
    /// Tallies what `test` says of each answer and its index, where it says anything.
    fn tally(&self, test: impl Fn(usize, Option<ClassId>) -> Option<bool>) -> Tally {
        let outcome =
            |(index, seen): (usize, &Observation)| Some((seen.weight, test(index, seen.class)?));
        self.observations
            .iter()
            .enumerate()
            .filter_map(outcome)
            .collect()
    }

    fn definite(&self, answer: Option<ClassId>) -> Option<ClassId> {
        answer.filter(|class| !self.unsure.contains(class))
    }

    fn has_sample(&self) -> bool {
        self.n_audited > 0 && self.n_left > 0
    }

    pub fn point(&self, stage: &Stage) -> Option<CurvePoint> {
        let right = self
            .tally(|index, answer| Some(stage.predictions[index] == Some(self.definite(answer)?)));
        let handicap = HANDICAP_PER_CHURN * self.fit.churn.unwrap_or(0.0);
        let is_known =
            right.n_sampled() >= FEWEST_FOR_ACCURACY && right.n_effective() >= FEWEST_EFFECTIVE;
        (self.has_sample() && is_known).then(|| CurvePoint {
            n_labelled: stage.n_labelled,
            accuracy: right
                .understated_rate(handicap)
                .among(self.n_left, self.n_audited),
        })
    }

    /// How much more often the last stage is right than the one before.
    pub fn gain(&self) -> Option<Interval> {
        let [.., before, after] = &self.fit.stages[..] else {
            return None;
        };
        let only = |right: &Stage, wrong: &Stage| {
            let tally = self.tally(|index, answer| {
                let class = Some(self.definite(answer)?);
                Some(right.predictions[index] == class && wrong.predictions[index] != class)
            });
            tally.rate(0.0)
        };
        Some(only(after, before).minus(only(before, after)))
    }

    /// The share of the unanswered objects that a person would skip, if any has been skipped.
    pub fn skipped(&self) -> Option<Interval> {
        let skips = self.tally(|_, answer| Some(answer.is_none()));
        (self.observations.iter().any(|seen| seen.class.is_none()))
            .then(|| skips.rate(0.0).among(self.n_left, self.n_audited))
    }

    pub fn unseen_at_most(&self) -> Option<f64> {
        let share = self
            .tally(|_, _| Some(false))
            .rate(0.0)
            .among(self.n_left, self.n_audited);
        self.has_sample()
            .then(|| (share.high * self.n_left as f64).ceil())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::super::Weight;
    use super::*;

    #[test]
    fn there_is_no_accuracy_once_the_sample_stands_for_answered_objects() {
        let accuracy = |odds| {
            let mut observations = Observation::sample([Some(0); 51]);
            observations[50].weight = Weight::Withdrawn(odds);
            let fit = CrossFit::of(Array2::ones((51, 1)));
            let auditor = Auditor {
                observations: &observations,
                fit: &fit,
                unsure: &BTreeSet::new(),
                n_left: 10,
                n_audited: 50,
            };
            auditor.point(fit.last()).map(|it| it.accuracy.value)
        };
        assert_eq!((accuracy(40.0), accuracy(48.0)), (Some(1.0), None));
    }
}
