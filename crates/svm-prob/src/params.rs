//! The settings of a multi-class SVM, and fitting one.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::ArrayView2;
use svm_core::{Dual, Features, Kernel, Points, SolverParams};

use crate::pairs::{Machine, Members, solve_all};
use crate::{Coupling, Error, Model};

/// Classes are numbered below this. One-vs-one needs half its square in two-class machines.
pub const MAX_CLASSES: usize = 1000;

/// Settings of a one-vs-one SVM with probabilities.
#[derive(Clone, Debug, PartialEq)]
pub struct SvmParams {
    /// The kernel. For z-scored features, an RBF kernel with `gamma = 1 / features` is a good start.
    pub kernel: Kernel,
    /// The cost of a margin violation, `C` in eq. 1.
    pub c: f64,
    /// The sigmoid's slope, `A` in eq. 6. Probabilities are calibrated only once
    /// [`Tuner`](crate::Tuner) or [`GridSearch`](crate::GridSearch) has fitted it to the data.
    pub slope: f64,
    /// How the pairs' probabilities are combined.
    pub coupling: Coupling,
    /// A factor on `C` for each class. Classes beyond the end of the list have 1.
    pub class_weights: Vec<f64>,
    /// Whether the classes are also weighted by their sizes.
    pub class_balance: ClassBalance,
    /// A factor on each feature, or none at all.
    pub feature_weights: Vec<f32>,
    /// See [`SolverParams::tolerance`].
    pub tolerance: f64,
    /// SMO steps after which a pair gives up; see [`Model::converged`].
    pub max_iterations: u64,
    /// Memory for kernel values, shared by all threads. It never changes a result.
    pub cache_bytes: usize,
}

/// How much a class counts, given its number of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassBalance {
    /// Every row counts alike, which suits accuracy.
    #[default]
    Natural,
    /// Every class counts alike, which suits the recall of rare ones: `C` is multiplied by the mean
    /// size of a class over the size of the row's own, as by scikit-learn's `balanced`.
    Balanced,
}

/// scikit-learn's `gamma = "scale"`: one over the number of features times the variance of all the
/// values of `features`, or 1 if those are all the same.
pub fn scale_gamma<T: Copy + Into<f64>>(features: ArrayView2<T>) -> f64 {
    let count = features.len() as f64;
    let mean = features.fold(0.0, |sum, &value| sum + value.into()) / count;
    let squares = features.fold(0.0, |sum, &value| sum + (value.into() - mean).powi(2));
    let spread = features.ncols() as f64 * (squares / count);
    if spread > 0.0 { spread.recip() } else { 1.0 }
}

impl Default for SvmParams {
    fn default() -> Self {
        let SolverParams {
            tolerance,
            max_iterations,
            cache_bytes,
        } = SolverParams::default();
        Self {
            kernel: Kernel::Rbf { gamma: 0.1 },
            c: 10.0,
            slope: 30.0,
            coupling: Coupling::default(),
            class_weights: Vec::new(),
            class_balance: ClassBalance::default(),
            feature_weights: Vec::new(),
            tolerance,
            max_iterations,
            cache_bytes,
        }
    }
}

impl SvmParams {
    /// Fits a model to `features`, shape `(rows, features)`, and each row's class.
    ///
    /// Class numbers may have gaps; a class with no rows gets probability 0.
    pub fn fit(&self, features: ArrayView2<f32>, classes: &[usize]) -> Result<Model, Error> {
        self.fit_with_progress(features, classes, |_| ())
    }

    /// As [`SvmParams::fit`], with a factor on `C` for each row. A weight of 2 is like a second copy
    /// of the row, and a row of weight 0 is left out.
    pub fn fit_weighted(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        weights: &[f64],
    ) -> Result<Model, Error> {
        let members = Members::of_weighted_set(classes, weights, features.nrows())?;
        Ok(self
            .fit_members(features, &members, |row| weights[row], |_| ())?
            .0)
    }

    /// As [`SvmParams::fit`], telling `progress` the share of the work that is done, from 0 to 1,
    /// whenever a pair of classes has been solved. It is called from any thread.
    pub fn fit_with_progress(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        progress: impl Fn(f64) + Sync,
    ) -> Result<Model, Error> {
        let members = Members::of_training_set(classes, features.nrows())?;
        Ok(self.fit_members(features, &members, |_| 1.0, progress)?.0)
    }

    /// The model, and the rows that are its support vectors.
    pub(crate) fn fit_members(
        &self,
        features: ArrayView2<f32>,
        members: &Members,
        weight_of: impl Fn(usize) -> f64 + Sync,
        progress: impl Fn(f64) + Sync,
    ) -> Result<(Model, Vec<usize>), Error> {
        let (points, params) = self.shared_points(features, members)?;
        let pairs = members.pairs();
        let work = |&pair: &_| (members.size(pair) as u64).pow(2);
        let (done, total) = (AtomicU64::new(0), pairs.iter().map(work).sum::<u64>());
        let machines = solve_all(
            &points,
            params.solver(),
            pairs,
            |&pair| members.size(pair),
            |solver, pair| {
                let mut dual = Dual::default();
                let mut examples = members.examples(pair, self);
                for example in &mut examples {
                    example.cost *= weight_of(example.row);
                }
                let report = solver.fit(&mut dual, &examples)?;
                let before = done.fetch_add(work(&pair), Ordering::Relaxed);
                progress((before + work(&pair)) as f64 / total as f64);
                Ok(Machine::new(pair, &dual, report))
            },
        )?;
        Ok(Model::from_machines(&points, self, members, machines))
    }

    /// Checks the settings and the features, and binds them together.
    pub(crate) fn points<'a>(
        &self,
        features: impl Into<Features<'a>>,
    ) -> Result<Points<'a>, Error> {
        self.check()?;
        Ok(Points::weighted(
            features,
            self.kernel,
            &self.feature_weights,
        )?)
    }

    /// As [`SvmParams::points`], for fitting every pair of `members`; with the cache that is left.
    pub(crate) fn shared_points<'a>(
        &self,
        features: ArrayView2<'a, f32>,
        members: &Members,
    ) -> Result<(Points<'a>, Self), Error> {
        let mut points = self.points(features)?;
        let pair_rows = 2 * features.nrows() / members.present().count();
        let cache_bytes = self.cache_bytes - points.share_kernel(pair_rows, self.cache_bytes / 2);
        Ok((
            points,
            Self {
                cache_bytes,
                ..self.clone()
            },
        ))
    }

    /// Checks all but the kernel.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let positive = svm_core::Error::unless_positive;
        positive("C", self.c)?;
        positive("the slope A", self.slope)?;
        positive("the tolerance", self.tolerance)?;
        for (class, &weight) in self.class_weights.iter().enumerate() {
            positive("a class weight", weight)?;
            positive("C times a class weight", self.cost(class))?;
        }
        Ok(())
    }

    pub(crate) fn solver(&self) -> SolverParams {
        SolverParams {
            tolerance: self.tolerance,
            max_iterations: self.max_iterations,
            cache_bytes: self.cache_bytes,
        }
    }

    pub(crate) fn cost(&self, class: usize) -> f64 {
        self.c * self.class_weights.get(class).unwrap_or(&1.0)
    }
}
