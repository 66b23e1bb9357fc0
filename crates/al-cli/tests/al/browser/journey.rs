//! From a folder of images to an export.

use std::collections::BTreeMap;
use std::fs;

use super::*;

/// Markup that would show as an image, if it were not kept as text.
const MARKUP: &str = "<img src=x>&amp;";

pub fn a_person_labels_undoes_reloads_survives_a_restart_and_exports(engine: Engine) {
    let sandbox = Sandbox::with_demo();
    let start = |port| {
        let args = format!("label demo --project p.al --features shape --port {port}");
        Served::start(sandbox.command(&args))
    };
    let served = start("0");
    let url = served.url.clone();
    let browser = Browser::start(engine, &sandbox);
    browser.open(&url);
    let expect_count = |n: usize| browser.expect("#count", &format!("{n} of 105"));
    let mut given = BTreeMap::new();

    // The first batch, by name for a new class and by key after that. Folders hold the truth.
    let mut classes = Vec::new();
    for n in 1..=20 {
        let id = outlined(&browser);
        let class = id.split('/').next().unwrap().to_owned();
        match classes.iter().position(|known| *known == class) {
            Some(index) => browser.press(&(index + 1).to_string()),
            None => {
                browser.press(&format!("n{class}{ENTER}"));
                classes.push(class.clone());
            }
        }
        given.insert(id, class);
        expect_count(n);
    }
    browser.expect("#batch .heading", "Audit");
    browser.expect("#accept-all", "Accept 16");
    let is_drawn = || browser.each("#batch .tile img", "node.naturalWidth > 0") == ["true"; 20];
    eventually("the images", || is_drawn().then_some(()));

    browser.click("#accept-all");
    expect_count(36);
    browser.press("u");
    expect_count(20);

    // Two tiles get a new class.
    browser.expect("#accept-all", "Accept 16");
    for _ in 0..2 {
        browser.click("#batch .item:not(.selected)");
    }
    given.extend(
        browser
            .each("#batch .selected", "node.title")
            .into_iter()
            .map(|id| (id, MARKUP.into())),
    );
    browser.press(&format!("n{MARKUP}{ENTER}"));
    expect_count(22);
    browser.expect("#classes .name", MARKUP);

    let mut open = browser.each("#batch .item:not(.answered)", "node.title");
    browser.reload();
    expect_count(22);
    outlined(&browser);
    let shown = browser.each("#batch .item", "node.title");
    open.retain(|id| !shown.contains(id));
    assert_eq!(open, [""; 0], "the open batch is still there");

    // While the server is down an answer is refused, and afterwards the same tab goes on.
    drop(served);
    browser.press("1");
    browser.expect("#problem", "not running");
    let _served = start(url.trim_end_matches('/').rsplit(':').next().unwrap());
    browser.click("#batch .item");
    given.insert(outlined(&browser), classes[0].clone());
    browser.press("1");
    expect_count(23);
    browser.expect_n("#problem p", 0);

    browser.click("a[href='#review']");
    browser.expect("#review-hint", "of 23");
    browser.click("a[href='#progress']");
    browser.expect("#abundances", MARKUP);
    assert_eq!(browser.each("img[src=x]", "node"), [""; 0]);

    // An image that has arrived meanwhile is in the download, and the page says so.
    browser.click("a[href='#export']");
    let image = sandbox.path("demo").join(given.keys().next().unwrap());
    fs::copy(image, sandbox.path("demo/late.jpg")).unwrap();
    browser.click("[data-export=csv]");
    browser.expect(".outcome", "23 labelled · 83 predicted. 1 object added");
    eventually("the download", || {
        fs::metadata(sandbox.path("classes.csv"))
            .ok()
            .filter(|it| it.len() > 0)
    });
    assert_eq!(sandbox.labels(), given);
    assert_eq!(sandbox.read("classes.csv"), sandbox.read("labels.csv"));
    assert_eq!(sandbox.read("classes.csv").lines().count(), 1 + 106);
    assert_eq!(browser.errors(), [""; 0]);
}
