//! Shrinking: which variables the next pass of SMO may move.

use crate::dual::Variable;

/// Free variables beyond this many compete for a place like any other, to bound a pass's block.
const MAX_FREE: usize = 4096;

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
    pub fn select(&mut self, variables: &[Variable], n_recruited: usize) -> Vec<usize> {
        let n_free = variables.iter().filter(|v| v.is_free()).count();
        let keep_free = n_free <= MAX_FREE;
        let per_side = if keep_free {
            let wanted = (n_recruited as f64).max(0.25 * n_free as f64) as usize;
            let size = (n_free + 2 * wanted.clamp(32, 512)).next_multiple_of(al_simd::WIDTH);
            (size - n_free) / 2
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
            self.risers[n_risers] = rank(-variable.gradient, position);
            self.fallers[n_fallers] = rank(variable.gradient, position);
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

/// An integer that sorts as `value` does, and holds `position`.
///
/// On a cold start all gradients of a class tie. Reversing the position's bits then spreads the
/// choice evenly over the rows, however the file was sorted.
fn rank(value: f64, position: usize) -> u64 {
    let bits = (value as f32).to_bits();
    let ordered = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
    u64::from(ordered) << 32 | u64::from((position as u32).reverse_bits())
}
