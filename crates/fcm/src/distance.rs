//! Squared distances to the centres.

use fearless_simd::{f32x16, prelude::*};
use ndarray::{Array2, ArrayView1};

use crate::panels::Lanes;
use crate::tasks::even_runs;

/// Writes each centre's squared distances to the rows of `panel`.
///
/// Differences are squared directly. Expanding into dot products would cancel near a centre, which
/// is just where centre selection looks. Results are held within the normal numbers, so that their
/// ratios are never NaN, even for a row that lies on a centre.
#[inline(always)]
pub(crate) fn squared_distances<S: Simd>(
    simd: S,
    panel: &[Lanes],
    centres: &Array2<f32>,
    distances: &mut [Lanes],
) {
    let centres = centres.as_slice().expect("centres are in row-major order");
    // The sums of five centres fill AVX2's registers.
    for group in even_runs(distances.len(), 5) {
        let centres = &centres[group.start * panel.len()..];
        let distances = &mut distances[group];
        match distances.len() {
            1 => sweep::<_, 1>(simd, panel, centres, distances),
            2 => sweep::<_, 2>(simd, panel, centres, distances),
            3 => sweep::<_, 3>(simd, panel, centres, distances),
            4 => sweep::<_, 4>(simd, panel, centres, distances),
            _ => sweep::<_, 5>(simd, panel, centres, distances),
        }
    }
}

/// [`squared_distances`] for the first `GROUP` of `centres`, in one sweep over the panel.
#[inline(always)]
fn sweep<S: Simd, const GROUP: usize>(
    simd: S,
    panel: &[Lanes],
    centres: &[f32],
    distances: &mut [Lanes],
) {
    let mut group = [centres; GROUP];
    for (index, centre) in group.iter_mut().enumerate() {
        *centre = &centres[index * panel.len()..][..panel.len()];
    }
    let mut sums = [f32x16::splat(simd, f32::MIN_POSITIVE); GROUP];
    for (feature, values) in (0..panel.len()).zip(panel) {
        let values = values.load(simd);
        for (sum, centre) in sums.iter_mut().zip(&group) {
            let difference = values - centre[feature];
            *sum = difference.mul_add(difference, *sum);
        }
    }
    for (distance, sum) in distances.iter_mut().zip(sums) {
        distance.store(sum.min(f32::MAX));
    }
}

/// Between two centres.
pub(crate) fn squared_distance(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f64 {
    (a.iter().zip(b))
        .map(|(a, b)| f64::from(a - b).powi(2))
        .sum()
}
