//! From the pairs' decision values to class probabilities: Luo et al., eqs. 6-8.

use al_simd::{Block, Sums, WIDTH, exp2, level, log2_1p};
use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::pairs::{Machine, Pair};

/// Stands in for `‖w‖ = 0`, which two classes of identical rows give.
const MIN_WEIGHT_NORM: f64 = 1e-6;

/// How the pairs' probabilities `P_pq` of eq. 6 combine into a class's, before normalising.
///
/// With two classes the rules are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coupling {
    /// `1 / (1 + Σ P_qp / P_pq)`, after Price et al. (1995). It is exact where the pairs agree with
    /// one another, and a class is judged by its strongest rivals, however many others there are.
    #[default]
    Odds,
    /// `Π P_pq`, Luo et al.'s eq. 8. With dozens of classes and the likeliest `A`, pairs that have
    /// nothing to do with a row outvote those that do, which can cost ten points of accuracy.
    Product,
}

/// What the probabilities need to know of a set of machines. Its methods work on [`WIDTH`] rows at once.
#[derive(Clone, Debug)]
pub struct Coupler {
    rule: Coupling,
    /// Each pair with its bias and `1 / ‖w‖`.
    pairs: Vec<(Pair, f64, f64)>,
    /// Each class's loss before any pair is counted: infinity if it has no rows.
    start: Vec<f32>,
}

impl Coupler {
    pub fn new<'a>(
        rule: Coupling,
        machines: impl Iterator<Item = &'a Machine>,
        present: impl Iterator<Item = usize>,
        n_classes: usize,
    ) -> Self {
        let mut start = vec![f32::INFINITY; n_classes];
        present.for_each(|class| start[class] = 0.0);
        let pairs = machines
            .map(|m| (m.classes, m.bias, 1.0 / m.weight_norm.max(MIN_WEIGHT_NORM)))
            .collect();
        Self { rule, pairs, start }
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

    /// Writes a block of probabilities for each class. Only a class with no rows gets exactly 0.
    pub fn couple(&self, distances: &[Block], slope: f64, classes: &mut Vec<Block>) {
        classes.clear();
        classes.extend(self.start.iter().map(|&start| Block([start; WIDTH])));
        // In base 2, where the exponential is cheapest.
        let slope = (slope * std::f64::consts::LOG2_E) as f32;
        dispatch!(level(), simd => {
            for (&(pair, ..), distances) in self.pairs.iter().zip(distances) {
                let losses = classes.get_disjoint_mut(pair).expect("a pair has two known classes");
                match self.rule {
                    Coupling::Odds => add_odds_against(simd, distances, slope, losses),
                    Coupling::Product => add_log_losses(simd, distances, slope, losses),
                }
            }
            normalise(simd, self.rule, classes);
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
        self.couple(&scratch.distances, slope, &mut scratch.classes);
        &scratch.classes
    }
}

/// Working space for [`Coupler::probabilities`].
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    distances: Vec<Block>,
    classes: Vec<Block>,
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

/// `slope * distance` within `±limit`. That also makes a number of the NaN which a polynomial
/// kernel can make of an outlier.
#[inline(always)]
fn logit<S: Simd>(distance: S::f32s, slope: f32, limit: f32) -> S::f32s {
    (distance * slope).max_precise(-limit).min(limit)
}

/// Adds `P_qp / P_pq` to the pair's first class, and its inverse to the second.
#[inline(always)]
fn add_odds_against<S: Simd>(
    simd: S,
    distances: &Block,
    slope: f32,
    [first, second]: [&mut Block; 2],
) {
    for lane in Block::lanes(simd) {
        let odds = exp2(logit::<S>(distances.load(simd, lane), slope, 50.0));
        first.store::<S>(
            lane,
            first.load(simd, lane) + S::f32s::splat(simd, 1.0) / odds,
        );
        second.store::<S>(lane, second.load(simd, lane) + odds);
    }
}

/// Adds minus the logarithms of eqs. 6 and 7 to the pair's two classes.
#[inline(always)]
fn add_log_losses<S: Simd>(
    simd: S,
    distances: &Block,
    slope: f32,
    [first, second]: [&mut Block; 2],
) {
    // Two short loops, since the processor cannot overlap the turns of one long one.
    let (mut logits, mut tails) = (Block::ZERO, Block::ZERO);
    for lane in Block::lanes(simd) {
        let logit = logit::<S>(distances.load(simd, lane), slope, 1e30);
        logits.store::<S>(lane, logit);
        // Slopes near 100 are normal, so the exponential only ever sees a non-positive argument.
        tails.store::<S>(lane, exp2(-logit.abs()));
    }
    for lane in Block::lanes(simd) {
        let (logit, shared) = (logits.load(simd, lane), log2_1p(tails.load(simd, lane)));
        first.store::<S>(lane, first.load(simd, lane) + (shared - logit.min(0.0)));
        second.store::<S>(lane, second.load(simd, lane) + (shared + logit.max(0.0)));
    }
}

/// Turns each class's loss into its probability.
#[inline(always)]
fn normalise<S: Simd>(simd: S, rule: Coupling, classes: &mut [Block]) {
    let zero = S::f32s::splat(simd, 0.0);
    for lane in Block::lanes(simd) {
        let mut least = zero + f32::MAX;
        for class in classes.iter() {
            least = least.min(class.load(simd, lane));
        }
        let mut total = zero;
        for class in classes.iter_mut() {
            let loss = class.load(simd, lane);
            let score = match rule {
                Coupling::Odds => (least + 1.0) / (loss + 1.0),
                // `exp2` never quite reaches zero.
                Coupling::Product => loss.is_finite().select(exp2(least - loss), zero),
            };
            class.store::<S>(lane, score);
            total += score;
        }
        for class in classes.iter_mut() {
            class.store::<S>(lane, class.load(simd, lane) / total);
        }
    }
}
