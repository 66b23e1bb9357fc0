//! The labelling page's response times, as Chromium sees them, on a copy of a project.
//!
//! ```sh
//! AL_PROJECT=$PWD/cruise.al cargo bench -p al-cli --features browser-test
//! ```

#![allow(dead_code, reason = "the tests use the rest of their helpers")]

#[path = "../tests/al/sandbox.rs"]
mod sandbox;
#[path = "../tests/al/served.rs"]
mod served;
#[path = "../tests/al/webdriver.rs"]
mod webdriver;

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::served::{Served, post};
use crate::webdriver::{Browser, Engine};

/// Accepts the suggestions of 30 batches and gives each audit row the first class, 50 ms apart.
/// An answer counts from its key until it shows as saved, and a batch from then until it is drawn.
const SCRIPT: &str = r##"
const count = (selector) => document.querySelectorAll(`#batch ${selector}`).length;
const until = (isDone) => new Promise((resolve) => {
  const observer = new MutationObserver(() => isDone() && resolve(observer.disconnect()));
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
});
const times = { answer: [], batch: [] };
while (times.batch.length < 30) {
  await new Promise((resolve) => setTimeout(resolve, 50));
  const hasSuggestions = !document.getElementById("accept-all").hidden;
  let start = performance.now();
  if (hasSuggestions) document.getElementById("accept-all").click();
  else document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
  await until(() => !count(".saving"));
  times.answer.push(performance.now() - start);
  if (count(".item:not(.answered)")) continue;
  start = performance.now();
  await until(() => count(".item:not(.answered)"));
  await Promise.all([...document.querySelectorAll("#batch .tile img")].map((image) => image.decode()));
  await new Promise(requestAnimationFrame);
  times.batch.push(performance.now() - start);
}
return times;"##;

fn main() {
    let Ok(project) = std::env::var("AL_PROJECT") else {
        return eprintln!("nothing to time: set AL_PROJECT to a project's full path");
    };
    let sandbox = Sandbox::new();
    std::fs::copy(&project, sandbox.path("p.al")).expect("the project can be read");
    // Only a project of images has these.
    let features = [
        project + ".features",
        sandbox.path("p.al.features").display().to_string(),
    ];
    std::os::unix::fs::symlink(&features[0], &features[1]).expect("the sandbox takes links");
    let mut command = sandbox.command("label p.al --port 0");
    command.env_remove("AL_DINOV2_DIR");

    let start = Instant::now();
    let served = Served::start(command);
    post(&format!("{}api/batch", served.url), &json!({ "size": 20 })).unwrap();
    println!("first batch after {:.2?}", start.elapsed());
    served.wait_for_fit();
    println!("trained after {:.2?}", start.elapsed());

    let browser = Browser::start(Engine::Chromium, &sandbox);
    browser.open(&served.url);
    browser.expect("#batch .item", "");
    let times: BTreeMap<String, Vec<f64>> = serde_json::from_value(browser.run(SCRIPT)).unwrap();
    for (what, mut times) in times {
        times.sort_by(f64::total_cmp);
        let [median, high] =
            [50, 95].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
        println!(
            "{what}: median {median:.1} ms, 95th percentile {high:.1} ms, of {}",
            times.len()
        );
    }
    assert_eq!(browser.errors(), [""; 0]);
}
