//! Leaving with every object classified.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;

use al_data::{AnnotationStatus, CsvRow, CsvWriter, EcoTaxaWriter, class_key};
use al_loop::{ClassId, Labels, Prediction, Probabilities, RowId};
use al_model::Model;
use ndarray::Array2;
use serde::Serialize;

use crate::error::refuse;
use crate::learning::model_of;
use crate::pool::Naming;
use crate::snapshot::{Credit, Snapshot};
use crate::{Error, Result};

/// A class for every object: its label if it has one, and otherwise the model's prediction.
///
/// While all labels are of one class there is no model, and the other objects have no class.
pub struct Export {
    snapshot: Snapshot,
    /// The pool's labels, whether or not the model has learnt from them.
    labels: Labels,
    /// The classes that have labels, here or in earlier work, by rising number.
    classes: Vec<ClassId>,
    /// For each answered row, by rising row.
    credits: Vec<(RowId, Credit)>,
    /// There is none before there are two classes, and the next two are then empty.
    model: Option<Model>,
    /// `(rows, classes)`.
    probabilities: Array2<f32>,
    best: Vec<Prediction>,
    converged: bool,
}

/// What went into a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// Objects with a label.
    pub n_labelled: usize,
    /// Objects with a prediction.
    pub n_predicted: usize,
    /// Objects left out of an EcoTaxa file because they came in validated, and have no other class
    /// now.
    pub n_validated_before: usize,
    /// Those among them that a person has since skipped, which only EcoTaxa itself can record.
    pub n_corrections_left_out: usize,
    /// Labels that replace a class which was validated in EcoTaxa.
    pub n_corrections: usize,
    /// Objects that would have a prediction, if there were labels of two classes.
    pub n_without_class: usize,
}

impl Export {
    pub(crate) fn new(snapshot: Snapshot, mut credits: Vec<(RowId, Credit)>) -> Result<Self> {
        let evidence = snapshot.evidence();
        let classes = Vec::from_iter(BTreeSet::from_iter(snapshot.all_labels().map(|it| it.1)));
        if classes.is_empty() {
            refuse!("there is nothing to export until some objects are labelled");
        }
        let mut session = snapshot.recipe.session(evidence.features, snapshot.seed)?;
        let fitted = model_of(&mut session, evidence.labels())?;
        let labels = evidence.answers();
        drop(session);
        credits.sort_by_key(|&(row, _)| row);
        let mut export = Self {
            snapshot,
            labels,
            classes,
            credits,
            model: None,
            probabilities: Array2::default((0, 0)),
            best: Vec::new(),
            converged: true,
        };
        if let Some(fitted) = fitted {
            let pool = &export.snapshot.pool;
            let ((scaler, features), classes) = (pool.scaled(), fitted.classes());
            let names = classes
                .iter()
                .map(|&class| export.name(class).into())
                .collect();
            let values = fitted.probabilities(features)?;
            export.best = Vec::from_iter(Probabilities::new(classes, values.view())?.best());
            export.probabilities = widened(values, classes, &export.classes);
            export.converged = fitted.converged();
            export.model = Some(Model::from_parts(
                pool.table().schema.clone(),
                pool.data.extractor().cloned(),
                scaler.cloned(),
                names,
                fitted.into(),
            )?);
        }
        Ok(export)
    }

    /// Whether the model's fit reached its tolerance. If not, its predictions may be poor.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The id and the model's class of each object that has no label, in the pool's order.
    pub fn predictions(&self) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
        let rows = (0..).map(RowId).zip(self.snapshot.pool.table().ids.iter());
        rows.filter(|&(row, _)| self.labels.get(row).is_none())
            .filter_map(|(row, id)| Some((id, self.name(self.best.get(row.0)?.class))))
    }

    /// Writes CSV in the pool's order, with the columns `id`, `prediction`, `confidence`,
    /// `p_<class>` for each class that has labels, and `source`, which is `label` or `model`.
    pub fn write_csv(&self, writer: impl Write) -> Result<Written> {
        let of_classes = self
            .classes
            .iter()
            .map(|&class| format!("p_{}", self.name(class)));
        let header = ["id", "prediction", "confidence"].map(String::from);
        let header = header
            .into_iter()
            .chain(of_classes)
            .chain(["source".into()]);
        let write = || {
            let mut csv = CsvWriter::new(writer, header)?;
            csv.write_rows(self.labels.n_rows(), |at, row| self.fill(RowId(at), row))?;
            csv.finish()
        };
        write().map_err(failed)?;
        let (n_labelled, n_predicted) = (self.labels.n_labelled(), self.predictions().count());
        Ok(Written {
            n_labelled,
            n_predicted,
            n_without_class: self.labels.n_rows() - n_labelled - n_predicted,
            ..Written::default()
        })
    }

    fn fill<'a>(&self, row: RowId, cells: &'a mut CsvRow) -> &'a mut CsvRow {
        let classes = &self.classes;
        cells.text(self.snapshot.pool.table().ids.get(row.0));
        if let Some(label) = self.labels.get(row) {
            cells.text(self.name(label)).number(1.0);
            for &class in classes {
                cells.number(f32::from(class == label));
            }
            cells.text("label")
        } else if let Some(&Prediction { class, confidence }) = self.best.get(row.0) {
            cells.text(self.name(class)).number(confidence);
            cells.numbers(self.probabilities.row(row.0)).text("model")
        } else {
            (0..classes.len() + 3).fold(cells, |cells, _| cells.text(""))
        }
    }

    /// Writes the labels as a table that EcoTaxa imports, if it is named like `ecotaxa*.tsv`. Each
    /// is `validated`, by its author and at its time. A class that EcoTaxa has validated already is
    /// left out, so that it keeps its credit.
    pub fn write_ecotaxa(&self, writer: impl Write) -> Result<Written> {
        let pool = &self.snapshot.pool;
        let mut tsv = EcoTaxaWriter::new(writer, pool.naming == Naming::Paths).map_err(failed)?;
        let rows = (0..pool.n_rows()).map(RowId);
        let is_validated = |row| pool.annotation_status(row) == AnnotationStatus::Validated;
        let mut written = Written {
            n_validated_before: rows.filter(|&row| is_validated(row)).count(),
            ..Written::default()
        };
        for &(row, ref credit) in &self.credits {
            let Some(name) = self.labels.get(row).map(|class| self.name(class)) else {
                written.n_corrections_left_out += usize::from(is_validated(row));
                continue;
            };
            let is_as_before = pool.label(row).map(class_key) == Some(class_key(name));
            // An imported label that the export no longer has was withdrawn in EcoTaxa.
            let is_ecotaxas_own = credit.is_imported && pool.table().ecotaxa.is_some();
            if is_ecotaxas_own || (is_validated(row) && is_as_before) {
                continue;
            }
            tsv.validated(&pool.ecotaxa_id(row), name, &credit.author, credit.time)
                .map_err(failed)?;
            written.n_labelled += 1;
            written.n_corrections += usize::from(is_validated(row));
        }
        written.n_validated_before -= written.n_corrections;
        tsv.finish().map_err(failed)?;
        Ok(written)
    }

    /// Writes the model's classes as another such table, with the status `predicted`. It leaves out
    /// every object that a person has marked, here or in the EcoTaxa export, since an import
    /// replaces whatever class an object has.
    pub fn write_ecotaxa_predictions(&self, writer: impl Write) -> Result<Written> {
        let pool = &self.snapshot.pool;
        let mut tsv = EcoTaxaWriter::new(writer, pool.naming == Naming::Paths).map_err(failed)?;
        let is_unmarked = |row: &RowId| {
            use AnnotationStatus::{Dubious, Validated};
            self.credits.binary_search_by_key(row, |it| it.0).is_err()
                && !matches!(pool.annotation_status(*row), Validated | Dubious)
        };
        let mut written = Written::default();
        for row in (0..pool.n_rows()).map(RowId).filter(is_unmarked) {
            let Some(&Prediction { class, .. }) = self.best.get(row.0) else {
                written.n_without_class += 1;
                continue;
            };
            (tsv.predicted(&pool.ecotaxa_id(row), self.name(class))).map_err(failed)?;
            written.n_predicted += 1;
        }
        tsv.finish().map_err(failed)?;
        Ok(written)
    }

    /// The model behind the predictions, for the next sample.
    pub fn model(&self) -> Result<&Model> {
        match &self.model {
            Some(model) => Ok(model),
            None => refuse!("a model needs labels of at least two classes"),
        }
    }

    fn name(&self, class: ClassId) -> &str {
        self.snapshot.classes.last_name(class)
    }
}

/// The `values` of the model's classes, with zeros for the others among `all`.
fn widened(values: Array2<f32>, of_model: &[ClassId], all: &[ClassId]) -> Array2<f32> {
    if of_model == all {
        return values;
    }
    let columns = Vec::from_iter(all.iter().map(|class| of_model.binary_search(class).ok()));
    Array2::from_shape_fn((values.nrows(), all.len()), |(row, at)| {
        columns[at].map_or(0.0, |column| values[[row, column]])
    })
}

fn failed(cause: std::io::Error) -> Error {
    Error::io("cannot export")(cause)
}
