//! The few commands of the W3C WebDriver protocol that the browser test needs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::served::{Running, client, eventually, post};

pub const ENTER: &str = "\u{e007}";
/// The key under which the protocol gives an element's reference.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// A headless Chromium in a small laptop's window.
pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    /// Downloads go to `sandbox`.
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = Command::new("chromedriver");
        command.arg("--port=0");
        let (_driver, port) = Running::until(command, "started successfully on port ");
        let url = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let flags = "--headless --window-size=1280,720 --disable-gpu --disable-quic --no-first-run \
            --disable-background-networking --disable-component-update --disable-sync";
        // Chromium has no sandbox for root, and will not start unless told so.
        let is_root = fs::metadata(sandbox.path("")).unwrap().uid() == 0;
        let args: Vec<_> = flags
            .split(' ')
            .chain(is_root.then_some("--no-sandbox"))
            .collect();
        let options =
            json!({ "args": args, "prefs": { "download.default_directory": sandbox.path("") } });
        let wanted =
            json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let reply = post(&url, &json!({ "capabilities": { "alwaysMatch": wanted } })).unwrap();
        let session = format!("{url}/{}", reply["value"]["sessionId"].as_str().unwrap());
        Self { session, _driver }
    }

    fn send(&self, command: &str, body: Value) -> Result<Value, String> {
        post(&format!("{}/{command}", self.session), &body).map(|mut reply| reply["value"].take())
    }

    pub fn open(&self, url: &str) {
        self.send("url", json!({ "url": url })).unwrap();
    }

    pub fn reload(&self) {
        self.send("refresh", json!({})).unwrap();
    }

    /// Clicks the first match of `selector`, once there is one that takes a click.
    pub fn click(&self, selector: &str) {
        eventually(selector, || {
            let element = self
                .send(
                    "element",
                    json!({ "using": "css selector", "value": selector }),
                )
                .ok()?;
            self.send(
                &format!("element/{}/click", element[ELEMENT].as_str()?),
                json!({}),
            )
            .ok()
        });
    }

    pub fn press(&self, keys: &str) {
        let stroke =
            |key: char| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        let actions: Vec<_> = keys.chars().flat_map(stroke).collect();
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": actions });
        self.send("actions", json!({ "actions": [keyboard] }))
            .unwrap();
    }

    /// The value of a JavaScript `expression` for each match `node` of `selector`.
    pub fn each(&self, selector: &str, expression: &str) -> Vec<String> {
        let nodes = format!("[...document.querySelectorAll({})]", json!(selector));
        let values = self.run(&format!(
            "return {nodes}.map((node) => String({expression}))"
        ));
        serde_json::from_value(values).unwrap()
    }

    /// What the body of an asynchronous JavaScript function returns.
    pub fn run(&self, body: &str) -> Value {
        let script = format!("return (async () => {{ {body} }})()");
        self.send("execute/sync", json!({ "script": script, "args": [] }))
            .unwrap()
    }

    /// Waits until a match of `selector` has `text` in it.
    #[track_caller]
    pub fn expect(&self, selector: &str, text: &str) {
        let has_text = || {
            self.each(selector, "node.innerText")
                .iter()
                .any(|found| found.contains(text))
        };
        eventually(&format!("{text:?} in {selector}"), || {
            has_text().then_some(())
        });
    }

    /// The errors in the console, other than failed requests.
    pub fn errors(&self) -> Vec<Value> {
        let entries = self.send("se/log", json!({ "type": "browser" })).unwrap();
        let entries = entries.as_array().unwrap().iter();
        entries
            .filter(|entry| entry["source"] != "network")
            .cloned()
            .collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = client().delete(&self.session).call();
    }
}
