//! Writing loses nothing, and what is written reads back.

use std::fs;
use std::io::Write;

use al_data::{CsvWriter, OutputFile, read_answers};
use rand::prelude::*;

use crate::files::*;

#[test]
fn formulas_stay_text_and_still_match_when_read_back() {
    let texts = [
        "=1+1",
        "@cmd",
        "+A1",
        "-inf",
        "'=quoted",
        "-1",
        "+2.5e3",
        "007",
        "a,\"b\";c",
        "<b>",
        "'tis",
    ];
    let mut csv = CsvWriter::new(Vec::new(), ["id", "=x", "label"]).unwrap();
    csv.write_rows(texts.len(), |at, row| {
        row.text(texts[at]).number(0.5).text(texts[at])
    })
    .unwrap();
    let bytes = csv.finish().unwrap();

    let cells: Vec<String> = csv::Reader::from_reader(&bytes[..])
        .records()
        .map(|row| row.unwrap()[0].to_owned())
        .collect();
    assert_eq!(
        cells,
        [
            "'=1+1",
            "'@cmd",
            "'+A1",
            "'-inf",
            "''=quoted",
            "-1",
            "+2.5e3",
            "007",
            "a,\"b\";c",
            "<b>",
            "'tis"
        ]
    );
    let table = read(&bytes);
    assert_eq!(
        (ids(&table), label_names(&table), used(&table)),
        (texts.map(String::from).to_vec(), texts.to_vec(), vec!["=x"])
    );
}

#[test]
fn floats_read_back_exactly_and_in_order() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(3);
    let values: Vec<f32> = (0..60_000)
        .map(|_| rng.random_range(-1.0..1.0) * 10_f32.powi(rng.random_range(-9..12)))
        .collect();
    let mut csv = CsvWriter::new(Vec::new(), ["a", "b", "c"]).unwrap();
    csv.write_rows(20_000, |at, row| row.numbers(&values[3 * at..][..3]))
        .unwrap();
    assert!(
        try_read(csv.finish().unwrap(), &pool())
            .unwrap()
            .features
            .as_slice()
            == Some(&values[..])
    );
}

#[test]
fn answers_need_only_ids_and_labels() {
    let answers =
        read_answers(file("ID;note;Label\n007;oops;Copepod \n'=a;1;\n"), &pool()).unwrap();
    let pairs: Vec<_> = answers
        .iter()
        .map(|answer| (answer.id.as_str(), answer.label.as_deref()))
        .collect();
    assert_eq!(pairs, [("007", Some("Copepod")), ("=a", None)]);
}

#[test]
fn an_output_replaces_the_old_file_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    for (commits, expected) in [(false, "old"), (true, "new")] {
        let mut output = OutputFile::create(&path, ["elsewhere.csv"]).unwrap();
        output
            .write_all(b"new")
            .and_then(|()| output.flush())
            .unwrap();
        // Windows lists a temporary file until it is closed, and then removes it by itself.
        if cfg!(unix) {
            assert_eq!(
                fs::read_dir(&folder).unwrap().count(),
                1,
                "a kill would leave nothing"
            );
        }
        if commits {
            output.commit().unwrap()
        } else {
            drop(output)
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(
            fs::read_dir(&folder).unwrap().count(),
            1,
            "no temporary file is left"
        );
    }
    assert_fails(
        OutputFile::create(folder.path().join("no/out.csv"), [&path]),
        "its folder does not exist",
    );
}

#[cfg(unix)]
#[test]
fn an_input_is_never_overwritten_by_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let [input, soft, hard, dotted] =
        ["in.csv", "soft.csv", "hard.csv", "./in.csv"].map(|name| folder.path().join(name));
    fs::write(&input, "data").unwrap();
    std::os::unix::fs::symlink(&input, &soft).unwrap();
    fs::hard_link(&input, &hard).unwrap();
    for other in [&input, &soft, &hard, &dotted] {
        assert_fails(
            OutputFile::create(other, [&input]),
            "would overwrite the input",
        );
        assert_fails(
            OutputFile::create(&input, [other]),
            "would overwrite the input",
        );
    }
    OutputFile::create(&soft, ["elsewhere.csv"])
        .unwrap()
        .commit()
        .unwrap();
    assert!(soft.is_symlink() && fs::read(&input).unwrap().is_empty());
}
