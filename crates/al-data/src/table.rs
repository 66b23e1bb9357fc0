//! A whole file as a feature matrix with labels and ids.

use std::collections::HashMap;
use std::path::PathBuf;

use ndarray::Array2;

use crate::error::{Fault, USUALLY_LISTED, quoted};
use crate::labels::label_key;
use crate::rows::retain_rows;
use crate::text::name_key;
use crate::{EcoTaxaObject, Error, Grouping, Ids, Remedy, Report, Role, Schema, TextColumn};

/// A table, ready to learn from. Its rows are in the file's order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// (rows, features) in row-major order, all finite and not yet scaled.
    pub features: Array2<f32>,
    /// Each row's index into `classes`, or `None` if it is unlabelled.
    pub labels: Vec<Option<usize>>,
    /// Class names, sorted: by value if all are numbers.
    pub classes: Vec<String>,
    /// Each row's id.
    pub ids: Ids,
    /// Each row's sample, if the user named a column or the format has one.
    pub samples: Option<Grouping>,
    /// The rows that must stay on one side of any split, if the user named a column.
    pub groups: Option<Grouping>,
    /// The file's columns as they were typed, in its order: all but the numbers that are features,
    /// and those too if [`ReadOptions`](crate::ReadOptions) asks for them.
    pub columns: Vec<TextColumn>,
    /// The rows, from 0 and ascending, in which a cell was imputed.
    pub incomplete_rows: Vec<usize>,
    /// For an EcoTaxa file, each row's images and annotation status.
    pub ecotaxa: Option<Vec<EcoTaxaObject>>,
    /// What a model must keep to read other files into the same features.
    pub schema: Schema,
    /// What was used, left out, imputed and merged.
    pub report: Report,
    pub(crate) path: PathBuf,
}

impl Table {
    /// The one of [`columns`](Self::columns) that is called `name`, in any letter case and spacing.
    pub fn column(&self, name: &str) -> Option<&TextColumn> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| {
            self.columns
                .iter()
                .find(|it| name_key(&it.name) == name_key(name))
        })
    }

    /// Drops the unlabelled rows, and gives the class of each row that is left: what a learner is
    /// trained on. Fails, with nothing dropped, if there are fewer than two classes.
    pub fn retain_labelled(&mut self) -> Result<Vec<usize>, Error> {
        let classes: Vec<usize> = self.labels.iter().flatten().copied().collect();
        let found = match classes.first() {
            None => "no row has a label".to_owned(),
            Some(&only) if classes.iter().all(|&class| class == only) => format!(
                "every labelled row has the class {}",
                quoted(&self.classes[only])
            ),
            Some(_) => {
                self.retain_rows(&self.labels.iter().map(Option::is_some).collect::<Vec<_>>());
                return Ok(classes);
            }
        };
        let hint = if self.ecotaxa.is_some() {
            " among the validated objects"
        } else {
            ""
        };
        Err(self
            .fault_in(
                Role::Label,
                format!("{found}, but at least two classes are needed{hint}"),
            )
            .in_file(&self.path))
    }

    /// Keeps the rows whose entry in `keep` is true, without copying the matrix.
    ///
    /// # Panics
    /// If `keep` does not have an entry for each row.
    pub fn retain_rows(&mut self, keep: &[bool]) {
        assert_eq!(
            keep.len(),
            self.features.nrows(),
            "`keep` needs an entry for each row"
        );
        if !keep.contains(&false) {
            return;
        }
        let kept: Vec<usize> = (0..keep.len()).filter(|&row| keep[row]).collect();
        let width = self.features.ncols();
        let features = std::mem::take(&mut self.features);
        // The field is public, so a caller may have sliced or transposed it.
        let mut cells = if features.is_standard_layout() {
            let (mut cells, offset) = features.into_raw_vec_and_offset();
            cells.drain(..offset.unwrap_or(0));
            cells
        } else {
            features.into_iter().collect()
        };
        retain_rows(&mut cells, width, keep);
        self.features =
            Array2::from_shape_vec((kept.len(), width), cells).expect("whole rows were kept");
        retain_rows(&mut self.labels, 1, keep);
        self.ids.retain(keep);
        (self.columns.iter_mut()).for_each(|column| column.cells.retain(keep));
        for grouping in [&mut self.samples, &mut self.groups].into_iter().flatten() {
            grouping.retain(keep);
        }
        self.incomplete_rows = self
            .incomplete_rows
            .iter()
            .filter_map(|row| kept.binary_search(row).ok())
            .collect();
        if let Some(objects) = &mut self.ecotaxa {
            *objects = kept
                .iter()
                .map(|&row| std::mem::take(&mut objects[row]))
                .collect();
        }
    }

    /// Renumbers the classes so that they begin with `known`, in its order and spelling. Classes
    /// that only this table has come after.
    pub fn align_classes(&mut self, known: &[String]) {
        let key = label_key(self.schema.0.naming);
        let indices: HashMap<_, _> = known
            .iter()
            .enumerate()
            .map(|(index, name)| (key(name), index))
            .collect();
        let own = std::mem::replace(&mut self.classes, known.to_vec());
        let renumbered: Vec<usize> = (own.into_iter())
            .map(|name| {
                indices.get(&key(&name)).copied().unwrap_or_else(|| {
                    self.classes.push(name);
                    self.classes.len() - 1
                })
            })
            .collect();
        self.labels
            .iter_mut()
            .flatten()
            .for_each(|class| *class = renumbered[*class]);
    }

    /// Fails if no column became a feature.
    pub fn check_has_features(&self) -> Result<(), Error> {
        if self.features.ncols() > 0 {
            return Ok(());
        }
        let mut lines = vec!["no column can be a feature".to_owned()];
        lines.extend(self.report.left_out(USUALLY_LISTED));
        let fault = Fault::new(lines.join("; ") + "; add columns of numbers");
        Err(fault.with_remedy(Remedy::UseColumns).in_file(&self.path))
    }

    /// Fails if a row has no id or shares one, so that an answer could reach the wrong row.
    pub fn check_unique_ids(&self) -> Result<(), Error> {
        let mut first_rows = foldhash::HashMap::default();
        for (id, row) in self.ids.iter().zip(1..) {
            let first: usize = *first_rows.entry(id.clone()).or_insert(row);
            let found = if id.is_empty() {
                format!("data row {row} has no id")
            } else if first != row {
                format!(
                    "data rows {first} and {row} both have the id {}",
                    quoted(&id)
                )
            } else {
                continue;
            };
            return Err(self
                .fault_in(Role::Id, format!("{found}; give each row its own"))
                .with_remedy(Remedy::NameId)
                .in_file(&self.path));
        }
        Ok(())
    }

    /// Notes the features' ranges in the schema, and what is odd about them in the report.
    pub(crate) fn learn_from_features(&mut self) {
        self.schema.learn_ranges(self.features.view());
        self.report.warnings.extend(self.contradictions());
    }

    fn fault_in(&self, role: Role, problem: String) -> Fault {
        let column = self
            .report
            .columns
            .iter()
            .find(|column| column.role == role);
        Fault {
            column: column.map(|column| column.name.clone()),
            ..Fault::new(problem)
        }
    }
}
