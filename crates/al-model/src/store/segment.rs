//! One file of the store.
//!
//! It holds the keys of its rows, and then a record for each: the features as `f32`, and a checksum
//! of them, the key and the shelf's name. All are little-endian. The keys come first so that a
//! store is indexed without reading its features.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memmap2::Mmap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const EXTENSION: &str = "rows";

/// The extension of a segment that is still being written.
pub const PARTIAL: &str = "partial";

/// The length of a key, and of a checksum.
const WORD: usize = size_of::<u64>();

/// What the segments of one shelf have in common.
pub struct Layout {
    /// Their file names begin with it.
    pub name: String,
    pub n_features: usize,
}

pub struct Segment {
    path: PathBuf,
    map: Mmap,
    n_rows: usize,
    record_bytes: usize,
    seed: u64,
}

impl Layout {
    pub fn owns(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.starts_with(self.name.as_bytes())
    }

    /// The segment at `path`, if it is one of this shelf and holds a whole number of rows.
    pub fn open(&self, path: &Path) -> Option<Segment> {
        let file = self.owns(path).then(|| File::open(path))?.ok()?;
        #[expect(unsafe_code, reason = "there is no safe way to map a file")]
        // SAFETY: A segment is never written once it has its name, and is deleted only under a
        // lock that excludes every reader.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        let record_bytes = self.n_features * size_of::<f32>() + WORD;
        let row_bytes = WORD + record_bytes;
        map.len().is_multiple_of(row_bytes).then(|| Segment {
            path: path.to_owned(),
            n_rows: map.len() / row_bytes,
            map,
            record_bytes,
            seed: self.seed(),
        })
    }

    pub fn record(&self, key: u64, features: &[f32]) -> Vec<u8> {
        let mut record = Vec::with_capacity(size_of_val(features) + WORD);
        record.extend(features.iter().flat_map(|value| value.to_le_bytes()));
        record.extend(checksum(self.seed(), key, &record));
        record
    }

    /// Writes keys and their records as a new segment in `folder`. Names sort by age.
    pub fn write(&self, folder: &Path, rows: &[(u64, impl AsRef<[u8]>)]) -> io::Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        // Unlike a plain temporary file, this one gets the usual permissions, so a group can share it.
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{}-{:020}-", self.name, now.as_nanos()))
            .rand_bytes(8)
            .suffix(&format!(".{PARTIAL}"))
            .make_in(folder, |path| File::create_new(path))?;
        let mut writer = BufWriter::with_capacity(1 << 16, file.as_file_mut());
        for (key, _) in rows {
            writer.write_all(&key.to_le_bytes())?;
        }
        for (_, record) in rows {
            writer.write_all(record.as_ref())?;
        }
        writer.into_inner()?;
        let path = file.path().with_extension(EXTENSION);
        file.persist(&path)?;
        Ok(())
    }

    fn seed(&self) -> u64 {
        xxh3_64(self.name.as_bytes())
    }
}

impl Segment {
    pub fn keys(&self) -> impl Iterator<Item = u64> {
        (0..self.n_rows).map(|row| self.key(row))
    }

    /// A row's record, unless it is damaged.
    pub fn record(&self, row: usize) -> Option<&[u8]> {
        let record = &self.map[self.n_rows * WORD + row * self.record_bytes..][..self.record_bytes];
        let (features, stored) = record.split_last_chunk()?;
        (*stored == checksum(self.seed, self.key(row), features)).then_some(record)
    }

    /// Marks it as used just now, so that it is the last to be dropped.
    pub fn touch(&self) {
        let file = File::options().write(true).open(&self.path);
        _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }

    fn key(&self, row: usize) -> u64 {
        u64::from_le_bytes(self.map.as_chunks().0[row])
    }
}

pub fn features(record: &[u8]) -> Vec<f32> {
    let values = record[..record.len() - WORD].as_chunks().0.iter();
    values.copied().map(f32::from_le_bytes).collect()
}

fn checksum(seed: u64, key: u64, features: &[u8]) -> [u8; WORD] {
    xxh3_64_with_seed(features, seed ^ key).to_le_bytes()
}
