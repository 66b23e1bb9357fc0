//! Finding the rows that are copies of one another.

use std::cmp::Ordering;

use ndarray::{ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

/// Rows can be equal by chance only if they occur this often on average, and if independent
/// columns would give one of them with this probability. A few categories pass by far; a table of
/// measurements, or of dozens of categories, does not, however often it is repeated.
const CHANCE_REPEATS: usize = 5;
const CHANCE_PROBABILITY: f64 = 0.01;

/// A column with more values than this holds measurements, which are not equal by chance.
const MAX_CATEGORIES: usize = 20;

/// For each row of `features`, the first row that it is a copy of, which is itself if it is none.
///
/// A copy that is held out while its original is trained on flatters the model. But where the
/// columns allow only a few different rows, equal ones are separate observations, as new rows will
/// be equal to them too. Then no row counts as a copy.
///
/// ```
/// let features = ndarray::array![[0.3, 1.0], [0.7, 2.0], [0.3, 1.0]];
/// assert_eq!(svm_prob::originals(features.view()), [0, 1, 0]);
/// ```
pub fn originals(features: ArrayView2<f32>) -> Vec<usize> {
    let compare = |&a: &usize, &b: &usize| compare_rows(features.row(a), features.row(b));
    let mut sorted: Vec<usize> = (0..features.nrows()).collect();
    sorted.par_sort_by(compare);
    let mut originals = vec![0; sorted.len()];
    let mut distinct = Vec::new();
    for equal in sorted.chunk_by(|a, b| compare(a, b).is_eq()) {
        distinct.push(equal[0]);
        equal.iter().for_each(|&row| originals[row] = equal[0]);
    }
    if originals.len() >= CHANCE_REPEATS * distinct.len()
        && probability_by_chance(features.select(Axis(0), &distinct).view()) >= CHANCE_PROBABILITY
    {
        return (0..originals.len()).collect();
    }
    originals
}

fn compare_rows(a: ArrayView1<f32>, b: ArrayView1<f32>) -> Ordering {
    let mut by_column = a.iter().zip(b).map(|(a, b)| compare_values(a, b));
    let first_difference = by_column.find(|order| order.is_ne());
    first_difference.unwrap_or(Ordering::Equal)
}

/// Adding zero makes -0 the same as 0.
fn compare_values(a: &f32, b: &f32) -> Ordering {
    (a + 0.0).total_cmp(&(b + 0.0))
}

/// The probability that drawing each column's value independently gives one of the `distinct` rows.
fn probability_by_chance(distinct: ArrayView2<f32>) -> f64 {
    let mut of_rows = vec![1.0; distinct.nrows()];
    for column in distinct.columns() {
        let mut values = column.to_vec();
        values.sort_by(compare_values);
        let categories: Vec<_> = values.chunk_by(|a, b| a == b).collect();
        if categories.len() > MAX_CATEGORIES {
            return 0.0;
        }
        for (probability, value) in of_rows.iter_mut().zip(column) {
            let category = categories.iter().find(|equal| equal[0] == *value);
            *probability *= category.map_or(0, |equal| equal.len()) as f64 / values.len() as f64;
        }
    }
    of_rows.iter().sum()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn measurements_and_many_categories_are_copies_however_often_they_repeat() {
        let measured = Array2::from_shape_fn((600, 1), |(row, _)| (row % 30) as f32);
        let bits = Array2::from_shape_fn((600, 40), |(row, column)| {
            f32::from(((row % 30 + 1) as f32 * (column + 1) as f32).sin() > 0.0)
        });
        for features in [measured, bits] {
            let expected = Vec::from_iter((0..600).map(|row| row % 30));
            assert_eq!(originals(features.view()), expected);
        }
    }

    #[test]
    fn rows_of_a_few_categories_are_equal_by_chance() {
        let one_hot = Array2::from_shape_fn((600, 7), |(row, column)| {
            f32::from(column == row % 3 || column == 3 + row % 4)
        });
        assert_eq!(originals(one_hot.view()), Vec::from_iter(0..600));
    }
}
