//! A pool's columns as they were typed: which of them a person sees, and how they identify a row.

use std::collections::HashSet;

use al_data::{Ids, Role, TextColumn, id_key, listed};
use al_loop::RowId;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{LoadedPool, Naming, column_of};
use crate::Result;
use crate::error::refuse;

/// A person cannot take in more of a row than this at a glance, or at all.
const MAX_LISTED: usize = 40;
const MAX_COLUMNS: usize = 200;
/// An EcoTaxa export has dozens of columns that are not features, which must not crowd those out.
const N_DETAILS_FIRST: usize = 10;

/// What the user has asked to see of each object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Display {
    pub show: Vec<String>,
    pub image: Option<String>,
}

impl Display {
    /// With each choice that has been made anew.
    pub fn with(mut self, show: &[String], image: Option<&str>) -> Self {
        if !show.is_empty() {
            self.show = show.to_vec();
        }
        self.image = image.map(String::from).or(self.image);
        self
    }
}

/// A key that is equal for a cell and what a spreadsheet or another system saves it as: `007` as
/// `7`, `1.50` as `1.5`, or `é` in two parts.
pub(crate) fn saved_form(cell: &str) -> String {
    // Longer numbers lose digits, and then several would share a key.
    let number = cell.parse::<f64>().ok().filter(|it| it.abs() < 1e15);
    number.map_or_else(|| id_key(cell).into_owned(), |number| number.to_string())
}

/// Columns go by number: first the typed ones, and after those the features, which stand in for
/// them where a format has no text.
impl LoadedPool {
    pub fn display(&mut self, display: &Display) -> Result<()> {
        let shown = display.show.iter().map(|name| self.place_of(name));
        self.shown = shown.collect::<Result<_>>()?;
        if let Some(name) = &display.image {
            self.images = Some(self.images_in(&self.typed()[self.place_of(name)?])?);
        }
        Ok(())
    }

    /// The columns that the user has asked to see.
    pub fn shown(&self) -> &[usize] {
        &self.shown
    }

    /// The columns to list beside each id, in the file's order. Of too many, the sample and the
    /// first few names, notes and places are kept before the features.
    pub fn listed(&self) -> Vec<usize> {
        if !self.shown.is_empty() || self.has_images() {
            return self.shown.clone();
        }
        let (mut columns, features) = (self.all_columns(), self.feature_columns());
        let (sample, mut n_details) = (column_of(self.table(), Role::Sample), 0);
        columns.sort_by_cached_key(|&column| match self.typed().get(column) {
            Some(typed) if sample == Some(&typed.name) => 0,
            Some(typed) if !features.contains(&*typed.name) => {
                n_details += 1;
                if n_details <= N_DETAILS_FIRST { 0 } else { 2 }
            }
            _ => 1,
        });
        columns.truncate(MAX_LISTED);
        columns.sort_unstable();
        columns
    }

    /// Every column but the id and the label. The pool's label, or a machine's guess in its place,
    /// would sway the answer.
    pub fn all_columns(&self) -> Vec<usize> {
        let hidden = [Role::Id, Role::Label].map(|role| column_of(self.table(), role));
        let is_hidden = |name: &str| hidden.contains(&Some(name)) || name.contains("_annotation_");
        let (typed, features) = (self.typed(), self.feature_columns());
        let lacks_text = self.data.feature_set.is_none()
            && !typed.iter().any(|column| features.contains(&*column.name));
        let n_features = if lacks_text {
            self.table().features.ncols()
        } else {
            0
        };
        let visible = (0..typed.len()).filter(|&at| !is_hidden(&typed[at].name));
        let stand_ins = typed.len()..typed.len() + n_features;
        visible.chain(stand_ins).take(MAX_COLUMNS).collect()
    }

    pub fn column_names(&self, columns: &[usize]) -> Vec<&str> {
        let name = |&column: &usize| match column.checked_sub(self.typed().len()) {
            None => &self.typed()[column].name,
            Some(feature) => (self.table().schema.column_names().nth(feature)).unwrap_or_default(),
        };
        columns.iter().map(name).collect()
    }

    pub fn cells(&self, row: RowId, columns: &[usize]) -> Vec<String> {
        let cell = |&column: &usize| match column.checked_sub(self.typed().len()) {
            None => self.typed()[column].cells.get(row.0).to_owned(),
            Some(feature) => self.table().features[[row.0, feature]].to_string(),
        };
        columns.iter().map(cell).collect()
    }

    /// The names of the columns that are not features.
    pub fn detail_columns(&self) -> Vec<String> {
        let (names, features) = (
            self.typed().iter().map(|it| &it.name),
            self.feature_columns(),
        );
        let details = names.filter(|name| !features.contains(name.as_str()));
        details.cloned().collect()
    }

    /// A hash of each row's cells in the columns of these `names`, if the pool has them all.
    pub fn details(&self, names: &[String]) -> Option<Vec<u64>> {
        let columns = names.iter().map(|name| self.table().column(name));
        let columns: Vec<_> = columns.collect::<Option<_>>()?;
        let hash = |row| {
            let cells = columns.iter().map(|it| saved_form(it.cells.get(row)));
            cells.fold(0, |seed, cell| xxh3_64_with_seed(cell.as_bytes(), seed))
        };
        Some((0..self.n_rows()).into_par_iter().map(hash).collect())
    }

    /// Makes the ids go on meaning what they did, given what they were and the `known` ones. Row
    /// numbers stay until the user names a column, and a key is followed to its new name.
    pub fn settle_ids<'a>(
        &mut self,
        naming: Naming,
        known: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let reading = &self.data.reading;
        let (asked, found) = (&reading.options.id, column_of(self.table(), Role::Id));
        let usual = (reading.schema()).and_then(|it| it.id_column().or(asked.as_deref()));
        let key = match (naming, asked) {
            (Naming::RowNumbers, Some(name)) if self.feature_columns().contains(&**name) => {
                refuse!("`{name}` is one of this project's features, so it cannot hold its ids")
            }
            (Naming::RowNumbers, Some(name)) => Some(self.place_of(name)?),
            (Naming::RowNumbers, None) => {
                (self.naming, self.data.table.ids) = (naming, Ids::numbered(1..self.n_rows() + 1));
                None
            }
            (Naming::Keys, _)
                if reading.schema().is_some() && (found.is_none() || found != usual) =>
            {
                self.column_with(known.map(saved_form).collect())
            }
            _ => None,
        };
        let is_found =
            |&column: &usize| column_of(self.table(), Role::Id) == Some(&self.typed()[column].name);
        match key {
            Some(column) if !is_found(&column) => {
                let ids = self.typed()[column].cells.clone().into();
                (self.naming, self.data.table.ids) = (Naming::Keys, ids);
            }
            _ => {}
        }
        Ok(self.table().check_unique_ids()?)
    }

    /// The column, other than a feature, that has most of the `ids`.
    fn column_with(&self, ids: HashSet<String>) -> Option<usize> {
        let n_ids_in = |column: &TextColumn| {
            let distinct: HashSet<_> = column.cells.iter().map(saved_form).collect();
            distinct.intersection(&ids).count()
        };
        let details = self.detail_columns();
        let candidates =
            (0..self.typed().len()).filter(|&at| details.contains(&self.typed()[at].name));
        let (n_ids, column) = candidates
            .map(|at| (n_ids_in(&self.typed()[at]), at))
            .max()?;
        (2 * n_ids > ids.len().min(self.n_rows())).then_some(column)
    }

    fn typed(&self) -> &[TextColumn] {
        &self.table().columns
    }

    fn feature_columns(&self) -> HashSet<&str> {
        self.table().schema.column_names().collect()
    }

    fn place_of(&self, name: &str) -> Result<usize> {
        let (path, names) = (
            self.path().display(),
            self.typed().iter().map(|it| &*it.name),
        );
        let found = self.table().column(name);
        match found.and_then(|found| names.clone().position(|it| it == found.name)) {
            Some(place) => Ok(place),
            None if self.typed().is_empty() => refuse!("{path} has no columns of text to show"),
            None => refuse!("{path} has no column `{name}` among {}", listed(names)),
        }
    }
}
