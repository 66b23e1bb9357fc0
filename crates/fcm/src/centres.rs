//! Squared distances to the centres.

use fearless_simd::{f32x16, prelude::*};
use ndarray::{ArrayView, ArrayView2, Dimension, Zip};

use crate::panels::Lanes;

/// Centres that share one sweep over a panel.
pub(crate) const GROUP: usize = 4;

/// Centres in groups of [`GROUP`], each stored feature by feature.
pub(crate) struct Centres {
    groups: Vec<[f32; GROUP]>,
    pub count: usize,
}

impl Centres {
    pub fn new(centres: ArrayView2<f32>) -> Self {
        let (count, n_features) = centres.dim();
        let mut groups = vec![[0.0; GROUP]; count.div_ceil(GROUP) * n_features];
        for (index, centre) in centres.rows().into_iter().enumerate() {
            for (group, &value) in groups[index / GROUP * n_features..].iter_mut().zip(centre) {
                group[index % GROUP] = value;
            }
        }
        Self { groups, count }
    }

    /// The length of the buffer that [`Self::squared_distances`] fills.
    pub fn padded_count(&self) -> usize {
        self.count.next_multiple_of(GROUP)
    }

    /// Writes each centre's squared distances to the rows of `panel`.
    ///
    /// Differences are squared directly. Expanding into dot products would cancel near a centre,
    /// which is just where centre selection looks. Results are held within the normal numbers, so
    /// that their ratios are never NaN, even for a row that lies on a centre.
    #[inline(always)]
    pub fn squared_distances<S: Simd>(&self, simd: S, panel: &[Lanes], distances: &mut [Lanes]) {
        let groups = self.groups.chunks_exact(panel.len());
        for (group, distances) in groups.zip(distances.as_chunks_mut::<GROUP>().0) {
            let mut sums = [f32x16::splat(simd, f32::MIN_POSITIVE); GROUP];
            for (values, coordinates) in panel.iter().zip(group) {
                let values = values.load(simd);
                for (sum, &coordinate) in sums.iter_mut().zip(coordinates) {
                    let difference = values - coordinate;
                    *sum = difference.mul_add(difference, *sum);
                }
            }
            for (distance, sum) in distances.iter_mut().zip(sums) {
                distance.store(sum.min(f32::MAX));
            }
        }
    }
}

/// Between two centres, or two sets of them.
pub(crate) fn squared_distance<D: Dimension>(a: ArrayView<f32, D>, b: ArrayView<f32, D>) -> f64 {
    Zip::from(a)
        .and(b)
        .fold(0.0, |sum, &a, &b| sum + f64::from(a - b).powi(2))
}
