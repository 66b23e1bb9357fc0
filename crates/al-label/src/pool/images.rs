//! Fingerprints and features of a pool's images, each measured once.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use al_image::{Extractor, FeatureSet, Image};
use al_model::{Observer, Progress};
use ndarray::Array2;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::cache::Cache;
use crate::error::refuse;
use crate::{Error, Result};

/// Images measured between two writes to the cache, and so the most that an interruption loses.
const STRETCH: usize = 1024;
/// Broken images that are named, so that an export without its images does not fill the screen.
const MAX_NAMED: usize = 20;

pub(super) struct Measured {
    /// For every image; `None` if it cannot be read.
    pub fingerprints: Vec<Option<u64>>,
    /// Of those that can.
    pub features: Array2<f32>,
    /// On those that cannot.
    pub notes: Vec<String>,
}

impl Measured {
    pub fn is_readable(&self) -> Vec<bool> {
        self.fingerprints.iter().map(Option::is_some).collect()
    }
}

/// Measures the `n_images` whose names and bytes `read` gives.
///
/// A broken image is left out and named. It may be one that an instrument is still writing, which
/// must not lock people out of their project.
pub(super) fn measure(
    n_images: usize,
    read: impl Fn(usize) -> Result<(String, Vec<u8>)> + Sync,
    set: FeatureSet,
    project: &Path,
    observer: Observer,
) -> Result<Measured> {
    // Sizes and dates would be quicker, but cannot tell that two files have swapped names.
    let hash = |index| read(index).map(|(_, bytes)| xxh3_64(&bytes));
    let mut hashes: Vec<Result<u64>> = (0..n_images).into_par_iter().map(hash).collect();
    let mut cache = Cache::open(project, set);
    let is_new = |&index: &usize| matches!(hashes[index], Ok(hash) if cache.get(hash).is_none());
    let new: Vec<usize> = (0..n_images).filter(is_new).collect();

    if !new.is_empty() {
        let (extractor, n_done) = (Extractor::new(set)?, AtomicUsize::new(0));
        let extract = |&index: &usize| {
            let (name, bytes) = read(index)?;
            let image = Image::decode(&bytes)
                .map_err(|cause| Error::Refused(format!("{name}: {cause}")))?;
            let features = extractor.extract(&image);
            observer(Progress::Measuring {
                done: n_done.fetch_add(1, Ordering::Relaxed) + 1,
                total: new.len(),
            });
            Ok((xxh3_64(&bytes), features))
        };
        for stretch in new.chunks(STRETCH) {
            let outcomes: Vec<Result<_>> = stretch.par_iter().map(extract).collect();
            cache.extend(outcomes.iter().flatten());
            for (&index, outcome) in stretch.iter().zip(outcomes) {
                hashes[index] = outcome.map(|(hash, _)| hash);
            }
        }
    }

    let errors = hashes.iter().filter_map(|hash| hash.as_ref().err());
    let mut notes: Vec<_> = errors.map(|error| format!("left out {error}")).collect();
    if notes.len() == n_images {
        refuse!("none of the images can be read: {}", notes[0]);
    }
    let shape = (n_images - notes.len(), cache.n_features());
    if notes.len() > MAX_NAMED {
        notes[MAX_NAMED] = format!("and {} more that cannot be read", notes.len() - MAX_NAMED);
        notes.truncate(MAX_NAMED + 1);
    }
    let mut values = Vec::with_capacity(shape.0 * shape.1);
    for &hash in hashes.iter().flatten() {
        values.extend_from_slice(cache.get(hash).expect("every readable image was measured"));
    }
    Ok(Measured {
        features: Array2::from_shape_vec(shape, values).expect("a set's rows are equally long"),
        fingerprints: hashes.into_iter().map(Result::ok).collect(),
        notes,
    })
}
