//! Cross-validation along a path of `C`, for one kernel.

use al_simd::{Block, Expansion, WIDTH};
use rayon::prelude::*;
use svm_core::{Dual, Example, Points, Report, Solver};

use crate::coupling::Coupler;
use crate::likelihood::{ScoredFold, best_slope, log_likelihood, predictions};
use crate::model::{index_support, terms};
use crate::pairs::{Machine, Members, mean_weight_norm, solve_all};
use crate::{Cell, Coupling, Error, Folds, SvmParams};

/// Up to this size, a pair's held-out rows stay in its problem at no cost, so that all folds have
/// the same kernel rows. Beyond it, those would not be kept anyway.
const MAX_SHARED_ROWS: usize = 8000;

/// A labelled set and its folds. All folds and all steps of a path share their kernel values,
/// which fitting fold by fold could not.
pub struct CrossValidation<'a> {
    classes: &'a [usize],
    /// A factor on each row's cost and likelihood, or none at all.
    weights: &'a [f64],
    pub members: Members,
    folds: &'a Folds,
}

impl<'a> CrossValidation<'a> {
    pub fn new(classes: &'a [usize], folds: &'a Folds, n_rows: usize) -> Result<Self, Error> {
        let members = Members::of_training_set(classes, n_rows)?;
        Error::unless_one_each("fold numbers", folds.of_rows().len(), n_rows)?;
        match folds.n_folds() {
            found @ ..2 => Err(Error::TooFewFolds { found }),
            _ => Ok(Self::weighted(classes, &[], members, folds)),
        }
    }

    /// `members` lacks the rows of weight 0, and there are at least two `folds`.
    pub fn weighted(
        classes: &'a [usize],
        weights: &'a [f64],
        members: Members,
        folds: &'a Folds,
    ) -> Self {
        Self {
            classes,
            weights,
            members,
            folds,
        }
    }

    fn weight(&self, row: usize) -> f64 {
        *self.weights.get(row).unwrap_or(&1.0)
    }

    /// The classes that have rows outside `fold`.
    fn classes_without(&self, fold: usize) -> Vec<usize> {
        let outside = |&class: &usize| {
            self.members
                .rows(class)
                .iter()
                .any(|&row| self.folds.of_rows()[row] != fold)
        };
        self.members.present().filter(outside).collect()
    }

    /// The machines of each fold, by step of `path` and then by pair.
    pub fn fit_path(
        &self,
        points: &Points,
        solving: &SvmParams,
        path: &[SvmParams],
    ) -> Result<Vec<Vec<Machine>>, Error> {
        let folds: Vec<usize> = (0..self.folds.n_folds()).collect();
        let trained: Vec<_> = folds
            .iter()
            .map(|&fold| self.classes_without(fold))
            .collect();
        let pairs = self.members.pairs();
        // A pair's folds share a cache if one thread takes them all, but few pairs would leave threads idle.
        let folds_together = if pairs.len() >= 3 * rayon::current_num_threads() {
            folds.len()
        } else {
            1
        };
        let tasks = pairs
            .iter()
            .flat_map(|&pair| folds.chunks(folds_together).map(move |folds| (pair, folds)))
            .collect();

        let fitted = solve_all(
            points,
            solving.solver(),
            tasks,
            |task| self.members.size(task.0),
            |solver, (pair, folds)| {
                let examples = self.members.examples(pair, solving);
                let mut fitted = Vec::with_capacity(folds.len() * path.len());
                for &fold in folds {
                    if pair
                        .iter()
                        .all(|class| trained[fold].binary_search(class).is_ok())
                    {
                        self.fit_fold(solver, &examples, fold, path, |step, dual, report| {
                            fitted.push((fold, step, Machine::new(pair, dual, report)));
                        })?;
                    }
                }
                Ok(fitted)
            },
        )?;

        let mut machines = vec![vec![Vec::new(); path.len()]; folds.len()];
        for (fold, step, machine) in fitted.into_iter().flatten() {
            machines[fold][step].push(machine);
        }
        Ok(machines
            .into_iter()
            .map(|steps| steps.into_iter().flatten().collect())
            .collect())
    }

    /// Fits `examples` without those of `fold` at each step of `path`, and shows each solution to `take`.
    fn fit_fold(
        &self,
        solver: &mut Solver,
        examples: &[Example],
        fold: usize,
        path: &[SvmParams],
        mut take: impl FnMut(usize, &Dual, Report),
    ) -> Result<(), Error> {
        let counts = |example: &Example| self.folds.of_rows()[example.row] != fold;
        let mut examples = examples.to_vec();
        if examples.len() > MAX_SHARED_ROWS {
            examples.retain(counts);
        }
        let mut dual = Dual::default();
        for (step, params) in path.iter().enumerate() {
            for example in &mut examples {
                let cost = self.members.cost(self.classes[example.row], params);
                example.cost = f64::from(counts(example)) * cost * self.weight(example.row);
            }
            let report = solver.fit(&mut dual, &examples)?;
            take(step, &dual, report);
        }
        Ok(())
    }

    /// A cell for each step of `path`, from what [`Self::fit_path`] gave.
    pub fn judge_path(
        &self,
        points: &Points,
        solving: &SvmParams,
        path: &[SvmParams],
        mut machines: Vec<Vec<Machine>>,
        slopes: &[f64],
    ) -> Vec<Cell> {
        let n_rows = self.classes.len();
        let support: Vec<_> = machines
            .iter_mut()
            .map(|machines| index_support(&self.members, n_rows, machines))
            .collect();
        let step_of = |fold: usize, step: usize| {
            let n_pairs = machines[fold].len() / path.len();
            &machines[fold][step * n_pairs..][..n_pairs]
        };
        // Steps scored together share their kernel values, but each may hold a value a row and pair.
        let step_bytes = n_rows * self.members.pairs().len() * size_of::<f32>();
        let steps: Vec<usize> = (0..path.len()).collect();
        let mut cells = Vec::new();
        for steps in steps.chunks((solving.cache_bytes / step_bytes).max(1)) {
            let score_fold = |fold: usize| {
                let machines: Vec<_> = steps.iter().map(|&step| step_of(fold, step)).collect();
                self.score_fold(points, solving.coupling, fold, &support[fold], &machines)
                    .into_iter()
            };
            let mut scored: Vec<_> = (0..self.folds.n_folds())
                .into_par_iter()
                .map(score_fold)
                .collect();
            let by_step: Vec<Vec<ScoredFold>> = steps
                .iter()
                .map(|_| scored.iter_mut().flat_map(Iterator::next).collect())
                .collect();
            cells.par_extend(steps.par_iter().zip(by_step).map(|(&step, held_out)| {
                let machines = (0..self.folds.n_folds()).flat_map(|fold| step_of(fold, step));
                self.judge(&path[step], machines.collect(), &held_out, slopes)
            }));
        }
        cells
    }

    /// How each of several sets of machines, all resting on `support`, sees the rows of `fold`.
    fn score_fold(
        &self,
        points: &Points,
        rule: Coupling,
        fold: usize,
        support: &[usize],
        sets: &[&[Machine]],
    ) -> Vec<ScoredFold<'_>> {
        let (rows, features) = (self.folds.held_out(fold), points.features());
        let trained = self.classes_without(fold);
        let coupler = |set: &&[Machine]| {
            Coupler::new(
                rule,
                set.iter(),
                trained.iter().copied(),
                self.members.n_classes(),
            )
        };
        let mut scored: Vec<_> = sets
            .iter()
            .map(|set| ScoredFold {
                rows,
                coupler: coupler(set),
                summaries: Vec::new(),
            })
            .collect();
        let expansion = Expansion::new(
            points.queries(support.iter().copied()),
            sets.iter().copied().flatten().map(terms),
        );
        let n_pairs = sets[0].len();

        let score_strip = |scratch: &mut Vec<Block>, rows: &[usize]| -> Vec<Vec<Block>> {
            al_simd::checkpoint();
            let columns = points
                .space()
                .columns(rows.iter().map(|&row| features.row(row)));
            let mut sums = vec![[0.0; WIDTH]; sets.len() * n_pairs];
            expansion.add_to(&columns, 0, &mut sums, scratch);
            let summarise = |(set, held_out): (usize, &ScoredFold)| {
                let mut summary = Vec::new();
                held_out
                    .coupler
                    .summarise(&sums[set * n_pairs..], &mut summary);
                summary
            };
            scored.iter().enumerate().map(summarise).collect()
        };
        let strips: Vec<_> = rows
            .par_chunks(WIDTH)
            .map_init(Vec::new, score_strip)
            .collect();
        for strip in strips {
            scored
                .iter_mut()
                .zip(strip)
                .for_each(|(held_out, summary)| held_out.summaries.push(summary));
        }
        scored
    }

    fn judge(
        &self,
        params: &SvmParams,
        machines: Vec<&Machine>,
        held_out: &[ScoredFold],
        slopes: &[f64],
    ) -> Cell {
        let costs = self.members.relative_costs(params);
        let weight = |(row, &class)| costs.get(class).unwrap_or(&0.0) * self.weight(row);
        let weights = Vec::from_iter(self.classes.iter().enumerate().map(weight));
        let likelihood = |slope| log_likelihood(held_out, self.classes, &weights, slope);
        let listed = slopes
            .iter()
            .rev()
            .map(|&slope| (slope, likelihood(slope)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let weight_norm = mean_weight_norm(machines.iter().copied());
        let (slope, log_likelihood) = match listed {
            Some(best) => best,
            // No fold has two classes to tell apart, so nothing speaks for another slope.
            None if machines.is_empty() => (params.slope, likelihood(params.slope)),
            None => best_slope(weight_norm, likelihood),
        };
        let (predictions, confidence) = predictions(held_out, self.classes.len(), slope);
        let right = || (0..predictions.len()).filter(|&row| predictions[row] == self.classes[row]);
        Cell {
            params: SvmParams {
                slope,
                ..params.clone()
            },
            log_likelihood,
            accuracy: right().count() as f64 / self.classes.len() as f64,
            weighted_accuracy: right().map(|row| weights[row]).sum::<f64>()
                / self.classes.len() as f64,
            confidence,
            weight_norm,
            predictions,
            converged: machines.iter().all(|machine| machine.report.converged),
        }
    }
}
