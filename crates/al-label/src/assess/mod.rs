//! Accuracy, abundances and advice, from the audit sample.
//!
//! Labels that the strategy asked for are the hardest cases, so they say little about the rest of
//! the pool. They train the models and count as known objects; every rate comes from audit rows.

mod advice;
mod auditor;
mod evidence;
mod folds;
mod interval;

use std::collections::HashMap;

use al_loop::{ClassId, Labels, Prediction, RowId};
use serde::Serialize;

pub use advice::{Advice, Verdict};
pub(crate) use evidence::{Evidence, Observation, Weight};
pub use interval::Interval;

use crate::Result;
use crate::learning::model_of;
use advice::Signs;
use auditor::Auditor;
use folds::CrossFit;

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
    pub accuracy: Option<Interval>,
    /// That accuracy with an eighth, a quarter, half and all of the labels.
    pub curve: Vec<CurvePoint>,
    /// Whether to go on.
    pub advice: Advice,
    /// Every class, the most abundant first.
    pub classes: Vec<Abundance>,
    /// The number of objects that a person would skip, if any has been. They are in no class's
    /// corrected count.
    pub unclear: Option<Interval>,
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
    pub accuracy: Interval,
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
    pub corrected: Option<Interval>,
}

pub(crate) struct Assessment {
    pub status: Status,
    /// The likeliest mistake first.
    pub objections: Vec<Objection>,
}

/// A label that a model which never saw it disagrees with.
#[derive(Clone, Copy)]
pub(crate) struct Objection {
    /// The label's index among the observations.
    pub observation: usize,
    pub given: ClassId,
    pub predicted: ClassId,
    /// Its place among the objections, from 0.
    pub rank: usize,
}

impl Evidence<'_> {
    pub fn assess(&self) -> Result<Assessment> {
        let (fit, guesses) = rayon::join(|| CrossFit::new(self), || self.predictions());
        let (fit, guesses) = (fit?, guesses?);
        let n_unanswered = self.n_rows() - self.observations.len();
        let count = |is_counted: &dyn Fn(&Observation) -> bool| {
            self.observations
                .iter()
                .filter(|seen| is_counted(seen))
                .count()
        };
        let auditor = Auditor {
            observations: self.observations,
            fit: &fit,
            n_left: n_unanswered,
            n_audited: count(&|seen| seen.weight == Weight::Sampled),
        };

        let labels = self.labels();
        let answers = self.classes.iter().map(|&(class, _)| Some(class));
        let corrected = auditor.counts(answers.chain([None]).collect());
        let classes = self.abundances(&labels, &guesses, &corrected);
        let curve = match labels.class_counts().len() {
            0 | 1 => Vec::new(),
            _ => fit
                .stages
                .iter()
                .filter_map(|stage| auditor.point(stage))
                .collect(),
        };
        let signs = Signs {
            n_unanswered,
            n_audited: auditor.n_audited,
            n_predicted_classes: classes.iter().filter(|it| it.n_raw > it.n_labelled).count(),
            changes: auditor.changes(),
        };
        let n_skipped = self.skipped().count();
        let status = Status {
            n_rows: self.n_rows(),
            n_labelled: labels.n_labelled(),
            n_skipped,
            n_open: self.open.len(),
            n_audited: auditor.n_audited,
            n_audit_waiting: count(&|seen| seen.is_audit) - auditor.n_audited,
            accuracy: curve.last().map(|point| point.accuracy),
            curve,
            advice: signs.advice(),
            classes,
            unclear: corrected.get(&None).copied().filter(|_| n_skipped > 0),
            unseen_at_most: auditor.unseen_at_most(),
        };
        Ok(Assessment {
            status,
            objections: self.objections(&labels, &fit),
        })
    }

    /// What the model of all labels makes of each row, if there is such a model.
    fn predictions(&self) -> Result<Vec<Prediction>> {
        let mut session = self.recipe.session(self.features, self.seed)?;
        match model_of(&mut session, self.labels())? {
            Some(model) => Ok(model.predict(self.features)?),
            None => Ok(Vec::new()),
        }
    }

    /// Every class's counts, the most abundant first.
    fn abundances(
        &self,
        labels: &Labels,
        guesses: &[Prediction],
        corrected: &HashMap<Option<ClassId>, Interval>,
    ) -> Vec<Abundance> {
        let mut n_raw = vec![0; self.n_class_numbers()];
        let class_of = |row: RowId| labels.get(row).or_else(|| Some(guesses.get(row.0)?.class));
        for class in (0..labels.n_rows()).map(RowId).filter_map(class_of) {
            n_raw[class.0] += 1;
        }
        let abundance = |&(class, name): &(ClassId, &str)| Abundance {
            name: name.into(),
            n_labelled: labels.class_counts().get(&class).copied().unwrap_or(0),
            n_raw: n_raw[class.0],
            corrected: corrected.get(&Some(class)).copied(),
        };
        let size = |it: &Abundance| it.corrected.map_or(it.n_raw as f64, |count| count.value);
        let mut classes: Vec<_> = self.classes.iter().map(abundance).collect();
        classes.sort_by(|a, b| size(b).total_cmp(&size(a)));
        classes
    }

    /// Audit rows are left out: correcting only those that the model objects to would flatter it.
    fn objections(&self, labels: &Labels, fit: &CrossFit) -> Vec<Objection> {
        let mut indices = Vec::from_iter(0..self.observations.len());
        indices.sort_by(|&a, &b| fit.support[a].total_cmp(&fit.support[b]));
        let disagreement = |index: usize| {
            let seen = &self.observations[index];
            let (given, predicted) = (seen.class?, fit.last().predictions[index]?);
            // A class with very few labels may be unknown to the model that is scoring them.
            let is_known = labels.class_counts()[&given] > 2;
            (!seen.is_audit && is_known && given != predicted).then_some((index, given, predicted))
        };
        let objection = |(rank, (observation, given, predicted))| Objection {
            observation,
            given,
            predicted,
            rank,
        };
        let disagreements = indices.into_iter().filter_map(disagreement);
        disagreements.enumerate().map(objection).collect()
    }
}
