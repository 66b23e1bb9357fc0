//! Choosing the first rows to label (Yuan et al., section 3.2).

use std::cmp::Ordering;

use ndarray::ArrayView1;

use crate::partition::Partition;

/// Every selector returns distinct row numbers, in the order chosen, and all the rows there are if
/// asked for more. Ties go to the lowest row.
impl Partition {
    /// Centre-based selection: the clusters take turns, and each takes the remaining row with the
    /// highest membership in it.
    ///
    /// At a low `m` many memberships round to 1. Among those, the row nearer its centre is first.
    pub fn select_centres(&self, n: usize) -> Vec<usize> {
        let memberships = self.memberships();
        let n = n.min(memberships.nrows());
        // Fewer than `n` rows are ever taken before a turn, so each cluster's best `n` suffice.
        let columns = memberships.columns().into_iter().take(n);
        let mut rankings: Vec<_> = columns
            .map(|column| {
                let column = column.to_vec();
                let by_membership = |a: usize, b: usize| {
                    let nearer = || self.nearest[a].total_cmp(&self.nearest[b]);
                    column[b].total_cmp(&column[a]).then_with(nearer)
                };
                first_rows((0..column.len()).collect(), n, by_membership).into_iter()
            })
            .collect();
        let mut taken = vec![false; memberships.nrows()];
        (0..rankings.len())
            .cycle()
            .take(n)
            .map(|cluster| {
                let row = rankings[cluster].find(|&row| !taken[row]);
                let row = row.expect("a ranking holds more rows than have been taken");
                taken[row] = true;
                row
            })
            .collect()
    }

    /// Border-based selection: the rows with the smallest gap between their two highest
    /// memberships.
    pub fn select_borders(&self, n: usize) -> Vec<usize> {
        self.select_hybrid(0, n)
    }

    /// Hybrid selection: `n_centres` rows as by [`Self::select_centres`], followed by `n_borders`
    /// of the others as by [`Self::select_borders`].
    pub fn select_hybrid(&self, n_centres: usize, n_borders: usize) -> Vec<usize> {
        let mut chosen = self.select_centres(n_centres);
        let gaps: Vec<f32> = self
            .memberships()
            .rows()
            .into_iter()
            .map(top_two_gap)
            .collect();
        let mut free = vec![true; gaps.len()];
        for &row in &chosen {
            free[row] = false;
        }
        let others = (0..gaps.len()).filter(|&row| free[row]).collect();
        chosen.extend(first_rows(others, n_borders, |a, b| {
            gaps[a].total_cmp(&gaps[b])
        }));
        chosen
    }
}

/// The paper's `T`.
fn top_two_gap(memberships: ArrayView1<f32>) -> f32 {
    let (first, second) = memberships.fold((0f32, 0f32), |(first, second), &u| {
        (first.max(u), second.max(first.min(u)))
    });
    first - second
}

/// The first `n` of `rows` under `order`, sorted, with ties to the lowest row.
fn first_rows(
    mut rows: Vec<usize>,
    n: usize,
    order: impl Fn(usize, usize) -> Ordering,
) -> Vec<usize> {
    let order = |a: &usize, b: &usize| order(*a, *b).then(a.cmp(b));
    if n < rows.len() {
        rows.select_nth_unstable_by(n, order);
        rows.truncate(n);
        rows.shrink_to_fit();
    }
    rows.sort_unstable_by(order);
    rows
}
