//! The rows that must stay on one side of a split.

use al_data::Table;
use al_loop::{Folds, joint_groups, originals};
use ndarray::ArrayView2;

use crate::Result;

/// A drawn test set has a quarter of the rows, up to this many.
const USUAL_TEST_ROWS: usize = 2000;

/// Sets of rows that are held out together: those of a group, and copies of one another.
pub(super) struct Blocks {
    /// The number of each row's block.
    pub of_rows: Vec<usize>,
    pub has_copies: bool,
    /// Ascending.
    sizes: Vec<usize>,
}

impl Blocks {
    pub fn of(table: &Table) -> Self {
        let originals = originals(table.features.view());
        let groups = Vec::from_iter(table.groups.iter().map(|groups| &groups.of_rows[..]));
        let of_rows = joint_groups(&originals, &groups);
        let blocks = Folds::from_numbers(&of_rows);
        let mut sizes = Vec::from_iter((0..blocks.n_folds()).map(|at| blocks.held_out(at).len()));
        sizes.sort_unstable();
        Self {
            of_rows,
            has_copies: originals
                .into_iter()
                .enumerate()
                .any(|(row, first)| row != first),
            sizes,
        }
    }

    /// The usual size, or more if a block would not fit into that and so would never be tested on.
    /// A block of over half the rows always stays in the pool.
    pub fn usual_test_size(&self) -> usize {
        let n_rows = self.of_rows.len();
        let largest = self.sizes.iter().rfind(|&&size| size <= n_rows / 2);
        (n_rows / 4)
            .clamp(1, USUAL_TEST_ROWS)
            .max(*largest.unwrap_or(&1))
    }

    /// Fails, before a folder is claimed for them, if no trial could hold out up to `size` rows.
    pub fn check(&self, size: usize) -> Result<()> {
        match self.sizes[..] {
            [] | [_] => Err(al_loop::Error::OneGroup.into()),
            [smallest, ..] if smallest > size => Err(al_loop::Error::GroupSize {
                asked: size,
                smallest,
            }
            .into()),
            _ => Ok(()),
        }
    }
}

/// How many rows of `features` after the first `pool_size` are copies of one of those.
pub(super) fn n_copies_in_test(features: ArrayView2<f32>, pool_size: usize) -> usize {
    let of_test = originals(features).into_iter().skip(pool_size);
    of_test.filter(|&original| original < pool_size).count()
}
