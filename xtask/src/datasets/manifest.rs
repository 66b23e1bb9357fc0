//! What `datasets/manifest.toml` says about each data set.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::ensure;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{Missing, plankton};

/// One entry of the manifest.
#[derive(Clone, Deserialize)]
pub struct Entry {
    pub name: String,
    /// Its place under `datasets/`, the mirror and the cache alike.
    pub file: PathBuf,
    pub supply: Supply,
    pub address: Option<String>,
    pub sha256: Option<String>,
    pub origin: String,
    pub credit: String,
    pub licence: String,
}

/// How a data set reaches a fresh clone.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Supply {
    /// It is in the repository.
    Committed,
    /// It is small, and is downloaded by the first task that needs it.
    OnDemand,
    /// It is large, and is downloaded only when `fetch` is given its name.
    OnRequest,
    /// No publisher serves it in this form.
    Mirror,
}

impl Entry {
    /// Checks that `path` holds this data set, whole.
    pub fn verify(&self, path: &Path) -> anyhow::Result<()> {
        // Only the plankton archive has no fixed digest.
        let Some(expected) = &self.sha256 else {
            return plankton::verify(path);
        };
        let mut hasher = Sha256::new();
        io::copy(&mut File::open(path)?, &mut hasher)?;
        let found = format!("{:x}", hasher.finalize());
        ensure!(
            found == *expected,
            "its sha256 is {found}, but the manifest has {expected}"
        );
        Ok(())
    }
}

/// Every data set, in the manifest's order.
pub fn all() -> &'static [Entry] {
    #[derive(Deserialize)]
    struct Manifest {
        dataset: Vec<Entry>,
    }
    static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| {
        toml::from_str(include_str!("../../../datasets/manifest.toml"))
            .expect("the tests parse the manifest")
    });
    &MANIFEST.dataset
}

/// The data set of this name.
pub fn find(name: &str) -> Result<&'static Entry, Missing> {
    all()
        .iter()
        .find(|dataset| dataset.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = all().iter().map(|dataset| dataset.name.as_str()).collect();
            Missing {
                name: name.to_owned(),
                reason: "the manifest has no such data set".to_owned(),
                remedy: format!("choose from {}", names.join(", ")),
            }
        })
}
