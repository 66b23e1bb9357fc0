//! The two passes over all rows that one step of pairwise coordinate ascent makes.

use fearless_simd::{dispatch, prelude::*};

use crate::{Block, WIDTH, level};

/// Stands in for a curvature that is zero or, through rounding, below it.
const MIN_CURVATURE: f32 = 1e-12;

/// The gradient of a box-constrained quadratic problem, laid out for vector passes.
///
/// A step raises one variable and lowers another by the same amount.
#[derive(Clone, Debug)]
pub struct Sweeps {
    gradient: Vec<Block>,
    /// Zero where a variable may rise and infinity where not, so that subtracting it masks.
    rise_barrier: Vec<Block>,
    /// The same for falling.
    fall_barrier: Vec<Block>,
}

/// The variable to lower while a given one rises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Partner {
    /// The variable whose step gains most, to second order.
    pub index: usize,
    /// The largest difference of gradients between the rising variable and any that may fall.
    pub gap: f32,
}

impl Sweeps {
    /// Starts from `gradient`, with no variable free to move.
    pub fn new(gradient: &[f64]) -> Self {
        let gradient = Block::collect(gradient.iter().map(|&value| value as f32), 0.0);
        let closed = vec![Block([f32::INFINITY; WIDTH]); gradient.len()];
        Self {
            gradient,
            rise_barrier: closed.clone(),
            fall_barrier: closed,
        }
    }

    /// The gradient, padded to whole blocks.
    #[inline]
    pub fn gradient(&self) -> &[f32] {
        Block::flatten(&self.gradient)
    }

    /// Says which ways variable `index` may move.
    #[inline]
    pub fn set_freedom(&mut self, index: usize, may_rise: bool, may_fall: bool) {
        let barrier = |open: bool| if open { 0.0 } else { f32::INFINITY };
        Block::flatten_mut(&mut self.rise_barrier)[index] = barrier(may_rise);
        Block::flatten_mut(&mut self.fall_barrier)[index] = barrier(may_fall);
    }

    /// Of the variables that may rise, the one with the largest gradient; the first of equals.
    pub fn steepest(&self) -> Option<usize> {
        dispatch!(level(), simd => {
            let mut best = Best::new(simd, f32::NEG_INFINITY);
            for (gradient, barrier) in self.gradient.iter().zip(&self.rise_barrier) {
                best.offer_block(#[inline(always)] |lane| gradient.load(simd, lane) - barrier.load(simd, lane));
            }
            best.index()
        })
    }

    /// Takes `step * (risen - fallen)`, two kernel rows, off the gradient, and finds the new
    /// [`Sweeps::steepest`] in the same pass.
    pub fn advance(&mut self, step: f32, risen: &[Block], fallen: &[Block]) -> Option<usize> {
        dispatch!(level(), simd => {
            let mut best = Best::new(simd, f32::NEG_INFINITY);
            let rows = risen.iter().zip(fallen).zip(&self.rise_barrier);
            for (gradient, ((risen, fallen), barrier)) in self.gradient.iter_mut().zip(rows) {
                best.offer_block(#[inline(always)] |lane| {
                    let change = fallen.load(simd, lane) - risen.load(simd, lane);
                    let updated = change.mul_add(step, gradient.load(simd, lane));
                    store(simd, updated, gradient, lane);
                    updated - barrier.load(simd, lane)
                });
            }
            best.index()
        })
    }

    /// The best partner for variable `rising`, given its kernel row and the kernel's diagonal
    /// (Fan, Chen and Lin 2005, second-order selection). `None` if no step gains anything.
    pub fn partner(&self, rising: usize, row: &[Block], diagonal: &[Block]) -> Option<Partner> {
        let top = self.gradient()[rising];
        let own = Block::flatten(diagonal)[rising];
        dispatch!(level(), simd => {
            let mut best = Best::new(simd, 0.0);
            let mut gap = best.scores;
            let kernel = row.iter().zip(diagonal);
            for ((gradient, barrier), (row, diagonal)) in self.gradient.iter().zip(&self.fall_barrier).zip(kernel) {
                best.offer_block(#[inline(always)] |lane| {
                    let slope = (-gradient.load(simd, lane) + top - barrier.load(simd, lane)).max(0.0);
                    gap = gap.max(slope);
                    let curvature = row.load(simd, lane).mul_add(-2.0, diagonal.load(simd, lane) + own);
                    slope * slope / curvature.max(MIN_CURVATURE)
                });
            }
            Some(Partner { index: best.index()?, gap: gap.reduce_max() })
        })
    }

    /// The unclipped step that raising `rising` and lowering `falling` should take.
    #[inline]
    pub fn newton_step(
        &self,
        rising: usize,
        falling: usize,
        row: &[Block],
        diagonal: &[Block],
    ) -> f64 {
        let (gradient, diagonal) = (self.gradient(), Block::flatten(diagonal));
        let curvature = diagonal[rising] + diagonal[falling] - 2.0 * Block::flatten(row)[falling];
        f64::from((gradient[rising] - gradient[falling]) / curvature.max(MIN_CURVATURE))
    }
}

#[inline(always)]
fn store<S: Simd>(_: S, vector: S::f32s, block: &mut Block, lane: usize) {
    block.store::<S>(lane, vector);
}

/// A running arg-max in each lane.
struct Best<S: Simd> {
    simd: S,
    floor: f32,
    scores: S::f32s,
    indices: S::u32s,
    next_indices: S::u32s,
}

impl<S: Simd> Best<S> {
    /// Only scores above `floor` count.
    #[inline(always)]
    fn new(simd: S, floor: f32) -> Self {
        let indices = S::u32s::from_fn(simd, |lane| lane as u32);
        Self {
            simd,
            floor,
            scores: S::f32s::splat(simd, floor),
            indices,
            next_indices: indices,
        }
    }

    /// Takes the next block's scores, which `score` gives by their first lane.
    #[inline(always)]
    fn offer_block(&mut self, mut score: impl FnMut(usize) -> S::f32s) {
        for lane in Block::lanes(self.simd) {
            let scores = score(lane);
            self.indices = scores
                .simd_gt(self.scores)
                .select(self.next_indices, self.indices);
            self.scores = scores.max(self.scores);
            self.next_indices += S::f32s::LEN as u32;
        }
    }

    #[inline(always)]
    fn index(&self) -> Option<usize> {
        let top = self.scores.reduce_max();
        let beaten = S::u32s::splat(self.simd, u32::MAX);
        let index = self
            .scores
            .simd_eq(top)
            .select(self.indices, beaten)
            .reduce_min();
        (top > self.floor).then_some(index as usize)
    }
}
