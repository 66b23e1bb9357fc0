//! Creating a project, and opening one on its pool as that is now.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use al_data::counted;
use al_loop::RowId;
use al_model::{DataOptions, Observer};

use super::arranging::fixing;
use super::inheriting::{Earlier, source_name};
use super::intake::{Intake, import};
use super::journal::{Draft, Journal};
use super::measuring::{measured, of_samples, read_volumes};
use super::{Changes, Project, State};
use crate::error::refuse;
use crate::pool::{Display, LoadedPool, Location, amended};
use crate::store::{Desk, Event, Measures, Settings, Store};
use crate::taxonomy::read_list;
use crate::{Error, Result};

/// The share of audit rows in a project that is not given one.
const AUDIT_SHARE: f64 = 0.2;
/// The longest text that EcoTaxa imports.
const MAX_AUTHOR_CHARS: usize = 250;

/// The choices for [`Project::init`].
#[derive(Clone, Debug, Default)]
pub struct ProjectOptions {
    /// How to read the pool. Later it can be given an encoding, and an id column if it had none.
    pub data: DataOptions,
    /// Whether to start from nothing although the pool has labels. It cannot be changed later.
    pub ignore_labels: bool,
    /// The share of the questions that are drawn at random, from 0 to 1; 0.2 if `None`. It cannot
    /// be changed later.
    pub audit_share: Option<f64>,
    /// The source of all randomness in a new project.
    pub seed: u64,
    /// The columns to show for each object, from now on.
    pub show: Vec<String>,
    /// The column that has the path of each object's image, from now on. A relative path starts in
    /// the table's folder.
    pub image: Option<String>,
    /// A file that lists the classes, and perhaps their parents. From now on, an answer with another
    /// name is an error.
    pub classes: Option<PathBuf>,
    /// An earlier project or model, whose labels teach a new project's model and count nowhere.
    pub from: Option<PathBuf>,
    /// A table with the columns `sample` and `volume_ml`, as for [`Project::set_volumes`].
    pub volumes: Option<PathBuf>,
    /// As for [`Project::set_pixel_um`].
    pub pixel_um: Option<f64>,
    /// What to do this once, if it is unclear which of the pool's rows is which object.
    pub changes: Changes,
    /// Who is at work this once; the login name if `None`.
    pub author: Option<String>,
}

impl Project {
    /// Creates the project at `path` for the table, EcoTaxa export or folder of images at `pool`.
    /// If it exists, it is opened, and `pool` is where its pool is from now on, unless that is
    /// `path` again.
    pub fn init(
        path: impl AsRef<Path>,
        pool: impl AsRef<Path>,
        options: &ProjectOptions,
        observer: Observer,
    ) -> Result<Self> {
        let (path, pool) = (path.as_ref(), pool.as_ref());
        // Before the pool is read, which can take long, so that a mistyped path fails at once.
        let location = Location::of(pool, path)?;
        let desk = desk(options.author.as_deref())?;
        if path.exists() {
            let pool = (pool != path).then_some(pool);
            return Self::resume(path, pool, options, desk, observer);
        }

        let audit_share = options.audit_share.unwrap_or(AUDIT_SHARE);
        if !(0.0..=1.0).contains(&audit_share) {
            refuse!("the audit share is {audit_share}, but it must be from 0 to 1");
        }
        let display = Display::default().with(&options.show, options.image.as_deref());
        let (given, asked) = (Given::read(options)?, showing(options, &display));
        let earlier = options
            .from
            .as_deref()
            .map(|from| Earlier::read(from, observer));
        let earlier = earlier.transpose()?;
        let examples = earlier.as_ref().map(|earlier| &earlier.examples);
        let (mut pool, features) = LoadedPool::first(pool, &asked, examples, path, observer)?;
        pool.display(&display)?;
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let settings = Settings {
            identity: format!("{:x}-{:x}", since_epoch.as_nanos(), std::process::id()),
            seed: options.seed,
            audit_share,
            reading: pool.data.reading.clone(),
            takes_labels: !options.ignore_labels,
            display,
        };
        let mut draft = Draft::new(path, &desk, settings)?;
        let inheritance = earlier
            .map(|it| it.into_inheritance(features))
            .transpose()?;
        draft.add(inheritance.map(|it| Event::Inherited(it.into())))?;
        pool.inherit(draft.state().inheritance.clone(), path)?;
        draft.add(Some(Event::Located(location)))?;
        let (measures, warning) = given.measures(&pool)?;
        draft.add(measured(draft.state(), &measures)?)?;
        draft.add(given.listing(draft.state(), &pool)?)?;
        let (change, mut intake) = Intake::new(draft.state(), &pool, Changes::Refuse)?;
        draft.add(change)?;
        draft.add(import(draft.state(), &pool, &intake.objects)?)?;
        let report = &pool.table().report;
        intake.notes = report.to_string().lines().map(String::from).collect();
        intake.warnings.clone_from(&report.warnings);
        intake
            .warnings
            .extend(warning.into_iter().chain(unlisted(draft.state(), 0)));
        intake
            .notes
            .extend(draft.state().inheritance.as_ref().map(|earlier| {
                let labels = counted(earlier.labels.len(), "label");
                format!(
                    "the model starts from {labels} of {}, which count nowhere here",
                    earlier.source
                )
            }));
        let journal = draft.save()?;
        Ok(Self::join(journal, pool, desk, intake))
    }

    /// Opens the project at `path`, finds its pool, and takes in what has changed there. The author
    /// is the login name.
    pub fn open(path: impl AsRef<Path>, observer: Observer) -> Result<Self> {
        Self::open_as(path, None, observer)
    }

    /// Like [`open`](Self::open), for the `author` of that name if there is one.
    pub fn open_as(
        path: impl AsRef<Path>,
        author: Option<&str>,
        observer: Observer,
    ) -> Result<Self> {
        let options = ProjectOptions::default();
        Self::resume(path.as_ref(), None, &options, desk(author)?, observer)
    }

    /// Reads the pool again, and takes in what has changed there.
    pub fn rescan(&mut self, observer: Observer) -> Result<()> {
        self.refresh()?;
        let fresh = Self::open_at(self.path(), self.desk.clone(), observer)?;
        self.replace_with(fresh);
        Ok(())
    }

    /// Whether the file at `path` is a project, of this version or any other.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        Store::is_at(path.as_ref())
    }

    /// Opens the project for a page, which shows every cell.
    pub(crate) fn open_at(path: &Path, desk: Desk, observer: Observer) -> Result<Self> {
        let mut options = ProjectOptions::default();
        options.data.table.keeps_numbers_as_typed = true;
        Self::resume(path, None, &options, desk, observer)
    }

    /// Opens a copy of the project at `path`, which itself stays as it is, whatever its format and
    /// whatever has changed in its pool.
    pub(super) fn open_copy(path: &Path, observer: Observer) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(Error::io("cannot make a temporary folder"))?;
        let copy = folder.path().join(source_name(path));
        Store::copy(path, &copy)?;
        let options = ProjectOptions::default();
        Self::resume_with(
            Journal::open(&copy)?,
            path,
            None,
            &options,
            desk(None)?,
            observer,
        )
    }

    /// Goes on with a `fresh` opening of this project, for the same author and by the same recipe.
    /// Says whether each row still has the same object and the same features.
    pub(crate) fn replace_with(&mut self, fresh: Self) -> bool {
        let is_the_same =
            self.objects == fresh.objects && self.pool.contents == fresh.pool.contents;
        *self = Self {
            desk: self.desk.clone(),
            recipe: self.recipe.clone(),
            ..fresh
        };
        is_the_same
    }

    fn resume(
        path: &Path,
        pool_path: Option<&Path>,
        options: &ProjectOptions,
        desk: Desk,
        observer: Observer,
    ) -> Result<Self> {
        Self::resume_with(
            Journal::open(path)?,
            path,
            pool_path,
            options,
            desk,
            observer,
        )
    }

    fn resume_with(
        (mut journal, migration): (Journal, Option<String>),
        path: &Path,
        pool_path: Option<&Path>,
        options: &ProjectOptions,
        desk: Desk,
        observer: Observer,
    ) -> Result<Self> {
        let given = Given::read(options)?;
        let settings =
            resettled(journal.state(), options).map_err(|error| error.at(path.display()))?;
        let pool_path = match pool_path {
            Some(path) => path.to_owned(),
            None => journal.state().location.find(path)?,
        };
        let asked = showing(options, &settings.display);
        let pool = LoadedPool::again(&pool_path, &settings.reading, &asked, path, observer);
        let mut pool = pool.map_err(|error| error.in_pool_of(path))?;
        let state = journal.state();
        let present = state.objects().filter(|(_, object)| object.is_present);
        pool.settle_ids(state.layout.naming, present.map(|(_, it)| &*it.id))?;
        pool.inherit(state.inheritance.clone(), path)?;
        let (measures, warning) = given.measures(&pool)?;
        let has_news =
            [measured(state, &measures)?, given.listing(state, &pool)?].map(|it| it.is_some());
        let n_checked = (given.classes.as_ref()).map_or(state.classes.n_numbers(), |_| 0);
        let mut warnings = Vec::from_iter(warning);
        match pool.display(&settings.display) {
            // A column that has left the pool must not lock people out of their project.
            Err(error) if settings.display == state.settings.display => {
                warnings.push(error.to_string());
            }
            outcome => outcome?,
        }

        // Each step looks before it takes the right to write, so a read-only project still opens.
        let (change, mut intake) = Intake::new(state, &pool, options.changes)?;
        let is_resettled = (&settings.reading.options, &settings.display)
            != (&state.settings.reading.options, &state.settings.display);
        if is_resettled {
            let event = Event::Configured(Box::new(settings));
            journal.commit(&desk, |_| Ok((Some(event), ())))?;
        }
        if change.is_some() {
            match journal.commit(&desk, |state| Intake::new(state, &pool, options.changes)) {
                Ok(logged) => intake = logged,
                // What a migration leaves to be filled in can wait for a disk that takes it.
                Err(Error::Storage { .. }) if intake.notes.is_empty() => {}
                Err(error) => return Err(error),
            }
        }
        let location = Location::of(&pool_path, path)?;
        if location != journal.state().location {
            // Failing to note the new place only means looking for it again.
            _ = journal.commit(&desk, |_| Ok((Some(Event::Located(location)), ())));
        }
        if has_news.contains(&true) {
            journal.commit(&desk, |state| Ok((measured(state, &measures)?, ())))?;
            journal.commit(&desk, |state| Ok((given.listing(state, &pool)?, ())))?;
        }
        if import(journal.state(), &pool, &intake.objects)?.is_some() {
            journal.commit(&desk, |state| {
                let event = import(state, &pool, &intake.objects)?;
                if let Some(Event::Answered { answers, .. }) = &event {
                    let labels = counted(answers.len(), "label");
                    intake.notes.push(format!("{labels} taken from the pool"));
                }
                Ok((event, ()))
            })?;
        }
        warnings.extend(unlisted(journal.state(), n_checked));
        intake.notes.splice(..0, migration);
        intake.notes.extend(pool.omitted().cloned());
        intake.warnings.extend(warnings);
        Ok(Self::join(journal, pool, desk, intake))
    }

    fn join(journal: Journal, pool: LoadedPool, desk: Desk, intake: Intake) -> Self {
        let mut rows = vec![None; journal.state().objects().len()];
        for (row, object) in intake.objects.iter().enumerate() {
            rows[object.0] = Some(RowId(row));
        }
        Self {
            matched_at: journal.state().pool_entry,
            journal,
            desk,
            recipe: None,
            pool: Arc::new(pool),
            objects: intake.objects,
            rows,
            notes: intake.notes,
            warnings: intake.warnings,
        }
    }
}

/// The files that the options name, which are read before the pool so that a mistake shows at once.
struct Given {
    classes: Option<Vec<Vec<String>>>,
    volumes: Option<Vec<(String, Option<f64>)>>,
    pixel_um: Option<f64>,
}

impl Given {
    fn read(options: &ProjectOptions) -> Result<Self> {
        let encoding = options.data.table.encoding.as_deref();
        let (classes, volumes) = (options.classes.as_deref(), options.volumes.as_deref());
        Ok(Self {
            classes: classes.map(|path| read_list(path, encoding)).transpose()?,
            volumes: volumes
                .map(|path| read_volumes(path, encoding))
                .transpose()?,
            pixel_um: options.pixel_um,
        })
    }

    /// Also gives a warning, if some are for samples that `pool` lacks.
    fn measures(&self, pool: &LoadedPool) -> Result<(Measures, Option<String>)> {
        let volumes = self.volumes.clone().map(|it| of_samples(pool, it));
        let (mut measures, warning) = volumes.transpose()?.unwrap_or_default();
        measures.pixel_um = self.pixel_um;
        Ok((measures, warning))
    }

    fn listing(&self, state: &State, pool: &LoadedPool) -> Result<Option<Event>> {
        (self.classes.as_ref()).map_or(Ok(None), |paths| fixing(state, paths, pool.lineages()))
    }
}

/// A warning, if a fixed list lacks classes that the project has, from the number `first` on.
fn unlisted(state: &State, first: usize) -> Option<String> {
    let classes = &state.classes;
    let is_listed = |class| classes.lists().any(|list| list.classes.contains(&class));
    let others = classes
        .iter()
        .filter(|it| it.0.0 >= first && !is_listed(it.0));
    let names = Vec::from_iter(others.map(|(_, name)| name));
    (classes.is_fixed() && !names.is_empty()).then(|| {
        let names = al_data::listed(names);
        format!("these classes are not in the list, and stay until they are merged: {names}")
    })
}

/// The settings with what `options` may change, if it contradicts none of the others.
fn resettled(state: &State, options: &ProjectOptions) -> Result<Settings> {
    let settled = &state.settings;
    let is_same_share = (options.audit_share).is_none_or(|share| share == settled.audit_share);
    let reading = amended(&settled.reading, state.layout.naming, &options.data);
    let source = state.inheritance.as_ref().map(|earlier| &earlier.source);
    let is_same_start = (options.from.as_deref()).is_none_or(|it| Some(&source_name(it)) == source);
    let is_same = is_same_share && is_same_start;
    match reading.filter(|_| is_same && !(options.ignore_labels && settled.takes_labels)) {
        None => refuse!(
            "this project was created with other options; leave them out, or name a new project"
        ),
        Some(reading) => Ok(Settings {
            reading,
            display: (settled.display.clone()).with(&options.show, options.image.as_deref()),
            ..settled.clone()
        }),
    }
}

/// How `asked` reads the pool, with what it takes to find and show the columns of `display`.
fn showing(asked: &ProjectOptions, display: &Display) -> DataOptions {
    let mut options = asked.data.clone();
    options.table.keeps_numbers_as_typed |= !display.show.is_empty() || asked.image.is_some();
    options
}

fn desk(author: Option<&str>) -> Result<Desk> {
    let author = match author {
        Some(name) => name.trim().to_owned(),
        // A container's user may have no name.
        None => whoami::username().unwrap_or_else(|_| "someone".into()),
    };
    let n_chars = author.chars().count();
    if !(1..=MAX_AUTHOR_CHARS).contains(&n_chars) || author.contains(char::is_control) {
        refuse!(
            "an author's name is one line of 1 to {MAX_AUTHOR_CHARS} characters, not {author:?}"
        );
    }
    Ok(Desk { author, tab: None })
}
