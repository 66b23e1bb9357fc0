//! A file's features, a few megabytes at a time.

use ndarray::Array2;

use crate::binding::Binding;
use crate::encode::encode;
use crate::error::{Fault, Result};
use crate::{Error, Ids, Report, Schema};

/// Consecutive rows of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// (rows, features), with missing cells imputed.
    pub features: Array2<f32>,
    /// An id for each row. Row numbers count on from batch to batch.
    pub ids: Ids,
}

/// The rows of a file in order, from [`Schema::batches`]. It ends after an error.
///
/// Memory does not grow with the number of rows, except that an EcoTaxa file's ids are kept to
/// merge each object's rows, and a workbook's distinct texts are held.
pub struct Batches<'a> {
    schema: &'a Schema,
    binding: Binding,
    has_ended: bool,
}

impl<'a> Batches<'a> {
    pub(crate) fn new(schema: &'a Schema, mut binding: Binding) -> Self {
        if let Some(merger) = &mut binding.reader.merger {
            merger.keeps_objects = false;
        }
        Self {
            schema,
            binding,
            has_ended: false,
        }
    }

    /// What has been done to the rows so far.
    pub fn report(&self) -> Report {
        let mut report = self.binding.report.clone();
        report.notes.extend(self.binding.reader.note());
        report
    }

    /// The share of the file that has been read, from 0 to 1, for a progress bar.
    pub fn progress(&self) -> f64 {
        self.binding.source.progress()
    }

    fn read(&mut self) -> Result<Option<Batch>> {
        let binding = &mut self.binding;
        let Some(mut rows) = binding.reader.read_some(&mut binding.source)? else {
            return if binding.reader.n_rows == 0 {
                Err(Fault::no_rows())
            } else {
                Ok(None)
            };
        };
        binding.learn_words(self.schema, &rows);
        let (features, _) = encode(self.schema, &binding.inputs, &mut rows, &mut binding.report)?;
        Ok(Some(Batch {
            features,
            ids: rows.ids,
        }))
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let batch = self
            .read()
            .map_err(|fault| self.binding.source.places.locate(fault))
            .transpose();
        self.has_ended = !matches!(batch, Some(Ok(_)));
        batch
    }
}
