//! What the server gives, and to whom.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::served::{client, eventually, post};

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
    for (path, body) in [
        (
            "answer",
            json!({ "answers": [[0, { "name": "a" }], [20, { "name": "a" }]] }),
        ),
        ("answer", json!({ "answers": [[0, { "class": 3 }]] })),
        ("answer", json!({ "answers": [[0, { "name": " " }]] })),
        ("class", json!({ "merge": { "class": 0, "into": 0 } })),
        ("undo", json!({ "entry": 2 })),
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
    let review = || {
        post(
            &format!("{}api/review", served.url),
            &json!({ "offset": 0, "size": 5 }),
        )
        .unwrap()
    };
    let ranked = eventually("a ranking", || {
        Some(review()).filter(|reply| reply["is_ranked"] == true)
    });
    assert_eq!(ranked["items"][0]["id"], "o17");

    let confirmed = json!({ "answers": [[17, { "name": "even" }]] });
    post(&format!("{}api/answer", served.url), &confirmed).unwrap();
    assert_ne!(review()["items"][0]["id"], "o17");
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
