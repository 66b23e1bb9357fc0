//! Fingerprints and features of a pool's images, each measured once.

use std::path::Path;

use al_image::FeatureSet;
use al_model::{Images, Observer};
use ndarray::Array2;
use rayon::prelude::*;

use super::cache::Cache;
use crate::Result;
use crate::error::refuse;

/// Broken images that are named, so that an export without its images does not fill the screen.
const MAX_NAMED: usize = 20;

pub(super) struct Measured {
    /// For each image that there was.
    pub is_readable: Vec<bool>,
    /// Of those that can be read.
    pub fingerprints: Vec<u64>,
    pub features: Array2<f32>,
    /// On those that cannot.
    pub notes: Vec<String>,
}

/// Measures `images`, and drops those that are broken.
///
/// Such a one may be a file that an instrument is still writing, which must not lock people out of
/// their project.
pub(super) fn measure(
    images: &mut Images,
    set: FeatureSet,
    project: &Path,
    observer: Observer,
) -> Result<Measured> {
    let rows = 0..images.files().len();
    // Sizes and dates would be quicker, but cannot tell that two files have swapped names.
    let hash = |row| images.read(row).map(|bytes| Images::fingerprint(&bytes));
    let mut hashes: Vec<_> = rows.clone().into_par_iter().map(hash).collect();
    let mut cache = Cache::open(project, set);
    let is_new = |&row: &usize| matches!(hashes[row], Ok(hash) if cache.get(hash).is_none());
    let new: Vec<_> = rows.filter(is_new).collect();
    images.measure(&new, set, observer, |rows, outcomes| {
        cache.extend(outcomes.iter().flatten());
        for (&row, outcome) in rows.iter().zip(outcomes) {
            hashes[row] = outcome.map(|measured| measured.fingerprint);
        }
        Ok(())
    })?;

    let errors = hashes.iter().filter_map(|hash| hash.as_ref().err());
    let mut notes: Vec<_> = errors.map(|error| format!("left out {error}")).collect();
    if notes.len() == hashes.len() {
        refuse!("none of the images can be read: {}", notes[0]);
    }
    if notes.len() > MAX_NAMED {
        notes[MAX_NAMED] = format!("and {} more that cannot be read", notes.len() - MAX_NAMED);
        notes.truncate(MAX_NAMED + 1);
    }
    let is_readable: Vec<_> = hashes.iter().map(Result::is_ok).collect();
    images.retain(&is_readable);
    let fingerprints: Vec<_> = hashes.into_iter().flatten().collect();
    let mut features = Array2::zeros((0, set.names().len()));
    for &hash in &fingerprints {
        let row = cache.get(hash).expect("every readable image was measured");
        features
            .push_row(row.into())
            .expect("a set's rows are equally long");
    }
    Ok(Measured {
        is_readable,
        fingerprints,
        features,
        notes,
    })
}
