//! A point's nearest anchors, by comparing it with all of them.
//!
//! The anchors are a few thousand, and in 64 dimensions a search tree would visit most of them,
//! at many times the cost for each of a vectorised product.

use std::collections::HashMap;
use std::sync::Arc;

use al_simd::{Block, Columns, Kernel, Space, WIDTH, level};
use fearless_simd::dispatch;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::CHUNK_ROWS;

/// The anchors that a point is linked to.
const N_NEIGHBOURS: usize = 10;

/// A link's weight falls by this many powers of e, from no distance to the furthest neighbour's.
const DECAY: f32 = 4.0;

/// Points whose products with all the anchors stay in the second-level cache.
const CHUNK_POINTS: usize = 24;

/// Rows of the pool that stand for all of it, ready to be searched. A clone shares them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Array2<f32>", into = "Array2<f32>")]
pub struct Anchors(Arc<Index>);

#[derive(Debug)]
struct Index {
    points: Array2<f32>,
    space: Space,
    packed: Columns,
    /// `‖z‖² / 2` of each anchor, then infinity to the end of the last block.
    half_norms: Vec<Block>,
    /// The nearest of points that were searched for already, by their bits. In a small pool, every
    /// row is an anchor, and a round then searches for none.
    known: HashMap<Vec<u32>, Nearest>,
}

/// Anchors `z` with their `x·z - ‖z‖²/2`, the highest and so the nearest first, and the first of
/// equals. There is one more than [`N_NEIGHBOURS`], since an anchor finds itself.
type Nearest = Vec<(f32, usize)>;

/// A point's tie to an anchor.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub anchor: usize,
    pub weight: f32,
}

impl Anchors {
    /// The anchors at `points`, and each one's links to its nearest others.
    pub fn linked(points: Array2<f32>) -> (Self, Vec<Vec<Link>>) {
        let mut index = Index::new(points);
        let found = index.search(index.points.view());
        let mut links = Vec::new();
        for (anchor, (point, nearest)) in index.points.outer_iter().zip(found).enumerate() {
            links.push(weighted(point, &nearest));
            links[anchor].retain(|link| link.anchor != anchor);
            index.known.insert(bits(point), nearest);
        }
        (Self(Arc::new(index)), links)
    }

    /// The numbers of anchors and of axes.
    pub fn dim(&self) -> (usize, usize) {
        self.0.points.dim()
    }

    /// The links of each of `points` to its nearest anchors, the nearest first.
    pub fn links(&self, points: ArrayView2<f32>) -> Vec<Vec<Link>> {
        let known = Vec::from_iter(
            points
                .outer_iter()
                .map(|point| self.0.known.get(&bits(point))),
        );
        let new = Vec::from_iter((0..known.len()).filter(|&at| known[at].is_none()));
        let found = self.0.search(points.select(Axis(0), &new).view());
        let mut found = found.iter();
        let of_point = |(point, known): (_, Option<_>)| {
            let nearest: &Nearest = known.or_else(|| found.next()).expect("it was searched for");
            weighted(point, &nearest[..nearest.len().min(N_NEIGHBOURS)])
        };
        points.outer_iter().zip(known).map(of_point).collect()
    }
}

impl From<Array2<f32>> for Anchors {
    fn from(points: Array2<f32>) -> Self {
        Self(Arc::new(Index::new(points)))
    }
}

impl From<Anchors> for Array2<f32> {
    fn from(anchors: Anchors) -> Self {
        anchors.0.points.clone()
    }
}

impl Index {
    fn new(points: Array2<f32>) -> Self {
        let space = Space::centred_on(Kernel::Linear, vec![0.0; points.ncols()]);
        let packed = space.columns(points.rows());
        let mut half_norms = vec![Block([f32::INFINITY; WIDTH]); packed.n_strips()];
        for (half_norm, z) in Block::flatten_mut(&mut half_norms)
            .iter_mut()
            .zip(points.rows())
        {
            *half_norm = z.dot(&z) / 2.0;
        }
        Self {
            points,
            space,
            packed,
            half_norms,
            known: HashMap::new(),
        }
    }

    fn search(&self, points: ArrayView2<f32>) -> Vec<Nearest> {
        let search = |points: ArrayView2<f32>| {
            al_simd::checkpoint();
            let (mut found, mut products, n_blocks) =
                (Vec::new(), Vec::new(), self.half_norms.len());
            for points in points.axis_chunks_iter(Axis(0), CHUNK_POINTS) {
                products.resize(points.nrows() * n_blocks, Block::ZERO);
                let queries = self.space.queries(points.rows());
                queries.evaluate(&self.packed, &mut products);
                found.extend(products.chunks_mut(n_blocks).map(|row| self.nearest(row)));
            }
            found
        };
        let chunks = Vec::from_iter(points.axis_chunks_iter(Axis(0), CHUNK_ROWS));
        chunks.into_par_iter().flat_map_iter(search).collect()
    }

    /// One vectorised pass finds the best of each lane. The nearest can only be in the best lanes.
    fn nearest(&self, products: &mut [Block]) -> Nearest {
        let mut tops = [f32::MIN; WIDTH];
        dispatch!(level(), _ => for (values, half_norms) in products.iter_mut().zip(&self.half_norms) {
            for ((value, half_norm), top) in values.0.iter_mut().zip(&half_norms.0).zip(&mut tops) {
                *value -= half_norm;
                *top = if *value > *top { *value } else { *top };
            }
        });
        let bar = *{ tops }
            .select_nth_unstable_by(N_NEIGHBOURS, |a, b| b.total_cmp(a))
            .1;
        let mut nearest = Vec::with_capacity(2 * N_NEIGHBOURS);
        for lane in (0..WIDTH).filter(|&lane| tops[lane] >= bar) {
            let values = products.iter().map(|block| block.0[lane]);
            nearest.extend(
                values
                    .zip((lane..).step_by(WIDTH))
                    .filter(|found| found.0 >= bar),
            );
        }
        nearest.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        nearest.truncate(N_NEIGHBOURS + 1);
        nearest.shrink_to_fit();
        nearest
    }
}

fn bits(point: ArrayView1<f32>) -> Vec<u32> {
    point.iter().map(|value| value.to_bits()).collect()
}

fn weighted(point: ArrayView1<f32>, nearest: &[(f32, usize)]) -> Vec<Link> {
    let norm = point.dot(&point);
    let distance = |value: f32| (norm - 2.0 * value).max(0.0);
    let furthest = nearest.last().map_or(0.0, |last| distance(last.0));
    let link = |&(value, anchor): &(f32, usize)| Link {
        anchor,
        weight: (-DECAY * distance(value) / furthest.max(f32::MIN_POSITIVE)).exp(),
    };
    nearest.iter().map(link).collect()
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::seed::{Purpose, stream};

    #[test]
    fn the_links_go_to_the_nearest_by_a_plain_sort() {
        let rng = &mut stream(0, Purpose::Training, 0);
        let mut random = |n| Array2::from_shape_simple_fn((n, 5), || rng.random_range(-1.0..1.0));
        for n_anchors in [3, 200] {
            let own = random(n_anchors);
            let points = ndarray::concatenate![Axis(0), random(25), own, random(25)];
            let (anchors, _) = Anchors::linked(own.clone());
            for (point, links) in points.outer_iter().zip(anchors.links(points.view())) {
                let distances = (&own - &point).pow2().sum_axis(Axis(1));
                let mut sorted = Vec::from_iter(0..n_anchors);
                sorted.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
                sorted.truncate(N_NEIGHBOURS);
                assert_eq!(Vec::from_iter(links.iter().map(|link| link.anchor)), sorted);
                let ratio = distances[sorted[0]] / distances[sorted[sorted.len() - 1]];
                // The distances come from products in f32.
                assert!((links[0].weight - (-DECAY * ratio).exp()).abs() < 1e-4);
            }
        }
    }
}
