//! How a training file's columns became features, kept so that other files get the same ones.

use std::collections::HashSet;
use std::path::Path;

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::binding::{Binding, Wanted};
use crate::format::Naming;
use crate::limits::{MAX_CATEGORIES, MAX_COLUMNS};
use crate::{Batches, Error, ReadOptions, Table};

pub(crate) const VERSION: u32 = 1;

/// The columns that a model needs, with their categories and the values for missing cells.
///
/// It is stored with serde, and checked when it is loaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Schema(pub(crate) Stored);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub version: u32,
    pub naming: Naming,
    /// The training file's number of columns, used or not.
    pub width: usize,
    /// Whether that file had no header and began its rows with ids.
    pub starts_with_key: bool,
    pub label: Option<String>,
    pub id: Option<String>,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    /// The value of a missing cell: a number, or the index of a category.
    pub fill: f32,
    /// Empty for a column of numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
}

impl Column {
    pub fn n_features(&self) -> usize {
        self.categories.len().max(1)
    }
}

impl Schema {
    /// The number of columns in the feature matrix.
    pub fn n_features(&self) -> usize {
        self.0.columns.iter().map(Column::n_features).sum()
    }

    /// A name for each feature: its column's, or `column=category`.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |Column {
                         name, categories, ..
                     }: &Column| match categories.len() {
            0 => vec![name.clone()],
            _ => categories
                .iter()
                .map(|category| format!("{name}={category}"))
                .collect(),
        };
        self.0.columns.iter().flat_map(names).collect()
    }

    /// The names of the columns that the features come from.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.0.columns.iter().map(|column| column.name.as_str())
    }

    /// A row of unscaled features as text for a person: each column's number or category.
    ///
    /// # Panics
    /// If the row is shorter than [`n_features`](Self::n_features).
    pub fn cells<'a>(&'a self, row: ArrayView1<'a, f32>) -> impl Iterator<Item = String> {
        self.0.columns.iter().scan(0, move |next, column| {
            let first = std::mem::replace(next, *next + column.n_features());
            let category = (column.categories.iter().zip(first..)).find(|&(_, at)| row[at] == 1.0);
            Some(match category {
                None if column.categories.is_empty() => row[first].to_string(),
                _ => category.map_or_else(String::new, |(name, _)| name.clone()),
            })
        })
    }

    /// Reads a whole file into the features of this schema: a test set, or more of a pool.
    ///
    /// Columns match by name, in any order. The label and id columns are those of `options` or
    /// else, if the file has them, those of the training file; the lists of columns in `options`
    /// have no effect. See [`Table::align_classes`] to give the classes a model's indices.
    pub fn read(&self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, Error> {
        Table::read_as(self, path.as_ref(), options)
    }

    /// Like [`read`](Self::read), but a few megabytes at a time and without labels.
    pub fn batches(
        &self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Batches<'_>, Error> {
        Binding::open(self, path.as_ref(), options, Wanted::Features)
            .map(|binding| Batches::new(self, binding))
    }
}

impl From<Schema> for Stored {
    fn from(schema: Schema) -> Self {
        schema.0
    }
}

impl TryFrom<Stored> for Schema {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        if stored.version != VERSION {
            return Err(format!(
                "the columns are stored in version {}, but this program reads version {VERSION}",
                stored.version
            ));
        }
        let schema = Self(stored);
        let Stored {
            naming,
            width,
            label,
            id,
            columns,
            ..
        } = &schema.0;
        let mut names = HashSet::new();
        let mut all_names = columns
            .iter()
            .map(|column| &column.name)
            .chain(label)
            .chain(id);
        let is_place = |name: &str| {
            name.parse()
                .is_ok_and(|number: usize| (1..=*width).contains(&number))
        };
        let has_valid_fill = |Column {
                                  fill, categories, ..
                              }: &Column| match categories.len() {
            0 => fill.is_finite(),
            n => {
                n <= MAX_CATEGORIES
                    && *naming != Naming::Index
                    && (0..n).any(|index| index as f32 == *fill)
            }
        };
        let is_valid = (1..=MAX_COLUMNS).contains(&schema.n_features())
            && columns.iter().all(has_valid_fill)
            && all_names
                .all(|name| names.insert(name) && (*naming != Naming::Position || is_place(name)));
        is_valid
            .then_some(schema)
            .ok_or_else(|| "the stored columns are damaged".to_owned())
    }
}
