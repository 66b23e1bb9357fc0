//! The objects that are least like any known one.

use al_loop::RowId;
use ndarray::ArrayView2;

use super::likeness::{distances_to_nearest, features_of, squared_distances};
use super::{lowest, spread};

/// All candidates are compared with so many known rows, and the farthest with all of them.
const N_LANDMARKS: usize = 1000;
const N_SHORTLISTED: usize = 3000;

/// A new class has several members, where a stray has none. So this share of a row's distance from
/// its third neighbour counts against it. It was chosen on PlanktonSet and a PlanktoScope export.
const LONELINESS: f32 = 0.5;
const NEIGHBOUR: usize = 3;

/// Up to `n` of the `candidates`. Each is the farthest from the `known` rows and those before it.
pub(super) fn most_novel(
    features: ArrayView2<f32>,
    known: &[RowId],
    candidates: &[RowId],
    n: usize,
) -> Vec<RowId> {
    let rough = distances_to_nearest(features, candidates, &spread(known, N_LANDMARKS));
    let keys = rough.into_iter().map(|distance| -f64::from(distance));
    let rows = lowest(keys.zip(candidates.iter().copied()), N_SHORTLISTED);

    let mut gaps = distances_to_nearest(features, &rows, known);
    let shortlist = features_of(features, &rows);
    let among = squared_distances(shortlist.view(), shortlist.view()).mapv_into(f32::sqrt);
    let loneliness = Vec::from_iter(among.rows().into_iter().map(|distances| {
        let rank = NEIGHBOUR.min(rows.len() - 1);
        LONELINESS
            * *distances
                .to_vec()
                .select_nth_unstable_by(rank, f32::total_cmp)
                .1
    }));
    let (mut left, mut chosen) = (Vec::from_iter(0..rows.len()), Vec::new());
    while chosen.len() < n.min(rows.len()) {
        let keyed = left
            .iter()
            .map(|&at| (f64::from(loneliness[at] - gaps[at]), at));
        let best = lowest(keyed, 1)[0];
        left.retain(|&at| at != best);
        chosen.push(rows[best]);
        (gaps.iter_mut().zip(among.row(best)))
            .for_each(|(gap, &distance)| *gap = gap.min(distance));
    }
    chosen
}
