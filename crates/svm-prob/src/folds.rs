//! Cross-validation along a path of `C`, for one kernel.

use al_simd::{Block, Expansion, WIDTH};
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use svm_core::{Dual, Example, Points, Report, Solver};

use crate::coupling::Coupler;
use crate::held_out::{HeldOut, best_slope, log_likelihood, predictions};
use crate::model::{index_support, terms};
use crate::pairs::{Machine, Members, mean_weight_norm, solve_all};
use crate::{Cell, Coupling, Error, SvmParams};

/// Up to this size, a pair's held-out rows stay in its problem at no cost, so that all folds have
/// the same kernel rows. Beyond it, those would not be kept anyway.
const MAX_SHARED_ROWS: usize = 8000;

/// A fold number below `n_folds` for each row, with each class dealt out evenly.
pub fn stratified_folds(classes: &[usize], n_folds: usize, rng: &mut impl Rng) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..classes.len()).collect();
    rows.shuffle(rng);
    rows.sort_by_key(|&row| classes[row]);
    let mut folds = vec![0; classes.len()];
    for (turn, row) in rows.into_iter().enumerate() {
        folds[row] = turn % n_folds.max(1);
    }
    folds
}

/// About `size` rows, ascending, in the classes' proportions, but with at least `least` of each
/// class that has so many.
pub fn stratified_sample(
    classes: &[usize],
    size: usize,
    least: usize,
    rng: &mut impl Rng,
) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..classes.len()).collect();
    if size >= rows.len() {
        return rows;
    }
    rows.sort_by_key(|&row| classes[row]);
    let mut sample = Vec::new();
    for members in rows.chunk_by_mut(|&a, &b| classes[a] == classes[b]) {
        let share = (members.len() * size).div_ceil(classes.len());
        sample.extend_from_slice(members.partial_shuffle(rng, share.max(least)).0);
    }
    sample.sort_unstable();
    sample
}

/// A labelled set, cut into folds.
pub struct Folds<'a> {
    classes: &'a [usize],
    pub members: Members,
    of_row: &'a [usize],
    /// The rows of each fold; none is empty.
    held_out: Vec<Vec<usize>>,
}

impl<'a> Folds<'a> {
    pub fn new(classes: &'a [usize], folds: &'a [usize], n_rows: usize) -> Result<Self, Error> {
        let members = Members::of_training_set(classes, n_rows)?;
        Error::unless_one_each("fold numbers", folds.len(), n_rows)?;
        let mut by_fold: Vec<usize> = (0..folds.len()).collect();
        by_fold.sort_by_key(|&row| folds[row]);
        let held_out: Vec<_> = by_fold
            .chunk_by(|&a, &b| folds[a] == folds[b])
            .map(<[_]>::to_vec)
            .collect();
        if held_out.len() < 2 {
            return Err(Error::TooFewFolds {
                found: held_out.len(),
            });
        }
        Ok(Self {
            classes,
            members,
            of_row: folds,
            held_out,
        })
    }

    /// The classes that have rows outside `fold`.
    fn classes_without(&self, fold: usize) -> Vec<usize> {
        let number = self.of_row[self.held_out[fold][0]];
        let outside = |&class: &usize| {
            self.members
                .rows(class)
                .iter()
                .any(|&row| self.of_row[row] != number)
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
        let folds: Vec<usize> = (0..self.held_out.len()).collect();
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
        let number = self.of_row[self.held_out[fold][0]];
        let counts = |example: &Example| self.of_row[example.row] != number;
        let mut examples = examples.to_vec();
        if examples.len() > MAX_SHARED_ROWS {
            examples.retain(counts);
        }
        let mut dual = Dual::default();
        for (step, params) in path.iter().enumerate() {
            for example in &mut examples {
                example.cost = f64::from(counts(example)) * params.cost(self.classes[example.row]);
            }
            let report = solver.fit(&mut dual, &examples)?;
            take(step, &dual, report);
        }
        Ok(())
    }

    /// A cell for each step of `path`, from what [`Folds::fit_path`] gave.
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
            let mut scored: Vec<_> = (0..self.held_out.len())
                .into_par_iter()
                .map(score_fold)
                .collect();
            let by_step: Vec<Vec<HeldOut>> = steps
                .iter()
                .map(|_| scored.iter_mut().flat_map(Iterator::next).collect())
                .collect();
            cells.par_extend(steps.par_iter().zip(by_step).map(|(&step, held_out)| {
                let machines = (0..self.held_out.len()).flat_map(|fold| step_of(fold, step));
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
    ) -> Vec<HeldOut<'_>> {
        let (rows, features) = (&self.held_out[fold], points.features());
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
            .map(|set| HeldOut {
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
            let columns = points
                .space()
                .columns(rows.iter().map(|&row| features.row(row)));
            let mut sums = vec![[0.0; WIDTH]; sets.len() * n_pairs];
            expansion.add_to(&columns, 0, &mut sums, scratch);
            let summarise = |(set, held_out): (usize, &HeldOut)| {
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
        held_out: &[HeldOut],
        slopes: &[f64],
    ) -> Cell {
        let likelihood = |slope| log_likelihood(held_out, self.classes, slope);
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
        let n_right = predictions
            .iter()
            .zip(self.classes)
            .filter(|(predicted, class)| predicted == class)
            .count();
        Cell {
            params: SvmParams {
                slope,
                ..params.clone()
            },
            log_likelihood,
            accuracy: n_right as f64 / self.classes.len() as f64,
            confidence,
            weight_norm,
            predictions,
            converged: machines.iter().all(|machine| machine.report.converged),
        }
    }
}
