use std::path::Path;
use std::time::{Duration, Instant};

use al_model::{DataOptions, LearnerKind, Model, ModelOptions};
use base64::prelude::{BASE64_STANDARD, Engine};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::{open, train, write_table};

fn models(table: &Path) -> [Model; 2] {
    [LearnerKind::Svm, LearnerKind::Mlp].map(|learner| {
        let options = ModelOptions {
            learner,
            ..ModelOptions::default()
        };
        train(&open(table), &options)
    })
}

fn bytes_of(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.write(&mut bytes).unwrap();
    bytes
}

fn load(folder: &Path, bytes: impl AsRef<[u8]>) -> al_model::Result<Model> {
    let path = folder.join("model.json");
    std::fs::write(&path, bytes).unwrap();
    Model::load(path)
}

fn predict(model: &Model, table: &Path) -> al_model::Result<Vec<u8>> {
    let mut csv = Vec::new();
    model.predict_to_csv(table, &DataOptions::default(), &mut csv, &|_| ())?;
    Ok(csv)
}

#[test]
fn a_reloaded_model_predicts_identically() {
    let folder = tempfile::tempdir().unwrap();
    let table = write_table(folder.path());
    for model in models(&table) {
        let reloaded = load(folder.path(), bytes_of(&model)).unwrap();
        assert_eq!(reloaded.classes(), ["a", "b", "c"]);
        assert_eq!(
            predict(&reloaded, &table).unwrap(),
            predict(&model, &table).unwrap()
        );
    }
}

/// `tests/fixtures/format-1` has a model of each kind, with categories, imputation, a skewed column
/// and feature weights, and what each predicted then. Never write them anew: users have such files.
#[test]
fn models_in_format_1_predict_what_they_did() {
    assert_predict_what_they_did("format-1", &["svm", "mlp"]);
}

/// `tests/fixtures/format-2` has a committee and what it predicted, and is never written anew.
#[test]
fn models_in_format_2_predict_what_they_did() {
    assert_predict_what_they_did("format-2", &["committee"]);
}

fn assert_predict_what_they_did(format: &str, kinds: &[&str]) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let fixture = fixtures.join(format);
    for kind in kinds {
        let model = Model::load(fixture.join(format!("{kind}.json"))).unwrap();
        let now = String::from_utf8(predict(&model, &fixture.join("new.csv")).unwrap()).unwrap();
        let then = std::fs::read_to_string(fixture.join(format!("{kind}.csv"))).unwrap();
        let [now, then] =
            [&now, &then].map(|csv| Vec::from_iter(csv.lines().flat_map(|line| line.split(','))));
        assert_eq!(now.len(), then.len());
        for (now, then) in now.into_iter().zip(then) {
            match (now.parse::<f64>(), then.parse::<f64>()) {
                // Instruction sets round the sums of `f32` differently.
                (Ok(now), Ok(then)) => {
                    assert!((now - then).abs() < 1e-4, "{kind}: {now} was {then}")
                }
                _ => assert_eq!(now, then, "{kind}"),
            }
        }
    }
}

#[test]
fn each_kind_of_bad_file_is_named_as_such() {
    let folder = tempfile::tempdir().unwrap();
    let [model, _] = models(&write_table(folder.path()));
    let text = String::from_utf8(bytes_of(&model)).unwrap();
    let with = |field: &str, value: Value| {
        let mut stored: Value = serde_json::from_str(&text).unwrap();
        stored[field] = value;
        stored.to_string()
    };
    let newer = r#"{"classes":7,"weights":[],"version":3,"format":"al-model"}"#;
    for (bytes, expected) in [
        (newer.to_owned(), "version 3, from a newer al"),
        (text[..text.len() / 2].to_owned(), "truncated"),
        (String::new(), "truncated"),
        ("id,length\n1,2\n".to_owned(), "not an `al-model` file"),
        ("{}".to_owned(), "not an `al-model` file"),
        (with("classifier_crc32", json!(1)), "checksum"),
        (with("classes", json!(["a"])), "class names"),
        (with("scaler", json!({"columns": []})), "scaling"),
        (with("feature_set", json!("sipper")), "image features"),
    ] {
        let message = load(folder.path(), bytes).unwrap_err().to_string();
        assert!(message.contains("model.json: "), "{message}");
        assert!(message.contains(expected), "{message}");
    }
}

/// Quick by default. `AL_FUZZ_SECONDS` makes it go on for that long.
#[test]
fn fuzzed_models_never_panic() {
    let seconds = std::env::var("AL_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let folder = tempfile::tempdir().unwrap();
    let table = write_table(folder.path());
    let originals = models(&table).map(|model| bytes_of(&model));
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (mut n_tried, mut n_loaded) = (0, 0);
    while n_tried < 2000 || Instant::now() < end {
        let mut bytes = originals[n_tried % 2].clone();
        match rng.random_range(0..3) {
            0 => mutate_bytes(&mut bytes, &mut rng),
            kind => {
                let mut stored: Value = serde_json::from_slice(&bytes).unwrap();
                if kind == 1 {
                    mutate_value(&mut stored, &mut rng);
                } else {
                    mutate_classifier(&mut stored, &mut rng);
                }
                bytes = stored.to_string().into();
            }
        }
        n_tried += 1;
        let outcome = load(folder.path(), bytes).and_then(|model| {
            n_loaded += 1;
            predict(&model, &table)
        });
        if let Err(error) = outcome {
            assert!(!error.to_string().contains('\n'), "{error}");
        }
    }
    println!("{n_tried} files, of which {n_loaded} loaded");
    assert!(n_loaded > n_tried / 20, "too few get as far as predicting");
}

fn mutate_bytes(bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng) {
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..bytes.len());
        match rng.random_range(0..5) {
            0 => bytes[at] ^= 1 << rng.random_range(0..8),
            1 => bytes[at] = rng.random(),
            2 => bytes[at] = *[0, 0x7f, 0xff, 0xdd, 0xdf, b'9'].choose(rng).unwrap(),
            3 => bytes.insert(at, rng.random()),
            _ => _ = bytes.remove(at),
        }
    }
}

/// Replaces one value, at any depth, and leaves the JSON well-formed.
fn mutate_value(value: &mut Value, rng: &mut ChaCha8Rng) {
    let mut children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && rng.random_bool(0.9) {
        let at = rng.random_range(0..children.len());
        return mutate_value(children[at], rng);
    }
    let odd = json!([
        null,
        0,
        1,
        -1,
        1e-320,
        1e308,
        u64::MAX,
        "",
        "length",
        "a\n",
        [],
        {},
        true
    ]);
    *value = odd.as_array().unwrap().choose(rng).unwrap().clone();
}

/// Damages the packed classifier, and mends its checksum so that the damage gets through.
fn mutate_classifier(stored: &mut Value, rng: &mut ChaCha8Rng) {
    let text = stored["classifier"].as_str().unwrap();
    let mut packed = BASE64_STANDARD.decode(text).unwrap();
    mutate_bytes(&mut packed, rng);
    stored["classifier_crc32"] = crc32fast::hash(&packed).into();
    stored["classifier"] = BASE64_STANDARD.encode(packed).into();
}
