//! Sequential minimal optimisation on a working set.

use al_simd::{Block, Columns, Sweeps};

use crate::cache::RowCache;
use crate::dual::Variable;
use crate::gram::{Gram, gather};

/// SMO's working space: the working set's own small block of the kernel matrix, filled on demand.
#[derive(Debug, Default)]
pub struct Smo {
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
    /// Optimises `members`, the variables at `positions`, and returns the number of steps taken.
    ///
    /// Their gradients are left as they were: the caller updates all of them, in `f64`.
    pub fn run(
        &mut self,
        gram: &mut Gram,
        positions: &[usize],
        members: &mut [Variable],
        goal: Goal,
        cache_bytes: usize,
    ) -> u64 {
        self.borrows_rows = gram.keeps_rows() && positions.len() == gram.diagonal().len();
        if !gram.keeps_rows() {
            gram.points()
                .pack(members.iter().map(|v| v.row), &mut self.columns);
        }
        let diagonal = Block::collect(
            positions.iter().map(|&position| gram.diagonal()[position]),
            1.0,
        );
        // A step needs two rows at once.
        let capacity = RowCache::rows_within(cache_bytes, diagonal.len()).max(2);
        self.cache.reset(
            members.len(),
            diagonal.len(),
            if self.borrows_rows { 0 } else { capacity },
        );

        // Only differences of gradients matter, and `f32` resolves them best around zero.
        let origin = members
            .iter()
            .find(|v| v.is_free())
            .map_or(0.0, |v| v.gradient);
        let mut sweeps = Sweeps::new(
            &members
                .iter()
                .map(|v| v.gradient - origin)
                .collect::<Vec<_>>(),
        );
        for (index, member) in members.iter().enumerate() {
            sweeps.set_freedom(index, member.may_rise(), member.may_fall());
        }

        let mut steepest = sweeps.steepest();
        for steps in 0..goal.max_steps {
            let Some(i) = steepest else { return steps };
            self.load(i, gram, positions, members, &sweeps);
            let partner = sweeps.partner(i, self.row(i, gram), &diagonal);
            let Some(partner) = partner.filter(|partner| f64::from(partner.gap) >= goal.gap) else {
                return steps;
            };
            let j = partner.index;
            self.load(j, gram, positions, members, &sweeps);
            self.load(i, gram, positions, members, &sweeps);

            let (headroom, legroom) = (
                members[i].upper() - members[i].beta,
                members[j].beta - members[j].lower(),
            );
            let step = sweeps
                .newton_step(i, j, self.row(i, gram), &diagonal)
                .min(headroom)
                .min(legroom);
            // A variable that reaches its bound must land on it exactly, or it would count as free.
            members[i].beta = if step == headroom {
                members[i].upper()
            } else {
                members[i].beta + step
            };
            members[j].beta = if step == legroom {
                members[j].lower()
            } else {
                members[j].beta - step
            };
            for index in [i, j] {
                sweeps.set_freedom(index, members[index].may_rise(), members[index].may_fall());
            }
            steepest = sweeps.advance(step as f32, self.row(i, gram), self.row(j, gram));
        }
        goal.max_steps
    }

    #[inline]
    fn row<'a>(&'a self, index: usize, gram: &'a Gram) -> &'a [Block] {
        if self.borrows_rows {
            gram.row(index)
        } else {
            self.cache.get(index)
        }
        .expect("the row was just loaded")
    }

    #[inline]
    fn load(
        &mut self,
        index: usize,
        gram: &mut Gram,
        positions: &[usize],
        members: &[Variable],
        sweeps: &Sweeps,
    ) {
        if self.cache.slot(index).is_some() {
            return;
        }
        if !gram.keeps_rows() {
            let queries = gram.points().queries([members[index].row].into_iter());
            return queries.evaluate(&self.columns, self.cache.insert(&[index]));
        }
        if gram.row(positions[index]).is_none() {
            gram.fetch(&likely_needed(
                index,
                gram,
                positions,
                members,
                sweeps.gradient(),
            ));
        }
        if !self.borrows_rows {
            let full_row = gram
                .row(positions[index])
                .expect("the row was just fetched");
            gather(
                Block::flatten(full_row),
                positions,
                self.cache.insert(&[index]),
            );
        }
    }
}

/// The position of member `needed`, and of the uncached members most likely to be needed next.
fn likely_needed(
    needed: usize,
    gram: &Gram,
    positions: &[usize],
    members: &[Variable],
    gradient: &[f32],
) -> Vec<usize> {
    let mut batch = vec![positions[needed]];
    let n_extra = gram.batch_size() - 1;
    if n_extra == 0 {
        return batch;
    }
    let free = || (0..members.len()).filter(|&index| members[index].is_free());
    let bias = free().map(|index| gradient[index]).sum::<f32>() / free().count().max(1) as f32;
    let mut candidates: Vec<(f32, usize)> = (0..members.len())
        .filter(|&index| index != needed && gram.row(positions[index]).is_none())
        .map(|index| {
            let excess = gradient[index] - bias;
            let violation = match (members[index].may_rise(), members[index].may_fall()) {
                (true, true) => f32::INFINITY,
                (true, false) => excess,
                (false, _) => -excess,
            };
            (violation, positions[index])
        })
        .collect();
    if candidates.len() > n_extra {
        candidates.select_nth_unstable_by(n_extra, |a, b| b.0.total_cmp(&a.0));
    }
    batch.extend(
        candidates
            .iter()
            .take(n_extra)
            .map(|&(_, position)| position),
    );
    batch
}
