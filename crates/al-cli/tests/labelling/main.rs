//! The labelling commands and the page, through the `al` program.

#[cfg(feature = "browser-test")]
mod browser;
mod commands;
mod durability;
mod server;
#[cfg(feature = "browser-test")]
mod timing;
#[cfg(feature = "browser-test")]
mod webdriver;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const AL: &str = env!("CARGO_BIN_EXE_al");

fn demo() -> String {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/flowcam-demo");
    demo.to_str().unwrap().into()
}

/// A folder to run commands in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the project `p.al`, whose object `n` has the id `o<n>`.
    fn with_project(n_rows: usize) -> Self {
        let folder = Self::new();
        let rows: String = (0..n_rows)
            .map(|n| format!("o{n},{}.5,{}\n", n % 2 * 100 + n % 7, n * n % 101))
            .collect();
        folder.write("pool.csv", &format!("id,length,width\n{rows}"));
        folder.run(&["init", "pool.csv", "--project", "p.al"]);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path());
        command
    }

    fn try_run(&self, args: &[&str]) -> Output {
        self.command(AL, args).output().unwrap()
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> String {
        let output = self.try_run(args);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn status(&self) -> Value {
        serde_json::from_str(&self.run(&["status", "p.al", "--json"])).unwrap()
    }

    /// The rows of a CSV file, by column name.
    fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// The labels in `p.al`, by id.
    fn labels(&self) -> BTreeMap<String, String> {
        self.run(&["export", "p.al", "-o", "labels.csv"]);
        let labelled = self
            .rows("labels.csv")
            .into_iter()
            .filter(|row| row["source"] == "label");
        labelled
            .map(|row| (row["id"].clone(), row["prediction"].clone()))
            .collect()
    }

    fn serve(&self) -> Served {
        Served::start(self.command(AL, &["label", "p.al", "--port", "0"]))
    }
}

/// A process that is killed when this is dropped.
struct Running(Child);

impl Running {
    /// Starts `command`, and gives what follows `words` on the first line of its output with them.
    fn until(mut command: Command, words: &str) -> (Self, String) {
        let mut running = Self(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let mut lines = BufReader::new(running.0.stdout.as_mut().unwrap()).lines();
        let rest = lines.find_map(|line| Some(line.ok()?.split_once(words)?.1.to_owned()));
        (running, rest.expect("it ended before it was ready"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A running `al label`.
struct Served {
    #[cfg_attr(not(unix), expect(dead_code, reason = "it is held to be dropped"))]
    process: Running,
    url: String,
}

impl Served {
    fn start(command: Command) -> Self {
        let (process, url) = Running::until(command, "open ");
        Self { process, url }
    }
}

fn client() -> ureq::Agent {
    ureq::Agent::config_builder()
        .http_status_as_error(false)
        .proxy(None)
        .build()
        .into()
}

/// The reply to `body`, or else the text of the refusal or failure.
fn post(url: &str, body: &Value) -> Result<Value, String> {
    let request = client().post(url).content_type("application/json");
    let mut response = request
        .send(body.to_string())
        .map_err(|error| error.to_string())?;
    let text = response
        .body_mut()
        .read_to_string()
        .map_err(|error| error.to_string())?;
    match response.status().is_success() {
        true => Ok(serde_json::from_str(&text).unwrap()),
        false => Err(text),
    }
}

/// Tries until there is an outcome. The limit is for a hang, and is no test of speed.
#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = std::time::Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(start.elapsed().as_secs() < 60, "gave up waiting for {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
