//! The settings, and the loop of Yuan et al.'s Table 3.

use ndarray::{Array2, ArrayView2};
use rand::Rng;

use crate::centres::squared_distance;
use crate::error::{Error, MAX_FUZZINESS};
use crate::membership::Fuzziness;
use crate::panels::{Frame, Panels};
use crate::partition::{Partition, Stop};
use crate::start::Start;
use crate::update::{Weighting, task_panels, update};

/// Iterations between checks for a collapse, so that a doomed `m` is given up early.
const COLLAPSE_CHECK_INTERVAL: usize = 20;

/// `m` is not lowered beyond this. It is k-means in all but name by then.
const MIN_LOWERED_FUZZINESS: f64 = 1.01;

/// Settings for fuzzy c-means. The default suits most data; [`Self::paper`] is Yuan et al.'s.
#[derive(Debug, Clone, PartialEq)]
pub struct FcmParams {
    /// The number of clusters `c`, from 1 to the number of rows. Default 2.
    pub n_clusters: usize,
    /// The exponent `m` of eq. 1, above 1 and at most 10. Default 2.
    pub fuzziness: f64,
    /// The `ε` of Table 3: stop once all centres together move no farther than this. Default 1e-5.
    ///
    /// It shrinks in proportion where the centres span less than 1, so that small units do not end
    /// a fit early. Movement within `f32` rounding always counts as converged, except that 0 runs
    /// exactly `max_iterations` iterations.
    pub tolerance: f64,
    /// The most iterations at any one `m`. Default 100.
    pub max_iterations: usize,
    /// Where the centres begin. Default [`Start::Spread`].
    pub start: Start,
    /// What to do when centres run together. Default [`OnCollapse::LowerFuzziness`].
    pub on_collapse: OnCollapse,
}

/// What to do when centres run together, as they do at `m = 2` on data with many features.
///
/// A partition has collapsed when some centre is closer to another centre than to the mean of the
/// rows that are nearest to it. Its memberships then say little about the rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnCollapse {
    /// Halve `m - 1` and start again, until the centres stay apart.
    /// [`Partition::fuzziness`] gives the `m` that was used.
    LowerFuzziness,
    /// Keep `m` as given.
    Keep,
}

impl Default for FcmParams {
    fn default() -> Self {
        Self {
            n_clusters: 2,
            fuzziness: 2.0,
            tolerance: 1e-5,
            max_iterations: 100,
            start: Start::Spread,
            on_collapse: OnCollapse::LowerFuzziness,
        }
    }
}

impl FcmParams {
    /// The configuration of Yuan et al., section 4.1: `m` fixed at 2, `ε = 1e-5` and 100
    /// iterations. The paper names no start, so this has the traditional [`Start::Random`].
    pub fn paper(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            start: Start::Random,
            on_collapse: OnCollapse::Keep,
            ..Self::default()
        }
    }

    /// Clusters `features`, shaped `(rows, features)`, by Euclidean distance.
    ///
    /// # Errors
    /// If the data is empty or not finite, a setting is out of range, or rows times clusters is
    /// over 2³⁰. Running out of iterations is no error: see [`Partition::stop`].
    pub fn fit(&self, features: ArrayView2<f32>, rng: &mut impl Rng) -> Result<Partition, Error> {
        self.check(features)?;
        let frame = Frame::around(features, self.start.given());
        let rows = Panels::new(features, &frame);
        let start = self.start.centres(&rows, &frame, self.n_clusters, rng);
        let solve = || self.solve(&rows, &start, frame.scale);
        // Entering the thread pool once is cheaper than waking it for every iteration.
        let run = if rows.n_panels() > task_panels(&rows, self.n_clusters) {
            rayon::scope(|_| solve())
        } else {
            solve()
        };
        Ok(Partition::new(&rows, frame, run))
    }

    fn check(&self, features: ArrayView2<f32>) -> Result<(), Error> {
        let (n_rows, n_features) = features.dim();
        if features.is_empty() {
            return Err(Error::Empty { n_rows, n_features });
        }
        if !(1..=n_rows).contains(&self.n_clusters) {
            return Err(Error::Clusters {
                found: self.n_clusters,
                n_rows,
            });
        }
        if !(self.fuzziness > 1.0 && self.fuzziness <= MAX_FUZZINESS) {
            return Err(Error::Fuzziness {
                found: self.fuzziness,
            });
        }
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            return Err(Error::Tolerance {
                found: self.tolerance,
            });
        }
        if let Some(centres) = self.start.given() {
            let expected = (self.n_clusters, n_features);
            if centres.dim() != expected {
                return Err(Error::StartShape {
                    found: centres.dim(),
                    expected,
                });
            }
            Error::check_finite(centres.view())?;
        }
        Error::check_size(n_rows, self.n_clusters)?;
        Error::check_finite(features)
    }

    fn solve(&self, rows: &Panels, start: &Array2<f32>, scale: f64) -> Run {
        // Centres that begin together, for want of distinct rows, stay together at every `m`.
        let adaptive = self.on_collapse == OnCollapse::LowerFuzziness
            && (0..start.nrows()).all(|cluster| squared_separation(start, cluster) > 0.0);
        let mut run = Run::new(start, self.fuzziness);
        while run.stop == Stop::IterationCap && run.n_iterations < self.max_iterations {
            let next = update(rows, &run.centres, Weighting::Fuzzy(run.fuzziness));
            if self.has_converged(&run.centres, &next, scale) {
                run.stop = Stop::Converged;
            }
            run.centres = next;
            run.n_iterations += 1;

            let check_is_due = run.stop == Stop::Converged
                || run.n_iterations == self.max_iterations
                || run.n_iterations.is_multiple_of(COLLAPSE_CHECK_INTERVAL);
            let lower = run.fuzziness.m.midpoint(1.0);
            if adaptive
                && check_is_due
                && lower >= MIN_LOWERED_FUZZINESS
                && has_collapsed(rows, &run.centres)
            {
                tracing::debug!(from = run.fuzziness.m, to = lower, "lowering the fuzziness");
                run = Run::new(start, lower);
            }
        }
        run
    }

    /// Table 3's test. `scale` converts the user's units into those of the centres.
    fn has_converged(&self, previous: &Array2<f32>, centres: &Array2<f32>, scale: f64) -> bool {
        let movement = squared_distance(previous.view(), centres.view()).sqrt();
        let span = centres
            .fold(0.0, |sum, &value| sum + f64::from(value).powi(2))
            .sqrt();
        let rounding = span * f64::from(f32::EPSILON);
        self.tolerance > 0.0 && movement <= (self.tolerance * scale.min(span)).max(rounding)
    }
}

/// The state of the iteration at one `m`.
pub(crate) struct Run {
    pub centres: Array2<f32>,
    pub fuzziness: Fuzziness,
    pub n_iterations: usize,
    pub stop: Stop,
}

impl Run {
    fn new(start: &Array2<f32>, m: f64) -> Self {
        Self {
            centres: start.clone(),
            fuzziness: Fuzziness::new(m),
            n_iterations: 0,
            stop: Stop::IterationCap,
        }
    }
}

/// See [`OnCollapse`]. Unlike a floor on the partition coefficient, this test has no threshold to
/// choose, and it also notices when only some of the centres have merged.
fn has_collapsed(rows: &Panels, centres: &Array2<f32>) -> bool {
    let means = update(rows, centres, Weighting::Crisp);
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
