//! Finding gamma, `C` and `A` with no grid given.

use std::collections::BTreeMap;

use ndarray::{ArrayView2, Axis};
use rand::Rng;

use crate::pairs::Members;
use crate::{Cell, Error, Folds, GridSearch, Kernel, SvmParams, originals, stratified_sample};

/// A place in the search: gamma and `C`, each as a power of two times its unit.
type Place = [i32; 2];

/// Where the search begins, and what it falls back on when the labels cannot tell.
const START: Place = [0, 2];

/// The search stays within this many doublings of [`START`].
const MAX_DOUBLINGS: i32 = 14;

/// The coarse search needs no more rows than this.
const COARSE_ROWS: usize = 2000;

/// SMO steps for each row after which a fit of the search gives up: only a `C` far too large
/// for the data takes so long.
const ITERATIONS_PER_ROW: u64 = 100;

/// A search for whichever of gamma, `C` and `A` is not given.
///
/// It starts from the scale of the features, so they need not be z-scores, and climbs by
/// [`GridSearch`]es around the best cell so far, in steps of 4 and then of 2.
///
/// ```
/// use ndarray::Array2;
/// use rand::SeedableRng;
/// use svm_prob::Tuner;
///
/// // Stripes, 100 units wide.
/// let features = Array2::from_shape_fn((200, 1), |(row, _)| 3.0 * row as f32);
/// let classes: Vec<usize> = (0..200).map(|row| 3 * row / 100 % 2).collect();
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
/// let tuned = Tuner::default().run(features.view(), &classes, &mut rng)?;
/// assert!(tuned.accuracy > 0.95);
/// let model = tuned.params.fit(features.view(), &classes)?;
/// # Ok::<(), svm_prob::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tuner {
    /// The kind of kernel, and every setting but the three below.
    pub base: SvmParams,
    /// Gamma, or `None` to search for it. A linear kernel has none.
    pub gamma: Option<f64>,
    /// `C`, or `None` to search for it.
    pub c: Option<f64>,
    /// `A`, or `None` to search for it.
    pub slope: Option<f64>,
    /// With more rows than this, a stratified sample of about this many is cross-validated.
    pub max_rows: usize,
    /// The number of folds.
    pub n_folds: usize,
    /// How far the search goes.
    pub reach: Reach,
}

/// How far a [`Tuner`] searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// From the scale of the features, for as long as the accuracy rises.
    #[default]
    Far,
    /// One step to either side of the gamma and `C` of [`Tuner::base`], by likelihood. It suits a
    /// good guess, and labels that are too few or too hard for their accuracy to say much.
    Near,
}

impl Default for Tuner {
    fn default() -> Self {
        Self {
            base: SvmParams::default(),
            gamma: None,
            c: None,
            slope: None,
            max_rows: 8000,
            n_folds: 5,
            reach: Reach::Far,
        }
    }
}

/// What a [`Tuner`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuned {
    /// The settings, ready to [`fit`](SvmParams::fit).
    pub params: SvmParams,
    /// The rows that were cross-validated, ascending: all of them, up to [`Tuner::max_rows`].
    pub rows: Vec<usize>,
    /// The class of each of `rows`, as predicted by the fold that did not see it.
    pub predictions: Vec<usize>,
    /// The share of `predictions` that is right.
    pub accuracy: f64,
    /// The same, with each row counted by the weight of its class.
    pub weighted_accuracy: f64,
    /// The mean probability that `predictions` were given.
    pub confidence: f64,
    /// The mean `‖w‖` of the folds' machines.
    pub weight_norm: f64,
    /// The folds of `rows`.
    pub folds: Folds,
}

impl Tuner {
    /// Tunes on `features`, shape `(rows, features)`, and each row's class. Copies of a row share
    /// a fold.
    pub fn run(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        rng: &mut impl Rng,
    ) -> Result<Tuned, Error> {
        self.run_grouped(features, classes, &originals(features), rng)
    }

    /// As [`Tuner::run`], where the rows that share a fold are those with the same one of `groups`.
    pub fn run_grouped(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        groups: &[usize],
        rng: &mut impl Rng,
    ) -> Result<Tuned, Error> {
        Members::of_training_set(classes, features.nrows())?;
        Error::unless_one_each("group numbers", groups.len(), features.nrows())?;
        self.base.points(features)?;
        let rows = stratified_sample(classes, self.max_rows, self.n_folds, rng);
        let units = self.units(features.select(Axis(0), &rows).view());
        let mut search = Search::new(self, units, features, [classes, groups], &rows, rng);

        let cell = if self.reach == Reach::Near {
            search.near()?
        } else {
            let searches = self.c.is_none() || self.searches_gamma();
            let coarse_best = if searches && rows.len() > 2 * COARSE_ROWS {
                let rows = stratified_sample(classes, COARSE_ROWS, self.n_folds, rng);
                Search::new(self, units, features, [classes, groups], &rows, rng).coarse()?
            } else {
                search.coarse()?
            };
            let best = search.climb(coarse_best, 1)?;
            tracing::debug!(n_cells = search.cells.len(), ?best, "tuned");
            search.cells.remove(&best).expect("the best cell is known")
        };
        Ok(Tuned {
            params: SvmParams {
                max_iterations: self.base.max_iterations,
                ..cell.params
            },
            rows,
            predictions: cell.predictions,
            accuracy: cell.accuracy,
            weighted_accuracy: cell.weighted_accuracy,
            confidence: cell.confidence,
            weight_norm: cell.weight_norm,
            folds: search.folds,
        })
    }

    fn searches_gamma(&self) -> bool {
        self.gamma.is_none() && self.base.kernel.gamma().is_some()
    }

    /// The gamma and `C` at which kernel values and multipliers are of the order of 1.
    fn units(&self, features: ArrayView2<f32>) -> [f64; 2] {
        let weights = self.base.feature_weights.iter().map(|&w| f64::from(w));
        let (mut variance, mut squared_norm) = (0.0, 0.0);
        for (column, weight) in features
            .columns()
            .into_iter()
            .zip(weights.chain([1.0].into_iter().cycle()))
        {
            let column = column.mapv(|value| f64::from(value) * weight);
            variance += column.var(0.0);
            squared_norm += column.dot(&column) / column.len() as f64;
        }
        let inverse = |size: f64| if size > 1e-30 { 1.0 / size } else { 1.0 };
        let [gamma, c] = match self.base.kernel {
            Kernel::Rbf { .. } => [inverse(variance), 1.0],
            Kernel::Linear => [1.0, inverse(variance)],
            Kernel::Polynomial { degree, .. } => {
                let gamma = self.gamma.unwrap_or(inverse(squared_norm));
                [
                    gamma,
                    inverse((gamma * squared_norm).max(1.0).powi(degree as i32)),
                ]
            }
        };
        [self.gamma.unwrap_or(gamma), c]
    }
}

/// The cells judged so far on one sample, all with the same folds.
struct Search<'a> {
    tuner: &'a Tuner,
    units: [f64; 2],
    features: ndarray::Array2<f32>,
    classes: Vec<usize>,
    folds: Folds,
    cells: BTreeMap<Place, Cell>,
}

impl<'a> Search<'a> {
    fn new(
        tuner: &'a Tuner,
        units: [f64; 2],
        features: ArrayView2<f32>,
        [classes, groups]: [&[usize]; 2],
        rows: &[usize],
        rng: &mut impl Rng,
    ) -> Self {
        let [classes, groups] =
            [classes, groups].map(|all| Vec::from_iter(rows.iter().map(|&row| all[row])));
        Self {
            tuner,
            units,
            features: features.select(Axis(0), rows),
            folds: Folds::stratified(&classes, &groups, tuner.n_folds, rng),
            classes,
            cells: BTreeMap::new(),
        }
    }

    /// The best cell of the small grid around the tuner's base.
    fn near(&self) -> Result<Cell, Error> {
        /// What a step from the base must gain in log-likelihood.
        const COST_PER_STEP: f64 = 1.5;
        let Tuner { base, gamma, c, .. } = self.tuner;
        let around = |given: Option<f64>, guess: f64, factor: f64| match given {
            Some(value) => vec![value],
            None => vec![guess / factor, guess, guess * factor],
        };
        let gammas = around(*gamma, base.kernel.gamma().unwrap_or(1.0), 2.0);
        let cells = self.run_grid(base.clone(), gammas, around(*c, base.c, 4.0))?;
        let merit = |cell: &Cell| {
            let steps = [cell.params.kernel != base.kernel, cell.params.c != base.c];
            cell.log_likelihood - COST_PER_STEP * steps.map(f64::from).iter().sum::<f64>()
        };
        let best = cells
            .into_iter()
            .max_by(|a, b| merit(a).total_cmp(&merit(b)));
        Ok(best.expect("the grid has a centre"))
    }

    /// A wide look first, since a climb can stall where gamma is far off and all cells are alike.
    fn coarse(&mut self) -> Result<Place, Error> {
        let mut best = self.visit(START, &[-4, -2, 0, 2, 4], &[-2, 0, 2])?;
        let mut sorted = self.classes.clone();
        sorted.sort_unstable();
        let commonest = sorted.chunk_by(usize::eq).map(<[_]>::len).max();
        let guessing_error = 1.0 - commonest.unwrap_or(0) as f64 / sorted.len() as f64;
        if 1.0 - self.cells[&best].accuracy > 0.8 * guessing_error {
            // Little better than guessing: the structure may be finer than these kernels see.
            best = self.visit(START, &[6, 8, 10], &[0])?;
        }
        self.climb(best, 2)
    }

    /// Moves to the best neighbour, `step` doublings away, until there is no better one.
    fn climb(&mut self, mut place: Place, step: i32) -> Result<Place, Error> {
        loop {
            // Accuracy changes slowly with `C`, so it keeps the long step.
            let best = self.visit(place, &[-step, 0, step], &[-2, 0, 2])?;
            if best == place {
                return Ok(place);
            }
            place = best;
        }
    }

    /// Judges the cells at these offsets from `centre`, and returns the best place of all so far.
    fn visit(&mut self, centre: Place, gammas: &[i32], cs: &[i32]) -> Result<Place, Error> {
        let tuner = self.tuner;
        let powers = |axis: usize, searched: bool, offsets: &[i32]| -> Vec<i32> {
            let offsets = if searched { offsets } else { &[0] };
            let powers = offsets.iter().map(|offset| centre[axis] + offset);
            powers
                .filter(|power| (power - START[axis]).abs() <= MAX_DOUBLINGS)
                .collect()
        };
        for gamma in powers(0, tuner.searches_gamma(), gammas) {
            let mut cs = powers(1, tuner.c.is_none(), cs);
            cs.retain(|&c| !self.cells.contains_key(&[gamma, c]));
            if !cs.is_empty() {
                let cells = self.judge(gamma, &cs)?;
                self.cells
                    .extend(cs.into_iter().map(|c| [gamma, c]).zip(cells));
            }
        }
        let scores = self
            .cells
            .iter()
            .map(|(&place, cell)| (place, score(place, cell)));
        let best = scores.max_by(|a, b| a.1.total_cmp(&b.1));
        Ok(best.expect("the centre has been judged").0)
    }

    fn judge(&self, gamma: i32, cs: &[i32]) -> Result<Vec<Cell>, Error> {
        let Tuner { base, c, .. } = self.tuner;
        let value = |axis: usize, power: i32| self.units[axis] * 2_f64.powi(power);
        let max_iterations = match c {
            Some(_) => base.max_iterations,
            None => base
                .max_iterations
                .min(ITERATIONS_PER_ROW * self.classes.len().max(100) as u64),
        };
        let base = SvmParams {
            max_iterations,
            ..base.clone()
        };
        let cs = cs.iter().map(|&power| c.unwrap_or(value(1, power)));
        self.run_grid(base, vec![value(0, gamma)], cs.collect())
    }

    fn run_grid(
        &self,
        base: SvmParams,
        gammas: Vec<f64>,
        cs: Vec<f64>,
    ) -> Result<Vec<Cell>, Error> {
        let grid = GridSearch {
            base,
            gammas,
            cs,
            slopes: self.tuner.slope.into_iter().collect(),
            n_folds: self.tuner.n_folds,
        };
        let report =
            grid.run_on_folds(self.features.view(), &self.classes, self.folds.of_rows())?;
        Ok(report.cells().to_vec())
    }
}

/// A cell's merit, in rows classed rightly.
///
/// That count is what users want, but it moves in steps and by luck; the likelihood is smooth, but
/// a few outliers can rule it. A small cost of leaving the start settles what neither can.
fn score(place: Place, cell: &Cell) -> f64 {
    const LIKELIHOOD_WEIGHT: f64 = 0.3;
    const COST_PER_DOUBLING: f64 = 0.15;
    let n_rows = cell.predictions.len() as f64;
    let doublings = (place[0] - START[0]).abs() + (place[1] - START[1]).abs();
    // Beyond a thousand rows the cost grows, so that a gain of 1e-4 does not buy a slow, large `C`.
    let cost = COST_PER_DOUBLING * f64::from(doublings) * (n_rows / 1000.0).max(1.0);
    cell.weighted_accuracy * n_rows + LIKELIHOOD_WEIGHT * cell.log_likelihood - cost
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn rng() -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(0)
    }

    /// Random points on a board of `squares` by `squares`, with a side of `size`.
    fn chessboard(n_rows: usize, squares: f32, size: f32) -> (Array2<f32>, Vec<usize>) {
        let mut rng = rng();
        let points = Array2::from_shape_fn((n_rows, 2), |_| rng.random_range(0.0..squares));
        let classes = points
            .outer_iter()
            .map(|x| (x[0] as usize + x[1] as usize) % 2)
            .collect();
        (points * (size / squares), classes)
    }

    #[test]
    fn the_unit_of_the_features_changes_only_gamma() {
        let [small, large] = [1.0, 1024.0].map(|size| {
            let (features, classes) = chessboard(600, 4.0, size);
            Tuner::default()
                .run(features.view(), &classes, &mut rng())
                .unwrap()
        });
        assert!(small.accuracy > 0.9, "{}", small.accuracy);
        assert_eq!(small.predictions, large.predictions);
        let gamma = |tuned: &Tuned| tuned.params.kernel.gamma().unwrap();
        assert_eq!(gamma(&small), gamma(&large) * 1024.0 * 1024.0);
    }

    #[test]
    fn the_search_goes_past_its_first_grid() {
        // 40 stripes need a gamma hundreds of times one over the variance.
        let features = Array2::from_shape_fn((800, 1), |(row, _)| row as f32);
        let classes: Vec<_> = (0..800).map(|row| row / 20 % 2).collect();
        let tuned = Tuner::default()
            .run(features.view(), &classes, &mut rng())
            .unwrap();
        assert!(tuned.accuracy > 0.9, "{}", tuned.accuracy);
    }

    #[test]
    fn given_values_are_kept_with_every_kernel() {
        let (features, classes) = chessboard(100, 2.0, 50.0);
        let polynomial = Kernel::Polynomial {
            gamma: 1.0,
            coef0: 1.0,
            degree: 3,
        };
        for kernel in [Kernel::Rbf { gamma: 1.0 }, Kernel::Linear, polynomial] {
            let base = SvmParams {
                kernel,
                ..SvmParams::default()
            };
            let run = |gamma, c, slope| {
                let tuner = Tuner {
                    base: base.clone(),
                    gamma,
                    c,
                    slope,
                    ..Tuner::default()
                };
                tuner.run(features.view(), &classes, &mut rng()).unwrap()
            };
            assert_eq!(
                run(Some(0.003), None, None).params.kernel,
                kernel.with_gamma(0.003)
            );
            let params = run(None, Some(0.7), Some(9.0)).params;
            assert_eq!((params.c, params.slope), (0.7, 9.0));
            assert!(kernel == Kernel::Linear || run(None, None, None).accuracy > 0.85);
        }
    }

    #[test]
    fn a_sample_keeps_rare_classes() {
        let (features, mut classes) = chessboard(3000, 2.0, 1.0);
        classes[..3].fill(2);
        let tuner = Tuner {
            max_rows: 200,
            ..Tuner::default()
        };
        let tuned = tuner.run(features.view(), &classes, &mut rng()).unwrap();
        assert_eq!(tuned.rows[..3], [0, 1, 2]);
        assert!(tuned.rows.len() <= 205 && tuned.rows.len() == tuned.predictions.len());
    }

    #[test]
    fn one_row_a_class_gives_a_model_that_fits_them() {
        for (features, classes) in [
            (array![[0.0], [5.0]], vec![0, 1]),
            (array![[0.0], [5.0], [9.0]], vec![0, 3, 1]),
        ] {
            let tuned = Tuner::default()
                .run(features.view(), &classes, &mut rng())
                .unwrap();
            let model = tuned.params.fit(features.view(), &classes).unwrap();
            assert_eq!(model.predict(features.view()).unwrap(), classes);
            assert!(model.probabilities(features.view()).unwrap()[[0, 0]] > 0.6);
        }
    }
}
