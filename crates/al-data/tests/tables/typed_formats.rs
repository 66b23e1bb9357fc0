//! Parquet and JSON Lines.

use ndarray::array;

use crate::files::*;

#[test]
fn parquet_from_pyarrow_gives_what_was_written_under_each_compression() {
    for codec in ["none", "snappy", "gzip", "zstd", "lz4"] {
        let path = format!(
            "{}/tests/data/typed-{codec}.parquet",
            env!("CARGO_MANIFEST_DIR")
        );
        let table = al_data::Table::read(path, &pool()).unwrap();
        assert_eq!(
            used(&table),
            ["length", "half", "price", "count", "alive", "e_0", "e_1"]
        );
        assert_eq!(
            table.features,
            array![
                [1.5, 0.5, 1.25, 4e9, 1.0, 1.0, 2.0],
                [2.5, 1.5, -0.05, 7.0, 0.0, 3.0, 4.0],
                [3.5, 2.0, 30.0, 9.0, 1.0, 5.0, 6.0]
            ]
        );
        assert_eq!(ids(&table), ["9007199254740993", "2", "3"]);
        assert_eq!(
            (label_names(&table), &table.incomplete_rows),
            (vec!["Méduse", "", "egg"], &vec![1])
        );
        assert!(
            table
                .column("seen")
                .unwrap()
                .cells
                .get(0)
                .starts_with("2024-01-31")
        );
        assert!(
            table
                .report
                .to_string()
                .contains("bytes and uneven lists in `image`, `tags`")
        );
    }
}

#[test]
fn json_lines_may_nest_and_leave_out_keys() {
    let text = r#"{"id": 9007199254740993, "e": [1, 2e0], "size": {"w": 0.5}, "label": "a \"NaN\"", "late": NaN}

{"label": null, "e": [3, 4], "id": 7, "late": 1.5, "size": {"w": 1.5}}
"#;
    let table = read(text);
    assert_eq!(used(&table), ["e_0", "e_1", "size_w", "late"]);
    assert_eq!(
        table.features,
        array![[1.0, 2.0, 0.5, 1.5], [3.0, 4.0, 1.5, 1.5]]
    );
    assert_eq!(
        (&*ids(&table)[0], label_names(&table)),
        ("9007199254740993", vec!["a \"NaN\"", ""])
    );
    assert_fails(
        try_read(text.replace("1.5}}", "1.5}"), &pool()),
        "row 3: JSON Lines needs",
    );
    assert_fails(
        try_read(text.replace("[3,", "[\"3 mm\","), &pool()),
        "row 3, column `e_0`",
    );
}
