//! An SVM that decides by the pairs' votes, and is laid out, as LIBSVM's and scikit-learn's are.

use al_simd::{Sums, WIDTH};
use ndarray::{Array2, ArrayView2};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::coupling::Scratch;
use crate::pairs::{Machine, Members};
use crate::path::CrossValidation;
use crate::{Error, Folds, Kernel, Model, SvmParams, originals};

/// As in LIBSVM's own calibration.
const CALIBRATION_FOLDS: usize = 5;

/// A stand-in for scikit-learn's `SVC`: a [`Model`] whose class is the one that wins most pairs.
///
/// Every class below `n_classes` has its columns and its pairs. One without rows loses them all.
///
/// ```
/// use svm_prob::{Kernel, Svc, SvmParams, Ties};
///
/// let features = ndarray::array![[0.0], [1.0], [3.0], [4.0]];
/// let params = SvmParams { kernel: Kernel::Linear, ..SvmParams::default() };
/// let (svc, layout) = Svc::fit(&params, features.view(), &[0, 0, 1, 1], &[1.0; 4])?;
/// assert_eq!(svc.predict(features.view(), Ties::First)?, [0, 0, 1, 1]);
/// assert_eq!(layout.support, [1, 2]);
/// assert!((layout.intercepts[0] - 2.0).abs() < 1e-5);
/// # Ok::<(), svm_prob::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Svc {
    model: Model,
    n_classes: usize,
}

/// Which class is predicted where several win equally many pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    /// The lowest, as by LIBSVM.
    First,
    /// The one with the highest of [`Svc::class_scores`].
    ByScore,
}

/// An [`Svc`]'s solution in LIBSVM's arrays. Pairs go `(0, 1), (0, 2), ... (1, 2), ...`, and a
/// decision value above zero speaks for a pair's first class.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// The training rows that are support vectors, class by class.
    pub support: Vec<usize>,
    /// How many of them each class has.
    pub n_support: Vec<usize>,
    /// `y α`, shape `(classes - 1, support vectors)`: a row for each of a vector's rival classes.
    pub coefficients: Array2<f64>,
    /// The constant of each pair's decision function.
    pub intercepts: Vec<f64>,
    /// Each pair's SMO steps.
    pub iterations: Vec<u64>,
}

impl Svc {
    /// Fits as [`SvmParams::fit_weighted`] does.
    pub fn fit(
        params: &SvmParams,
        features: ArrayView2<f32>,
        classes: &[usize],
        weights: &[f64],
    ) -> Result<(Self, Layout), Error> {
        let members = Members::of_weighted_set(classes, weights, features.nrows())?;
        let (model, support) =
            params.fit_members(features, &members, |row| weights[row], |_| ())?;
        let n_classes = classes.iter().max().map_or(0, |last| last + 1);
        let svc = Self { model, n_classes };
        let layout = svc.layout(support, classes);
        Ok((svc, layout))
    }

    /// The slope `A` that makes held-out rows likeliest, each counted by its weight. Copies of a
    /// row share a fold.
    pub fn calibrated_slope(
        params: &SvmParams,
        features: ArrayView2<f32>,
        classes: &[usize],
        weights: &[f64],
        rng: &mut impl Rng,
    ) -> Result<f64, Error> {
        let members = Members::of_weighted_set(classes, weights, features.nrows())?;
        let (points, solving) = params.shared_points(features, &members)?;
        let folds = Folds::stratified(classes, &originals(features), CALIBRATION_FOLDS, rng);
        let validation = CrossValidation::weighted(classes, weights, members, &folds);
        let path = std::slice::from_ref(params);
        let machines = validation.fit_path(&points, &solving, path)?;
        let cells = validation.judge_path(&points, &solving, path, machines, &[]);
        Ok(cells[0].params.slope)
    }

    /// The model underneath.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The class of each row.
    pub fn predict(&self, features: ArrayView2<f32>, ties: Ties) -> Result<Vec<usize>, Error> {
        let classes = (self.model).map_sums(features, 1, |sums, _: &mut (), out| {
            out.copy_from_slice(&self.winners(sums, ties)[..out.len()]);
        })?;
        Ok(classes.into_raw_vec_and_offset().0)
    }

    /// Each pair's decision value, shape `(rows, pairs)`.
    pub fn pair_scores(&self, features: ArrayView2<f32>) -> Result<Array2<f64>, Error> {
        let walkovers = self.walkovers();
        (self.model).map_sums(features, walkovers.len(), |sums, _: &mut (), out| {
            for (lane, row) in out.chunks_exact_mut(walkovers.len()).enumerate() {
                row.copy_from_slice(&walkovers);
                for (machine, sums) in self.model.machines().iter().zip(sums) {
                    row[self.position(machine)] = sums[lane] + machine.bias;
                }
            }
        })
    }

    /// Each class's votes, plus less than a third for its summed decision values, as in
    /// scikit-learn's `ovr`. The shape is `(rows, classes)`.
    pub fn class_scores(&self, features: ArrayView2<f32>) -> Result<Array2<f64>, Error> {
        (self.model).map_sums(features, self.n_classes, |sums, _: &mut (), out| {
            let scores = self.tally(sums, Ties::ByScore);
            for (lane, row) in out.chunks_exact_mut(self.n_classes).enumerate() {
                (row.iter_mut().zip(&scores)).for_each(|(value, class)| *value = class[lane]);
            }
        })
    }

    /// Class probabilities, shape `(rows, classes)`, of which the predicted class has the highest.
    ///
    /// They are the model's, but where it favours other classes, those and the predicted one share
    /// their probability.
    pub fn probabilities(
        &self,
        features: ArrayView2<f32>,
        ties: Ties,
    ) -> Result<Array2<f64>, Error> {
        (self.model).map_sums(
            features,
            self.n_classes,
            |sums, scratch: &mut Scratch, out| {
                let (classes, winners) =
                    (self.model.couple(sums, scratch), self.winners(sums, ties));
                for (lane, row) in out.chunks_exact_mut(self.n_classes).enumerate() {
                    (row.iter_mut().zip(classes)).for_each(|(p, class)| *p = class.0[lane].into());
                    put_first(winners[lane], row);
                }
            },
        )
    }

    /// Makes the intercepts of `layout`, which hold for rows that are measured from `origin`, hold
    /// for rows that are measured from zero. Only a linear kernel's change: each loses `w · origin`.
    pub fn move_intercepts(&self, origin: &[f64], layout: &mut Layout) {
        if self.model.kernel() != Kernel::Linear {
            return;
        }
        // The coefficients add up to zero, so the centre changes nothing but the rounding.
        let axes = || self.model.centre().iter().zip(origin);
        let term = |(&x, (&c, o)): (&f32, (&f32, &f64))| (f64::from(x) - f64::from(c)) * o;
        let vectors = self.model.support_features().into_outer_iter();
        let products: Vec<f64> = (vectors.map(|x| x.iter().zip(axes()).map(term).sum())).collect();
        for machine in self.model.machines() {
            let terms = machine
                .support
                .iter()
                .map(|&(index, beta)| beta * products[index]);
            layout.intercepts[self.position(machine)] -= terms.sum::<f64>();
        }
    }

    fn winners(&self, sums: &[Sums], ties: Ties) -> [usize; WIDTH] {
        let (mut winners, mut best) = ([0; WIDTH], [f64::NEG_INFINITY; WIDTH]);
        for (class, scores) in self.tally(sums, ties).iter().enumerate() {
            for ((winner, best), &score) in winners.iter_mut().zip(&mut best).zip(scores) {
                *winner = if score > *best { class } else { *winner };
                *best = if score > *best { score } else { *best };
            }
        }
        winners
    }

    /// Each class's votes, with what breaks `ties` added.
    fn tally(&self, sums: &[Sums], ties: Ties) -> Vec<Sums> {
        // LIBSVM gives a value of 0 to a pair's second class, and scikit-learn's scores to its first.
        let least = if ties == Ties::First {
            f64::MIN_POSITIVE
        } else {
            0.0
        };
        let mut votes =
            self.sum_by_class(sums, |value| [value >= least, value < least].map(f64::from));
        if ties == Ties::ByScore {
            let totals = self.sum_by_class(sums, |value| [value, -value]);
            for (votes, total) in votes
                .as_flattened_mut()
                .iter_mut()
                .zip(totals.as_flattened())
            {
                *votes += total / (3.0 * (total.abs() + 1.0));
            }
        }
        votes
    }

    /// For each class, the sum over its pairs of its own part of `parts(decision value)`.
    fn sum_by_class(&self, sums: &[Sums], parts: impl Fn(f64) -> [f64; 2]) -> Vec<Sums> {
        let mut classes = vec![[0.0; WIDTH]; self.n_classes];
        for (machine, sums) in self.model.machines().iter().zip(sums) {
            let sides = classes.get_disjoint_mut(machine.classes);
            let [first, second] = sides.expect("a pair has two known classes");
            for ((first, second), sum) in first.iter_mut().zip(second).zip(sums) {
                let [for_first, for_second] = parts(sum + machine.bias);
                *first += for_first;
                *second += for_second;
            }
        }
        classes
    }

    /// The place of a machine's pair among all pairs.
    fn position(&self, machine: &Machine) -> usize {
        let [p, q] = machine.classes;
        p * (2 * self.n_classes - p - 1) / 2 + q - p - 1
    }

    /// The decision value of each pair of which a class has no rows.
    fn walkovers(&self) -> Vec<f64> {
        let n = self.n_classes;
        let mut has_rows = vec![0.0; n];
        (self.model.pairs().flatten()).for_each(|class| has_rows[class] = 1.0);
        let pairs = (0..n).flat_map(|p| (p + 1..n).map(move |q| (p, q)));
        pairs.map(|(p, q)| has_rows[p] - has_rows[q]).collect()
    }

    fn layout(&self, support: Vec<usize>, classes: &[usize]) -> Layout {
        let mut n_support = vec![0; self.n_classes];
        support.iter().for_each(|&row| n_support[classes[row]] += 1);
        let mut coefficients = Array2::zeros((self.n_classes - 1, support.len()));
        let mut intercepts = self.walkovers();
        let mut iterations = vec![0; intercepts.len()];
        for machine in self.model.machines() {
            let ([p, q], position) = (machine.classes, self.position(machine));
            (intercepts[position], iterations[position]) =
                (machine.bias, machine.report.iterations);
            for &(index, beta) in &machine.support {
                coefficients[[if beta > 0.0 { q - 1 } else { p }, index]] = beta;
            }
        }
        let mut layout = Layout {
            support,
            n_support,
            coefficients,
            intercepts,
            iterations,
        };
        // The solver itself measures rows from a centre.
        let centre = Vec::from_iter(self.model.centre().iter().copied().map(f64::from));
        self.move_intercepts(&centre, &mut layout);
        layout
    }
}

/// Changes `probabilities` as little as can be, so that they add up to 1 and `winner` has the
/// highest: it and those above their common mean all get that mean.
fn put_first(winner: usize, probabilities: &mut [f64]) {
    /// Enough to survive a cast to `f32`.
    const LEAD: f64 = 1.0 + 1e-6;
    let own = probabilities[winner];
    let rivals = probabilities.iter().enumerate();
    let rivals = rivals.filter(|&(class, &p)| p >= own && class != winner);
    let mut rivals = Vec::from_iter(rivals.map(|(_, &p)| p));
    if !rivals.is_empty() {
        rivals.sort_by(|a, b| b.total_cmp(a));
        let mut level = own;
        for (n_pooled, rival) in (2..).zip(rivals) {
            level += (rival - level).max(0.0) / f64::from(n_pooled);
        }
        probabilities.iter_mut().for_each(|p| *p = p.min(level));
        probabilities[winner] = level * LEAD;
    }
    let total: f64 = probabilities.iter().sum();
    probabilities.iter_mut().for_each(|p| *p /= total);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_winner_shares_with_just_the_classes_above_their_mean() {
        let mut probabilities = [0.6, 0.1, 0.3];
        put_first(1, &mut probabilities);
        for (found, expected) in probabilities.iter().zip([0.35, 0.35, 0.3]) {
            assert!((found - expected).abs() < 1e-6, "only the lead may move it");
        }
        assert!(probabilities[1] as f32 > probabilities[0] as f32);
    }
}
