//! Image features by fingerprint, in a file beside the project that may be deleted at any time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use al_image::FeatureSet;
use al_model::Measurement;
use rusqlite::Connection;
use xxhash_rust::xxh3::xxh3_64;

use super::with_suffix;

pub(super) struct Cache {
    features: HashMap<u64, Vec<f32>>,
    n_features: usize,
    path: PathBuf,
    /// `None` once the file has failed, which costs time on the next run and nothing else.
    file: Option<Connection>,
    /// Features of another set or another release are never mixed with these.
    version: i64,
}

impl Cache {
    pub fn open(project: &Path, set: FeatureSet) -> Self {
        let names = set.names();
        let version = format!("{} {}", env!("CARGO_PKG_VERSION"), names.join(","));
        let mut cache = Self {
            features: HashMap::new(),
            n_features: names.len(),
            path: with_suffix(project, ".cache"),
            file: None,
            version: xxh3_64(version.as_bytes()).cast_signed(),
        };
        cache.file = cache.load().inspect_err(|cause| cache.warn(cause)).ok();
        cache
    }

    pub fn get(&self, fingerprint: u64) -> Option<&[f32]> {
        self.features.get(&fingerprint).map(Vec::as_slice)
    }

    pub fn extend<'a>(&mut self, rows: impl Iterator<Item = &'a Measurement> + Clone) {
        let entries = rows
            .clone()
            .map(|row| (row.fingerprint, row.features.clone()));
        self.features.extend(entries);
        let Some(file) = &mut self.file else { return };
        let store = || {
            let transaction = file.transaction()?;
            let mut insert = transaction.prepare("INSERT INTO features VALUES (?1, ?2, ?3)")?;
            for row in rows {
                let floats = row.features.iter().flat_map(|value| value.to_le_bytes());
                insert.execute((
                    self.version,
                    row.fingerprint.cast_signed(),
                    Vec::from_iter(floats),
                ))?;
            }
            drop(insert);
            transaction.commit()
        };
        if let Err(cause) = store() {
            self.warn(&cause);
            self.file = None;
        }
    }

    fn load(&mut self) -> rusqlite::Result<Connection> {
        let file = Connection::open(Path::new(".").join(&self.path))?;
        file.execute_batch(
            "CREATE TABLE IF NOT EXISTS features (version INTEGER, fingerprint INTEGER, floats BLOB) STRICT",
        )?;
        let mut query =
            file.prepare("SELECT fingerprint, floats FROM features WHERE version = ?1")?;
        let mut rows = query.query([self.version])?;
        while let Some(row) = rows.next()? {
            let (floats, _) = row.get_ref(1)?.as_blob()?.as_chunks();
            let values: Vec<_> = floats
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes))
                .collect();
            if values.len() == self.n_features && values.iter().all(|value| value.is_finite()) {
                self.features
                    .insert(row.get::<_, i64>(0)?.cast_unsigned(), values);
            }
        }
        drop(rows);
        drop(query);
        Ok(file)
    }

    fn warn(&self, cause: &rusqlite::Error) {
        tracing::warn!(
            "cannot keep image features in {}: {cause}",
            self.path.display()
        );
    }
}
