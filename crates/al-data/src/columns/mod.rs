//! Decides each column's role from the user's choices, its name and its first rows.

mod keys;
mod names;
mod values;

use std::collections::HashSet;

use indexmap::IndexMap;

pub(crate) use self::names::{Directory, is_telling_name, name_key};
pub(crate) use self::values::{Content, category_key, is_row_counter, judge};
use crate::error::{Fault, Result, quoted};
use crate::format::{Naming, Outline};
use crate::limits::MAX_CATEGORIES;
use crate::number::is_missing;
use crate::{ReadOptions, Reason, ecotaxa};

/// What will be done with a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Label,
    Id,
    LeaveOut(Reason),
    /// Its first rows are numbers, so the rest must be.
    Numbers,
    Categories,
    /// It is read as text, and judged once all of it is known.
    Undecided,
}

/// The roles of one file's columns.
pub(crate) struct Roles<'a> {
    outline: &'a Outline,
    pub directory: Directory<'a>,
    pub is_ecotaxa: bool,
    options: &'a ReadOptions,
    ignored: HashSet<usize>,
    categorical: HashSet<usize>,
    /// Columns that the user wants as features.
    pub insisted: HashSet<usize>,
}

impl<'a> Roles<'a> {
    pub fn new(outline: &'a Outline, options: &'a ReadOptions) -> Result<Self> {
        let directory = Directory::new(outline);
        let find_all = |names: &[String]| {
            names
                .iter()
                .map(|name| directory.find(name))
                .collect::<Result<HashSet<_>>>()
        };
        let (ignored, categorical) = (
            find_all(&options.ignore_columns)?,
            find_all(&options.categorical_columns)?,
        );
        let insisted = &find_all(&options.use_columns)? | &categorical;
        if let Some(&both) = ignored.intersection(&insisted).min() {
            return Err(
                Fault::new("it cannot be both used and ignored").in_column(&outline.title(both))
            );
        }
        if outline.naming == Naming::Index && (!categorical.is_empty() || options.id.is_some()) {
            return Err(Fault::new(
                "LIBSVM features are numbers, and cannot be categories or ids",
            ));
        }
        let is_ecotaxa = ecotaxa::recognises(&outline.names);
        Ok(Self {
            outline,
            directory,
            is_ecotaxa,
            options,
            ignored,
            categorical,
            insisted,
        })
    }

    pub fn choose(&self, column: usize, label: Option<usize>, id: Option<usize>) -> Result<Choice> {
        let is_insisted = self.insisted.contains(&column);
        if is_insisted && [label, id].contains(&Some(column)) {
            return Err(Fault::new(format!(
                "{} is the label or the id, so it cannot be a feature too",
                quoted(&self.outline.title(column))
            )));
        }
        Ok(if Some(column) == label {
            Choice::Label
        } else if Some(column) == id {
            Choice::Id
        } else if self.ignored.contains(&column) {
            Choice::LeaveOut(Reason::Ignored)
        } else if self.categorical.contains(&column) {
            Choice::Categories
        } else if self.outline.has_only_numbers() {
            Choice::Numbers
        } else {
            let content = self.sample_content(column);
            match self.reason(column, content).filter(|_| !is_insisted) {
                Some(reason) => Choice::LeaveOut(reason),
                None if content == Content::Numbers && self.is_all_numbers(column) => {
                    Choice::Numbers
                }
                None => Choice::Undecided,
            }
        })
    }

    /// Why a column is no feature, as far as that is certain before all of it is read.
    fn reason(&self, column: usize, content: Content) -> Option<Reason> {
        let Outline {
            names, notation, ..
        } = self.outline;
        let cells = self.outline.cells(column);
        let has_fractions = || {
            cells
                .clone()
                .filter_map(|cell| notation.number(cell))
                .any(|value| value.fract() != 0.0)
        };
        let by_name = if self.is_ecotaxa {
            ecotaxa::reason(&names[column]).or_else(|| {
                names::reason(&names[column]).filter(|&reason| reason != Reason::Metadata)
            })
        } else {
            names::reason(&names[column])
        };
        let by_name = by_name.filter(|reason| match reason {
            // An inner diameter, an index of refraction, a count of comments.
            Reason::Identifier | Reason::RowCounter => {
                content != Content::Numbers || !has_fractions()
            }
            Reason::FreeText => content != Content::Numbers,
            _ => true,
        });
        by_name.or_else(|| match content {
            Content::Numbers => values::digits_reason(cells, column == 0 && self.starts_with_key()),
            Content::Other(reason) if values::n_levels(cells) > MAX_CATEGORIES => Some(reason),
            Content::Other(_) | Content::Categories => None,
        })
    }

    /// Whether the file has no header and begins each row with a long number, as UCI's ids are.
    pub fn starts_with_key(&self) -> bool {
        let is_long =
            |cell: &str| cell.len() >= 5 && cell.bytes().all(|byte| byte.is_ascii_digit());
        self.outline.naming == Naming::Position
            && !self.outline.sample.is_empty()
            && self.outline.cells(0).all(is_long)
    }

    /// Whether a column's name has a word such as `class` in it.
    pub fn is_named_like_a_label(&self, column: usize) -> bool {
        names::words(&self.outline.names[column])
            .iter()
            .any(|word| names::LABELS.contains(&word.as_str()))
    }

    fn is_all_numbers(&self, column: usize) -> bool {
        self.outline
            .cells(column)
            .all(|cell| self.outline.notation.number(cell).is_some() || is_missing(cell))
    }

    fn sample_content(&self, column: usize) -> Content {
        if self.is_all_numbers(column) && !self.outline.cells(column).all(is_missing) {
            return Content::Numbers;
        }
        let mut tally = IndexMap::new();
        self.outline
            .cells(column)
            .for_each(|cell| *tally.entry(cell).or_insert(0) += 1);
        judge(&Vec::from_iter(tally), self.outline.notation)
    }
}
