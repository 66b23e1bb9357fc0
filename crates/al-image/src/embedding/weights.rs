//! The network's weights, which are checked at every use.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::hub::Hub;
use crate::identity::NetworkId;
use crate::{Download, Error};

pub const FILE_NAME: &str = "model.safetensors";

/// Stored models depend on these exact weights.
const DINOV2_SMALL: Release = Release {
    repository: NetworkId::DINOV2_SMALL,
    commit: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    n_bytes: 88_249_960,
    sha256: NetworkId::DINOV2_SMALL_SHA256,
};

/// The verified weights, from `folder` if there is one.
pub fn load(folder: Option<&Path>, progress: &dyn Fn(Download)) -> Result<Vec<u8>, Error> {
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_without_the_right_weights_says_which_file_it_needs() {
        let folder = tempfile::tempdir().unwrap();
        let message = || load(Some(folder.path()), &|_| ()).unwrap_err().to_string();
        assert!(message().contains(FILE_NAME) && message().contains("AL_DINOV2_DIR"));
        fs::write(folder.path().join(FILE_NAME), "abc").unwrap();
        assert!(message().contains("not the weights of facebook/dinov2-small"));
    }
}
