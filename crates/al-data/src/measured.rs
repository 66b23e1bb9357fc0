//! A table of features that were computed, not read.

use std::path::Path;

use indexmap::IndexMap;
use ndarray::{Array2, Axis};

use crate::error::Fault;
use crate::format::Naming;
use crate::limits::MAX_CLASSES;
use crate::schema::{Column, Stored, VERSION};
use crate::spelling::Vocabulary;
use crate::{ColumnReport, Error, Report, Role, Schema, Table, class_key};

impl Table {
    /// A table of finite `features` (rows, features) that were measured on whatever is at `path`.
    ///
    /// `names` has a name for each column, and `rows` an id and perhaps a class for each row.
    /// Spellings of one class are merged, as they are in a file.
    ///
    /// # Panics
    /// If `names` or `rows` does not match the shape of `features`.
    pub fn measured<'a>(
        path: &Path,
        names: Vec<String>,
        features: Array2<f32>,
        rows: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Result<Self, Error> {
        let (ids, labels): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        assert_eq!(features.dim(), (ids.len(), names.len()));
        let means = features.mean_axis(Axis(0));
        let means = means.ok_or_else(|| Fault::no_rows().in_file(path))?;

        let mut tally = IndexMap::<&str, usize>::new();
        for label in labels.iter().flatten() {
            *tally.entry(label).or_default() += 1;
        }
        let spellings: Vec<_> = tally.iter().map(|(&name, &count)| (name, count)).collect();
        let vocabulary = Vocabulary::new("label", &spellings, |name| Some(class_key(name)));
        let found = vocabulary.names.len();
        if found > MAX_CLASSES {
            let problem = format!("there are {found} classes, but the limit is {MAX_CLASSES}");
            return Err(Fault::new(problem).in_file(path));
        }
        let labels = (labels.iter())
            .map(|&label| vocabulary.name_of[tally.get_index_of(label?)?])
            .collect();

        let report = Report {
            columns: (names.iter())
                .map(|name| ColumnReport::new(name.clone(), Role::Number))
                .collect(),
            merges: vocabulary.merges,
            notes: Vec::new(),
        };
        let columns = names.into_iter().zip(means).map(|(name, fill)| Column {
            name,
            fill,
            categories: Vec::new(),
        });
        let schema = Schema(Stored {
            version: VERSION,
            naming: Naming::Header,
            width: features.ncols(),
            starts_with_key: false,
            label: None,
            id: None,
            columns: columns.collect(),
        });
        Ok(Self {
            schema,
            features,
            labels,
            classes: vocabulary.names,
            ids: ids.into_iter().collect(),
            samples: None,
            groups: None,
            incomplete_rows: Vec::new(),
            ecotaxa: None,
            report,
            path: path.to_owned(),
        })
    }
}
