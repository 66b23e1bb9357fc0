//! Decides each column's role from the user's choices, its name and its first rows.

mod keys;
mod label;
mod values;

use std::collections::HashSet;

use indexmap::IndexMap;

pub(crate) use self::keys::{Candidates, Keys, Precedent};
pub(crate) use self::values::{Content, category_key, is_row_counter, judge};
use crate::directory::Directory;
use crate::ecotaxa::Merger;
use crate::error::{Fault, Result, quoted};
use crate::limits::MAX_CATEGORIES;
use crate::number::is_missing;
use crate::outline::{Naming, Outline};
use crate::programs::Names;
use crate::reader::Reader;
use crate::rows::{Plan, Slot};
use crate::{ReadOptions, Reason};

/// Nobody reads more of a row than this, and an embedding's text is several times its size.
const MAX_TYPED_NUMBERS: usize = 100;

/// What will be done with a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Label,
    LeaveOut(Reason),
    /// Its first rows are numbers, so the rest must be.
    Numbers,
    Categories,
    /// It is read as text, and judged once all of it is known.
    Undecided,
}

/// The roles of one file's columns.
pub(crate) struct Roles<'a> {
    pub outline: &'a Outline,
    pub directory: Directory<'a>,
    pub names: Names,
    pub options: &'a ReadOptions,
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
        let keys = [&options.id, &options.sample, &options.group];
        if outline.naming == Naming::Index && (!categorical.is_empty() || keys != [&None; 3]) {
            return Err(Fault::new(
                "LIBSVM features are numbers, and cannot be categories, ids, samples or groups",
            ));
        }
        Ok(Self {
            outline,
            directory,
            names: Names::new(&outline.names),
            options,
            ignored,
            categorical,
            insisted,
        })
    }

    /// What to do with a column, unless it turns out to be a key.
    pub fn choose(&self, column: usize, label: Option<usize>) -> Result<Choice> {
        let is_insisted = self.insisted.contains(&column);
        if is_insisted && label == Some(column) {
            return Err(Fault::new(format!(
                "{} is the label, so it cannot be a feature too",
                quoted(&self.outline.title(column))
            )));
        }
        Ok(if Some(column) == label {
            Choice::Label
        } else if self.ignored.contains(&column) {
            Choice::LeaveOut(Reason::Ignored)
        } else if column >= self.outline.width() {
            Choice::LeaveOut(Reason::Metadata)
        } else if self.categorical.contains(&column) {
            Choice::Categories
        } else if self.outline.has_only_numbers() {
            Choice::Numbers
        } else {
            let content = self.first_content(column);
            match self.reason(column, content).filter(|_| !is_insisted) {
                Some(reason) => Choice::LeaveOut(reason),
                None if content == Content::Numbers && self.is_all_numbers(column) => {
                    Choice::Numbers
                }
                None => Choice::Undecided,
            }
        })
    }

    /// Makes `plan` keep the text of every column that it does not read as numbers, and of the
    /// first of those if the user asks for that.
    pub fn keep_texts(&self, plan: &mut Plan) {
        if self.options.keeps_numbers_as_typed && !self.outline.has_only_numbers() {
            plan.n_typed = plan.n_numbers.min(MAX_TYPED_NUMBERS);
        }
        let first = if self.outline.has_only_numbers() {
            self.outline.width()
        } else {
            0
        };
        for column in first..self.outline.names.len() {
            if !matches!(plan.slots[column], Slot::Number(_)) {
                plan.keep_text(column);
            }
        }
    }

    /// The reader that follows `plan`, and merges an EcoTaxa object's rows.
    pub fn reader(&self, mut plan: Plan) -> Result<Reader> {
        let id = self.options.id.as_deref();
        let merges = self.names.is_ecotaxa && !self.outline.keeps_every_row;
        let merger = merges.then(|| Merger::new(&self.directory, id, &mut plan));
        let merger = merger.transpose()?;
        Ok(Reader { plan, merger })
    }

    /// Whether the user said nothing about using or ignoring a column.
    fn is_open(&self, column: usize) -> bool {
        !self.ignored.contains(&column) && !self.insisted.contains(&column)
    }

    fn has_fractions(&self, column: usize) -> bool {
        let mut numbers =
            (self.outline.cells(column)).filter_map(|cell| self.outline.notation.number(cell));
        numbers.any(|value| value.fract() != 0.0)
    }

    fn reason_by_name(&self, column: usize, content: Content) -> Option<Reason> {
        if self.outline.names[column].is_empty() {
            return Some(Reason::Unnamed);
        }
        self.names.reason(column).filter(|reason| match reason {
            // An inner diameter, an index of refraction, a count of comments.
            Reason::Identifier | Reason::RowCounter => {
                content != Content::Numbers || !self.has_fractions(column)
            }
            Reason::FreeText => content != Content::Numbers,
            _ => true,
        })
    }

    /// Why a column is no feature, as far as that is certain before all of it is read.
    fn reason(&self, column: usize, content: Content) -> Option<Reason> {
        let cells = self.outline.cells(column);
        let is_misnamed = || self.names.may_misuse_label(column) && self.names_images(column);
        let by_name = self.reason_by_name(column, content);
        let by_name = by_name.or_else(|| is_misnamed().then_some(Reason::Identifier));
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
            && !self.outline.first_rows.is_empty()
            && self.outline.cells(0).all(is_long)
    }

    fn is_all_numbers(&self, column: usize) -> bool {
        self.outline
            .cells(column)
            .all(|cell| self.outline.notation.number(cell).is_some() || is_missing(cell))
    }

    fn first_content(&self, column: usize) -> Content {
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
