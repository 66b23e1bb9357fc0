//! Scoring held-out rows, and the numeric search for `A` (Luo et al., eq. 9).

use al_simd::{Block, WIDTH, argmax};
use rayon::prelude::*;

use crate::coupling::Coupler;

/// The search for `A` stays within this factor of the mean `‖w‖`, either way. Where every held-out
/// row is classed rightly the likelihood has no maximum, and rises for ever.
const SLOPE_RANGE: f64 = 64.0;

/// One fold's held-out rows, as the machines fitted without them see them.
#[derive(Debug)]
pub struct ScoredFold<'a> {
    pub rows: &'a [usize],
    pub coupler: Coupler,
    /// For each strip of `rows`, what [`Coupler::summarise`] made of it.
    pub summaries: Vec<Vec<Block>>,
}

impl ScoredFold<'_> {
    /// Calls `visit(row, lane, probabilities)` for each row, with a block for each class.
    fn visit(&self, slope: f64, mut visit: impl FnMut(usize, usize, &[Block])) {
        let mut coupled = Vec::new();
        for (rows, summary) in self.rows.chunks(WIDTH).zip(&self.summaries) {
            self.coupler.couple(summary, slope, &mut coupled);
            rows.iter()
                .enumerate()
                .for_each(|(lane, &row)| visit(row, lane, &coupled));
        }
    }
}

/// Eq. 9 over all folds, with each row counted by its weight. A row
/// whose class no other fold has says nothing of `A`, and is left out.
pub fn log_likelihood(folds: &[ScoredFold], classes: &[usize], weights: &[f64], slope: f64) -> f64 {
    let of_fold = |fold: &ScoredFold| {
        let mut sum = 0.0;
        fold.visit(slope, |row, lane, probabilities| {
            let probability = (probabilities.get(classes[row])).map_or(0.0, |class| class.0[lane]);
            if probability > 0.0 {
                sum += weights[row] * f64::from(probability.ln());
            }
        });
        sum
    };
    let n_blocks: usize = folds
        .iter()
        .flat_map(|fold| &fold.summaries)
        .map(Vec::len)
        .sum();
    let by_fold = folds
        .par_iter()
        .with_min_len(if n_blocks < 1000 { usize::MAX } else { 1 })
        .map(of_fold);
    by_fold.collect::<Vec<_>>().iter().sum()
}

/// Each row's most probable class, and the mean probability of those.
pub fn predictions(folds: &[ScoredFold], n_rows: usize, slope: f64) -> (Vec<usize>, f64) {
    let (mut predictions, mut confidence) = (vec![0; n_rows], 0.0);
    for fold in folds {
        fold.visit(slope, |row, lane, probabilities| {
            predictions[row] = argmax(probabilities.iter().map(|class| class.0[lane]));
            confidence += f64::from(probabilities[predictions[row]].0[lane]);
        });
    }
    (predictions, confidence / n_rows as f64)
}

/// The slope at which `likelihood` peaks, and its value there.
///
/// It walks uphill in steps of a factor 2, then refines by parabolas, all in `ln A`.
pub fn best_slope(mean_weight_norm: f64, likelihood: impl Fn(f64) -> f64) -> (f64, f64) {
    const REFINEMENTS: usize = 3;
    let unit = mean_weight_norm.clamp(1e-6, 1e9);
    let at = |x: f64| (x, likelihood(unit * x.exp2()));
    // A row on the margin mostly gets a logit of 1 to 4.
    let [mut left, mut middle, mut right] = [0.0, 1.0, 2.0].map(at);
    while left.1.max(right.1) > middle.1 {
        let rising = right.1 >= left.1;
        let edge = if rising { right } else { left };
        if edge.0.abs() >= SLOPE_RANGE.log2() {
            return (unit * edge.0.exp2(), edge.1);
        }
        (left, middle, right) = if rising {
            (middle, right, at(right.0 + 1.0))
        } else {
            (at(left.0 - 1.0), left, middle)
        };
    }
    for _ in 0..REFINEMENTS {
        let (to_left, to_right) = (middle.0 - left.0, right.0 - middle.0);
        let (pull_right, pull_left) = (
            to_right * (middle.1 - left.1),
            to_left * (middle.1 - right.1),
        );
        let shift =
            (to_right * pull_right - to_left * pull_left) / (2.0 * (pull_right + pull_left));
        if shift.is_nan() || shift.abs() < 0.01 {
            break;
        }
        let new = at(middle.0 + shift);
        match (new.1 > middle.1, shift > 0.0) {
            (true, true) => (left, middle) = (middle, new),
            (true, false) => (right, middle) = (middle, new),
            (false, true) => right = new,
            (false, false) => left = new,
        }
    }
    (unit * middle.0.exp2(), middle.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_the_slope_of_a_coin_with_known_odds() {
        // Rows at distance 0.1, of which a share is right: the best sigmoid gives that share.
        for share in [0.55_f64, 0.8, 0.9999] {
            let log_sigmoid = |z: f64| -(-z).exp().ln_1p();
            let likelihood =
                |a: f64| share * log_sigmoid(0.1 * a) + (1.0 - share) * log_sigmoid(-0.1 * a);
            let exact = (share / (1.0 - share)).ln() / 0.1;
            let (slope, _) = best_slope(10.0, likelihood);
            assert!(
                (slope / exact - 1.0).abs() < 0.05,
                "{slope}, not {exact}: the peak is flat, but not that flat"
            );
        }
    }

    #[test]
    fn a_likelihood_that_rises_for_ever_ends_at_the_limit() {
        assert_eq!(best_slope(3.0, |slope| -1.0 / slope).0, 3.0 * SLOPE_RANGE);
    }
}
