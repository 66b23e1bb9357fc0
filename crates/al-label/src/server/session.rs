//! The project while it is served, and the threads that do its slow work.
//!
//! Requests only ever read what those threads last finished, so none waits for a fit.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use al_loop::{AutoParams, RowId};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::assess::Assessment;
use crate::pool::Pool;
use crate::project::{ObjectId, Upkeep};
use crate::recipe::{self, Guesses};
use crate::{Error, Project, Result};

/// Picks kept ready: enough for someone who gets through several batches during one long fit.
const N_PICKS: usize = 64;
/// How often the log is checked for what other processes have written.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// On a small pool a fit takes less than this, and a batch is better for having it.
const GRACE: Duration = Duration::from_millis(15);

pub(super) struct Session {
    pub identity: String,
    shared: Mutex<Shared>,
    changed: Condvar,
}

pub(super) struct Shared {
    pub project: Project,
    /// The loop's picks and guesses, for the rows of `project`'s pool.
    pub picks: Vec<RowId>,
    pub guesses: Guesses,
    /// The state's `labels_entry` and `n_entries` that they were made for.
    advised_at: (i64, i64),
    /// How long they took.
    advising_time: Duration,
    /// The latest assessment, and the `labels_entry` that it was made for.
    pub assessment: Option<Assessment>,
    assessed_at: i64,
    /// Assessing costs many fits, so it is done only while someone is looking at the outcome.
    wants_assessment: bool,
    /// Why one of the threads has stopped working, if it has.
    pub problem: Option<String>,
    is_stopped: bool,
}

impl Shared {
    pub fn is_advice_current(&self) -> bool {
        self.advised_at.0 == self.project.state().labels_entry
    }

    /// Whether the assessment is up to date. If it is not, a new one is on its way.
    pub fn request_assessment(&mut self) -> bool {
        self.wants_assessment = self.assessed_at != self.project.state().labels_entry;
        !self.wants_assessment
    }

    fn has_pool(&self, pool: &Arc<Pool>) -> bool {
        Arc::ptr_eq(self.project.pool(), pool)
    }
}

impl Session {
    pub fn start(project: Project) -> Arc<Self> {
        project.keep(Upkeep::Hasten);
        let session = Arc::new(Self {
            identity: project.state().settings.identity.clone(),
            shared: Mutex::new(Shared {
                project,
                picks: Vec::new(),
                guesses: Guesses::default(),
                advised_at: (0, 0),
                advising_time: Duration::ZERO,
                assessment: None,
                assessed_at: 0,
                wants_assessment: false,
                problem: None,
                is_stopped: false,
            }),
            changed: Condvar::new(),
        });
        for work in [Self::advise, Self::assess, Self::watch] {
            let session = Arc::clone(&session);
            thread::spawn(move || {
                while !session.lock().is_stopped {
                    if let Err(error) = work(&session) {
                        session.lock().problem = Some(error.to_string());
                        thread::sleep(10 * LOOK_EVERY);
                    }
                }
            });
        }
        session
    }

    /// Leaves the project as one file, and lets the threads end once they are idle.
    pub fn stop(&self) {
        let mut shared = self.lock();
        shared.project.keep(Upkeep::Gather);
        shared.project.keep(Upkeep::Rest);
        shared.is_stopped = true;
        self.changed.notify_all();
    }

    /// Runs `work` on the latest state, and wakes the threads in case it has left them something.
    pub fn with<T>(&self, work: impl FnOnce(&mut Shared) -> Result<T>) -> Result<T> {
        let mut shared = self.lock();
        let outcome = shared.project.refresh().and_then(|()| work(&mut shared));
        self.changed.notify_all();
        outcome
    }

    pub fn locate(&self, object: ObjectId) -> (Arc<Pool>, Option<RowId>) {
        let project = &self.lock().project;
        (Arc::clone(project.pool()), project.row(object))
    }

    /// Gives a fit that is under way a moment to finish, if the last one needed no more.
    pub fn linger(&self) {
        let is_behind =
            |shared: &mut Shared| !shared.is_advice_current() && shared.advising_time < GRACE;
        drop(
            self.changed
                .wait_timeout_while(self.lock(), GRACE, is_behind),
        );
    }

    /// Reads the pool again, while the page goes on working with the old one.
    pub fn rescan(&self) -> Result<Vec<String>> {
        let path = self.lock().project.path().to_owned();
        let project = Project::open(path, &|_| ())?;
        let notes = project.notes().to_vec();
        self.with(|shared| {
            (shared.project, shared.picks, shared.guesses) =
                (project, Vec::new(), Guesses::default());
            (shared.advised_at, shared.assessed_at) = ((0, 0), 0);
            Ok(notes)
        })
    }

    /// Keeps one loop up to date, for as long as the pool stays the same.
    fn advise(&self) -> Result<()> {
        let evidence = self.lock().project.evidence();
        let pool = evidence.pool;
        let mut active = recipe::active_loop(&pool, AutoParams::default(), evidence.seed)?;
        let mut threads = None;
        loop {
            let moment = |shared: &Shared| {
                let state = shared.project.state();
                (state.labels_entry, state.n_entries)
            };
            let Some(shared) = self.wait_for(|shared| shared.advised_at != moment(shared)) else {
                return Ok(());
            };
            let (evidence, moment) = (shared.project.evidence(), moment(&shared));
            let (is_same, is_outdated) =
                (shared.has_pool(&pool), shared.project.is_pool_outdated());
            drop(shared);
            if is_outdated {
                return self.rescan().map(drop);
            } else if !is_same {
                return Ok(());
            }
            let start = Instant::now();
            let mut advise = || recipe::advise(&mut active, &evidence, N_PICKS);
            // Until the first fit is done the page has no suggestions, so that one gets every core.
            let (picks, guesses) = match &threads {
                None => advise(),
                Some(threads) => ThreadPool::install(threads, advise),
            }?;
            if threads.is_none() {
                threads = Some(background_threads()?);
            }
            let mut shared = self.lock();
            if shared.has_pool(&pool) {
                (shared.picks, shared.guesses) = (picks, guesses);
                (shared.advised_at, shared.problem) = (moment, None);
                shared.advising_time = start.elapsed();
                self.changed.notify_all();
            }
        }
    }

    fn assess(&self) -> Result<()> {
        let Some(shared) = self.wait_for(|shared| shared.wants_assessment) else {
            return Ok(());
        };
        let (evidence, entry) = (
            shared.project.evidence(),
            shared.project.state().labels_entry,
        );
        drop(shared);
        let assessment = background_threads()?.install(|| evidence.assess())?;
        let mut shared = self.lock();
        (shared.assessment, shared.assessed_at) = (Some(assessment), entry);
        shared.wants_assessment = false;
        Ok(())
    }

    /// Takes in what other processes write. In each pause it completes the project's own file, in
    /// case someone copies that alone.
    fn watch(&self) -> Result<()> {
        let (mut n_seen, mut n_gathered) = (0, 0);
        while !self.lock().is_stopped {
            thread::sleep(LOOK_EVERY);
            self.with(|Shared { project, .. }| {
                let n_entries = project.state().n_entries;
                if n_entries == n_seen && n_entries != n_gathered {
                    project.keep(Upkeep::Gather);
                    n_gathered = n_entries;
                }
                n_seen = n_entries;
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Gives the lock once there is work, or `None` once the session has stopped.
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
