//! The few dimensions in which neighbours are found and Gaussians are fitted.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::auto::similarity::{unit_gamma, variances};

/// Wider rows are reduced to this many principal components, which bounds the members' cost.
const MAX_AXES: usize = 64;

/// Steps of the subspace iteration. The axes need only keep distances, not be eigenvectors.
const N_STEPS: usize = 3;

/// No coordinate lies further out than this, so that an outlier's squares stay finite.
const MAX_COORDINATE: f32 = 1e6;

/// Centres rows, weighs their features, gives them a total variance of 1, and keeps their leading
/// principal components.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Projection {
    centre: Array1<f32>,
    scales: Array1<f32>,
    /// Orthonormal, `(axes, features)`. Narrow rows need none.
    axes: Option<Array2<f32>>,
}

impl Projection {
    /// Fits to `sample`, `(rows, features)`. No `weights` at all count as ones.
    pub fn fit(sample: ArrayView2<f32>, weights: &[f32], rng: &mut impl Rng) -> Self {
        let unit = unit_gamma(&variances(sample), weights).sqrt() as f32;
        let scale = |feature| unit * weights.get(feature).unwrap_or(&1.0);
        let mut projection = Self {
            centre: sample.mean_axis(Axis(0)).expect("there are rows"),
            scales: Array1::from_shape_fn(sample.ncols(), scale),
            axes: None,
        };
        if sample.ncols() > MAX_AXES {
            let sample = projection.apply(sample);
            let random = || rng.random_range(-1.0..1.0);
            let mut axes = Array2::from_shape_simple_fn((MAX_AXES, sample.ncols()), random);
            for _ in 0..N_STEPS {
                axes = orthonormal(axes.dot(&sample.t()).dot(&sample));
            }
            projection.axes = Some(axes);
        }
        projection
    }

    /// The coordinates of `rows`, `(rows, axes)`.
    pub fn apply(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let mut points = rows.as_standard_layout().into_owned();
        points -= &self.centre;
        points *= &self.scales;
        points.mapv_inplace(|value| value.clamp(-MAX_COORDINATE, MAX_COORDINATE));
        match &self.axes {
            Some(axes) => points.dot(&axes.t()),
            None => points,
        }
    }

    pub fn n_axes(&self) -> usize {
        self.axes.as_ref().map_or(self.centre.len(), Array2::nrows)
    }

    pub fn fits(&self, n_features: usize) -> bool {
        let width = self.axes.as_ref().map_or(n_features, Array2::ncols);
        [self.centre.len(), self.scales.len(), width] == [n_features; 3]
    }
}

/// Gram-Schmidt on the rows. One that adds nothing to those before it becomes zero.
fn orthonormal(vectors: Array2<f32>) -> Array2<f32> {
    let mut vectors = vectors.mapv(f64::from);
    for index in 0..vectors.nrows() {
        let (done, mut rest) = vectors.view_mut().split_at(Axis(0), index);
        let mut vector = rest.row_mut(0);
        let before = vector.dot(&vector);
        for other in done.rows() {
            let overlap = vector.dot(&other);
            vector.scaled_add(-overlap, &other);
        }
        let after = vector.dot(&vector);
        vector *= match after > 1e-12 * before {
            true => after.sqrt().recip(),
            false => 0.0,
        };
    }
    vectors.mapv(|value| value as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seed::{Purpose, stream};

    #[test]
    fn wide_rows_of_low_rank_keep_their_weighted_distances() {
        let rng = &mut stream(0, Purpose::Training, 0);
        let mut random = |shape| Array2::from_shape_simple_fn(shape, || rng.random::<f32>());
        let rows = random((100, 20)).dot(&random((20, 300)));
        let weights = random((1, 300)).row(0).to_owned();
        let points = Projection::fit(rows.view(), &weights.to_vec(), rng).apply(rows.view());
        assert_eq!(points.ncols(), MAX_AXES);

        let weighted = &rows * &weights;
        let variance = weighted.var_axis(Axis(0), 0.0).sum();
        for row in 1..100 {
            let [found, expected] =
                [&points, &weighted].map(|all| (&all.row(row) - &all.row(0)).pow2().sum());
            // Rounding in f32, through three products.
            assert!((found * variance / expected - 1.0).abs() < 1e-3);
        }
    }
}
