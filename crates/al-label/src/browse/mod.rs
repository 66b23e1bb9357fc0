//! Objects that a person asks to see, and that the loop has not asked about.
//!
//! A [`Survey`] sorts the pool by predicted class, and [`Browse`] takes a page from it. A [`Search`]
//! needs no survey: it fits a small classifier of its own to what is sought.

mod likeness;
mod novelty;
mod pages;
mod relatives;
mod search;
mod survey;

pub(crate) use likeness::chain;
pub use pages::{Browse, Order};
pub use search::{Search, Sought};
pub use survey::{Pile, Survey};

use al_data::listed;
use al_loop::{ClassId, RowId};

use crate::error::refuse;
use crate::store::Desk;
use crate::{Project, Remedy, Result};

/// As many objects as EcoTaxa shows. Comparing those of a page takes time with the square of this.
const MAX_SIZE: usize = 1000;

impl Project {
    /// The names of the pool's samples, in alphabetical order.
    pub fn sample_names(&self) -> Vec<&str> {
        let mut names = self.pool().sample_names();
        names.retain(|name| !name.is_empty());
        names.sort_unstable();
        names
    }

    /// The rows of `sample`, or of the whole pool, that `desk` may be shown.
    fn candidates(
        &self,
        desk: &Desk,
        sample: Option<&str>,
        takes_over: bool,
    ) -> Result<Vec<RowId>> {
        let mut rows = self.unclaimed(desk, takes_over);
        if let Some(name) = sample {
            match self.sample_names() {
                names if names.contains(&name) => {}
                names if names.is_empty() => refuse!("the pool is not divided into samples"),
                names => refuse!("there is no sample {name:?} among {}", listed(names)),
            }
            rows.retain(|&row| self.pool().sample(row) == sample);
        }
        Ok(rows)
    }

    pub(crate) fn class_called(&self, name: &str) -> Result<ClassId> {
        match self.state().classes.find(name) {
            Some(class) => Ok(class),
            None => refuse!(Remedy::ListClasses => "there is no class called {name:?}"),
        }
    }
}

fn check_size(size: usize) -> Result<()> {
    if !(1..=MAX_SIZE).contains(&size) {
        refuse!("a page or a search gives 1 to {MAX_SIZE} objects at a time, not {size}");
    }
    Ok(())
}

/// Up to `n` of `items`, evenly spaced.
fn spread<T: Copy>(items: &[T], n: usize) -> Vec<T> {
    let n = n.min(items.len());
    (0..n).map(|at| items[at * items.len() / n]).collect()
}

/// The `n` items with the lowest keys, by rising key. Of equals, the earlier comes first.
fn lowest<T>(keyed: impl Iterator<Item = (f64, T)>, n: usize) -> Vec<T> {
    let mut keyed = Vec::from_iter(keyed.enumerate());
    let by_key = |(a_place, (a, _)): &(usize, (f64, T)), (b_place, (b, _)): &(usize, (f64, T))| {
        a.total_cmp(b).then(a_place.cmp(b_place))
    };
    if n < keyed.len() {
        keyed.select_nth_unstable_by(n, by_key);
        keyed.truncate(n);
    }
    keyed.sort_unstable_by(by_key);
    keyed.into_iter().map(|(_, (_, item))| item).collect()
}
