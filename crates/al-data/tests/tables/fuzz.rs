//! Seeded mutations of a file in each format. `AL_FUZZ_ROUNDS` sets how many, and
//! `AL_FUZZ_SEED` which.

use al_data::{Error, ReadOptions, Schema, Table, read_answers};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::files::*;

const PIECES: [&str; 26] = [
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "\"",
    "'",
    ":",
    ".",
    "-",
    "0",
    "#",
    "é",
    "\0",
    "\u{feff}",
    "NA",
    "inf",
    "1e39",
    "99999",
    "4294967295",
    "18446744073709551615",
    "label",
    "id",
    "\nTotal",
    "[t]",
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn mutate(bytes: impl AsRef<[u8]>, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = bytes.as_ref().to_vec();
    for _ in 0..rng.random_range(1..=4) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + rng.random_range(0..12));
        let (range, replacement) = match rng.random_range(0..12) {
            0 => (start..bytes.len(), vec![]),
            1 | 2 => (start..end, vec![]),
            3 => (
                start..end,
                bytes[start..end].repeat(rng.random_range(2..40)),
            ),
            4..=6 => (start..end.min(start + 1), vec![rng.random()]),
            _ => (
                start..end.min(start + rng.random_range(0..2)),
                PIECES.choose(rng).unwrap().as_bytes().to_vec(),
            ),
        };
        bytes.splice(range, replacement);
    }
    bytes
}

/// Whatever comes back is a sound table or a one-line error.
fn check(result: Result<Table, Error>) -> Option<Table> {
    let table = result
        .inspect_err(|error| assert!(!error.to_string().contains(['\n', '\r'])))
        .ok()?;
    let n_rows = table.ids.len();
    assert_eq!(
        (table.features.dim(), table.labels.len()),
        ((n_rows, table.schema.n_features()), n_rows)
    );
    assert!(table.features.iter().all(|value| value.is_finite()));
    assert!(
        table
            .labels
            .iter()
            .flatten()
            .all(|&class| class < table.classes.len())
    );
    assert!(
        table
            .ecotaxa
            .as_ref()
            .is_none_or(|objects| objects.len() == n_rows)
    );
    Some(table)
}

/// Reads mutations of the valid file `seed` in every way there is.
fn fuzz(seed: impl AsRef<[u8]>, mutated: impl Fn(&mut ChaCha8Rng) -> Vec<u8>) {
    let (original, mut rng) = (
        file(seed),
        ChaCha8Rng::seed_from_u64(setting("AL_FUZZ_SEED", 0)),
    );
    let schema = Table::read(&original, &pool()).unwrap().schema;
    let stored = serde_json::to_vec(&schema).unwrap();
    let overriding = ReadOptions {
        id: Some("2".into()),
        categorical_columns: vec!["3".into()],
        ..labelled_by("1")
    };
    for _ in 0..setting("AL_FUZZ_ROUNDS", 150) {
        let bytes = mutated(&mut rng);
        let (path, damaged) = (file(&bytes), mutate(&stored, &mut rng));
        let options = if rng.random_ratio(1, 4) {
            overriding.clone()
        } else {
            pool()
        };
        let outcome = std::panic::catch_unwind(|| {
            if let Some(table) = check(Table::read(&path, &options)) {
                serde_json::from_value::<Schema>(serde_json::to_value(&table.schema).unwrap())
                    .unwrap();
            }
            let whole = check(schema.read(&path, &options));
            let streamed = schema
                .batches(&path, &options)
                .and_then(Iterator::collect::<Result<Vec<_>, _>>);
            if let (Some(whole), Ok(batches)) = (whole, streamed) {
                assert!(
                    whole
                        .features
                        .iter()
                        .eq(batches.iter().flat_map(|batch| &batch.features))
                );
            }
            drop(read_answers(&path, &options));
            if let Ok(damaged) = serde_json::from_slice::<Schema>(&damaged) {
                check(damaged.read(&original, &pool()));
            }
        });
        assert!(outcome.is_ok(), "on the file b\"{}\"", bytes.escape_ascii());
    }
}

fn fuzz_bytes(seed: impl AsRef<[u8]>) {
    fuzz(&seed, |rng| mutate(&seed, rng));
}

/// Damages one part before packing, since a checksum would stop most other damage.
fn fuzz_archive(parts: &[(String, Vec<u8>)]) {
    fuzz_bytes(zip(parts));
    fuzz(zip(parts), |rng| {
        let mut parts = parts.to_vec();
        let (_, bytes) = parts.choose_mut(rng).unwrap();
        *bytes = mutate(&bytes, rng);
        zip(&parts)
    });
}

#[test]
fn delimited_text_never_panics() {
    fuzz_bytes(crate::prediction::TRAINING);
    fuzz_bytes(
        "Title;;\n\"a\";\"b\";\"label\"\r\nmm;mm;\r\n1,5;1.234,5;\"x\"\"y\"\r\n2;?;z\r\nTotal;3;\r\n",
    );
    fuzz_bytes(
        "1000025,5.25,-0.123456789,setosa\n1002945,4,?,other\n1015425,3e2,1,other\n".repeat(3),
    );
    fuzz_bytes(utf16(crate::formats::CLEAN));
    fuzz_bytes(gzip(crate::formats::CLEAN));
}

#[test]
fn libsvm_text_never_panics() {
    fuzz_bytes("+1 1:0.5 3:-2 # note\n-1 qid:3 2:1e2 4:1\n+1 4:7\n");
}

#[test]
fn numpy_arrays_never_panic() {
    fuzz_bytes(npy("<f4", false, "(2, 3)", 0..24));
    fuzz_bytes(npy(">i2", true, "(4, 3)", 0..24));
}

#[test]
fn workbooks_never_panic() {
    fuzz_archive(&workbook_parts(
        &[("Data", crate::prediction::TRAINING)],
        &["C2:C3"],
    ));
}

#[test]
fn ecotaxa_files_never_panic() {
    let text = crate::ecotaxa::backup();
    fuzz_bytes(&text);
    fuzz_archive(
        &["a/ecotaxa_a.tsv", "ecotaxa_b.tsv"]
            .map(|name| (name.to_owned(), text.clone().into_bytes())),
    );
}

#[test]
fn json_lines_never_panic() {
    fuzz_bytes(
        "{\"a\":1.5,\"e\":[1,2],\"label\":\"x\"}\n{\"a\":null,\"e\":[3,4],\"o\":{\"k\":true}}\n",
    );
}

#[test]
fn parquet_never_panics() {
    fuzz_bytes(include_bytes!("../data/typed-none.parquet"));
}

#[test]
fn sets_of_arrays_never_panic() {
    fuzz_archive(&[
        ("X.npy".to_owned(), npy("|u1", false, "(2, 3)", 0..6)),
        (
            "y.npy".to_owned(),
            npy("<U1", false, "(2,)", *b"a\0\0\0b\0\0\0"),
        ),
    ]);
}
