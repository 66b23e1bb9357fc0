//! A file's features, a few megabytes at a time.

use std::hash::BuildHasher;
use std::path::Path;

use foldhash::HashSet;
use ndarray::Array2;

use crate::binding::{Binding, Wanted};
use crate::columns::Keys;
use crate::encode::encode;
use crate::error::{Fault, Result};
use crate::format::Source;
use crate::{Error, Ids, RangeCheck, ReadOptions, Report, Schema};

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
/// Memory does not grow with the number of rows, except that ids are kept to merge an EcoTaxa
/// object's rows or to see them begin anew in a sample, and a workbook's distinct texts are held.
pub struct Batches<'a> {
    schema: &'a Schema,
    source: Source,
    binding: Binding,
    /// They are settled on the first batch.
    keys: Option<Keys>,
    /// A hash of each id so far, while a repeated one would show that ids begin anew.
    seen_ids: HashSet<u64>,
    ranges: RangeCheck<'a>,
    n_rows: usize,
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
        let mut binding = Binding::new(self, &outline, options, Wanted::FeaturesAndIds)
            .map_err(|fault| source.locate(fault))?;
        if let Some(merger) = &mut binding.reader.merger {
            merger.keeps_objects = false;
        }
        Ok(Batches {
            schema: self,
            source,
            binding,
            keys: None,
            seen_ids: HashSet::default(),
            ranges: self.range_check(),
            n_rows: 0,
            has_ended: false,
        })
    }
}

impl Batches<'_> {
    /// What has been done to the rows so far.
    pub fn report(&self) -> Report {
        let mut report = self.binding.report.clone();
        report.notes.extend(self.binding.reader.note());
        report.warnings.extend(self.ranges.warning());
        self.keys.iter().for_each(|keys| report.assign(keys));
        report
    }

    /// The share of the file that has been read, from 0 to 1, for a progress bar.
    pub fn progress(&self) -> f64 {
        self.source.progress()
    }

    fn read(&mut self) -> Result<Option<Batch>> {
        let binding = &mut self.binding;
        let Some(mut rows) = binding.reader.read_some(&mut self.source)? else {
            return if self.n_rows == 0 {
                Err(Fault::no_rows())
            } else {
                Ok(None)
            };
        };
        let settle = || binding.keys.settle(&rows, self.source.has_several_files());
        let keys = self.keys.get_or_insert_with(settle);
        if let (Some(id), Some(_), false) = (keys.id, keys.sample, keys.ids_restart)
            && binding.keys.may_restart()
        {
            let hasher = foldhash::quality::FixedState::default();
            keys.ids_restart =
                !(id.of(&rows).iter()).all(|id| self.seen_ids.insert(hasher.hash_one(id)));
        }
        let ids = keys.ids(&rows, self.n_rows);
        self.n_rows += rows.len;
        self.schema.look_up_words(&mut binding.inputs, &rows);
        let (features, _) = encode(self.schema, &binding.inputs, &mut rows, &mut binding.report)?;
        self.ranges.add(features.view());
        Ok(Some(Batch { features, ids }))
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
            .map_err(|fault| self.source.locate(fault))
            .transpose();
        self.has_ended = !matches!(batch, Some(Ok(_)));
        batch
    }
}
