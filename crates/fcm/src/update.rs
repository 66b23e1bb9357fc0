//! One iteration: distances, weights and the new centres (Yuan et al., eq. 3) in a single pass.
//!
//! Weights exist only for a block of rows at a time, while that block is in cache.

use std::ops::Range;

use fearless_simd::{dispatch, f32x4, prelude::*};
use ndarray::Array2;

use crate::distance::squared_distances;
use crate::membership::{Fuzziness, crisp_weights};
use crate::panels::{LANES, Lanes, Panels, TILE};
use crate::tasks::{even_runs, map_reduce, panels_per_task};

/// Panels that are weighed and then summed together: enough to repay adding up the lanes.
const BLOCK_PANELS: usize = 16;

/// The numerators and denominators of eq. 3.
pub(crate) struct Sums {
    /// For each cluster, the weighted sum of each entry of the [`Panels`].
    totals: Vec<f64>,
    n_features: usize,
    width: usize,
}

impl Sums {
    /// Each row counts towards each centre by `u^m`.
    pub fn fuzzy(rows: &Panels, centres: &Array2<f32>, fuzziness: Fuzziness) -> Self {
        Self::weighted(rows, centres.nrows(), &|panel, weights| {
            dispatch!(al_simd::level(), simd => {
                squared_distances(simd, rows.panel(panel), centres, weights);
                fuzziness.weights(simd, weights);
            });
        })
    }

    /// Each row counts fully towards its nearest centre, as in k-means.
    pub fn crisp(rows: &Panels, centres: &Array2<f32>) -> Self {
        Self::weighted(rows, centres.nrows(), &|panel, weights| {
            dispatch!(al_simd::level(), simd => {
                squared_distances(simd, rows.panel(panel), centres, weights);
                crisp_weights(simd, weights);
            });
        })
    }

    /// `weigh` is given the index of a panel, and writes its rows' weights for each cluster.
    pub fn weighted(
        rows: &Panels,
        n_clusters: usize,
        weigh: &(dyn Fn(usize, &mut [Lanes]) + Sync),
    ) -> Self {
        let sum = |panels: Range<usize>| {
            let mut sums = Self {
                totals: vec![0.0; n_clusters * rows.width],
                n_features: rows.n_features,
                width: rows.width,
            };
            let mut weights = vec![Lanes::default(); BLOCK_PANELS.min(panels.len()) * n_clusters];
            for block in even_runs(panels.len(), BLOCK_PANELS) {
                let block = panels.start + block.start..panels.start + block.end;
                for (panel, weights) in block.clone().zip(weights.chunks_exact_mut(n_clusters)) {
                    weigh(panel, weights);
                }
                sums.add(rows.range(block), &weights, n_clusters);
            }
            sums
        };
        let piece = task_panels(rows, n_clusters);
        map_reduce(0..rows.n_panels(), piece, &sum, &Self::merge)
    }

    /// The total weight of the rows in each cluster.
    pub fn weights(&self) -> Vec<f64> {
        let clusters = self.totals.chunks(self.width);
        clusters.map(|totals| totals[self.n_features]).collect()
    }

    /// Overwrites each of `centres` that has any weight with its weighted mean.
    pub fn write_means(&self, centres: &mut Array2<f32>) {
        let means = centres
            .as_slice_mut()
            .expect("centres are in row-major order");
        let clusters = (means.chunks_mut(self.n_features)).zip(self.totals.chunks(self.width));
        dispatch!(al_simd::level(), _ => for (means, totals) in clusters {
            let weight = totals[self.n_features];
            if weight > 0.0 {
                for (mean, total) in means.iter_mut().zip(totals) {
                    *mean = (total * weight.recip()) as f32;
                }
            }
        });
    }

    fn merge(mut self, other: Self) -> Self {
        for (total, part) in self.totals.iter_mut().zip(other.totals) {
            *total += part;
        }
        self
    }

    /// Adds a block of panels. For each, `weights` has an entry for each cluster.
    fn add(&mut self, panels: &[Lanes], weights: &[Lanes], n_clusters: usize) {
        let block = (panels.chunks_exact(self.width)).zip(weights.chunks_exact(n_clusters));
        // The sums of three clusters fill AVX2's registers.
        let groups = even_runs(n_clusters, 3);
        dispatch!(al_simd::level(), simd => for entry in (0..self.width).step_by(TILE) {
            for group in groups.clone() {
                match group.len() {
                    1 => self.add_tile::<_, 1>(simd, block.clone(), entry, group.start),
                    2 => self.add_tile::<_, 2>(simd, block.clone(), entry, group.start),
                    _ => self.add_tile::<_, 3>(simd, block.clone(), entry, group.start),
                }
            }
        });
    }

    /// Adds weight times value for [`TILE`] entries from `entry`, and `GROUP` clusters from `first`.
    #[inline(always)]
    fn add_tile<'a, S: Simd, const GROUP: usize>(
        &mut self,
        simd: S,
        block: impl Iterator<Item = (&'a [Lanes], &'a [Lanes])>,
        entry: usize,
        first: usize,
    ) {
        let mut tile = [[S::f32s::splat(simd, 0.0); TILE]; GROUP];
        for (panel, weights) in block {
            let (entries, weights) = (&panel[entry..][..TILE], &weights[first..][..GROUP]);
            for part in 0..LANES / S::f32s::LEN {
                let lanes = part * S::f32s::LEN..(part + 1) * S::f32s::LEN;
                for (index, values) in entries.iter().enumerate() {
                    let values = S::f32s::from_slice(simd, &values.0[lanes.clone()]);
                    for (sums, weights) in tile.iter_mut().zip(weights) {
                        let weights = S::f32s::from_slice(simd, &weights.0[lanes.clone()]);
                        sums[index] = weights.mul_add(values, sums[index]);
                    }
                }
            }
        }
        for (cluster, sums) in (first..).zip(tile) {
            let totals = &mut self.totals[cluster * self.width + entry..][..TILE];
            for (total, sum) in totals.iter_mut().zip(sum_lanes(simd, sums)) {
                *total += f64::from(sum);
            }
        }
    }
}

/// The most panels that [`Sums`] leave to a single thread.
pub(crate) fn task_panels(rows: &Panels, n_clusters: usize) -> usize {
    // Each task clears and merges sums of its own, so there should not be many short ones.
    const LONG_TASK: usize = 128;
    let long_enough = rows.n_panels().div_ceil(2).min(LONG_TASK);
    panels_per_task(n_clusters * rows.width).max(long_enough)
}

/// The sum of each vector's lanes. Four sums at once share their shuffles.
#[inline(always)]
fn sum_lanes<S: Simd>(simd: S, [a, b, c, d]: [S::f32s; TILE]) -> [f32; TILE] {
    let mut folded = [f32x4::splat(simd, -0.0); TILE];
    for (folded, vector) in folded.iter_mut().zip(&[a, b, c, d]) {
        for quarter in vector.as_slice().chunks_exact(4) {
            *folded += f32x4::from_slice(simd, quarter);
        }
    }
    let [a, b, c, d] = folded;
    let even = a.zip_low(c) + a.zip_high(c);
    let odd = b.zip_low(d) + b.zip_high(d);
    (even.zip_low(odd) + even.zip_high(odd)).to_array()
}
