//! The project while it is served, and the threads that do its slow work.
//!
//! Requests only ever read what those threads last finished, so none waits for a fit.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use al_loop::{Prediction, RowId};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::learning::{Adviser, Round};
use crate::pool::LoadedPool;
use crate::snapshot::{Findings, Snapshot};
use crate::store::{Desk, EntryId, ObjectId};
use crate::{Counts, Error, Project, Result, Survey};

/// Picks kept ready: enough for someone who gets through several batches during one long fit.
const N_PICKS: usize = 64;
/// How often the file is checked for what other processes have done to it.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// How long a thread rests after a failure, unless the project changes.
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// On a small pool a fit takes less than this, and a batch is better for having it.
const GRACE: Duration = Duration::from_millis(15);

pub(super) struct Backend {
    pub identity: String,
    shared: Mutex<Shared>,
    changed: Condvar,
}

pub(super) struct Shared {
    pub project: Project,
    /// The loop's latest round, for the rows of `project`'s pool.
    pub round: Round,
    /// The state's `labels_entry` and `last_entry` that it was made for.
    advised_at: (EntryId, EntryId),
    /// How long it took.
    advising_time: Duration,
    /// The latest survey of that pool, and the `labels_entry` that it was made for.
    pub survey: Option<(Survey, EntryId)>,
    /// A survey classifies the whole pool, so it too is made only while someone is browsing.
    wants_survey: bool,
    /// The latest findings and counts, and the `labels_entry` that they were made for.
    pub findings: Option<Findings>,
    pub counts: Option<Counts>,
    pub assessed_at: EntryId,
    /// Assessing costs many fits, so it is done only while someone is looking at the outcome.
    wants_assessment: bool,
    /// Why each of the threads that fit is failing, if it is.
    pub problems: [Option<String>; 2],
    is_stopped: bool,
}

impl Shared {
    pub fn is_advice_current(&self) -> bool {
        self.advised_at.0 == self.project.state().labels_entry
    }

    /// Whether the findings are up to date. If they are not, new ones are on their way.
    pub fn request_assessment(&mut self) -> bool {
        self.wants_assessment = self.assessed_at != self.project.state().labels_entry;
        !self.wants_assessment
    }

    /// Has a new survey made, unless the last is up to date.
    pub fn request_survey(&mut self) {
        let surveyed_at = self.survey.as_ref().map(|survey| survey.1);
        self.wants_survey = surveyed_at != Some(self.project.state().labels_entry);
    }

    pub fn suggestions(&self, objects: &[ObjectId]) -> Result<Vec<Option<Prediction>>> {
        self.project.suggestions(objects, self.round.model.as_ref())
    }

    /// The answers to advise on. What is on show anywhere is not to be asked about.
    fn snapshot(&self) -> Snapshot {
        let mut snapshot = self.project.snapshot();
        snapshot.open.extend(self.project.on_show(|_| true));
        snapshot
    }

    pub fn has_pool(&self, pool: &Arc<LoadedPool>) -> bool {
        Arc::ptr_eq(self.project.pool(), pool)
    }

    fn moment(&self) -> (EntryId, EntryId) {
        let state = self.project.state();
        (state.labels_entry, state.last_entry)
    }
}

/// The places of the two threads in [`Shared::problems`].
const ADVISING: usize = 0;
const ASSESSING: usize = 1;

impl Backend {
    pub fn start(project: Project) -> Arc<Self> {
        let backend = Arc::new(Self {
            identity: project.state().settings.identity.clone(),
            shared: Mutex::new(Shared {
                project,
                round: Round::default(),
                advised_at: Default::default(),
                advising_time: Duration::ZERO,
                survey: None,
                wants_survey: false,
                findings: None,
                counts: None,
                assessed_at: EntryId::default(),
                wants_assessment: false,
                problems: Default::default(),
                is_stopped: false,
            }),
            changed: Condvar::new(),
        });
        backend.repeat(|backend| backend.attempt(ADVISING, Self::advise));
        backend.repeat(|backend| backend.attempt(ASSESSING, Self::assess));
        backend.repeat(|backend| {
            thread::sleep(LOOK_EVERY);
            // A failure here meets the next request too, which reports it.
            _ = backend.with(|_| Ok(()));
        });
        backend
    }

    fn repeat(self: &Arc<Self>, work: fn(&Self)) {
        let backend = Arc::clone(self);
        thread::spawn(move || {
            while !backend.lock().is_stopped {
                work(&backend);
            }
        });
    }

    fn attempt(&self, place: usize, work: fn(&Self) -> Result<()>) {
        if let Err(error) = work(self) {
            let mut shared = self.lock();
            shared.problems[place] = Some(error.to_string());
            let moment = shared.moment();
            let is_the_same = |shared: &mut Shared| shared.moment() == moment;
            drop((self.changed).wait_timeout_while(shared, RETRY_AFTER, is_the_same));
        }
    }

    /// Makes sure that the file has every answer, and lets the threads end once they are idle.
    pub fn stop(&self) -> Result<()> {
        let mut shared = self.lock();
        shared.is_stopped = true;
        self.changed.notify_all();
        match shared.project.refresh() {
            // A file that was moved has taken its answers along.
            Err(Error::Vanished(_)) => Ok(()),
            outcome => outcome,
        }
    }

    /// Runs `work` on the latest state, and wakes the threads in case it has left them something.
    pub fn with<T>(&self, work: impl FnOnce(&mut Shared) -> Result<T>) -> Result<T> {
        let mut shared = self.lock();
        let outcome = shared.project.refresh().and_then(|()| work(&mut shared));
        self.changed.notify_all();
        outcome
    }

    /// The desk of the page's tab of this name.
    pub fn desk(&self, tab: &str) -> Desk {
        Desk {
            author: self.lock().project.author().into(),
            tab: Some(tab.into()),
        }
    }

    pub fn locate(&self, objects: &[ObjectId]) -> (Arc<LoadedPool>, Vec<Option<RowId>>) {
        let project = &self.lock().project;
        let rows = objects.iter().map(|&object| project.row(object));
        (Arc::clone(project.pool()), rows.collect())
    }

    /// Gives a fit that is under way a moment to finish, if the last one needed no more.
    pub fn linger(&self) {
        let is_behind =
            |shared: &mut Shared| !shared.is_advice_current() && shared.advising_time < GRACE;
        drop((self.changed).wait_timeout_while(self.lock(), GRACE, is_behind));
    }

    /// Reads the pool again, while the page goes on working with the old one, and gives what a
    /// person should hear of it. Any labels in it are imported by `desk`.
    pub fn rescan(&self, desk: &Desk) -> Result<Vec<String>> {
        let path = self.with(|shared| Ok(shared.project.path().to_owned()))?;
        let project = Project::open_at(&path, desk.clone(), &|_| ())?;
        let notes = [project.notes(), project.warnings()].concat();
        self.with(|shared| {
            if !shared.project.replace_with(project) {
                (shared.round, shared.advised_at, shared.survey) = Default::default();
            }
            Ok(notes)
        })
    }

    /// Keeps one loop up to date, for as long as the pool stays the same.
    fn advise(&self) -> Result<()> {
        let first = self.lock().project.snapshot();
        let (mut adviser, pool) = (Adviser::new(&first)?, first.pool);
        let mut threads = None;
        loop {
            let is_due = |it: &Shared| it.advised_at != it.moment() || it.wants_survey;
            let Some(shared) = self.wait_for(is_due) else {
                return Ok(());
            };
            let (snapshot, moment) = (shared.snapshot(), shared.moment());
            if shared.project.is_pool_outdated() {
                let desk = shared.project.desk().clone();
                drop(shared);
                return self.rescan(&desk).map(drop);
            } else if !shared.has_pool(&pool) {
                return Ok(());
            }
            drop(shared);
            let start = Instant::now();
            let mut advise = || adviser.advise(&snapshot, N_PICKS);
            // Until the first fit is done the page has no suggestions, so that one gets every core.
            let round = match &threads {
                None => advise(),
                Some(threads) => ThreadPool::install(threads, advise),
            }?;
            let threads = match &threads {
                Some(threads) => threads,
                None => threads.insert(background_threads()?),
            };
            let (mut shared, model) = (self.lock(), round.model.clone());
            if shared.has_pool(&pool) {
                shared.round = round;
                (shared.advised_at, shared.problems[ADVISING]) = (moment, None);
                shared.advising_time = start.elapsed();
                self.changed.notify_all();
            }
            if std::mem::take(&mut shared.wants_survey) {
                drop(shared);
                let survey = threads.install(|| Survey::new(&snapshot, model.as_ref()))?;
                let mut shared = self.lock();
                if shared.has_pool(&pool) {
                    shared.survey = Some((survey, moment.0));
                    shared.wants_survey &= shared.moment().0 != moment.0;
                }
            }
        }
    }

    fn assess(&self) -> Result<()> {
        let Some(shared) = self.wait_for(|shared| shared.wants_assessment) else {
            return Ok(());
        };
        let (snapshot, (entry, _)) = (shared.project.snapshot(), shared.moment());
        drop(shared);
        let (findings, counts) = background_threads()?.install(|| snapshot.assess_and_count())?;
        let mut shared = self.lock();
        (shared.findings, shared.counts) = (Some(findings), Some(counts));
        shared.assessed_at = entry;
        (shared.wants_assessment, shared.problems[ASSESSING]) = (false, None);
        Ok(())
    }

    /// Gives the lock once there is work, or `None` once the server has stopped.
    fn wait_for(&self, is_due: impl Fn(&Shared) -> bool) -> Option<MutexGuard<'_, Shared>> {
        let is_idle = |shared: &mut Shared| !(shared.is_stopped || is_due(shared));
        let shared = self.changed.wait_while(self.lock(), is_idle);
        Some(shared.expect("no holder panics")).filter(|shared| !shared.is_stopped)
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("no holder panics")
    }
}

/// Threads for one kind of slow work, so that it queues behind no other and leaves the browser a core.
fn background_threads() -> Result<ThreadPool> {
    let n_threads = (rayon::current_num_threads() - 1).max(1);
    let threads = ThreadPoolBuilder::new().num_threads(n_threads).build();
    threads.map_err(|cause| Error::io("cannot start a thread")(std::io::Error::other(cause)))
}
