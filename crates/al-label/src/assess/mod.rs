//! Accuracy, abundances, advice and doubtful labels. `docs/estimates.md` gives the methods.
//!
//! [`CrossFit`] scores each answer by a model that never saw it, and [`Sums`] holds what the model
//! of all labels makes of the other objects. Everything else is arithmetic on those two.

mod advice;
mod auditor;
mod counts;
mod evidence;
mod folds;
mod interval;
mod objections;

use al_loop::{ClassId, Labels, Probabilities, RowId};
use ndarray::{Array1, Axis};
use serde::Serialize;

pub use advice::{Advice, Verdict};
pub(crate) use evidence::{Evidence, Observation, Weight};
pub use interval::Interval;
pub(crate) use objections::Objection;

use crate::Result;
use advice::Signs;
use auditor::Auditor;
use counts::Sums;
use folds::CrossFit;

/// The pool is scored so many rows at a time, so that its probabilities are never all in memory.
const ROWS_AT_ONCE: usize = 8192;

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
    /// could tell. There is none without ten audit answers and two classes.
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
    /// The best estimate of the count, if there is an audit sample or every object has an answer.
    pub corrected: Option<Interval>,
}

pub(crate) struct Assessment {
    pub status: Status,
    /// The likeliest mistake first.
    pub objections: Vec<Objection>,
}

impl Evidence<'_> {
    pub fn assess(&self) -> Result<Assessment> {
        let (fit, sums) = rayon::join(|| CrossFit::new(self), || self.sums());
        let (fit, [unanswered, skipped]) = (fit?, sums?);
        Ok(Assessment {
            status: self.status(&fit, &unanswered, &skipped),
            objections: objections::objections(self.observations, &self.classes, &fit),
        })
    }

    /// What the model of all labels makes of the unanswered objects, and of the skipped ones.
    fn sums(&self) -> Result<[Sums; 2]> {
        let labels = self.labels();
        let is_needed = (1..self.n_rows()).contains(&labels.n_labelled());
        let model = is_needed.then(|| self.recipe.fit(self.features, labels, self.seed));
        let model = model.transpose()?;
        let sum = |rows: Vec<RowId>| -> Result<Sums> {
            let mut sums = Sums::new(rows.len(), self.n_class_numbers());
            let Some(model) = &model else { return Ok(sums) };
            for rows in rows.chunks(ROWS_AT_ONCE) {
                let rows = Vec::from_iter(rows.iter().map(|row| row.0));
                let values = model.probabilities(self.features.select(Axis(0), &rows).view())?;
                sums.add(Probabilities::new(model.classes(), values.view())?);
            }
            Ok(sums)
        };
        Ok([sum(self.unanswered())?, sum(self.skipped().collect())?])
    }

    fn status(&self, fit: &CrossFit, sums: &Sums, of_skipped: &Sums) -> Status {
        let (labels, seen) = (self.labels(), || self.observations.iter());
        let auditor = Auditor {
            observations: self.observations,
            fit,
            n_left: sums.n_objects,
            n_audited: seen().filter(|it| it.weight == Weight::Sampled).count(),
        };
        let has_a_choice = labels.class_counts().len() > 1;
        let can_count = auditor.n_audited > 0 || auditor.n_left == 0;
        let skipped = auditor.skipped().filter(|_| can_count);
        let unlabelled = can_count.then(|| {
            let skipped = skipped.unwrap_or(Interval::ZERO);
            counts::estimate(sums, self.observations, fit, skipped)
        });
        // An export gives skipped objects a class too, and gives none while there is only one.
        let predicted = (&sums.predicted + &of_skipped.predicted) * f64::from(has_a_choice);
        let classes = self.abundances(&labels, &predicted, unlabelled.as_deref());
        let stages = fit.stages.iter().filter(|_| has_a_choice);
        let curve: Vec<_> = stages.filter_map(|stage| auditor.point(stage)).collect();
        let signs = Signs {
            n_labelled: labels.n_labelled(),
            n_unanswered: auditor.n_left,
            n_audited: auditor.n_audited,
            n_predicted_classes: classes.iter().filter(|it| it.n_raw > it.n_labelled).count(),
            accuracy: curve.last().map(|point| point.accuracy),
            gain: auditor.gain(),
            churn: fit.churn,
        };
        let n_skipped = self.skipped().count();
        Status {
            n_rows: self.n_rows(),
            n_labelled: labels.n_labelled(),
            n_skipped,
            n_open: self.open.len(),
            n_audited: auditor.n_audited,
            n_audit_waiting: seen().filter(|it| it.is_audit).count() - auditor.n_audited,
            accuracy: signs.accuracy,
            curve,
            advice: signs.advice(),
            classes,
            unclear: skipped.map(|share| share.count(n_skipped, auditor.n_left as f64)),
            unseen_at_most: auditor.unseen_at_most(),
        }
    }

    /// Every class's counts, the most abundant first.
    fn abundances(
        &self,
        labels: &Labels,
        predicted: &Array1<f64>,
        unlabelled: Option<&[Interval]>,
    ) -> Vec<Abundance> {
        let abundance = |&(class, name): &(ClassId, &str)| {
            let n_labelled = labels.class_counts().get(&class).copied().unwrap_or(0);
            Abundance {
                name: name.into(),
                n_labelled,
                n_raw: n_labelled + predicted[class.0] as usize,
                corrected: unlabelled.map(|counts| counts[class.0].count(n_labelled, 1.0)),
            }
        };
        let size = |it: &Abundance| it.corrected.map_or(it.n_raw as f64, |count| count.value);
        let mut classes: Vec<_> = self.classes.iter().map(abundance).collect();
        classes.sort_by(|a, b| size(b).total_cmp(&size(a)));
        classes
    }
}
