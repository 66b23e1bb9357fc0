//! Shrinking: which variables the next pass of SMO may move.

use al_simd::WIDTH;

use crate::dual::{Survey, Variable};

/// Up to this many variables, choosing among them costs more than it saves.
const TINY: usize = 2 * WIDTH;

/// Free variables beyond this many compete for a place like any other, to bound a pass's block.
const MAX_FREE: usize = 4096;

/// Violations beyond this rank alike, so that an even sample of them is taken. Where classes
/// overlap, the very worst are outliers, and a boundary fitted to those alone swings wildly.
const GROSS_VIOLATION: f64 = 0.2;

/// Chooses every free variable, and the bounded ones that are nearest to leaving their bound.
///
/// The free ones hold the boundary in place: without them, each pass would undo the last.
#[derive(Debug, Default)]
pub struct Selector {
    risers: Vec<u64>,
    fallers: Vec<u64>,
}

impl Selector {
    /// The positions of the working set, ascending. `n_recruited` bounded variables moved in the last pass.
    pub fn select(
        &mut self,
        variables: &[Variable],
        survey: Survey,
        n_recruited: usize,
    ) -> Vec<usize> {
        if variables.len() <= TINY {
            return (0..variables.len()).collect();
        }
        let (n_free, bias) = (survey.n_free, survey.bias());
        let keep_free = n_free <= MAX_FREE;
        let per_side = if keep_free {
            places_per_side(variables.len(), survey, n_recruited)
        } else {
            MAX_FREE / 2
        };

        let mut chosen = Vec::with_capacity(n_free.min(MAX_FREE) + 2 * per_side);
        self.risers.resize(variables.len(), 0);
        self.fallers.resize(variables.len(), 0);
        let (mut n_risers, mut n_fallers) = (0, 0);
        for (position, variable) in variables.iter().enumerate() {
            if keep_free & variable.is_free() {
                chosen.push(position);
                continue;
            }
            // Both are written and at most one kept, which spares an unpredictable branch.
            self.risers[n_risers] =
                rank(-(variable.gradient - bias).min(GROSS_VIOLATION), position);
            self.fallers[n_fallers] =
                rank(-(bias - variable.gradient).min(GROSS_VIOLATION), position);
            n_risers += usize::from(variable.may_rise());
            n_fallers += usize::from(variable.may_fall());
        }
        for ranks in [&mut self.risers[..n_risers], &mut self.fallers[..n_fallers]] {
            if ranks.len() > per_side {
                ranks.select_nth_unstable(per_side);
            }
            chosen.extend(
                ranks
                    .iter()
                    .take(per_side)
                    .map(|&rank| (rank as u32).reverse_bits() as usize),
            );
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }
}

/// How many bounded variables that may rise, and how many that may fall, join the free ones.
fn places_per_side(n_variables: usize, survey: Survey, n_recruited: usize) -> usize {
    // Each pass ends by updating every gradient, so a larger problem wants fewer, larger passes.
    // Once the boundary has settled, few variables still leave their bounds.
    let floor = n_variables / if survey.gap() > 1.0 { 50 } else { 200 };
    let wanted = floor
        .max(n_recruited)
        .max(survey.n_free / 4)
        .clamp(32, 1024);
    // Sweeps take whole blocks, so filling the last one is free.
    ((survey.n_free + 2 * wanted).next_multiple_of(WIDTH) - survey.n_free) / 2
}

/// An integer that sorts as `value` does, and holds `position`.
///
/// Reversing the position's bits spreads the choice among equals evenly over the rows, however the
/// file was sorted.
fn rank(value: f64, position: usize) -> u64 {
    let bits = (value as f32).to_bits();
    let ordered = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
    u64::from(ordered) << 32 | u64::from((position as u32).reverse_bits())
}
