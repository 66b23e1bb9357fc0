//! What reading did to a file, for the user to check.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

use crate::Merge;
use crate::columns::Keys;
use crate::error::{USUALLY_LISTED, counted, listed, listed_up_to, quoted};

/// What was done with each column, and everything that was filled in, merged or passed over.
///
/// It displays as a few lines for a terminal, with long lists of columns cut short unless the
/// format is `{:#}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Every column of the file, in its order.
    pub columns: Vec<ColumnReport>,
    /// Spellings of a class or category that were taken as one.
    pub merges: Vec<Merge>,
    /// Anything else that was decided, a line each.
    pub notes: Vec<String>,
    /// Signs that a result may be wrong, a line each. Displaying the report leaves them out.
    pub warnings: Vec<String>,
}

/// What was done with one column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnReport {
    /// Its name, or its number from 1 if it has none.
    pub name: String,
    /// What it was taken for.
    pub role: Role,
    /// Missing cells, which got the training median or the most frequent category.
    pub n_imputed: usize,
    /// Cells with a category that training did not have, which count as none of the known ones.
    pub n_unknown: usize,
}

/// What a column was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// One feature.
    Number,
    /// One feature of 0 or 1 for each category.
    Category,
    /// The classes.
    Label,
    /// The rows' ids.
    Id,
    /// The rows' samples.
    Sample,
    /// The groups of rows that a split keeps together.
    Group,
    /// Nothing.
    LeftOut(Reason),
}

/// Why a column is not a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The user said so.
    Ignored,
    /// It names rows, or groups of them.
    Identifier,
    /// It numbers the rows.
    RowCounter,
    /// It holds dates or times.
    Date,
    /// It holds file names or addresses.
    FileName,
    /// It says where in the frame an object was.
    Position,
    /// It says where a sample was taken.
    Place,
    /// It describes the sample or the instrument.
    Metadata,
    /// It is part of an annotation.
    Annotation,
    /// It is the label under another name.
    RepeatsLabel,
    /// It holds another model's predictions or probabilities.
    ModelOutput,
    /// It has one value throughout each sample.
    FixedBySample,
    /// Its words are too many or too long to be categories.
    FreeText,
    /// Every row has the same word.
    OneWord,
    /// It has no values.
    Empty,
    /// The header gives it no name.
    Unnamed,
    /// The model was trained without it.
    NotInModel,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Ignored => "as asked",
            Self::Identifier => "identifier",
            Self::RowCounter => "row counter",
            Self::Date => "date or time",
            Self::FileName => "file name",
            Self::Position => "position in the frame",
            Self::Place => "place or depth",
            Self::Metadata => "not a measurement",
            Self::Annotation => "annotation",
            Self::RepeatsLabel => "repeats the label",
            Self::ModelOutput => "another model's output",
            Self::FixedBySample => "the same throughout a sample",
            Self::FreeText => "free text",
            Self::OneWord => "one word throughout",
            Self::Empty => "empty",
            Self::Unnamed => "no name",
            Self::NotInModel => "not in the model",
        })
    }
}

impl Role {
    /// Whether the column became features.
    pub fn is_feature(self) -> bool {
        matches!(self, Self::Number | Self::Category)
    }
}

impl ColumnReport {
    pub(crate) fn new(name: String, role: Role) -> Self {
        Self {
            name,
            role,
            n_imputed: 0,
            n_unknown: 0,
        }
    }
}

impl Report {
    /// The names of the columns that became features.
    pub fn used(&self) -> impl Iterator<Item = &str> {
        self.names(|column| column.role.is_feature())
    }

    /// The number of missing cells that were filled in.
    pub fn n_imputed(&self) -> usize {
        self.columns.iter().map(|column| column.n_imputed).sum()
    }

    /// Gives the columns that turned out to be `keys` their roles.
    pub(crate) fn assign(&mut self, keys: &Keys) {
        for (at, column) in self.columns.iter_mut().enumerate() {
            if let (Role::LeftOut(_), Some(role)) = (column.role, keys.role(at)) {
                column.role = role;
            }
        }
    }

    fn names(&self, test: impl Fn(&ColumnReport) -> bool) -> impl Iterator<Item = &str> {
        self.columns
            .iter()
            .filter(move |column| test(column))
            .map(|column| column.name.as_str())
    }

    pub(crate) fn left_out(&self, shown: usize) -> Vec<String> {
        let mut by_reason = IndexMap::<Reason, Vec<&str>>::new();
        for column in &self.columns {
            if let Role::LeftOut(reason) = column.role {
                by_reason.entry(reason).or_default().push(&column.name);
            }
        }
        by_reason
            .into_iter()
            .map(|(reason, names)| format!("left out ({reason}): {}", listed_up_to(names, shown)))
            .collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = if f.alternate() {
            usize::MAX
        } else {
            USUALLY_LISTED
        };
        let mut lines = Vec::new();
        if let n_used @ 1.. = self.used().count() {
            let names = listed_up_to(self.used(), shown);
            lines.push(format!("used {}: {names}", counted(n_used, "column")));
        }
        for (role, title) in [
            (Role::Category, "as categories"),
            (Role::Label, "label"),
            (Role::Id, "id"),
            (Role::Sample, "sample"),
            (Role::Group, "group"),
        ] {
            let names = listed(self.names(|column| column.role == role));
            lines.extend((!names.is_empty()).then(|| format!("{title}: {names}")));
        }
        lines.extend(self.left_out(shown));
        if self.n_imputed() > 0 {
            let names = listed(self.names(|column| column.n_imputed > 0));
            lines.push(format!(
                "imputed {} in {names}",
                counted(self.n_imputed(), "missing cell")
            ));
        }
        for column in self.columns.iter().filter(|column| column.n_unknown > 0) {
            lines.push(format!(
                "{} has {} with a category that the model does not know",
                quoted(&column.name),
                counted(column.n_unknown, "cell")
            ));
        }
        for Merge {
            column,
            name,
            spellings,
        } in &self.merges
        {
            let spellings = listed(spellings.iter().map(String::as_str));
            lines.push(format!(
                "merged {spellings} into {} in {}",
                quoted(name),
                quoted(column)
            ));
        }
        lines.extend(self.notes.iter().cloned());
        f.write_str(&lines.join("\n"))
    }
}
