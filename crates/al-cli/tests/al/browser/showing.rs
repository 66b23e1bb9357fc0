//! The page shows what there is, whole and as it is.

use std::collections::BTreeSet;

use super::*;

/// Whether a node's text is cut off by itself, or by the tile, row or group that it is in.
const IS_CUT: &str = "(() => {
    const text = document.createRange();
    text.selectNodeContents(node);
    const [inner, outer] = [text, node.closest('.item, li, .group')].map((it) => it.getBoundingClientRect());
    return node.scrollWidth > node.clientWidth + 1 || inner.right > outer.right + 1
        || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
})()";

pub fn long_names_of_many_classes_are_never_cut_short(engine: Engine) {
    let sandbox = Sandbox::with_demo();
    let folder = al_image::ImageFolder::scan(sandbox.path("demo")).unwrap();
    let name = |class: usize| format!("copepod_calanoid_large_side_antennatucked_{class:03}");
    let row = |n: usize| {
        let class = if n < 600 { n % 120 } else { 0 };
        let label = if n < 360 || (600..740).contains(&n) {
            name(class)
        } else {
            String::new()
        };
        let (x, y) = (class % 11 * 9 + n % 7, class / 11 * 9 + n * n % 13);
        format!(
            "o{n},{x}.5,{y}.5,demo/{},{label}\n",
            folder.files()[n % 105].id
        )
    };
    let rows = String::from_iter((0..800).map(row));
    sandbox.write("pool.csv", format!("id,first,second,file,label\n{rows}"));
    sandbox.al("init pool.csv --project p.al --image file");
    let page = Page::open(engine, sandbox);
    let browser = &page.browser;
    suggested_batch(browser);
    let assert_whole = |selector: &str| {
        browser.expect(selector, "antennatucked_");
        assert!(
            !browser.each(selector, IS_CUT).contains(&"true".into()),
            "{selector}"
        );
    };
    assert_whole("#classes .name");
    assert_whole("#batch .heading .name");
    assert_eq!(
        BTreeSet::from_iter(browser.each("#classes .name", "node.innerText")).len(),
        120
    );
    browser.expect("#classes small", "143");
    let heights = browser.each("#classes small", "node.offsetHeight");
    assert_eq!(BTreeSet::from_iter(heights).len(), 1, "a count has wrapped");

    let id = outlined(browser);
    browser.press(&format!("ntucked 117{DOWN}{ENTER}"));
    assert_eq!(page.label_of(&id).unwrap(), name(117));
    assert_whole("#batch .answered .verdict");

    // Even an image that is as large as it may be grows with the tiles.
    let image = format!("{} img", item(&id));
    eventually("an image", || {
        (browser.each(&image, "node.naturalWidth") != ["0"]).then_some(())
    });
    browser.each(&image, "node.style.setProperty('--width', 8)");
    let width = || {
        browser.each(&image, "node.offsetWidth")[0]
            .parse::<usize>()
            .unwrap()
    };
    let before = width();
    browser.click("#label-view .sizes button:last-child");
    assert!(width() > before);

    browser.click("a[href='#review']");
    assert_whole("#given .verdict");
}

pub fn rows_are_shown_as_they_are_in_the_file(engine: Engine) {
    let sandbox = Sandbox::new();
    let header = String::from_iter((0..60).map(|column| format!("e{column},")));
    let row = |n: usize| {
        let values = String::from_iter((2..60).map(|column| format!("{}.50,", n * column % 17)));
        let depth = if n.is_multiple_of(2) {
            String::new()
        } else {
            n.to_string()
        };
        format!(
            "o{n},{},{depth},{values}net {},a note of some length on object {n}\n",
            174_859_031 + 7 * (n * n % 19),
            n % 3
        )
    };
    let rows = String::from_iter((0..20).map(row));
    sandbox.write("pool.csv", format!("id,{header}station,remark\n{rows}"));
    sandbox.al("init pool.csv --project p.al --sample station");
    let page = Page::open(engine, sandbox);
    let browser = &page.browser;
    browser.expect_n("#batch .item", 20);
    let cells = || browser.each(&format!("{} .cell", item("o0")), "node.textContent");
    assert_eq!(cells()[..3], ["174859031", "", "0.50"]);
    assert_eq!(
        cells()[38..],
        ["net 0", "a note of some length on object 0"]
    );

    let id = format!("{} .id", item("o0"));
    let left = browser.each(&id, "Math.round(node.getBoundingClientRect().left)");
    assert!(
        !browser
            .each("#batch .items", "(node.scrollLeft = 900, node.scrollLeft)")
            .contains(&"0".into())
    );
    assert_eq!(
        browser.each(&id, "Math.round(node.getBoundingClientRect().left)"),
        left
    );
    browser.click(&format!("{} .magnify", item("o0")));
    browser.expect("#zoom-body", "e59");
    browser.expect("#zoom-body", "Sample");
    browser.press(ESCAPE);

    page.sandbox.al("init p.al --show remark,e0");
    browser.reload();
    eventually("the chosen columns", || {
        (cells() == ["a note of some length on object 0", "174859031"]).then_some(())
    });
}

pub fn review_goes_through_every_label_and_enter_confirms_it(engine: Engine) {
    let sandbox = parities(200, 130);
    answer(&sandbox, [("o17".into(), "even")]);
    answer(&sandbox, [("o150".into(), "odd")]);
    let page = Page::open(engine, sandbox);
    let browser = &page.browser;

    // The ranking arrives while the person is at work, and waits until they ask for it.
    browser.press("nev");
    browser.run("location.hash = '#review'");
    browser.expect("#review-hint", "Enter confirms");
    browser.press(ESCAPE);
    browser.click("#review-ranked");
    browser.expect(&format!("{} .doubt", item("o150")), "even");

    click_item(browser, "o150");
    browser.press(ENTER);
    assert_eq!(page.label_of("o150").unwrap(), "odd");
    assert!(!page.sandbox.al("review p.al").contains("o150"));

    let mut seen = BTreeSet::new();
    for range in ["1–60", "61–120", "121–131"] {
        browser.expect("#review-hint", range);
        seen.extend(browser.each("#given .item", "node.title"));
        browser.press(&ENTER.repeat(15));
        browser.expect_n(".saving", 0);
        browser.run("document.getElementById('review-next').click()");
    }
    assert_eq!(seen.len(), 131);
}

pub fn a_hung_server_and_the_end_of_the_pool_are_shown(engine: Engine) {
    let page = Page::open(engine, parities(12, 10));
    let browser = &page.browser;
    browser.expect_n("#batch .item", 2);
    browser.press(" ");
    browser.expect_n("#zoom[open]", 1);
    page.served.process.signal("STOP");
    browser.press("1");
    browser.expect("#problem", "not responding");
    page.served.process.signal("CONT");
    page.expect_labelled(11);
    browser.expect_n("#problem p", 0);

    browser.press("2");
    browser.expect("#batch", "Nothing is left to label");
    browser.expect_n("#zoom[open]", 0);
}
