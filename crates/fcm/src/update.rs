//! One iteration: distances, weights and the new centres (Yuan et al., eq. 3) in a single pass.
//!
//! Weights exist only for a block of rows at a time, while that block is in cache.

use std::ops::Range;

use fearless_simd::{dispatch, f32x4, prelude::*};
use ndarray::Array2;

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
    weighted_sums(rows, centres, weighting).means_or(centres.clone())
}

pub(crate) fn weighted_sums(rows: &Panels, centres: &Array2<f32>, weighting: Weighting) -> Sums {
    let grouped = Centres::new(centres.view());
    let sum = |panels: Range<usize>| dispatch!(al_simd::level(), simd => sum_panels(simd, rows, panels, &grouped, weighting));
    let piece = task_panels(rows, grouped.count);
    map_reduce(0..rows.n_panels(), piece, &sum, &Sums::merge)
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
        sums.add(rows, block.clone(), &mut weights[..block.len() * width]);
    }
    sums
}

/// The numerators and denominators of eq. 3, for each group of clusters.
pub(crate) struct Sums {
    /// For each feature, an entry for each group.
    weighted_rows: Vec<[f64; GROUP]>,
    weights: Vec<[f64; GROUP]>,
}

impl Sums {
    pub fn new(n_clusters: usize, n_features: usize) -> Self {
        let n_groups = n_clusters.div_ceil(GROUP);
        Self {
            weighted_rows: vec![[0.0; GROUP]; n_features.next_multiple_of(FEATURE_TILE) * n_groups],
            weights: vec![[0.0; GROUP]; n_groups],
        }
    }

    /// Adds the panels of `block`. For each, `weights` has an entry per cluster, padded to whole
    /// groups; the weights of rows past the last are ignored.
    pub fn add(&mut self, rows: &Panels, block: Range<usize>, weights: &mut [Lanes]) {
        if block.end * LANES > rows.n_rows {
            for weights in &mut weights[(block.len() - 1) * self.weights.len() * GROUP..] {
                weights.0[rows.n_rows % LANES..].fill(0.0);
            }
        }
        let (panels, weights) = (rows.range(block), weights.as_chunks().0);
        dispatch!(al_simd::level(), simd => self.add_tiles(simd, panels, rows.n_features, weights));
    }

    #[inline(always)]
    fn add_tiles<S: Simd>(
        &mut self,
        simd: S,
        panels: &[Lanes],
        n_features: usize,
        weights: &[[Lanes; GROUP]],
    ) {
        let n_groups = self.weights.len();
        let block = panels
            .chunks_exact(n_features)
            .zip(weights.chunks_exact(n_groups));
        for (group, totals) in self.weights.iter_mut().enumerate() {
            let mut tile = [[S::f32s::splat(simd, 0.0); GROUP]];
            for (_, weights) in block.clone() {
                add_products(simd, &mut tile, [&Lanes([1.0; LANES])], &weights[group]);
            }
            add_lanes(simd, totals, tile[0]);
        }
        let tiles = self.weighted_rows.chunks_exact_mut(FEATURE_TILE * n_groups);
        for (first, totals) in (0..n_features).step_by(FEATURE_TILE).zip(tiles) {
            // The last tile repeats the last feature; the repeats land in padding.
            let features: [_; FEATURE_TILE] =
                std::array::from_fn(|offset| (first + offset).min(n_features - 1));
            for group in 0..n_groups {
                let mut tile = [[S::f32s::splat(simd, 0.0); GROUP]; FEATURE_TILE];
                for (panel, weights) in block.clone() {
                    let values = features.map(|feature| &panel[feature]);
                    add_products(simd, &mut tile, values, &weights[group]);
                }
                for offset in 0..FEATURE_TILE {
                    add_lanes(simd, &mut totals[offset * n_groups + group], tile[offset]);
                }
            }
        }
    }

    fn merge(mut self, other: Self) -> Self {
        let pairs = [
            (&mut self.weighted_rows, other.weighted_rows),
            (&mut self.weights, other.weights),
        ];
        for (totals, parts) in pairs {
            for (total, part) in totals
                .as_flattened_mut()
                .iter_mut()
                .zip(parts.as_flattened())
            {
                *total += part;
            }
        }
        self
    }

    /// The total weight of the rows in `cluster`.
    pub fn weight(&self, cluster: usize) -> f64 {
        self.weights.as_flattened()[cluster]
    }

    /// Overwrites each of `centres` that has any weight with its weighted mean.
    pub fn means_or(&self, mut centres: Array2<f32>) -> Array2<f32> {
        let (sums, weights) = (
            self.weighted_rows.as_flattened(),
            self.weights.as_flattened(),
        );
        for (cluster, mut centre) in centres.outer_iter_mut().enumerate() {
            if weights[cluster] > 0.0 {
                for (feature, mean) in centre.iter_mut().enumerate() {
                    *mean = (sums[feature * weights.len() + cluster] / weights[cluster]) as f32;
                }
            }
        }
        centres
    }
}

/// Adds weight times value, lane by lane, for a few features and a group of clusters.
#[inline(always)]
fn add_products<S: Simd, const FEATURES: usize>(
    simd: S,
    tile: &mut [[S::f32s; GROUP]; FEATURES],
    values: [&Lanes; FEATURES],
    weights: &[Lanes; GROUP],
) {
    for part in 0..LANES / S::f32s::LEN {
        let lanes = part * S::f32s::LEN..(part + 1) * S::f32s::LEN;
        for (cluster, weights) in weights.iter().enumerate() {
            let weights = S::f32s::from_slice(simd, &weights.0[lanes.clone()]);
            for (sums, values) in tile.iter_mut().zip(&values) {
                let values = S::f32s::from_slice(simd, &values.0[lanes.clone()]);
                sums[cluster] = weights.mul_add(values, sums[cluster]);
            }
        }
    }
}

/// Adds the lanes of each vector to its total. Four sums at once share their shuffles.
#[inline(always)]
fn add_lanes<S: Simd>(simd: S, totals: &mut [f64; GROUP], vectors: [S::f32s; GROUP]) {
    let mut folded = [f32x4::splat(simd, -0.0); GROUP];
    for (folded, vector) in folded.iter_mut().zip(&vectors) {
        for quarter in vector.as_slice().chunks_exact(4) {
            *folded += f32x4::from_slice(simd, quarter);
        }
    }
    let [a, b, c, d] = folded;
    let (front, back) = (
        a.unzip_low(b) + a.unzip_high(b),
        c.unzip_low(d) + c.unzip_high(d),
    );
    let sums = front.unzip_low(back) + front.unzip_high(back);
    for (total, sum) in totals.iter_mut().zip(sums.to_array()) {
        *total += f64::from(sum);
    }
}
