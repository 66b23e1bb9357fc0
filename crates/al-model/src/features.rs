//! A folder of images as a table.

use std::io::Write;
use std::path::Path;

use al_data::CsvWriter;

use crate::{DataOptions, Observer, Result, images};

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

/// Measures the images in `folder`, a stretch at a time, and writes CSV with the columns `id`,
/// `label` (the sub-folder, or empty) and one for each feature.
pub fn write_features(
    folder: impl AsRef<Path>,
    options: &DataOptions,
    writer: impl Write,
    observer: Observer,
) -> Result<FeaturesReport> {
    let set = options.features.unwrap_or(options.default_features);
    let names = set.names();
    let header = ["id", "label"].into_iter();
    let mut csv = CsvWriter::new(writer, header.chain(names.iter().map(String::as_str)))?;
    let mut n_rows = 0;
    let notes = images::measure(folder.as_ref(), set, options, observer, |files, rows| {
        n_rows += files.len();
        Ok(csv.write_rows(files.len(), |at, row| {
            row.text(&files[at].id)
                .text(files[at].label.as_deref().unwrap_or_default())
                .numbers(rows.row(at))
        })?)
    })?;
    csv.finish()?;
    Ok(FeaturesReport {
        n_rows,
        n_features: names.len(),
        notes,
    })
}
