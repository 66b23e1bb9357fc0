//! A table or a folder of images, as one type.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use al_data::{Label, ReadOptions, Table};
use al_image::{FeatureSet, ImageFolder};
use ndarray::{Array2, Axis};

use crate::{Error, Examples, Observer, Progress, Result, images};

/// The user's choices about a data set.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// How a table is read. For a pool, set its `label` to [`Label::IfPresent`].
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
    /// Each row's image. It is empty for a table.
    pub images: Vec<PathBuf>,
    /// The time that measuring the images took.
    pub measuring_time: Duration,
    /// The file or folder.
    pub path: PathBuf,
}

impl Dataset {
    /// Reads the table, or measures the folder of images, at `path`.
    pub fn open(path: impl AsRef<Path>, options: &DataOptions, observer: Observer) -> Result<Self> {
        let path = path.as_ref();
        observer(Progress::Reading);
        match Source::at(path, options, None)? {
            Source::Table(file) => {
                let mut table = Table::read(&file, &options.table)?;
                let note = "--features applies to a folder, so the table's own columns were used";
                table
                    .report
                    .notes
                    .extend(options.features.map(|_| note.into()));
                Ok(Self::of_table(table, file))
            }
            Source::Images(set) => Self::of_images(path, set, options, observer),
        }
    }

    /// Reads more rows into the same features: a test set, or new objects for a pool. Their classes
    /// begin with those of this data set.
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
            Source::Images(set) => Self::of_images(path, set, options, observer)?,
        };
        other.table.align_classes(&self.table.classes);
        Ok(other)
    }

    /// The table that `path` stands for: itself, or that of an unpacked EcoTaxa export. Any other
    /// folder is one of images.
    pub fn table_at(path: &Path) -> Option<PathBuf> {
        match path.is_dir() {
            true => ecotaxa_table(path),
            false => Some(path.to_owned()),
        }
    }

    /// The files that opening `path` may read, which no output should replace.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        let folder = ImageFolder::scan(path);
        let images = folder.iter().flat_map(ImageFolder::files);
        (images.map(|image| image.path.clone()))
            .chain(ecotaxa_table(path))
            .chain([path.to_owned()])
            .collect()
    }

    fn of_table(table: Table, path: PathBuf) -> Self {
        Self {
            table,
            feature_set: None,
            images: Vec::new(),
            measuring_time: Duration::ZERO,
            path,
        }
    }

    fn of_images(
        path: &Path,
        set: FeatureSet,
        options: &DataOptions,
        observer: Observer,
    ) -> Result<Self> {
        let start = Instant::now();
        let names = set.names();
        let (mut files, mut features) = (Vec::new(), Array2::zeros((0, names.len())));
        let notes = images::measure(path, set, options, observer, |batch, rows| {
            files.extend(batch.iter().map(|&file| file.clone()));
            (features.append(Axis(0), rows.view())).expect("a set's rows are equally long");
            Ok(())
        })?;
        let rows = (files.iter()).map(|file| (file.id.as_str(), file.label.as_deref()));
        let mut table = Table::measured(path, names, features, rows)?;
        table.report.notes.extend(notes);
        Ok(Self {
            table,
            feature_set: Some(set),
            images: files.into_iter().map(|file| file.path).collect(),
            measuring_time: start.elapsed(),
            path: path.to_owned(),
        })
    }

    /// Drops the unlabelled rows, and gives the class of each row that is left. Fails, with nothing
    /// dropped, if there are fewer than two classes.
    pub fn retain_labelled(&mut self) -> Result<Vec<usize>> {
        if self.feature_set.is_some() && self.table.classes.len() < 2 {
            let problem =
                "its images have fewer than two classes; put each class in a sub-folder of its own";
            return Err(Error::in_file(&self.path, problem));
        }
        if self.table.classes.len() >= 2 {
            self.drop_unlabelled();
        }
        Ok(self.table.retain_labelled()?)
    }

    /// Drops the unlabelled rows, and gives their number.
    pub(crate) fn drop_unlabelled(&mut self) -> usize {
        let keep: Vec<_> = self.table.labels.iter().map(Option::is_some).collect();
        self.table.retain_rows(&keep);
        let mut is_kept = keep.iter();
        self.images.retain(|_| is_kept.next() == Some(&true));
        keep.len() - self.table.labels.len()
    }

    /// The labelled rows, to train on. The features are not copied.
    pub fn into_examples(mut self) -> Result<Examples> {
        let labels = self.retain_labelled()?;
        Ok(Examples {
            features: self.table.features,
            labels,
            classes: self.table.classes,
            schema: self.table.schema,
            feature_set: self.feature_set,
        })
    }

    /// The rows to which `labels` gives an index into `classes`, to train on. The data set's own
    /// labels play no part, and classes with no rows are dropped.
    ///
    /// # Panics
    /// If `labels` names a row or a class that is not there.
    pub fn examples(&self, labels: &[Option<usize>], classes: &[String]) -> Examples {
        let labelled = (labels.iter().enumerate()).filter_map(|(row, &class)| Some((row, class?)));
        let (rows, labels): (Vec<_>, Vec<_>) = labelled.unzip();
        let mut present = labels.clone();
        present.sort_unstable();
        present.dedup();
        Examples {
            features: self.table.features.select(Axis(0), &rows),
            labels: (labels.iter())
                .map(|class| present.partition_point(|other| other < class))
                .collect(),
            classes: present.iter().map(|&at| classes[at].clone()).collect(),
            schema: self.table.schema.clone(),
            feature_set: self.feature_set,
        }
    }
}

/// What a path leads to.
pub(crate) enum Source {
    Table(PathBuf),
    Images(FeatureSet),
}

impl Source {
    /// `usual` is the feature set to use when `options` names none.
    fn at(path: &Path, options: &DataOptions, usual: Option<FeatureSet>) -> Result<Self> {
        let ReadOptions {
            label,
            id,
            use_columns,
            ignore_columns,
            categorical_columns,
            ..
        } = &options.table;
        if !path.is_dir() {
            return Ok(Self::Table(path.to_owned()));
        }
        if let Some(file) = ecotaxa_table(path).filter(|_| options.features.or(usual).is_none()) {
            return Ok(Self::Table(file));
        }
        let lists = [use_columns, ignore_columns, categorical_columns];
        if matches!(label, Label::Column(_)) || id.is_some() || lists.iter().any(|l| !l.is_empty())
        {
            return Err(Error::Settings(format!(
                "{} is a folder of images, which has no columns to name; its sub-folders are the labels, and its paths the ids",
                path.display()
            )));
        }
        Ok(Self::Images(
            options
                .features
                .or(usual)
                .unwrap_or(options.default_features),
        ))
    }

    /// The source of rows that must match earlier ones, which were images if there is a `known` set.
    pub(crate) fn alike(
        path: &Path,
        options: &DataOptions,
        known: Option<FeatureSet>,
    ) -> Result<Self> {
        match (Self::at(path, options, known)?, known) {
            (Self::Images(_), None) => Err(Error::in_file(
                path,
                "this is a folder, but training was on a table; give a table with the same columns (`al features` makes one from images)",
            )),
            (Self::Images(asked), Some(known)) if asked != known => Err(Error::Settings(format!(
                "--features is {asked}, but training used {known}; leave the option out"
            ))),
            (source, _) => Ok(source),
        }
    }
}

/// The one table of an unpacked EcoTaxa export, whose sub-folders are samples and not classes.
pub(crate) fn ecotaxa_table(folder: &Path) -> Option<PathBuf> {
    let mut tables = folder.read_dir().ok()?.flatten().filter(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name.starts_with("ecotaxa") && name.ends_with(".tsv")
    });
    let first = tables.next()?;
    tables.next().is_none().then(|| first.path())
}
