//! Rows laid out so that one vector holds one feature of sixteen rows.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;

/// Rows in a panel.
pub(crate) const LANES: usize = 16;

/// Multiply-adds of whole [`Lanes`] that are worth handing to another thread.
const TASK_WORK: usize = 1 << 16;

/// One value for each row of a panel, filling a cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: f32x16<S>) {
        values.store_array(&mut self.0);
    }
}

/// The coordinates that all arithmetic is done in.
///
/// Moving the origin into the data keeps large feature means from eating the precision of the
/// centres. Scaling by a power of two is exact, and keeps squares from leaving the range of `f32`.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    origin: Array1<f64>,
    /// Lengths in this frame over lengths in the user's units.
    pub scale: f64,
}

impl Frame {
    /// The largest value lands near 2 to this power, so that squared distances have room above
    /// for far-off new rows and more room below for fine detail.
    const EXTENT_EXPONENT: i32 = 40;
    const ORIGIN_SAMPLE: usize = 31;

    /// A frame for `features` that also has room for the points of `others`.
    pub fn around(features: ArrayView2<f32>, others: Option<&Array2<f32>>) -> Self {
        // A median, since one wild value would drag a mean away from all the other rows.
        let step = features.nrows().div_ceil(Self::ORIGIN_SAMPLE);
        let origin = features.map_axis(Axis(0), |column| {
            let mut sample: Vec<f32> = column.iter().step_by(step).copied().collect();
            let middle = sample.len() / 2;
            f64::from(*sample.select_nth_unstable_by(middle, f32::total_cmp).1)
        });
        let extent = others.map_or(0.0, |others| largest_magnitude(others.view()));
        let extent = extent
            .max(largest_magnitude(features))
            .max(f32::MIN_POSITIVE);
        let scale = 2f64.powi(Self::EXTENT_EXPONENT - extent.log2() as i32);
        Self { origin, scale }
    }

    #[inline]
    fn enter_value(&self, value: f32, origin: f64) -> f32 {
        ((f64::from(value) - origin) * self.scale) as f32
    }

    pub fn enter(&self, points: ArrayView2<f32>) -> Array2<f32> {
        Zip::from(points)
            .and_broadcast(&self.origin)
            .map_collect(|&value, &origin| self.enter_value(value, origin))
    }

    pub fn leave(&self, points: ArrayView2<f32>) -> Array2<f32> {
        Zip::from(points)
            .and_broadcast(&self.origin)
            .map_collect(|&value, origin| (f64::from(value) / self.scale + origin) as f32)
    }
}

fn largest_magnitude(values: ArrayView2<f32>) -> f32 {
    // The bits of magnitudes are ordered like their values, and integer maxima vectorise.
    f32::from_bits(values.fold(0, |bits, value| value.abs().to_bits().max(bits)))
}

/// A feature matrix in a [`Frame`], as panels of [`LANES`] rows. The last is padded with zeros.
pub(crate) struct Panels {
    values: Vec<Lanes>,
    pub n_rows: usize,
    pub n_features: usize,
}

impl Panels {
    pub fn new(features: ArrayView2<f32>, frame: &Frame) -> Self {
        let (n_rows, n_features) = features.dim();
        let pack = |index: usize| {
            let (first, feature) = (index / n_features * LANES, index % n_features);
            let origin = frame.origin[feature];
            let mut lanes = Lanes::default();
            for (lane, row) in lanes.0.iter_mut().zip(first..n_rows) {
                *lane = frame.enter_value(features[[row, feature]], origin);
            }
            lanes
        };
        let values = (0..n_rows.div_ceil(LANES) * n_features)
            .into_par_iter()
            .with_min_len(TASK_WORK / LANES)
            .map(pack)
            .collect();
        Self {
            values,
            n_rows,
            n_features,
        }
    }

    pub fn n_panels(&self) -> usize {
        self.n_rows.div_ceil(LANES)
    }

    /// Consecutive panels, `n_features` entries each.
    #[inline]
    pub fn range(&self, panels: Range<usize>) -> &[Lanes] {
        &self.values[panels.start * self.n_features..panels.end * self.n_features]
    }

    #[inline]
    pub fn panel(&self, index: usize) -> &[Lanes] {
        self.range(index..index + 1)
    }

    /// A copy of some rows, shaped `(rows, features)`.
    pub fn select(&self, rows: &[usize]) -> Array2<f32> {
        Array2::from_shape_fn((rows.len(), self.n_features), |(index, feature)| {
            self.panel(rows[index] / LANES)[feature].0[rows[index] % LANES]
        })
    }
}

/// How many panels make a task, when each costs `work` multiply-adds of whole [`Lanes`].
pub(crate) fn panels_per_task(work: usize) -> usize {
    TASK_WORK.div_ceil(work)
}

/// Maps `range` in parallel, in pieces of at most `piece`, and merges the results.
///
/// The pieces and the order of merging depend on the sizes alone, never on the threads.
pub(crate) fn map_reduce<T: Send>(
    range: Range<usize>,
    piece: usize,
    map: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= piece {
        return map(range);
    }
    let middle = range.start + range.len() / 2;
    let (left, right) = rayon::join(
        || map_reduce(range.start..middle, piece, map, merge),
        || map_reduce(middle..range.end, piece, map, merge),
    );
    merge(left, right)
}
