//! A table or a folder of images, as one type.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use al_data::{ReadOptions, Table};
use al_image::{FeatureSet, ImageFolder};
use ndarray::{Array2, Axis};

use crate::source::{ImageSource, Source};
use crate::{Error, Observer, Progress, Result, table_at};

/// The user's choices about a data set.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// How a table is read. For a pool, set its `label` to [`al_data::Label::IfPresent`].
    pub table: ReadOptions,
    /// What to measure on images. `None` is the model's set, or else `default_features`.
    pub features: Option<FeatureSet>,
    /// What to measure where neither the user nor a model has a say. The `al` program's choice is
    /// [`FeatureSet::Full`], which needs a cargo feature of al-image and a download.
    pub default_features: FeatureSet,
    /// Whether to leave out images that cannot be read, naming each in the report, and not fail.
    pub skip_broken: bool,
}

/// Rows of features with their ids and any labels, from a table or from images.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// The rows. An image's id is its path below the folder, and its label the sub-folder it is in.
    pub table: Table,
    /// What was measured, if the rows are images.
    pub feature_set: Option<FeatureSet>,
    /// The time that measuring the images took.
    pub measuring_time: Duration,
    /// The file or folder.
    pub path: PathBuf,
    /// A hash of each row's image file. It is empty for a table.
    pub(crate) fingerprints: Vec<u64>,
}

impl Dataset {
    /// Reads the table, or measures the images, at `path`.
    pub fn open(path: impl AsRef<Path>, options: &DataOptions, observer: Observer) -> Result<Self> {
        let path = path.as_ref();
        observer(Progress::Reading);
        match Source::at(path, options)? {
            Source::Table(file) => {
                let mut table = Table::read(&file, &options.table)?;
                if options.features.is_some() {
                    let note = "--features applies to images, so the table's own columns were used";
                    table.report.notes.push(note.into());
                }
                Ok(Self::of_table(table, file))
            }
            Source::Images(images) => Self::of_images(path, &images, observer),
        }
    }

    /// Reads a test set into the same features. Its classes begin with those of this data set.
    pub fn open_alike(
        &self,
        path: impl AsRef<Path>,
        options: &DataOptions,
        observer: Observer,
    ) -> Result<Self> {
        let path = path.as_ref();
        observer(Progress::Reading);
        let mut other = match Source::alike(path, options, self.feature_set)? {
            Source::Table(file) => {
                Self::of_table(self.table.schema.read(&file, &options.table)?, file)
            }
            Source::Images(images) => Self::of_images(path, &images, observer)?,
        };
        other.table.align_classes(&self.table.classes);
        Ok(other)
    }

    /// The files that opening `path` may read, which no output should replace.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        let folder = ImageFolder::scan(path);
        let images = folder.iter().flat_map(ImageFolder::files);
        let images = images.map(|image| image.path.clone());
        images.chain(table_at(path)).collect()
    }

    fn of_table(table: Table, path: PathBuf) -> Self {
        Self {
            table,
            feature_set: None,
            measuring_time: Duration::ZERO,
            path,
            fingerprints: Vec::new(),
        }
    }

    fn of_images(path: &Path, images: &ImageSource, observer: Observer) -> Result<Self> {
        let (start, names) = (Instant::now(), images.set.names());
        let (mut files, mut fingerprints) = (Vec::new(), Vec::new());
        let mut features = Array2::zeros((0, names.len()));
        let notes = images.measure(observer, |stretch| {
            files.extend(stretch.files);
            fingerprints.extend(stretch.fingerprints);
            let appended = features.append(Axis(0), stretch.features.view());
            appended.expect("a set's rows are equally long");
            Ok(())
        })?;
        let rows = files.iter().map(|file| (&*file.id, file.label.as_deref()));
        let mut table = Table::measured(path, names, features, rows)?;
        table.report.notes.extend(notes);
        Ok(Self {
            table,
            feature_set: Some(images.set),
            measuring_time: start.elapsed(),
            path: path.to_owned(),
            fingerprints,
        })
    }

    /// Drops the unlabelled rows, and gives the class of each row that is left. Fails if there are
    /// fewer than two classes.
    pub(crate) fn retain_labelled(&mut self) -> Result<Vec<usize>> {
        if self.feature_set.is_some() && self.table.classes.len() < 2 {
            let problem =
                "its images have fewer than two classes; put each class in a sub-folder of its own";
            return Err(Error::in_file(&self.path, problem));
        }
        self.drop_unlabelled();
        Ok(self.table.retain_labelled()?)
    }

    pub(crate) fn drop_unlabelled(&mut self) {
        let keep: Vec<_> = self.table.labels.iter().map(Option::is_some).collect();
        self.table.retain_rows(&keep);
        let mut keep = keep.into_iter();
        self.fingerprints.retain(|_| keep.next() == Some(true));
    }
}
