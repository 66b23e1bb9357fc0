//! What the server gives, and to whom.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};
use crate::served::{client, eventually, named, post};

fn status_of(url: &str, headers: &[(&str, &str)]) -> u16 {
    let request = (headers.iter()).fold(client().get(url), |request, &(name, value)| {
        request.header(name, value)
    });
    request.call().unwrap().status().as_u16()
}

#[test]
fn only_its_own_page_gets_the_pools_images_and_no_other_file() {
    let sandbox = Sandbox::with_demo();
    sandbox.al("init demo --project p.al --features shape");
    let served = sandbox.serve();
    let url = &served.url;
    assert!(url.starts_with("http://127.0.0.1:"));
    let image = format!("{url}image/0");
    assert_eq!(
        status_of(&image, &[("origin", url.trim_end_matches('/'))]),
        200
    );
    for header in [
        ("host", "other.example"),
        ("host", "localhost.other.example"),
        ("origin", "http://other.example"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
    ] {
        assert_eq!(status_of(&image, &[header]), 403, "{header:?}");
    }
    for path in [
        "image/105",
        "image/..%2Fp.al",
        "p.al",
        "image/0?project=another",
    ] {
        assert!(
            (400..500).contains(&status_of(&format!("{url}{path}"), &[])),
            "{path}"
        );
    }
}

#[test]
fn bad_requests_change_nothing() {
    let sandbox = Sandbox::with_project(20);
    let served = sandbox.serve();
    let ask = |path, body| post(&format!("{}api/{path}", served.url), &body);
    let answer = |object, label| json!({ "object": object, "label": label });
    let partly_right = [0, 20].map(|object| answer(object, json!({ "name": "a" })));
    for (path, body) in [
        ("answer", json!({ "answers": partly_right })),
        (
            "answer",
            json!({ "answers": [answer(0, json!({ "class": 3 }))] }),
        ),
        ("answer", named(0, " ")),
        ("edit-class", json!({ "merge": { "class": 0, "into": 0 } })),
        ("undo", json!({})),
        ("redo", json!({})),
    ] {
        assert!(ask(path, body).is_err());
    }
    let summary = &ask("look", json!({ "objects": [99] })).unwrap()["summary"];
    assert_eq!(
        (&summary["n_labelled"], &summary["classes"]),
        (&json!(0), &json!([]))
    );
}

#[test]
fn the_review_begins_with_a_wrong_label() {
    let sandbox = Sandbox::with_project(100);
    let rows: String = (0..60)
        .map(|n| format!("o{n},{}\n", ["even", "odd"][(n + usize::from(n == 17)) % 2]))
        .collect();
    sandbox.write("answers.csv", format!("id,label\n{rows}"));
    sandbox.al("answer p.al answers.csv");
    let served = sandbox.serve();
    let ask = |path, body| post(&format!("{}api/{path}", served.url), &body).unwrap();
    let ranked = eventually("a ranking", || {
        Some(ask("review", json!({}))).filter(|reply| reply["is_ranked"] == true)
    });
    assert_eq!(ranked["objects"][0], 17);
    assert_eq!(column(&sandbox.al("review p.al -n 1"), "id"), ["o17"]);

    let mut confirmed = named(17, "even");
    let seen = ask("look", json!({ "objects": [17] }))["standings"][0]["entry"].take();
    confirmed["answers"][0]["seen"] = seen;
    ask("answer", confirmed);
    assert!(!sandbox.al("review p.al").contains("o17"));
}

#[test]
fn each_tab_and_the_command_line_have_their_own_objects_and_their_own_undo() {
    let sandbox = Sandbox::with_project(100);
    let served = sandbox.serve();
    let ask = |tab, path, body| post(&format!("{}api/{path}?tab={tab}", served.url), &body);
    let batch = |tab| {
        let items = ask(tab, "batch", json!({ "size": 20 })).unwrap()["items"].take();
        let id = |item: &Value| item["id"].as_str().unwrap().to_owned();
        BTreeSet::from_iter(items.as_array().unwrap().iter().map(id))
    };
    let (first, second) = (batch(1), batch(2));
    let sheet = column(&sandbox.al("next p.al -n 20"), "id");
    assert_eq!(
        BTreeSet::from_iter(first.iter().chain(&second).chain(&sheet)).len(),
        60
    );
    assert_eq!(batch(1), first);

    ask(1, "answer", named(0, "a")).unwrap();
    ask(2, "answer", named(1, "b")).unwrap();
    sandbox.write("sheet.csv", "id,label\no2,a\no3,b\n");
    sandbox.al("answer p.al sheet.csv");
    let labelled = || Vec::from_iter(sandbox.labels().into_keys());
    ask(1, "undo", json!({})).unwrap();
    assert!(ask(1, "undo", json!({})).is_err() && ask(2, "redo", json!({})).is_err());
    assert_eq!(labelled(), ["o1", "o2", "o3"]);
    ask(1, "redo", json!({})).unwrap();
    sandbox.al("undo p.al");
    assert_eq!(labelled(), ["o0", "o1"]);

    let reply = ask(2, "answer", named(0, "b")).unwrap();
    assert_eq!(reply["conflicts"][0]["theirs"], "a");
    assert_eq!(sandbox.labels()["o0"], "a");
}

#[test]
fn a_sheet_can_be_a_search_and_can_keep_to_one_sample() {
    let sandbox = Sandbox::new();
    let row = |n: usize| format!("o{n},s{},{}\n", n % 2, if n == 99 { 500 } else { n });
    let rows = String::from_iter((0..100).map(row));
    sandbox.write("pool.csv", format!("id,station,length\n{rows}"));
    sandbox.al("init pool.csv --project p.al --sample station");
    sandbox.write("sheet.csv", "id,label\no0,small\no50,middling\no98,large\n");
    sandbox.al("answer p.al sheet.csv");
    let next = |args| {
        let mut ids = column(&sandbox.al(&format!("next p.al {args}")), "id");
        ids.sort();
        ids
    };
    assert_eq!(next("-n 2 --class small"), ["o1", "o2"]);
    assert_eq!(next("-n 2 --class small --sample s1"), ["o1", "o3"]);
    assert_eq!(next("-n 2 --like o30"), ["o29", "o31"]);
    assert_eq!(next("-n 1 --novel"), ["o99"]);
    assert_eq!(next("-n 60 --sample s0").len(), 47);
    sandbox.refuses("next p.al --class smal", &["smal", "al status"]);
    sandbox.refuses("next p.al --sample s2", &["s2", "s0"]);
    sandbox.run("next p.al --class small --like o1", 2);
}

#[test]
fn objects_that_a_command_adds_reach_a_running_page() {
    let sandbox = Sandbox::with_project(20);
    let served = sandbox.serve();
    sandbox.write("pool.csv", sandbox.read("pool.csv") + "new,3.5,4\n");
    assert_eq!(sandbox.json("status p.al")["n_rows"], 21);
    let batch = || post(&format!("{}api/batch", served.url), &json!({ "size": 30 })).unwrap();
    eventually("the new object", || {
        (batch()["items"].as_array().unwrap().len() == 21).then_some(())
    });
}
