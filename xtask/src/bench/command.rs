//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use wait_timeout::ChildExt;

/// A path in the checkout.
pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Builds the `al` program, and says where it is.
pub fn build_al() -> anyhow::Result<PathBuf> {
    let mut build = Command::new(env!("CARGO"));
    build.args([
        "build",
        "--release",
        "--quiet",
        "--package",
        "al-cli",
        "--manifest-path",
    ]);
    run(build.arg(in_checkout("Cargo.toml")))?;
    Ok(std::env::current_exe()?.with_file_name("al"))
}

/// Runs `command` to its end, and returns what it printed.
pub fn run(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    printed(command, output)
}

/// As [`run`], for a command that prints little, but gives up with `None` after `limit`.
pub fn run_within(command: &mut Command, limit: Duration) -> anyhow::Result<Option<Vec<u8>>> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    if child.wait_timeout(limit)?.is_none() {
        child.kill()?;
        child.wait()?;
        return Ok(None);
    }
    printed(command, child.wait_with_output()).map(Some)
}

fn printed(command: &Command, output: std::io::Result<Output>) -> anyhow::Result<Vec<u8>> {
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
