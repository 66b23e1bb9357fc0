//! Features that were computed, not read.

use std::path::Path;

use ndarray::{Array2, Axis};

use crate::error::{Fault, quoted};
use crate::labels::{Labels, Unlabelled};
use crate::limits::check_columns;
use crate::outline::Naming;
use crate::rows::Words;
use crate::schema::{Column, Stored};
use crate::{ColumnReport, Error, Ids, Report, Role, Schema, Table};

impl Table {
    /// A table of the objects at `path`, each with an id and perhaps a class, that has no features
    /// until [`replace_features`](Self::replace_features).
    pub fn of_objects<'a>(
        path: &Path,
        ids: Ids,
        labels: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Result<Self, Error> {
        let mut table = Self {
            features: Array2::zeros((ids.len(), 0)),
            labels: Vec::new(),
            classes: Vec::new(),
            ids,
            samples: None,
            groups: None,
            columns: Vec::new(),
            incomplete_rows: Vec::new(),
            ecotaxa: None,
            schema: Schema(Stored::new(Naming::Header, Vec::new())),
            report: Report::default(),
            path: path.to_owned(),
        };
        table.replace_labels(labels).map(|()| table)
    }

    /// Gives each row perhaps a class, in place of the table's own labels. Spellings of one class
    /// are merged, as they are in a file.
    pub fn replace_labels<'a>(
        &mut self,
        labels: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Result<(), Error> {
        let words: Words = labels.into_iter().map(Option::unwrap_or_default).collect();
        if words.codes.len() != self.ids.len() {
            let problem = format!(
                "there are {} labels for {} rows",
                words.codes.len(),
                self.ids.len()
            );
            return Err(Fault::new(problem).in_file(&self.path));
        }
        // The caller has said which rows are unlabelled, so `None` and -1 are classes.
        let unlabelled = Unlabelled {
            given: Some(String::new()),
            of_program: None,
        };
        let labels = Labels::new(
            "label",
            &words,
            |_| true,
            Naming::Header,
            &unlabelled,
            &mut self.report,
        );
        let labels = labels.map_err(|fault| Fault::new(fault.problem).in_file(&self.path))?;
        (self.labels, self.classes) = (labels.of_rows, labels.classes);
        Ok(())
    }

    /// Puts finite `features` (rows, features), with a name for each, in place of the table's own.
    pub fn replace_features(
        &mut self,
        names: Vec<String>,
        features: Array2<f32>,
    ) -> Result<(), Error> {
        let means = self
            .checked_means(&names, &features)
            .map_err(|fault| fault.in_file(&self.path))?;
        let report = &mut self.report;
        (report.columns).retain(|it| !it.role.is_feature() && !matches!(it.role, Role::LeftOut(_)));
        (report.columns).extend(
            names
                .iter()
                .map(|name| ColumnReport::new(name.clone(), Role::Number)),
        );
        report.warnings.clear();
        let columns =
            (names.into_iter().zip(means)).map(|(name, fill)| Column::new(name, fill, Vec::new()));
        self.schema = Schema(Stored {
            encoding: self.schema.0.encoding.take(),
            ..Stored::new(Naming::Header, columns.collect())
        });
        self.features = features;
        self.incomplete_rows.clear();
        self.learn_from_features();
        Ok(())
    }

    fn checked_means(&self, names: &[String], features: &Array2<f32>) -> Result<Vec<f32>, Fault> {
        check_columns(names.len())?;
        let (found, expected) = (features.dim(), (self.ids.len(), names.len()));
        if found != expected || names.is_empty() {
            return Err(Fault::new(format!(
                "the features have the shape {found:?}, but the ids and the names make {expected:?}, and a column is needed"
            )));
        }
        let mut seen = foldhash::HashSet::default();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(Fault::new(format!(
                "two columns are called {}",
                quoted(name)
            )));
        }
        let means = features.mean_axis(Axis(0)).ok_or_else(Fault::no_rows)?;
        match means.iter().position(|mean| !mean.is_finite()) {
            Some(at) => Err(
                Fault::new("it has a value that is missing, infinite or too large")
                    .in_column(&names[at]),
            ),
            None => Ok(means.to_vec()),
        }
    }
}
