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

/// What both scripts begin with.
const PRELUDE: &str = r##"
const count = (selector) => document.querySelectorAll(`main > :not([hidden]) ${selector}`).length;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const until = (isDone) => new Promise((resolve) => {
  const observer = new MutationObserver(() => isDone() && resolve(observer.disconnect()));
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
});
const frame = async () => {
  await new Promise(requestAnimationFrame);
  await pause(0);
};
const drawn = async () => {
  const images = [...document.querySelectorAll("main > :not([hidden]) .tile img")];
  const load = (image) => image.naturalWidth || new Promise((resolve) => image.addEventListener("load", resolve));
  await Promise.all(images.map(load));
  await frame();
};"##;

/// Accepts the suggestions of 30 batches and gives each audit row the first class, 50 ms apart.
/// An answer counts from its key until it shows as saved, and a batch from then until it is drawn.
const LABELLING: &str = r##"
const times = { answer: [], batch: [] };
while (times.batch.length < 30) {
  await pause(50);
  const hasSuggestions = !document.getElementById("accept-all").hidden;
  let start = performance.now();
  if (hasSuggestions) document.getElementById("accept-all").click();
  else document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
  await until(() => !count(".saving"));
  times.answer.push(performance.now() - start);
  if (count(".item:not(.answered)")) continue;
  start = performance.now();
  await until(() => count(".item:not(.answered)"));
  await drawn();
  times.batch.push(performance.now() - start);
}
return times;"##;

/// Scrolls through 20 pages of 500, and accepts each at one stroke, so that they leave 10,000 labels.
/// A page counts from its request until all its images have loaded and a frame is drawn, and its
/// acceptance from the click until a frame shows it as saved.
const BROWSING: &str = r##"
const [main, accept] = [document.querySelector("main"), document.getElementById("accept-seen")];
const times = { "page of 500 drawn": [], "page of 500 accepted": [] };
const isFull = () => count(".item:not(.answered)") === 500;
location.hash = "#browse";
await until(isFull);
await drawn();
for (let page = 0; page < 20; page++) {
  for (let top = 0; top < main.scrollHeight; top += main.clientHeight - 250) {
    main.scrollTop = top;
    await pause(600);
  }
  if (!accept.innerText.includes("500")) throw new Error(`only part was seen: ${accept.innerText}`);
  let start = performance.now();
  accept.click();
  await until(() => !count(".saving"));
  const [saved, turned] = [performance.now(), isFull() || until(isFull)];
  await frame();
  times["page of 500 accepted"].push(performance.now() - start);
  await turned;
  await drawn();
  times["page of 500 drawn"].push(performance.now() - saved);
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
    for script in [LABELLING, BROWSING] {
        report(serde_json::from_value(browser.run(&format!("{PRELUDE}{script}"))).unwrap());
    }
    assert_eq!(browser.errors(), [""; 0]);
}

fn report(times: BTreeMap<String, Vec<f64>>) {
    for (what, mut times) in times {
        times.sort_by(f64::total_cmp);
        let [median, high] =
            [50, 95].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
        println!(
            "{what}: median {median:.1} ms, 95th percentile {high:.1} ms, of {}",
            times.len()
        );
    }
}
