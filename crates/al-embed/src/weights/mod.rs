//! The network's weights, which are checked at every use.

mod hub;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use sha2::{Digest, Sha256};

use self::hub::Hub;
use crate::identity::{REPOSITORY, SHA256};
use crate::{Download, Error};

pub const FILE_NAME: &str = "model.safetensors";

/// Stored models depend on these exact weights.
const DINOV2_SMALL: Release = Release {
    repository: REPOSITORY,
    commit: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    n_bytes: 88_249_960,
    sha256: SHA256,
};

/// The verified weights, from where the environment says.
pub fn load(progress: &dyn Fn(Download)) -> Result<Vec<u8>, Error> {
    load_from(folder_variable("AL_DINOV2_DIR").as_deref(), progress)
}

fn load_from(folder: Option<&Path>, progress: &dyn Fn(Download)) -> Result<Vec<u8>, Error> {
    match folder {
        Some(folder) => DINOV2_SMALL.read(&folder.join(FILE_NAME)),
        None => Hub::from_env().get(&DINOV2_SMALL, progress),
    }
    .map_err(Error::Weights)
}

/// One version of a model on the hub.
pub struct Release<'a> {
    pub repository: &'a str,
    pub commit: &'a str,
    pub n_bytes: u64,
    pub sha256: &'a str,
}

impl Release<'_> {
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        let read = || {
            let mut bytes = Vec::with_capacity(self.n_bytes as usize + 1);
            (File::open(path)?.take(self.n_bytes + 1)).read_to_end(&mut bytes)?;
            self.verified(bytes)
        };
        read().map_err(|error| format!("{}: {error}", path.display()))
    }

    pub fn verified(&self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        if format!("{:x}", Sha256::digest(&bytes)) == self.sha256 {
            return Ok(bytes);
        }
        let Self {
            repository,
            n_bytes,
            sha256,
            ..
        } = self;
        Err(io::Error::other(format!(
            "not the weights of {repository}, which have {n_bytes} bytes and the SHA-256 digest {sha256}"
        )))
    }
}

/// The folder that an environment variable names. No shell expands a `~` that is set in quotes, in
/// a container's settings or in a `.env` file.
fn folder_variable(name: &str) -> Option<PathBuf> {
    variable(name).map(|value: String| shellexpand::tilde(&value).as_ref().into())
}

/// The value of an environment variable that is set and not empty.
fn variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty())?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_without_the_right_weights_says_which_file_it_needs() {
        let folder = tempfile::tempdir().unwrap();
        let message = || {
            load_from(Some(folder.path()), &|_| ())
                .unwrap_err()
                .to_string()
        };
        assert!(message().contains(FILE_NAME) && message().contains("AL_DINOV2_DIR"));
        fs::write(folder.path().join(FILE_NAME), "abc").unwrap();
        assert!(message().contains("not the weights of facebook/dinov2-small"));
    }
}
