//! The outer loop: shrink, run SMO, update every gradient in `f64`, and check them all.

use std::borrow::Cow;

use al_simd::{WIDTH, checkpoint};
use serde::{Deserialize, Serialize};

use crate::dual::Variable;
use crate::gram::Gram;
use crate::smo::{Goal, Smo};
use crate::warm_start::carry_over;
use crate::working_set::{MAX_DIRECT, Moves, Selector, WorkingSet};
use crate::{Dual, Error, Example, Points};

/// A pass ends after this many steps a member, before its `f32` gradients can drift.
const STEPS_PER_MEMBER: u64 = 100;

/// Members from which a pass counts as large.
const LARGE_PASS: usize = 1500;

/// How exactly, and within which limits, to solve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolverParams {
    /// The largest [`Dual::gap`] that counts as optimal; the same measure as LIBSVM's `-e`.
    pub tolerance: f64,
    /// SMO steps after which a fit gives up and says so in its [`Report`].
    pub max_iterations: u64,
    /// Memory for kernel values. It changes the time that a fit takes, and never its result.
    pub cache_bytes: usize,
}

impl Default for SolverParams {
    fn default() -> Self {
        Self {
            tolerance: 1e-3,
            max_iterations: 10_000_000,
            cache_bytes: 512 << 20,
        }
    }
}

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Whether the gap came within the tolerance. If not, the solution is feasible but not optimal.
    pub converged: bool,
    /// SMO steps taken; 0 where the warm start was optimal already.
    pub iterations: u64,
    /// The final [`Dual::gap`], over all examples.
    pub gap: f64,
}

/// Fits two-class problems on one set of [`Points`].
///
/// Successive fits share the kernel cache, whatever their costs, if their rows are the same or
/// only a few are added.
#[derive(Clone, Debug)]
pub struct Solver<'a> {
    params: SolverParams,
    gram: Gram<'a>,
    selector: Selector,
    smo: Smo,
    set: WorkingSet,
    moves: Moves,
}

impl<'a> Solver<'a> {
    /// A solver with an empty cache.
    pub fn new(points: &Points<'a>, params: SolverParams) -> Result<Self, Error> {
        Error::unless_positive("the tolerance", params.tolerance)?;
        let gram = Gram::new(points.clone(), params.cache_bytes - block_bytes(params));
        Ok(Self {
            params,
            gram,
            selector: Selector::default(),
            smo: Smo::default(),
            set: WorkingSet::default(),
            moves: Moves::default(),
        })
    }

    /// The most memory that a solver holds after fitting `n_examples`, if its cache has no limit.
    pub fn bytes_needed(points: &Points, n_examples: usize) -> usize {
        // The kernel matrix, the working set's block of it, and the packed rows.
        let values_per_row = 2 * n_examples + points.features().ncols();
        size_of::<Self>() + (n_examples + WIDTH) * values_per_row * size_of::<f32>()
    }

    /// Makes `dual` the solution for `examples`, starting from what it holds.
    ///
    /// `dual` is empty or was fitted on the same points. After an error it is unchanged.
    pub fn fit(&mut self, dual: &mut Dual, examples: &[Example]) -> Result<Report, Error> {
        dual.check_rows(self.gram.points())?;
        let examples = sorted_and_checked(examples, self.gram.points().features().nrows())?;
        carry_over(dual, &examples, &mut self.gram);
        let report = self.optimise(dual, self.params.tolerance, self.params.max_iterations);
        if !report.converged {
            tracing::debug!(
                report.gap,
                report.iterations,
                "the solver stopped short of its tolerance"
            );
        }
        Ok(report)
    }

    fn optimise(&mut self, dual: &mut Dual, tolerance: f64, max_iterations: u64) -> Report {
        let mut iterations = 0;
        self.moves.changes.clear();
        self.moves.n_recruited = 0;
        loop {
            checkpoint();
            let survey = dual.survey();
            let gap = survey.gap();
            let report = Report {
                converged: gap < tolerance,
                iterations,
                gap,
            };
            if report.converged || iterations >= max_iterations {
                return report;
            }

            let variables = &mut dual.variables;
            if iterations == 0 {
                self.gram.bind(variables);
            }
            self.selector
                .select(variables, survey, &self.moves, &mut self.set);
            let n_members = self.set.members.len();
            // Solving a working set exactly is wasted while rows outside it are still far off.
            let enough = match n_members {
                _ if n_members == variables.len() => 0.0,
                // Near the end, so large a pass costs more to confirm than to carry further.
                LARGE_PASS.. if gap < 1.0 => 0.01 * gap,
                _ => 0.1 * gap,
            };
            let goal = Goal {
                gap: enough.max(0.9 * tolerance),
                max_steps: (max_iterations - iterations).min(STEPS_PER_MEMBER * n_members as u64),
            };
            iterations += self.solve_working_set(variables, goal);
            self.set.apply(variables, &mut self.moves);
            if self.moves.changes.is_empty() {
                // The tolerance is finer than the arithmetic.
                return report;
            }
            self.gram.propagate(&self.moves.changes, dual);
        }
    }

    /// Returns the number of steps taken.
    fn solve_working_set(&mut self, variables: &[Variable], goal: Goal) -> u64 {
        if self.set.members.len() <= MAX_DIRECT {
            self.gram.expect_rows(self.set.members.len());
            let cache_bytes = block_bytes(self.params);
            return self
                .smo
                .run(&mut self.gram, &mut self.set, goal, cache_bytes);
        }
        let WorkingSet { positions, members } = std::mem::take(&mut self.set);
        let mut part = Dual {
            variables: members,
            churn: 0.0,
        };
        let report = self.optimise(&mut part, goal.gap, goal.max_steps);
        self.set = WorkingSet {
            positions,
            members: part.variables,
        };
        self.gram.bind(variables);
        self.gram.expect_rows(self.set.members.len());
        report.iterations
    }
}

/// The part of the cache that goes to the working set's own block.
fn block_bytes(params: SolverParams) -> usize {
    params.cache_bytes / 4
}

fn sorted_and_checked(examples: &[Example], n_rows: usize) -> Result<Cow<'_, [Example]>, Error> {
    for &Example { row, cost, .. } in examples {
        Error::unless(
            (0.0..=1e15).contains(&cost),
            "an example's cost",
            cost,
            "from 0 to 1e15",
        )?;
        if row >= n_rows {
            return Err(Error::UnknownRow { row, n_rows });
        }
    }
    if examples.is_sorted_by(|a, b| a.row < b.row) {
        return Ok(examples.into());
    }
    let mut sorted = examples.to_vec();
    sorted.sort_unstable_by_key(|example| example.row);
    match sorted.windows(2).find(|pair| pair[0].row == pair[1].row) {
        Some(pair) => Err(Error::RepeatedRow { row: pair[0].row }),
        None => Ok(sorted.into()),
    }
}
