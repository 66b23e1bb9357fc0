//! The images of a folder or of an EcoTaxa export: listing, reading and measuring them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use al_data::{EcoTaxaImages, Table};
use al_image::{Download, Extractor, FeatureSet, Image, ImageFile, ImageFolder};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Observer, Progress, Result};

/// Enough to keep every thread busy, and few enough that a broken image is named at once.
const STRETCH: usize = 1024;

/// An image file for each object.
#[derive(Debug)]
pub struct Images {
    files: Vec<ImageFile>,
    /// The export that the files' paths lead into, unless they are a folder's.
    export: Option<EcoTaxaImages>,
    n_passed_over: usize,
}

/// What one image file gave.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The [`Images::fingerprint`] of the bytes that were measured.
    pub fingerprint: u64,
    /// The features, in the order of [`FeatureSet::names`].
    pub features: Vec<f32>,
}

impl Images {
    /// The images below `folder`. An id is the path from there, and a label the sub-folder.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let folder = ImageFolder::scan(folder)?;
        Ok(Self {
            files: folder.files().to_vec(),
            export: None,
            n_passed_over: folder.n_passed_over(),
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
        Ok(Self {
            files: files.collect(),
            export: Some(export),
            n_passed_over: 0,
        })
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

    /// Measures `rows` in parallel, and gives `take` a stretch of them at a time with the outcome
    /// for each, so that memory does not grow with their number.
    pub fn measure(
        &self,
        rows: &[usize],
        set: FeatureSet,
        observer: Observer,
        mut take: impl FnMut(&[usize], Vec<Result<Measurement>>) -> Result<()>,
    ) -> Result<()> {
        if rows.is_empty() {
            // Making an extractor may mean loading a network.
            return Ok(());
        }
        let extractor = Extractor::with_progress(set, |download: Download| {
            let share = download.done_bytes as f64 / download.total_bytes as f64;
            observer(Progress::Downloading { share });
        })?;
        let measure = |&row: &usize| {
            let bytes = self.read(row)?;
            let image = Image::decode(&bytes)
                .map_err(|cause| Error::in_file(&self.files[row].path, cause))?;
            Ok(Measurement {
                fingerprint: Self::fingerprint(&bytes),
                features: extractor.extract(&image),
            })
        };
        let (done, total) = (AtomicUsize::new(0), rows.len());
        let count = |_: &_| {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            observer(Progress::Measuring { done, total });
        };
        for stretch in rows.chunks(STRETCH) {
            let outcomes = stretch.par_iter().map(measure).inspect(count);
            take(stretch, outcomes.collect())?;
        }
        Ok(())
    }

    /// What to say of a folder's other files, if it has any.
    pub(crate) fn note(&self) -> Option<String> {
        match self.n_passed_over {
            0 => None,
            1 => Some("passed over 1 file that is not an image".into()),
            n => Some(format!("passed over {n} files that are not images")),
        }
    }
}
