//! Telling a pool whose values were edited from another pool that happens to have the same ids.
//!
//! Rounding, a change of unit and a corrected cell all leave a column in step with what it was.
//! The objects of another sample, numbered from 1 like these, do not.

use std::collections::HashMap;

use ndarray::{Array2, Axis};

use super::state::State;
use crate::pool::LoadedPool;
use crate::store::ObjectId;

const N_WITNESSES: usize = 32;
const N_FEATURES: usize = 16;
/// Fewer than this may be in step, or out of it, by chance.
const FEWEST_CHANGED: usize = 8;
/// Half way between unrelated and equal.
const LEAST_CORRELATION: f32 = 0.5;

/// Some features of some objects, spread evenly over the pool. `objects` has each row's.
pub(super) fn choose(pool: &LoadedPool, objects: &[ObjectId]) -> Vec<(ObjectId, Vec<f32>)> {
    let rows = (0..objects.len()).step_by(objects.len().div_ceil(N_WITNESSES).max(1));
    rows.map(|row| (objects[row], values(pool, row))).collect()
}

/// Whether most witnesses are among the `edited` pairs of an object and a row, and most of their
/// features have nothing to do with what they were.
pub(super) fn are_strangers(
    state: &State,
    pool: &LoadedPool,
    edited: &[(ObjectId, usize)],
) -> bool {
    let witnesses = &state.layout.witnesses;
    let rows: HashMap<_, _> = edited.iter().copied().collect();
    let changed: Vec<_> = (witnesses.iter())
        .filter_map(|(object, then)| Some((then, values(pool, *rows.get(object)?))))
        .filter(|(then, now)| then.len() == now.len())
        .collect();
    if changed.len() < FEWEST_CHANGED || 2 * changed.len() <= witnesses.len() {
        return false;
    }
    let shape = (changed.len(), changed[0].1.len());
    let centred = |values: Array2<f32>| &values - values.mean_axis(Axis(0)).expect("it has rows");
    let then = centred(Array2::from_shape_fn(shape, |(at, of)| changed[at].0[of]));
    let now = centred(Array2::from_shape_fn(shape, |(at, of)| changed[at].1[of]));
    let correlations = (then.columns().into_iter().zip(now.columns()))
        .map(|(then, now)| then.dot(&now) / (then.dot(&then).sqrt() * now.dot(&now).sqrt()));
    // A constant column has no correlation, and no vote.
    let (in_step, astray): (Vec<_>, Vec<_>) = correlations
        .filter(|correlation| correlation.is_finite())
        .partition(|&correlation| correlation >= LEAST_CORRELATION);
    astray.len() > in_step.len()
}

fn values(pool: &LoadedPool, row: usize) -> Vec<f32> {
    let features = pool.table().features.row(row);
    let step = features.len().div_ceil(N_FEATURES).max(1);
    features.iter().step_by(step).copied().collect()
}
