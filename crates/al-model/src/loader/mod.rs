//! The one loader: any table, folder of images, EcoTaxa export or instrument's raw files become
//! a [`Dataset`].

mod examples;
mod extractor;
mod objects;
mod raw;
mod reading;
mod scales;
mod source;
mod sub_folders;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use al_data::{Ids, Label, ReadOptions, Table};
use al_image::{ExtractorId, FeatureSet, ImageFile, ImageKind};
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub use self::examples::Examples;
pub(crate) use self::objects::Objects;
pub(crate) use self::raw::Crops;
pub use self::reading::Reading;
pub use self::scales::{EmptySample, Scales};
pub(crate) use self::source::Source;
use crate::{Error, Images, Observer, Progress, Remedy, Result, Store};

/// The user's choices about a data set.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// How a table is read. For a pool, set its `label` to [`Label::IfPresent`]. Sub-folders of
    /// images count as a column called `folder`, which `label` or `sample` may name.
    pub table: ReadOptions,
    /// What to measure on images. `None` is the model's set, or else `default_features`.
    pub features: Option<FeatureSet>,
    /// What to measure where neither the user nor a model has a say. The `al` program's choice is
    /// [`FeatureSet::Full`], which needs a cargo feature of al-image and a download.
    pub default_features: FeatureSet,
    /// What images show, which decides how they are embedded. `None` is the model's kind, or else
    /// that of [`Images::extractor_for`].
    pub image_kind: Option<ImageKind>,
    /// Whether to leave out images that cannot be read, naming each in the report, and not fail.
    pub skip_broken: bool,
    /// Where images' features are kept, so that each is measured once.
    pub store: Store,
}

/// Rows of features with their ids and any labels, samples and images.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// The rows. In a folder, an image's id is its path from there.
    pub table: Table,
    /// What was measured, if the features come from images.
    pub feature_set: Option<FeatureSet>,
    /// Each row's image, for a folder of them or an EcoTaxa export that came with them.
    pub images: Option<Arc<Images>>,
    /// What was settled about the input, by which to read it again.
    pub reading: Reading,
    /// How to overrule what was decided about the sub-folders, if that is in doubt.
    pub hint: Option<Remedy>,
    /// What the input holds besides the rows.
    pub omissions: Omissions,
    /// The time that measuring the images took.
    pub measuring_time: Duration,
    /// The file or folder.
    pub path: PathBuf,
    /// A hash of each row's image file, if that is where the features come from.
    pub(crate) fingerprints: Vec<u64>,
}

/// What an input holds that has no row of its own.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Omissions {
    /// A line for each kind of file that is no object.
    pub passed_over: Vec<String>,
    /// A line for each image or raw sample that cannot be read.
    pub left_out: Vec<String>,
    /// The samples in which an instrument found nothing.
    pub empty_samples: Vec<EmptySample>,
    /// The objects that an early IFCB stored as two overlapping images, each of which is a row.
    pub n_unstitched: usize,
}

impl Dataset {
    /// Reads the table, or measures the images, at `path`.
    pub fn open(path: impl AsRef<Path>, options: &DataOptions, observer: Observer) -> Result<Self> {
        observer(Progress::Reading);
        let mut objects = Objects::find(path.as_ref(), Source::at(path.as_ref())?, &options.table)?;
        let is_measured =
            objects.is_measurable() && (options.features.is_some() || !objects.has_features());
        let extractor = is_measured.then(|| objects.choose_extractor(options));
        let mut data = Self::of(objects, extractor, options, observer)?;
        data.table.check_has_features()?;
        if options.features.is_some() && !is_measured {
            let note = "there are no images to measure, so the table's own columns were used";
            data.table.report.notes.push(note.into());
        }
        Ok(data)
    }

    /// Reads a pool as it is today, in the way that [`open`](Self::open) once settled, so that an
    /// object keeps its features and labels come from where they came at first. Of `options`, it
    /// heeds `skip_broken`, `store` and `keeps_numbers_as_typed`.
    pub fn reopen(
        path: impl AsRef<Path>,
        reading: &Reading,
        options: &DataOptions,
        observer: Observer,
    ) -> Result<Self> {
        observer(Progress::Reading);
        let mut reading = reading.clone();
        reading.options.keeps_numbers_as_typed = options.table.keeps_numbers_as_typed;
        let extractor = reading.extractor.clone();
        let objects = Objects::find_again(path.as_ref(), reading)?;
        Self::of(objects, extractor, options, observer)
    }

    /// Reads a test set into the same features. Its classes begin with those of this data set.
    pub fn open_alike(
        &self,
        path: impl AsRef<Path>,
        options: &DataOptions,
        observer: Observer,
    ) -> Result<Self> {
        let (path, extractor) = (path.as_ref(), self.extractor());
        if matches!(options.table.label, Label::File(_)) {
            let problem = "a test set needs labels of its own; save them with it, in an .npz";
            return Err(Error::in_file(path, problem));
        }
        observer(Progress::Reading);
        let reading = ReadOptions {
            group: None,
            ..options.table.clone()
        };
        let mut other = match Objects::to_measure(path, extractor, options, &reading)? {
            Some(objects) => Self::of(objects, extractor.cloned(), options, observer)?,
            None => {
                let table = self.table.schema.read(path, &reading)?;
                Self::of(
                    Objects::of_table(path, table, &reading),
                    None,
                    options,
                    observer,
                )?
            }
        };
        other.table.align_classes(&self.table.classes);
        Ok(other)
    }

    /// A data set of finite `features` (rows, features) that are already in memory, with a name for
    /// each column and perhaps a class for each row. A row's id is its number from 1.
    pub fn from_arrays<'a>(
        names: Vec<String>,
        features: Array2<f32>,
        labels: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Result<Self> {
        let path = Path::new("the arrays");
        let mut table = Table::of_objects(path, Ids::numbered(1..features.nrows() + 1), labels)?;
        table.replace_features(names, features)?;
        Self::from_table(table)
    }

    /// A data set of a table that is already in memory.
    pub fn from_table(table: Table) -> Result<Self> {
        let (path, options) = (Path::new("the data"), DataOptions::default());
        Self::of(
            Objects::of_table(path, table, &options.table),
            None,
            &options,
            &|_| (),
        )
    }

    /// The files that opening `path` may read, which no output should replace.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        let paths =
            |files: &[ImageFile]| Vec::from_iter(files.iter().map(|file| file.path.clone()));
        let mut files = match Source::at(path) {
            Ok(Source::Images(folder)) => paths(folder.files()),
            Ok(Source::Table(Some(folder))) => {
                [paths(folder.files()), al_data::tables_in(path)].concat()
            }
            Ok(Source::Raw(mut folder, samples)) => {
                let own: HashSet<_> = samples.iter().flat_map(|sample| &sample.files).collect();
                folder.pass_over_all_but(|file| !own.contains(&file.id));
                paths(folder.passed_over())
            }
            Ok(Source::Table(None)) | Err(_) => Vec::new(),
        };
        files.push(path.to_owned());
        files
    }

    /// How the features were measured, if they come from images.
    pub fn extractor(&self) -> Option<&ExtractorId> {
        self.reading.extractor.as_ref()
    }

    /// A hash of each row's content that is the same on every machine and in every release: of its
    /// image file if that was measured, and otherwise of its values.
    pub fn content_hashes(&self) -> Vec<u64> {
        if self.feature_set.is_some() {
            return self.fingerprints.clone();
        }
        let hash = |bytes: &mut Vec<[u8; 4]>, row| {
            bytes.clear();
            // Adding zero makes -0 and 0 one value, as a spreadsheet would on saving.
            let values = self.table.features.row(row);
            values.for_each(|value| bytes.push((value + 0.0).to_le_bytes()));
            xxh3_64(bytes.as_flattened())
        };
        let rows = (0..self.table.features.nrows()).into_par_iter();
        rows.map_init(Vec::new, hash).collect()
    }

    /// `objects` with the features that `extractor` measures on their images, or else their own.
    fn of(
        mut objects: Objects,
        mut extractor: Option<ExtractorId>,
        options: &DataOptions,
        observer: Observer,
    ) -> Result<Self> {
        let (start, mut fingerprints) = (Instant::now(), Vec::new());
        if let Some(extractor) = &mut extractor {
            let names = extractor.names();
            let mut features = Array2::zeros((0, names.len()));
            let mut is_read = vec![false; objects.table.ids.len()];
            let notes = objects.measure(extractor, options, observer, |stretch| {
                stretch.rows.iter().for_each(|&row| is_read[row] = true);
                fingerprints.extend(stretch.fingerprints);
                let appended = features.append(Axis(0), stretch.features.view());
                appended.expect("a set's rows are equally long");
                Ok(())
            })?;
            objects.retain(&is_read);
            scales::keep_areas(&mut objects.table);
            objects.table.replace_features(names, features)?;
            objects.table.report.notes.extend_from_slice(&notes);
            objects.omissions.left_out = notes;
            objects.reading.forget_columns();
        }
        Ok(Self {
            feature_set: extractor.as_ref().map(ExtractorId::set),
            measuring_time: extractor
                .as_ref()
                .map_or(Duration::ZERO, |_| start.elapsed()),
            reading: Reading {
                extractor,
                ..objects.reading
            },
            table: objects.table,
            images: objects.images.map(Arc::new),
            hint: objects.hint,
            omissions: objects.omissions,
            path: objects.path,
            fingerprints,
        })
    }

    /// Drops the unlabelled rows, and gives the class of each row that is left. Fails if there are
    /// fewer than two classes.
    pub(crate) fn retain_labelled(&mut self) -> Result<Vec<usize>> {
        if self.reading.is_folder() && self.table.classes.len() < 2 {
            return Err(match self.table.samples {
                Some(_) if self.table.classes.is_empty() => {
                    Error::SubFoldersAreSamples(self.path.clone())
                }
                _ => Error::in_file(
                    &self.path,
                    "its images have fewer than two classes; put each class in a sub-folder of its own",
                ),
            });
        }
        self.drop_unlabelled();
        Ok(self.table.retain_labelled()?)
    }

    /// Drops the unlabelled rows, and with them the way to each row's image.
    pub(crate) fn drop_unlabelled(&mut self) {
        let keep: Vec<_> = self.table.labels.iter().map(Option::is_some).collect();
        self.table.retain_rows(&keep);
        self.images = None;
        let mut keep = keep.into_iter();
        self.fingerprints.retain(|_| keep.next() == Some(true));
    }
}
