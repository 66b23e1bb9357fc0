//! The result of a clustering.

use fearless_simd::{dispatch, prelude::*};
use ndarray::{Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::distance::squared_distances;
use crate::error::{Error, finite_extent};
use crate::frame::Frame;
use crate::membership::Fuzziness;
use crate::panels::{LANES, Lanes, Panels};
use crate::run::Run;
use crate::tasks::panels_per_task;

/// Cluster centres, and how strongly each clustered row belongs to each of them.
///
/// Its serialised form is unchecked, and meant for passing between processes of one release.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Partition {
    frame: Frame,
    /// The centres in `frame`, where they are more precise than in the user's units.
    framed_centres: Array2<f32>,
    centres: Array2<f32>,
    memberships: Array2<f32>,
    /// Each row's squared distance to its nearest centre, in `frame`.
    pub(crate) nearest: Vec<f32>,
    fuzziness: Fuzziness,
    n_iterations: usize,
    stop: Stop,
}

/// Why the iteration ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// The centres moved no farther than the tolerance.
    Converged,
    /// `max_iterations` came first. The partition is valid, but could still be improved.
    IterationCap,
}

impl Partition {
    pub(crate) fn new(rows: &Panels, frame: Frame, run: Run) -> Self {
        let (memberships, nearest) = assign(rows, &run.centres, run.fuzziness);
        Self {
            centres: frame.leave(run.centres.view()),
            frame,
            framed_centres: run.centres,
            memberships,
            nearest,
            fuzziness: run.fuzziness,
            n_iterations: run.n_iterations,
            stop: run.stop,
        }
    }

    /// The centres `v` (eq. 3), shaped `(clusters, features)`.
    pub fn centres(&self) -> ArrayView2<'_, f32> {
        self.centres.view()
    }

    /// The memberships `u` (eq. 2), shaped `(rows, clusters)`. Each row sums to 1.
    ///
    /// A row that lies on a centre belongs wholly to it, or equally to all that coincide there.
    pub fn memberships(&self) -> ArrayView2<'_, f32> {
        self.memberships.view()
    }

    /// The memberships of new rows (eq. 2), shaped `(rows, clusters)`. The centres do not move.
    ///
    /// # Errors
    /// If the rows differ in width from the centres, are not finite, or are too many.
    pub fn membership_of(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let (n_clusters, expected) = self.centres.dim();
        if features.ncols() != expected {
            return Err(Error::Features {
                found: features.ncols(),
                expected,
            });
        }
        Error::check_size(features.nrows(), n_clusters)?;
        finite_extent(features)?;
        let rows = Panels::new(features, &self.frame);
        Ok(assign(&rows, &self.framed_centres, self.fuzziness).0)
    }

    /// For each row, the cluster of its highest membership; the lowest such cluster in a tie.
    pub fn clusters(&self) -> Vec<usize> {
        self.memberships.rows().into_iter().map(strongest).collect()
    }

    /// The objective `J` (eq. 1), in the squared units of the features.
    pub fn objective(&self) -> f64 {
        // By eq. 2, u^(m - 1) * distance² is the same for all of a row's clusters, and Σu = 1.
        let rows = self.memberships.rows().into_iter().zip(&self.nearest);
        let terms = rows.map(|(row, &nearest)| {
            f64::from(row[strongest(row)]).powf(self.fuzziness.m - 1.0) * f64::from(nearest)
        });
        terms.sum::<f64>() / f64::from(self.frame.scale).powi(2)
    }

    /// Bezdek's partition coefficient, the mean over rows of `Σu²`: 1 for crisp clusters, falling
    /// to `1 / clusters` when the memberships say nothing.
    pub fn partition_coefficient(&self) -> f64 {
        let sum = self
            .memberships
            .fold(0.0, |sum, &u| sum + f64::from(u).powi(2));
        sum / self.memberships.nrows() as f64
    }

    /// The `m` that was used. It is below the one asked for if that one collapsed.
    pub fn fuzziness(&self) -> f64 {
        self.fuzziness.m
    }

    /// The number of iterations run at [`Self::fuzziness`].
    pub fn n_iterations(&self) -> usize {
        self.n_iterations
    }

    /// Whether the centres converged or the iterations ran out.
    pub fn stop(&self) -> Stop {
        self.stop
    }
}

fn strongest(memberships: ArrayView1<f32>) -> usize {
    al_simd::argmax(memberships.iter().copied())
}

/// Every row's memberships, and its squared distance to the nearest centre.
fn assign(rows: &Panels, centres: &Array2<f32>, fuzziness: Fuzziness) -> (Array2<f32>, Vec<f32>) {
    let n_clusters = centres.nrows();
    let mut memberships = Array2::zeros((rows.n_rows, n_clusters));
    let mut nearest = vec![0.0; rows.n_rows];
    let panels = memberships
        .as_slice_mut()
        .expect("built in row-major order")
        .par_chunks_mut(LANES * n_clusters)
        .zip(nearest.par_chunks_mut(LANES))
        .with_min_len(panels_per_task(n_clusters * (rows.n_features + LANES)));
    panels.enumerate().for_each_init(
        || vec![Lanes::default(); n_clusters],
        |values, (index, (memberships, nearest))| {
            let distances = dispatch!(al_simd::level(), simd => {
                squared_distances(simd, rows.panel(index), centres, values);
                fuzziness.memberships(simd, values).to_array()
            });
            nearest.copy_from_slice(&distances[..nearest.len()]);
            for (lane, row) in memberships.chunks_exact_mut(n_clusters).enumerate() {
                for (membership, value) in row.iter_mut().zip(values.iter()) {
                    *membership = value.0[lane];
                }
            }
        },
    );
    (memberships, nearest)
}
