//! Cross-validated search over gamma, `C` and `A` (Luo et al., section 4).

use ndarray::ArrayView2;
use rand::Rng;
use rayon::prelude::*;

use crate::path::CrossValidation;
use crate::{Error, Folds, SvmParams, originals};

/// Gammas searched side by side, so that no thread waits for the last fold of one.
const KERNELS_AT_ONCE: usize = 3;

/// A search over every combination of some gammas and some values of `C`.
///
/// For one gamma, all folds and all `C` share the kernel cache, and each `C` starts from the
/// solution for the one below. `A` needs no retraining.
#[derive(Clone, Debug, PartialEq)]
pub struct GridSearch {
    /// The kind of kernel, and every setting that is not searched.
    pub base: SvmParams,
    /// Values of gamma. A linear kernel has none, and ignores them.
    pub gammas: Vec<f64>,
    /// Values of `C`.
    pub cs: Vec<f64>,
    /// Values of `A`. With none, each cell gets the `A` that maximises eq. 9, by numeric search.
    pub slopes: Vec<f64>,
    /// The number of folds that [`GridSearch::run`] makes.
    pub n_folds: usize,
}

/// One combination of gamma and `C`, at its best `A`, judged on held-out rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// The settings, ready to [`fit`](SvmParams::fit).
    pub params: SvmParams,
    /// Eq. 9, summed over all rows, each by the weight of its class. Higher is better.
    pub log_likelihood: f64,
    /// The share of `predictions` that is right.
    pub accuracy: f64,
    /// The same, with each row counted by the weight of its class.
    pub weighted_accuracy: f64,
    /// The mean probability that `predictions` were given.
    pub confidence: f64,
    /// The mean `‖w‖` of the folds' machines. A row on the margin has a logit of about `A` over this.
    pub weight_norm: f64,
    /// Each row's class, as predicted by the fold that did not see it.
    pub predictions: Vec<usize>,
    /// Whether every fit reached the tolerance before the iteration cap.
    pub converged: bool,
}

/// What a [`GridSearch`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct GridReport {
    cells: Vec<Cell>,
}

impl GridReport {
    /// Every cell, by gamma as given, and then by ascending `C`.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The cell with the highest likelihood, which is the paper's choice; the first of equals.
    pub fn best(&self) -> &Cell {
        let best = self
            .cells
            .iter()
            .rev()
            .max_by(|a, b| a.log_likelihood.total_cmp(&b.log_likelihood));
        best.expect("an empty grid is refused")
    }
}

impl GridSearch {
    /// A five-fold search of an RBF kernel around the usual values for `n_features` z-scored features.
    pub fn for_scaled_features(n_features: usize) -> Self {
        let powers_of_four = |low: i32, high| (low..=high).map(|power| 4_f64.powi(power));
        Self {
            base: SvmParams::default(),
            gammas: powers_of_four(-2, 2)
                .map(|factor| factor / n_features.max(1) as f64)
                .collect(),
            cs: powers_of_four(0, 4).collect(),
            slopes: Vec::new(),
            n_folds: 5,
        }
    }

    /// Searches on stratified folds of `features`, shape `(rows, features)`, and their classes.
    /// Copies of a row share a fold.
    pub fn run(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        rng: &mut impl Rng,
    ) -> Result<GridReport, Error> {
        Error::unless_one_each("labels", classes.len(), features.nrows())?;
        let folds = Folds::stratified(classes, &originals(features), self.n_folds, rng);
        self.run_on_folds(features, classes, folds.of_rows())
    }

    /// Searches with the caller's own folds: rows with the same number in `folds` are held out together.
    pub fn run_on_folds(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        folds: &[usize],
    ) -> Result<GridReport, Error> {
        let folds = Folds::from_numbers(folds);
        let folds = CrossValidation::new(classes, &folds, features.nrows())?;
        self.slopes
            .iter()
            .try_for_each(|&slope| svm_core::Error::unless_positive("the slope A", slope))?;

        let search_path = |path: &Vec<SvmParams>| {
            path.iter().try_for_each(SvmParams::check)?;
            let share = SvmParams {
                cache_bytes: self.base.cache_bytes / KERNELS_AT_ONCE,
                ..path[0].clone()
            };
            let (points, solving) = share.shared_points(features, &folds.members)?;
            let machines = folds.fit_path(&points, &solving, path)?;
            Ok(folds.judge_path(&points, &solving, path, machines, &self.slopes))
        };
        let mut cells = Vec::new();
        for paths in self.paths()?.chunks(KERNELS_AT_ONCE) {
            let searched: Vec<Result<_, Error>> = paths.par_iter().map(search_path).collect();
            for path_cells in searched {
                cells.extend(path_cells?);
            }
        }
        Ok(GridReport { cells })
    }

    /// For each kernel, the settings in ascending order of `C`.
    fn paths(&self) -> Result<Vec<Vec<SvmParams>>, Error> {
        let kernels = match self.base.kernel.gamma() {
            Some(_) => self
                .gammas
                .iter()
                .map(|&gamma| self.base.kernel.with_gamma(gamma))
                .collect(),
            None => vec![self.base.kernel],
        };
        if kernels.is_empty() || self.cs.is_empty() {
            return Err(Error::EmptyGrid(if self.cs.is_empty() {
                "C"
            } else {
                "gamma"
            }));
        }
        let mut cs = self.cs.clone();
        cs.sort_by(f64::total_cmp);
        let path = |kernel| {
            cs.iter()
                .map(|&c| SvmParams {
                    kernel,
                    c,
                    ..self.base.clone()
                })
                .collect()
        };
        Ok(kernels.into_iter().map(path).collect())
    }
}
