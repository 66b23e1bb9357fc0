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

/// What a pass did, which guides the choice for the next.
#[derive(Clone, Debug, Default)]
pub struct Moves {
    /// Positions, each with what its `β` gained.
    pub changes: Vec<(usize, f64)>,
    /// How many of those were at a bound.
    pub n_recruited: usize,
}

impl WorkingSet {
    /// Copies the members' `β` to `variables`, and makes `moves` the difference.
    pub fn apply(&self, variables: &mut [Variable], moves: &mut Moves) {
        // Every entry is written, and kept only if the list advances: there is no branch to mispredict.
        moves.changes.resize(self.members.len(), (0, 0.0));
        let (mut n_changes, mut n_recruited) = (0, 0);
        for (&position, member) in self.positions.iter().zip(&self.members) {
            let variable = &mut variables[position];
            let moved = member.beta != variable.beta;
            moves.changes[n_changes] = (position, member.beta - variable.beta);
            n_changes += usize::from(moved);
            n_recruited += usize::from(moved & !variable.is_free());
            variable.beta = member.beta;
        }
        moves.changes.truncate(n_changes);
        moves.n_recruited = n_recruited;
    }
}

/// Chooses every free variable, and the bounded ones that are nearest to leaving their bound.
///
/// The free ones hold the boundary in place: without them, each pass would undo the last. Where
/// they are too many, those that moved most in the last pass do that job.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    chosen: Vec<bool>,
    risers: Vec<u64>,
    fallers: Vec<u64>,
}

impl Selector {
    /// Makes `set` the working set that follows the `last` pass.
    pub fn select(
        &mut self,
        variables: &[Variable],
        survey: Survey,
        last: &Moves,
        set: &mut WorkingSet,
    ) {
        let WorkingSet { positions, members } = set;
        positions.clear();
        members.clear();
        let (n, n_free) = (variables.len(), survey.n_free);
        let mut per_side = places_per_side(n, survey, last.n_recruited);
        // Choosing, and copying the chosen rows' block, costs more than sweeps of twice the length.
        if n <= 2 * (n_free + 2 * per_side + WIDTH) && n <= MAX_FREE {
            positions.extend(0..n);
            return members.extend_from_slice(variables);
        }

        self.chosen.clear();
        // Too many free variables for SMO still make a problem of their own, if it is far smaller.
        if n_free <= MAX_FREE || 2 * (n_free + 2 * per_side) <= n {
            self.chosen.extend(variables.iter().map(Variable::is_free));
        } else {
            per_side = (MAX_FREE - self.choose_largest_moves(variables, last)) / 2;
        }
        self.choose_violators(variables, survey.bias(), per_side);
        // A sample of violators may hold no pair that is far enough apart for the pass to take a step.
        for position in survey.extremes {
            self.chosen[position] = true;
        }

        positions.resize(n, 0);
        let mut n_chosen = 0;
        for (position, &chosen) in self.chosen.iter().enumerate() {
            positions[n_chosen] = position;
            n_chosen += usize::from(chosen);
        }
        positions.truncate(n_chosen);
        members.extend(positions.iter().map(|&position| variables[position]));
    }

    /// Returns how many it chose.
    fn choose_largest_moves(&mut self, variables: &[Variable], last: &Moves) -> usize {
        let mut moves = last.changes.clone();
        moves.retain(|&(position, _)| variables[position].is_free());
        moves.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        self.chosen.resize(variables.len(), false);
        moves.truncate(MAX_FREE / 2);
        for &(position, _) in &moves {
            self.chosen[position] = true;
        }
        moves.len()
    }

    /// Adds the `per_side` others that most want to rise, and those that most want to fall.
    fn choose_violators(&mut self, variables: &[Variable], bias: f64, per_side: usize) {
        self.risers.resize(variables.len(), 0);
        self.fallers.resize(variables.len(), 0);
        let (mut n_risers, mut n_fallers) = (0, 0);
        for (position, (variable, &chosen)) in variables.iter().zip(&self.chosen).enumerate() {
            let excess = (variable.gradient - bias) as f32;
            self.risers[n_risers] = rank(excess, position);
            self.fallers[n_fallers] = rank(-excess, position);
            n_risers += usize::from(variable.may_rise() & !chosen);
            n_fallers += usize::from(variable.may_fall() & !chosen);
        }
        for ranks in [&mut self.risers[..n_risers], &mut self.fallers[..n_fallers]] {
            if ranks.len() > per_side {
                ranks.select_nth_unstable(per_side);
            }
            for &rank in ranks.iter().take(per_side) {
                self.chosen[(rank as u32).reverse_bits() as usize] = true;
            }
        }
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
