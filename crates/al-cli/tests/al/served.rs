//! Labelling projects in a sandbox, and the programs that serve them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, rows};

impl Sandbox {
    /// With the project `p.al`, whose object `n` has the id `o<n>`.
    pub fn with_project(n_rows: usize) -> Self {
        let sandbox = Self::new();
        let rows: String = (0..n_rows)
            .map(|n| format!("o{n},{}.5,{}\n", n % 2 * 100 + n % 7, n * n % 101))
            .collect();
        sandbox.write("pool.csv", format!("id,length,width\n{rows}"));
        sandbox.al("init pool.csv --project p.al");
        sandbox
    }

    /// With the demo's images in `demo`.
    pub fn with_demo() -> Self {
        let sandbox = Self::new();
        sandbox.copy("flowcam-demo", "demo");
        sandbox
    }

    /// The labels in `p.al`, by id.
    pub fn labels(&self) -> BTreeMap<String, String> {
        self.al("export p.al -o labels.csv");
        let rows = rows(&self.read("labels.csv")).into_iter();
        rows.filter(|row| row["source"] == "label")
            .map(|row| (row["id"].clone(), row["prediction"].clone()))
            .collect()
    }

    pub fn serve(&self) -> Served {
        Served::start(self.command("label p.al --port 0"))
    }
}

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Running {
    /// Starts `command`, and gives what follows `words` on the first line of its output with them.
    pub fn until(mut command: Command, words: &str) -> (Self, String) {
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

#[cfg(unix)]
impl Running {
    /// Sends the signal of this `name`, such as `INT`.
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.0.id());
        let status = Command::new("sh").args(["-c", &script]).status();
        assert!(status.unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A running `al label`.
pub struct Served {
    #[cfg_attr(not(unix), expect(dead_code, reason = "it is held to be dropped"))]
    pub process: Running,
    pub url: String,
}

impl Served {
    pub fn start(command: Command) -> Self {
        let (process, url) = Running::until(command, "open ");
        Self { process, url }
    }

    /// Until the model has caught up with the answers, a batch may lack suggestions.
    pub fn wait_for_fit(&self) {
        let look = || post(&format!("{}api/look", self.url), &json!({ "objects": [] }));
        eventually("a fit", || {
            (look().unwrap()["is_current"] == true).then_some(())
        });
    }
}

/// What the page sends to give `object` the class of this `name`.
pub fn named(object: usize, name: &str) -> Value {
    json!({ "answers": [{ "object": object, "label": { "name": name } }] })
}

pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder()
        .http_status_as_error(false)
        .proxy(None)
        .build()
        .into()
}

/// The reply to `body`, or else the text of the refusal or failure.
pub fn post(url: &str, body: &Value) -> Result<Value, String> {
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
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = std::time::Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(start.elapsed().as_secs() < 60, "gave up waiting for {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
