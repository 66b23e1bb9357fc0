//! Finds the columns that hold the labels and the ids.

use std::collections::HashSet;

use super::{Content, Roles, names};
use crate::ecotaxa::{CATEGORY_COLUMN, ID_COLUMN};
use crate::error::{Fault, Result, listed};
use crate::format::{LIBSVM_LABEL_COLUMN, Naming};
use crate::{Label, Reason};

impl Roles<'_> {
    /// The column that the user names, or else the only one that looks like a label.
    pub fn find_label(&self) -> Result<Option<usize>> {
        if let Label::Column(name) = &self.options.label {
            if self.outline.naming == Naming::Index && name != LIBSVM_LABEL_COLUMN {
                return Err(Fault::new(
                    "a LIBSVM file's labels are at the start of each row; leave --label out",
                ));
            }
            return self.directory.find(name).map(Some);
        }
        match self.label_candidates()?[..] {
            [only] => Ok(Some(only)),
            [] if self.options.label == Label::IfPresent => Ok(None),
            [] => Err(Fault::new(self.why_no_label())),
            ref several => Err(Fault::new(format!(
                "the label could be any of the columns {}; pass --label with one of them",
                self.titles(several)
            ))),
        }
    }

    fn label_candidates(&self) -> Result<Vec<usize>> {
        if self.is_ecotaxa {
            return Ok(Vec::from_iter(self.directory.get(CATEGORY_COLUMN)?));
        }
        let names = &self.outline.names;
        if self.outline.naming == Naming::Position {
            let worded = self.worded_columns();
            let are_at_the_ends = worded.iter().all(|&at| at == 0 || at + 1 == names.len());
            return Ok(if are_at_the_ends { worded } else { Vec::new() });
        }
        let called = |wanted: &[&str]| -> Vec<_> {
            let is_wanted = |&at: &usize| wanted.contains(&&*names::words(&names[at]).join(" "));
            self.open_columns().filter(is_wanted).collect()
        };
        let ours = called(&names::LABELS[..1]);
        Ok(if ours.is_empty() {
            called(&names::LABELS)
        } else {
            ours
        })
    }

    fn why_no_label(&self) -> String {
        if self.is_ecotaxa {
            return format!(
                "there is no column `{CATEGORY_COLUMN}`; export the annotations too, or pass --label"
            );
        }
        if self.outline.naming == Naming::Position {
            return format!(
                "the file has no header to name a label column; \
                pass --label with its number, from 1 to {}",
                self.outline.names.len()
            );
        }
        let problem = "no column is called `label` or `class`; \
            pass --label with the label column's name";
        match &self.worded_columns()[..] {
            [] => problem.to_owned(),
            worded => format!("{problem}, perhaps {}", self.titles(worded)),
        }
    }

    /// The column that the user names, or one called `id`, or a first column that names each row.
    pub fn find_id(&self, label: Option<usize>) -> Result<Option<usize>> {
        if let Some(name) = &self.options.id {
            let id = self.directory.find(name)?;
            if Some(id) == label {
                let fault = Fault::new("it cannot be both the id and the label");
                return Err(fault.in_column(&self.outline.title(id)));
            }
            return Ok(Some(id));
        }
        if self.outline.naming != Naming::Header {
            return Ok(None);
        }
        let called = self
            .directory
            .get(if self.is_ecotaxa { ID_COLUMN } else { "id" })?;
        let found = called.or_else(|| self.first_column_names_rows().then_some(0));
        Ok(found.filter(|&id| Some(id) != label && self.open_columns().any(|open| open == id)))
    }

    fn first_column_names_rows(&self) -> bool {
        let is_id = match self
            .outline
            .names
            .first()
            .and_then(|name| names::reason(name))
        {
            Some(Reason::Identifier) => true,
            // An index of numbers is no better than the row's own number.
            Some(Reason::Unnamed) => self.sample_content(0) != Content::Numbers,
            _ => false,
        };
        let mut seen = HashSet::new();
        is_id
            && self
                .outline
                .cells(0)
                .all(|cell| !cell.is_empty() && seen.insert(cell))
    }

    /// The columns about which the user said nothing.
    fn open_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.outline.names.len())
            .filter(|column| !self.ignored.contains(column) && !self.insisted.contains(column))
    }

    /// Columns whose first rows are a few words, or one, as in a file sorted by class.
    fn worded_columns(&self) -> Vec<usize> {
        let is_worded = |&column: &usize| {
            matches!(
                self.sample_content(column),
                Content::Categories | Content::Other(Reason::OneWord)
            )
        };
        self.open_columns().filter(is_worded).collect()
    }

    fn titles(&self, columns: &[usize]) -> String {
        let titles: Vec<_> = columns.iter().map(|&at| self.outline.title(at)).collect();
        listed(titles.iter().map(String::as_str))
    }
}
