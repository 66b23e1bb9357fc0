//! Why a clustering was refused.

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

    pub(crate) fn check_finite(values: ndarray::ArrayView2<f32>) -> Result<(), Self> {
        // This scan vectorises, which the search for the culprit does not.
        if values.fold(true, |finite, value| finite & value.is_finite()) {
            return Ok(());
        }
        let ((row, feature), &found) = values
            .indexed_iter()
            .find(|(_, value)| !value.is_finite())
            .expect("the scan met a value that is not finite");
        Err(Self::NotFinite {
            row,
            feature,
            found,
        })
    }
}
