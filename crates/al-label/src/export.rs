//! Leaving with every object classified.

use std::borrow::Cow;
use std::io::Write;

use al_data::{AnnotationStatus, CsvRow, CsvWriter, EcoTaxaWriter};
use al_loop::{ClassId, Labels, RowId};
use al_model::Model;
use serde::Serialize;

use crate::error::refuse;
use crate::evidence::Evidence;
use crate::recipe::Fitted;
use crate::{Error, Result};

/// A class for every object: its label if it has one, and otherwise the model's prediction.
///
/// While all labels are of one class there is no model, and the other objects have no class.
pub struct Export {
    evidence: Evidence,
    labels: Labels,
    fitted: Fitted,
}

/// What went into a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// Objects with a label.
    pub n_labelled: usize,
    /// Objects with a prediction.
    pub n_predicted: usize,
    /// Objects left out of an EcoTaxa file because they came in validated.
    pub n_validated_before: usize,
    /// Those among them that have another class now, which has to be changed in EcoTaxa itself.
    pub n_corrections_left_out: usize,
}

impl Export {
    pub(crate) fn new(evidence: Evidence) -> Result<Self> {
        let labels = evidence.labels();
        if labels.n_labelled() == 0 {
            refuse!("there is nothing to export until some objects are labelled");
        }
        Ok(Self {
            fitted: Fitted::new(&evidence)?,
            labels,
            evidence,
        })
    }

    /// The id and the model's class of each object that has no label, in the pool's order.
    pub fn predictions(&self) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
        let rows = (0..).map(RowId).zip(self.evidence.pool.table.ids.iter());
        rows.filter(|&(row, _)| self.labels.get(row).is_none())
            .filter_map(|(row, id)| Some((id, self.name(self.fitted.guesses.get(row)?.0))))
    }

    /// Writes CSV in the pool's order, with the columns `id`, `prediction`, `confidence`,
    /// `p_<class>` for each class that has labels, and `source`, which is `label` or `model`.
    pub fn write_csv(&self, writer: impl Write) -> Result<Written> {
        let classes = self.labels.class_counts().keys();
        let of_classes = classes.map(|&class| format!("p_{}", self.name(class)));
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
        write().map_err(Error::io("cannot export"))?;
        Ok(Written {
            n_labelled: self.labels.n_labelled(),
            n_predicted: self.predictions().count(),
            ..Written::default()
        })
    }

    fn fill<'a>(&self, row: RowId, cells: &'a mut CsvRow) -> &'a mut CsvRow {
        let classes = self.labels.class_counts().keys();
        cells.text(self.evidence.pool.table.ids.get(row.0));
        if let Some(label) = self.labels.get(row) {
            cells.text(self.name(label)).number(1.0);
            for &class in classes {
                cells.number(f32::from(class == label));
            }
            cells.text("label")
        } else if let Some((class, confidence)) = self.fitted.guesses.get(row) {
            cells.text(self.name(class)).number(confidence);
            cells
                .numbers(self.fitted.probabilities.row(row.0))
                .text("model")
        } else {
            (0..classes.len() + 3).fold(cells, |cells, _| cells.text(""))
        }
    }

    /// Writes a table that EcoTaxa imports, if it is named like `ecotaxa*.tsv`. Labels are
    /// `validated` and predictions `predicted`. Objects that came in validated are left out, since
    /// the import would overwrite who validated them and when.
    pub fn write_ecotaxa(&self, writer: impl Write) -> Result<Written> {
        let (pool, failed) = (&self.evidence.pool, || Error::io("cannot export"));
        let mut tsv = EcoTaxaWriter::new(writer, pool.is_folder()).map_err(failed())?;
        let mut written = Written::default();
        for (row, id) in pool.table.ids.iter().enumerate() {
            let label = self.labels.get(RowId(row));
            let before = pool
                .table
                .ecotaxa
                .as_ref()
                .map(|objects| objects[row].status);
            let validated =
                pool.table.labels[row].filter(|_| before == Some(AnnotationStatus::Validated));
            if let Some(class) = validated {
                let then = al_data::class_key(&pool.table.classes[class]);
                let is_corrected =
                    label.is_some_and(|now| al_data::class_key(self.name(now)) != then);
                written.n_validated_before += 1;
                written.n_corrections_left_out += usize::from(is_corrected);
            } else if let Some(class) = label {
                tsv.validated(&id, self.name(class)).map_err(failed())?;
                written.n_labelled += 1;
            } else if let Some((class, _)) = self.fitted.guesses.get(RowId(row)) {
                tsv.predicted(&id, self.name(class)).map_err(failed())?;
                written.n_predicted += 1;
            }
        }
        tsv.finish().map_err(failed())?;
        Ok(written)
    }

    /// The model behind the predictions, for the next sample.
    pub fn model(&self) -> Result<&Model> {
        match &self.fitted.model {
            Some(model) => Ok(model),
            None => refuse!("a model needs labels of at least two classes"),
        }
    }

    fn name(&self, class: ClassId) -> &str {
        self.evidence.class_name(class)
    }
}
