//! The page, the sheet, the export and the stored model all speak for one model.

use std::collections::HashMap;

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, rows};
use crate::served::{Served, named, post};

const N_ROWS: usize = 400;

/// A class and its probability, by id.
type Predictions = HashMap<String, (String, f32)>;

/// A server runs on while labels are given, corrected, undone and merged at random. The commands
/// each start from nothing, and so does a second server at the end.
#[test]
fn at_any_number_of_labels_every_way_out_gives_the_same_class_and_confidence() {
    for seed in 0..3 {
        let (sandbox, mut rng) = (Sandbox::new(), ChaCha8Rng::seed_from_u64(seed));
        let class = |n: usize| n * n % 7 % (3 + seed as usize);
        let mut row = |n: usize| {
            let noisy =
                [1, 2, 3].map(|axis| (class(n) * axis % 4) as f32 + 2.5 * rng.random::<f32>());
            format!("o{n},{},{},{}\n", noisy[0], noisy[1], noisy[2])
        };
        let pool = String::from_iter((0..N_ROWS).map(&mut row));
        sandbox.write("pool.csv", format!("id,a,b,c\n{pool}"));
        sandbox.al(&format!("init pool.csv --project p.al --seed {seed}"));
        let served = sandbox.serve();
        let ask = |path, body| post(&format!("{}api/{path}", served.url), &body).unwrap();
        let answer = |n: usize, class: usize| drop(ask("answer", named(n, &format!("c{class}"))));
        (0..2).for_each(|n| answer(n, class(n)));
        assert_agreement(&sandbox, &served);

        for n_answers in [2, 5, 9, 17, 30, 60, 90] {
            for _ in 0..rng.random_range(1..=n_answers) {
                let n = rng.random_range(2..N_ROWS);
                answer(n, if rng.random_bool(0.1) { 9 } else { class(n) });
            }
            match rng.random_range(0..3) {
                0 => drop(ask("undo", json!({}))),
                1 => drop(sandbox.command("rename p.al c9 c0").output()),
                _ => {}
            }
            assert_agreement(&sandbox, &served);
        }
        drop(served);
        assert_agreement(&sandbox, &sandbox.serve());
    }
}

fn assert_agreement(sandbox: &Sandbox, served: &Served) {
    sandbox.al("export p.al -o exported.csv --model m.json");
    sandbox.al("predict m.json pool.csv -o predicted.csv");
    let [exported, predicted] = ["exported.csv", "predicted.csv"].map(|name| {
        let rows = rows(&sandbox.read(name)).into_iter();
        let guessed = rows.filter(|row| row.get("source").is_none_or(|it| it == "model"));
        Predictions::from_iter(guessed.map(|row| {
            let confidence = row["confidence"].parse().unwrap();
            (row["id"].clone(), (row["prediction"].clone(), confidence))
        }))
    });
    for (id, best) in &exported {
        assert_eq!(*best, predicted[id], "{id}");
    }

    let url = format!("{}api/batch", served.url);
    served.wait_for_fit();
    let batch = post(&url, &json!({ "size": 20 })).unwrap();
    let classes = batch["summary"]["classes"].as_array().unwrap();
    let name = |class: &Value| match classes.iter().find(|it| it["class"] == *class) {
        Some(entry) => entry["name"].clone(),
        None => class.clone(),
    };
    for offered in [
        &batch["items"],
        &sandbox.json("next p.al -n 20")["questions"],
    ] {
        let offered = offered.as_array().unwrap().iter();
        let suggested = Vec::from_iter(offered.filter(|it| it["is_audit"] == false));
        assert!(!suggested.is_empty());
        for item in suggested {
            let (class, confidence) = &exported[item["id"].as_str().unwrap()];
            assert_eq!(name(&item["suggestion"]), **class, "{item}");
            let shown = item["confidence"].as_f64().unwrap() as f32;
            assert_eq!(shown, *confidence, "{item}");
        }
    }
}
