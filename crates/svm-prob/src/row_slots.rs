//! Which support vectors have their kernel values stored, and where.

use std::cmp::Reverse;

/// Rounds in which a row was not needed, after which its slot counts as abandoned.
const PATIENCE: u64 = 30;

/// A limited number of slots, given to the training rows that were needed most recently.
#[derive(Clone, Debug, Default)]
pub struct RowSlots {
    /// For each training row, the round in which it was last needed and its index in that round.
    rows: Vec<(u64, u32)>,
    /// The training row in each slot.
    holders: Vec<usize>,
    round: u64,
}

/// How one round comes by its kernel values.
#[derive(Debug, Default)]
pub struct Plan {
    /// Training rows whose kernel values must be computed.
    pub fresh: Vec<usize>,
    /// The slots in which to store the first of them afterwards.
    pub destinations: Vec<usize>,
    /// Slots in use before the round. [`RowSlots::index`] counts through them, then through `fresh`.
    pub n_stored: usize,
}

impl RowSlots {
    /// Empty slots for a training matrix of `n_rows` rows.
    pub fn new(n_rows: usize) -> Self {
        Self {
            rows: vec![(0, u32::MAX); n_rows],
            ..Self::default()
        }
    }

    /// Starts a round that needs `needed`, where a row may be named several times.
    pub fn plan(&mut self, needed: impl Iterator<Item = usize>) -> Plan {
        self.round += 1;
        let mut plan = Plan {
            n_stored: self.holders.len(),
            ..Plan::default()
        };
        for row in needed {
            let (round, index) = &mut self.rows[row];
            if *round != self.round && self.holders.get(*index as usize) != Some(&row) {
                *index = (plan.n_stored + plan.fresh.len()) as u32;
                plan.fresh.push(row);
            }
            *round = self.round;
        }
        plan
    }

    /// Where this round finds the kernel values of a needed row; valid until [`RowSlots::admit`].
    pub fn index(&self, row: usize) -> u32 {
        self.rows[row].1
    }

    /// Gives slots to the plan's fresh rows: abandoned ones, then empty ones, then those idle for
    /// longest. Reuse comes first, since values that lie close together are read faster.
    ///
    /// A row that this round needs is never pushed out. When a round needs more rows than there
    /// are slots, the same ones therefore stay, and are of use in the next round too.
    pub fn admit(&mut self, plan: &mut Plan, capacity: usize) {
        let idle_rounds = |slot: usize| self.round - self.rows[self.holders[slot]].0;
        let abandoned = (0..plan.n_stored).filter(|&slot| idle_rounds(slot) >= PATIENCE);
        let vacant = abandoned.chain(plan.n_stored..capacity);
        plan.destinations.extend(vacant.take(plan.fresh.len()));
        let n_homeless = plan.fresh.len() - plan.destinations.len();
        if n_homeless > 0 {
            let mut idle: Vec<usize> = (0..plan.n_stored)
                .filter(|&slot| (1..PATIENCE).contains(&idle_rounds(slot)))
                .collect();
            idle.sort_unstable_by_key(|&slot| Reverse(idle_rounds(slot)));
            plan.destinations.extend(idle.into_iter().take(n_homeless));
        }
        for (&row, &slot) in plan.fresh.iter().zip(&plan.destinations) {
            self.rows[row].1 = slot as u32;
            match self.holders.get_mut(slot) {
                Some(holder) => *holder = row,
                None => self.holders.push(row),
            }
        }
    }
}
