//! Rows laid out so that one vector holds one feature of sixteen rows.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::tasks::panels_per_task;

/// Rows in a panel.
pub(crate) const LANES: usize = 16;

/// A panel's entries come in whole tiles of this many.
pub(crate) const TILE: usize = 4;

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

/// A feature matrix in a [`Frame`], as panels of [`LANES`] rows.
///
/// Each row's features are followed by a 1, whose weighted sum is the total weight. All padding is
/// 0, so the rows that fill the last panel add nothing to any sum.
pub(crate) struct Panels {
    values: Vec<Lanes>,
    pub n_rows: usize,
    pub n_features: usize,
    /// Entries in a panel.
    pub width: usize,
}

impl Panels {
    pub fn new(features: ArrayView2<f32>, frame: &Frame) -> Self {
        let (n_rows, n_features) = features.dim();
        let width = (n_features + 1).next_multiple_of(TILE);
        let piece = packing_panels(n_features);
        let mut values: Vec<_> =
            rayon::iter::repeat_n(Lanes::default(), n_rows.div_ceil(LANES) * width)
                .with_min_len(piece * width)
                .collect();
        let panels = values.par_chunks_mut(width).with_min_len(piece);
        panels.enumerate().for_each(|(index, panel)| {
            let rows = features.slice(s![index * LANES..n_rows.min((index + 1) * LANES), ..]);
            dispatch!(al_simd::level(), simd => pack(simd, rows, frame, panel));
        });
        Self {
            values,
            n_rows,
            n_features,
            width,
        }
    }

    pub fn n_panels(&self) -> usize {
        self.n_rows.div_ceil(LANES)
    }

    /// Consecutive panels, [`Self::width`] entries each.
    #[inline]
    pub fn range(&self, panels: Range<usize>) -> &[Lanes] {
        &self.values[panels.start * self.width..panels.end * self.width]
    }

    /// The features of one panel.
    #[inline]
    pub fn panel(&self, index: usize) -> &[Lanes] {
        &self.values[index * self.width..][..self.n_features]
    }

    /// A copy of some rows, shaped `(rows, features)`.
    pub fn select(&self, rows: &[usize]) -> Array2<f32> {
        Array2::from_shape_fn((rows.len(), self.n_features), |(index, feature)| {
            self.panel(rows[index] / LANES)[feature].0[rows[index] % LANES]
        })
    }
}

/// The most panels that are left to a single thread to check and pack.
pub(crate) fn packing_panels(n_features: usize) -> usize {
    panels_per_task(2 * n_features)
}

/// Writes up to [`LANES`] rows to a panel of zeros.
#[inline(always)]
fn pack<S: Simd>(simd: S, rows: ArrayView2<f32>, frame: &Frame, panel: &mut [Lanes]) {
    let (n_rows, n_features) = rows.dim();
    panel[n_features].0[..n_rows].fill(1.0);
    let present = panel[n_features].load(simd);
    let rows = rows.as_standard_layout();
    let rows = rows.as_slice().expect("standard layout");
    let rows: [&[f32]; LANES] =
        std::array::from_fn(|lane| &rows[lane.min(n_rows - 1) * n_features..][..n_features]);
    for (feature, entry) in panel[..n_features].iter_mut().enumerate() {
        let values = f32x16::from_fn(simd, |lane| rows[lane][feature]);
        entry.store((values * frame.scale - frame.origin[feature]) * present);
    }
}
