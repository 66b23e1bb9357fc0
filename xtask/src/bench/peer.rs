//! Installing the Python peers, and calling them.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use ndarray::ArrayView2;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::command::{in_checkout, run};

/// A Python process that runs the functions in `xtask/peers`.
pub struct Peer {
    python: PathBuf,
    process: Child,
    answers: BufReader<ChildStdout>,
    scratch: TempDir,
    n_files: usize,
}

impl Peer {
    /// Starts the Python in `AL_BENCH_PYTHON`, or else one with the pinned peers, installed on first use.
    pub fn start() -> anyhow::Result<Self> {
        let python =
            std::env::var_os("AL_BENCH_PYTHON").map_or_else(install, |path| Ok(path.into()))?;
        let mut process = script(&python, "serve.py")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", python.display()))?;
        let answers = BufReader::new(process.stdout.take().expect("it was piped"));
        Ok(Self {
            python,
            process,
            answers,
            scratch: TempDir::new()?,
            n_files: 0,
        })
    }

    /// Builds this checkout's Python package into the peers' environment. A Python of the user's
    /// own is left as it is, and must have the package already.
    pub fn install_package(&self) -> anyhow::Result<()> {
        if std::env::var_os("AL_BENCH_PYTHON").is_none() {
            run(Command::new(&self.python)
                .args(["-m", "pip", "install", "--quiet"])
                .arg(in_checkout("crates/al-python")))?;
        }
        Ok(())
    }

    /// Calls `module.function` with `arguments`, a JSON object, as keywords.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        function: &str,
        arguments: Value,
    ) -> anyhow::Result<T> {
        let input = self.process.stdin.as_mut().expect("it was piped");
        input.write_all(
            format!(
                "{}\n",
                json!({ "function": function, "arguments": arguments })
            )
            .as_bytes(),
        )?;
        let mut answer = String::new();
        ensure!(
            self.answers.read_line(&mut answer)? > 0,
            "{function} failed; its error is above"
        );
        // The peers' idle threads spin for a while, and would slow whatever is timed next.
        std::thread::sleep(Duration::from_millis(150));
        Ok(serde_json::from_str(&answer)?)
    }

    /// An argument that reaches Python as a `float32` array.
    pub fn array(&mut self, matrix: ArrayView2<f32>) -> anyhow::Result<Value> {
        let bytes: Vec<u8> = matrix
            .iter()
            .flat_map(|value| value.to_ne_bytes())
            .collect();
        Ok(json!({ "$array": self.file("f32", &bytes)?, "shape": matrix.dim() }))
    }

    /// A new file that holds `bytes`, and lasts as long as the peer.
    pub fn file(&mut self, extension: &str, bytes: &[u8]) -> anyhow::Result<PathBuf> {
        self.n_files += 1;
        let path = self
            .scratch
            .path()
            .join(format!("{}.{extension}", self.n_files));
        std::fs::write(&path, bytes)?;
        Ok(path)
    }

    /// A command that runs a script of `xtask/peers` in a process of its own.
    pub fn script(&self, name: &str) -> Command {
        script(&self.python, name)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its input, upon which it ends. Its exit status no longer matters.
        let _ = self.process.wait();
    }
}

fn script(python: &Path, name: &str) -> Command {
    let mut command = Command::new(python);
    command
        .arg(in_checkout("xtask/peers").join(name))
        .env("PYTHONWARNINGS", "ignore");
    // These pin OpenBLAS to an older, slower kernel.
    command
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE");
    command
}

fn install() -> anyhow::Result<PathBuf> {
    let environment = in_checkout("target/peers/python");
    let python = environment.join(if cfg!(windows) {
        "Scripts/python.exe"
    } else {
        "bin/python"
    });
    let (pinned, installed) = (
        in_checkout("xtask/peers/requirements.txt"),
        environment.join("requirements.txt"),
    );
    if std::fs::read(&installed).ok() != Some(std::fs::read(&pinned)?) {
        eprintln!("installing the peers into {}", environment.display());
        run(Command::new("python3")
            .args(["-m", "venv"])
            .arg(&environment))?;
        run(Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "--requirement"])
            .arg(&pinned))?;
        std::fs::copy(pinned, installed)?;
    }
    Ok(python)
}
