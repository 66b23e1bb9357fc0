//! The objects to label, as they are on disk today.

mod cache;
mod images;
mod place;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use al_data::{Label, ReadOptions, Scaler, Schema, Table};
use al_image::{FeatureSet, Image};
use al_loop::RowId;
use al_model::{DataOptions, Images, Observer, Progress, Scale, table_at};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;
use crate::error::refuse;
pub(crate) use place::{Location, folder_of, with_suffix};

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
    images: Option<Images>,
    scaled: OnceLock<(Option<Scaler>, Array2<f32>)>,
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
        let mut pool = match table_at(path) {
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
        if pool.is_folder()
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
        match (&reading.schema, table_at(path)) {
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
        reading.schema = Some(table.schema.clone());
        let images = Images::of_export(file, &table);
        let Some(set) = reading.features else {
            let fingerprints = fingerprints(&table);
            return Ok(Self::new(path, table, reading, fingerprints, images.ok()));
        };

        let mut images = images?;
        let measured = images::measure(&mut images, set, project, observer)?;
        table.retain_rows(&measured.is_readable);
        let fingerprints = fingerprints(&table);
        let rows = images.files().iter().map(|file| (&*file.id, None));
        let of_images = Table::measured(path, set.names(), measured.features, rows)?;
        (table.features, table.schema) = (of_images.features, of_images.schema);
        table.report.columns = of_images.report.columns;
        Ok(Self {
            left_out: measured.notes,
            ..Self::new(path, table, reading, fingerprints, Some(images))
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
        let mut images = Images::in_folder(path)?;
        let measured = images::measure(&mut images, set, project, observer)?;
        let rows = images.files().iter().map(|file| {
            let label = file.label.as_deref().filter(|_| reading.takes_labels);
            (file.id.as_str(), label)
        });
        let table = Table::measured(path, set.names(), measured.features, rows)?;
        table.check_unique_ids()?;
        Ok(Self {
            left_out: measured.notes,
            ..Self::new(path, table, reading, measured.fingerprints, Some(images))
        })
    }

    fn new(
        path: &Path,
        table: Table,
        reading: Reading,
        fingerprints: Vec<u64>,
        images: Option<Images>,
    ) -> Self {
        Self {
            path: path.into(),
            table,
            reading,
            fingerprints,
            left_out: Vec::new(),
            images,
            scaled: OnceLock::new(),
        }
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
            (Scale::Auto.apply(&mut features), features)
        });
        (scaler.as_ref(), features.view())
    }

    pub fn has_images(&self) -> bool {
        self.images.is_some()
    }

    pub fn is_folder(&self) -> bool {
        self.reading.schema.is_none()
    }

    pub fn picture_name(&self, row: RowId) -> Option<String> {
        let name = self.images.as_ref()?.files()[row.0]
            .path
            .display()
            .to_string();
        (!name.is_empty()).then_some(name)
    }

    /// The image of `row` in a form that browsers show, and its media type.
    pub fn picture(&self, row: RowId) -> Result<(Vec<u8>, &'static str)> {
        let Some(images) = &self.images else {
            refuse!("the pool has no images");
        };
        let bytes = images.read(row.0)?;
        if self.is_folder() && Images::fingerprint(&bytes) != self.fingerprints[row.0] {
            refuse!(
                "{} has changed since the pool was read",
                self.table.ids.get(row.0)
            );
        }
        // Photographs would grow tenfold as PNG. Everything else is shown as it was measured.
        match bytes.starts_with(b"\xff\xd8\xff") {
            true => Ok((bytes, "image/jpeg")),
            false => Ok((Image::decode(&bytes)?.to_png(), "image/png")),
        }
    }
}

/// A hash of each row's values.
fn fingerprints(table: &Table) -> Vec<u64> {
    let hash = |bytes: &mut Vec<[u8; 4]>, row| {
        bytes.clear();
        // Adding zero makes -0 and 0 one value, as a spreadsheet would on saving.
        let values = table.features.row(row);
        values.for_each(|value| bytes.push((value + 0.0).to_le_bytes()));
        xxh3_64(bytes.as_flattened())
    };
    let rows = (0..table.features.nrows()).into_par_iter();
    rows.map_init(Vec::new, hash).collect()
}
