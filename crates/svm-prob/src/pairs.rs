//! The two-class problems that a multi-class problem falls into.

use std::cmp::Reverse;
use std::sync::Mutex;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use svm_core::{Dual, Example, Points, Report, Sign, Solver, SolverParams};

use crate::{ClassBalance, Error, MAX_CLASSES, SvmParams};

/// Two classes, the lower first. The first is the positive one, `p` in eq. 6.
pub type Pair = [usize; 2];

/// The rows of each class, ascending.
#[derive(Clone, Debug, Default)]
pub struct Members(Vec<Vec<usize>>);

impl Members {
    /// `labels` are rows with their classes, in ascending order of rows.
    pub fn new(labels: impl Iterator<Item = (usize, usize)>) -> Result<Self, Error> {
        let mut members = Vec::new();
        for (row, class) in labels {
            if class >= members.len() {
                if class >= MAX_CLASSES {
                    return Err(Error::TooManyClasses { found: class });
                }
                members.resize(class + 1, Vec::new());
            }
            members[class].push(row);
        }
        Ok(Self(members))
    }

    /// The members of a fully labelled set with at least two classes.
    pub fn of_training_set(classes: &[usize], n_rows: usize) -> Result<Self, Error> {
        Error::unless_one_each("labels", classes.len(), n_rows)?;
        let members = Self::new(classes.iter().copied().enumerate())?;
        members.check_two_classes()?;
        Ok(members)
    }

    /// The same, without the rows whose weight is 0.
    pub fn of_weighted_set(
        classes: &[usize],
        weights: &[f64],
        n_rows: usize,
    ) -> Result<Self, Error> {
        Error::unless_one_each("labels", classes.len(), n_rows)?;
        Error::unless_one_each("weights", weights.len(), n_rows)?;
        if let Some(&found) = classes.iter().find(|&&class| class >= MAX_CLASSES) {
            return Err(Error::TooManyClasses { found });
        }
        let labels = classes.iter().copied().enumerate();
        let members = Self::new(labels.filter(|&(row, _)| weights[row] != 0.0))?;
        members.check_two_classes()?;
        Ok(members)
    }

    pub fn check_two_classes(&self) -> Result<(), Error> {
        match self.present().count() {
            found @ ..2 => Err(Error::TooFewClasses { found }),
            _ => Ok(()),
        }
    }

    /// One more than the highest class.
    pub fn n_classes(&self) -> usize {
        self.0.len()
    }

    pub fn rows(&self, class: usize) -> &[usize] {
        self.0.get(class).map_or(&[], Vec::as_slice)
    }

    /// The classes that have rows.
    pub fn present(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.0.len()).filter(|&class| !self.0[class].is_empty())
    }

    /// Every pair of classes that have rows, in ascending order.
    pub fn pairs(&self) -> Vec<Pair> {
        self.present()
            .flat_map(|p| self.present().filter(move |&q| q > p).map(move |q| [p, q]))
            .collect()
    }

    pub fn size(&self, pair: Pair) -> usize {
        pair.iter().map(|&class| self.rows(class).len()).sum()
    }

    /// The cost of a margin violation by a row of `class`, which has rows.
    pub fn cost(&self, class: usize, params: &SvmParams) -> f64 {
        let balance = match params.class_balance {
            ClassBalance::Natural => 1.0,
            ClassBalance::Balanced => {
                let mean_size = self.n_rows() as f64 / self.present().count() as f64;
                mean_size / self.rows(class).len() as f64
            }
        };
        balance * params.cost(class)
    }

    /// Each class's cost over the mean cost of all rows, or 0 if the class has no rows.
    pub fn relative_costs(&self, params: &SvmParams) -> Vec<f64> {
        let (mut costs, mut total) = (vec![0.0; self.n_classes()], 0.0);
        for class in self.present() {
            costs[class] = self.cost(class, params) / params.c;
            total += costs[class] * self.rows(class).len() as f64;
        }
        let mean = total / self.n_rows() as f64;
        costs.into_iter().map(|cost| cost / mean).collect()
    }

    fn n_rows(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub fn examples(&self, [p, q]: Pair, params: &SvmParams) -> Vec<Example> {
        let side = |class, sign| {
            let cost = self.cost(class, params);
            self.rows(class)
                .iter()
                .map(move |&row| Example { row, sign, cost })
        };
        let mut examples: Vec<_> = side(p, Sign::Positive)
            .chain(side(q, Sign::Negative))
            .collect();
        // The stable sort sees two sorted runs, and merges them.
        examples.sort_by_key(|example| example.row);
        examples
    }
}

/// One pair's decision function, `f(x) = Σ coefficient · k(row, x) + bias`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub classes: Pair,
    /// Rows with their coefficients `y α`, ascending.
    pub support: Vec<(usize, f64)>,
    pub bias: f64,
    pub weight_norm: f64,
    pub report: Report,
}

impl Machine {
    pub fn new(classes: Pair, dual: &Dual, report: Report) -> Self {
        Self {
            classes,
            support: dual.support(),
            bias: dual.bias(),
            weight_norm: dual.squared_weight_norm().sqrt(),
            report,
        }
    }

    pub fn objective(&self) -> f64 {
        self.weight_norm.powi(2) / 2.0
            - self.support.iter().map(|(_, beta)| beta.abs()).sum::<f64>()
    }
}

/// The mean `‖w‖` of `machines`, or 0 if there are none.
pub fn mean_weight_norm<'a>(machines: impl ExactSizeIterator<Item = &'a Machine>) -> f64 {
    let count = machines.len().max(1);
    machines.map(|machine| machine.weight_norm).sum::<f64>() / count as f64
}

/// Runs `solve` on every task, the largest first, and returns the results in the tasks' order.
///
/// Each thread keeps one solver, so that the caches together stay within the budget.
pub fn solve_all<'a, T: Send, R: Send>(
    points: &Points<'a>,
    params: SolverParams,
    tasks: Vec<T>,
    size: impl Fn(&T) -> usize,
    solve: impl Fn(&mut Solver<'a>, T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let n_workers = rayon::current_num_threads().min(tasks.len());
    let solver_params = SolverParams {
        cache_bytes: params.cache_bytes / n_workers.max(1),
        ..params
    };
    let mut results: Vec<Option<R>> = tasks.iter().map(|_| None).collect();
    let mut queue: Vec<_> = tasks.into_iter().zip(&mut results).collect();
    queue.sort_by_key(|(task, _)| Reverse(size(task)));
    let queue = Mutex::new(queue.into_iter());
    let next = || queue.lock().expect("taking a task cannot panic").next();
    (0..n_workers).into_par_iter().try_for_each(|_| {
        let mut solver = Solver::new(points, solver_params)?;
        while let Some((task, result)) = next() {
            *result = Some(solve(&mut solver, task)?);
        }
        Ok::<_, Error>(())
    })?;
    Ok(results.into_iter().flatten().collect())
}
