//! Finding a pool again, and the files beside a project.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The pool's place, in two ways, so that it is found whether or not it moves with the project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Location {
    absolute: PathBuf,
    /// The steps from the project's folder, which mean the same on every system.
    relative: Vec<String>,
}

impl Location {
    pub fn of(pool: &Path, project: &Path) -> Result<Self> {
        let absolute = fs::canonicalize(pool).map_err(Error::io(pool.display()))?;
        let relative = pathdiff::diff_paths(&absolute, folder_of(project)?).unwrap_or_default();
        let steps = relative
            .iter()
            .map(|step| step.to_string_lossy().into_owned());
        Ok(Self {
            relative: steps.collect(),
            absolute,
        })
    }

    /// The pool that was copied or moved along with the project, or else the one in the old place,
    /// or else one of that name beside the project.
    pub fn find(&self, project: &Path) -> Result<PathBuf> {
        let folder = folder_of(project)?;
        let places = [
            Some(folder.join(PathBuf::from_iter(&self.relative)))
                .filter(|_| !self.relative.is_empty()),
            Some(self.absolute.clone()),
            self.absolute.file_name().map(|name| folder.join(name)),
        ];
        let found = places
            .into_iter()
            .flatten()
            .find_map(|place| place.canonicalize().ok());
        found.ok_or_else(|| Error::PoolMissing {
            pool: self.absolute.clone(),
            project: project.into(),
        })
    }
}

/// The file beside `project` whose name is longer by `suffix`.
pub(crate) fn with_suffix(project: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([project.as_os_str(), suffix.as_ref()]).into()
}

/// The real path of the folder that holds `project`, which need not exist yet.
pub(crate) fn folder_of(project: &Path) -> Result<PathBuf> {
    let folder = project
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    fs::canonicalize(folder.unwrap_or(".".as_ref())).map_err(Error::io(project.display()))
}
