//! Getting the network's weights: from a folder, from the Hugging Face cache, or from the hub.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::{variable, write_whole};
use crate::{Download, Error};

const FILE_NAME: &str = "model.safetensors";

/// Stored models depend on these exact weights.
const DINOV2_SMALL: Release = Release {
    repository: "facebook/dinov2-small",
    commit: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    n_bytes: 88_249_960,
    sha256: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
};

/// Short, so that a machine with no network says so at once.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The seconds of silence that end a download, unless `HF_HUB_DOWNLOAD_TIMEOUT` gives others.
const PATIENCE_SECONDS: u32 = 10;

/// The verified weights, from `folder` if there is one.
pub fn load(folder: Option<&Path>, progress: &dyn Fn(Download)) -> Result<Vec<u8>, Error> {
    match folder {
        Some(folder) => DINOV2_SMALL.read(&folder.join(FILE_NAME)),
        None => Hub::from_env().get(&DINOV2_SMALL, progress),
    }
    .map_err(Error::Weights)
}

/// One version of a model on the hub.
struct Release<'a> {
    repository: &'a str,
    commit: &'a str,
    n_bytes: u64,
    sha256: &'a str,
}

impl Release<'_> {
    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        let bytes = File::open(path).and_then(|file| self.verified(file, &|_| ()));
        bytes.map_err(|error| format!("{}: {error}", path.display()))
    }

    fn verified(&self, source: impl Read, progress: &dyn Fn(Download)) -> io::Result<Vec<u8>> {
        const STEP_BYTES: u64 = 256 << 10;
        let mut bytes = Vec::with_capacity(self.n_bytes as usize + 1);
        let mut source = source.take(self.n_bytes + 1);
        while source.by_ref().take(STEP_BYTES).read_to_end(&mut bytes)? > 0 {
            progress(Download {
                done_bytes: bytes.len() as u64,
                total_bytes: self.n_bytes,
            });
        }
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

/// The hub and its cache, as Hugging Face's own tools find them.
///
/// The `hf-hub` crate is not used: from 1.0 even its blocking client needs tokio, reqwest and Xet,
/// and the one before has no time-outs and ignores the system's certificates unless OpenSSL is linked.
struct Hub {
    endpoint: String,
    cache: Option<PathBuf>,
    offline: bool,
    patience: Duration,
}

impl Hub {
    fn from_env() -> Self {
        let caches =
            variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = variable("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
        let offline: String = variable("HF_HUB_OFFLINE").unwrap_or_default();
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").unwrap_or(PATIENCE_SECONDS);
        Self {
            endpoint: variable("HF_ENDPOINT")
                .unwrap_or_else(|| "https://huggingface.co".to_owned()),
            cache: variable("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))),
            offline: ["1", "on", "true", "yes"].contains(&offline.to_lowercase().as_str()),
            patience: Duration::from_secs(seconds.into()),
        }
    }

    fn get(&self, release: &Release, progress: &dyn Fn(Download)) -> Result<Vec<u8>, String> {
        let Release {
            repository, commit, ..
        } = release;
        let cache = self
            .cache
            .as_ref()
            .ok_or("there is no home folder, and HF_HOME is not set")?;
        let model = format!("models--{}", repository.replace('/', "--"));
        let path = cache
            .join(model)
            .join("snapshots")
            .join(commit)
            .join(FILE_NAME);
        match release.read(&path) {
            Ok(bytes) => return Ok(bytes),
            Err(cause) if self.offline => {
                return Err(format!("HF_HUB_OFFLINE is set, and {cause}"));
            }
            Err(_) => {}
        }
        let endpoint = self.endpoint.trim_end_matches('/');
        let address = format!("{endpoint}/{repository}/resolve/{commit}/{FILE_NAME}");
        let bytes = self
            .request(&address)
            .and_then(|body| release.verified(body, progress))
            .map_err(|error| format!("{address}: {error}"))?;
        write_whole(&path, &bytes).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(bytes)
    }

    /// Redirects are followed, and the usual variables name a proxy.
    fn request(&self, address: &str) -> io::Result<impl Read> {
        #[allow(deprecated, reason = "public files need no post-quantum secrecy")]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(RootCerts::PlatformVerifier);
        let agent: Agent = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(self.patience))
            .build()
            .into();
        let response = agent.get(address).call().map_err(ureq::Error::into_io)?;
        Ok(response.into_body().into_reader())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fs;
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// The digest of "abc" is the first example of FIPS 180-2.
    const ABC: Release = Release {
        repository: "owner/name",
        commit: "c0ffee",
        n_bytes: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };
    const CACHED: &str = "models--owner--name/snapshots/c0ffee/model.safetensors";
    const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc";

    /// A hub on the loopback that answers once, and then keeps silent until the client leaves.
    fn hub(cache: &Path, response: &'static str) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (stream, _) = listener.accept().unwrap();
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines.next().unwrap();
            assert!(request.starts_with("GET /owner/name/resolve/c0ffee/model.safetensors "));
            (&stream).write_all(response.as_bytes()).unwrap();
            lines.for_each(drop);
        });
        let seconds = if response == WHOLE { 60 } else { 1 };
        Hub {
            endpoint,
            cache: Some(cache.into()),
            offline: false,
            patience: Duration::from_secs(seconds),
        }
    }

    #[test]
    fn weights_are_downloaded_once_and_again_if_damaged() {
        let cache = tempfile::tempdir().unwrap();
        let once = hub(cache.path(), WHOLE);
        for expected in [3, 0] {
            let received = Cell::new(0);
            let bytes = once.get(&ABC, &|download| received.set(download.done_bytes));
            assert_eq!(
                (&bytes.unwrap()[..], received.get()),
                (&b"abc"[..], expected)
            );
        }
        fs::write(cache.path().join(CACHED), "ab").unwrap();
        assert_eq!(hub(cache.path(), WHOLE).get(&ABC, &|_| ()).unwrap(), b"abc");
        assert_eq!(fs::read(cache.path().join(CACHED)).unwrap(), b"abc");
    }

    #[test]
    fn a_failed_download_names_its_cause_and_leaves_nothing() {
        let cache = tempfile::tempdir().unwrap();
        for (response, cause) in [
            ("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
            (
                "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabd",
                "not the weights",
            ),
            ("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nab", "timeout"),
            ("", "timeout"),
        ] {
            let message = hub(cache.path(), response).get(&ABC, &|_| ()).unwrap_err();
            assert!(message.contains(cause), "{message}");
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
        }
    }

    #[test]
    fn nothing_is_downloaded_offline() {
        let cache = tempfile::tempdir().unwrap();
        let offline = Hub {
            offline: true,
            ..hub(cache.path(), WHOLE)
        };
        assert!(
            offline
                .get(&ABC, &|_| ())
                .unwrap_err()
                .contains("HF_HUB_OFFLINE")
        );
    }

    #[test]
    fn a_folder_without_the_right_weights_points_to_the_shape_features() {
        let folder = tempfile::tempdir().unwrap();
        let message = || load(Some(folder.path()), &|_| ()).unwrap_err().to_string();
        assert!(message().contains(FILE_NAME) && message().contains("--features shape"));
        fs::write(folder.path().join(FILE_NAME), "abc").unwrap();
        assert!(message().contains("not the weights of facebook/dinov2-small"));
    }
}
