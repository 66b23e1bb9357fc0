//! From the pairs' decision values to class probabilities: Luo et al., eqs. 6-8.

use al_simd::{Block, Sums, WIDTH, exp2, level, log2_1p};
use fearless_simd::{dispatch, prelude::*};

use crate::pairs::{Machine, Pair};

/// Stands in for `‖w‖ = 0`, which two classes of identical rows give.
const MIN_WEIGHT_NORM: f64 = 1e-6;

/// Keeps the sums of eq. 8 finite, whatever a polynomial kernel makes of an outlier.
const MAX_LOGIT: f32 = 1e30;

/// What eqs. 6-8 need to know of a set of machines. Its methods work on [`WIDTH`] rows at once.
#[derive(Clone, Debug)]
pub struct Coupling {
    /// Each pair with its bias and `1 / ‖w‖`.
    pairs: Vec<(Pair, f64, f64)>,
    /// Each class's log-score before any pair is counted: minus infinity if it has no rows.
    start: Vec<f32>,
}

impl Coupling {
    pub fn new<'a>(
        machines: impl Iterator<Item = &'a Machine>,
        present: impl Iterator<Item = usize>,
        n_classes: usize,
    ) -> Self {
        let mut start = vec![f32::NEG_INFINITY; n_classes];
        present.for_each(|class| start[class] = 0.0);
        let pairs = machines
            .map(|m| (m.classes, m.bias, 1.0 / m.weight_norm.max(MIN_WEIGHT_NORM)))
            .collect();
        Self { pairs, start }
    }

    pub fn n_pairs(&self) -> usize {
        self.pairs.len()
    }

    /// `f / ‖w‖` of eq. 6 for each pair, from its kernel sums.
    pub fn distances(&self, sums: &[Sums], distances: &mut [Block]) {
        dispatch!(level(), _ => for ((&(_, bias, scale), sums), out) in self.pairs.iter().zip(sums).zip(distances) {
            for (distance, sum) in out.0.iter_mut().zip(sums) {
                *distance = ((sum + bias) * scale) as f32;
            }
        });
    }

    /// Eq. 8 for each class, normalised, with its logarithm.
    pub fn couple(&self, distances: &[Block], slope: f64, out: &mut Coupled) {
        out.log_scores.clear();
        out.log_scores
            .extend(self.start.iter().map(|&start| Block([start; WIDTH])));
        out.probabilities.resize(self.start.len(), Block::ZERO);
        // In base 2, where the exponential is cheapest.
        let slope = (slope * std::f64::consts::LOG2_E) as f32;
        dispatch!(level(), simd => {
            for (&(classes, ..), distances) in self.pairs.iter().zip(distances) {
                let scores = out.log_scores.get_disjoint_mut(classes).expect("a pair has two known classes");
                add_log_sigmoids(simd, distances, slope, scores);
            }
            normalise(simd, out);
        });
    }

    /// A block of probabilities for each class, from the pairs' kernel sums.
    pub fn probabilities<'a>(
        &self,
        sums: &[Sums],
        slope: f64,
        scratch: &'a mut Scratch,
    ) -> &'a [Block] {
        scratch.distances.resize(self.pairs.len(), Block::ZERO);
        self.distances(sums, &mut scratch.distances);
        self.couple(&scratch.distances, slope, &mut scratch.coupled);
        &scratch.coupled.probabilities
    }
}

/// The outcome of [`Coupling::couple`], a block for each class.
#[derive(Clone, Debug, Default)]
pub struct Coupled {
    probabilities: Vec<Block>,
    /// `log2` of eq. 8, less its maximum over the classes.
    log_scores: Vec<Block>,
}

impl Coupled {
    /// The class with the highest probability; the lowest of equals.
    pub fn prediction(&self, lane: usize) -> usize {
        most_probable(self.probabilities.iter().map(|class| class.0[lane]))
    }

    /// A term of eq. 9. It stays exact where the probability itself is too small for `f32`.
    pub fn log_probability(&self, lane: usize, class: usize) -> f64 {
        // The top class has a score of 1, so its probability is one over the sum of scores.
        let top = self
            .probabilities
            .iter()
            .map(|class| class.0[lane])
            .fold(0.0, f32::max);
        f64::from(self.log_scores[class].0[lane]) * std::f64::consts::LN_2 + f64::from(top.ln())
    }
}

/// Working space for [`Coupling::probabilities`].
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    distances: Vec<Block>,
    coupled: Coupled,
}

/// The position of the first largest value.
pub fn most_probable(probabilities: impl Iterator<Item = f32>) -> usize {
    probabilities
        .enumerate()
        .fold(
            (0, -1.0),
            |best, next| if next.1 > best.1 { next } else { best },
        )
        .0
}

/// Eqs. 6 and 7 as logarithms, added to the pair's two classes.
#[inline(always)]
fn add_log_sigmoids<S: Simd>(
    simd: S,
    distances: &Block,
    slope: f32,
    [first, second]: [&mut Block; 2],
) {
    // Two short loops, since the processor cannot overlap the turns of one long one.
    let (mut logits, mut tails) = (Block::ZERO, Block::ZERO);
    for lane in Block::lanes(simd) {
        // These two also turn a NaN into a number.
        let logit = (distances.load(simd, lane) * slope)
            .max_precise(-MAX_LOGIT)
            .min(MAX_LOGIT);
        logits.store::<S>(lane, logit);
        // Slopes near 100 are normal, so the exponential only ever sees a non-positive argument.
        tails.store::<S>(lane, exp2(-logit.abs()));
    }
    for lane in Block::lanes(simd) {
        let (logit, shared) = (logits.load(simd, lane), log2_1p(tails.load(simd, lane)));
        first.store::<S>(lane, first.load(simd, lane) + (logit.min(0.0) - shared));
        second.store::<S>(lane, second.load(simd, lane) - (logit.max(0.0) + shared));
    }
}

#[inline(always)]
fn normalise<S: Simd>(
    simd: S,
    Coupled {
        probabilities,
        log_scores,
    }: &mut Coupled,
) {
    let zero = S::f32s::splat(simd, 0.0);
    for lane in Block::lanes(simd) {
        let mut top = S::f32s::splat(simd, f32::MIN);
        for class in log_scores.iter() {
            top = top.max(class.load(simd, lane));
        }
        let mut total = zero;
        for (class, probability) in log_scores.iter_mut().zip(probabilities.iter_mut()) {
            let log_score = class.load(simd, lane) - top;
            // `exp2` stops falling there, and a class with no rows must get a true zero.
            let score = log_score.simd_gt(-80.0).select(exp2(log_score), zero);
            class.store::<S>(lane, log_score);
            probability.store::<S>(lane, score);
            total += score;
        }
        for probability in probabilities.iter_mut() {
            probability.store::<S>(lane, probability.load(simd, lane) / total);
        }
    }
}
