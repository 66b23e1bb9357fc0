//! The Hugging Face hub and its cache, as Hugging Face's own tools find them.
//!
//! The `hf-hub` crate is not used. At 1.0 it gives up on a connection that is cut, takes a `~` in
//! `HF_HOME` for a folder's name, and needs tokio, reqwest and Xet even in its blocking client.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::{StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, Timeout};

use super::{FILE_NAME, Release, folder_variable, variable};
use crate::Download;

/// Short, so that a machine with no network says so at once.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The seconds of silence that end an attempt, unless `HF_HUB_DOWNLOAD_TIMEOUT` gives others.
const PATIENCE_SECONDS: u32 = 10;

/// How often in a row a download that gets no further is tried again.
const MAX_RETRIES: u32 = 5;

/// The longest pause that a server's `Retry-After` can ask for.
const MAX_PAUSE: Duration = Duration::from_secs(60);

pub struct Hub {
    endpoint: String,
    cache: Option<PathBuf>,
    token: Option<String>,
    proxy: Option<Proxy>,
    offline: bool,
    patience: Duration,
    /// The pause before the first retry. Each later one is twice as long.
    first_pause: Duration,
}

/// Why one attempt did not bring the rest of the file.
struct Setback {
    cause: String,
    /// The least time to wait, if trying again may help.
    retry_after: Option<Duration>,
}

impl Hub {
    pub fn from_env() -> Self {
        let caches = folder_variable("XDG_CACHE_HOME")
            .or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = folder_variable("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
        let offline: String = variable("HF_HUB_OFFLINE").unwrap_or_default();
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").unwrap_or(PATIENCE_SECONDS);
        Self {
            endpoint: variable("HF_ENDPOINT")
                .unwrap_or_else(|| "https://huggingface.co".to_owned()),
            cache: folder_variable("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))),
            token: variable("HF_TOKEN"),
            proxy: Proxy::try_from_env(),
            offline: ["1", "on", "true", "yes"].contains(&offline.to_lowercase().as_str()),
            patience: Duration::from_secs(seconds.into()),
            first_pause: Duration::from_secs(1),
        }
    }

    /// The verified weights, from the cache or else by way of it.
    pub fn get(&self, release: &Release, progress: &dyn Fn(Download)) -> Result<Vec<u8>, String> {
        let Release {
            repository, commit, ..
        } = release;
        let cache =
            (self.cache.as_ref()).ok_or("there is no home folder, and HF_HOME is not set")?;
        let model = format!("models--{}", repository.replace('/', "--"));
        let path = (cache.join(model).join("snapshots").join(commit)).join(FILE_NAME);
        match release.read(&path) {
            Ok(bytes) => return Ok(bytes),
            Err(cause) if self.offline => {
                return Err(format!("HF_HUB_OFFLINE is set, and {cause}"));
            }
            Err(_) => {}
        }
        let endpoint = self.endpoint.trim_end_matches('/');
        let address = format!("{endpoint}/{repository}/resolve/{commit}/{FILE_NAME}");
        let bytes = (self.download(&address, release.n_bytes, progress))
            .and_then(|bytes| release.verified(bytes))
            .map_err(|error| format!("{address}: {error}"))?;
        write_whole(&path, &bytes).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(bytes)
    }

    /// Asks for the file, and then for the rest of it, for as long as that gets any further.
    fn download(
        &self,
        address: &str,
        total_bytes: u64,
        progress: &dyn Fn(Download),
    ) -> io::Result<Vec<u8>> {
        let agent = self.agent();
        let mut bytes = Vec::with_capacity(total_bytes as usize);
        let (mut furthest, mut n_retries) = (0, 0);
        while let Err(setback) = self.fetch_rest(&agent, address, &mut bytes, total_bytes, progress)
        {
            if bytes.len() > furthest {
                (furthest, n_retries) = (bytes.len(), 0);
            }
            let Some(asked) = setback.retry_after.filter(|_| n_retries < MAX_RETRIES) else {
                return Err(io::Error::other(setback.cause));
            };
            let pause = (self.first_pause * (1 << n_retries)).max(asked.min(MAX_PAUSE));
            tracing::warn!(
                "downloading the network's weights: {}; trying again in {} s",
                setback.cause,
                pause.as_secs()
            );
            std::thread::sleep(pause);
            n_retries += 1;
        }
        Ok(bytes)
    }

    /// Makes one request, and adds to `bytes` whatever arrives.
    fn fetch_rest(
        &self,
        agent: &Agent,
        address: &str,
        bytes: &mut Vec<u8>,
        total_bytes: u64,
        progress: &dyn Fn(Download),
    ) -> Result<(), Setback> {
        const STEP_BYTES: u64 = 256 << 10;
        let has_begun = !bytes.is_empty();
        let mut request = agent.get(address);
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {}", token.trim()));
        }
        if has_begun {
            request = request.header(header::RANGE, format!("bytes={}-", bytes.len()));
        }
        let response = request.call().map_err(|error| Setback {
            // A hub that was never reached is not waited for.
            retry_after: (has_begun || is_cut(&error)).then_some(Duration::ZERO),
            cause: error.to_string(),
        })?;
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            // Some mirrors send the whole file whatever was asked for.
            StatusCode::OK => bytes.clear(),
            status => {
                let asked = response.headers().get(header::RETRY_AFTER);
                let seconds = asked.and_then(|value| value.to_str().ok()?.parse().ok());
                let is_busy = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
                let hint = match status {
                    StatusCode::UNAUTHORIZED => "; check HF_TOKEN",
                    _ => "",
                };
                return Err(Setback {
                    cause: format!("the server answered {status}{hint}"),
                    retry_after: is_busy.then(|| Duration::from_secs(seconds.unwrap_or(0))),
                });
            }
        }
        let has_length = response.body().content_length().is_some();
        let mut body = response.into_body().into_reader();
        let cause = loop {
            let step = STEP_BYTES.min(total_bytes - bytes.len() as u64);
            match body.by_ref().take(step).read_to_end(bytes) {
                // A file that is whole but too short is left to the check of its digest.
                Ok(0) if step == 0 || has_length => return Ok(()),
                Ok(0) => break "the connection was cut".to_owned(),
                Ok(_) => progress(Download {
                    done_bytes: bytes.len() as u64,
                    total_bytes,
                }),
                Err(error) => break error.to_string(),
            }
        };
        Err(Setback {
            cause,
            retry_after: Some(Duration::ZERO),
        })
    }

    fn agent(&self) -> Agent {
        #[allow(deprecated, reason = "public files need no post-quantum secrecy")]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(RootCerts::PlatformVerifier);
        Agent::config_builder()
            .tls_config(tls.build())
            .proxy(self.proxy.clone())
            // The hub redirects to a file server, which has no business with the token.
            .redirect_auth_headers(RedirectAuthHeaders::Never)
            .http_status_as_error(false)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(self.patience))
            .build()
            .into()
    }
}

/// Whether a server was reached, and then hung up or fell silent.
fn is_cut(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    match error {
        ureq::Error::Timeout(stage) => !matches!(stage, Timeout::Resolve | Timeout::Connect),
        ureq::Error::Io(error) => matches!(
            error.kind(),
            BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof
        ),
        _ => false,
    }
}

/// Makes a file appear whole or not at all, in a folder that need not exist yet.
fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().expect("a cached file lies in a folder");
    fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this one gets the usual permissions, so a group can share it.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests;
