//! Measuring a folder of images, a stretch at a time.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use al_image::{Extractor, FeatureSet, ImageFile, ImageFolder};
use ndarray::Array2;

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
    let folder = ImageFolder::scan(path)?;
    let extractor = Extractor::new(set)?;
    let (done, total) = (AtomicUsize::new(0), folder.files().len());
    let count = || {
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        observer(Progress::Measuring { done, total });
    };
    let mut notes = Vec::new();
    for batch in extractor.batches(folder.files(), BATCH_IMAGES, count) {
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
    match folder.n_passed_over() {
        0 => {}
        1 => notes.push("passed over 1 file that is not an image".into()),
        n => notes.push(format!("passed over {n} files that are not images")),
    }
    Ok(notes)
}
