//! The objects to label, as they are on disk today: what the loader gives, and what a project adds.

mod columns;
mod pictures;
mod place;

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use al_data::{AnnotationStatus, Label, ReadOptions, Role, Scaler, Table};
use al_loop::{RowId, Storage};
use al_model::{DataOptions, Dataset, Examples, Images, Observer, Reading, Scale, Scales, Store};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::store::Inheritance;
use crate::taxonomy::Lineages;
use crate::{Error, Result};
pub(crate) use columns::{Display, saved_form};
pub(crate) use place::{Location, folder_of, with_suffix};

pub(crate) struct LoadedPool {
    pub data: Dataset,
    pub naming: Naming,
    /// A hash of each row's image file if that was measured, and otherwise of its values.
    pub contents: Vec<u64>,
    /// Whether a table's numbers are also kept as text. Only showing them needs that, and reading
    /// then takes about three times as long.
    pub has_typed_numbers: bool,
    /// The columns that the user has asked to see.
    shown: Vec<usize>,
    images: Option<Arc<Images>>,
    /// Rows from earlier work, which learners see after the pool's own.
    earlier: Option<Arc<Inheritance>>,
    lineages: Lineages,
    scales: OnceLock<Scales>,
    scaled: OnceLock<(Option<Scaler>, Array2<f32>)>,
}

/// What a pool's ids are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Naming {
    /// The cells of a column.
    #[default]
    Keys,
    /// The paths of image files.
    Paths,
    /// The places of rows, which say nothing of what is in them.
    RowNumbers,
}

impl LoadedPool {
    /// Reads the pool of the new `project`, and settles what `asked` leaves open. It also gives
    /// any `earlier` examples in the pool's features.
    pub fn first(
        path: &Path,
        asked: &DataOptions,
        earlier: Option<&Examples>,
        project: &Path,
        observer: Observer,
    ) -> Result<(Self, Array2<f32>)> {
        let options = loading(asked, project);
        let (data, features) = match earlier {
            Some(examples) => examples.open_pool(path, &options, observer)?,
            None => (
                Dataset::open(path, &options, observer)?,
                Array2::default((0, 0)),
            ),
        };
        data.table.check_unique_ids()?;
        Ok((Self::new(data, &options), features))
    }

    /// Reads the pool of an existing project. Its ids are yet to be [settled](Self::settle_ids).
    pub fn again(
        path: &Path,
        reading: &Reading,
        asked: &DataOptions,
        project: &Path,
        observer: Observer,
    ) -> Result<Self> {
        let options = loading(asked, project);
        let data = Dataset::reopen(path, reading, &options, observer)?;
        Ok(Self::new(data, &options))
    }

    fn new(data: Dataset, options: &DataOptions) -> Self {
        let has_key = column_of(&data.table, Role::Id).is_some()
            || data.table.ecotaxa.is_some()
            || data.reading.is_raw();
        Self {
            naming: match (data.reading.is_folder(), has_key) {
                (true, _) => Naming::Paths,
                (false, true) => Naming::Keys,
                (false, false) => Naming::RowNumbers,
            },
            contents: data.content_hashes(),
            has_typed_numbers: options.table.keeps_numbers_as_typed,
            shown: Vec::new(),
            images: data.images.clone(),
            earlier: None,
            lineages: Lineages::of(&data.table),
            scales: OnceLock::new(),
            scaled: OnceLock::new(),
            data,
        }
    }

    /// Takes in what `project` has from `earlier` work.
    pub fn inherit(&mut self, earlier: Option<Arc<Inheritance>>, project: &Path) -> Result<()> {
        if let Some(earlier) = &earlier {
            if earlier.features.ncols() != self.table().features.ncols() {
                return Err(Error::damaged(
                    project,
                    "its earlier labels have other features",
                ));
            }
            self.lineages = self.lineages.with(&earlier.lineages);
        }
        self.earlier = earlier;
        Ok(())
    }

    pub fn table(&self) -> &Table {
        &self.data.table
    }

    pub fn path(&self) -> &Path {
        &self.data.path
    }

    pub fn n_rows(&self) -> usize {
        self.contents.len()
    }

    /// The notes on files that are not in the pool. The other notes would be the same every time.
    pub fn omitted(&self) -> impl Iterator<Item = &String> {
        let omissions = &self.data.omissions;
        omissions.passed_over.iter().chain(&omissions.left_out)
    }

    pub fn lineages(&self) -> &Lineages {
        &self.lineages
    }

    /// Each row's volume, pixel size and area, as the pool itself gives them.
    pub fn scales(&self) -> &Scales {
        self.scales.get_or_init(|| self.data.scales())
    }

    /// The samples with objects and then those without. Objects that have none are in the sample "".
    pub fn sample_names(&self) -> Vec<&str> {
        let names = self.table().samples.as_ref().map(|it| &it.names);
        let mut names = names.map_or(vec![""], |it| it.iter().map(String::as_str).collect());
        names.extend(self.data.omissions.empty_samples.iter().map(|it| &*it.name));
        names
    }

    /// The class that the pool itself gives `row`.
    pub fn label(&self, row: RowId) -> Option<&str> {
        Some(&self.table().classes[self.table().labels[row.0]?])
    }

    pub fn sample(&self, row: RowId) -> Option<&str> {
        Some(self.table().samples.as_ref()?.name_of(row.0)).filter(|name| !name.is_empty())
    }

    pub fn annotation_status(&self, row: RowId) -> AnnotationStatus {
        (self.table().ecotaxa.as_ref()).map_or_else(Default::default, |it| it[row.0].status)
    }

    /// The id by which EcoTaxa knows `row`, even if the project goes by another column.
    pub fn ecotaxa_id(&self, row: RowId) -> Cow<'_, str> {
        match self.table().column("object_id") {
            Some(column) => column.cells.get(row.0).into(),
            None => self.table().ids.get(row.0),
        }
    }

    /// The scaling, and the pool's features as learners see them.
    pub fn scaled(&self) -> (Option<&Scaler>, ArrayView2<'_, f32>) {
        let (scaler, features) = self.scaled_with_earlier();
        (scaler.as_ref(), features.slice(s![..self.n_rows(), ..]))
    }

    /// The features of one of the learners' rows, as they were read.
    pub fn unscaled(&self, row: RowId) -> ArrayView1<'_, f32> {
        match (row.0.checked_sub(self.n_rows()), &self.earlier) {
            (Some(row), Some(earlier)) => earlier.features.row(row),
            _ => self.table().features.row(row.0),
        }
    }

    fn scaled_with_earlier(&self) -> &(Option<Scaler>, Array2<f32>) {
        self.scaled.get_or_init(|| {
            let mut features = self.table().features.clone();
            if let Some(earlier) = &self.earlier {
                (features.append(Axis(0), earlier.features.view()))
                    .expect("the widths were checked");
            }
            (Scale::Auto.apply(&mut features), features)
        })
    }
}

/// The pool's rows, and then those from earlier work.
impl Storage for LoadedPool {
    fn matrix(&self) -> ArrayView2<'_, f32> {
        self.scaled_with_earlier().1.view()
    }
}

/// The `settled` reading with what `asked` may change, if it contradicts nothing else: the encoding,
/// and the id column of a pool that has gone without.
pub(crate) fn amended(settled: &Reading, naming: Naming, asked: &DataOptions) -> Option<Reading> {
    let fixed_part = |options: &ReadOptions| ReadOptions {
        label: pool_label(&options.label),
        id: options.id.clone().filter(|_| naming != Naming::RowNumbers),
        encoding: None,
        keeps_numbers_as_typed: false,
        ..options.clone()
    };
    let has_those_features = match &settled.extractor {
        Some(extractor) => asked.check_agrees_with(extractor).is_ok(),
        None => asked.features.is_none(),
    };
    let accepted = [&ReadOptions::default(), &settled.options].map(fixed_part);
    let agrees = accepted.contains(&fixed_part(&asked.table)) && has_those_features;
    let mut reading = settled.clone();
    let ReadOptions { id, encoding, .. } = asked.table.clone();
    reading.options.id = id.or(reading.options.id);
    reading.options.encoding = encoding.or(reading.options.encoding);
    agrees.then_some(reading)
}

fn loading(asked: &DataOptions, project: &Path) -> DataOptions {
    DataOptions {
        table: ReadOptions {
            label: pool_label(&asked.table.label),
            ..asked.table.clone()
        },
        // A file that an instrument is still writing must not lock people out of their project.
        skip_broken: true,
        store: Store::at(with_suffix(project, ".features")),
        ..asked.clone()
    }
}

/// A pool need not have labels.
fn pool_label(label: &Label) -> Label {
    match label {
        Label::Find => Label::IfPresent,
        other => other.clone(),
    }
}

/// The name of the column that has `role`.
fn column_of(table: &Table, role: Role) -> Option<&str> {
    let mut columns = table.report.columns.iter();
    Some(&columns.find(|column| column.role == role)?.name)
}
