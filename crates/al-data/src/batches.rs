//! A file's features, a few megabytes at a time.

use std::path::Path;

use ndarray::Array2;

use crate::binding::{Binding, Wanted};
use crate::encode::encode;
use crate::error::{Fault, Result};
use crate::format::Source;
use crate::{Error, Ids, ReadOptions, Report, Schema};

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
    source: Source,
    binding: Binding,
    has_ended: bool,
}

impl Schema {
    /// Like [`read`](Self::read), but a few megabytes at a time and without labels.
    pub fn batches(
        &self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Batches<'_>, Error> {
        let (source, outline) = Binding::open_source(self, path.as_ref(), options)?;
        let mut binding = Binding::new(self, &outline, options, Wanted::Features)
            .map_err(|fault| source.places.locate(fault))?;
        if let Some(merger) = &mut binding.reader.merger {
            merger.keeps_objects = false;
        }
        Ok(Batches {
            schema: self,
            source,
            binding,
            has_ended: false,
        })
    }
}

impl Batches<'_> {
    /// What has been done to the rows so far.
    pub fn report(&self) -> Report {
        let mut report = self.binding.report.clone();
        report.notes.extend(self.binding.reader.note());
        report
    }

    /// The share of the file that has been read, from 0 to 1, for a progress bar.
    pub fn progress(&self) -> f64 {
        self.source.progress()
    }

    fn read(&mut self) -> Result<Option<Batch>> {
        let binding = &mut self.binding;
        let Some(mut rows) = binding.reader.read_some(&mut self.source)? else {
            return if binding.reader.n_rows == 0 {
                Err(Fault::no_rows())
            } else {
                Ok(None)
            };
        };
        self.schema.look_up_words(&mut binding.inputs, &rows);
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
            .map_err(|fault| self.source.places.locate(fault))
            .transpose();
        self.has_ended = !matches!(batch, Some(Ok(_)));
        batch
    }
}
