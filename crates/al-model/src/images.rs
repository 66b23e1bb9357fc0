//! Measuring a folder of images, a stretch at a time.

use std::path::{Component, Path};
use std::sync::atomic::{AtomicUsize, Ordering};

use al_data::{Label, ReadOptions, Table};
use al_image::{Extractor, FeatureSet, ImageFile, ImageFolder};
use ndarray::Array2;

use crate::dataset::ecotaxa_table;
use crate::{DataOptions, Error, Observer, Progress, Result};

/// Enough to keep every thread busy, and few enough that a broken image is named at once.
const BATCH_IMAGES: usize = 1024;

/// Gives `take` each stretch of the images at `path` with their features, and returns notes on
/// what was left out.
pub(crate) fn measure(
    path: &Path,
    set: FeatureSet,
    options: &DataOptions,
    observer: Observer,
    mut take: impl FnMut(&[&ImageFile], Array2<f32>) -> Result<()>,
) -> Result<Vec<String>> {
    let (files, n_passed_over) = list(path)?;
    let extractor = Extractor::new(set)?;
    let (done, total) = (AtomicUsize::new(0), files.len());
    let count = || {
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        observer(Progress::Measuring { done, total });
    };
    let mut notes = Vec::new();
    for batch in extractor.batches(&files, BATCH_IMAGES, count) {
        for error in batch.broken {
            if !options.skip_broken {
                return Err(Error::BrokenImage(error));
            }
            notes.push(format!("skipped {error}"));
        }
        take(&batch.files, batch.features)?;
    }
    if notes.len() == total {
        return Err(Error::in_file(path, "none of its images can be read"));
    }
    match n_passed_over {
        0 => {}
        1 => notes.push("passed over 1 file that is not an image".into()),
        n => notes.push(format!("passed over {n} files that are not images")),
    }
    Ok(notes)
}

/// The images in `folder`, and the number of other files. In an unpacked EcoTaxa export they are
/// each object's first image, under its id and its validated class.
fn list(folder: &Path) -> Result<(Vec<ImageFile>, usize)> {
    let Some(export) = ecotaxa_table(folder) else {
        let scanned = ImageFolder::scan(folder)?;
        return Ok((scanned.files().to_vec(), scanned.n_passed_over()));
    };
    let options = ReadOptions {
        label: Label::IfPresent,
        ..ReadOptions::default()
    };
    let table = Table::read(&export, &options)?;
    let file = |(row, id): (usize, String)| {
        let objects = table.ecotaxa.as_ref();
        let name = objects.and_then(|objects| objects[row].images.first());
        let Some(name) = name.filter(|name| stays_inside(name)) else {
            let problem = format!(
                "the object `{}` has no image inside this folder; export the images too, or use the table's own columns",
                id.escape_debug()
            );
            return Err(Error::in_file(&export, problem));
        };
        Ok(ImageFile {
            id,
            label: table.labels[row].map(|class| table.classes[class].clone()),
            path: folder.join(name),
        })
    };
    let ids = table.ids.iter().map(String::from);
    Ok((ids.enumerate().map(file).collect::<Result<_>>()?, 0))
}

fn stays_inside(name: &str) -> bool {
    (Path::new(name).components())
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
