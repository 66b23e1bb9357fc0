//! The objects to label, as they are on disk today.

mod cache;
mod images;
mod place;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use al_data::{EcoTaxaImages, Label, ReadOptions, Scaler, Schema, Table};
use al_image::{FeatureSet, Image, ImageFolder};
use al_loop::RowId;
use al_model::{DataOptions, Dataset, ModelOptions, Observer, Progress};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::refuse;
use crate::{Error, Result};
pub(crate) use place::Location;

/// The `--label` of a folder whose sub-folders are classes whatever it looks like.
const FOLDER_LABEL: &str = "folder";

/// How a project reads its pool. It is settled when the project is created, so that the same
/// object always has the same features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub options: ReadOptions,
    /// The columns, if the pool is a table.
    pub schema: Option<Schema>,
    /// What is measured, if the features come from images.
    pub features: Option<FeatureSet>,
    pub takes_labels: bool,
}

pub(crate) struct Pool {
    pub path: PathBuf,
    pub table: Table,
    pub reading: Reading,
    /// A hash of each row's content: its image file in a folder, and its values in a table.
    pub fingerprints: Vec<u64>,
    /// A note on each image that could not be read.
    pub left_out: Vec<String>,
    pictures: Pictures,
    scaled: OnceLock<(Option<Scaler>, Array2<f32>)>,
}

enum Pictures {
    None,
    Files(Vec<PathBuf>),
    EcoTaxa(EcoTaxaImages),
}

impl Reading {
    /// What the user asked for, before the pool has been seen.
    pub fn new(data: &DataOptions, takes_labels: bool) -> Self {
        let mut options = data.table.clone();
        if options.label == Label::Find {
            options.label = Label::IfPresent;
        }
        Self {
            options,
            schema: None,
            features: data.features,
            takes_labels,
        }
    }

    /// Whether this request leaves open or repeats what is `settled`.
    pub fn agrees_with(&self, settled: &Self) -> bool {
        let unspecified = Self::new(&DataOptions::default(), true);
        [&unspecified.options, &settled.options].contains(&&self.options)
            && [None, settled.features].contains(&self.features)
            && (self.takes_labels || !settled.takes_labels)
    }
}

impl Pool {
    /// Reads the pool of a new project, and settles what `asked` leaves open.
    pub fn first(
        path: &Path,
        mut asked: Reading,
        usual: FeatureSet,
        project: &Path,
        observer: Observer,
    ) -> Result<Self> {
        observer(Progress::Reading);
        let mut pool = match Dataset::table_at(path) {
            Some(file) => {
                let table = Table::read(&file, &asked.options)?;
                Self::of_table(path, &file, table, asked, project, observer)?
            }
            None => {
                asked.features.get_or_insert(usual);
                Self::of_folder(path, asked, project, observer)?
            }
        };
        // If sub-folders were classes here, there would be nothing to label.
        if pool.reading.schema.is_none()
            && pool.reading.takes_labels
            && pool.reading.options.label == Label::IfPresent
            && pool.table.labels.iter().all(Option::is_some)
        {
            pool.reading.takes_labels = false;
            pool.table.report.notes.push(format!(
                "every image is in a sub-folder, so those are taken as samples; if they are classes, create the project with --label {FOLDER_LABEL}"
            ));
        }
        Ok(pool)
    }

    /// Reads the pool of an existing project.
    pub fn again(
        path: &Path,
        reading: Reading,
        project: &Path,
        observer: Observer,
    ) -> Result<Self> {
        observer(Progress::Reading);
        match (&reading.schema, Dataset::table_at(path)) {
            (Some(schema), Some(file)) => {
                let table = schema.read(&file, &reading.options)?;
                Self::of_table(path, &file, table, reading, project, observer)
            }
            (None, _) if path.is_dir() => Self::of_folder(path, reading, project, observer),
            (Some(_), None) => refuse!("{}: this project's pool is a table", path.display()),
            (None, _) => refuse!("{}: this project's pool is a folder", path.display()),
        }
    }

    fn of_table(
        path: &Path,
        file: &Path,
        mut table: Table,
        mut reading: Reading,
        project: &Path,
        observer: Observer,
    ) -> Result<Self> {
        table.check_unique_ids()?;
        let mut bytes = Vec::new();
        let hash = |row: ndarray::ArrayView1<f32>| {
            bytes.clear();
            // Adding zero makes -0 and 0 one value, as a spreadsheet would on saving.
            bytes.extend(row.iter().flat_map(|value| (value + 0.0).to_le_bytes()));
            xxh3_64(&bytes)
        };
        let mut fingerprints: Vec<_> = table.features.outer_iter().map(hash).collect();
        reading.schema = Some(table.schema.clone());
        let archive = EcoTaxaImages::open(file, table.ecotaxa.as_deref().unwrap_or_default());
        let pictures = archive.map_or(Pictures::None, Pictures::EcoTaxa);

        let mut left_out = Vec::new();
        if let Some(set) = reading.features {
            if matches!(pictures, Pictures::None) {
                refuse!(
                    "{}: --features needs images, and there are none",
                    path.display()
                );
            }
            let read = |row| pictures.read(&table, RowId(row));
            let measured = images::measure(table.ids.len(), read, set, project, observer)?;
            let is_readable = measured.is_readable();
            table.retain_rows(&is_readable);
            let mut is_readable = is_readable.into_iter();
            fingerprints.retain(|_| is_readable.next() == Some(true));
            let unlabelled = table
                .ids
                .iter()
                .map(|id| id.into_owned())
                .collect::<Vec<_>>();
            let rows = unlabelled.iter().map(|id| (id.as_str(), None));
            let images = Table::measured(path, set.names(), measured.features, rows)?;
            (table.features, table.schema) = (images.features, images.schema);
            table.report.columns = images.report.columns;
            left_out = measured.notes;
        }
        Ok(Self {
            path: path.into(),
            table,
            reading,
            fingerprints,
            left_out,
            pictures,
            scaled: OnceLock::new(),
        })
    }

    fn of_folder(
        path: &Path,
        reading: Reading,
        project: &Path,
        observer: Observer,
    ) -> Result<Self> {
        let labels = [Label::IfPresent, Label::Column(FOLDER_LABEL.into())];
        let plain = |label| ReadOptions {
            label,
            ..ReadOptions::default()
        };
        if !labels.map(plain).contains(&reading.options) {
            refuse!(
                "{}: a folder of images has no columns; only --label {FOLDER_LABEL} applies, which takes its sub-folders as classes",
                path.display()
            );
        }
        let set = reading.features.unwrap_or_default();
        let folder = ImageFolder::scan(path)?;
        let files = folder.files();
        let read = |row: usize| read_file(&files[row].path);
        let measured = images::measure(files.len(), read, set, project, observer)?;
        let kept = files.iter().zip(measured.is_readable());
        let kept: Vec<_> = kept
            .filter_map(|(file, is_readable)| is_readable.then_some(file))
            .collect();
        let rows = kept.iter().map(|file| {
            let label = file.label.as_deref().filter(|_| reading.takes_labels);
            (file.id.as_str(), label)
        });
        let table = Table::measured(path, set.names(), measured.features, rows)?;
        table.check_unique_ids()?;
        Ok(Self {
            path: path.into(),
            table,
            reading,
            fingerprints: measured.fingerprints.into_iter().flatten().collect(),
            left_out: measured.notes,
            pictures: Pictures::Files(kept.iter().map(|file| file.path.clone()).collect()),
            scaled: OnceLock::new(),
        })
    }

    pub fn n_rows(&self) -> usize {
        self.fingerprints.len()
    }

    /// The class that the pool itself gives `row`.
    pub fn label(&self, row: usize) -> Option<&str> {
        let class = self.table.labels[row].filter(|_| self.reading.takes_labels)?;
        Some(&self.table.classes[class])
    }

    /// The scaling, fitted on the whole pool, and the features that learners see.
    pub fn scaled(&self) -> (Option<&Scaler>, ArrayView2<'_, f32>) {
        let (scaler, features) = self.scaled.get_or_init(|| {
            let mut features = self.table.features.clone();
            (ModelOptions::default().scale.apply(&mut features), features)
        });
        (scaler.as_ref(), features.view())
    }

    pub fn has_images(&self) -> bool {
        !matches!(self.pictures, Pictures::None)
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.pictures, Pictures::Files(_))
    }

    pub fn picture_name(&self, row: RowId) -> Option<String> {
        match &self.pictures {
            Pictures::Files(paths) => Some(paths[row.0].display().to_string()),
            _ => self.table.ecotaxa.as_ref()?[row.0].images.first().cloned(),
        }
    }

    /// The image of `row` in a form that browsers show, and its media type.
    pub fn picture(&self, row: RowId) -> Result<(Vec<u8>, &'static str)> {
        let (name, bytes) = self.pictures.read(&self.table, row)?;
        if self.is_folder() && xxh3_64(&bytes) != self.fingerprints[row.0] {
            refuse!("{name} has changed since the pool was read");
        }
        // Photographs would grow tenfold as PNG. Everything else is shown as it was measured.
        match bytes.starts_with(b"\xff\xd8\xff") {
            true => Ok((bytes, "image/jpeg")),
            false => Ok((Image::decode(&bytes)?.to_png(), "image/png")),
        }
    }
}

impl Pictures {
    /// The name and the bytes of a row's image file.
    fn read(&self, table: &Table, row: RowId) -> Result<(String, Vec<u8>)> {
        let name = (table.ecotaxa.as_ref()).and_then(|objects| objects[row.0].images.first());
        match (self, name) {
            (Self::Files(paths), _) => read_file(&paths[row.0]),
            (Self::EcoTaxa(images), Some(name)) => {
                Ok((name.clone(), images.read(name).map_err(Error::io(name))?))
            }
            _ => refuse!("{} has no image", table.ids.get(row.0)),
        }
    }
}

fn read_file(path: &Path) -> Result<(String, Vec<u8>)> {
    Ok((path.display().to_string(), Image::read_file(path)?))
}
