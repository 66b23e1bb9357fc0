//! What the model of all labels and the audit make of the objects that have no label.

use al_loop::{Model, Probabilities, RowId};
use ndarray::{Array1, Array2, Axis};

use super::auditor::Auditor;
use super::columns::Columns;
use super::counts::{self, Estimate, Sums};
use super::folds::CrossFit;
use super::samples::sharpened;
use super::{Evidence, Interval, Weight};
use crate::Result;

/// The pool is scored so many rows at a time, so that its probabilities are never all in memory.
pub(super) const ROWS_AT_ONCE: usize = 8192;

/// The pool's counts, and what it takes to divide them among its samples.
pub(crate) struct Census {
    pub columns: Columns,
    /// There is none without labels, or once every object has one.
    pub(super) model: Option<Model>,
    /// Of the unanswered objects.
    pub(super) sums: Sums,
    /// By class number, the sums of their [sharpened] probabilities.
    pub(super) sharp: Array1<f64>,
    /// By class number, the predictions that an export would give to objects without a label.
    pub(super) n_predicted: Vec<usize>,
    /// There is none without an audit answer, unless no object is left.
    pub(super) estimate: Option<Estimate>,
    /// The share of the unanswered objects that a person would skip, if any has been skipped.
    pub(super) skipped: Option<Interval>,
}

impl Evidence<'_> {
    /// The census alone, which takes fewer fits than a whole assessment.
    pub fn census(&self) -> Result<Census> {
        let is_audited = self.n_audited() > 0 && self.observations.len() < self.n_rows();
        let fit = || match is_audited {
            true => CrossFit::without_curve(self),
            false => Ok(CrossFit::unscored(self)),
        };
        let (fit, census) = rayon::join(fit, || Census::unaudited(self));
        Ok(census?.audited(self, &fit?))
    }

    pub(super) fn n_audited(&self) -> usize {
        let weights = self.observations.iter().map(|seen| seen.weight);
        weights.filter(|&weight| weight == Weight::Sampled).count()
    }

    pub(super) fn auditor<'a>(&'a self, fit: &'a CrossFit) -> Auditor<'a> {
        Auditor {
            observations: self.observations,
            fit,
            unsure: self.unsure,
            n_left: self.n_rows() - self.observations.len(),
            n_audited: self.n_audited(),
        }
    }

    /// The probabilities that `model` gives `rows`, `(rows, its classes)`.
    pub(super) fn score(&self, model: &Model, rows: &[RowId]) -> Result<Array2<f32>> {
        let rows = Vec::from_iter(rows.iter().map(|row| row.0));
        Ok(model.probabilities(self.features.select(Axis(0), &rows).view())?)
    }
}

impl Census {
    /// What the model says by itself.
    pub(super) fn unaudited(evidence: &Evidence) -> Result<Self> {
        let (labels, columns) = (evidence.labels(), Columns::new(evidence));
        let (unanswered, skipped) = (evidence.unanswered(), Vec::from_iter(evidence.skipped()));
        let is_needed = labels.n_labelled() > 0 && unanswered.len() + skipped.len() > 0;
        let model = is_needed.then(|| {
            evidence
                .recipe
                .fit(evidence.features, labels, evidence.seed)
        });
        let model = model.transpose()?;
        let mut sums = Sums::new(unanswered.len(), &columns);
        let mut n_predicted = vec![0; columns.n_classes()];
        let mut sharp = Array1::zeros(columns.n_classes());
        if let Some(model) = &model {
            // An export gives skipped objects a class too, and gives none while there is only one.
            let has_a_choice = model.classes().len() > 1;
            for (rows, is_summed) in [(unanswered, true), (skipped, false)] {
                for rows in rows.chunks(ROWS_AT_ONCE) {
                    let values = evidence.score(model, rows)?;
                    let probabilities = Probabilities::new(model.classes(), values.view())?;
                    for best in probabilities.best() {
                        n_predicted[best.class.0] += usize::from(has_a_choice);
                    }
                    if is_summed {
                        sums.add(probabilities, &columns);
                        let of_classes = model
                            .classes()
                            .iter()
                            .zip(sharpened(&values).sum_axis(Axis(0)));
                        of_classes.for_each(|(class, sum)| sharp[class.0] += sum);
                    }
                }
            }
        }
        Ok(Self {
            columns,
            model,
            sums,
            sharp,
            n_predicted,
            estimate: None,
            skipped: None,
        })
    }

    /// With the estimate that the held-out answers in `fit` allow.
    pub(super) fn audited(mut self, evidence: &Evidence, fit: &CrossFit) -> Self {
        let auditor = evidence.auditor(fit);
        if auditor.n_audited > 0 || auditor.n_left == 0 {
            self.skipped = auditor.skipped();
            let (answers, skipped) = (
                evidence.observations,
                self.skipped.unwrap_or(Interval::ZERO),
            );
            self.estimate = Some(counts::estimate(
                &self.sums,
                answers,
                fit,
                &self.columns,
                skipped,
            ));
        }
        self
    }
}
