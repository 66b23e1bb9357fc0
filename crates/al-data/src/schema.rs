//! How a training file's columns became features, kept so that other files get the same ones.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::Role;
use crate::limits::{MAX_CATEGORIES, MAX_COLUMNS};
use crate::outline::Naming;
use crate::ranges::Range;

/// Version 1 lacks only the fields that have a default.
pub(crate) const VERSION: u32 = 2;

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
    #[serde(default)]
    pub sample: Option<String>,
    /// Whether ids began anew in each sample, and so were joined to its name.
    #[serde(default)]
    pub ids_restart: bool,
    #[serde(default)]
    pub encoding: Option<String>,
    /// The number of rows that the columns' ranges come from.
    #[serde(default)]
    pub n_rows: usize,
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
    /// Whether a last feature says that the cell was missing. A category is then not imputed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marks_missing: bool,
    /// The numbers that training saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

impl Column {
    pub fn new(name: String, fill: f32, categories: Vec<String>) -> Self {
        Self {
            name,
            fill,
            categories,
            marks_missing: false,
            range: None,
        }
    }

    pub fn n_features(&self) -> usize {
        self.categories.len().max(1) + usize::from(self.marks_missing)
    }

    pub fn role(&self) -> Role {
        if self.categories.is_empty() {
            Role::Number
        } else {
            Role::Category
        }
    }

    fn feature_names(&self) -> Vec<String> {
        let name = |category| format!("{}={category}", self.name);
        let mut names: Vec<_> = self.categories.iter().map(name).collect();
        if names.is_empty() {
            names.push(self.name.clone());
        }
        names.extend(
            self.marks_missing
                .then(|| format!("{} is missing", self.name)),
        );
        names
    }
}

impl Schema {
    /// The number of columns in the feature matrix.
    pub fn n_features(&self) -> usize {
        self.0.columns.iter().map(Column::n_features).sum()
    }

    /// A name for each feature: its column's, `column=category` or `column is missing`.
    pub fn feature_names(&self) -> Vec<String> {
        self.0
            .columns
            .iter()
            .flat_map(Column::feature_names)
            .collect()
    }

    /// The names of the columns that the features come from.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.0.columns.iter().map(|column| column.name.as_str())
    }

    /// The name of the training file's id column, if it had one with a name.
    pub fn id_column(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// The name of the training file's label column, if it had one with a name.
    pub fn label_column(&self) -> Option<&str> {
        self.0.label.as_deref()
    }

    /// The encoding that the training file was given.
    pub fn encoding(&self) -> Option<&str> {
        self.0.encoding.as_deref()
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
        if !(1..=VERSION).contains(&stored.version) {
            return Err(format!(
                "the columns are stored in version {}, but this program reads up to version {VERSION}",
                stored.version
            ));
        }
        let schema = Self(Stored {
            version: VERSION,
            ..stored
        });
        if !(1..=MAX_COLUMNS).contains(&schema.n_features()) || !schema.0.is_consistent() {
            return Err("the stored columns are damaged".to_owned());
        }
        Ok(schema)
    }
}

impl Stored {
    /// `columns` of a file that has no others.
    pub fn new(naming: Naming, columns: Vec<Column>) -> Self {
        Self {
            version: VERSION,
            naming,
            width: columns.len(),
            starts_with_key: false,
            label: None,
            id: None,
            sample: None,
            ids_restart: false,
            encoding: None,
            n_rows: 0,
            columns,
        }
    }

    /// Each column, with the place of its first feature.
    pub fn placed_columns(&self) -> impl Iterator<Item = (&Column, usize)> {
        self.columns.iter().scan(0, |next, column| {
            Some((column, std::mem::replace(next, *next + column.n_features())))
        })
    }

    fn is_consistent(&self) -> bool {
        let has_valid_fill = |column: &Column| match column.categories.len() {
            0 => column.fill.is_finite(),
            n => {
                n <= MAX_CATEGORIES
                    && self.naming != Naming::Index
                    && (0..n).any(|index| index as f32 == column.fill)
            }
        };
        let is_valid_name = |name: &str| {
            let is_place = |number| (1..=self.width).contains(&number);
            self.naming != Naming::Position || name.parse().is_ok_and(is_place)
        };
        let features = self.columns.iter().map(|column| &column.name);
        let mut names = features.chain(&self.label).chain(&self.id);
        let mut seen = HashSet::new();
        self.columns.iter().all(has_valid_fill)
            && self.sample.as_deref().is_none_or(is_valid_name)
            && names.all(|name| is_valid_name(name) && seen.insert(name))
    }
}
