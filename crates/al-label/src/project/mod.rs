//! A project: its log, joined to its pool.

mod answering;
mod asking;
mod audit;
mod classes;
mod event;
mod journal;
mod log;
mod matching;
mod state;

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use al_data::counted;
use al_loop::RowId;
use al_model::{DataOptions, Observer};

pub use answering::Answered;
pub(crate) use answering::{Choice, ClassEdit};
pub use asking::Question;
pub(crate) use audit::Weight;
pub(crate) use classes::Classes;
pub use classes::SKIP;
pub(crate) use event::{Answer, ObjectId};
pub(crate) use log::Upkeep;
pub use matching::Changes;
pub(crate) use state::{Given, State};

use crate::error::refuse;
use crate::evidence::{Evidence, Observation};
use crate::pool::{Location, Pool, Reading};
use crate::{Error, Export, Result, Status};
use event::{Event, Settings};
use journal::Journal;
use matching::{Matching, pool_labels};

/// The share of audit rows in a project that is not given one.
const AUDIT_SHARE: f64 = 0.2;

/// A labelling project, open on its file and its pool.
///
/// Any number of processes may have one project open. Every change is on the disk when its method
/// returns `Ok`, and has not happened if it returns an error.
pub struct Project {
    journal: Journal,
    pool: Arc<Pool>,
    /// The object in each row, and the row of each object that has one.
    objects: Vec<ObjectId>,
    rows: Vec<Option<RowId>>,
    /// The state's `pool_entry` when those two were made.
    matched_at: i64,
    notes: Vec<String>,
}

/// The choices for [`Project::init`]. All but `changes` are fixed when the project is created.
#[derive(Clone, Debug, Default)]
pub struct ProjectOptions {
    /// How to read the pool.
    pub data: DataOptions,
    /// Whether to start from nothing although the pool has labels.
    pub ignore_labels: bool,
    /// The share of the questions that are drawn at random, from 0 to 1; 0.2 if `None`.
    pub audit_share: Option<f64>,
    /// The source of all randomness.
    pub seed: u64,
    /// What to do if an existing project's ids now stand for other content.
    pub changes: Changes,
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
        let asked = Reading::new(&options.data, !options.ignore_labels);
        // Before the pool is read, which can take long, so that a mistyped path fails at once.
        let location = Location::of(pool, path)?;
        if path.exists() {
            let journal = Journal::open(path)?;
            let settled = &journal.state.settings;
            let is_same_share = options
                .audit_share
                .is_none_or(|share| share == settled.audit_share);
            if !(is_same_share && asked.agrees_with(&settled.reading)) {
                refuse!(
                    "{}: this project was created with other options; leave them out, or name a new project",
                    path.display()
                );
            }
            let pool = match pool == path {
                true => journal.state.location.find(path)?,
                false => pool.to_owned(),
            };
            return Self::resume(journal, &pool, options.changes, observer);
        }

        let audit_share = options.audit_share.unwrap_or(AUDIT_SHARE);
        if !(0.0..=1.0).contains(&audit_share) {
            refuse!("the audit share is {audit_share}, but it must be from 0 to 1");
        }
        let pool = Pool::first(pool, asked, options.data.default_features, path, observer)?;
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let settings = Settings {
            identity: format!("{:x}-{:x}", since_epoch.as_nanos(), std::process::id()),
            seed: options.seed,
            audit_share,
            reading: pool.reading.clone(),
        };
        Self::create(path, settings, location, pool)
    }

    fn create(path: &Path, settings: Settings, location: Location, pool: Pool) -> Result<Self> {
        let empty = State::new(settings.clone());
        let matching = Matching::new(&empty, &pool, Changes::Refuse)?;
        let events = [
            Some(Event::Located(location)),
            matching.event(),
            pool_labels(&empty, &pool, &matching.objects)?,
        ];
        let journal = Journal::create(path, settings, events.into_iter().flatten().collect())?;
        let report = match pool.is_folder() {
            true => pool.table.report.notes.clone(),
            false => vec![pool.table.report.to_string()],
        };
        let notes = [report, pool.left_out.clone()].concat();
        Ok(Self::join(journal, pool, matching.objects, notes))
    }

    /// Opens the project at `path`, finds its pool, and takes in any objects that are new there.
    pub fn open(path: impl AsRef<Path>, observer: Observer) -> Result<Self> {
        let journal = Journal::open(path.as_ref())?;
        let pool = journal.state.location.find(path.as_ref())?;
        Self::resume(journal, &pool, Changes::Refuse, observer)
    }

    /// Whether the file at `path` is a project, of this version or any other.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        path.is_file() && matches!(log::Log::open(path), Ok(_) | Err(Error::Newer { .. }))
    }

    fn resume(
        mut journal: Journal,
        path: &Path,
        changes: Changes,
        observer: Observer,
    ) -> Result<Self> {
        let reading = journal.state.settings.reading.clone();
        let pool = Pool::again(path, reading, journal.path(), observer)?;
        let mut notes = pool.left_out.clone();

        // Each step looks before it takes the right to write, so a read-only project still opens.
        let mut matching = Matching::new(&journal.state, &pool, changes)?;
        if matching.event().is_some() {
            matching = journal.commit(|state| {
                let matching = Matching::new(state, &pool, changes)?;
                notes.extend(matching.notes(state));
                Ok((matching.event(), matching))
            })?;
        }
        let location = Location::of(path, journal.path())?;
        if location != journal.state.location {
            // Failing to note the new place only means looking for it again.
            _ = journal.commit(|_| Ok((Some(Event::Located(location)), ())));
        }
        if pool_labels(&journal.state, &pool, &matching.objects)?.is_some() {
            journal.commit(|state| {
                let event = pool_labels(state, &pool, &matching.objects)?;
                if let Some(Event::Answered { answers, .. }) = &event {
                    notes.push(format!(
                        "{} taken from the pool",
                        counted(answers.len(), "label")
                    ));
                }
                Ok((event, ()))
            })?;
        }
        Ok(Self::join(journal, pool, matching.objects, notes))
    }

    fn join(journal: Journal, pool: Pool, objects: Vec<ObjectId>, notes: Vec<String>) -> Self {
        let mut rows = vec![None; journal.state.objects.len()];
        for (row, object) in objects.iter().enumerate() {
            rows[object.0] = Some(RowId(row));
        }
        Self {
            matched_at: journal.state.pool_entry,
            journal,
            pool: Arc::new(pool),
            objects,
            rows,
            notes,
        }
    }

    /// What opening found that the user should hear of: columns left out, new objects and the like.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The project file.
    pub fn path(&self) -> &Path {
        self.journal.path()
    }

    /// Where the pool was found.
    pub fn pool_path(&self) -> &Path {
        &self.pool.path
    }

    /// The number of objects in the pool.
    pub fn n_rows(&self) -> usize {
        self.objects.len()
    }

    /// The number of objects in the pool that have a class from a person or from the pool itself.
    pub fn n_labelled(&self) -> usize {
        let answers = self.state().answers();
        answers
            .filter(|(_, given)| given.answer != Answer::Skip)
            .count()
    }

    /// Accuracy, abundances and stopping advice. It costs about ten fits.
    pub fn status(&mut self) -> Result<Status> {
        self.refresh()?;
        Ok(self.evidence().assess()?.status)
    }

    /// Trains on all labels, and classifies every object.
    pub fn export(&mut self) -> Result<Export> {
        self.refresh()?;
        Export::new(self.evidence())
    }

    pub(crate) fn refresh(&mut self) -> Result<()> {
        self.journal.refresh()
    }

    pub(crate) fn keep(&self, upkeep: Upkeep) {
        self.journal.log.keep(upkeep);
    }

    pub(crate) fn state(&self) -> &State {
        &self.journal.state
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub(crate) fn row(&self, object: ObjectId) -> Option<RowId> {
        *self.rows.get(object.0)?
    }

    /// Whether another process has found the pool changed since this one read it.
    pub(crate) fn is_pool_outdated(&self) -> bool {
        self.matched_at != self.state().pool_entry
    }

    /// A copy of the answers, to learn from while the project goes on changing.
    pub(crate) fn evidence(&self) -> Evidence {
        let state = self.state();
        let limit = state.audit.limit(state.open());
        let mut answers: Vec<_> = state.answers().collect();
        // Within one entry the order is random, since pools and sheets are often sorted by class.
        answers.sort_by_key(|&(object, given)| (given.entry, state.audit.key(object)));
        let observe = |(object, given): (ObjectId, Given)| {
            Some(Observation {
                object,
                row: self.row(object)?,
                answer: given.answer,
                is_audit: state.is_audit(object),
                weight: state.audit.weight(object, limit),
            })
        };
        Evidence {
            pool: Arc::clone(&self.pool),
            seed: state.settings.seed,
            classes: state.classes.clone(),
            observations: answers.into_iter().filter_map(observe).collect(),
            open: state.open().filter_map(|object| self.row(object)).collect(),
        }
    }
}
