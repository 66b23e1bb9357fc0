//! Keeping a store's files few, and their size within its limit.
//!
//! All that deletes needs the exclusive lock. Whatever fails is left for a later run.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::segment::{EXTENSION, Layout, PARTIAL};

/// A segment this large is left alone. It is also the grain in which features are dropped.
const FULL_BYTES: u64 = 32 << 20;

/// Up to this many small segments are not worth merging.
const MAX_SMALL: usize = 16;

/// The most segments that one merge maps, far below what any system allows.
const MAX_MERGED: usize = 1000;

/// How far a file's time can lag behind the clock. FAT counts in steps of two seconds.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

pub struct StoredFile {
    pub path: PathBuf,
    n_bytes: u64,
    last_used: SystemTime,
}

/// The segments of every shelf, from the one that was used longest ago.
pub fn segment_files(folder: &Path) -> Vec<StoredFile> {
    files_with(folder, EXTENSION)
}

/// Deletes what killed runs left unfinished, and then the segments that were used longest ago
/// until the rest fit in `max_bytes`. Those used since `start` stay.
pub fn evict(folder: &Path, max_bytes: u64, start: SystemTime) {
    for file in files_with(folder, PARTIAL) {
        _ = fs::remove_file(file.path);
    }
    let files = segment_files(folder);
    let mut total: u64 = files.iter().map(|file| file.n_bytes).sum();
    for file in files {
        let is_older = (start.duration_since(file.last_used)).is_ok_and(|age| age > CLOCK_GRAIN);
        if total > max_bytes && is_older && fs::remove_file(file.path).is_ok() {
            total -= file.n_bytes;
        }
    }
}

/// Joins a shelf's small segments, if it has many.
pub fn merge(folder: &Path, layout: &Layout) {
    let mut small = segment_files(folder);
    small.retain(|file| layout.owns(&file.path) && file.n_bytes < FULL_BYTES);
    if small.len() <= MAX_SMALL {
        return;
    }
    let (mut first, mut n_bytes) = (0, 0);
    for (last, file) in small.iter().enumerate() {
        n_bytes += file.n_bytes;
        let group = &small[first..=last];
        if n_bytes >= FULL_BYTES || group.len() == MAX_MERGED || last + 1 == small.len() {
            _ = join(folder, layout, group);
            (first, n_bytes) = (last + 1, 0);
        }
    }
}

/// Replaces `files` by one segment, without the rows that are damaged or repeated.
fn join(folder: &Path, layout: &Layout, files: &[StoredFile]) -> io::Result<()> {
    let segments: Vec<_> = (files.iter().filter_map(|file| layout.open(&file.path))).collect();
    let mut rows = BTreeMap::new();
    for segment in &segments {
        let keys = segment.keys().enumerate();
        rows.extend(keys.filter_map(|(row, key)| Some((key, segment.record(row)?))));
    }
    layout.write(folder, &Vec::from_iter(rows))?;
    drop(segments);
    (files.iter()).try_for_each(|file| fs::remove_file(&file.path))
}

fn files_with(folder: &Path, extension: &str) -> Vec<StoredFile> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = (entries.map(|entry| entry.path()))
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .filter_map(|path| {
            let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(StoredFile {
                n_bytes: metadata.len(),
                last_used: metadata.modified().ok()?,
                path,
            })
        })
        .collect();
    files.sort_by_key(|file| file.last_used);
    files
}
