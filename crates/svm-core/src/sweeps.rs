//! The passes over the whole working set that a step of SMO makes.

use al_simd::{Block, WIDTH};
use fearless_simd::prelude::*;

/// Stands in for a curvature that is zero or, through rounding, below it.
const MIN_CURVATURE: f32 = 1e-12;

/// Each lane's number, for the widest vector. Given `from_fn`, the compiler counts lane by lane.
const LANES: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The gradient of a box-constrained quadratic problem, laid out for vector passes.
///
/// A step raises one variable and lowers another by the same amount.
#[derive(Clone, Debug, Default)]
pub struct Sweeps {
    gradient: Vec<Block>,
    /// Zero where a variable may rise and infinity where not, so that subtracting it masks.
    rise_barrier: Vec<Block>,
    /// A variable's `half_diagonal` where it may fall, and infinity where not.
    fall_curvature: Vec<Block>,
    half_diagonal: Vec<f32>,
}

impl Sweeps {
    /// Starts again from each variable's gradient and kernel with itself, with none free to move.
    pub fn reset(&mut self, variables: impl ExactSizeIterator<Item = (f32, f32)>) {
        for (blocks, value) in [
            (&mut self.gradient, 0.0),
            (&mut self.rise_barrier, f32::INFINITY),
            (&mut self.fall_curvature, f32::INFINITY),
        ] {
            blocks.clear();
            blocks.resize(variables.len().div_ceil(WIDTH), Block([value; WIDTH]));
        }
        self.half_diagonal.clear();
        let slots = Block::flatten_mut(&mut self.gradient);
        for (slot, (gradient, diagonal)) in slots.iter_mut().zip(variables) {
            *slot = gradient;
            self.half_diagonal.push(diagonal / 2.0);
        }
    }

    /// The gradient, padded to whole blocks.
    #[inline(always)]
    pub fn gradient(&self) -> &[f32] {
        Block::flatten(&self.gradient)
    }

    /// Says which ways variable `index` may move.
    #[inline(always)]
    pub fn set_freedom(&mut self, index: usize, may_rise: bool, may_fall: bool) {
        let barrier = |open: bool| [f32::INFINITY, 0.0][usize::from(open)];
        Block::flatten_mut(&mut self.rise_barrier)[index] = barrier(may_rise);
        Block::flatten_mut(&mut self.fall_curvature)[index] =
            barrier(may_fall) + self.half_diagonal[index];
    }

    /// The gain for each unit of a step that raises `rising` and lowers `falling`, if that may fall.
    #[inline(always)]
    pub fn slope(&self, rising: usize, falling: usize) -> f32 {
        if Block::flatten(&self.fall_curvature)[falling].is_finite() {
            self.gradient()[rising] - self.gradient()[falling]
        } else {
            0.0
        }
    }

    /// The step that would gain most if there were no bounds, given the kernel row of `rising`.
    #[inline(always)]
    pub fn newton_step(&self, rising: usize, falling: usize, row: &[Block]) -> f64 {
        let diagonal = self.half_diagonal[rising] + self.half_diagonal[falling];
        let curvature = 2.0 * (diagonal - Block::flatten(row)[falling]);
        f64::from(self.slope(rising, falling) / curvature.max(MIN_CURVATURE))
    }

    /// Of the variables that may rise, the one with the largest gradient; the first of equals.
    #[inline(always)]
    pub fn highest<S: Simd>(&self, simd: S) -> Option<usize> {
        let mut best = Best::new(simd);
        for (gradient, barrier) in self
            .vectors(simd, &self.gradient)
            .zip(self.vectors(simd, &self.rise_barrier))
        {
            best.offer(gradient - barrier);
        }
        best.index()
    }

    /// Of the variables that may fall, the one with the smallest gradient; the first of equals.
    #[inline(always)]
    pub fn lowest<S: Simd>(&self, simd: S) -> Option<usize> {
        let mut best = Best::new(simd);
        for (gradient, curvature) in self
            .vectors(simd, &self.gradient)
            .zip(self.vectors(simd, &self.fall_curvature))
        {
            best.offer(curvature.is_finite().select(-gradient, -curvature));
        }
        best.index()
    }

    /// Takes `step * (risen - fallen)`, two kernel rows, off the gradient, and finds the new
    /// [`Sweeps::highest`] in the same pass.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &mut self,
        simd: S,
        step: f32,
        risen: &[Block],
        fallen: &[Block],
    ) -> Option<usize> {
        let len = self.half_diagonal.len();
        let rows = vectors(simd, risen, len).zip(vectors(simd, fallen, len));
        let gradient = Block::flatten_mut(&mut self.gradient).chunks_exact_mut(S::f32s::LEN);
        let mut best = Best::new(simd);
        for ((gradient, barrier), (risen, fallen)) in gradient
            .zip(vectors(simd, &self.rise_barrier, len))
            .zip(rows)
        {
            let updated = (fallen - risen).mul_add(step, S::f32s::from_slice(simd, gradient));
            updated.store_slice(gradient);
            best.offer(updated - barrier);
        }
        best.index()
    }

    /// The variable to lower while `rising` rises, given its kernel row: the one whose step gains
    /// most, `slope² / curvature`, or nearly so (Fan, Chen and Lin 2005).
    ///
    /// If no step gains anything it is any variable, so check its [`Sweeps::slope`].
    #[inline(always)]
    pub fn partner<S: Simd>(&self, simd: S, rising: usize, row: &[Block]) -> usize {
        let len = self.half_diagonal.len();
        let top = S::f32s::splat(simd, self.gradient()[rising]);
        // A little more, so that rounding leaves the curvature between equal rows above zero.
        let own = self.half_diagonal[rising] * 1.00001;
        // A key's lowest bits hold the index, counted down, so that one maximum finds both.
        let last = len.next_multiple_of(S::f32s::LEN).next_power_of_two() as i32 - 1;
        let mut indices =
            -S::u32s::from_slice(simd, &LANES[..S::u32s::LEN]).bitcast::<S::i32s>() + last;
        let mut best = S::i32s::splat(simd, i32::MIN + last);
        for ((gradient, curvature), kernel) in self
            .vectors(simd, &self.gradient)
            .zip(self.vectors(simd, &self.fall_curvature))
            .zip(self.vectors(simd, row))
        {
            // A positive float's bits are its logarithm to within 6%, which saves a slow division.
            let log_slope = (top - gradient).bitcast::<S::i32s>() >> 1;
            let log_curvature = (curvature + own - kernel).bitcast::<S::u32s>() >> 2;
            let log_gain = log_slope - log_curvature.bitcast::<S::i32s>();
            best = best.max((log_gain & !last) | indices);
            indices -= S::f32s::LEN as i32;
        }
        (last - (best.reduce_max() & last)) as usize
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self, simd: S, blocks: &[Block]) -> impl Iterator<Item = S::f32s> {
        vectors(simd, blocks, self.half_diagonal.len())
    }
}

/// The native vectors that hold the first `len` values of `blocks`.
#[inline(always)]
fn vectors<S: Simd>(simd: S, blocks: &[Block], len: usize) -> impl Iterator<Item = S::f32s> {
    Block::flatten(blocks)[..len.next_multiple_of(S::f32s::LEN)]
        .chunks_exact(S::f32s::LEN)
        .map(
            #[inline(always)]
            move |values| S::f32s::from_slice(simd, values),
        )
}

/// A running arg-max in each lane.
struct Best<S: Simd> {
    scores: S::f32s,
    indices: S::u32s,
    next_indices: S::u32s,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let indices = S::u32s::from_slice(simd, &LANES[..S::u32s::LEN]);
        Self {
            scores: S::f32s::splat(simd, f32::NEG_INFINITY),
            indices,
            next_indices: indices,
        }
    }

    #[inline(always)]
    fn offer(&mut self, scores: S::f32s) {
        let better = scores.simd_gt(self.scores);
        self.indices = better.select(self.next_indices, self.indices);
        self.scores = scores.max(self.scores);
        self.next_indices += S::f32s::LEN as u32;
    }

    #[inline(always)]
    fn index(&self) -> Option<usize> {
        let top = self.scores.reduce_max();
        let winners = self.scores.simd_eq(top);
        let index = winners.select(self.indices, self.next_indices).reduce_min();
        (top > f32::NEG_INFINITY).then_some(index as usize)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn sweeps_choose_what_a_plain_search_chooses() {
        const N: usize = 150;
        // Few distinct values, so that ties are tested too.
        let gradient = |i: usize| (i * 37 % 11) as f32;
        let k = |i: usize, j: usize| (-((i as f32).sin() - (j as f32).sin()).abs()).exp();
        let row = |i: usize| {
            [0, 1, 2].map(|strip| Block(std::array::from_fn(|lane| k(i, strip * WIDTH + lane))))
        };
        let first_best = |barred: usize, score: &dyn Fn(usize) -> f32| {
            let open = (0..N).filter(|i| i % barred != 0);
            open.rev().max_by(|&a, &b| score(a).total_cmp(&score(b)))
        };
        for (_, level) in al_simd::supported_levels() {
            let mut sweeps = Sweeps::default();
            sweeps.reset((0..N).map(|i| (gradient(i), 1.0)));
            assert_eq!(dispatch!(level, simd => sweeps.highest(simd)), None);
            (0..N).for_each(|i| sweeps.set_freedom(i, i % 3 != 0, i % 4 != 0));

            let i = dispatch!(level, simd => sweeps.highest(simd)).unwrap();
            assert_eq!(Some(i), first_best(3, &gradient));
            let lowest = dispatch!(level, simd => sweeps.lowest(simd));
            assert_eq!(lowest, first_best(4, &|j| -gradient(j)));

            let gain = |j: usize| (gradient(i) - gradient(j)).powi(2) / (1.000005 - k(i, j));
            let j = dispatch!(level, simd => sweeps.partner(simd, i, &row(i)));
            // Three logarithms make up a gain, each within 6%.
            assert!(j % 4 != 0 && gain(j) > 0.83 * gain(first_best(4, &gain).unwrap()));

            let after = |t: usize| gradient(t) - 0.5 * (k(i, t) - k(j, t));
            let highest = dispatch!(level, simd => sweeps.advance(simd, 0.5, &row(i), &row(j)));
            assert_eq!(highest, first_best(3, &after));
            assert!((0..N).all(|t| (sweeps.gradient()[t] - after(t)).abs() < 2e-6));
        }
    }
}
