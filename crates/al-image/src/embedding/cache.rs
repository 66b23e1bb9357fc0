//! Embeddings kept on disk, a file to each.
//!
//! A file appears whole, by a rename, so neither a kill nor a second process needs a lock. It ends
//! with a digest of its key and values, so whatever a power cut leaves of it is made afresh.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Once;

use sha2::{Digest, Sha256};

pub struct Cache {
    folder: PathBuf,
    warning: Once,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            warning: Once::new(),
        }
    }

    /// The values stored for `input`, or else those of `compute`, which are then stored.
    pub fn get_or_compute(&self, input: &[u8], compute: impl FnOnce() -> Vec<f32>) -> Vec<f32> {
        let key = format!("{:x}", Sha256::digest(input));
        self.read(&key).unwrap_or_else(|| {
            let values = compute();
            // A full or read-only disk costs time on the next run, and is no reason to stop this one.
            if let Err(error) = self.write(&key, &values) {
                let folder = self.folder.display();
                self.warning.call_once(|| {
                    tracing::warn!(
                        "cannot keep embeddings in {folder}: {error}; AL_CACHE_DIR moves the cache"
                    );
                });
            }
            values
        })
    }

    fn read(&self, key: &str) -> Option<Vec<f32>> {
        let contents = fs::read(self.path(key)).ok()?;
        let (bytes, stored) = contents.split_last_chunk()?;
        (*stored == checksum(key, bytes)).then(|| super::floats(bytes))
    }

    fn write(&self, key: &str, values: &[f32]) -> io::Result<()> {
        let mut contents: Vec<u8> = values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        contents.extend(checksum(key, &contents));
        super::write_whole(&self.path(key), &contents)
    }

    /// Sub-folders keep a million files from slowing one folder down.
    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(&key[..2]).join(&key[2..])
    }
}

fn checksum(key: &str, bytes: &[u8]) -> [u8; 32] {
    Sha256::new_with_prefix(key)
        .chain_update(bytes)
        .finalize()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(folder: &std::path::Path) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(folder)
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        entries.filter(|path| path.is_file()).collect()
    }

    #[test]
    fn a_later_run_computes_only_what_is_new() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Cache::new(folder.path().into());
        open().get_or_compute(b"a", || vec![1.5, -0.1]);
        assert_eq!(open().get_or_compute(b"a", || unreachable!()), [1.5, -0.1]);
        assert_eq!(open().get_or_compute(b"b", || vec![2.0]), [2.0]);
    }

    #[test]
    fn a_damaged_entry_is_made_afresh() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().into());
        cache.get_or_compute(b"a", || vec![1.0; 9]);
        let path = files(folder.path()).remove(0);
        let whole = fs::read(&path).unwrap();
        let flipped = [&[1], &whole[1..]].concat();
        for damaged in [&[], &whole[..40], &vec![0; whole.len()], &flipped] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(cache.get_or_compute(b"a", || vec![1.0; 9]), [1.0; 9]);
            assert_eq!(fs::read(&path).unwrap(), whole);
        }
    }

    #[test]
    fn runs_at_the_same_time_share_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let cache = Cache::new(folder.path().into());
                    for input in 0..100 {
                        let values = vec![f32::from(input); 768];
                        assert_eq!(cache.get_or_compute(&[input], || values.clone()), values);
                    }
                });
            }
        });
        assert_eq!(files(folder.path()).len(), 100);
    }

    #[test]
    fn a_folder_that_cannot_be_written_stops_nothing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache::new(file.path().into());
        assert_eq!(cache.get_or_compute(b"a", || vec![1.0]), [1.0]);
    }
}
