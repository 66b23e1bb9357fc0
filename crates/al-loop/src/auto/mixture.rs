//! Gaussian classes fitted to the unlabelled rows too, for when the labels are a handful.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use rand::RngCore;
use serde::{Deserialize, Serialize};

use super::SAMPLE_ROWS;
use super::linear::{inverse, whitening};
use super::similarity::{unit_gamma, variances};
use crate::error::check_count;
use crate::{Pool, Predictor, Result, Vote};

/// The mixture has this share of the vote up to the first number of labels, and none from the second.
const SHARE: f32 = 0.7;
const FADING_LABELS: [f32; 2] = [15.0, 50.0];

/// With more features than this, the covariance would take seconds to invert.
const MAX_FEATURES: usize = 2000;

/// Steps of expectation-maximisation.
const N_STEPS: usize = 10;

/// The labelled rows together weigh at least this share of all rows, or else the pool's clusters
/// would pull the classes' means wherever they lie.
const LABELLED_SHARE: f32 = 0.3;

/// Added to every variance, as a share of the mean variance.
const RIDGE: f64 = 0.05;

/// How sharply the first step assigns rows to the labelled means, over the total variance.
const FIRST_SHARPNESS: f32 = 30.0;

/// Gaussian classes with one covariance, which makes their log-odds linear.
///
/// Their priors are equal. Chosen labels say little of the classes' sizes, and with fitted priors a
/// class that falls behind in one step dies out.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mixture {
    /// `(classes, features)`.
    coefficients: Array2<f32>,
    intercepts: Array1<f32>,
    centre: Array1<f32>,
}

impl Mixture {
    /// The mixture with its share of the blend, which shrinks with each label that it contradicts.
    pub fn vote(pool: &Pool, rng: &mut dyn RngCore) -> Result<Option<Vote>> {
        let (n_labels, [full, none]) = (pool.labels().n_labelled() as f32, FADING_LABELS);
        if n_labels >= none || pool.features().ncols() > MAX_FEATURES {
            return Ok(None);
        }
        let (labelled, columns) = (pool.labelled_features(), pool.labels().columns());
        let rows = concatenate![Axis(0), labelled, pool.sample_candidates(SAMPLE_ROWS, rng)];
        let n_classes = pool.labels().class_counts().len();
        let Some(mixture) = Self::fit(rows.view(), &columns, n_classes) else {
            return Ok(None);
        };
        let own = mixture.probabilities(labelled.view())?;
        let labels = own.outer_iter().zip(columns);
        let wrong = labels.filter(|(row, column)| row.iter().any(|&p| p > row[*column]));
        let trust = (-3.0 * wrong.count() as f32 / n_labels).exp();
        let fade = ((none - n_labels) / (none - full)).min(1.0);
        Ok(Some(Vote::new(SHARE * fade * trust, mixture)))
    }

    /// Fits to `rows`, of which the first have these `classes`: at least one of each below `n_classes`.
    fn fit(rows: ArrayView2<f32>, classes: &[usize], n_classes: usize) -> Option<Self> {
        let (n_rows, n_features) = rows.dim();
        let centre = rows.mean_axis(Axis(0))?;
        let scale = unit_gamma(&variances(rows), &[]).sqrt() as f32;
        let rows = (&rows - &centre) * scale;
        let mut covariance = rows
            .t()
            .dot(&rows)
            .mapv(|sum| f64::from(sum) / n_rows as f64);
        covariance
            .diag_mut()
            .mapv_inplace(|variance| variance + RIDGE / n_features as f64);
        let whitening = whitening(covariance)?.mapv(|value| value as f32);
        let whitened = rows.dot(&whitening.t());

        let set_labelled = |memberships: &mut Array2<f32>, weight: f32| {
            for (mut row, &class) in memberships.outer_iter_mut().zip(classes) {
                row.fill(0.0);
                row[class] = weight;
            }
        };
        let mut memberships = Array2::zeros((n_rows, n_classes));
        set_labelled(&mut memberships, 1.0);
        let (means, _) = class_means(&rows, &memberships);
        // By inner product, not distance: the mean of a few wide rows is far from every row, so the
        // class with the most labels would take them all.
        memberships = softmax(rows.dot(&means.t()) * FIRST_SHARPNESS);

        let labelled_weight = (LABELLED_SHARE * n_rows as f32 / classes.len() as f32).max(1.0);
        let (mut coefficients, mut intercepts) = (Array2::zeros((0, 0)), Array1::zeros(0));
        for step in 0..N_STEPS {
            if step > 0 {
                memberships = softmax(whitened.dot(&coefficients.t()) + &intercepts);
            }
            set_labelled(&mut memberships, 1.0);
            let (means, shares) = class_means(&whitened, &memberships);
            let between = means * shares.sqrt().insert_axis(Axis(1));
            set_labelled(&mut memberships, labelled_weight);
            let (means, _) = class_means(&whitened, &memberships);

            // The whitened covariance within the classes is `I - BᵀB`, whose inverse is
            // `I + Bᵀ(I - BBᵀ)⁻¹B`: only a matrix of classes by classes is left to invert.
            let small =
                Array2::<f64>::eye(n_classes) * 1.001 - between.dot(&between.t()).mapv(f64::from);
            let small = inverse(small)?.mapv(|value| value as f32);
            coefficients = &means + means.dot(&between.t()).dot(&small).dot(&between);
            intercepts = (&coefficients * &means).sum_axis(Axis(1)) / -2.0;
        }
        Some(Self {
            coefficients: coefficients.dot(&whitening) * scale,
            intercepts,
            centre,
        })
    }
}

#[typetag::serde(name = "gaussian-mixture")]
impl Predictor for Mixture {
    fn probabilities(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        const CHUNK_ROWS: usize = 1024;
        // A stored mixture may be damaged.
        let (n_classes, n_features) = self.coefficients.dim();
        check_count("features", rows.ncols(), n_features)?;
        check_count("coordinates of the centre", self.centre.len(), n_features)?;
        check_count("intercepts", self.intercepts.len(), n_classes)?;
        let mut logits = Array2::zeros((rows.nrows(), self.intercepts.len()));
        let chunks = logits.axis_chunks_iter_mut(Axis(0), CHUNK_ROWS);
        for (mut logits, rows) in chunks.zip(rows.axis_chunks_iter(Axis(0), CHUNK_ROWS)) {
            logits.assign(&((&rows - &self.centre).dot(&self.coefficients.t()) + &self.intercepts));
        }
        Ok(softmax(logits))
    }
}

/// Each class's mean, and its share of all the membership.
fn class_means(rows: &Array2<f32>, memberships: &Array2<f32>) -> (Array2<f32>, Array1<f32>) {
    let sizes = memberships.sum_axis(Axis(0));
    let means = memberships.t().dot(rows) / sizes.view().insert_axis(Axis(1));
    (means, &sizes / sizes.sum())
}

fn softmax(mut logits: Array2<f32>) -> Array2<f32> {
    for mut row in logits.outer_iter_mut() {
        let top = row.fold(f32::MIN, |top, &logit| top.max(logit));
        // The floor keeps out subnormal numbers, which are slow, and turns a NaN into a number.
        row.mapv_inplace(|logit| (logit - top).max(-30.0).exp());
        row /= row.sum();
    }
    logits
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::seed::{Purpose, stream};

    #[test]
    fn unlabelled_rows_turn_the_boundary_along_two_long_clusters() {
        // Parallel bands, with one label each, placed so that the nearest label is often wrong.
        let mut rng = stream(0, Purpose::Training, 0);
        let mut rows = Array2::from_shape_fn((400, 2), |(row, axis)| match axis {
            0 => rng.random_range(-2.0..2.0),
            _ => (row % 2) as f32 * 2.0 + rng.random_range(-0.2..0.2),
        });
        (rows[[0, 0]], rows[[1, 0]]) = (-0.8, 0.8);
        let nearest_is_wrong = |row: usize| {
            let distance = |label: usize| (&rows.row(row) - &rows.row(label)).pow2().sum();
            distance(row % 2) > distance(1 - row % 2)
        };
        assert!((0..400).filter(|&row| nearest_is_wrong(row)).count() > 50);

        let probabilities = Mixture::fit(rows.view(), &[0, 1], 2)
            .unwrap()
            .probabilities(rows.view())
            .unwrap();
        assert!((0..400).all(|row| probabilities[[row, row % 2]] > 0.5));
    }
}
