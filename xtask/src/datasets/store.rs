//! The three folders in which a data set may lie, and the way into the cache.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use anyhow::Context;
use tempfile::NamedTempFile;

use super::download;
use super::manifest::{Entry, Supply};

const MIRROR_VARIABLE: &str = "AL_DATA_MIRROR";

/// The committed files, the mirror and the cache, which all have the same layout.
pub struct Store {
    pub committed: PathBuf,
    pub mirror: Option<PathBuf>,
    pub cache: PathBuf,
    /// How long a server may stay silent about a small file.
    pub patience: Duration,
}

/// A data set that is not at hand, and how to get it.
#[derive(Clone, Debug)]
pub struct Missing {
    /// The name that was asked for.
    pub name: String,
    /// What was tried, and why it failed.
    pub reason: String,
    /// What the user can do, as an instruction.
    pub remedy: String,
}

impl Store {
    /// This checkout's folders, and the mirror if `AL_DATA_MIRROR` names one.
    pub fn from_environment() -> Self {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("datasets");
        Self {
            mirror: env::var_os(MIRROR_VARIABLE)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from),
            cache: committed.join("cache"),
            committed,
            patience: Duration::from_secs(15),
        }
    }

    /// The first sound copy of `dataset`; a small one is downloaded if there is none.
    pub fn locate(&self, dataset: &Entry) -> Result<PathBuf, Missing> {
        let folders = [
            Some(&self.committed),
            self.mirror.as_ref(),
            Some(&self.cache),
        ];
        let mut faults = Vec::new();
        if let Some(path) = first_sound_copy(dataset, folders.into_iter().flatten(), &mut faults) {
            return Ok(path);
        }
        if dataset.supply == Supply::OnDemand {
            match self.download(dataset) {
                Ok(path) => return Ok(path),
                Err(error) => faults.push(format!("{error:#}")),
            }
        }
        Err(self.missing(dataset, faults))
    }

    /// Makes `dataset` available without the mirror or a network, and says where it is.
    pub fn fetch(&self, dataset: &Entry) -> Result<PathBuf, Missing> {
        let mut faults = Vec::new();
        if let Some(path) = first_sound_copy(dataset, [&self.committed, &self.cache], &mut faults) {
            return Ok(path);
        }
        let fetched = match first_sound_copy(dataset, &self.mirror, &mut faults) {
            Some(folder) if folder.is_dir() => return Ok(folder),
            Some(path) => File::open(&path)
                .map_err(anyhow::Error::from)
                .and_then(|file| self.admit(dataset, file))
                .with_context(|| format!("cannot copy {}", path.display())),
            None if dataset.address.is_some() => self.download(dataset),
            None => return Err(self.missing(dataset, faults)),
        };
        fetched.map_err(|error| {
            faults.push(format!("{error:#}"));
            self.missing(dataset, faults)
        })
    }

    fn download(&self, dataset: &Entry) -> anyhow::Result<PathBuf> {
        let address = dataset.address.as_ref().context("it has no address")?;
        // The large archive is packed while the client waits.
        let patience = self.patience
            * if dataset.supply == Supply::OnRequest {
                40
            } else {
                1
            };
        download::open(&dataset.name, address, patience)
            .and_then(|body| self.admit(dataset, body))
            .with_context(|| format!("cannot download {address}"))
    }

    /// Writes `source` into the cache, under its final name only once it is whole and checked.
    fn admit(&self, dataset: &Entry, mut source: impl Read) -> anyhow::Result<PathBuf> {
        let path = self.cache.join(&dataset.file);
        let folder = path.parent().expect("a cached file is inside the cache");
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        // The slow part goes to a file with no name, so that even Ctrl-C leaves nothing behind.
        let mut arrived = tempfile::tempfile_in(folder)?;
        io::copy(&mut source, &mut arrived)?;
        arrived.rewind()?;
        let mut file = NamedTempFile::new_in(folder)?;
        io::copy(&mut arrived, &mut file)?;
        file.as_file().sync_all()?;
        dataset.verify(file.path())?;
        file.persist(&path)?;
        Ok(path)
    }

    fn missing(&self, dataset: &Entry, faults: Vec<String>) -> Missing {
        let Entry { name, origin, .. } = dataset;
        let reason = match &self.mirror {
            _ if !faults.is_empty() => faults.join("; "),
            Some(mirror) => format!("it is neither in the cache nor in {}", mirror.display()),
            None => format!("it is not in the cache, and {MIRROR_VARIABLE} is not set"),
        };
        let mirror = format!(
            "set {MIRROR_VARIABLE} to a folder that holds {}",
            dataset.file.display()
        );
        let remedy = match dataset.supply {
            Supply::Committed => "run `git restore datasets`".to_owned(),
            Supply::OnDemand | Supply::OnRequest => {
                format!("run `cargo xtask fetch {name}` with a network, or {mirror}")
            }
            Supply::Mirror => format!("{mirror} (origin: {origin})"),
        };
        Missing {
            name: name.clone(),
            reason,
            remedy,
        }
    }
}

/// Searches `folders` in order, and notes each damaged copy in `faults`.
fn first_sound_copy<'a>(
    dataset: &Entry,
    folders: impl IntoIterator<Item = &'a PathBuf>,
    faults: &mut Vec<String>,
) -> Option<PathBuf> {
    let unpacked = dataset
        .file
        .to_str()
        .and_then(|file| file.strip_suffix(".tar.gz"));
    let names = [Some(dataset.file.as_path()), unpacked.map(Path::new)];
    folders
        .into_iter()
        .flat_map(|folder| names.into_iter().flatten().map(|name| folder.join(name)))
        .filter(|path| path.exists())
        .find(|path| {
            dataset
                .verify(path)
                .map_err(|error| faults.push(format!("{} is damaged: {error:#}", path.display())))
                .is_ok()
        })
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} is missing: {}. To get it, {}",
            self.name, self.reason, self.remedy
        )
    }
}

impl std::error::Error for Missing {}
