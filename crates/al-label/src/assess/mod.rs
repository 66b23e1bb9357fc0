//! Accuracy, abundances, advice and doubtful labels. `docs/estimates.md` gives the methods.
//!
//! [`CrossFit`] scores each answer by a model that never saw it, and a [`Census`] holds what the
//! model of all labels makes of the other objects. Everything else is arithmetic on those two.

mod advice;
mod auditor;
mod census;
mod columns;
mod counts;
mod evidence;
mod folds;
mod interval;
mod objections;
mod samples;

use al_loop::{ClassId, Labels};
use serde::Serialize;

pub use advice::{Advice, Verdict};
pub(crate) use census::Census;
pub(crate) use columns::Columns;
pub(crate) use evidence::{Evidence, Observation, Weight};
pub use interval::Interval;
pub(crate) use objections::Objection;
pub(crate) use samples::{Object, SampleEstimate};

use crate::Result;
use advice::Signs;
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
    /// could tell. There is none without ten audit answers and two classes.
    pub accuracy: Option<Interval>,
    /// That accuracy with an eighth, a quarter, half and all of the labels.
    pub curve: Vec<CurvePoint>,
    /// Whether to go on.
    pub advice: Advice,
    /// Every class, the most abundant first. A parent has only the objects that are in none of its
    /// children, and is left out if there is no sign of any.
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
    pub census: Census,
    /// The likeliest mistake first.
    pub objections: Vec<Objection>,
}

impl Evidence<'_> {
    pub fn assess(&self) -> Result<Assessment> {
        let (fit, census) = rayon::join(|| CrossFit::new(self), || Census::unaudited(self));
        let fit = fit?;
        let census = census?.audited(self, &fit);
        Ok(Assessment {
            status: self.status(&fit, &census),
            objections: objections::objections(self.observations, &self.classes, self.tree, &fit),
            census,
        })
    }

    fn status(&self, fit: &CrossFit, census: &Census) -> Status {
        let (labels, seen) = (self.answers(), || self.observations.iter());
        let auditor = self.auditor(fit);
        let has_a_choice = self.labels().class_counts().len() > 1;
        let classes = self.abundances(&labels, census);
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
            unclear: (census.skipped).map(|share| share.count(n_skipped, auditor.n_left as f64)),
            unseen_at_most: auditor.unseen_at_most(),
        }
    }

    /// Every class's counts, the most abundant first.
    fn abundances(&self, labels: &Labels, census: &Census) -> Vec<Abundance> {
        let unlabelled = census.estimate.as_ref().map(|estimate| &estimate.counts);
        let abundance = |&(class, name): &(ClassId, &str)| {
            let n_labelled = labels.class_counts().get(&class).copied().unwrap_or(0);
            let abundance = Abundance {
                name: name.into(),
                n_labelled,
                n_raw: n_labelled + census.n_predicted[class.0],
                corrected: unlabelled.map(|counts| counts[class.0].count(n_labelled, 1.0)),
            };
            (abundance.n_raw > 0 || !self.tree.has_children(class)).then_some(abundance)
        };
        let size = |it: &Abundance| it.corrected.map_or(it.n_raw as f64, |count| count.value);
        let mut classes: Vec<_> = self.classes.iter().filter_map(abundance).collect();
        classes.sort_by(|a, b| size(b).total_cmp(&size(a)));
        classes
    }
}
