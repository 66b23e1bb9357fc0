//! Sequential minimal optimisation on a working set.

use al_simd::{Block, Columns, WIDTH, checkpoint, level};
use fearless_simd::{Simd, dispatch};

use crate::cache::RowCache;
use crate::dual::Variable;
use crate::gram::{Gram, gather};
use crate::sweeps::Sweeps;
use crate::working_set::WorkingSet;

/// Once a pass has proved slow, each step overshoots by this factor, as in successive
/// over-relaxation. That saves a fifth of the steps where `C` is large.
const OVERSHOOT: f64 = 1.4;

/// SMO's working space: the working set's own small block of the kernel matrix, filled on demand.
#[derive(Clone, Debug, Default)]
pub struct Smo {
    sweeps: Sweeps,
    cache: RowCache,
    columns: Columns,
    /// Whether the working set is everything and the whole matrix is kept, so that its rows will do.
    borrows_rows: bool,
}

/// When a pass ends.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub gap: f64,
    pub max_steps: u64,
}

impl Smo {
    /// Optimises the members of `set`, and returns the number of steps taken.
    ///
    /// Their gradients are left as they were: the caller updates all of them, in `f64`.
    pub fn run(
        &mut self,
        gram: &mut Gram,
        set: &mut WorkingSet,
        goal: Goal,
        cache_bytes: usize,
    ) -> u64 {
        let WorkingSet { positions, members } = &*set;
        self.borrows_rows = gram.keeps_rows() && members.len() == gram.diagonal().len();
        if !gram.keeps_rows() {
            let rows = members.iter().map(|member| member.row);
            gram.points().pack(rows, &mut self.columns);
        }
        if !self.borrows_rows {
            let row_blocks = members.len().div_ceil(WIDTH);
            // A step needs two rows at once.
            let capacity = RowCache::rows_within(cache_bytes, row_blocks).max(2);
            self.cache.reset(members.len(), row_blocks, capacity);
        }

        // Only differences of gradients matter, and `f32` resolves them best around zero.
        let free = members.iter().find(|member| member.is_free());
        let origin = free.map_or(0.0, |member| member.gradient);
        let gradients = members.iter().map(|v| (v.gradient - origin) as f32);
        let diagonal = positions.iter().map(|&position| gram.diagonal()[position]);
        self.sweeps.reset(gradients.zip(diagonal));
        for (index, member) in members.iter().enumerate() {
            self.sweeps
                .set_freedom(index, member.may_rise(), member.may_fall());
        }
        dispatch!(level(), simd => self.take_steps(simd, gram, set, goal))
    }

    #[inline(always)]
    fn take_steps<S: Simd>(
        &mut self,
        simd: S,
        gram: &mut Gram,
        set: &mut WorkingSet,
        goal: Goal,
    ) -> u64 {
        let gap = goal.gap as f32;
        let n_plain_steps = set.members.len() as u64 / 4 + 8;
        let mut highest = self.sweeps.highest(simd);
        // Any variable far enough below the highest proves that the goal is not yet met.
        let mut witness = 0;
        for n_steps in 0..goal.max_steps {
            if n_steps % 1024 == 1023 {
                checkpoint();
            }
            let Some(i) = highest else { return n_steps };
            self.load(i, gram, set);
            let mut j = self.sweeps.partner(simd, i, self.row(i, gram));
            let slope = self.sweeps.slope(i, j);
            if slope < gap {
                if self.sweeps.slope(i, witness) < gap {
                    witness = self.sweeps.lowest(simd).unwrap_or(i);
                    if self.sweeps.slope(i, witness) < gap {
                        return n_steps;
                    }
                }
                // So small a slope may be rounding alone.
                if slope < gap / 16.0 {
                    j = witness;
                }
            }
            self.load(j, gram, set);
            self.load(i, gram, set);

            let factor = if n_steps < n_plain_steps {
                1.0
            } else {
                OVERSHOOT
            };
            let wanted = factor * self.sweeps.newton_step(i, j, self.row(i, gram));
            let [rising, falling] = set
                .members
                .get_disjoint_mut([i, j])
                .expect("their gradients differ");
            let step = transfer(wanted, rising, falling);
            self.sweeps
                .set_freedom(i, rising.may_rise(), rising.may_fall());
            self.sweeps
                .set_freedom(j, falling.may_rise(), falling.may_fall());
            let rows = if self.borrows_rows {
                gram.cache()
            } else {
                &self.cache
            };
            highest = self
                .sweeps
                .advance(simd, step as f32, rows.row(i), rows.row(j));
        }
        goal.max_steps
    }

    #[inline(always)]
    fn rows<'a>(&'a self, gram: &'a Gram) -> &'a RowCache {
        if self.borrows_rows {
            gram.cache()
        } else {
            &self.cache
        }
    }

    #[inline(always)]
    fn row<'a>(&'a self, index: usize, gram: &'a Gram) -> &'a [Block] {
        self.rows(gram).row(index)
    }

    #[inline(always)]
    fn load(&mut self, index: usize, gram: &mut Gram, set: &WorkingSet) {
        if !self.rows(gram).contains(index) {
            self.load_missing(index, gram, set);
        }
    }

    #[inline(never)]
    fn load_missing(&mut self, index: usize, gram: &mut Gram, set: &WorkingSet) {
        let gradient = self.sweeps.gradient();
        if !gram.keeps_rows() {
            // The rows that a step needs must not push one another out.
            let size = gram.batch_size().min(self.cache.capacity() / 3);
            let batch = likely_needed(index, size, set, gradient, |index| {
                self.cache.contains(index)
            });
            let rows = batch.iter().map(|&index| set.members[index].row);
            return gram
                .points()
                .queries(rows)
                .evaluate(&self.columns, self.cache.insert(&batch));
        }
        let position = set.positions[index];
        let is_cached = |index: usize| gram.cache().contains(set.positions[index]);
        if !is_cached(index) {
            let mut batch = likely_needed(index, gram.batch_size(), set, gradient, is_cached);
            batch
                .iter_mut()
                .for_each(|index| *index = set.positions[*index]);
            gram.fetch(&batch);
        }
        if !self.borrows_rows {
            let full_row = Block::flatten(gram.cache().row(position));
            gather(full_row, &set.positions, self.cache.insert(&[index]));
        }
    }
}

/// Moves as much of `wanted` from `falling` to `rising` as their bounds allow, and says how much.
#[inline(always)]
fn transfer(wanted: f64, rising: &mut Variable, falling: &mut Variable) -> f64 {
    let (headroom, legroom) = (rising.upper() - rising.beta, falling.beta - falling.lower());
    if wanted < headroom && wanted < legroom {
        rising.beta += wanted;
        falling.beta -= wanted;
        return wanted;
    }
    // A variable that reaches its bound must land on it exactly, or it would count as free.
    let step = headroom.min(legroom);
    rising.beta = if step == headroom {
        rising.upper()
    } else {
        rising.beta + step
    };
    falling.beta = if step == legroom {
        falling.lower()
    } else {
        falling.beta - step
    };
    step
}

/// Up to `size` members: `needed`, and those not yet cached that are most likely to be needed next.
fn likely_needed(
    needed: usize,
    size: usize,
    WorkingSet { members, .. }: &WorkingSet,
    gradient: &[f32],
    is_cached: impl Fn(usize) -> bool,
) -> Vec<usize> {
    if size <= 1 {
        return vec![needed];
    }
    let free = || (0..members.len()).filter(|&index| members[index].is_free());
    let bias = free().map(|index| gradient[index]).sum::<f32>() / free().count().max(1) as f32;
    let urgency = |index: usize| {
        let excess = gradient[index] - bias;
        match (members[index].may_rise(), members[index].may_fall()) {
            // A free variable is nearly sure to move.
            (true, true) => 1.0 + excess.abs(),
            (true, false) => excess,
            (false, _) => -excess,
        }
    };
    let others = (0..members.len()).filter(|&index| index != needed && !is_cached(index));
    let mut others: Vec<(f32, usize)> = others.map(|index| (urgency(index), index)).collect();
    if others.len() >= size {
        others.select_nth_unstable_by(size - 1, |a, b| b.0.total_cmp(&a.0));
    }
    let others = others.into_iter().map(|(_, index)| index);
    [needed].into_iter().chain(others).take(size).collect()
}
