//! Carrying a solution over to a new list of examples, keeping it feasible.

use al_simd::{Columns, WIDTH};

use crate::dual::{Dual, Example, Variable};
use crate::gram::{FEW, Gram};

/// Gradients are summed afresh once their updates add up to this many times the solution. Errors
/// left by a large `C` would otherwise be magnified when a small one is scaled up again.
const MAX_CHURN: f64 = 16.0;

/// Makes `dual` a feasible point for `examples`, which are sorted by row, with exact gradients.
pub fn carry_over(dual: &mut Dual, examples: &[Example], gram: &mut Gram) {
    if dual.variables.is_empty() {
        return dual.variables.extend(examples.iter().map(Variable::new));
    }
    if dual.churn > MAX_CHURN * dual.alpha_sum() {
        let everyone = Vec::from_iter(0..dual.variables.len());
        score(dual, &everyone, gram);
        dual.churn = dual.alpha_sum();
    }
    let same_rows = dual.variables.len() == examples.len()
        && dual
            .variables
            .iter()
            .zip(examples)
            .all(|(v, e)| v.stands_for(e));
    let limits = if same_rows {
        examples.iter().map(Example::limit).collect()
    } else {
        next_limits(&dual.variables, examples)
    };
    if dual
        .variables
        .iter()
        .zip(&limits)
        .any(|(v, &limit)| v.limit != limit)
    {
        follow_common_factor(dual, &limits);
        let changes = impose_limits(&mut dual.variables, &limits);
        if !changes.is_empty() {
            gram.bind(&dual.variables);
            gram.propagate(&changes, dual);
        }
    }
    if !same_rows {
        let newcomers = exchange_rows(dual, examples);
        score(dual, &newcomers, gram);
    }
}

/// Each variable's limit under `examples`. A row that leaves is first held out, and one that
/// changes class also passes through zero.
fn next_limits(variables: &[Variable], examples: &[Example]) -> Vec<f64> {
    let mut remaining = examples.iter().peekable();
    let next_limit = |variable: &Variable| {
        while remaining.next_if(|e| e.row < variable.row).is_some() {}
        match remaining.peek() {
            Some(example) if variable.stands_for(example) => example.limit(),
            _ => 0.0 * variable.label(),
        }
    };
    variables.iter().map(next_limit).collect()
}

/// Gives `dual` one variable for each example, and returns the positions of the new ones.
fn exchange_rows(dual: &mut Dual, examples: &[Example]) -> Vec<usize> {
    let mut known = std::mem::take(&mut dual.variables).into_iter().peekable();
    let mut newcomers = Vec::new();
    let variable = |(position, example): (usize, &Example)| {
        while known.next_if(|old| old.row < example.row).is_some() {}
        let mut variable = Variable::new(example);
        match known.next_if(|old| old.row == example.row) {
            Some(old) => {
                variable.beta = old.beta;
                variable.gradient = old.gradient + (variable.label() - old.label());
            }
            None => newcomers.push(position),
        }
        variable
    };
    dual.variables = examples.iter().enumerate().map(variable).collect();
    newcomers
}

/// When all costs change by one factor, scales the solution along, about as far as that improves it.
///
/// Rows at their bound mostly stay there, and scaling needs no kernel evaluation.
fn follow_common_factor(dual: &mut Dual, limits: &[f64]) {
    let mut factors = dual
        .variables
        .iter()
        .zip(limits)
        .filter(|(v, _)| v.beta != 0.0)
        .map(|(v, limit)| limit / v.limit);
    let Some(factor) = factors
        .next()
        .filter(|&factor| factor > 0.0 && factor != 1.0)
    else {
        return;
    };
    if !factors.all(|other| (other / factor - 1.0).abs() < 1e-12) {
        return;
    }
    let best = dual.alpha_sum() / dual.squared_weight_norm();
    // Stopping short frees every bounded variable, which is worse than overshooting a little.
    let scale = if best * best >= factor {
        factor
    } else {
        best.max(1.0).min(factor)
    };
    dual.churn *= scale;
    for (variable, &limit) in dual.variables.iter_mut().zip(limits) {
        let stays_bound =
            scale == factor && variable.beta != 0.0 && variable.beta == variable.limit;
        variable.gradient = variable.label() - scale * variable.kernel_sum();
        variable.beta = if stays_bound {
            limit
        } else {
            scale * variable.beta
        };
    }
}

/// Clips each `β` to its new limit and restores `Σ β = 0`. Returns the changes, by position.
fn impose_limits(variables: &mut [Variable], limits: &[f64]) -> Vec<(usize, f64)> {
    let mut changes = Vec::new();
    let mut surplus = 0.0;
    for (position, (variable, &limit)) in variables.iter_mut().zip(limits).enumerate() {
        variable.limit = limit;
        if variable.beta.abs() > limit.abs() {
            surplus += limit - variable.beta;
            changes.push((position, limit - variable.beta));
            variable.beta = limit;
        }
    }
    if changes.is_empty() {
        return changes;
    }
    // Moving towards zero is always feasible, and the class in surplus has enough to give.
    // Rounding must not leave a speck behind, which would pass for a support vector.
    let speck = 1e-12 * changes.iter().map(|(_, change)| change.abs()).sum::<f64>();
    for (position, variable) in variables.iter_mut().enumerate() {
        if surplus.abs() > speck && variable.beta * surplus > 0.0 {
            let given = if variable.beta.abs() <= surplus.abs() + speck {
                variable.beta
            } else {
                surplus
            };
            variable.beta -= given;
            surplus -= given;
            changes.push((position, -given));
        }
    }
    // One change a row: a batch of rows to fetch must not name one twice.
    changes.sort_by_key(|&(position, _)| position);
    changes.dedup_by(|later, earlier| {
        let same = later.0 == earlier.0;
        earlier.1 += if same { later.1 } else { 0.0 };
        same
    });
    changes
}

/// Sums the gradients of the variables at `positions` from the support vectors.
fn score(dual: &mut Dual, positions: &[usize], gram: &mut Gram) {
    let sums = if positions.len() <= FEW {
        gram.bind(&dual.variables);
        let sum = |&position: &usize| gram.kernel_sum(position, &dual.variables);
        positions.iter().map(sum).collect()
    } else {
        let mut columns = Columns::default();
        let rows = positions
            .iter()
            .map(|&position| dual.variables[position].row);
        gram.points().pack(rows, &mut columns);
        let mut sums = vec![[0.0; WIDTH]; columns.n_strips()];
        gram.points()
            .add_kernel_sums(&dual.support(), &columns, &mut sums);
        sums.into_flattened()
    };
    for (&position, sum) in positions.iter().zip(sums) {
        let variable = &mut dual.variables[position];
        variable.gradient = variable.label() - sum;
    }
}
