//! Running Rust without the GIL, while the calling thread heeds Ctrl+C and serves callbacks.
//!
//! Each call has a thread pool to itself, so that it can be interrupted alone. rayon's global pool
//! is never used: its threads would be missing after `fork`.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use al_simd::{Interrupt, TASK_COST};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Work of less than this cost, some 200 µs, is done sooner than other threads would help.
const MIN_SHARED_COST: usize = 10 * TASK_COST;
/// Work of less than this cost, some 20 ms, need not heed Ctrl+C.
const MIN_INTERRUPTIBLE_COST: usize = 1000 * TASK_COST;

/// Locked only with the GIL held, so never at the moment of a `fork`.
static IDLE: Mutex<Vec<Workers>> = Mutex::new(Vec::new());

thread_local! {
    /// On a worker, the way to the thread that waits for it.
    static CALLER: OnceCell<Sender<Message>> = const { OnceCell::new() };
}

struct Workers {
    pool: ThreadPool,
    interrupt: Interrupt,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
    process: u32,
}

enum Message {
    Call(Box<dyn FnOnce(Python) -> PyResult<()> + Send>),
    Done,
}

/// Runs `work` on `n_threads`. An exception from a signal handler or a [`call_back`] ends it early,
/// after which whatever it was changing must be dropped.
pub fn run<T: Send>(
    py: Python,
    n_threads: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let workers = Workers::take(n_threads)?;
    let (workers, outcome) = py.detach(move || {
        let outcome = workers.run(work);
        (workers, outcome)
    });
    let result = outcome?;
    IDLE.lock().expect("pushing does not panic").push(workers);
    Ok(result?)
}

/// Like [`run`], for work of a known `cost` in vector operations that makes no callbacks. Brief
/// work stays on this thread.
pub fn run_costing<T: Send>(
    py: Python,
    n_threads: usize,
    cost: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    if cost >= MIN_INTERRUPTIBLE_COST || (cost >= MIN_SHARED_COST && n_threads > 1) {
        return run(py, n_threads, work);
    }
    if rayon::current_thread_index().is_none() {
        // From now on this thread is a pool of one, in which parallel loops run as plain ones.
        let pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        std::mem::forget(pool.build().map_err(no_threads)?);
    }
    Ok(py.detach(work)?)
}

/// From within [`run`], calls `function` on the thread that called that. Users' code thus runs one
/// call at a time, where their debugger, their thread's settings and Ctrl+C are.
pub fn call_back<T: Send + 'static>(
    function: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
) -> T {
    let (reply, answer) = channel();
    let call = Message::Call(Box::new(move |py| Ok(_ = reply.send(function(py)?))));
    CALLER.with(|caller| _ = caller.get().expect("only workers call back").send(call));
    // There is no answer after an exception, which the caller raises.
    (answer.recv()).unwrap_or_else(|_| resume_unwind(Box::new(Interrupt::default())))
}

impl Workers {
    fn take(n_threads: usize) -> PyResult<Self> {
        let process = std::process::id();
        let mut idle = IDLE.lock().expect("pushing does not panic");
        // The parent's threads are not here to be stopped, and may have held their locks.
        (idle.extract_if(.., |it| it.process != process)).for_each(std::mem::forget);
        if let Some(at) = (idle.iter()).rposition(|it| it.pool.current_num_threads() == n_threads) {
            return Ok(idle.remove(at));
        }
        let (interrupt, (sender, inbox)) = (Interrupt::default(), channel());
        let (watched, caller) = (interrupt.clone(), sender.clone());
        let pool = ThreadPoolBuilder::new()
            .num_threads(n_threads)
            .start_handler(move |_| {
                watched.watch();
                CALLER.with(|cell| _ = cell.set(caller.clone()));
            });
        Ok(Self {
            pool: pool.build().map_err(no_threads)?,
            interrupt,
            sender,
            inbox,
            process,
        })
    }

    fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> PyResult<T> {
        let (mut outcome, sender) = (None, &self.sender);
        self.pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                outcome = Some(catch_unwind(AssertUnwindSafe(work)));
                _ = sender.send(Message::Done);
            });
            self.serve().inspect_err(|_| {
                self.interrupt.raise();
                while let Ok(Message::Call(_)) = self.inbox.recv() {}
            })
        })?;
        Ok((outcome.expect("the work is done")).unwrap_or_else(|bug| resume_unwind(bug)))
    }

    /// Serves the workers until they are done, or Python raises an exception.
    fn serve(&self) -> PyResult<()> {
        loop {
            match self.inbox.recv_timeout(SIGNAL_INTERVAL) {
                Ok(Message::Done) => return Ok(()),
                Ok(Message::Call(call)) => Python::attach(call)?,
                Err(_) => Python::attach(|py| py.check_signals())?,
            }
        }
    }
}

fn no_threads(cause: rayon::ThreadPoolBuildError) -> PyErr {
    PyOSError::new_err(format!("cannot start threads: {cause}"))
}
