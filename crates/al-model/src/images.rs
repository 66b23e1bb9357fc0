//! The images of a folder or of an EcoTaxa export: listing, reading and measuring them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use al_data::{EcoTaxaImages, Table};
use al_image::{
    BitDepth, Download, Extractor, ExtractorId, FeatureSet, Image, ImageFile, ImageFolder,
};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::store::Shelf;
use crate::{Error, Observer, Progress, Result, Store};

/// Enough to keep every thread busy, and few enough that a broken image is named at once.
const STRETCH: usize = 1024;

/// An image file for each object.
#[derive(Debug)]
pub struct Images {
    files: Vec<ImageFile>,
    /// The export that the files' paths lead into, unless they are a folder's.
    export: Option<EcoTaxaImages>,
    notes: Vec<String>,
}

/// What one image file gave.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The [`Images::fingerprint`] of the bytes that were measured.
    pub fingerprint: u64,
    /// The features, in the order of [`FeatureSet::names`].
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
        Self {
            files,
            export,
            notes: Vec::new(),
        }
    }

    /// The images below `folder`. An id is the path from there, and a label the sub-folder.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let folder = ImageFolder::scan(folder)?;
        Ok(Self {
            files: folder.files().to_vec(),
            export: None,
            notes: folder.notes(),
        })
    }

    /// The first image of each row of `table`, which was read from `file`, under the row's id and
    /// label. Fails unless that is an EcoTaxa export, zipped or not, that came with images.
    pub fn of_export(file: &Path, table: &Table) -> Result<Self> {
        let objects = table.ecotaxa.as_deref().unwrap_or_default();
        let export = EcoTaxaImages::open(file, objects).ok_or_else(|| {
            let problem =
                "it came with no images to measure; export those too, or use the table's own columns";
            Error::in_file(file, problem)
        })?;
        let files = objects.iter().enumerate().map(|(row, object)| ImageFile {
            id: table.ids.get(row).into_owned(),
            label: table.labels[row].map(|class| table.classes[class].clone()),
            path: object.images.first().map(PathBuf::from).unwrap_or_default(),
        });
        Ok(Self::new(files.collect(), Some(export)))
    }

    /// The files, by row. In an export a path is the table's name for the file, or empty.
    pub fn files(&self) -> &[ImageFile] {
        &self.files
    }

    /// Keeps the rows whose entry in `keep` is true.
    pub fn retain(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.files.retain(|_| keep.next() == Some(&true));
    }

    /// The bytes of a row's file.
    pub fn read(&self, row: usize) -> Result<Vec<u8>> {
        let ImageFile { id, path, .. } = &self.files[row];
        match &self.export {
            None => Ok(Image::read_file(path)?),
            Some(_) if path.as_os_str().is_empty() => Err(Error::Mismatch(format!(
                "the object `{}` has no image",
                id.escape_debug()
            ))),
            Some(export) => {
                let bytes = export.read(&path.to_string_lossy());
                bytes.map_err(|cause| Error::in_file(path, cause))
            }
        }
    }

    /// A hash of a file's `bytes` that is the same on every machine and in every release.
    pub fn fingerprint(bytes: &[u8]) -> u64 {
        xxh3_64(bytes)
    }

    /// A line for each kind of file in a folder that was passed over.
    pub fn notes(&self) -> &[String] {
        &self.notes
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

    /// Like [`extract`](Self::extract), as version 1 measured and with no store.
    pub fn measure(
        &self,
        rows: &[usize],
        set: FeatureSet,
        observer: Observer,
        take: impl FnMut(&[usize], Vec<Result<Measurement>>) -> Result<()>,
    ) -> Result<()> {
        let id = &mut ExtractorId::version_1(set);
        self.extract(rows, id, &Store::none(), observer, take)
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
