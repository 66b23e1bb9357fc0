//! A schema gives new files the training file's features.

use al_data::{Error, ReadOptions, Schema};
use ndarray::{Array2, array};

use crate::files::*;

pub const TRAINING: &str = "id,a,colour,b,label\nr1,1,red,10,x\nr2,2,green,20,y\nr3,9,red,40,x\nr4,4,green,30,y\nr5,3,red,50,y\n";

fn features(schema: &Schema, text: &str) -> Result<Array2<f32>, Error> {
    Ok(schema
        .batches(file(text), &pool())?
        .next()
        .unwrap()?
        .features)
}

#[test]
fn a_stored_schema_matches_columns_by_name_in_any_order() {
    let stored = serde_json::to_string(&read(TRAINING).schema).unwrap();
    let schema: Schema = serde_json::from_str(&stored).unwrap();
    let table = schema
        .read(
            file("B ;extra;Colour;a;id\n7,5;?;GREEN;NA;007\n8;?;blue;1;008\n9;?;;2;009\n"),
            &pool(),
        )
        .unwrap();
    assert_eq!(
        table.features,
        array![
            [3.0, 1.0, 0.0, 7.5],
            [1.0, 0.0, 0.0, 8.0],
            [2.0, 0.0, 1.0, 9.0]
        ]
    );
    assert_eq!(ids(&table), ["007", "008", "009"]);
    assert_eq!(
        (table.report.n_imputed(), table.report.columns[2].n_unknown),
        (2, 1)
    );
}

#[test]
fn a_missing_column_is_named() {
    let schema = read(TRAINING).schema;
    assert_fails(
        features(&schema, "a,color,b\n1,red,2\n"),
        "needs the column `colour`, which is not in this file; did you mean `color`?",
    );
    assert_fails(
        features(&schema, "1,red,2\n3,red,4\n"),
        "needs the columns `a`, `colour`, `b`",
    );
    assert_fails(
        features(&read("a,A,label\n1,2,x\n").schema, "a,label\n1,x\n"),
        "needs the column `A`",
    );
}

#[test]
fn a_damaged_or_newer_schema_is_refused() {
    let stored = serde_json::to_string(&read(TRAINING).schema).unwrap();
    for (sound, damaged) in [
        ("\"version\":2", "\"version\":3"),
        ("\"fill\":1.0", "\"fill\":2.0"),
        ("\"b\"", "\"a\""),
        ("header", "position"),
    ] {
        assert!(stored.contains(sound));
        assert!(
            serde_json::from_str::<Schema>(&stored.replace(sound, damaged)).is_err(),
            "{damaged}"
        );
    }
}

#[test]
fn a_file_with_no_header_may_leave_out_the_label() {
    let schema = try_read("1,14.2,1.7\n2,13.2,1.8\n", &labelled_by("1"))
        .unwrap()
        .schema;
    assert_eq!(features(&schema, "2,5,6\n").unwrap(), array![[5.0, 6.0]]);
    assert_eq!(features(&schema, "5,6\n").unwrap(), array![[5.0, 6.0]]);
    assert_fails(
        features(&schema, "5,6,7,8\n"),
        "needs the 3 of its training file, or 2 without the label",
    );

    let keyed = try_read(
        "1000025,5,1,2\n1002945,5,4,2\n1015425,3,1,4\n",
        &labelled_by("4"),
    )
    .unwrap()
    .schema;
    assert_eq!(
        features(&keyed, "1016277,6,8\n").unwrap(),
        array![[6.0, 8.0]]
    );
    assert_fails(features(&keyed, "6,8,2\n"), "of ids, seems to be missing");
}

#[test]
fn libsvm_files_may_have_fewer_or_more_indices() {
    let schema = read("1 1:1 3:1\n-1 2:1\n").schema;
    assert_eq!(
        features(&schema, "0 1:5\n").unwrap(),
        array![[5.0, 0.0, 0.0]]
    );
    assert_eq!(
        features(&schema, "2:5 9:1\n").unwrap(),
        array![[0.0, 5.0, 0.0]]
    );
}

#[test]
fn batches_are_bounded_and_number_their_rows_on() {
    let schema = read("x,label\n1,a\n").schema;
    let n_rows = 1_500_000;
    let mut batches = schema
        .batches(
            file("x\n".to_owned() + &"1.25\n2.75\n".repeat(n_rows / 2)),
            &pool(),
        )
        .unwrap();
    let mut n_seen = 0;
    for batch in batches.by_ref().map(Result::unwrap) {
        assert!(batch.features.nrows() < 1_000_000);
        assert_eq!(batch.ids.get(0), (n_seen + 1).to_string());
        assert_eq!(batch.features[[0, 0]], [1.25, 2.75][n_seen % 2]);
        n_seen += batch.features.nrows();
    }
    assert_eq!((n_seen, batches.progress()), (n_rows, 1.0));
}

#[test]
fn a_test_sets_classes_take_the_training_indices() {
    let training = read("x,label\n1,Copepod\n2,Diatom\n");
    let mut test = training
        .schema
        .read(file("label,x\ndiatom,1\nAlga,2\n"), &ReadOptions::default())
        .unwrap();
    test.align_classes(&training.classes);
    assert_eq!(test.classes, ["Copepod", "Diatom", "Alga"]);
    assert_eq!(test.labels, [Some(1), Some(2)]);
}
