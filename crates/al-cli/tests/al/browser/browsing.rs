//! Browsing, searching, true size, the tree of classes, and the counts of samples.

use std::collections::BTreeSet;

use super::*;
use crate::sandbox::column;

/// Like [`parities`], with images and two samples. Pixels are 2 µm wide in `north` and 0.5 in
/// `south`. The image of `o42` is missing.
fn cruise(n_rows: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("flowcam-demo/Tripos", "images");
    let images = sandbox.path("images").read_dir().unwrap();
    let images = Vec::from_iter(images.map(|it| it.unwrap().file_name().into_string().unwrap()));
    let row = |n: usize| {
        let sample = ["north,2", "south,0.5"][n / 2 % 2];
        let image = if n == 42 {
            "gone"
        } else {
            &images[n % images.len()]
        };
        let (area, width) = (n % 2 * 100 + n % 7 + 1, n * n % 101);
        format!("o{n},{sample},images/{image},{area}.5,{width}\n")
    };
    let rows = String::from_iter((0..n_rows).map(row));
    sandbox.write(
        "pool.csv",
        format!("id,sample,pixel_um,file,object_area,width\n{rows}"),
    );
    sandbox.al("init pool.csv --project p.al --sample sample --image file --audit 0");
    answer(
        &sandbox,
        (0..40).map(|n| (format!("o{n}"), parity(&format!("o{n}")))),
    );
    sandbox
}

fn parity(id: &str) -> &'static str {
    ["even", "odd"][id[1..].parse::<usize>().unwrap() % 2]
}

/// The ids of the drawn tiles that the window shows whole, and of those that it shows at all.
fn on_screen(browser: &Browser) -> [BTreeSet<String>; 2] {
    [
        "top >= 170 && bottom <= innerHeight",
        "bottom > 170 && top < innerHeight",
    ]
    .map(|test| {
        let test = format!("(({{ top, bottom }}) => {test})(node.getBoundingClientRect())");
        let shown = format!("{test} && node.querySelector('img')?.naturalWidth ? node.title : ''");
        let ids = browser.each("#pile .item", &shown).into_iter();
        ids.filter(|id| !id.is_empty()).collect()
    })
}

/// Waits until at least `n` objects count as seen.
fn expect_seen(browser: &Browser, n: usize) {
    eventually(&format!("{n} to be seen"), || {
        let text = browser.each("#accept-seen", "node.innerText").pop()?;
        (text.split(' ').nth(1)?.parse::<usize>().ok()? >= n).then_some(())
    });
}

fn browse(browser: &Browser, n: usize) -> [BTreeSet<String>; 2] {
    browser.click("a[href='#browse']");
    browser.expect_n("#pile .item", n);
    let is_done = || {
        !browser
            .each("#pile .tile img", "node.naturalWidth")
            .contains(&"0".into())
    };
    eventually("the images", || is_done().then_some(()));
    on_screen(browser)
}

fn labelled_since_start(page: &Page) -> BTreeSet<String> {
    page.browser.expect_n(".saving", 0);
    let ids = page.sandbox.labels().into_keys();
    ids.filter(|id| id[1..].parse::<usize>().unwrap() >= 40)
        .collect()
}

pub fn only_what_was_seen_and_not_marked_is_accepted(engine: Engine) {
    let page = Page::open(engine, cruise(340));
    let browser = &page.browser;
    let [top, near_top] = browse(browser, 300);
    let first = browser.each("#pile .item", "node.title");
    let [corrected, marked, taken] =
        [0, 1, 2].map(|at| first.iter().filter(|id| top.contains(*id)).nth(at).unwrap());
    expect_seen(browser, top.len());
    click_item(browser, corrected);
    browser.press(&format!("nother{ENTER}"));
    page.expect_labelled(41);
    click_item(browser, marked);

    // A jump to the end passes over the middle.
    browser.run("document.querySelector('main').scrollTop = 1e6");
    let [end, near_end] = on_screen(browser);
    expect_seen(browser, top.len() + end.len() - 2);
    answer(&page.sandbox, [(taken.clone(), "theirs")]);
    browser.double_click("#accept-seen");
    browser.expect_n(&format!("{}.passed", item(marked)), 1);
    let labelled = labelled_since_start(&page);
    assert_eq!(
        Vec::from_iter(top.union(&end).filter(|id| !labelled.contains(*id))),
        [marked]
    );
    assert!(
        labelled
            .iter()
            .all(|id| near_top.contains(id) || near_end.contains(id))
    );
    let labels = page.sandbox.labels();
    assert_eq!([&labels[corrected], &labels[taken]], ["other", "theirs"]);
    let mut accepted = labelled
        .iter()
        .filter(|id| ![corrected, taken].contains(id));
    assert!(accepted.all(|id| labels[id] == parity(id)));

    browser.press("u");
    page.expect_labelled(42);
}

pub fn a_pool_is_validated_to_its_end_and_undo_brings_a_page_back(engine: Engine) {
    let page = Page::open(engine, cruise(62));
    let browser = &page.browser;
    browse(browser, 22);
    // Small tiles all fit on one screen.
    browser.press("----");
    expect_seen(browser, 21);
    browser.press_with_shift(ENTER);
    page.expect_labelled(61);
    assert_eq!(page.label_of("o42"), None, "nobody has seen its image");
    browser.expect("#pile", "Left out: 1,");

    browser.press("u");
    page.expect_labelled(40);
    browser.expect_n("#pile .item:not(.answered)", 22);
}

pub fn a_key_does_not_answer_an_outline_that_is_scrolled_away(engine: Engine) {
    let page = Page::open(engine, cruise(340));
    let browser = &page.browser;
    browse(browser, 300);
    let id = outlined(browser);
    browser.run("document.querySelector('main').scrollTop = 1e6");
    browser.press("2");
    eventually("the outline", || {
        on_screen(browser)[1].contains(&id).then_some(())
    });
    assert_eq!(page.label_of(&id), None);
    browser.press("2");
    page.expect_labelled(41);
    assert_eq!(page.label_of(&id).unwrap(), "odd");
}

pub fn a_search_starts_from_a_class_or_from_any_object(engine: Engine) {
    let page = Page::open(engine, cruise(200));
    let browser = &page.browser;
    browser.click("#classes li:nth-child(2) .edit");
    browser.click("#class-find");
    browser.expect("#found .heading", "May be odd");
    let first = browser.each("#found .item", "node.title");
    assert!(first.len() == 10 && first.iter().all(|id| parity(id) == "odd"));
    click_item(browser, &first[0]);
    click_item(browser, &first[1]);
    eventually("the next search", || {
        browser.click("#find-again");
        (!browser
            .each("#found .item", "node.title")
            .contains(&first[2]))
        .then_some(())
    });
    assert_eq!(
        labelled_since_start(&page),
        BTreeSet::from_iter(first[..2].to_vec())
    );

    let example = outlined(browser);
    browser.press(" ");
    browser.click("#zoom-like");
    browser.expect("#found .heading", "Like this one");
    let like = browser.each("#found .item", "node.title");
    assert!(like[0] == example && like.len() == 11 && !like[1..].contains(&example));
}

pub fn true_size_draws_a_micrometre_as_long_in_every_tile(engine: Engine) {
    let page = Page::open(engine, cruise(62));
    let browser = &page.browser;
    browse(browser, 22);
    browser.click("#browse-view .true-size");
    browser.expect("#browse-view .scale-bar", "200 µm");
    let numbers = |selector: &str, expression| -> Vec<f64> {
        let texts = browser.each(selector, expression);
        texts.iter().map(|it| it.parse().unwrap()).collect()
    };
    let per_um = numbers(
        "#browse-view .scale-bar",
        "node.getBoundingClientRect().width",
    )[0] / 200.0;
    for (id, pixel_um) in [("o40", 2.0), ("o43", 0.5)] {
        let image = format!("{} img", item(id));
        let drawn = numbers(
            &image,
            "node.getBoundingClientRect().width / node.naturalWidth",
        )[0];
        assert!((drawn / pixel_um - per_um).abs() < 1e-3, "{id}: {drawn}");
    }

    let width = numbers(&format!("{} img", item("o43")), "node.naturalWidth")[0];
    click_item(browser, "o43");
    browser.press(" ");
    browser.expect("#zoom-id", &format!("px · {} µm", width / 2.0));
    browser.drag("#zoom-body svg", 100);
    let per_pixel = numbers("#zoom-body svg", "node.getScreenCTM().a")[0];
    let length = numbers("#zoom-body .length", "parseFloat(node.innerText)")[0];
    assert!((length * per_pixel / 50.0 - 1.0).abs() < 0.02, "{length}");
}

pub fn samples_show_what_al_counts_writes(engine: Engine) {
    let page = Page::open(engine, cruise(200));
    let browser = &page.browser;
    browser.press(&format!("nnumber{ENTER}"));
    page.expect_labelled(41);
    for depths in [["0", "0", "1"], ["0", "1", "1"]] {
        browser.click("#classes .edit");
        browser.click("#move-under option[value='2']");
        browser.click("#move button");
        let shown = || browser.each("#classes li", "node.style.getPropertyValue('--depth')");
        eventually("the tree", || (shown() == depths).then_some(()));
    }

    browser.click("a[href='#samples']");
    browser.expect("#sample-counts", "even");
    assert!(
        browser
            .each("#sample-counts td:nth-child(5)", "node.innerText")
            .iter()
            .all(String::is_empty)
    );
    browser.click("#sample-list input");
    browser.press(&format!("250{ENTER}"));
    browser.click("#samples-level option[value='1']");
    browser.expect_n("#sample-counts tr", 1);
    browser.expect("#sample-counts td:nth-child(5)", "400");
    let is_drawn = || browser.each(".plot img", "node.naturalWidth > 0") == ["true"; 2];
    eventually("the plots", || is_drawn().then_some(()));

    browser.click("#samples-download");
    page.sandbox.al("counts p.al -o expected.csv --level 1");
    let expected = page.sandbox.read("expected.csv");
    let downloaded = || std::fs::read_to_string(page.sandbox.path("counts.csv")).ok();
    eventually("the download", || downloaded().filter(|it| *it == expected));
    assert_eq!(column(&expected, "per_litre"), ["400", ""]);
}
