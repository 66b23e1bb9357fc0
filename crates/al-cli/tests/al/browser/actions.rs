//! An action applies to what the user sees, once.

use super::*;

pub fn an_action_applies_to_the_object_on_show_and_only_once(engine: Engine) {
    let page = Page::open(engine, parities(300, 30));
    let browser = &page.browser;
    let ids = suggested_batch(browser);

    // In the zoom, a click on a class and a typed name are for its object, and not the selection.
    click_item(browser, &ids[0]);
    click_item(browser, &ids[1]);
    browser.click(&format!("{} .magnify", item(&ids[2])));
    browser.click("#zoom-next");
    browser.expect("#zoom-id", &ids[3]);
    browser.click("#classes li:nth-child(2) .give");
    page.expect_labelled(31);
    browser.expect("#zoom-id", &ids[4]);
    browser.press(&format!("nrare{ENTER}"));
    page.expect_labelled(32);
    assert_eq!(
        [3, 4].map(|at| page.label_of(&ids[at]).unwrap()),
        ["odd", "rare"]
    );
    browser.click("#zoom-close");

    // After an undo the outline counts, and the selection is gone.
    browser.expect_n("#batch .selected", 2);
    browser.press("u");
    page.expect_labelled(31);
    browser.expect_n(&format!("{}.cursor", item(&ids[4])), 1);
    browser.press_with_shift("U");
    page.expect_labelled(32);
    browser.expect_n("#batch .selected", 0);

    // Enter leaves a correction as it is, and the mouse alone clears a selection.
    click_item(browser, &ids[4]);
    browser.press(ENTER);
    assert_eq!(page.label_of(&ids[4]).unwrap(), "rare");
    browser.click("#label-view .clear");
    browser.expect_n("#batch .selected", 0);

    // Keys that type `-`, `+` and `/` from the row of digits: French, Czech, Swiss and German.
    let press = |key: &str, code: &str, shift: bool| {
        let event =
            serde_json::json!({ "key": key, "code": code, "shiftKey": shift, "bubbles": true });
        browser.run(&format!(
            "document.body.dispatchEvent(new KeyboardEvent('keydown', {event}))"
        ));
    };
    browser.press("\u{e014}");
    press("-", "Digit2", false);
    press("+", "Digit1", false);
    press("+", "Digit1", true);
    press("/", "Digit2", true);
    browser.press(ESCAPE);
    page.expect_labelled(32);
    press("&", "Digit1", false);
    page.expect_labelled(33);

    browser.double_click("#classes li:first-child .give");
    page.expect_labelled(34);

    // With the audit rows answered, accepting the rest brings the next batch, which stays open.
    ids[16..].iter().for_each(|id| click_item(browser, id));
    browser.press("1");
    page.expect_labelled(38);
    browser.double_click("#accept-all");
    browser.expect_n(&item(&ids[0]), 0);
    suggested_batch(browser);
    assert_eq!(page.sandbox.labels().len(), 50);
}

pub fn a_typed_name_gives_that_very_class(engine: Engine) {
    let sandbox = parities(300, 30);
    let named = [
        (40, "Copepod with eggs"),
        (41, "Échinoderme"),
        (42, "diatom"),
        (43, "last"),
    ];
    answer(&sandbox, named.map(|(n, class)| (format!("o{n}"), class)));
    sandbox.al("rename p.al diatom Bacillariophyta");
    let page = Page::open(engine, sandbox);
    let browser = &page.browser;
    let ids = suggested_batch(browser);

    let typed = [
        ("Copepod".to_owned(), "Copepod"),
        (format!("eggs{DOWN}"), "Copepod with eggs"),
        ("echinoderme".to_owned(), "Échinoderme"),
        ("diatom".to_owned(), "diatom"),
    ];
    for (id, (keys, class)) in ids.iter().zip(typed) {
        browser.press(&format!("n{keys}{ENTER}"));
        assert_eq!(page.label_of(id).unwrap(), class);
    }

    // Nothing moves while a name is typed, and it is still meant after clicks on objects.
    browser.press("nnew ");
    answer(
        &page.sandbox,
        (250..280)
            .map(|n| (format!("o{n}"), "odd"))
            .filter(|it| !ids.contains(&it.0)),
    );
    page.expect_labelled(page.sandbox.labels().len());
    assert_eq!(browser.each("#batch .item", "node.title"), ids);
    click_item(browser, &ids[6]);
    click_item(browser, &ids[7]);
    browser.press(&format!("one{ENTER}"));
    assert_eq!(
        [6, 7].map(|at| page.label_of(&ids[at]).unwrap()),
        ["new one"; 2]
    );

    page.sandbox.al("rename p.al Échinoderme odd");
    browser.expect_n("#classes [title*='Échinoderme']", 0);
    let id = outlined(browser);
    browser.press("46");
    assert_eq!(page.label_of(&id).unwrap(), "last", "a merge moves no key");
}

pub fn each_tab_has_its_own_objects_and_undo_and_is_told_of_a_conflict(engine: Engine) {
    let page = Page::open(engine, parities(300, 30));
    let browser = &page.browser;
    let first = suggested_batch(browser);
    browser.press("1");
    page.expect_labelled(31);
    let [first_tab, _] = browser.open_tab(&page.served.url);
    let second = suggested_batch(browser);
    assert!(second.iter().all(|id| !first.contains(id)));
    browser.press("2");
    page.expect_labelled(32);

    browser.turn_to(&first_tab);
    browser.reload();
    browser.expect_n(&item(&first[1]), 1);
    browser.press("uu");
    browser.expect("#toast", "nothing to undo");
    assert_eq!(
        [&first[0], &second[0]].map(|id| page.label_of(id)),
        [None, Some("odd".into())]
    );

    // A hidden page does not look for news, so it has not seen the colleague's answer.
    browser.run("Object.defineProperty(document, 'hidden', { value: true })");
    let id = outlined(browser);
    answer(&page.sandbox, [(id.clone(), "odd")]);
    browser.press("1");
    browser.expect("#problem", "colleague has answered odd");
    assert_eq!(
        (outlined(browser), page.label_of(&id)),
        (id.clone(), Some("odd".into()))
    );
    browser.press("1");
    assert_eq!(page.label_of(&id).unwrap(), "even");
    browser.expect_n("#problem p", 0);
}
