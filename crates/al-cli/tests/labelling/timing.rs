//! The page's response times for docs/labelling.md, as Chromium sees them.

use std::time::Instant;

use serde_json::json;

use crate::webdriver::Browser;
use crate::*;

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
  const key = hasSuggestions ? { key: "Enter", shiftKey: true } : { key: "1" };
  let start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true }));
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

#[test]
#[ignore = "a measurement, which adds made-up answers to the project that AL_PROJECT names"]
fn response_times() {
    let project =
        std::env::var("AL_PROJECT").expect("AL_PROJECT names a project, by its full path");
    let folder = Folder::new();
    let start = Instant::now();
    let served = Served::start(folder.command(AL, &["label", &project, "--port", "0"]));
    let batch = || post(&format!("{}api/batch", served.url), &json!({ "size": 20 })).unwrap();
    batch();
    println!("first batch after {:.2?}", start.elapsed());
    eventually("a model", || (batch()["is_current"] == true).then_some(()));
    println!("trained after {:.2?}", start.elapsed());

    let browser = Browser::start(&folder);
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
    assert_eq!(browser.errors(), [Value::Null; 0]);
}
