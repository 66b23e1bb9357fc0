//! Accuracy, abundances and advice, from the audit sample.
//!
//! Labels that the strategy asked for are the hardest cases, so they say little about the rest of
//! the pool. They train the models and count as known objects; every rate comes from audit rows.

mod advice;
mod folds;
mod interval;

use std::collections::HashMap;

use al_loop::ClassId;
use serde::Serialize;

pub use advice::{Advice, Verdict};
pub use interval::Estimate;

use crate::Result;
use crate::evidence::{Evidence, Observation};
use crate::project::{Answer, ObjectId, Weight};
use crate::recipe::Fitted;
use advice::Signs;
use folds::{CrossFit, Stage};
use interval::Tally;

/// Where a project stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Objects in the pool.
    pub n_rows: usize,
    /// Objects with a class from a person or from the pool.
    pub n_labelled: usize,
    /// Objects that a person could not tell.
    pub n_skipped: usize,
    /// Objects that were asked for and have no answer yet.
    pub n_open: usize,
    /// The size of the audit sample.
    pub n_audited: usize,
    /// Audit answers that do not count until those before them in the draw are given.
    pub n_audit_waiting: usize,
    /// The share of the unlabelled objects that the model gets right, among those that a person
    /// could tell. There is none without an audit sample and two classes.
    pub accuracy: Option<Estimate>,
    /// That accuracy with an eighth, a quarter, half and all of the labels.
    pub curve: Vec<CurvePoint>,
    /// Whether to go on.
    pub advice: Advice,
    /// Every class, the most abundant first.
    pub classes: Vec<Abundance>,
    /// The number of objects that a person would skip, if any has been. They are in no class's
    /// corrected count.
    pub unclear: Option<Estimate>,
    /// The upper end of the interval for any one class that has not turned up.
    pub unseen_at_most: Option<f64>,
}

/// One point of the learning curve.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// How many of the first labels were used.
    pub n_labelled: usize,
    /// The accuracy that they give on the objects that are unlabelled today.
    pub accuracy: Estimate,
}

/// How many of the pool's objects are of one class.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Abundance {
    /// The class.
    pub name: String,
    /// Objects with this label.
    pub n_labelled: usize,
    /// Those, and the others for which the model predicts it: the count in an export.
    pub n_raw: usize,
    /// The count corrected for the model's errors, if there is an audit sample.
    pub corrected: Option<Estimate>,
}

pub(crate) struct Assessment {
    pub status: Status,
    pub doubts: HashMap<ObjectId, Doubt>,
}

/// A label that a model which never saw it disagrees with.
#[derive(Clone, Copy)]
pub(crate) struct Doubt {
    pub given: ClassId,
    pub predicted: ClassId,
    /// The model's probability of the given class.
    pub support: f32,
}

impl Evidence {
    pub fn assess(&self) -> Result<Assessment> {
        let (fit, fitted) = rayon::join(|| CrossFit::new(self), || Fitted::new(self));
        let (fit, guesses) = (fit?, fitted?.guesses);
        let unanswered = self.unanswered();
        let count = |is_counted: &dyn Fn(&Observation) -> bool| {
            self.observations
                .iter()
                .filter(|seen| is_counted(seen))
                .count()
        };
        let auditor = Auditor {
            observations: &self.observations,
            fit: &fit,
            n_left: unanswered.len(),
            n_audited: count(&|seen| seen.weight == Weight::Sampled),
        };

        let labels = self.labels();
        let mut n_predicted = vec![0; self.classes.n_numbers()];
        let rows = unanswered.iter().copied().chain(self.skipped());
        rows.filter_map(|row| guesses.get(row))
            .for_each(|(class, _)| n_predicted[class.0] += 1);
        let answers = self.classes.iter().map(|(class, _)| Answer::Class(class));
        let corrected = auditor.counts(answers.chain([Answer::Skip]).collect());
        let abundance = |(class, name): (ClassId, &str)| {
            let n_labelled = labels.class_counts().get(&class).copied().unwrap_or(0);
            Abundance {
                name: name.into(),
                n_labelled,
                n_raw: n_labelled + n_predicted[class.0],
                corrected: corrected.get(&Answer::Class(class)).copied(),
            }
        };
        let mut classes: Vec<_> = self.classes.iter().map(abundance).collect();
        let size = |class: &Abundance| {
            class
                .corrected
                .map_or(class.n_raw as f64, |count| count.value)
        };
        classes.sort_by(|a, b| size(b).total_cmp(&size(a)));

        let curve = match labels.class_counts().len() {
            0 | 1 => Vec::new(),
            _ => fit
                .stages
                .iter()
                .filter_map(|stage| auditor.point(stage))
                .collect(),
        };
        let signs = Signs {
            n_unanswered: unanswered.len(),
            n_audited: auditor.n_audited,
            n_predicted_classes: n_predicted.iter().filter(|&&n| n > 0).count(),
            changes: auditor.changes(),
        };
        let n_skipped = self.skipped().count();
        let status = Status {
            n_rows: self.pool.n_rows(),
            n_labelled: labels.n_labelled(),
            n_skipped,
            n_open: self.open.len(),
            n_audited: auditor.n_audited,
            n_audit_waiting: count(&|seen| seen.is_audit) - auditor.n_audited,
            accuracy: curve.last().map(|point| point.accuracy),
            curve,
            advice: signs.advice(),
            classes,
            unclear: corrected
                .get(&Answer::Skip)
                .copied()
                .filter(|_| n_skipped > 0),
            unseen_at_most: auditor.unseen_at_most(),
        };
        Ok(Assessment {
            status,
            doubts: self.doubts(&fit),
        })
    }

    /// Audit rows are left out: correcting only those that the model objects to would flatter it.
    fn doubts(&self, fit: &CrossFit) -> HashMap<ObjectId, Doubt> {
        let labels = self.labels();
        let doubt = |(index, seen): (usize, &Observation)| {
            let doubt = Doubt {
                given: seen.answer.class()?,
                predicted: fit.last().predictions[index]?,
                support: fit.support[index],
            };
            // A class with very few labels may be unknown to the model that is scoring them.
            let is_known = labels.class_counts()[&doubt.given] > 2;
            (!seen.is_audit && is_known && doubt.given != doubt.predicted)
                .then_some((seen.object, doubt))
        };
        self.observations
            .iter()
            .enumerate()
            .filter_map(doubt)
            .collect()
    }
}

/// Turns cross-fitted predictions into statements about the unanswered objects.
struct Auditor<'a> {
    observations: &'a [Observation],
    fit: &'a CrossFit,
    n_left: usize,
    n_audited: usize,
}

impl Auditor<'_> {
    /// Tallies what `test` says of each answer and its index, where it says anything.
    fn tally(&self, test: impl Fn(usize, Answer) -> Option<bool>) -> Tally {
        let outcome =
            |(index, seen): (usize, &Observation)| Some((seen.weight, test(index, seen.answer)?));
        self.observations
            .iter()
            .enumerate()
            .filter_map(outcome)
            .collect()
    }

    fn has_sample(&self) -> bool {
        self.n_audited > 0 && self.n_left > 0
    }

    fn point(&self, stage: &Stage) -> Option<CurvePoint> {
        let right =
            self.tally(|index, answer| Some(stage.predictions[index] == Some(answer.class()?)));
        (self.has_sample() && right.is_informative()).then(|| CurvePoint {
            n_labelled: stage.n_labelled,
            accuracy: right.understated_rate().among(self.n_left, self.n_audited),
        })
    }

    /// How often the last stage is right where the one before was wrong, and the reverse.
    fn changes(&self) -> Option<(Tally, Tally)> {
        let [.., before, after] = &self.fit.stages[..] else {
            return None;
        };
        let only = |right: &Stage, wrong: &Stage| {
            self.tally(|index, answer| {
                let class = Some(answer.class()?);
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
    fn share(&self, answer: Answer) -> Estimate {
        let predictions = &self.fit.last().predictions;
        let is_predicted = |index: usize| predictions[index].map(Answer::Class) == Some(answer);
        let within = |part| {
            self.tally(|index, given| (is_predicted(index) == part).then_some(given == answer))
        };
        let size = answer
            .class()
            .map_or(0.0, |class| self.fit.predicted_shares[class.0]);
        let parts = [
            (size, within(true).rate(0.5)),
            (1.0 - size, within(false).rate(0.0)),
        ];
        Estimate::sum(parts).among(self.n_left, self.n_audited)
    }

    /// For each of all possible `answers`, the number of objects in the pool that would get it.
    fn counts(&self, answers: Vec<Answer>) -> HashMap<Answer, Estimate> {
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
        let count = |(answer, share): (Answer, Estimate)| {
            let n_known = self
                .observations
                .iter()
                .filter(|seen| seen.answer == answer)
                .count();
            let objects = |share: f64| n_known as f64 + share * self.n_left as f64;
            let value = objects(share.value / total);
            let count = Estimate {
                value,
                low: objects(share.low).min(value).floor(),
                high: objects(share.high).max(value).ceil(),
            };
            (answer, count)
        };
        answers.into_iter().zip(shares).map(count).collect()
    }

    fn unseen_at_most(&self) -> Option<f64> {
        let share = self
            .tally(|_, _| Some(false))
            .rate(0.0)
            .among(self.n_left, self.n_audited);
        self.has_sample()
            .then(|| (share.high * self.n_left as f64).ceil())
    }
}
