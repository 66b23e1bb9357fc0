//! A folder of images as a table.

use std::io::Write;
use std::path::Path;

use al_data::CsvWriter;

use crate::source::{ImageSource, Stretch};
use crate::{DataOptions, Observer, Result};

/// What [`write_features`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FeaturesReport {
    /// The number of images written.
    pub n_rows: usize,
    /// The number of features of each.
    pub n_features: usize,
    /// What was left out, a line each.
    pub notes: Vec<String>,
}

/// Measures the images of the folder or EcoTaxa export at `path`, a stretch at a time, and writes
/// CSV with the columns `id`, `label` (which may be empty) and one for each feature.
pub fn write_features(
    path: impl AsRef<Path>,
    options: &DataOptions,
    writer: impl Write,
    observer: Observer,
) -> Result<FeaturesReport> {
    let images = ImageSource::at(path.as_ref(), options, options.features)?;
    let names = images.set.names();
    let header = ["id", "label"].into_iter();
    let mut csv = CsvWriter::new(writer, header.chain(names.iter().map(String::as_str)))?;
    let mut n_rows = 0;
    let notes = images.measure(observer, |stretch| {
        let Stretch {
            files, features, ..
        } = stretch;
        n_rows += files.len();
        Ok(csv.write_rows(files.len(), |at, row| {
            row.text(&files[at].id)
                .text(files[at].label.as_deref().unwrap_or_default())
                .numbers(features.row(at))
        })?)
    })?;
    csv.finish()?;
    Ok(FeaturesReport {
        n_rows,
        n_features: names.len(),
        notes,
    })
}
