//! Shrinking: which variables the next pass of SMO may move.

use al_simd::WIDTH;

use crate::dual::{Survey, Variable};

/// Free variables beyond this many compete for a place like any other, to bound a pass's block.
const MAX_FREE: usize = 4096;

/// The largest working set that SMO takes whole. A larger one is solved in passes of its own.
pub const MAX_DIRECT: usize = 2 * MAX_FREE;

/// Violations beyond this rank alike, so that an even sample of them is taken. Where classes
/// overlap, the very worst are outliers, and a boundary fitted to those alone swings wildly.
const GROSS_VIOLATION: f32 = 0.2;

/// The variables that a pass may move.
#[derive(Clone, Debug, Default)]
pub struct WorkingSet {
    /// Where each member is among all variables, ascending.
    pub positions: Vec<usize>,
    pub members: Vec<Variable>,
}

/// Chooses every free variable, and the bounded ones that are nearest to leaving their bound.
///
/// The free ones hold the boundary in place: without them, each pass would undo the last.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    chosen: Vec<bool>,
    risers: Vec<u64>,
    fallers: Vec<u64>,
}

impl Selector {
    /// Makes `set` the next working set. `n_recruited` bounded variables moved in the last pass.
    pub fn select(
        &mut self,
        variables: &[Variable],
        survey: Survey,
        n_recruited: usize,
        set: &mut WorkingSet,
    ) {
        let WorkingSet { positions, members } = set;
        positions.clear();
        members.clear();
        let (n, n_free, bias) = (variables.len(), survey.n_free, survey.bias());
        let per_side = places_per_side(n, survey, n_recruited);
        // Too many free variables for SMO still make a problem of their own, if it is far smaller.
        let keep_free = n_free <= MAX_FREE || 2 * (n_free + 2 * per_side) <= n;
        let (n_kept, per_side) = if keep_free {
            (n_free, per_side)
        } else {
            (0, MAX_FREE / 2)
        };
        // Choosing, and copying the chosen rows' block, costs more than sweeps of twice the length.
        if n <= 2 * (n_kept + 2 * per_side + WIDTH) && n <= MAX_FREE {
            positions.extend(0..n);
            return members.extend_from_slice(variables);
        }

        self.chosen.clear();
        self.risers.resize(n, 0);
        self.fallers.resize(n, 0);
        let (mut n_risers, mut n_fallers) = (0, 0);
        for (position, variable) in variables.iter().enumerate() {
            // Every entry is written, and kept only if its list advances: there is no branch to mispredict.
            let (may_rise, may_fall) = (variable.may_rise(), variable.may_fall());
            let kept = keep_free & may_rise & may_fall;
            let excess = (variable.gradient - bias) as f32;
            self.chosen.push(kept);
            self.risers[n_risers] = rank(excess, position);
            self.fallers[n_fallers] = rank(-excess, position);
            n_risers += usize::from(may_rise & !kept);
            n_fallers += usize::from(may_fall & !kept);
        }
        for ranks in [&mut self.risers[..n_risers], &mut self.fallers[..n_fallers]] {
            if ranks.len() > per_side {
                ranks.select_nth_unstable(per_side);
            }
            for &rank in ranks.iter().take(per_side) {
                self.chosen[(rank as u32).reverse_bits() as usize] = true;
            }
        }
        positions.resize(n_kept + 2 * per_side + 1, 0);
        let mut n_chosen = 0;
        for (position, &chosen) in self.chosen.iter().enumerate() {
            positions[n_chosen] = position;
            n_chosen += usize::from(chosen);
        }
        positions.truncate(n_chosen);
        members.extend(positions.iter().map(|&position| variables[position]));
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
        .clamp(32, 1024.max(n_variables / 16));
    // Kernel rows take whole blocks, so filling the last one is nearly free.
    ((survey.n_free + 2 * wanted).next_multiple_of(WIDTH) - survey.n_free) / 2
}

/// An integer that sorts the worst `violation` first, and holds `position`.
///
/// Reversing the position's bits spreads the choice among equals evenly over the rows, however the
/// file was sorted.
fn rank(violation: f32, position: usize) -> u64 {
    let bits = (-violation.min(GROSS_VIOLATION)).to_bits();
    let ordered = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
    u64::from(ordered) << 32 | u64::from((position as u32).reverse_bits())
}
