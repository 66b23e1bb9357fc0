//! The settings, and the checks before a fit.

use ndarray::ArrayView2;
use rand::Rng;

use crate::error::{Error, MAX_FUZZINESS, finite_extent};
use crate::frame::Frame;
use crate::panels::{LANES, Panels, packing_panels};
use crate::partition::Partition;
use crate::run::Run;
use crate::start::Start;
use crate::tasks::run_passes;
use crate::update::task_panels;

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
        let threaded = features.nrows() > LANES * packing_panels(features.ncols());
        let (rows, frame) = run_passes(threaded, || self.pack(features))?;
        let start = self.start.centres(&rows, &frame, self.n_clusters, rng);
        let threaded = rows.n_panels() > task_panels(&rows, self.n_clusters);
        Ok(run_passes(threaded, || {
            let run = Run::finished(self, &rows, &start, frame.scale);
            Partition::new(&rows, frame, run)
        }))
    }

    fn pack(&self, features: ArrayView2<f32>) -> Result<(Panels, Frame), Error> {
        let mut extent = finite_extent(features)?;
        if let Start::Centres(centres) = &self.start {
            extent = extent.max(finite_extent(centres.view())?);
        }
        let frame = Frame::around(features, extent);
        Ok((Panels::new(features, &frame), frame))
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
        let expected = (self.n_clusters, n_features);
        if let Start::Centres(centres) = &self.start
            && centres.dim() != expected
        {
            return Err(Error::StartShape {
                found: centres.dim(),
                expected,
            });
        }
        Error::check_size(n_rows, self.n_clusters)
    }
}
