//! The feature store: rows of features on disk, by the image's content and the extractor's identity.
//!
//! A [`Store`] is a folder. A run opens the [`Shelf`] of one extractor, which is a set of files
//! called segments. A segment appears whole, by a rename, and is never changed, so a kill leaves
//! nothing half-written and writers need not wait for each other.
//!
//! Every open shelf holds a shared lock on the folder. Segments are merged and deleted only under
//! the exclusive lock, because on a network disk it is fatal to read a map whose file has gone.

mod segment;
mod tidy;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use al_image::ExtractorId;
use xxhash_rust::xxh3::xxh3_128;

use self::segment::{Layout, Segment};

/// The sub-folder that holds everything. Its number is the version of the format.
const FORMAT: &str = "features-1";

/// The most work that a kill can lose.
const WRITE_INTERVAL: Duration = Duration::from_secs(2);

/// Where measured features are kept, so that no image is measured twice.
///
/// It only ever saves time: it may be deleted between runs, and what is damaged is measured again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    /// The folder, which is made when it is needed. Without one, nothing is kept.
    pub folder: Option<PathBuf>,
    /// The size beyond which the features that were used longest ago are dropped. Those of the
    /// latest run always stay.
    pub max_bytes: u64,
}

impl Store {
    /// Room for the `full` features of six million objects, or two million photos.
    const MAX_BYTES: u64 = 8_000_000_000;

    /// A store in `folder`.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..Self::none()
        }
    }

    /// A store that keeps nothing.
    pub fn none() -> Self {
        Self {
            folder: None,
            max_bytes: Self::MAX_BYTES,
        }
    }

    pub(crate) fn shelf(&self, id: &ExtractorId) -> Shelf {
        let identity = serde_json::to_vec(id).expect("an identity is plain data");
        let layout = Layout {
            name: format!("{}-{:032x}", id.set(), xxh3_128(&identity)),
            n_features: id.names().len(),
        };
        let folder = self.folder.as_ref().map(|folder| folder.join(FORMAT));
        Shelf::open(folder, layout, self.max_bytes)
    }
}

impl Default for Store {
    /// The user's own: the folder in `AL_CACHE_DIR`, or else `al` in the user's cache folder.
    fn default() -> Self {
        match std::env::var("AL_CACHE_DIR") {
            Ok(named) if !named.is_empty() => Self::at(&*shellexpand::tilde(&named)),
            _ => dirs::cache_dir().map_or_else(Self::none, |caches| Self::at(caches.join("al"))),
        }
    }
}

/// The rows of one extractor that were stored when it was opened, and a way to add more.
pub(crate) struct Shelf {
    layout: Layout,
    max_bytes: u64,
    folder: Option<PathBuf>,
    /// It is missing on a disk that has no locks, where nothing is ever deleted.
    lock: Option<File>,
    opened: SystemTime,
    /// Each with whether a row of it has been used.
    segments: Vec<(Segment, AtomicBool)>,
    /// The segment and the row of each key.
    index: HashMap<u64, (u32, u32)>,
    unwritten: Mutex<Unwritten>,
    is_writable: AtomicBool,
}

struct Unwritten {
    rows: Vec<(u64, Vec<u8>)>,
    since: Instant,
}

impl Shelf {
    fn open(folder: Option<PathBuf>, layout: Layout, max_bytes: u64) -> Self {
        let mut shelf = Self {
            lock: folder.as_deref().and_then(|folder| lock_file(folder).ok()),
            is_writable: folder.is_some().into(),
            layout,
            max_bytes,
            folder,
            opened: SystemTime::now(),
            segments: Vec::new(),
            index: HashMap::new(),
            unwritten: Mutex::new(Unwritten {
                rows: Vec::new(),
                since: Instant::now(),
            }),
        };
        // A run that was killed may have left thousands of small segments.
        shelf.when_alone(|folder| tidy::merge(folder, &shelf.layout));
        shelf.lock.take_if(|lock| lock.lock_shared().is_err());
        let mut files = (shelf.folder.as_deref()).map_or_else(Vec::new, tidy::segment_files);
        // Of two rows with one key the later wins, for the earlier may be damaged.
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        for segment in (files.iter()).filter_map(|file| shelf.layout.open(&file.path)) {
            let number = shelf.segments.len() as u32;
            let places = (0..).map(|row| (number, row));
            shelf.index.extend(segment.keys().zip(places));
            shelf.segments.push((segment, false.into()));
        }
        shelf
    }

    pub fn get(&self, key: u64) -> Option<Vec<f32>> {
        let &(number, row) = self.index.get(&key)?;
        let (segment, is_used) = &self.segments[number as usize];
        if !is_used.swap(true, Ordering::Relaxed) {
            segment.touch();
        }
        segment.record(row as usize).map(segment::features)
    }

    pub fn put(&self, key: u64, features: &[f32]) {
        if !self.is_writable.load(Ordering::Relaxed) {
            return;
        }
        let record = self.layout.record(key, features);
        let mut unwritten = self.unwritten.lock().expect("adding a row does not panic");
        unwritten.rows.push((key, record));
        if unwritten.since.elapsed() >= WRITE_INTERVAL {
            unwritten.since = Instant::now();
            let rows = std::mem::take(&mut unwritten.rows);
            drop(unwritten);
            self.write(&rows);
        }
    }

    fn write(&self, rows: &[(u64, Vec<u8>)]) {
        let Some(folder) = self.folder.as_ref().filter(|_| !rows.is_empty()) else {
            return;
        };
        // A full or read-only disk costs time on the next run, and is no reason to stop this one.
        if let Err(error) = self.layout.write(folder, rows)
            && self.is_writable.swap(false, Ordering::Relaxed)
        {
            tracing::warn!(
                "cannot keep image features in {}, so they will be measured again: {error}",
                folder.display()
            );
        }
    }

    /// Does `job` in the folder unless another shelf is open there.
    fn when_alone(&self, job: impl FnOnce(&Path)) {
        if let (Some(folder), Some(lock)) = (&self.folder, &self.lock)
            && lock.try_lock().is_ok()
        {
            job(folder);
            _ = lock.unlock();
        }
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        if let Ok(unwritten) = self.unwritten.lock() {
            self.write(&unwritten.rows);
        }
        self.segments.clear();
        _ = self.lock.as_ref().map(File::unlock);
        self.when_alone(|folder| {
            tidy::evict(folder, self.max_bytes, self.opened);
            tidy::merge(folder, &self.layout);
        });
    }
}

fn lock_file(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let path = folder.join("lock");
    // Someone else's store can still be read, under a shared lock.
    (File::options().read(true).append(true).create(true))
        .open(&path)
        .or_else(|_| File::open(&path))
}

#[cfg(test)]
mod tests;
