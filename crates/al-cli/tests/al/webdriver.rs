//! The few commands of the W3C WebDriver protocol that the browser tests need.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::served::{Running, client, eventually, post};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const DOWN: &str = "\u{e015}";
const SHIFT: char = '\u{e008}';
/// The key under which the protocol gives an element's reference.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

#[derive(Clone, Copy)]
pub enum Engine {
    Chromium,
    Firefox,
}

/// A headless browser in a small laptop's window.
pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    /// Downloads go to `sandbox`.
    pub fn start(engine: Engine, sandbox: &Sandbox) -> Self {
        let (program, words, wanted) = match engine {
            Engine::Chromium => (
                "chromedriver",
                "started successfully on port ",
                chromium(sandbox),
            ),
            Engine::Firefox => ("geckodriver", "Listening on 127.0.0.1:", firefox(sandbox)),
        };
        let mut command = Command::new(program);
        command.arg("--port=0");
        let (_driver, port) = Running::until(command, words);
        let url = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let reply = post(&url, &json!({ "capabilities": { "alwaysMatch": wanted } })).unwrap();
        let session = format!("{url}/{}", reply["value"]["sessionId"].as_str().unwrap());
        let browser = Self { session, _driver };
        browser
            .send("timeouts", json!({ "script": 900_000 }))
            .unwrap();
        browser
    }

    fn send(&self, command: &str, body: Value) -> Result<Value, String> {
        post(&format!("{}/{command}", self.session), &body).map(|mut reply| reply["value"].take())
    }

    pub fn open(&self, url: &str) {
        self.send("url", json!({ "url": url })).unwrap();
        self.watch_for_errors();
    }

    pub fn reload(&self) {
        assert_eq!(self.errors(), [""; 0]);
        self.send("refresh", json!({})).unwrap();
        self.watch_for_errors();
    }

    fn watch_for_errors(&self) {
        self.run(
            "window.errors = [];
            addEventListener('error', (event) => errors.push(event.message));
            addEventListener('unhandledrejection', (event) => errors.push(String(event.reason)));
            addEventListener('securitypolicyviolation', (event) => errors.push(event.violatedDirective));",
        );
    }

    /// Opens `url` in another tab and turns to it. Gives the handles of the old tab and the new.
    pub fn open_tab(&self, url: &str) -> [Value; 2] {
        let mut reply = client()
            .get(format!("{}/window", self.session))
            .call()
            .unwrap();
        let mut old: Value = serde_json::from_reader(reply.body_mut().as_reader()).unwrap();
        let new = self.send("window/new", json!({ "type": "tab" })).unwrap()["handle"].take();
        self.turn_to(&new);
        self.open(url);
        [old["value"].take(), new]
    }

    pub fn turn_to(&self, tab: &Value) {
        self.send("window", json!({ "handle": tab })).unwrap();
    }

    fn element(&self, selector: &str) -> Option<Value> {
        let query = json!({ "using": "css selector", "value": selector });
        self.send("element", query).ok()
    }

    /// Clicks the first match of `selector`, once there is one that takes a click.
    pub fn click(&self, selector: &str) {
        eventually(selector, || {
            let element = self.element(selector)?;
            let command = format!("element/{}/click", element[ELEMENT].as_str()?);
            self.send(&command, json!({})).ok()
        });
    }

    /// Clicks twice where `selector` is, as a slow hand does: the page has time to change between.
    pub fn double_click(&self, selector: &str) {
        let pause = json!({ "type": "pause", "duration": 100 });
        self.use_mouse(selector, |down, up| json!([down, up, pause, down, up]));
    }

    /// Drags from the middle of `selector`, so many pixels to the right.
    pub fn drag(&self, selector: &str, x: i32) {
        let along = json!({ "type": "pointerMove", "origin": "pointer", "x": x, "y": 0 });
        self.use_mouse(selector, |down, up| json!([down, along, up]));
    }

    /// Points at `selector`, and does what `actions` makes of pressing and releasing the button.
    fn use_mouse(&self, selector: &str, actions: impl Fn(Value, Value) -> Value) {
        let origin = eventually(selector, || self.element(selector));
        let [down, up] = ["pointerDown", "pointerUp"].map(|it| json!({ "type": it, "button": 0 }));
        let aim = json!([{ "type": "pointerMove", "origin": origin, "x": 0, "y": 0 }]);
        for actions in [aim, actions(down, up)] {
            let mouse = json!({ "type": "pointer", "id": "mouse", "actions": actions });
            self.send("actions", json!({ "actions": [mouse] })).unwrap();
        }
    }

    pub fn press(&self, keys: &str) {
        self.stroke(
            keys.chars()
                .flat_map(|key| [("keyDown", key), ("keyUp", key)]),
        );
    }

    pub fn press_with_shift(&self, keys: &str) {
        let keys = keys
            .chars()
            .flat_map(|key| [("keyDown", key), ("keyUp", key)]);
        self.stroke(
            [("keyDown", SHIFT)]
                .into_iter()
                .chain(keys)
                .chain([("keyUp", SHIFT)]),
        );
    }

    fn stroke(&self, motions: impl Iterator<Item = (&'static str, char)>) {
        let actions =
            Vec::from_iter(motions.map(|(kind, key)| json!({ "type": kind, "value": key })));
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

    /// Waits until `selector` has `n` matches.
    #[track_caller]
    pub fn expect_n(&self, selector: &str, n: usize) {
        eventually(&format!("{n} of {selector}"), || {
            (self.each(selector, "0").len() == n).then_some(())
        });
    }

    /// What the page's scripts have thrown since it was opened.
    pub fn errors(&self) -> Vec<String> {
        serde_json::from_value(self.run("return errors")).unwrap()
    }
}

fn chromium(sandbox: &Sandbox) -> Value {
    let flags = "--headless --window-size=1280,720 --disable-gpu --disable-quic --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync";
    // Chromium has no sandbox for root, and will not start unless told so.
    let is_root = fs::metadata(sandbox.path("")).unwrap().uid() == 0;
    let args = Vec::from_iter(flags.split(' ').chain(is_root.then_some("--no-sandbox")));
    let prefs = json!({ "download.default_directory": sandbox.path("") });
    json!({ "goog:chromeOptions": { "args": args, "prefs": prefs } })
}

fn firefox(sandbox: &Sandbox) -> Value {
    let args = ["--headless", "--width=1280", "--height=720"];
    let prefs =
        json!({ "browser.download.folderList": 2, "browser.download.dir": sandbox.path("") });
    json!({ "moz:firefoxOptions": { "args": args, "prefs": prefs } })
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = client().delete(&self.session).call();
    }
}
