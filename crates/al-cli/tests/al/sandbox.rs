//! A scratch folder to run `al` in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

/// A CSV row, by column name.
pub type Row = BTreeMap<String, String>;

impl Sandbox {
    /// A folder with `iris.data` in it.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.copy("uci/iris.data", "iris.data");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Copies a file or a folder from the repository's `datasets`.
    pub fn copy(&self, dataset: &str, name: &str) {
        let from = repository().join("datasets").join(dataset);
        match from.read_dir() {
            Err(_) => self.write(name, std::fs::read(from).unwrap()),
            Ok(entries) => entries.for_each(|entry| {
                let entry = entry.unwrap().file_name().into_string().unwrap();
                self.copy(&format!("{dataset}/{entry}"), &format!("{name}/{entry}"));
            }),
        }
    }

    /// `al` with `args`, which are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_al"));
        command.args(args.split_whitespace()).current_dir(&self.0);
        // No weights are there, so that no test can come to depend on a download.
        command.env("AL_DINOV2_DIR", self.0.path());
        command.env("AL_CACHE_DIR", self.path(".cache"));
        command
    }

    /// The stdout and stderr of a call that must exit with `code`.
    pub fn run(&self, args: &str, code: i32) -> (String, String) {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(args).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(code), "al {args}\n{stderr}");
        (stdout, stderr)
    }

    /// The stdout of a call that must succeed.
    pub fn al(&self, args: &str) -> String {
        self.run(args, 0).0
    }

    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.al(&format!("{args} --json"))).unwrap()
    }

    /// Checks that a call exits with 1, and that its last line has each of `words`.
    pub fn refuses(&self, args: &str, words: &[&str]) {
        let (stdout, stderr) = self.run(args, 1);
        let line = stderr.lines().last().unwrap();
        assert!(stdout.is_empty() && line.starts_with("error: "), "{stderr}");
        for word in words {
            assert!(line.contains(word), "no `{word}` in: {line}");
        }
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn rows(csv: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

pub fn column(csv: &str, name: &str) -> Vec<String> {
    rows(csv).iter().map(|row| row[name].clone()).collect()
}
