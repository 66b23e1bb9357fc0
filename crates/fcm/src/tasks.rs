//! Sharing work between threads. The shares depend on the sizes alone, never on the threads.

use std::ops::Range;

/// Multiply-adds of whole panels that are worth handing to another thread: some 10 µs.
const TASK_WORK: usize = 1 << 14;

/// How many panels make a task, when each costs `work` multiply-adds.
pub(crate) fn panels_per_task(work: usize) -> usize {
    TASK_WORK.div_ceil(work.max(1))
}

/// Runs `work`, from within the thread pool if it is `threaded`. Entering the pool once is cheaper
/// than waking it for every pass.
pub(crate) fn run_passes<T: Send>(threaded: bool, work: impl FnOnce() -> T + Send) -> T {
    if threaded {
        rayon::scope(|_| work())
    } else {
        work()
    }
}

/// Maps `range` in parallel, in pieces of at most `piece`, and merges the results in a fixed order.
pub(crate) fn map_reduce<T: Send>(
    range: Range<usize>,
    piece: usize,
    map: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= piece {
        return map(range);
    }
    let middle = range.start + range.len() / 2;
    let (left, right) = rayon::join(
        || map_reduce(range.start..middle, piece, map, merge),
        || map_reduce(middle..range.end, piece, map, merge),
    );
    merge(left, right)
}

/// Splits `0..count` into runs of at most `longest`, as even as can be.
#[inline]
pub(crate) fn even_runs(
    count: usize,
    longest: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let n_runs = count.div_ceil(longest);
    let (length, n_longer) = (count / n_runs, count % n_runs);
    let start = move |run: usize| run * length + run.min(n_longer);
    (0..n_runs).map(move |run| start(run)..start(run + 1))
}
