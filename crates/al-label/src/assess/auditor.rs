//! What the audit sample says of the objects that nobody has looked at.

use std::collections::HashMap;

use al_loop::ClassId;

use super::folds::{CrossFit, Stage};
use super::interval::{Interval, Tally};
use super::{CurvePoint, Observation};

/// Turns cross-fitted predictions into statements about the unanswered objects.
pub(super) struct Auditor<'a> {
    pub observations: &'a [Observation],
    pub fit: &'a CrossFit,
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

    fn has_sample(&self) -> bool {
        self.n_audited > 0 && self.n_left > 0
    }

    pub fn point(&self, stage: &Stage) -> Option<CurvePoint> {
        let right = self.tally(|index, answer| Some(stage.predictions[index] == Some(answer?)));
        (self.has_sample() && right.is_informative()).then(|| CurvePoint {
            n_labelled: stage.n_labelled,
            accuracy: right.understated_rate().among(self.n_left, self.n_audited),
        })
    }

    /// How often the last stage is right where the one before was wrong, and the reverse.
    pub fn changes(&self) -> Option<(Tally, Tally)> {
        let [.., before, after] = &self.fit.stages[..] else {
            return None;
        };
        let only = |right: &Stage, wrong: &Stage| {
            self.tally(|index, answer| {
                let class = Some(answer?);
                Some(right.predictions[index] == class && wrong.predictions[index] != class)
            })
        };
        Some((only(after, before), only(before, after)))
    }

    /// The share of the unanswered objects that would get `answer`.
    ///
    /// The model splits them into those that it gives this class and the others. The sizes of the
    /// two parts are known, and the audit gives the rate within each. The better the model, the
    /// nearer those rates are to 1 and 0, and the narrower the interval.
    fn share(&self, answer: Option<ClassId>) -> Interval {
        let predictions = &self.fit.last().predictions;
        let is_predicted = |index: usize| answer.is_some() && predictions[index] == answer;
        let within = |part| {
            self.tally(|index, given| (is_predicted(index) == part).then_some(given == answer))
        };
        let size = answer.map_or(0.0, |class| self.fit.predicted_shares[class.0]);
        let parts = [
            (size, within(true).rate(0.5)),
            (1.0 - size, within(false).rate(0.0)),
        ];
        Interval::sum(parts).among(self.n_left, self.n_audited)
    }

    /// For each of all possible `answers`, the number of objects in the pool that would get it.
    pub fn counts(&self, answers: Vec<Option<ClassId>>) -> HashMap<Option<ClassId>, Interval> {
        if self.n_audited == 0 && self.n_left > 0 {
            return HashMap::new();
        }
        let shares: Vec<_> = answers.iter().map(|&answer| self.share(answer)).collect();
        // Each share is estimated by itself, so together they miss 1 by a little.
        let total = shares
            .iter()
            .map(|share| share.value)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let count = |(answer, share): (Option<ClassId>, Interval)| {
            let n_known = self
                .observations
                .iter()
                .filter(|seen| seen.class == answer)
                .count();
            let objects = |share: f64| n_known as f64 + share * self.n_left as f64;
            let value = objects(share.value / total);
            let count = Interval {
                value,
                low: objects(share.low).min(value).floor(),
                high: objects(share.high).max(value).ceil(),
            };
            (answer, count)
        };
        answers.into_iter().zip(shares).map(count).collect()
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
