//! Leaving long work early, as a program that cannot simply exit must after Ctrl+C.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static WATCHED: OnceCell<Interrupt> = const { OnceCell::new() };
}

/// A flag that ends the work of the threads that watch it, such as those of one rayon pool.
///
/// They unwind from their next [`checkpoint`], with the flag as the payload and no message, so no
/// numeric function needs an error for it. Whatever they were changing must then be dropped.
///
/// ```
/// let interrupt = al_simd::Interrupt::default();
/// let watched = interrupt.clone();
/// let worker = std::thread::spawn(move || {
///     watched.watch();
///     loop {
///         al_simd::checkpoint();
///     }
/// });
/// interrupt.raise();
/// assert!(worker.join().is_err_and(|payload| payload.is::<al_simd::Interrupt>()));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes this thread watch the flag for good, unless it watches one already.
    pub fn watch(&self) {
        WATCHED.with(|watched| _ = watched.set(self.clone()));
    }

    /// Ends the watchers' work.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds if this thread watches an [`Interrupt`] that was raised. Long loops call it several
/// times a second, and never while they hold a lock.
pub fn checkpoint() {
    WATCHED.with(|watched| {
        if let Some(raised) = watched.get().filter(|it| it.0.load(Ordering::Relaxed)) {
            std::panic::resume_unwind(Box::new(raised.clone()));
        }
    });
}
