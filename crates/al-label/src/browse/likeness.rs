//! How alike objects are: the distance between their features, as learners see them.

use al_loop::RowId;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip};
use rayon::prelude::*;

/// The distances of so many rows are in memory at a time, on each thread.
const ROWS_AT_ONCE: usize = 256;

pub(super) fn squared_distance(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f32 {
    Zip::from(a)
        .and(b)
        .fold(0.0, |sum, a, b| sum + (a - b).powi(2))
}

/// The squared distance of each row of `a` from each row of `b`, by one product of matrices.
pub(super) fn squared_distances(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    let norms = |rows: ArrayView2<f32>| rows.map_axis(Axis(1), |row| row.dot(&row));
    let mut distances = a.dot(&b.t());
    Zip::from(&mut distances)
        .and_broadcast(&norms(a).insert_axis(Axis(1)))
        .and_broadcast(&norms(b))
        .for_each(|product, a, b| *product = (a + b - 2.0 * *product).max(0.0));
    distances
}

pub(super) fn features_of(features: ArrayView2<f32>, rows: &[RowId]) -> Array2<f32> {
    features.select(Axis(0), &Vec::from_iter(rows.iter().map(|row| row.0)))
}

/// Orders `items` so that each after the first is, of those that are left, the most like the last.
pub(crate) fn chain<T>(items: &mut [T], features: ArrayView2<f32>, row: impl Fn(&T) -> RowId) {
    let features = features_of(features, &Vec::from_iter(items.iter().map(row)));
    let distances = squared_distances(features.view(), features.view());
    let mut places = Vec::from_iter(0..items.len());
    for next in 1..items.len() {
        let distance = |at: &usize| distances[[places[next - 1], places[*at]]];
        let nearest = (next..items.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let nearest = nearest.unwrap_or(next);
        items.swap(next, nearest);
        places.swap(next, nearest);
    }
}

/// The distance of each of `rows` from the nearest of `others` or, with none, from the origin,
/// which is the mean of scaled features.
pub(super) fn distances_to_nearest(
    features: ArrayView2<f32>,
    rows: &[RowId],
    others: &[RowId],
) -> Vec<f32> {
    let others = match others {
        [] => Array2::zeros((1, features.ncols())),
        _ => features_of(features, others),
    };
    let of_chunk = |rows: &[RowId]| {
        let distances = squared_distances(features_of(features, rows).view(), others.view());
        let least = |row: ArrayView1<f32>| row.fold(f32::INFINITY, |a, &b| a.min(b)).sqrt();
        distances.map_axis(Axis(1), least)
    };
    let chunks = rows.par_chunks(ROWS_AT_ONCE);
    chunks.flat_map_iter(of_chunk).collect()
}
