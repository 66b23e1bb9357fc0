//! The coordinates that all arithmetic is done in.

use ndarray::{Array1, Array2, ArrayView2, Zip};

/// The largest value lands near 2 to this power, so that squared distances have room above for
/// far-off new rows and more room below for fine detail.
const EXTENT_EXPONENT: i32 = 40;

/// Rows that the origin is taken from: a power of 3.
const ORIGIN_SAMPLE: usize = 27;

/// A scale and a shift.
///
/// Moving the origin into the data keeps large feature means from eating the precision of the
/// centres. Scaling by a power of two is exact, and keeps squares from leaving the range of `f32`.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Frame {
    /// Lengths in this frame over lengths in the user's units.
    pub scale: f32,
    /// Already scaled.
    pub origin: Array1<f32>,
}

impl Frame {
    /// A frame for `features`, with room for values as large as `extent`.
    pub fn around(features: ArrayView2<f32>, extent: f32) -> Self {
        let exponent = EXTENT_EXPONENT - extent.max(f32::MIN_POSITIVE).log2() as i32;
        let scale = 2f32.powi(exponent.min(f32::MAX_EXP - 1));
        let sample: [_; ORIGIN_SAMPLE] =
            std::array::from_fn(|index| index * features.nrows() / ORIGIN_SAMPLE);
        let origin = rough_median(features, &sample) * scale;
        Self { scale, origin }
    }

    pub fn enter(&self, points: ArrayView2<f32>) -> Array2<f32> {
        points.as_standard_layout().into_owned() * self.scale - &self.origin
    }

    pub fn leave(&self, points: ArrayView2<f32>) -> Array2<f32> {
        (&points + &self.origin) / self.scale
    }
}

/// Medians of three, nested, for each feature. One wild value would drag a mean away from all the
/// other rows, and sorting for true medians takes as long as a small fit.
fn rough_median(features: ArrayView2<f32>, rows: &[usize]) -> Array1<f32> {
    if let [row] = *rows {
        return features.row(row).to_owned();
    }
    let third = rows.len() / 3;
    let [mut a, b, c] =
        [0, 1, 2].map(|part| rough_median(features, &rows[part * third..][..third]));
    Zip::from(&mut a)
        .and(&b)
        .and(&c)
        .for_each(|a, &b, &c| *a = a.min(b).max(a.max(b).min(c)));
    a
}
