//! Gaussian similarities among rows, on a scale taken from the data.

use al_simd::{Block, Kernel, Space, WIDTH};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// `exp(-gamma ‖x - z‖²)` of weighted features, for each `x` of `rows` and `z` of `columns`.
pub fn similarities(
    rows: ArrayView2<f32>,
    columns: ArrayView2<f32>,
    gamma: f64,
    weights: &[f32],
) -> Array2<f32> {
    let space = Space::new(Kernel::Rbf { gamma }, columns).weighted(weights);
    let packed = space.columns(columns.rows());
    let mut blocks = vec![Block::ZERO; rows.nrows() * packed.n_strips()];
    if !blocks.is_empty() {
        space.queries(rows.rows()).evaluate(&packed, &mut blocks);
    }
    let padded = ArrayView2::from_shape(
        (rows.nrows(), packed.n_strips() * WIDTH),
        Block::flatten(&blocks),
    );
    let padded = padded.expect("each row has a block for each strip");
    padded.slice(s![.., ..columns.nrows()]).to_owned()
}

/// The variance of each feature of some `rows`.
pub fn variances(rows: ArrayView2<f32>) -> Array1<f64> {
    rows.mapv(f64::from).var_axis(Axis(0), 0.0)
}

/// One over the total variance of the weighted features: the gamma at which two random rows have a
/// similarity of about `exp(-2)`. No `weights` at all count as ones.
pub fn unit_gamma(variances: &Array1<f64>, weights: &[f32]) -> f64 {
    let weights = weights.iter().copied().chain(std::iter::repeat(1.0));
    let terms = variances
        .iter()
        .zip(weights)
        .map(|(variance, weight)| variance * f64::from(weight).powi(2));
    match terms.sum() {
        // Identical rows have no scale, and any gamma serves.
        ..1e-30 => 1.0,
        total => 1.0 / total,
    }
}
