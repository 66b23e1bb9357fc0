//! The three measures of doubt, against hand calculation and a plain sort.

use std::sync::Arc;

use al_loop::*;
use ndarray::{Array2, ArrayView1, ShapeBuilder, array};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::fixtures::Fixed;

const MEASURES: [Uncertainty; 3] = [
    Uncertainty::LeastConfidence,
    Uncertainty::Margin,
    Uncertainty::Entropy,
];

/// The batch for these probabilities, when row 0 is labelled.
fn propose(
    measure: Uncertainty,
    values: &Array2<f32>,
    size: usize,
    exclude: &[RowId],
) -> Vec<usize> {
    let mut active = ActiveLoop::new(
        values.view(),
        Fixed::new(values.clone()),
        Arc::new(measure),
        0,
    );
    active.set_label(RowId(0), Some(ClassId(0))).unwrap();
    active
        .propose(size, exclude)
        .unwrap()
        .iter()
        .map(|row| row.0)
        .collect()
}

fn plain_certainty(measure: Uncertainty, row: ArrayView1<f32>) -> f64 {
    let mut sorted: Vec<_> = row.iter().map(|&p| f64::from(p)).collect();
    sorted.sort_by(|a, b| b.total_cmp(a));
    match measure {
        Uncertainty::LeastConfidence => sorted[0],
        Uncertainty::Margin => sorted[0] - sorted[1],
        Uncertainty::Entropy => sorted.iter().map(|p| p * p.ln()).sum(),
    }
}

#[test]
fn each_measure_prefers_its_own_kind_of_doubt() {
    let values = array![
        [0.25, 0.25, 0.25, 0.25],
        [0.0, 0.36, 0.33, 0.31], // entropy 1.10
        [0.5, 0.0, 0.0, 0.5],    // entropy 0.69
        [0.2, 0.2, 0.4, 0.2],    // entropy 1.33
        [0.0, 1.0, 0.0, 0.0],
    ];
    let orders = MEASURES.map(|measure| propose(measure, &values, 4, &[]));
    assert_eq!(orders, [[1, 3, 2, 4], [2, 1, 3, 4], [3, 1, 2, 4]]);
}

#[test]
fn ties_go_to_the_lowest_row() {
    for measure in MEASURES {
        assert_eq!(
            propose(measure, &Array2::from_elem((3000, 2), 0.5), 3, &[RowId(2)]),
            [1, 3, 4]
        );
    }
}

#[test]
fn batches_match_a_plain_sort_in_either_memory_order() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for case in 0..24 {
        let shape = (rng.random_range(2..3000), rng.random_range(2..9));
        let mut values =
            Array2::from_shape_fn(shape.set_f(case % 2 == 0), |_| rng.random_range(0.001..1.0));
        for mut row in values.outer_iter_mut() {
            row /= row.sum();
        }
        let exclude: Vec<_> = (0..shape.0).step_by(7).map(RowId).collect();
        let size = [1, 10, 5000][case % 3];
        for measure in MEASURES {
            let certainty = |row: usize| plain_certainty(measure, values.row(row));
            let mut expected: Vec<_> = (0..shape.0)
                .filter(|row| row % 7 != 0)
                .map(certainty)
                .collect();
            expected.sort_by(f64::total_cmp);
            let batch = propose(measure, &values, size, &exclude);
            assert_eq!(batch.len(), size.min(expected.len()));
            // Rows that differ by f32 rounding may change places.
            assert!(
                batch
                    .iter()
                    .zip(expected)
                    .all(|(&row, expected)| (certainty(row) - expected).abs() < 1e-6)
            );
        }
    }
}

#[test]
fn utilities_become_a_batch_of_the_highest_with_nan_last() {
    let strategy = ByUtility::new(|pool, _, _| {
        Ok(Vec::from_iter(
            pool.candidates().map(|row| pool.features()[[row.0, 0]]),
        ))
    });
    let values = array![[9.0], [f32::NAN], [2.0], [-1.0], [2.0], [5.0], [8.0]];
    let mut active = ActiveLoop::new(
        values.view(),
        Fixed::new(values.clone()),
        Arc::new(strategy),
        0,
    );
    active.set_label(RowId(0), Some(ClassId(0))).unwrap();
    assert_eq!(
        active.propose(5, &[RowId(6)]).unwrap(),
        [5, 2, 4, 3, 1].map(RowId)
    );
}
