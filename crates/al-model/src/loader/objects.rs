//! A pool's objects before any image is measured: their ids, labels, samples and images.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use al_data::{EcoTaxaImages, Ids, Label, Preview, ReadOptions, Role, Table, counted, listed};
use al_image::{ExtractorId, ImageFile, ImageFolder};
use ndarray::Array2;

use super::raw::{self, RawSample};
use super::reading::Layout;
use super::sub_folders::{self, Request, SubFolders};
use super::{DataOptions, Omissions, Reading, Source};
use crate::{Error, Images, Observer, Remedy, Result};

/// Broken images that are named, so that an export without its images does not fill the screen.
const MAX_NAMED: usize = 100;

pub(crate) struct Objects {
    /// It has no features if the objects are only images.
    pub table: Table,
    pub images: Option<Images>,
    pub reading: Reading,
    pub hint: Option<Remedy>,
    pub path: PathBuf,
    /// Until the images are measured, `left_out` has what is wrong with each raw sample.
    pub omissions: Omissions,
}

/// Consecutive images that could be read.
pub(crate) struct Stretch {
    pub rows: Vec<usize>,
    pub fingerprints: Vec<u64>,
    /// (rows, features).
    pub features: Array2<f32>,
}

impl Objects {
    /// The objects of the `source` at `path`.
    pub fn find(path: &Path, source: Source, options: &ReadOptions) -> Result<Self> {
        let request = Request::new(options);
        let folder = match source {
            Source::Table(folder) => folder,
            Source::Raw(..)
                if names_columns(options) || request.are_classes || request.are_samples =>
            {
                let problem = "an instrument's raw files name their own objects and samples, and have no columns to choose";
                return Err(Error::in_file(path, problem));
            }
            Source::Raw(folder, samples) => return Self::of_raw(path, folder, &samples, options),
            Source::Images(_) if names_columns(options) => {
                return Err(Error::NoColumns(path.to_owned()));
            }
            Source::Images(folder) => {
                let paths = folder.files().iter().map(|file| &file.id).collect();
                let meaning = SubFolders::decide(&paths, request);
                return Self::of_folder(path, &folder, paths, meaning, options);
            }
        };
        // A table of a folder's features has its sub-folders in the ids, and no such column.
        let is_in_ids = (request.are_classes || request.are_samples)
            && !Preview::of(path, options)?.has_column(sub_folders::COLUMN);
        let mut of_columns = options.clone();
        if is_in_ids && (request.are_classes || request.needs_labels) {
            of_columns.label = Label::IfPresent;
        }
        for key in [&mut of_columns.sample, &mut of_columns.group] {
            key.take_if(|name| is_in_ids && name == sub_folders::COLUMN);
        }
        let mut objects = Self::of_table(path, Table::read_any(path, &of_columns)?, options);
        let is_open = matches!(options.label, Label::Find | Label::IfPresent);
        if is_in_ids || (is_open && labels_repeat_sub_folders(&objects.table)) {
            let meaning = SubFolders::decide(&objects.table.ids, request);
            if meaning.note(&objects.table.ids).is_none() {
                let problem =
                    "it has no column `folder`, and its ids are not paths with sub-folders";
                return Err(Error::in_file(path, problem));
            }
            objects.follow(
                meaning,
                request.are_samples
                    && !request.are_classes
                    && !labels_repeat_sub_folders(&objects.table),
            )?;
        }
        objects.name_other_images(folder.as_ref());
        Ok(objects)
    }

    /// The objects at `path`, by what an earlier `reading` of it settled.
    pub fn find_again(path: &Path, reading: Reading) -> Result<Self> {
        let mut objects = match &reading.layout {
            Layout::Folder(meaning) => {
                let folder = ImageFolder::scan(path)?;
                let paths = folder.files().iter().map(|file| &file.id).collect();
                Self::of_folder(path, &folder, paths, meaning.clone(), &reading.options)?
            }
            &Layout::Raw { has_labels } => {
                let folder = ImageFolder::list(path)?;
                let samples = RawSample::find_all(&folder);
                let mut objects = Self::of_raw(path, folder, &samples, &reading.options)?;
                if !has_labels {
                    let n_rows = objects.table.ids.len();
                    objects
                        .table
                        .replace_labels(std::iter::repeat_n(None, n_rows))?;
                }
                objects
            }
            Layout::Export => Self::of_table(
                path,
                Table::read_any(path, &reading.options)?,
                &reading.options,
            ),
            Layout::Table {
                schema,
                sub_folders,
            } => {
                let table = schema.read(path, &reading.options_beside_schema())?;
                let mut objects = Self::of_table(path, table, &reading.options);
                if let Some(meaning) = sub_folders {
                    objects.follow(meaning.clone(), !labels_repeat_sub_folders(&objects.table))?;
                }
                objects
            }
        };
        (objects.reading, objects.hint) = (reading, None);
        Ok(objects)
    }

    /// The objects at `path` if their images must be measured to be like earlier rows, which were
    /// measured by `earlier`; `None` if `path` is a table with the same columns.
    pub fn to_measure(
        path: &Path,
        earlier: Option<&ExtractorId>,
        asked: &DataOptions,
        options: &ReadOptions,
    ) -> Result<Option<Self>> {
        let source = Source::at(path)?;
        let Some(known) = earlier else {
            return match source {
                Source::Images(_) | Source::Raw(..) => Err(Error::ImagesForTable(path.to_owned())),
                Source::Table(_) => Ok(None),
            };
        };
        asked.check_agrees_with(known)?;
        // A pipe can be read only once, and has no images beside it.
        let is_stored = path.is_file() || path.is_dir();
        if matches!(source, Source::Table(_))
            && !(is_stored && Preview::of(path, options)?.is_ecotaxa)
        {
            return Ok(None);
        }
        Self::of_images(path, source, options).map(Some)
    }

    /// Like [`find`](Self::find), for a job that has a use for labels but can do without them.
    pub fn of_images(path: &Path, source: Source, options: &ReadOptions) -> Result<Self> {
        let mut options = options.clone();
        if matches!(source, Source::Table(_)) && options.label == Label::Find {
            options.label = Label::IfPresent;
        }
        Self::find(path, source, &options)
    }

    /// The rows of `table`, which was read from `path`, with their images if it is an export.
    pub fn of_table(path: &Path, table: Table, options: &ReadOptions) -> Self {
        let images = table.ecotaxa.as_deref().and_then(|objects| {
            let export = EcoTaxaImages::open(path, objects)?;
            let files = objects
                .iter()
                .zip(table.ids.iter())
                .map(|(object, id)| ImageFile {
                    id: id.into_owned(),
                    label: None,
                    path: object.images.first().map(PathBuf::from).unwrap_or_default(),
                });
            Some(Images::new(files.collect(), Some(export)))
        });
        let layout = Layout::Table {
            schema: table.schema.clone(),
            sub_folders: None,
        };
        Self::new(path, table, images, layout, options)
    }

    /// Whether the objects are of a kind that has images, although these may be missing.
    pub fn is_measurable(&self) -> bool {
        self.images.is_some() || (self.table.ecotaxa.is_some() && self.has_features())
    }

    pub fn has_features(&self) -> bool {
        self.table.features.ncols() > 0
    }

    /// Keeps the rows whose entry in `keep` is true.
    pub fn retain(&mut self, keep: &[bool]) {
        self.table.retain_rows(keep);
        self.images
            .iter_mut()
            .for_each(|images| images.retain(keep));
    }

    /// Gives `take` all the images in order, and returns notes on those that were left out.
    pub fn measure(
        &self,
        extractor: &mut ExtractorId,
        options: &DataOptions,
        observer: Observer,
        mut take: impl FnMut(Stretch) -> Result<()>,
    ) -> Result<Vec<String>> {
        let images = self.images.as_ref().ok_or_else(|| {
            let problem = "it came with no images to measure; export those too, or use the table's own columns";
            Error::in_file(&self.path, problem)
        })?;
        let (all, n_features) = (
            Vec::from_iter(0..images.files().len()),
            extractor.names().len(),
        );
        if let Some(problem) = self
            .omissions
            .left_out
            .first()
            .filter(|_| !options.skip_broken)
        {
            return Err(Error::BrokenImage(Error::Mismatch(problem.clone()).into()));
        }
        let (mut notes, mut n_broken) = (Vec::new(), 0);
        images.extract(
            &all,
            extractor,
            &options.store,
            observer,
            |stretch, outcomes| {
                let (mut rows, mut fingerprints, mut values) = (Vec::new(), Vec::new(), Vec::new());
                for (&row, outcome) in stretch.iter().zip(outcomes) {
                    match outcome {
                        Ok(measured) => {
                            rows.push(row);
                            fingerprints.push(measured.fingerprint);
                            values.extend(measured.features);
                        }
                        Err(error) if options.skip_broken => {
                            n_broken += 1;
                            notes.extend(
                                (n_broken <= MAX_NAMED).then(|| format!("left out {error}")),
                            );
                        }
                        Err(error) => return Err(Error::BrokenImage(error.into())),
                    }
                }
                take(Stretch {
                    features: Array2::from_shape_vec((rows.len(), n_features), values)
                        .expect("a set's rows are equally long"),
                    rows,
                    fingerprints,
                })
            },
        )?;
        if n_broken == all.len() {
            return Err(Error::in_file(
                &self.path,
                format!("none of its images can be read; {}", notes[0]),
            ));
        }
        notes.extend(
            (self.omissions.left_out)
                .iter()
                .map(|problem| format!("left out {problem}")),
        );
        if n_broken > MAX_NAMED {
            notes.push(format!(
                "left out {} more that cannot be read",
                n_broken - MAX_NAMED
            ));
        }
        Ok(notes)
    }

    fn new(
        path: &Path,
        table: Table,
        images: Option<Images>,
        layout: Layout,
        options: &ReadOptions,
    ) -> Self {
        Self {
            table,
            images,
            reading: Reading {
                options: options.clone(),
                extractor: None,
                layout,
            },
            hint: None,
            path: path.to_owned(),
            omissions: Omissions::default(),
        }
    }

    fn of_raw(
        path: &Path,
        folder: ImageFolder,
        samples: &[RawSample],
        options: &ReadOptions,
    ) -> Result<Self> {
        let (table, images, omissions) = raw::read(path, folder, samples, options)?;
        let has_labels = !table.classes.is_empty();
        Ok(Self {
            omissions,
            ..Self::new(
                path,
                table,
                Some(images),
                Layout::Raw { has_labels },
                options,
            )
        })
    }

    fn of_folder(
        path: &Path,
        folder: &ImageFolder,
        paths: Ids,
        meaning: SubFolders,
        options: &ReadOptions,
    ) -> Result<Self> {
        let unlabelled = std::iter::repeat_n(None, paths.len());
        let mut table = Table::of_objects(path, paths, unlabelled)?;
        table.report.notes.extend(folder.notes());
        let images = Images::new(folder.files().to_vec(), None);
        let mut objects = Self::new(
            path,
            table,
            Some(images),
            Layout::Folder(meaning.clone()),
            options,
        );
        objects.omissions.passed_over = folder.notes();
        objects.follow(meaning, false)?;
        Ok(objects)
    }

    /// Takes the samples from the sub-folders in the ids, and the labels too unless the table
    /// `has_own_labels`.
    fn follow(&mut self, meaning: SubFolders, has_own_labels: bool) -> Result<()> {
        let (table, options) = (&mut self.table, &self.reading.options);
        if !has_own_labels {
            let paths = Vec::from_iter(table.ids.iter().map(String::from));
            let unlabelled = options.unlabelled.as_deref();
            table.replace_labels(paths.iter().map(|path| meaning.class(path, unlabelled)))?;
        }
        table.samples = meaning.samples(&table.ids).or(table.samples.take());
        if options.group.as_deref() == Some(sub_folders::COLUMN) {
            table.groups = table.samples.clone();
        }
        table.report.notes.extend(meaning.note(&table.ids));
        let is_in_doubt = meaning.are_only_samples() && !Request::new(options).are_samples;
        self.hint = is_in_doubt.then_some(Remedy::LabelByFolder);
        if let Layout::Table { sub_folders, .. } = &mut self.reading.layout {
            *sub_folders = Some(meaning);
        }
        Ok(())
    }

    /// Names the images in an export's `folder` that are no object's.
    fn name_other_images(&mut self, folder: Option<&ImageFolder>) {
        let (Some(folder), Some(objects)) = (folder, &self.table.ecotaxa) else {
            return;
        };
        let images = objects.iter().flat_map(|object| &object.images);
        let named: HashSet<_> = images.map(|name| name.replace('\\', "/")).collect();
        let files = folder.files().iter().map(|file| file.id.as_str());
        let others = Vec::from_iter(files.filter(|&id| !named.contains(id)));
        if !others.is_empty() {
            let count = counted(others.len(), "image");
            let note = format!(
                "passed over {count} that no table names: {}",
                listed(others)
            );
            self.table.report.notes.push(note.clone());
            self.omissions.passed_over.push(note);
        }
    }
}

/// Whether `table` holds the features of a folder whose sub-folders were taken as classes only for
/// want of knowing the job. Where the user said that they are, it has a column of no samples.
fn labels_repeat_sub_folders(table: &Table) -> bool {
    let has =
        |name, role| (table.report.columns.iter()).any(|it| it.name == name && it.role == role);
    let is_settled = table
        .samples
        .as_ref()
        .is_some_and(|samples| samples.names == [""]);
    if !has("id", Role::Id)
        || !has("label", Role::Label)
        || is_settled
        || table.classes.is_empty()
        || !table.ids.iter().any(|id| id.contains('/'))
    {
        return false;
    }
    let keys = Vec::from_iter(table.classes.iter().map(|class| al_data::class_key(class)));
    let repeats = |meaning: SubFolders| {
        (table.ids.iter().zip(&table.labels)).all(|(id, label)| {
            meaning.class(&id, None).map(al_data::class_key).as_ref()
                == label.map(|class| &keys[class])
        })
    };
    repeats(SubFolders::top_level(true))
        || repeats(SubFolders::decide(
            &table.ids,
            Request::new(&ReadOptions::default()),
        ))
}

/// Whether `options` name any other column than the sub-folders.
fn names_columns(options: &ReadOptions) -> bool {
    let label = match &options.label {
        Label::Column(name) => Some(name),
        Label::File(_) => return true,
        Label::Find | Label::IfPresent => None,
    };
    let lists = [
        &options.use_columns,
        &options.ignore_columns,
        &options.categorical_columns,
    ];
    let mut keys = [label, options.sample.as_ref(), options.group.as_ref()]
        .into_iter()
        .flatten();
    keys.any(|name| name != sub_folders::COLUMN)
        || options.id.is_some()
        || lists.iter().any(|list| !list.is_empty())
}
