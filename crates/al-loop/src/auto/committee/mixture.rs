//! Gaussian classes, fitted by expectation-maximisation to the unlabelled rows too.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};
use serde::{Deserialize, Serialize};

use super::softmax;
use crate::auto::linear::whitening;

/// Steps that use the unlabelled rows.
const N_STEPS: usize = 5;

/// The share of the covariance that is spherical, once the unlabelled rows have joined.
const SHRINKAGE: f32 = 0.05;

/// The spherical part has at least this total variance, since a few labels can have none.
const MIN_VARIANCE: f32 = 0.5;

/// A class's spread is drawn towards the common one by the weight of this many rows.
const PRIOR_ROWS: f32 = 5.0;

/// Whether the classes' covariances are the same, or the same but for a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// The boundaries are planes: linear discriminant analysis.
    Shared,
    /// A tight class can lie inside a wide one.
    OfEachClass,
}

/// Gaussian classes with covariances of one shape.
///
/// Their priors are equal. Chosen labels say little of the classes' sizes, and with fitted priors a
/// class that falls behind in one step dies out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mixture {
    /// Makes the common covariance the identity, `(axes, axes)`.
    whitening: Array2<f32>,
    /// Whitened, `(classes, axes)`.
    means: Array2<f32>,
    /// Each class's covariance over the common one.
    spreads: Array1<f32>,
}

impl Mixture {
    /// Fits to `labelled` points, whose `columns` have each class below `n_classes`, and to
    /// `unlabelled` ones. The pool's total variance must be about 1.
    pub fn fit(
        [labelled, unlabelled]: [ArrayView2<f32>; 2],
        columns: &[usize],
        n_classes: usize,
        spread: Spread,
    ) -> Self {
        let (n_labels, n_axes) = labelled.dim();
        let indicator = |(row, class): (usize, usize)| f32::from(columns[row] == class);
        let indicators = Array2::from_shape_fn((n_labels, n_classes), indicator);
        // The fewer the labels beside the dimensions, the less their covariance says.
        let shrinkage = n_axes as f32 / (n_axes + n_labels - n_classes) as f32;
        let sample = Sample::new(labelled, &indicators);
        let mut mixture = sample.maximise(&indicators, shrinkage.max(SHRINKAGE), spread);

        // The labels together weigh as much as the other rows, or else the pool's clusters would
        // pull the classes' means wherever they lie.
        let weight = (unlabelled.nrows() as f32 / n_labels as f32).max(1.0);
        let mut memberships =
            Array2::from_elem((unlabelled.nrows(), n_classes), 1.0 / n_classes as f32);
        memberships
            .append(Axis(0), (indicators * weight).view())
            .expect("the classes are the same");
        let points = concatenate![Axis(0), unlabelled, labelled];
        let sample = Sample::new(points.view(), &memberships);
        for _ in 0..N_STEPS {
            let mut expected = memberships.slice_mut(s![..unlabelled.nrows(), ..]);
            expected.assign(&mixture.log_densities(unlabelled));
            softmax(expected);
            mixture = sample.maximise(&memberships, SHRINKAGE, spread);
        }
        mixture
    }

    /// The log-densities below the highest, with the heavy tails of Student's t: real classes are
    /// no Gaussians, and a Gaussian's odds of 10¹⁰⁰ would drown the other members.
    pub fn scores(&self, points: ArrayView2<f32>) -> Array2<f32> {
        let mut scores = self.log_densities(points);
        for mut row in scores.outer_iter_mut() {
            let top = row.fold(f32::MIN, |top, &value| top.max(value));
            row.mapv_inplace(|value| -2.0 * (1.0 + (top - value) / 2.0).ln());
        }
        scores
    }

    pub fn fits(&self, n_axes: usize, n_classes: usize) -> bool {
        let shapes = (self.whitening.dim(), self.means.dim(), self.spreads.len());
        shapes == ((n_axes, n_axes), (n_classes, n_axes), n_classes)
    }

    fn log_densities(&self, points: ArrayView2<f32>) -> Array2<f32> {
        let log_volumes = self.spreads.ln() * self.means.ncols() as f32;
        (self.squared_distances(points) / &self.spreads + log_volumes) * -0.5
    }

    /// From each point to each class's mean, under the common covariance.
    fn squared_distances(&self, points: ArrayView2<f32>) -> Array2<f32> {
        let norms = |rows: &Array2<f32>| rows.map_axis(Axis(1), |row| row.dot(&row));
        let points = points.dot(&self.whitening.t());
        points.dot(&self.means.t()) * -2.0
            + norms(&self.means)
            + norms(&points).insert_axis(Axis(1))
    }
}

/// Weighted points, with their second moments, which no step changes.
struct Sample<'a> {
    points: ArrayView2<'a, f32>,
    moments: Array2<f32>,
}

impl<'a> Sample<'a> {
    /// A point weighs the sum of its `memberships`.
    fn new(points: ArrayView2<'a, f32>, memberships: &Array2<f32>) -> Self {
        let moments = (&points.t() * &memberships.sum_axis(Axis(1))).dot(&points);
        Self { points, moments }
    }

    /// The likeliest classes for these `memberships`, `(points, classes)`.
    fn maximise(&self, memberships: &Array2<f32>, shrinkage: f32, spread: Spread) -> Mixture {
        let (n_axes, sizes) = (self.points.ncols(), memberships.sum_axis(Axis(0)));
        let sums = memberships.t().dot(&self.points);
        let means = &sums / &sizes.view().insert_axis(Axis(1));
        let mut covariance = (&self.moments - sums.t().dot(&means)) / sizes.sum();
        let variance = covariance.diag().sum().max(MIN_VARIANCE) / n_axes as f32;
        covariance *= 1.0 - shrinkage;
        covariance
            .diag_mut()
            .mapv_inplace(|value| value + shrinkage * variance);
        // Only rounding, after a label far outside the pool, leaves it indefinite.
        let whitening =
            whitening(covariance.mapv(f64::from)).unwrap_or_else(|| Array2::eye(n_axes));
        let whitening = whitening.mapv(|value| value as f32);
        let mut mixture = Mixture {
            means: means.dot(&whitening.t()),
            whitening,
            spreads: Array1::ones(sizes.len()),
        };
        if spread == Spread::OfEachClass {
            let scatters = mixture.squared_distances(self.points) * memberships;
            let scatters = scatters.sum_axis(Axis(0)).mapv(|sum| sum.max(1e-3));
            let freedoms = (sizes - 1.0).mapv(|size| size.max(1e-3));
            let common = scatters.sum() / freedoms.sum();
            mixture.spreads = (scatters / common + PRIOR_ROWS) / (freedoms + PRIOR_ROWS);
        }
        mixture
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::seed::{Purpose, stream};

    /// Of `points` whose classes alternate, the share that their first `n_labels` get right.
    fn accuracy(points: &Array2<f32>, n_labels: usize, spread: Spread) -> f64 {
        let points = points / points.var_axis(Axis(0), 0.0).sum().sqrt();
        let (labelled, unlabelled) = points.view().split_at(Axis(0), n_labels);
        let columns = Vec::from_iter((0..n_labels).map(|row| row % 2));
        let scores =
            Mixture::fit([labelled, unlabelled], &columns, 2, spread).scores(points.view());
        let is_right = |&row: &usize| scores[[row, row % 2]] > scores[[row, 1 - row % 2]];
        (0..points.nrows()).filter(is_right).count() as f64 / points.nrows() as f64
    }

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
        assert_eq!(accuracy(&rows, 2, Spread::Shared), 1.0);
    }

    #[test]
    fn a_tight_class_inside_a_wide_one_needs_a_spread_of_its_own() {
        let mut rng = stream(0, Purpose::Training, 0);
        let value = |(row, _): (usize, usize)| rng.random_range(-1.0..1.0) * (1 + row % 2) as f32;
        let rows = Array2::from_shape_fn((600, 20), value);
        let [own, shared] =
            [Spread::OfEachClass, Spread::Shared].map(|spread| accuracy(&rows, 30, spread));
        assert!(own > 0.9 && shared < 0.8, "{own} and {shared}");
    }
}
