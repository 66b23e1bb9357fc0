//! The measuring behind `image_features`.

use std::path::PathBuf;

use al_data::Label;
use al_image::{ExtractorId, FeatureSet, ImageFile, ImageFolder, ImageKind};
use al_model::{DataOptions, Dataset, Images, Store};
use ndarray::{Array2, aview1};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::options::choice;
use crate::workers;

/// How to measure: as an earlier `extractor` did, or else a feature set, for a `kind` of images if
/// that is not to be found from them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Wanted {
    extractor: Option<String>,
    set: String,
    kind: Option<String>,
}

/// The features of the images that could be read.
struct Measured {
    ids: Vec<String>,
    features: Array2<f32>,
    extractor: ExtractorId,
    /// What was left out.
    notes: Vec<String>,
}

/// The ids, the features' names, their values, the extractor as JSON, and the notes.
type Parts<'py> = (
    Vec<String>,
    Vec<String>,
    Bound<'py, PyArray2<f32>>,
    String,
    Vec<String>,
);

/// The features of the files at `paths`, whose ids are their positions.
#[pyfunction]
pub fn measure_files<'py>(
    py: Python<'py>,
    paths: Vec<PathBuf>,
    wanted: Wanted,
    skip_broken: bool,
    n_threads: usize,
) -> PyResult<Parts<'py>> {
    let file = |(position, path): (usize, PathBuf)| ImageFile {
        id: position.to_string(),
        label: None,
        path,
    };
    let images = Images::new(paths.into_iter().enumerate().map(file).collect(), None);
    let wanted = wanted.resolve()?;
    let measured = workers::run(py, n_threads, || {
        let extractor = match wanted {
            Extraction::New(set, None) => images.extractor_for(set),
            Extraction::New(set, Some(kind)) => ExtractorId::for_kind(set, kind),
            Extraction::Known(extractor) => extractor,
        };
        measure(&images, extractor, skip_broken)
    });
    Ok(measured?.into_parts(py))
}

/// The features of the images at `path`, which is whatever `al features` takes.
#[pyfunction]
pub fn measure_folder<'py>(
    py: Python<'py>,
    path: PathBuf,
    wanted: Wanted,
    skip_broken: bool,
    n_threads: usize,
) -> PyResult<Parts<'py>> {
    let wanted = wanted.resolve()?;
    let measured = workers::run(py, n_threads, || match wanted {
        Extraction::New(set, kind) => open(path, set, kind, skip_broken),
        Extraction::Known(extractor) => {
            let files = ImageFolder::scan(path)?.files().to_vec();
            measure(&Images::new(files, None), extractor, skip_broken)
        }
    });
    Ok(measured?.into_parts(py))
}

/// All that decides an image's features, as JSON.
pub fn identity(extractor: &ExtractorId) -> String {
    serde_json::to_string(extractor).expect("every key is a string")
}

enum Extraction {
    New(FeatureSet, Option<ImageKind>),
    Known(ExtractorId),
}

impl Wanted {
    fn resolve(self) -> Result<Extraction> {
        let kind = self.kind.map(|name| choice("kind", &name)).transpose()?;
        Ok(match self.extractor {
            Some(json) => Extraction::Known(serde_json::from_str(&json).map_err(Error::value)?),
            None => Extraction::New(self.set.parse()?, kind),
        })
    }
}

fn open(
    path: PathBuf,
    set: FeatureSet,
    image_kind: Option<ImageKind>,
    skip_broken: bool,
) -> Result<Measured> {
    let mut options = DataOptions {
        features: Some(set),
        image_kind,
        skip_broken,
        ..DataOptions::default()
    };
    options.table.label = Label::IfPresent;
    let data = Dataset::open(&path, &options, &|_| al_simd::checkpoint())?;
    let no_images = || Error::value(format!("{}: there are no images", path.display()));
    Ok(Measured {
        extractor: data.extractor().cloned().ok_or_else(no_images)?,
        ids: data.table.ids.iter().map(String::from).collect(),
        features: data.table.features,
        notes: data.table.report.notes,
    })
}

fn measure(images: &Images, mut extractor: ExtractorId, skip_broken: bool) -> Result<Measured> {
    let mut features = Array2::zeros((0, extractor.names().len()));
    let (mut ids, mut notes) = (Vec::new(), Vec::new());
    let (rows, store) = (Vec::from_iter(0..images.files().len()), Store::default());
    let observer = &|_| al_simd::checkpoint();
    images.extract(&rows, &mut extractor, &store, observer, |rows, outcomes| {
        for (&row, outcome) in rows.iter().zip(outcomes) {
            match outcome {
                Ok(measurement) => {
                    let pushed = features.push_row(aview1(&measurement.features));
                    pushed.expect("a set's rows are equally long");
                    ids.push(images.files()[row].id.clone());
                }
                Err(error) if skip_broken => notes.push(format!("left out {error}")),
                Err(error) => return Err(al_model::Error::BrokenImage(error.into())),
            }
        }
        Ok(())
    })?;
    Ok(Measured {
        ids,
        features,
        extractor,
        notes,
    })
}

impl Measured {
    fn into_parts(self, py: Python) -> Parts {
        let (names, extractor) = (self.extractor.names(), identity(&self.extractor));
        (
            self.ids,
            names,
            self.features.into_pyarray(py),
            extractor,
            self.notes,
        )
    }
}
