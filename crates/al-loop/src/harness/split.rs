//! Dividing labelled rows into a pool and a held-out set.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::error::{check_count, check_positive};
use crate::{ClassId, Error, Folds, Result};

/// Which rows measure accuracy, and so are hidden from the loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HeldOut {
    /// This many rows, drawn anew in each trial whatever their class.
    Random(usize),
    /// Whole groups, drawn anew in each trial, with as many rows as fit into `size`.
    Groups {
        /// The most rows to hold out.
        size: usize,
        /// A number for each row, such as from [`joint_groups`](crate::joint_groups).
        groups: Vec<usize>,
    },
    /// The same number from every class, drawn anew in each trial.
    PerClass {
        /// Rows of each class.
        size: usize,
        /// Rows that always stay in the pool, such as those that settings were tuned on.
        except: Vec<usize>,
    },
    /// The last so many rows, in every trial: a fixed test set, appended to the pool.
    Last(usize),
}

/// One trial's division of the rows, as indices into the experiment's data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows that may be labelled. They are shuffled, because ties go to the lowest row, and
    /// in a file sorted by class that would favour one class.
    pub pool: Vec<usize>,
    /// The rows that measure accuracy.
    pub held_out: Vec<usize>,
}

impl HeldOut {
    /// Divides rows with these true `classes`, leaving at least one row on each side.
    pub fn split(&self, classes: &[ClassId], rng: &mut impl Rng) -> Result<Split> {
        let n_rows = classes.len();
        let check_size = |asked: usize| {
            check_positive("number of held-out rows", asked)?;
            let available = n_rows.saturating_sub(1);
            if asked <= available {
                Ok(asked)
            } else {
                Err(Error::HeldOutSize { asked, available })
            }
        };
        let held_out = match self {
            &Self::Random(size) => {
                rand::seq::index::sample(rng, n_rows, check_size(size)?).into_vec()
            }
            Self::Groups { size, groups } => {
                check_count("group numbers", groups.len(), n_rows)?;
                draw_groups(groups, check_size(*size)?, rng)?
            }
            &Self::Last(size) => (n_rows - check_size(size)?..n_rows).collect(),
            Self::PerClass { size, except } => {
                let sizes = BTreeSet::from_iter(classes)
                    .into_iter()
                    .map(|&class| (class, *size));
                let rows = draw_per_class(classes, except, sizes, rng)?;
                check_size(rows.len())?;
                rows
            }
        };
        let mut pool = rows_except(n_rows, &held_out);
        pool.shuffle(rng);
        Ok(Split { pool, held_out })
    }
}

/// Takes groups in random order, passing over each that would make more than `size` rows.
fn draw_groups(groups: &[usize], size: usize, rng: &mut impl Rng) -> Result<Vec<usize>> {
    let by_group = Folds::from_numbers(groups);
    let mut members = Vec::from_iter((0..by_group.n_folds()).map(|group| by_group.held_out(group)));
    members.shuffle(rng);
    let mut drawn = Vec::new();
    for rows in &members {
        if drawn.len() + rows.len() <= size {
            drawn.extend_from_slice(rows);
        }
    }
    match members.iter().map(|rows| rows.len()).min() {
        _ if members.len() < 2 => Err(Error::OneGroup),
        Some(smallest) if smallest > size => Err(Error::GroupSize {
            asked: size,
            smallest,
        }),
        _ => Ok(drawn),
    }
}

/// Draws the given number of rows from each class in `sizes`, avoiding the rows in `except`.
pub(super) fn draw_per_class(
    classes: &[ClassId],
    except: &[usize],
    sizes: impl Iterator<Item = (ClassId, usize)>,
    rng: &mut impl Rng,
) -> Result<Vec<usize>> {
    let mut members: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for row in rows_except(classes.len(), except) {
        members.entry(classes[row]).or_default().push(row);
    }
    let mut drawn = Vec::new();
    for (class, asked) in sizes {
        let rows = members.remove(&class).unwrap_or_default();
        let available = rows.len();
        if asked > available {
            return Err(Error::ClassSize {
                class,
                asked,
                available,
            });
        }
        drawn.extend(rows.choose_multiple(rng, asked));
    }
    Ok(drawn)
}

fn rows_except(n_rows: usize, except: &[usize]) -> Vec<usize> {
    let mut is_kept = vec![true; n_rows];
    for &row in except.iter().filter(|&&row| row < n_rows) {
        is_kept[row] = false;
    }
    (0..n_rows).filter(|&row| is_kept[row]).collect()
}
