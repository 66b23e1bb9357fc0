//! The loop of Yuan et al.'s Table 3, begun again at a lower `m` if the centres run together.

use ndarray::{Array2, ArrayView, Dimension, aview1};

use crate::distance::squared_distance;
use crate::membership::Fuzziness;
use crate::panels::Panels;
use crate::params::{FcmParams, OnCollapse};
use crate::partition::Stop;
use crate::update::Sums;

/// Iterations between checks for a collapse, so that a doomed `m` is given up early.
const COLLAPSE_CHECK_INTERVAL: usize = 20;

/// `m` is not lowered beyond this. It is k-means in all but name by then.
const MIN_LOWERED_FUZZINESS: f64 = 1.01;

/// The relative precision of the centres.
const ROUNDING: f64 = f32::EPSILON as f64;

/// The state of the iteration at one `m`.
pub(crate) struct Run {
    pub centres: Array2<f32>,
    pub fuzziness: Fuzziness,
    pub n_iterations: usize,
    pub stop: Stop,
}

impl Run {
    /// Iterates from `start` to the end. `scale` converts the user's units into those of `rows`.
    pub fn finished(params: &FcmParams, rows: &Panels, start: &Array2<f32>, scale: f32) -> Self {
        // Centres that begin together, for want of distinct rows, stay together at every `m`.
        let adaptive = params.on_collapse == OnCollapse::LowerFuzziness
            && (0..start.nrows()).all(|cluster| squared_separation(start, cluster) > 0.0);
        let mut run = Self::new(start, params.fuzziness);
        while run.stop == Stop::IterationCap && run.n_iterations < params.max_iterations {
            run.iterate(rows, params.tolerance, scale);
            let check_is_due = run.stop == Stop::Converged
                || run.n_iterations == params.max_iterations
                || run.n_iterations.is_multiple_of(COLLAPSE_CHECK_INTERVAL);
            let lower = run.fuzziness.m.midpoint(1.0);
            if adaptive
                && check_is_due
                && lower >= MIN_LOWERED_FUZZINESS
                && has_collapsed(rows, &run.centres)
            {
                tracing::debug!(from = run.fuzziness.m, to = lower, "lowering the fuzziness");
                run = Self::new(start, lower);
            }
        }
        run
    }

    fn new(start: &Array2<f32>, m: f64) -> Self {
        Self {
            centres: start.clone(),
            fuzziness: Fuzziness::new(m),
            n_iterations: 0,
            stop: Stop::IterationCap,
        }
    }

    /// Moves the centres once, and applies the test that [`FcmParams::tolerance`] describes.
    fn iterate(&mut self, rows: &Panels, tolerance: f64, scale: f32) {
        al_simd::checkpoint();
        let previous = (tolerance > 0.0).then(|| self.centres.clone());
        Sums::fuzzy(rows, &self.centres, self.fuzziness).write_means(&mut self.centres);
        self.n_iterations += 1;
        if let Some(previous) = previous {
            let steps = previous - &self.centres;
            let (movement, span) = (norm(steps.view()), norm(self.centres.view()));
            if movement <= tolerance * span.min(scale.into())
                || (movement <= ROUNDING * span && self.each_is_rounding(&steps))
            {
                self.stop = Stop::Converged;
            }
        }
    }

    /// Judges each centre's step on that centre's own scale, since the rounding of one that sits
    /// on a wild value would hide real movement of all the others.
    fn each_is_rounding(&self, steps: &Array2<f32>) -> bool {
        (0..steps.nrows()).all(|cluster| {
            let separation = squared_separation(&self.centres, cluster).sqrt();
            let reach = norm(self.centres.row(cluster)) + separation;
            norm(steps.row(cluster)) <= 4.0 * ROUNDING * reach
        })
    }
}

fn norm<D: Dimension>(values: ArrayView<f32, D>) -> f64 {
    let values = aview1(values.as_slice().expect("centres are in row-major order"));
    values.dot(&values).sqrt().into()
}

/// See [`OnCollapse`]. Unlike a floor on the partition coefficient, this test has no threshold to
/// choose, and it also notices when only some of the centres have merged.
fn has_collapsed(rows: &Panels, centres: &Array2<f32>) -> bool {
    let mut means = centres.clone();
    Sums::crisp(rows, centres).write_means(&mut means);
    (0..centres.nrows()).any(|cluster| {
        let to_own_rows = squared_distance(centres.row(cluster), means.row(cluster));
        squared_separation(centres, cluster) <= to_own_rows
    })
}

/// The squared distance from one centre to the nearest other.
fn squared_separation(centres: &Array2<f32>, cluster: usize) -> f64 {
    (0..centres.nrows())
        .filter(|&other| other != cluster)
        .map(|other| squared_distance(centres.row(cluster), centres.row(other)))
        .fold(f64::INFINITY, f64::min)
}
