//! New rows that are unlike the training rows get a warning, and no others do.

use al_data::Schema;

use crate::files::*;

/// Rows whose `mass` spans four orders of magnitude and whose `tone` goes with the class.
fn table(rows: impl Iterator<Item = usize>, scale: impl Fn(usize) -> [f32; 2]) -> String {
    let row = |row: usize| {
        let [mass, tone] = scale(row);
        let mass = mass * 10_f32.powf(4.0 * noise(row, 0));
        format!(
            "{mass},{},c{}\n",
            tone * (noise(row, 1) + (row % 3) as f32),
            row % 3
        )
    };
    "mass,tone,label\n".to_owned() + &rows.map(row).collect::<String>()
}

fn warnings(schema: &Schema, text: &str) -> Vec<String> {
    let path = file(text);
    let mut batches = schema.batches(&path, &pool()).unwrap();
    batches.by_ref().for_each(|batch| drop(batch.unwrap()));
    let whole = schema.read(&path, &pool()).unwrap().report.warnings;
    assert_eq!(batches.report().warnings, whole);
    whole
}

#[test]
fn other_units_are_named_by_column() {
    let schema = read(table(0..300, |_| [1.0; 2])).schema;
    let named = |text: String| {
        let warning = warnings(&schema, &text).concat();
        ["`mass`", "`tone`"].map(|name| warning.contains(name))
    };
    assert_eq!(named(table(300..400, |_| [1000.0, 1.0])), [true, false]);
    assert_eq!(named(table(300..400, |_| [0.001, 1.0])), [true, false]);
    assert_eq!(named(table(300..400, |_| [1.0, 0.001])), [false, true]);
    assert_eq!(named(table(301..302, |_| [1.0, 255.0])), [false, true]);
    assert_eq!(named(table(300..400, |_| [0.1, 0.1])), [true, true]);
    let last_fifth = |row| [1.0, if row < 4000 { 1.0 } else { 100.0 }];
    assert_eq!(named(table(0..5000, last_fifth)), [false, true]);
}

#[test]
fn like_rows_get_no_warning_however_few_and_of_whichever_class() {
    for n_trained in [30, 300] {
        let schema = read(table(0..n_trained, |_| [1.0; 2])).schema;
        for (first, n_rows) in (1000..1012).zip([1, 2, 12, 300].into_iter().cycle()) {
            for step in [1, 3] {
                let rows = (100 * first..).step_by(step).take(n_rows);
                assert_eq!(warnings(&schema, &table(rows, |_| [1.0; 2])), [""; 0]);
            }
        }
    }
}

#[test]
fn libsvm_indices_that_are_off_by_one_are_told() {
    let text = |first_row: usize, first_index: u64| {
        let row = |row: usize| {
            let is_set = |column: &u64| noise(row, *column) < [0.1, 0.8, 0.4][*column as usize % 3];
            let pairs = (0..12)
                .filter(is_set)
                .map(|column| format!(" {}:1", column + first_index));
            format!("{}{}\n", row % 2, pairs.collect::<String>())
        };
        (first_row..first_row + 200).map(row).collect::<String>()
    };
    let [from_0, from_1] = [0, 1].map(|first| read(text(0, first)).schema);
    assert!(warnings(&from_1, &text(200, 0))[0].contains("one higher"));
    assert!(warnings(&from_0, &text(200, 1))[0].contains("one lower"));
    assert_eq!(warnings(&from_1, &text(200, 1)), [""; 0]);
}
