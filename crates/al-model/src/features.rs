//! A folder of images as a table.

use std::io::Write;
use std::path::Path;

use al_data::{CsvWriter, Label};
use al_image::{ExtractorId, FeatureSet, ImageKind};

use crate::loader::{Objects, Source};
use crate::{DataOptions, Error, Model, Observer, Remedy, Result};

/// What [`write_features`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FeaturesReport {
    /// The number of images written.
    pub n_rows: usize,
    /// The number of features of each.
    pub n_features: usize,
    /// What was decided and left out, a line each.
    pub notes: Vec<String>,
    /// See [`Dataset::hint`](crate::Dataset::hint).
    pub hint: Option<Remedy>,
}

/// Measures the images of the folder or EcoTaxa export at `path`, a stretch at a time, and writes
/// CSV with the columns `id`, `label` (which may be empty), `sample` if samples are known, and one
/// for each feature. Opening that table gives the labels and samples that opening `path` does.
pub fn write_features(
    path: impl AsRef<Path>,
    options: &DataOptions,
    writer: impl Write,
    observer: Observer,
) -> Result<FeaturesReport> {
    write(path.as_ref(), None, options, writer, observer)
}

impl Model {
    /// Like [`write_features`], with the features that this model was trained on, whether it had
    /// them from images or from such a table.
    pub fn write_features(
        &self,
        path: impl AsRef<Path>,
        options: &DataOptions,
        writer: impl Write,
        observer: Observer,
    ) -> Result<FeaturesReport> {
        let extractor = (self.extractor.clone())
            .or_else(|| extractor_of_columns(&self.schema.feature_names()))
            .ok_or_else(|| Error::Mismatch("the model's columns are no image features".into()))?;
        options.check_agrees_with(&extractor)?;
        write(path.as_ref(), Some(extractor), options, writer, observer)
    }
}

/// The extractor whose features have these `names`.
fn extractor_of_columns(names: &[String]) -> Option<ExtractorId> {
    let of_set =
        |&set| [ImageKind::Objects, ImageKind::Photos].map(|it| ExtractorId::for_kind(set, it));
    let has_them = |extractor: &ExtractorId| {
        let own = extractor.names();
        // Training may have left out some, such as a constant one.
        names.iter().all(|name| own.contains(name))
    };
    let known = FeatureSet::ALL.iter().flat_map(of_set);
    (known.chain([ExtractorId::version_1(FeatureSet::Full)])).find(has_them)
}

fn write(
    path: &Path,
    extractor: Option<ExtractorId>,
    options: &DataOptions,
    writer: impl Write,
    observer: Observer,
) -> Result<FeaturesReport> {
    let mut objects = Objects::of_images(path, Source::at(path)?, &options.table)?;
    let extractor = &mut extractor.unwrap_or_else(|| objects.choose_extractor(options));
    let (table, names) = (&objects.table, extractor.names());
    // A column of no samples tells a later reader that the sub-folders are known to be classes.
    let has_samples = table.samples.is_some() || matches!(options.table.label, Label::Column(_));
    let header = ["id", "label"]
        .into_iter()
        .chain(has_samples.then_some("sample"));
    let mut csv = CsvWriter::new(writer, header.chain(names.iter().map(String::as_str)))?;
    let mut n_rows = 0;
    let left_out = objects.measure(extractor, options, observer, |stretch| {
        n_rows += stretch.rows.len();
        Ok(csv.write_rows(stretch.rows.len(), |at, line| {
            let row = stretch.rows[at];
            line.text(table.ids.get(row));
            line.text(table.labels[row].map_or("", |class| &table.classes[class]));
            if has_samples {
                line.text(table.samples.as_ref().map_or("", |it| it.name_of(row)));
            }
            line.numbers(stretch.features.row(at))
        })?)
    })?;
    csv.finish()?;
    Ok(FeaturesReport {
        n_rows,
        n_features: names.len(),
        notes: [table.report.notes.clone(), left_out].concat(),
        hint: objects.hint,
    })
}
