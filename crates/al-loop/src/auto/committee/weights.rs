//! From held-out scores to the members' weights.
//!
//! Each member first gets the temperature at which it predicts the held-out labels best. Stacking
//! then finds the shares in which a mixture of the members would have drawn those labels. Last, one
//! factor on all weights makes the committee as sure as it was right.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::evidence::{Evidence, HeldOut};
use super::{Seat, softmax};

/// The prior on the shares, which is even, weighs as much as this many labels. From 1 to 15, the
/// development tables' accuracy moves by 0.1 points.
const PRIOR_LABELS: f64 = 5.0;

/// A member with a smaller share would hardly change an answer, and is not fitted.
const MIN_SHARE: f64 = 0.02;

/// The standard deviation of the prior on a temperature's logarithm.
const TEMPERATURE_DEVIATION: f64 = 0.5;

/// The share of labels that are taken to be slips, so that none has unbounded say.
const SLIPS: f64 = 0.02;

/// Labels that were chosen for their doubt were nearly ties, so whatever makes a fold sure of one is
/// partly noise, and they ask for too low a factor. It is raised by this power of the confidence on
/// the pool over that on the labels, which is 1 for random labels. Fitted on the development tables.
const HARDNESS_POWER: f32 = 0.45;

/// The factor on each member's scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub svm: f32,
    pub colleagues: Vec<(Seat, f32)>,
}

impl Weights {
    pub fn equal(seats: &[Seat]) -> Self {
        let weight = 1.0 / (1 + seats.len()) as f32;
        Self {
            svm: weight,
            colleagues: seats.iter().map(|&seat| (seat, weight)).collect(),
        }
    }

    /// The SVM's weight, then that of each of `seats`.
    pub(super) fn of_members(&self, seats: &[Seat]) -> Vec<f32> {
        let of_seat = |seat: &Seat| {
            let found = self.colleagues.iter().find(|(other, _)| other == seat);
            found.map_or(0.0, |&(_, weight)| weight)
        };
        std::iter::once(self.svm)
            .chain(seats.iter().map(of_seat))
            .collect()
    }
}

impl Evidence {
    /// The weights that the evidence supports. Unless `calibrates`, the last factor is left out.
    pub fn weights(&self, calibrates: bool) -> Weights {
        let n_members = 1 + self.seats.len();
        let temperatures = Vec::from_iter((0..n_members).map(|member| {
            likeliest_factor(|factor| {
                self.likelihoods(member, factor)
                    .iter()
                    .map(|p| p.ln())
                    .sum()
            })
        }));
        let by_member =
            (0..n_members).flat_map(|member| self.likelihoods(member, temperatures[member]));
        let by_member = Array1::from_iter(by_member);
        let shape = (n_members, by_member.len() / n_members);
        let shares = stack(
            &by_member
                .into_shape_with_order(shape)
                .expect("all saw the same rows"),
        );

        let mut weights = Vec::from_iter((0..n_members).map(|member| {
            let is_kept = member == 0 || shares[member] >= MIN_SHARE;
            f32::from(is_kept) * shares[member] as f32 * temperatures[member]
        }));
        if calibrates {
            let factor = self.calibration(&weights) * self.hardness(&weights).powf(HARDNESS_POWER);
            weights.iter_mut().for_each(|weight| *weight *= factor);
        }
        let colleagues = self.seats.iter().copied().zip(weights[1..].iter().copied());
        Weights {
            svm: weights[0],
            colleagues: colleagues.filter(|&(_, weight)| weight > 0.0).collect(),
        }
    }

    /// The probability that `member`, with its scores times `factor`, gives to each held-out label
    /// whose class it could know.
    fn likelihoods(&self, member: usize, factor: f32) -> Vec<f64> {
        let mut likelihoods = Vec::new();
        for fold in &self.folds {
            let mut values = &fold.scores[member] * factor;
            softmax(values.view_mut());
            let of_truth = |(row, truth): (ArrayView1<f32>, &Option<usize>)| {
                Some(with_slips(row[(*truth)?], row.len()))
            };
            likelihoods.extend(values.outer_iter().zip(&fold.truth).filter_map(of_truth));
        }
        likelihoods
    }

    /// The factor on `weights` at which confidence best foretells whether a prediction is right.
    ///
    /// A label of a class that its fold had not seen counts as wrong. By Good and Turing's argument,
    /// such labels are as common as rows of classes that no label has yet.
    fn calibration(&self, weights: &[f32]) -> f32 {
        let logits = Vec::from_iter(self.folds.iter().map(|fold| fold.logits(weights)));
        let of_fold = |fold: &HeldOut, mut values: Array2<f32>| -> f64 {
            softmax(values.view_mut());
            let of_row = |(row, &truth): (ArrayView1<f32>, &Option<usize>)| {
                let best = al_simd::argmax(row.iter().copied());
                let outcome = if truth == Some(best) {
                    row[best]
                } else {
                    1.0 - row[best]
                };
                with_slips(outcome, 2).ln()
            };
            values.outer_iter().zip(&fold.truth).map(of_row).sum()
        };
        likeliest_factor(|factor| {
            let folds = self.folds.iter().zip(&logits);
            folds
                .map(|(fold, logits)| of_fold(fold, logits * factor))
                .sum()
        })
    }

    /// The mean confidence on unlabelled rows over that on held-out labels, and at least 1.
    fn hardness(&self, weights: &[f32]) -> f32 {
        let (mut on_labels, mut on_pool) = (Vec::new(), Vec::new());
        for fold in &self.folds {
            let mut values = fold.logits(weights);
            softmax(values.view_mut());
            let mut confidences = values
                .outer_iter()
                .map(|row| row.fold(0.0, |top, p| p.max(top)));
            on_labels.extend(confidences.by_ref().take(fold.truth.len()));
            on_pool.extend(confidences);
        }
        let means = [on_pool, on_labels].map(|confidences| Array1::from(confidences).mean());
        match means {
            [Some(on_pool), Some(on_labels)] => (on_pool / on_labels).max(1.0),
            _ => 1.0,
        }
    }
}

fn with_slips(probability: f32, n_outcomes: usize) -> f64 {
    (1.0 - SLIPS) * f64::from(probability) + SLIPS / n_outcomes as f64
}

/// The factor whose logarithm has the highest posterior, given its `log_likelihood`.
fn likeliest_factor(log_likelihood: impl Fn(f32) -> f64) -> f32 {
    let posterior =
        |log: f64| log_likelihood(log.exp() as f32) - (log / TEMPERATURE_DEVIATION).powi(2) / 2.0;
    // Steps that halve reach from a twentieth to twenty, and end within 2%.
    let mut best = (0.0, posterior(0.0));
    for step in (0..7).map(|halvings| 1.5 / f64::from(1 << halvings)) {
        let mut tries = [best.0 - step, best.0 + step]
            .into_iter()
            .map(|log| (log, posterior(log)));
        best = tries.find(|tried| tried.1 > best.1).unwrap_or(best);
    }
    best.0.exp() as f32
}

/// The members' shares of the likeliest mixture, by expectation-maximisation, from the probability
/// that each gave to each label, `(members, labels)`.
fn stack(likelihoods: &Array2<f64>) -> Array1<f64> {
    const N_STEPS: usize = 100;
    let n_members = likelihoods.nrows() as f64;
    let mut shares = Array1::from_elem(likelihoods.len_of(Axis(0)), 1.0 / n_members);
    for _ in 0..N_STEPS {
        let mixed = shares.dot(likelihoods);
        shares = shares * likelihoods.dot(&mixed.recip()) + PRIOR_LABELS / n_members;
        shares /= shares.sum();
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_follow_the_labels_that_only_one_member_explains() {
        let explains = |(member, label): (usize, usize)| f64::from((label < 30) == (member == 0));
        let shares = stack(&Array2::from_shape_fn((2, 40), explains));
        let expected = (30.0 + PRIOR_LABELS / 2.0) / (40.0 + PRIOR_LABELS);
        assert!((shares[0] - expected).abs() < 1e-12);
    }

    #[test]
    fn labels_of_unseen_classes_count_against_the_confidence() {
        // Always the same answer. Of ten labels it is right for six, and two have an unseen class.
        let truth = |row: usize| [Some(1), None].get(row % 5).copied().unwrap_or(Some(0));
        let fold = HeldOut {
            rows: (0..1000).collect(),
            classes: vec![0, 1],
            truth: (0..1000).map(truth).collect(),
            scores: vec![Array2::from_shape_fn((1000, 2), |(_, class)| {
                -(class as f32)
            })],
        };
        let evidence = Evidence {
            seats: Vec::new(),
            folds: vec![fold],
        };
        for (calibrates, expected) in [(true, 0.6), (false, 0.75)] {
            let confidence = 1.0 / (1.0 + (-evidence.weights(calibrates).svm).exp());
            // The prior, and the allowance for slips, move it a little.
            assert!((confidence - expected).abs() < 0.03, "{confidence}");
        }
    }

    #[test]
    fn labels_that_are_harder_than_the_pool_ask_for_too_low_a_weight() {
        // Three labels in four are right, and the rows after them are the pool's.
        let weight = |lead_on_pool: f32| {
            let lead = |row: usize| if row < 1000 { 1.0 } else { lead_on_pool };
            let score = |(row, class): (usize, usize)| -lead(row) * class as f32;
            let fold = HeldOut {
                rows: (0..1000).collect(),
                classes: vec![0, 1],
                truth: Vec::from_iter((0..1000).map(|row| Some(usize::from(row % 4 == 0)))),
                scores: vec![Array2::from_shape_fn((1100, 2), score)],
            };
            let (seats, folds) = (Vec::new(), vec![fold]);
            Evidence { seats, folds }.weights(true).svm
        };
        let rise = weight(20.0) / weight(1.0);
        let expected = (1.0_f32 / 0.75).powf(HARDNESS_POWER);
        assert!(rise > 1.1 && (rise - expected).abs() < 0.02, "{rise}");
    }

    #[test]
    fn a_factor_lies_between_the_likelihood_and_the_prior_by_their_precisions() {
        // A likelihood around 2 with three times the prior's precision.
        let precision = 3.0 / TEMPERATURE_DEVIATION.powi(2);
        let found =
            likeliest_factor(|factor| -precision * (f64::from(factor.ln()) - 2.0).powi(2) / 2.0);
        assert!((found.ln() - 1.5).abs() < 0.024, "{found}");
    }
}
