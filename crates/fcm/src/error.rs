//! Why a clustering was refused.

use std::ops::Range;

use ndarray::{ArrayView2, s};

use crate::panels::{LANES, packing_panels};
use crate::tasks::map_reduce;

/// The most memberships (rows times clusters) that a result may hold: 4 GiB of them.
pub(crate) const MAX_MEMBERSHIPS: usize = 1 << 30;

/// Beyond this, the weights `u^m` of eq. 3 underflow.
pub(crate) const MAX_FUZZINESS: f64 = 10.0;

/// Input or settings that fuzzy c-means cannot work with.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The feature matrix has no rows or no columns.
    #[error("the data has {n_rows} rows and {n_features} features, but needs at least one of each")]
    Empty {
        /// Rows given.
        n_rows: usize,
        /// Columns given.
        n_features: usize,
    },
    /// There are no clusters, or more clusters than rows.
    #[error("{found} clusters were asked for, but {n_rows} rows allow 1 to {n_rows}")]
    Clusters {
        /// Clusters asked for.
        found: usize,
        /// Rows given.
        n_rows: usize,
    },
    /// The exponent `m` is out of range.
    #[error(
        "fuzziness is {found}, but it must be above 1 and at most {MAX_FUZZINESS} (2 is usual)"
    )]
    Fuzziness {
        /// The value given.
        found: f64,
    },
    /// The tolerance is negative or not finite.
    #[error("tolerance is {found}, but it must be a finite number, 0 or more (1e-5 is usual)")]
    Tolerance {
        /// The value given.
        found: f64,
    },
    /// A value is NaN or infinite.
    #[error("row {row}, feature {feature} (counted from 0) is {found}, but must be finite")]
    NotFinite {
        /// The value's row.
        row: usize,
        /// The value's column.
        feature: usize,
        /// The value.
        found: f32,
    },
    /// New rows differ in width from the rows that were clustered.
    #[error("the rows have {found} features, but the clusters have {expected}")]
    Features {
        /// Columns given.
        found: usize,
        /// Columns of the centres.
        expected: usize,
    },
    /// The starting centres are not one row for each cluster.
    #[error("the starting centres have shape {found:?}, but (clusters, features) is {expected:?}")]
    StartShape {
        /// The shape given.
        found: (usize, usize),
        /// The shape needed.
        expected: (usize, usize),
    },
    /// The membership matrix would be too large to hold.
    #[error(
        "{n_rows} rows times {n_clusters} clusters is over the limit of {MAX_MEMBERSHIPS} \
         memberships; use fewer clusters or fewer rows"
    )]
    TooLarge {
        /// Rows given.
        n_rows: usize,
        /// Clusters asked for.
        n_clusters: usize,
    },
}

impl Error {
    pub(crate) fn check_size(n_rows: usize, n_clusters: usize) -> Result<(), Self> {
        if n_rows.saturating_mul(n_clusters) > MAX_MEMBERSHIPS {
            return Err(Self::TooLarge { n_rows, n_clusters });
        }
        Ok(())
    }
}

/// The largest magnitude among `values`, if all are finite.
pub(crate) fn finite_extent(values: ArrayView2<f32>) -> Result<f32, Error> {
    // The bits of magnitudes are ordered like their values, with NaN last, and integer maxima
    // vectorise.
    let largest_bits = |rows: Range<usize>| {
        let values = values.slice(s![rows, ..]);
        values.fold(0, |bits, value| (value.abs().to_bits() as i32).max(bits))
    };
    let piece = LANES * packing_panels(values.ncols());
    let bits = map_reduce(0..values.nrows(), piece, &largest_bits, &i32::max);
    let extent = f32::from_bits(bits as u32);
    if extent.is_finite() {
        return Ok(extent);
    }
    let ((row, feature), &found) = values
        .indexed_iter()
        .find(|(_, value)| !value.is_finite())
        .expect("the scan met a value that is not finite");
    Err(Error::NotFinite {
        row,
        feature,
        found,
    })
}
