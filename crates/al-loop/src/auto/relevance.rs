//! Learning from the labels which features matter.

use al_simd::Rprop;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::Rng;
use svm_core::check_features;
use svm_prob::stratified_sample;

use super::linear::inverse;
use super::sample_rows;
use super::similarity::{similarities, unit_gamma, variances};
use crate::Result;
use crate::error::{check_count, check_positive};

/// Labelled rows that the fit uses. Its time grows with the cube of this.
const MAX_ROWS: usize = 600;

/// Rows that give the features' variances.
const VARIANCE_ROWS: usize = 1500;

/// Steps of the ascent. It is cut short on purpose: the last steps would fit noise.
const N_STEPS: usize = 10;

/// What the priors expect of gamma, in units of one over the total variance, and of the noise.
const USUAL_GAMMA: f64 = 0.5;
const USUAL_NOISE: f64 = 0.1;

/// Keeps the kernel matrix positive definite, though its entries are rounded to `f32`.
const MIN_NOISE: f64 = 1e-3;

/// A weight for each feature, and a kernel width, under which the labels vary most smoothly.
///
/// They maximise the evidence of kernel ridge regression on the classes' indicators (automatic
/// relevance determination). Log-normal priors keep the weights near 1 while the labels are few.
#[derive(Clone, Debug, PartialEq)]
pub struct Relevance {
    /// For [`svm_prob::SvmParams::feature_weights`]. They leave the features' total variance as it was.
    pub feature_weights: Vec<f32>,
    /// An RBF kernel's gamma for the weighted features, from which to start a search.
    pub gamma: f64,
}

impl Relevance {
    /// Fits to the `labelled` rows and their `classes`. The `pool` that they come from, which may
    /// be the same rows, gives the scale. Both matrices are `(rows, features)`, best z-scored.
    pub fn fit(
        labelled: ArrayView2<f32>,
        classes: &[usize],
        pool: ArrayView2<f32>,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        check_count("classes", classes.len(), labelled.nrows())?;
        check_count("features in the pool", pool.ncols(), labelled.ncols())?;
        check_positive("number of labelled rows", classes.len())?;
        check_positive("number of rows in the pool", pool.nrows())?;
        let pool = pool.select(Axis(0), &sample_rows(pool.nrows(), VARIANCE_ROWS, rng));
        let rows = stratified_sample(classes, MAX_ROWS, 2, rng);
        let labelled = labelled.select(Axis(0), &rows);
        for features in [&pool, &labelled] {
            check_features(features.view(), pool.ncols()).map_err(svm_prob::Error::from)?;
        }

        let variances = variances(pool.view());
        let unit = unit_gamma(&variances, &[]);
        let evidence = Evidence::new(
            labelled,
            rows.iter().map(|&row| classes[row]).collect(),
            unit,
        );
        let logs = evidence.ascend();
        let (weights, gamma, _) = evidence.settings(&logs);

        let weighted_unit = unit_gamma(&variances, &weights);
        let rescale = (weighted_unit / unit).sqrt() as f32;
        Ok(Self {
            feature_weights: weights.iter().map(|weight| weight * rescale).collect(),
            // Half way to the unit: chosen labels are hard ones, and swing the fitted gamma widely.
            gamma: unit * (gamma / weighted_unit).sqrt(),
        })
    }
}

/// The marginal likelihood of a Gaussian process, as a function of some logarithms: of each squared
/// feature weight, then of gamma and of the noise, each over its usual value.
struct Evidence {
    /// Centred.
    features: Array2<f32>,
    /// Centred indicators, `(rows, classes)`.
    targets: Array2<f64>,
    /// How many independent outputs the indicators amount to: one less than the classes if those
    /// are of one size, and fewer if some are rare. Counting all would overstate the evidence.
    n_outputs: f64,
    unit_gamma: f64,
}

impl Evidence {
    fn new(features: Array2<f32>, classes: Vec<usize>, unit_gamma: f64) -> Self {
        let mut present = classes.clone();
        present.sort_unstable();
        present.dedup();
        let indicator = |(row, column): (usize, usize)| f64::from(classes[row] == present[column]);
        let targets = Array2::from_shape_fn((classes.len(), present.len()), indicator);
        let targets = &targets - targets.mean_axis(Axis(0)).expect("there are rows");
        let scatter = targets.t().dot(&targets);
        Self {
            features: &features - features.mean_axis(Axis(0)).expect("there are rows"),
            targets,
            n_outputs: scatter.diag().sum().powi(2) / scatter.pow2().sum(),
            unit_gamma,
        }
    }

    /// The feature weights, gamma and noise that `logs` stand for.
    fn settings(&self, logs: &Array1<f64>) -> (Vec<f32>, f64, f64) {
        let n_features = self.features.ncols();
        (
            logs.iter()
                .take(n_features)
                .map(|log| (log / 2.0).exp() as f32)
                .collect(),
            self.unit_gamma * USUAL_GAMMA * logs[n_features].exp(),
            USUAL_NOISE * logs[n_features + 1].exp(),
        )
    }

    /// Rprop on the evidence plus a standard normal prior on each logarithm. It goes by signs
    /// alone, so one step size suits ten labels and a thousand.
    fn ascend(&self) -> Array1<f64> {
        let mut logs = Array1::zeros(self.features.ncols() + 2);
        let mut descent = Rprop::new(logs.len(), 0.4, 1.0);
        for _ in 0..N_STEPS {
            al_simd::checkpoint();
            let Some(gradient) = self.gradient(&logs) else {
                break;
            };
            let downhill = (&logs - gradient).to_vec();
            descent.step(logs.as_slice_mut().expect("it is contiguous"), &downhill);
        }
        logs
    }

    /// The gradient of `-m/2 (n ln tr(Yᵀ A⁻¹ Y) + ln |A|)`, the log evidence of `m` outputs at their
    /// best common scale, where `A = K + 1 + noise I`. `None` if rounding has ruined it.
    fn gradient(&self, logs: &Array1<f64>) -> Option<Array1<f64>> {
        let (n_rows, n_features) = self.features.dim();
        let (weights, gamma, noise) = self.settings(logs);
        let features = &self.features * &(Array1::from(weights) * gamma.sqrt() as f32);
        let mut kernel = similarities(features.view(), features.view(), 1.0, &[]);
        let mut covariance = kernel.mapv(|value| f64::from(value) + 1.0);
        covariance.diag_mut().fill(2.0 + noise + MIN_NOISE);

        // The derivative by each entry of `A`.
        let n_outputs = self.n_outputs;
        let mut by_entry = inverse(covariance)?;
        let coefficients = by_entry.dot(&self.targets);
        let scale = (&coefficients * &self.targets).sum() / (n_rows as f64 * n_outputs);
        general_mat_mul(
            0.5 / scale,
            &coefficients,
            &coefficients.t(),
            -0.5 * n_outputs,
            &mut by_entry,
        );

        // An entry changes with a feature's logarithm by `-k (x - z)²`. Summing that over all pairs
        // takes one matrix product, once the square is multiplied out.
        kernel.zip_mut_with(&by_entry, |value, &derivative| *value *= derivative as f32);
        kernel.diag_mut().fill(0.0);
        let pulls =
            kernel.dot(&features) - &features * &kernel.sum_axis(Axis(1)).insert_axis(Axis(1));
        let by_feature = (pulls * &features)
            .sum_axis(Axis(0))
            .mapv(|sum| 2.0 * f64::from(sum));

        let mut gradient = Array1::zeros(n_features + 2);
        gradient.slice_mut(s![..n_features]).assign(&by_feature);
        gradient[n_features] = by_feature.sum();
        gradient[n_features + 1] = noise * by_entry.diag().sum();
        gradient
            .iter()
            .all(|value| value.is_finite())
            .then_some(gradient)
    }
}

#[cfg(test)]
mod tests {
    use super::super::linear::whitening;
    use super::*;
    use crate::seed::{Purpose, stream};

    /// The log evidence, with the kernel in plain `f64`.
    fn log_evidence(evidence: &Evidence, logs: &Array1<f64>) -> f64 {
        let (weights, gamma, noise) = evidence.settings(logs);
        let rows = &evidence.features * &Array1::from(weights);
        let n_rows = rows.nrows();
        let covariance = Array2::from_shape_fn((n_rows, n_rows), |(i, j)| {
            al_simd::Kernel::Rbf { gamma }.value(rows.row(i), rows.row(j))
                + 1.0
                + f64::from(i == j) * (noise + MIN_NOISE)
        });
        let factor = whitening(covariance).unwrap();
        let fit = factor.dot(&evidence.targets).pow2().sum();
        let log_determinant = -2.0 * factor.diag().ln().sum();
        -evidence.n_outputs / 2.0 * (n_rows as f64 * fit.ln() + log_determinant)
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut rng = stream(0, Purpose::Training, 0);
        let features = Array2::from_shape_simple_fn((40, 3), || rng.random_range(0.0..3.0_f32));
        let classes = features.column(0).iter().map(|&x| 2 * x as usize).collect();
        let evidence = Evidence::new(features, classes, 0.7);
        let logs = Array1::from_shape_simple_fn(5, || rng.random_range(-1.0..1.0));
        for (index, found) in evidence.gradient(&logs).unwrap().into_iter().enumerate() {
            let [low, high] = [-0.01, 0.01].map(|step| {
                let mut logs = logs.clone();
                logs[index] += step;
                log_evidence(&evidence, &logs)
            });
            let expected = (high - low) / 0.02;
            // The weights are rounded to f32, and the difference divides that by a small step.
            assert!(
                (found - expected).abs() < 2e-3 * expected.abs().max(1.0),
                "{found}, not {expected}"
            );
        }
    }
}
