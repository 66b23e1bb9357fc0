//! Starting centres (Yuan et al., Table 3, step S1).

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use ndarray::{Array2, Axis};
use rand::distr::{Distribution, weighted::WeightedIndex};
use rand::{Rng, RngCore};
use rayon::prelude::*;

use crate::distance::{squared_distance, squared_distances};
use crate::frame::Frame;
use crate::panels::{LANES, Lanes, Panels};
use crate::tasks::{map_reduce, panels_per_task};
use crate::update::Sums;

/// Rows tried for each spread-out centre. A cluster that the start misses is rarely found later,
/// so this is well above the customary `2 + ln k`.
const CANDIDATES: usize = 16;

/// Spread-out centres chosen beyond those needed. They catch clusters that the first ones missed.
const SPARES: usize = 6;

/// Where the centres begin.
#[derive(Debug, Clone, PartialEq)]
pub enum Start {
    /// Far apart, by greedy k-means++ with a few spares that are merged away, so
    /// that separate clusters each get a centre.
    Spread,
    /// From uniformly random memberships, as is traditional. Every centre begins near the mean of
    /// the data, so with many clusters some tend to stay together.
    Random,
    /// At these points, shaped `(clusters, features)`.
    Centres(Array2<f32>),
}

impl Start {
    pub(crate) fn centres(
        &self,
        rows: &Panels,
        frame: &Frame,
        n_clusters: usize,
        rng: &mut dyn RngCore,
    ) -> Array2<f32> {
        match self {
            Self::Spread => spread_means(rows, n_clusters, rng),
            Self::Random => random_means(rows, n_clusters, rng),
            Self::Centres(centres) => frame.enter(centres.view()),
        }
    }
}

fn random_means(rows: &Panels, n_clusters: usize, rng: &mut dyn RngCore) -> Array2<f32> {
    // Each panel draws for whole fours of clusters. The start that a seed gives depends on that.
    let n_drawn = n_clusters.next_multiple_of(4);
    let mut draws = vec![[0u16; LANES]; rows.n_panels() * n_drawn];
    rng.fill(draws.as_flattened_mut());
    let sums = Sums::weighted(rows, n_clusters, &|panel, weights| {
        for (weights, draws) in weights.iter_mut().zip(&draws[panel * n_drawn..]) {
            weights.0 = draws.map(f32::from);
        }
    });
    let mut means = Array2::zeros((n_clusters, rows.n_features));
    sums.write_means(&mut means);
    means
}

/// Spreads out more centres than needed, then merges the pairs that add least to the sum of squared
/// distances (Ward's criterion).
fn spread_means(rows: &Panels, n_clusters: usize, rng: &mut dyn RngCore) -> Array2<f32> {
    // A centre that sits on a row is pinned there by that row's weight of 1, when the other weights
    // are small. The mean of its neighbours is free to move.
    let mut means = spread_rows(rows, n_clusters + SPARES, rng);
    let sums = Sums::crisp(rows, &means);
    sums.write_means(&mut means);
    let mut sizes = sums.weights();
    while sizes.len() > n_clusters {
        let share = |kept: usize, gone: usize| sizes[gone] / (sizes[kept] + sizes[gone]);
        let (_, kept, gone) = (0..sizes.len())
            .flat_map(|gone| (0..gone).map(move |kept| (kept, gone)))
            .map(|(kept, gone)| {
                let distance = squared_distance(means.row(kept), means.row(gone));
                (sizes[kept] * share(kept, gone) * distance, kept, gone)
            })
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there are at least two centres");
        let difference = &means.row(gone) - &means.row(kept);
        means
            .row_mut(kept)
            .scaled_add(share(kept, gone) as f32, &difference);
        means.remove_index(Axis(0), gone);
        sizes[kept] += sizes.remove(gone);
    }
    means.as_standard_layout().into_owned()
}

/// Draws candidates in proportion to their squared distance from the rows chosen so far, and keeps
/// the one that leaves the smallest sum of such distances.
fn spread_rows(rows: &Panels, n_clusters: usize, rng: &mut dyn RngCore) -> Array2<f32> {
    let mut gaps = Gaps::new(rows);
    let mut chosen = vec![rng.random_range(0..rows.n_rows)];
    while chosen.len() < n_clusters {
        gaps.choose(chosen[chosen.len() - 1]);
        let candidates = gaps.draw(rng);
        chosen.push(gaps.best_of(&candidates));
    }
    rows.select(&chosen)
}

/// Each row's squared distance to the nearest chosen row. Padding rows hold 0.
struct Gaps<'a> {
    rows: &'a Panels,
    gaps: Vec<Lanes>,
}

impl<'a> Gaps<'a> {
    fn new(rows: &'a Panels) -> Self {
        let mut gaps = vec![Lanes::default(); rows.n_panels()];
        for row in 0..rows.n_rows {
            gaps[row / LANES].0[row % LANES] = f32::MAX;
        }
        Self { rows, gaps }
    }

    fn choose(&mut self, row: usize) {
        let rows = self.rows;
        let centre = rows.select(&[row]);
        let piece = panels_per_task(4 * rows.width);
        let tasks = self.gaps.par_chunks_mut(piece).enumerate();
        tasks.for_each(|(task, gaps)| {
            let mut distances = [Lanes::default()];
            dispatch!(al_simd::level(), simd => for (index, gaps) in (task * piece..).zip(gaps) {
                squared_distances(simd, rows.panel(index), &centre, &mut distances);
                gaps.store(gaps.load(simd).min(distances[0].load(simd)));
            });
        });
    }

    /// Draws a panel, then a row within it, so that the running sum has one entry a panel.
    fn draw(&self, rng: &mut dyn RngCore) -> [usize; CANDIDATES] {
        const POSITIVE: &str = "every real row has a positive, finite gap";
        let totals = self
            .gaps
            .iter()
            .map(|gaps| gaps.0.map(f64::from).iter().sum::<f64>());
        let panels = WeightedIndex::new(totals).expect(POSITIVE);
        std::array::from_fn(|_| {
            let panel = panels.sample(rng);
            let lanes = WeightedIndex::new(self.gaps[panel].0.map(f64::from)).expect(POSITIVE);
            panel * LANES + lanes.sample(rng)
        })
    }

    fn best_of(&self, candidates: &[usize; CANDIDATES]) -> usize {
        let centres = self.rows.select(candidates);
        let remaining = map_reduce(
            0..self.gaps.len(),
            panels_per_task(CANDIDATES * self.rows.n_features),
            &|panels| dispatch!(al_simd::level(), simd => self.remaining(simd, panels, &centres)),
            &|left, right| std::array::from_fn(|index| left[index] + right[index]),
        );
        let best = (0..CANDIDATES).min_by(|&a, &b| remaining[a].total_cmp(&remaining[b]));
        candidates[best.expect("there are candidates")]
    }

    /// The sum of the gaps in `panels` that each candidate would leave.
    #[inline(always)]
    fn remaining<S: Simd>(
        &self,
        simd: S,
        panels: Range<usize>,
        candidates: &Array2<f32>,
    ) -> [f64; CANDIDATES] {
        let mut distances = [Lanes::default(); CANDIDATES];
        let mut sums = [f32x16::splat(simd, 0.0); CANDIDATES];
        for index in panels {
            squared_distances(simd, self.rows.panel(index), candidates, &mut distances);
            let gaps = self.gaps[index].load(simd);
            for (sum, distance) in sums.iter_mut().zip(&distances) {
                *sum += gaps.min(distance.load(simd));
            }
        }
        sums.map(|sum| f64::from(sum.reduce_sum()))
    }
}
