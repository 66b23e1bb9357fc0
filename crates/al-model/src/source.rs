//! What a path leads to: a table, or images to measure.

use std::path::{Path, PathBuf};

use al_data::{Label, ReadOptions, Table};
use al_image::{FeatureSet, ImageFile};
use ndarray::Array2;

use crate::{DataOptions, Error, Images, Observer, Result};

pub(crate) enum Source {
    Table(PathBuf),
    Images(ImageSource),
}

/// Images, and how to measure them.
pub(crate) struct ImageSource {
    pub set: FeatureSet,
    path: PathBuf,
    images: Images,
    skip_broken: bool,
}

/// Consecutive images that could be read.
pub(crate) struct Stretch<'a> {
    pub files: Vec<&'a ImageFile>,
    pub fingerprints: Vec<u64>,
    /// (files, features).
    pub features: Array2<f32>,
}

impl Source {
    /// An EcoTaxa export is a table, unless `options` names a feature set.
    pub fn at(path: &Path, options: &DataOptions) -> Result<Self> {
        Self::with_set(path, options, options.features)
    }

    /// The source of rows that must match earlier ones, which were images if there is a `known` set.
    pub fn alike(path: &Path, options: &DataOptions, known: Option<FeatureSet>) -> Result<Self> {
        match (known, options.features) {
            (None, _) => table_at(path).map(Self::Table).ok_or_else(|| {
                let problem = "this is a folder, but training was on a table; give a table with the same columns (`al features` makes one from images)";
                Error::in_file(path, problem)
            }),
            (Some(known), Some(asked)) if asked != known => Err(Error::Settings(format!(
                "--features is {asked}, but training used {known}; leave the option out"
            ))),
            (Some(_), _) => Self::with_set(path, options, known),
        }
    }

    fn with_set(path: &Path, options: &DataOptions, set: Option<FeatureSet>) -> Result<Self> {
        match table_at(path) {
            Some(file) if set.is_none() || !is_export(&file) => Ok(Self::Table(file)),
            _ => ImageSource::at(path, options, set).map(Self::Images),
        }
    }
}

impl ImageSource {
    /// The images of a folder or an export, to be measured by `set` or else by the default.
    pub fn at(path: &Path, options: &DataOptions, set: Option<FeatureSet>) -> Result<Self> {
        let mut reading = options.table.clone();
        if reading.label == Label::Find {
            reading.label = Label::IfPresent;
        }
        let images = match table_at(path).filter(|file| is_export(file)) {
            Some(file) => Images::of_export(&file, &Table::read(&file, &reading)?)?,
            None if names_columns(&reading) => {
                return Err(Error::Settings(format!(
                    "{} is a folder of images, which has no columns to name; its sub-folders are the labels, and its paths the ids",
                    path.display()
                )));
            }
            None => Images::in_folder(path)?,
        };
        Ok(Self {
            set: set.unwrap_or(options.default_features),
            path: path.to_owned(),
            images,
            skip_broken: options.skip_broken,
        })
    }

    /// Gives `take` all the images in order, and returns notes on what was left out.
    pub fn measure<'a>(
        &'a self,
        observer: Observer,
        mut take: impl FnMut(Stretch<'a>) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (files, n_features) = (self.images.files(), self.set.names().len());
        let (rows, mut notes) = (Vec::from_iter(0..files.len()), Vec::new());
        (self.images).measure(&rows, self.set, observer, |rows, outcomes| {
            let (mut kept, mut fingerprints, mut values) = (Vec::new(), Vec::new(), Vec::new());
            for (&row, outcome) in rows.iter().zip(outcomes) {
                match outcome {
                    Ok(measured) => {
                        kept.push(&files[row]);
                        fingerprints.push(measured.fingerprint);
                        values.extend(measured.features);
                    }
                    Err(error) if self.skip_broken => notes.push(format!("skipped {error}")),
                    Err(error) => return Err(Error::BrokenImage(error.into())),
                }
            }
            take(Stretch {
                features: Array2::from_shape_vec((kept.len(), n_features), values)
                    .expect("a set's rows are equally long"),
                files: kept,
                fingerprints,
            })
        })?;
        if notes.len() == files.len() {
            return Err(Error::in_file(&self.path, "none of its images can be read"));
        }
        notes.extend(self.images.note());
        Ok(notes)
    }
}

/// The table that `path` stands for: itself, or the one table of an unpacked EcoTaxa export, whose
/// sub-folders are samples and not classes. Any other folder has none.
pub fn table_at(path: &Path) -> Option<PathBuf> {
    if !path.is_dir() {
        return Some(path.to_owned());
    }
    let files = path.read_dir().ok()?.flatten().map(|entry| entry.path());
    let mut tables = files.filter(|file| al_data::is_ecotaxa_name(&lower_case_name(file)));
    tables.next().filter(|_| tables.next().is_none())
}

/// It goes by the name, since any other table may be too long to read twice.
fn is_export(file: &Path) -> bool {
    let name = lower_case_name(file);
    al_data::is_ecotaxa_name(&name) || name.ends_with(".zip")
}

fn lower_case_name(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

fn names_columns(options: &ReadOptions) -> bool {
    let lists = [
        &options.use_columns,
        &options.ignore_columns,
        &options.categorical_columns,
    ];
    matches!(options.label, Label::Column(_))
        || options.id.is_some()
        || lists.iter().any(|list| !list.is_empty())
}
