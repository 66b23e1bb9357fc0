//! One HTTP download, with time-outs and a progress bar.

use std::io::Read;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ureq::Agent;

/// Short, so that a task on a machine with no network soon carries on without the file.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The body at `address`. Reading it fails if the server is silent for longer than `patience`.
pub fn open(name: &str, address: &str, patience: Duration) -> anyhow::Result<impl Read + use<>> {
    // This fails only when an earlier download has installed the provider already.
    #[allow(deprecated, reason = "public files need no post-quantum secrecy")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent: Agent = Agent::config_builder()
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(patience))
        .build()
        .into();
    let body = agent.get(address).call()?.into_body();
    let (bar, template) = match body.content_length() {
        Some(length) => (
            ProgressBar::new(length),
            "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left",
        ),
        None => (
            ProgressBar::no_length(),
            "{msg} {spinner} {bytes} at {bytes_per_sec}",
        ),
    };
    let bar = bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_message(name.to_owned())
        .with_finish(ProgressFinish::AndClear);
    Ok(bar.wrap_read(body.into_reader()))
}
