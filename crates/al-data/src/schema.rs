//! How a training file's columns became features, kept so that other files get the same ones.

use std::collections::HashSet;

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::format::Naming;
use crate::limits::{MAX_CATEGORIES, MAX_COLUMNS};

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

    pub fn role(&self) -> Role {
        if self.categories.is_empty() {
            Role::Number
        } else {
            Role::Category
        }
    }

    fn feature_names(&self) -> Vec<String> {
        if self.categories.is_empty() {
            return vec![self.name.clone()];
        }
        let name = |category| format!("{}={category}", self.name);
        self.categories.iter().map(name).collect()
    }
}

impl Schema {
    /// The number of columns in the feature matrix.
    pub fn n_features(&self) -> usize {
        self.0.columns.iter().map(Column::n_features).sum()
    }

    /// A name for each feature: its column's, or `column=category`.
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
        if !(1..=MAX_COLUMNS).contains(&schema.n_features()) || !schema.0.is_consistent() {
            return Err("the stored columns are damaged".to_owned());
        }
        Ok(schema)
    }
}

impl Stored {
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
            && names.all(|name| is_valid_name(name) && seen.insert(name))
    }
}
