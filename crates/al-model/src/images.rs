//! The images of a pool's objects: reading and measuring them.

use std::sync::atomic::{AtomicUsize, Ordering};

use al_data::EcoTaxaImages;
use al_image::{BitDepth, Download, Extractor, ExtractorId, Image, ImageFile};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::loader::Crops;
use crate::store::Shelf;
use crate::{Error, Observer, Progress, Result, Store};

/// Enough to keep every thread busy, and few enough that a broken image is named at once.
const STRETCH: usize = 1024;

/// An image file for each object.
#[derive(Debug)]
pub struct Images {
    files: Vec<ImageFile>,
    origin: Origin,
}

/// What the files' paths lead to.
#[derive(Debug)]
enum Origin {
    Files,
    Export(EcoTaxaImages),
    /// Files that each hold many objects.
    Crops(Crops),
}

/// What one image file gave.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The [`Images::fingerprint`] of the bytes that were measured.
    pub fingerprint: u64,
    /// The features, in the order of [`al_image::FeatureSet::names`].
    pub features: Vec<f32>,
}

/// What a row needs that is costly, and so is got only when a row does.
enum Need {
    /// Making one may mean loading a network.
    Extractor,
    /// Finding it means reading every file.
    BitDepth,
}

impl Images {
    /// Images that the caller has listed. Their paths lead into `export`, if there is one.
    pub fn new(files: Vec<ImageFile>, export: Option<EcoTaxaImages>) -> Self {
        let origin = export.map_or(Origin::Files, Origin::Export);
        Self { files, origin }
    }

    pub(crate) fn of_crops(files: Vec<ImageFile>, crops: Crops) -> Self {
        let origin = Origin::Crops(crops);
        Self { files, origin }
    }

    /// The files, by row. In an export a path is the table's name for the file, or empty.
    pub fn files(&self) -> &[ImageFile] {
        &self.files
    }

    /// Keeps the rows whose entry in `keep` is true.
    pub fn retain(&mut self, keep: &[bool]) {
        if let Origin::Crops(crops) = &mut self.origin {
            crops.retain(keep);
        }
        let mut keep = keep.iter();
        self.files.retain(|_| keep.next() == Some(&true));
    }

    /// The bytes of a row's file, or of a PNG of its part of a file.
    pub fn read(&self, row: usize) -> Result<Vec<u8>> {
        let ImageFile { id, path, .. } = &self.files[row];
        match &self.origin {
            Origin::Crops(crops) => crops.read(row, &self.files[row]),
            Origin::Files => Ok(Image::read_file(path)?),
            Origin::Export(_) if path.as_os_str().is_empty() => Err(Error::Mismatch(format!(
                "the object `{}` has no image",
                id.escape_debug()
            ))),
            Origin::Export(export) => {
                let bytes = export.read(&path.to_string_lossy());
                bytes.map_err(|cause| Error::in_file(path, cause))
            }
        }
    }

    /// A hash of a file's `bytes` that is the same on every machine and in every release.
    pub fn fingerprint(bytes: &[u8]) -> u64 {
        xxh3_64(bytes)
    }

    /// Gives `take` a stretch of `rows` at a time with the outcome for each, so that memory does
    /// not grow with their number. What `store` lacks is measured in parallel, and added to it.
    ///
    /// If a 16-bit image turns up and `id` has no bit depth, it is given that of all the images,
    /// and not only of `rows`. So it is afterwards that `id` is worth recording.
    pub fn extract(
        &self,
        rows: &[usize],
        id: &mut ExtractorId,
        store: &Store,
        observer: Observer,
        mut take: impl FnMut(&[usize], Vec<Result<Measurement>>) -> Result<()>,
    ) -> Result<()> {
        // The bit depth is in the keys of the images that it applies to, and the rest are shared.
        let shelf = store.shelf(&id.clone().with_bit_depth(None));
        let mut extractor = None;
        for (number, stretch) in rows.chunks(STRETCH).enumerate() {
            let outcomes = loop {
                let done = AtomicUsize::new(number * STRETCH);
                let attempt = stretch.par_iter().map(|&row| {
                    let outcome = match self.read(row) {
                        Ok(bytes) => {
                            self.measure_file(row, &bytes, id, extractor.as_ref(), &shelf)?
                        }
                        Err(error) => Err(error),
                    };
                    observer(Progress::Measuring {
                        done: done.fetch_add(1, Ordering::Relaxed) + 1,
                        total: rows.len(),
                    });
                    Ok(outcome)
                });
                match attempt.collect() {
                    Ok(outcomes) => break outcomes,
                    Err(Need::Extractor) => extractor = Some(load_extractor(id, observer)?),
                    Err(Need::BitDepth) => *id = id.clone().with_bit_depth(Some(self.bit_depth())),
                }
            };
            take(stretch, outcomes)?;
        }
        Ok(())
    }

    /// The outcome for a row whose file holds `bytes`, or what is needed to find it.
    fn measure_file(
        &self,
        row: usize,
        bytes: &[u8],
        id: &ExtractorId,
        extractor: Option<&Extractor>,
        shelf: &Shelf,
    ) -> Result<Result<Measurement>, Need> {
        let fingerprint = Self::fingerprint(bytes);
        let key = match (BitDepth::applies_to(bytes), id.bit_depth()) {
            (true, Some(depth)) => xxh3_64_with_seed(bytes, u8::from(depth).into()),
            (true, None) if id.lacks_bit_depth() => return Err(Need::BitDepth),
            _ => fingerprint,
        };
        let features = match shelf.get(key) {
            Some(features) => features,
            None => {
                // Decoding comes first, so that a broken file is no reason to load a network.
                let image = match id.decode(bytes) {
                    Ok(image) => image,
                    Err(cause) => return Ok(Err(Error::in_file(&self.files[row].path, cause))),
                };
                let features = extractor.ok_or(Need::Extractor)?.extract(&image);
                shelf.put(key, &features);
                features
            }
        };
        Ok(Ok(Measurement {
            fingerprint,
            features,
        }))
    }

    /// The least depth that holds every 16-bit image that can be read.
    fn bit_depth(&self) -> BitDepth {
        let rows = (0..self.files.len()).into_par_iter();
        let depths = rows.filter_map(|row| BitDepth::of_file(&self.read(row).ok()?));
        depths.max().unwrap_or(BitDepth::FULL)
    }
}

fn load_extractor(id: &ExtractorId, observer: Observer) -> Result<Extractor> {
    Ok(Extractor::with_id(id.clone(), |download: Download| {
        let share = download.done_bytes as f64 / download.total_bytes as f64;
        observer(Progress::Downloading { share });
    })?)
}
