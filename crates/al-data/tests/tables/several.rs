//! Several files as one table.

use al_data::{Label, ReadOptions, Table};
use ndarray::array;

use crate::files::*;

#[test]
fn tables_with_the_same_columns_are_one_pool_whose_samples_are_the_files() {
    let files = [
        ("june.xlsx", xlsx(&[("Data", "Width,ID,label\n3.5,1,b\n")])),
        ("may/a.csv.gz", gzip("id;width;label\n1;1,5;a\n2;2,5;\n")),
        ("readme.md", b"notes".to_vec()),
    ];
    let folder = folder(&files);
    for table in [
        read(zip(&files)),
        Table::read(folder.path(), &pool()).unwrap(),
    ] {
        assert_eq!(table.features, array![[3.5], [1.5], [2.5]]);
        assert_eq!(ids(&table), ["june_1", "may/a_1", "may/a_2"]);
        assert_eq!(sample_names(&table), ["june", "may/a", "may/a"]);
        assert!(
            table
                .report
                .to_string()
                .contains("1 other file: `readme.md`")
        );
    }
}

#[test]
fn more_files_than_can_be_open_are_read_in_order_and_a_fault_names_its_own() {
    let mut files =
        Vec::from_iter((0..150).map(|at| (format!("{at:03}.csv"), format!("x,label\n{at}.5,a\n"))));
    let table = Table::read(folder(&files).path(), &pool()).unwrap();
    assert!((table.features.iter().zip(0..)).all(|(&x, at)| x == at as f32 + 0.5));

    files[140].1 += "inf,a\n";
    assert_fails(
        Table::read(folder(&files).path(), &pool()),
        "140.csv, row 3, column `x`",
    );
    files[3].1 = "x,y,label\n1,2,a\n".into();
    assert_fails(
        try_read(zip(&files), &pool()),
        "003.csv: tables are read as one only if",
    );
}

#[test]
fn labels_may_be_a_second_array() {
    let matrix = npy("|u1", false, "(2, 2)", [1, 5, 9, 2]);
    let words = npy("<U2", false, "(2,)", *b"a\0\0\0b\0\0\0c\0\0\0\0\0\0\0");
    let with_labels = |labels: &[u8]| {
        let labels = file(labels);
        let options = ReadOptions {
            label: Label::File(labels.to_path_buf()),
            ..pool()
        };
        try_read(&matrix, &options)
    };
    let ids_array = npy("|u1", false, "(2,)", [70, 71]);
    let npz = read(zip(&[
        ("X.npy", &matrix),
        ("y.npy", &words),
        ("ids.npy", &ids_array),
    ]));
    assert_eq!(ids(&npz), ["70", "71"]);
    for table in [with_labels(&words).unwrap(), npz] {
        assert_eq!(label_names(&table), ["ab", "c"]);
        let new = table.schema.read(file(&matrix), &pool()).unwrap();
        assert_eq!(new.features, array![[1.0, 5.0], [9.0, 2.0]]);
    }
    assert_fails(
        with_labels(&npy("|u1", false, "(3,)", 0..3)),
        "one is needed for each of 2 rows",
    );

    let split = zip(&[
        ("x_train.npy", &matrix),
        ("x_test.npy", &matrix),
        ("y_train.npy", &words),
    ]);
    assert_fails(
        try_read(&split, &pool()),
        "it holds `x_test`, `x_train`, `y_train`",
    );
    let options = ReadOptions {
        sheet: Some("x_train".into()),
        ..pool()
    };
    assert_eq!(try_read(&split, &options).unwrap().classes, ["ab", "c"]);
    let options = ReadOptions {
        sheet: Some("x_test".into()),
        ..pool()
    };
    assert!(
        try_read(&split, &options).unwrap().classes.is_empty(),
        "those labels are another matrix's"
    );
}
