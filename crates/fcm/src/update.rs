//! One iteration: distances, weights and the new centres (Yuan et al., eq. 3) in a single pass.
//!
//! Weights exist only for a block of rows at a time, while that block is in cache.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use ndarray::{Array1, Array2};

use crate::centres::{Centres, GROUP};
use crate::membership::{Fuzziness, crisp_weights};
use crate::panels::{LANES, Lanes, Panels, map_reduce, panels_per_task};

/// A block's rows and weights should share this much cache.
const BLOCK_BYTES: usize = 256 << 10;

/// Features summed together: with [`GROUP`] centres they fill twelve of AVX2's sixteen registers.
const FEATURE_TILE: usize = 3;

/// How much a row counts towards each centre.
#[derive(Clone, Copy)]
pub(crate) enum Weighting {
    /// By `u^m`.
    Fuzzy(Fuzziness),
    /// Fully towards the nearest, as in k-means.
    Crisp,
}

/// The weighted mean of the rows for each centre. A centre that no row counts towards stays put.
pub(crate) fn update(rows: &Panels, centres: &Array2<f32>, weighting: Weighting) -> Array2<f32> {
    let grouped = Centres::new(centres.view());
    let sum = |panels: Range<usize>| dispatch!(al_simd::level(), simd => sum_panels(simd, rows, panels, &grouped, weighting));
    let piece = task_panels(rows, grouped.count);
    map_reduce(0..rows.n_panels(), piece, &sum, &Sums::merge).means_or(centres.clone())
}

/// The most panels that [`update`] leaves to a single thread.
pub(crate) fn task_panels(rows: &Panels, n_clusters: usize) -> usize {
    // The floor repays a task for clearing and merging its own sums.
    panels_per_task(n_clusters * rows.n_features).max(64)
}

#[inline(always)]
fn sum_panels<S: Simd>(
    simd: S,
    rows: &Panels,
    panels: Range<usize>,
    centres: &Centres,
    weighting: Weighting,
) -> Sums {
    let width = centres.padded_count();
    let panel_bytes = (rows.n_features + width) * size_of::<Lanes>();
    let block_panels = (BLOCK_BYTES / panel_bytes).clamp(8, 32).min(panels.len());
    let mut weights = vec![Lanes::default(); block_panels * width];
    let mut sums = Sums::new(centres.count, rows.n_features);
    for start in panels.clone().step_by(block_panels) {
        let block = start..panels.end.min(start + block_panels);
        for (index, weights) in block.clone().zip(weights.chunks_exact_mut(width)) {
            centres.squared_distances(simd, rows.panel(index), weights);
            let weights = &mut weights[..centres.count];
            match weighting {
                Weighting::Fuzzy(fuzziness) => fuzziness.weights(simd, weights),
                Weighting::Crisp => crisp_weights(simd, weights),
            }
        }
        sums.add(
            simd,
            rows,
            block.clone(),
            &mut weights[..block.len() * width],
        );
    }
    sums
}

/// The numerators and denominators of eq. 3.
pub(crate) struct Sums {
    weighted_rows: Array2<f64>,
    weights: Array1<f64>,
}

impl Sums {
    pub fn new(n_clusters: usize, n_features: usize) -> Self {
        Self {
            weighted_rows: Array2::zeros((n_clusters, n_features)),
            weights: Array1::zeros(n_clusters),
        }
    }

    /// Adds the panels of `block`. For each, `weights` has an entry per cluster, padded to whole
    /// groups; the weights of rows past the last are ignored.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        rows: &Panels,
        block: Range<usize>,
        weights: &mut [Lanes],
    ) {
        let (n_clusters, n_features) = self.weighted_rows.dim();
        let width = n_clusters.next_multiple_of(GROUP);
        if block.end * LANES > rows.n_rows {
            for weights in &mut weights[(block.len() - 1) * width..] {
                weights.0[rows.n_rows % LANES..].fill(0.0);
            }
        }
        for (cluster, total) in self.weights.iter_mut().enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            for weights in weights.chunks_exact(width) {
                sum += weights[cluster].load(simd);
            }
            *total += f64::from(sum.reduce_sum());
        }
        let values = rows.range(block);
        let totals = self
            .weighted_rows
            .as_slice_mut()
            .expect("built in row-major order");
        for first in (0..n_features).step_by(FEATURE_TILE) {
            // The last tile repeats the last feature, and the repeats are dropped below.
            let features = std::array::from_fn(|offset| (first + offset).min(n_features - 1));
            for (group, totals) in totals.chunks_mut(GROUP * n_features).enumerate() {
                let mut tile = [[S::f32s::splat(simd, 0.0); FEATURE_TILE]; GROUP];
                for (panel, weights) in values.chunks(n_features).zip(weights.chunks(width)) {
                    add_panel(
                        simd,
                        &mut tile,
                        panel,
                        features,
                        &weights.as_chunks().0[group],
                    );
                }
                for (totals, sums) in totals.chunks_mut(n_features).zip(&tile) {
                    for (total, sum) in totals[first..].iter_mut().zip(sums) {
                        *total += f64::from(sum.reduce_sum());
                    }
                }
            }
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.weighted_rows += &other.weighted_rows;
        self.weights += &other.weights;
        self
    }

    /// Overwrites each of `centres` that has any weight with its weighted mean.
    pub fn means_or(self, mut centres: Array2<f32>) -> Array2<f32> {
        let sums = self.weighted_rows.rows().into_iter().zip(self.weights);
        for (mut centre, (sum, weight)) in centres.rows_mut().into_iter().zip(sums) {
            if weight > 0.0 {
                centre.zip_mut_with(&sum, |mean, sum| *mean = (sum / weight) as f32);
            }
        }
        centres
    }
}

/// Adds weight times value, lane by lane, for a group of clusters and a few features.
#[inline(always)]
fn add_panel<S: Simd>(
    simd: S,
    tile: &mut [[S::f32s; FEATURE_TILE]; GROUP],
    panel: &[Lanes],
    features: [usize; FEATURE_TILE],
    weights: &[Lanes; GROUP],
) {
    for part in 0..LANES / S::f32s::LEN {
        let lanes = part * S::f32s::LEN..(part + 1) * S::f32s::LEN;
        for (sums, weights) in tile.iter_mut().zip(weights) {
            let weights = S::f32s::from_slice(simd, &weights.0[lanes.clone()]);
            for (sum, &feature) in sums.iter_mut().zip(&features) {
                let values = S::f32s::from_slice(simd, &panel[feature].0[lanes.clone()]);
                *sum = weights.mul_add(values, *sum);
            }
        }
    }
}
