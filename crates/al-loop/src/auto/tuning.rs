//! Choosing the SVM's settings from labels that are few, and were not drawn at random.

use std::collections::BTreeSet;

use ndarray::{ArrayView2, Axis};
use rand::Rng;
use svm_prob::{Cell, GridSearch, Kernel, Model, SvmParams, Tuner, stratified_sample};

use super::similarity::{unit_gamma, variances};
use super::{AutoParams, Relevance};
use crate::Result;

/// Labelled rows that are cross-validated.
const MAX_ROWS: usize = 1500;

/// With more classes than this, a grid takes seconds, and only its centre is judged.
const MAX_CLASSES_FOR_GRID: usize = 40;

/// The logit of a row on the margin that the prior on `A` expects, and the prior's weight in labels.
const USUAL_LOGIT: f64 = 2.0;
const PRIOR_LABELS: f64 = 20.0;

/// `A` grows by a power of the confidence on the pool over that on held-out labels: this much for
/// each class beyond two, up to a limit. Both are empirical; see `docs/auto.md`.
const BIAS_POWER_PER_CLASS: f64 = 0.1;
const MAX_BIAS_POWER: f64 = 1.6;

/// That correction comes in between these numbers of labels. Before, labels are chosen more for
/// coverage than for doubt, and classes not yet seen make the model too sure as it is.
const BIAS_LABELS: [f64; 2] = [50.0, 150.0];

impl AutoParams {
    /// Settings for `labelled` rows of at least two `classes`, to be used on rows like `pool`.
    pub(super) fn tune(
        &self,
        labelled: ArrayView2<f32>,
        classes: &[usize],
        pool: ArrayView2<f32>,
        rng: &mut impl Rng,
    ) -> Result<SvmParams> {
        let Tuner {
            base,
            gamma,
            c,
            slope,
            n_folds,
            ..
        } = &self.tuner;
        let rows = stratified_sample(classes, MAX_ROWS, *n_folds, rng);
        let labelled = labelled.select(Axis(0), &rows);
        let classes: Vec<_> = rows.iter().map(|&row| classes[row]).collect();
        let n_labels = classes.len() as f64;
        let n_classes = BTreeSet::from_iter(&classes).len();

        let mut centre = base.clone();
        let is_rbf = matches!(base.kernel, Kernel::Rbf { .. });
        let mut reach = if is_rbf && gamma.is_none() {
            let gamma = if self.relevance {
                let relevance = Relevance::fit(labelled.view(), &classes, pool, rng)?;
                centre.feature_weights = relevance.feature_weights;
                relevance.gamma
            } else {
                unit_gamma(&variances(pool), &base.feature_weights)
            };
            centre.kernel = Kernel::Rbf { gamma };
            // Sparse labels cannot show where the boundary bends, so `C` starts low and rises.
            centre.c = c.unwrap_or(0.5 * n_labels.sqrt());
            [1, i32::from(c.is_none())]
        } else {
            centre = self.tuner.run(labelled.view(), &classes, rng)?.params;
            [0, 0]
        };
        if n_classes > MAX_CLASSES_FOR_GRID {
            reach = [0, 0];
        }

        let around = |value: f64, factor: f64, reach: i32| {
            (-reach..=reach)
                .map(|power| value * factor.powi(power))
                .collect()
        };
        let grid = GridSearch {
            gammas: around(centre.kernel.gamma().unwrap_or(1.0), 2.0, reach[0]),
            cs: around(centre.c, 4.0, reach[1]),
            slopes: slope.iter().copied().collect(),
            n_folds: *n_folds,
            base: centre,
        };
        let report = grid.run(labelled.view(), &classes, rng)?;
        let cells = report.cells().iter();
        let best = cells.max_by(|a, b| merit(a, &grid.base).total_cmp(&merit(b, &grid.base)));
        let best = best.expect("the grid has a centre");

        let mut params = best.params.clone();
        if slope.is_none() {
            params.slope = shrunk_slope(best, n_labels);
            let [none, full] = BIAS_LABELS;
            if self.calibration && n_classes > 2 && n_labels > none {
                // Chosen labels are the hard rows, and held out they make the model look worse than
                // it is on the pool. How much surer it is of the pool measures that bias.
                let model = best.params.fit(labelled.view(), &classes)?;
                let bias = mean_confidence(&model, pool)? / best.confidence;
                let ramp = ((n_labels - none) / (full - none)).min(1.0);
                let power =
                    ramp * (BIAS_POWER_PER_CLASS * (n_classes - 2) as f64).min(MAX_BIAS_POWER);
                params.slope *= bias.clamp(1.0, 2.0).powf(power);
            }
        }
        Ok(params)
    }
}

/// A cell's `A`, drawn towards a prior: few labels are often all held out rightly, and the
/// likelihood then wants it infinite.
fn shrunk_slope(cell: &Cell, n_labels: f64) -> f64 {
    let norm = if cell.weight_norm > 1e-6 {
        cell.weight_norm
    } else {
        1.0
    };
    let fitted = (cell.params.slope / norm).clamp(USUAL_LOGIT / 8.0, USUAL_LOGIT * 8.0);
    let trust = n_labels / (n_labels + PRIOR_LABELS);
    norm * fitted.powf(trust) * USUAL_LOGIT.powf(1.0 - trust)
}

/// A cell's log-likelihood, less a prior cost for each step from the `centre` of the grid.
fn merit(cell: &Cell, centre: &SvmParams) -> f64 {
    const COST_PER_STEP: f64 = 1.5;
    let steps = [
        cell.params.kernel != centre.kernel,
        cell.params.c != centre.c,
    ];
    cell.log_likelihood - COST_PER_STEP * steps.map(f64::from).iter().sum::<f64>()
}

fn mean_confidence(model: &Model, rows: ArrayView2<f32>) -> Result<f64> {
    let confidences = model
        .probabilities(rows)?
        .fold_axis(Axis(1), 0.0, |top, &p| p.max(*top));
    Ok(confidences.mean().map_or(0.0, f64::from))
}
