//! Which cells of a label column are one class, and which are none.

use al_data::{CsvWriter, ReadOptions, read_answers};

use crate::files::*;

fn classes(labels: &[&str], unlabelled: Option<&str>) -> Vec<String> {
    let options = ReadOptions {
        unlabelled: unlabelled.map(String::from),
        ..pool()
    };
    let text = lines("x\tlabel", labels.len(), |row| {
        format!("0.5\t{}", labels[row])
    });
    try_read(text, &options).unwrap().classes
}

#[test]
fn a_whole_number_is_one_class_however_it_was_saved() {
    let saved = [
        "2",
        "2",
        "2.0",
        "2,00",
        "2.000000000000000000e+00",
        "-3",
        "-3.0",
    ];
    assert_eq!(classes(&saved, None), ["-3", "2"]);
    let codes = ["007", "7", "07.0", "1.1", "1.10", "1E3", "1000", "1,000"];
    assert_eq!(classes(&codes, None).len(), codes.len());
}

#[test]
fn marks_of_unlabelled_rows_are_not_classes() {
    let marked = [
        "oak",
        "None",
        "null",
        "unlabeled",
        "Unlabelled",
        "-1",
        "-1.0",
        "none",
    ];
    assert_eq!(classes(&marked, None), ["none", "oak"]);
    assert_eq!(classes(&["-1", "-1"], None), [""; 0]);
    assert_eq!(classes(&["-1", "1", "None"], None), ["-1", "1"]);
    assert_eq!(classes(&["-1.0", "0", "1", "NA"], Some("-1")), ["0", "1"]);
    assert_eq!(
        classes(&["None", "mild", "todo"], Some("todo")),
        ["None", "mild"]
    );
    assert_eq!(read("-1 1:1\n-1 2:1\n").classes, ["-1"]);
}

#[test]
fn quotes_stay_whole_and_every_text_reads_back_as_it_was_written() {
    assert_eq!(
        classes(&["'+x'", "'-1'", "'b'"], None),
        ["'+x'", "'-1'", "'b'"]
    );
    let texts = ["-5'", "'-5'", "''-5'", "=A1", "'=A1", "=A1&'x'", "'@a", "'"];
    let mut csv = CsvWriter::new(Vec::new(), ["id", "label"]).unwrap();
    csv.write_rows(texts.len(), |at, row| row.text(texts[at]).text(texts[at]))
        .unwrap();
    let written = String::from_utf8(csv.finish().unwrap()).unwrap();
    assert!(written.lines().skip(1).all(|line| line.starts_with('\'')));
    for (answer, text) in read_answers(file(written), &pool())
        .unwrap()
        .iter()
        .zip(texts)
    {
        assert_eq!((&*answer.id, answer.label.as_deref()), (text, Some(text)));
    }
}

#[test]
fn a_broken_formula_is_neither_a_class_nor_a_category() {
    let text = lines("id,shade,label", 12, |row| {
        format!("r{row},{},a", ["red", "blue"][row % 2])
    });
    let broken = text.replace("r4,red,a", "r4,red,#NAME?");
    assert_fails(
        try_read(&broken, &pool()),
        "row 6, column `label`: `#NAME?`",
    );
    assert_fails(read_answers(file(broken), &pool()), "row 6, column `label`");
    assert_fails(
        try_read(text.replace("r4,red", "r4,#DIV/0!"), &pool()),
        "row 6, column `shade`",
    );
}
