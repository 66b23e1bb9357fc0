//! From the pairs' decision values to class probabilities: Luo et al., eqs. 6-8.

use al_simd::{Block, Sums, WIDTH, exp2, level, log2, log2_1p};
use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::pairs::{Machine, Pair};

/// Stands in for `‖w‖ = 0`, which two classes of identical rows give.
const MIN_WEIGHT_NORM: f64 = 1e-6;

/// The logit, in base 2, at which [`Coupling::Odds`] takes a row on the margin of an average pair.
/// Half of this costs a point of accuracy with dozens of classes, and more gains nothing.
/// Stored models' probabilities depend on it.
const MARGIN_LOGIT: f64 = 8.0;

/// How the pairs' probabilities `P_pq` of eq. 6 combine into a class's, before normalising.
///
/// With two classes the rules are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coupling {
    /// `1 / (1 + Σ P_qp / P_pq)`, after Price et al. (1995). It is exact where the pairs agree with
    /// one another, and a class is judged by its strongest rivals, however many others there are.
    ///
    /// The odds are taken at the slope `A₀ = ln 256 · mean ‖w‖`, and the result is raised to the power
    /// `A / A₀`. So `A` sets how sure a prediction is, and never which class it names.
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
    /// `A₀`, in base 2.
    odds_slope: f32,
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
        let pairs: Vec<_> = machines
            .map(|m| (m.classes, m.bias, 1.0 / m.weight_norm.max(MIN_WEIGHT_NORM)))
            .collect();
        let norms = pairs.iter().map(|(.., scale)| scale.recip());
        let mean_norm = (norms.sum::<f64>() / pairs.len() as f64).max(MIN_WEIGHT_NORM);
        Self {
            rule,
            pairs,
            start,
            odds_slope: (MARGIN_LOGIT * mean_norm) as f32,
        }
    }

    pub fn n_pairs(&self) -> usize {
        self.pairs.len()
    }

    /// Writes all that the probabilities need of the pairs' kernel `sums`, whatever the slope.
    pub fn summarise(&self, sums: &[Sums], summary: &mut Vec<Block>) {
        summary.clear();
        dispatch!(level(), simd => match self.rule {
            Coupling::Odds => self.odds_losses(simd, sums, summary),
            Coupling::Product => for (&(_, bias, scale), sums) in self.pairs.iter().zip(sums) {
                summary.push(distances(sums, bias, scale));
            },
        });
    }

    /// Writes a block of probabilities for each class. Only a class with no rows gets exactly 0.
    pub fn couple(&self, summary: &[Block], slope: f64, classes: &mut Vec<Block>) {
        classes.clear();
        classes.extend(self.start.iter().map(|&start| Block([start; WIDTH])));
        // In base 2, where the exponential is cheapest.
        let slope = (slope * std::f64::consts::LOG2_E) as f32;
        dispatch!(level(), simd => {
            match self.rule {
                Coupling::Odds => for (class, losses) in classes.iter_mut().zip(summary) {
                    add_logits(simd, losses, slope, class);
                },
                Coupling::Product => for (&(pair, ..), distances) in self.pairs.iter().zip(summary) {
                    add_log_losses(simd, distances, slope, sides(classes, pair));
                },
            }
            normalise(simd, classes);
        });
    }

    /// A block of probabilities for each class, from the pairs' kernel sums.
    pub fn probabilities<'a>(
        &self,
        sums: &[Sums],
        slope: f64,
        scratch: &'a mut Scratch,
    ) -> &'a [Block] {
        self.summarise(sums, &mut scratch.summary);
        self.couple(&scratch.summary, slope, &mut scratch.classes);
        &scratch.classes
    }

    /// `ln(1 + Σ P_qp / P_pq) / A₀` for each class.
    #[inline(always)]
    fn odds_losses<S: Simd>(&self, simd: S, sums: &[Sums], losses: &mut Vec<Block>) {
        // Odds are capped to stay in range. Beyond the cap, a class's worst logit is its whole loss.
        const CAP: f32 = 50.0;
        let n_classes = self.start.len();
        losses.resize(2 * n_classes, Block::ZERO);
        let (worst, odds) = losses.split_at_mut(n_classes);
        for (&(pair, bias, scale), sums) in self.pairs.iter().zip(sums) {
            let distances = distances(sums, bias, scale);
            let ([worst_p, worst_q], [odds_p, odds_q]) = (sides(worst, pair), sides(odds, pair));
            for lane in Block::lanes(simd) {
                let logit = logit(simd, &distances, lane, self.odds_slope);
                let for_p = exp2(logit.max(-CAP).min(CAP));
                let for_q = S::f32s::splat(simd, 1.0) / for_p;
                odds_p.store::<S>(lane, odds_p.load(simd, lane) + for_q);
                odds_q.store::<S>(lane, odds_q.load(simd, lane) + for_p);
                worst_p.store::<S>(lane, worst_p.load(simd, lane).max(-logit));
                worst_q.store::<S>(lane, worst_q.load(simd, lane).max(logit));
            }
        }
        for (worst, odds) in worst.iter_mut().zip(odds) {
            for lane in Block::lanes(simd) {
                let loss = log2(odds.load(simd, lane) + 1.0).max(worst.load(simd, lane));
                worst.store::<S>(lane, loss * self.odds_slope.recip());
            }
        }
        losses.truncate(n_classes);
    }
}

/// Working space for [`Coupler::probabilities`].
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    summary: Vec<Block>,
    classes: Vec<Block>,
}

/// `f / ‖w‖` of eq. 6, from a pair's kernel sums.
#[inline(always)]
fn distances(sums: &Sums, bias: f64, scale: f64) -> Block {
    let mut distances = Block::ZERO;
    for (distance, sum) in distances.0.iter_mut().zip(sums) {
        *distance = ((sum + bias) * scale) as f32;
    }
    distances
}

/// `slope * distance`, kept finite. That also makes a number of the NaN which a polynomial kernel
/// can make of an outlier.
#[inline(always)]
fn logit<S: Simd>(simd: S, distances: &Block, lane: usize, slope: f32) -> S::f32s {
    (distances.load(simd, lane) * slope)
        .max_precise(-1e30)
        .min(1e30)
}

#[inline(always)]
fn sides(classes: &mut [Block], pair: Pair) -> [&mut Block; 2] {
    classes
        .get_disjoint_mut(pair)
        .expect("a pair has two known classes")
}

#[inline(always)]
fn add_logits<S: Simd>(simd: S, distances: &Block, slope: f32, sums: &mut Block) {
    for lane in Block::lanes(simd) {
        sums.store::<S>(
            lane,
            sums.load(simd, lane) + logit(simd, distances, lane, slope),
        );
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
        let logit = logit(simd, distances, lane, slope);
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
fn normalise<S: Simd>(simd: S, classes: &mut [Block]) {
    let zero = S::f32s::splat(simd, 0.0);
    for lane in Block::lanes(simd) {
        let mut least = zero + f32::MAX;
        for class in classes.iter() {
            least = least.min(class.load(simd, lane));
        }
        let mut total = zero;
        for class in classes.iter_mut() {
            let loss = class.load(simd, lane);
            // `exp2` never quite reaches zero.
            let score = loss.is_finite().select(exp2(least - loss), zero);
            class.store::<S>(lane, score);
            total += score;
        }
        for class in classes.iter_mut() {
            class.store::<S>(lane, class.load(simd, lane) / total);
        }
    }
}
