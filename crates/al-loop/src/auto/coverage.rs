//! Greedy coverage of a sample of rows (kernel herding, after Bae et al.'s MaxHerding).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};

/// How well some target rows are covered, and how much each candidate would add.
///
/// A target's cover is its highest similarity to a chosen row. A candidate's gain is the sum over
/// the targets of `importance × max(0, similarity - cover)`.
pub struct Coverage {
    /// `(candidates, targets)`.
    similarities: Array2<f32>,
    cover: Array1<f32>,
    is_taken: Vec<bool>,
}

impl Coverage {
    /// The `similarities` to the targets are `(candidates, targets)`, and those of the rows that
    /// are chosen already `(chosen, targets)`.
    pub fn new(similarities: Array2<f32>, of_chosen: Array2<f32>) -> Self {
        Self {
            cover: of_chosen.fold_axis(Axis(0), 0.0, |cover, &similarity| similarity.max(*cover)),
            is_taken: vec![false; similarities.nrows()],
            similarities,
        }
    }

    /// The positions of the next `size` candidates, each with the highest gain in its turn, and the
    /// first of equals.
    pub fn take(&mut self, size: usize, importance: ArrayView1<f32>) -> Vec<usize> {
        // Gains only ever fall, so an old one is a bound, and few need computing again.
        let free = (0..self.is_taken.len()).filter(|&candidate| !self.is_taken[candidate]);
        let mut bounds: BinaryHeap<_> = free
            .map(|candidate| self.entry(candidate, importance))
            .collect();
        let mut taken = Vec::with_capacity(size);
        while taken.len() < size
            && let Some((_, Reverse(candidate))) = bounds.pop()
        {
            let entry = self.entry(candidate, importance);
            if bounds.peek().is_some_and(|bound| *bound > entry) {
                bounds.push(entry);
                continue;
            }
            let similarities = self.similarities.row(candidate);
            self.cover
                .zip_mut_with(&similarities, |cover, &similarity| {
                    *cover = cover.max(similarity)
                });
            self.is_taken[candidate] = true;
            taken.push(candidate);
        }
        taken
    }

    /// A candidate's key in the heap. Floats that are not negative sort as their bits do.
    fn entry(&self, candidate: usize, importance: ArrayView1<f32>) -> (u32, Reverse<usize>) {
        let rises = Zip::from(self.similarities.row(candidate))
            .and(&self.cover)
            .map_collect(|similarity, cover| (similarity - cover).max(0.0));
        (rises.dot(&importance).abs().to_bits(), Reverse(candidate))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use rand::Rng;

    use super::*;
    use crate::auto::similarity::similarities;
    use crate::seed::{Purpose, stream};

    #[test]
    fn each_pick_is_the_best_by_the_definition() {
        let mut rng = stream(0, Purpose::Selection, 0);
        let rows = Array2::from_shape_simple_fn((70, 3), || rng.random_range(0.0..1.0_f32));
        let importance = Array1::from_shape_simple_fn(70, || rng.random_range(0.0..1.0_f32));
        let [all, chosen] =
            [70, 2].map(|n_rows| similarities(rows.slice(s![..n_rows, ..]), rows.view(), 3.0, &[]));
        let mut coverage = Coverage::new(all, chosen);

        let kernel = al_simd::Kernel::Rbf { gamma: 3.0 };
        let total = |chosen: &[usize], next: usize| -> f64 {
            let cover = |target| {
                let similarities = chosen
                    .iter()
                    .chain([&next])
                    .map(|&row| kernel.value(rows.row(row), target));
                similarities.fold(0.0, f64::max)
            };
            rows.outer_iter()
                .zip(&importance)
                .map(|(target, &weight)| f64::from(weight) * cover(target))
                .sum()
        };
        let mut chosen = vec![0, 1];
        for pick in coverage.take(10, importance.view()) {
            let best = (0..70).map(|row| total(&chosen, row)).fold(0.0, f64::max);
            // The rounding of 70 similarities in f32.
            assert!(total(&chosen, pick) > best - 1e-4);
            chosen.push(pick);
        }
        assert_eq!(chosen.len(), 12);
    }
}
