//! A file as people save it gives the clean file's table.

use al_data::{Decimal, ReadOptions, Remedy};
use ndarray::{Array2, array};

use crate::files::*;

pub const CLEAN: &str =
    "id,length,width,label\n007,5.5,-3.25,Méduse\n008,1234.5,2,Copepod\n009,0.125,7,Méduse\n";

#[test]
fn every_way_of_saving_a_table_gives_the_same_one() {
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let each_line = |change: &dyn Fn(&str) -> String| {
        CLEAN
            .lines()
            .map(|line| change(line) + "\n")
            .collect::<String>()
    };
    let texts = [
        ("clean", CLEAN.to_owned()),
        ("tabs", CLEAN.replace(',', "\t")),
        ("bars", CLEAN.replace(',', "|")),
        (
            "aligned",
            each_line(&|line| format!("  {} ", line.replace(',', "   "))),
        ),
        ("padded", CLEAN.replace(',', ", ")),
        ("decimal commas", european.clone()),
        ("thousands points", european.replace("1234", "1.234")),
        ("thousands commas", CLEAN.replace("1234.5", "\"1,234.5\"")),
        ("CRLF", CLEAN.replace('\n', "\r\n")),
        ("CR", CLEAN.replace('\n', "\r")),
        ("no last line end", CLEAN.trim_end().to_owned()),
        ("byte-order mark", format!("\u{feff}{CLEAN}")),
        (
            "all quoted",
            each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))),
        ),
        (
            "padded and quoted",
            each_line(&|line| format!(" \"{}\" ", line.replace(',', "\" , \""))),
        ),
        ("end of a DOS file", format!("{CLEAN}\x1a")),
        ("separator at the end", CLEAN.replace('\n', ",\n")),
        ("empty rows", CLEAN.replace('\n', "\n\n,,,\n  \n")),
        ("title", format!("Cruise 12, net A\n\n{CLEAN}")),
        (
            "padded title",
            format!("Cruise 12,,,\nRows:,3,,\n,,,\n{CLEAN}"),
        ),
        ("separator line", format!("sep=;\n{european}")),
        ("group names", format!(",Size,,Result\n{CLEAN}")),
        ("NumPy header", format!("# {}", CLEAN.replace(',', " "))),
        (
            "settings",
            lines("[Image]", 1500, |at| format!("Option {at}= a, b; c")) + "[Data]\n" + &european,
        ),
        (
            "long comment",
            lines("# Cast 4", 300, |at| format!("# sensor {at} is on")) + CLEAN,
        ),
        ("units", format!("{header}\n,mm,mm,\n{body}")),
        ("totals", format!("{CLEAN}Total,1240.125,5.75,\n")),
        (
            "pandas index",
            format!(",{header}\n")
                + &body
                    .lines()
                    .enumerate()
                    .map(|(at, line)| format!("{at},{line}\n"))
                    .collect::<String>(),
        ),
        (
            "R row names",
            CLEAN.replacen("id,", "", 1).replace("\n00", "\nr00"),
        ),
        ("decomposed accents", CLEAN.replacen('é', "e\u{301}", 1)),
    ];
    let binaries = [
        ("UTF-16", utf16(&CLEAN.replace(',', "\t"))),
        (
            "JSON Lines",
            each_line(&|line| match line.split(',').collect::<Vec<_>>()[..] {
                ["id", ..] => String::new(),
                [id, a, b, label] => {
                    format!(r#"{{"id":"{id}","length":{a},"width":{b},"label":"{label}"}}"#)
                }
                _ => unreachable!(),
            })
            .into_bytes(),
        ),
        ("gzip", gzip(CLEAN)),
        (
            "zip",
            zip(&[("__MACOSX/._a.csv", "junk"), ("a.csv", CLEAN)]),
        ),
        (
            "xlsx",
            xlsx(&[
                ("Notes", "Read me\nfirst"),
                ("Data", &format!("A title\n\n{CLEAN}")),
            ]),
        ),
    ];
    for (way, bytes) in texts
        .map(|(way, text)| (way, text.into_bytes()))
        .into_iter()
        .chain(binaries)
    {
        let table = try_read(bytes, &ReadOptions::default())
            .unwrap_or_else(|error| panic!("{way}: {error}"));
        assert_eq!(
            table.features,
            array![[5.5, -3.25], [1234.5, 2.0], [0.125, 7.0]],
            "{way}"
        );
        assert_eq!(used(&table), ["length", "width"], "{way}");
        assert_eq!(
            label_names(&table),
            ["Méduse", "Copepod", "Méduse"],
            "{way}"
        );
        assert_eq!(ids(&table).concat().replace('r', ""), "007008009", "{way}");
    }
}

#[test]
fn a_file_of_many_blocks_is_read_in_order_on_any_number_of_threads() {
    let n_rows = 150_000;
    let class = |row| {
        if row + 1 == n_rows {
            "Méduse"
        } else {
            "two\nlines, \"quoted\""
        }
    };
    let row = |row: usize| {
        format!(
            "{}.5,\"{}\",-{}",
            row % 1000,
            class(row).replace('"', "\"\""),
            row % 7
        )
    };
    // The only sign of Windows text is in the last row.
    let path = file(
        lines("a,label,b", n_rows, row)
            .chars()
            .map(|letter| letter as u8)
            .collect::<Vec<_>>(),
    );
    assert_fails(
        al_data::Table::read(&path, &pool()),
        "row 150001, column `label`",
    );
    let expected = Array2::from_shape_fn((n_rows, 2), |(row, column)| {
        [(row % 1000) as f32 + 0.5, -((row % 7) as f32)][column]
    });
    for n_threads in [1, 3] {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(n_threads)
            .build()
            .unwrap();
        let table = threads
            .install(|| al_data::Table::read(&path, &encoded("windows-1252")))
            .unwrap();
        assert!(table.features == expected);
        assert_eq!(table.classes, ["Méduse", "two lines, \"quoted\""]);
    }
}

#[test]
fn quotes_count_only_around_a_whole_cell() {
    for (text, expected) in [
        ("x,label\n1,5\" net\n2,6\" net\n", ["5\" net", "6\" net"]),
        ("x, label\n1, \"a, \"\"b\"\"\"\n2, c\n", ["a, \"b\"", "c"]),
        ("label  x\n\"a b\"  1\n\"\"     2\n", ["a b", ""]),
    ] {
        assert_eq!(label_names(&read(text)), expected, "{text}");
    }
}

fn encoded(name: &str) -> ReadOptions {
    ReadOptions {
        encoding: Some(name.into()),
        ..pool()
    }
}

#[test]
fn a_code_page_is_never_guessed_and_is_remembered_once_given() {
    let russian = b"size \xb5m,label\n1.5,\xf0\xe0\xea\n";
    let error = try_read(russian, &pool()).unwrap_err();
    assert!(error.to_string().contains("row 1"), "{error}");
    assert_eq!(error.remedy(), Some(Remedy::SetEncoding));
    assert_fails(
        try_read(russian, &encoded("cyrillic-ish")),
        "not the name of an encoding",
    );

    let table = try_read(russian, &encoded("cp1251")).unwrap();
    assert_eq!(
        (used(&table), label_names(&table)),
        (vec!["size µm"], vec!["рак"])
    );
    let marked = "\u{feff}size µm,label\n1.5,рак\n".as_bytes();
    for bytes in [russian, marked] {
        assert_eq!(
            table.schema.read(file(bytes), &pool()).unwrap().classes,
            ["рак"]
        );
    }
}

#[test]
fn a_comma_that_could_be_either_mark_needs_the_option() {
    let text = "n;label\n1,200;a\n3,400;b\n";
    assert_fails(
        try_read(text, &pool()),
        "row 2, column `n`: `1,200` could have a decimal comma or a thousands comma",
    );
    for (mark, expected) in [(Decimal::Comma, 1.2), (Decimal::Point, 1200.0)] {
        assert_eq!(
            try_read(
                text,
                &ReadOptions {
                    decimal: Some(mark),
                    ..pool()
                }
            )
            .unwrap()
            .features[[0, 0]],
            expected
        );
    }
}

#[test]
fn headers_of_numbers_or_over_words_are_told_from_data() {
    let wavelengths = (0..12)
        .map(|step| (400 + 10 * step).to_string())
        .collect::<Vec<_>>()
        .join(",");
    for (text, first_column, n_rows) in [
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.9,0.3\n".to_owned(), "0", 2),
        ("400,410,class\n3,1,a\n2,5,b\n".to_owned(), "400", 2),
        (lines(&wavelengths, 3, |_| ["0.5"; 12].join(",")), "400", 3),
        ("0,1,2\n1,0,0\n2,2,1\n".to_owned(), "1", 3),
        (
            lines("cap,smell,edible", 8, |row| {
                format!("{},{},yes", ["x", "b"][row % 2], ["p", "n"][row / 4])
            }),
            "cap",
            8,
        ),
        (
            lines("x,p,yes", 8, |row| {
                format!("{},{},yes", ["x", "b"][row % 2], ["p", "n"][row / 4])
            }),
            "1",
            9,
        ),
    ] {
        let table = try_read(&text, &pool()).unwrap();
        assert_eq!(
            (used(&table)[0], table.features.nrows()),
            (first_column, n_rows),
            "{text}"
        );
    }
}

#[test]
fn libsvm_text_is_made_dense() {
    let table = read("# a comment\n+1 1:0.5 3:-2 \r\n\n-1 qid:4 2:1e2 # why\n1\n");
    assert_eq!(
        table.features,
        array![[0.5, 0.0, -2.0], [0.0, 100.0, 0.0], [0.0, 0.0, 0.0]]
    );
    assert_eq!(label_names(&table), ["1", "-1", "1"]);
    assert_eq!(
        read("a 0:1\nb 1:2\n").features,
        array![[1.0, 0.0], [0.0, 2.0]]
    );
}

#[test]
fn a_numpy_id_is_exact() {
    let options = ReadOptions {
        id: Some("1".into()),
        ..pool()
    };
    let read = |id: i64| {
        let cells = [id, 1, 7, 2].into_iter().flat_map(i64::to_le_bytes);
        try_read(npy("<i8", false, "(2, 2)", cells), &options)
    };
    assert_eq!(read((1 << 53) + 1).unwrap().ids.get(0), "9007199254740993");
}

#[test]
fn numpy_arrays_are_read_in_either_order_and_any_width() {
    let expected = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    for bytes in [
        npy(
            "<f4",
            false,
            "(2, 3)",
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
                .into_iter()
                .flat_map(f32::to_le_bytes),
        ),
        npy(
            ">f8",
            true,
            "(2, 3)",
            [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]
                .into_iter()
                .flat_map(f64::to_be_bytes),
        ),
        npy(
            "<f2",
            false,
            "(2, 3)",
            [0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600]
                .into_iter()
                .flat_map(u16::to_le_bytes),
        ),
        gzip(npy("|u1", false, "(2, 3)", 1..=6)),
    ] {
        assert_eq!(try_read(&bytes, &pool()).unwrap().features, expected);
        assert_eq!(
            try_read(&bytes, &labelled_by("3")).unwrap().classes,
            ["3", "6"]
        );
    }
}

#[test]
fn a_workbook_with_two_tables_needs_the_sheet() {
    let bytes = xlsx(&[("May", CLEAN), ("June", "x,label\n1,a\n2\n")]);
    assert_fails(
        try_read(&bytes, &pool()),
        "several sheets hold data (`May`, `June`)",
    );
    let june = try_read(
        &bytes,
        &ReadOptions {
            sheet: Some("june".into()),
            ..pool()
        },
    )
    .unwrap();
    assert_eq!(label_names(&june), ["a", ""]);
}

#[test]
fn thousands_points_in_a_workbooks_text_are_not_taken_for_decimals() {
    let bytes = xlsx(&[("Data", "a,b,c,label\n5&#44;5,1.200,1.125,x\n")]);
    assert_fails(
        try_read(&bytes, &pool()),
        "row 2: `5,5` and `1.200` are numbers stored as text",
    );
    let options = ReadOptions {
        decimal: Some(Decimal::Comma),
        ..pool()
    };
    assert_eq!(
        try_read(&bytes, &options).unwrap().features,
        array![[5.5, 1200.0, 1.125]]
    );
}

#[test]
fn a_formula_counts_by_its_result_and_is_refused_without_one() {
    let with = |cell: &str| {
        let mut parts = workbook_parts(&[("Data", "x,label\n4,a\n7,b\n")], &[]);
        let sheet = String::from_utf8_lossy(&parts[0].1).replace("<v>7</v>", cell);
        parts[0].1 = sheet.into_bytes();
        try_read(zip(&parts), &pool())
    };
    assert_eq!(
        with("<f>A2*2</f><v>8</v>").unwrap().features,
        array![[4.0], [8.0]]
    );
    assert_fails(
        with("<f>A2*2</f><v/>"),
        "row 3: a formula has no stored result",
    );
}

#[test]
fn a_label_merged_down_a_sheet_belongs_to_each_row() {
    let table = read(zip(&workbook_parts(
        &[("Data", "label,x\na,4\n,2\nb,9\n,1\n")],
        &["A2:A3"],
    )));
    assert_eq!(label_names(&table), ["a", "a", "b", ""]);
}

#[test]
fn a_workbook_that_was_never_calculated_is_refused_and_hidden_cells_are_named() {
    let with = |cells: [&str; 2], settings: &str| {
        let mut parts = workbook_parts(&[("R&amp;D", "x,y,label\n4,1,a\n7,1,b\n")], &[]);
        let edit = |part: &mut (String, Vec<u8>), old: &str, new: &str| {
            part.1 = String::from_utf8_lossy(&part.1)
                .replace(old, new)
                .into_bytes();
        };
        edit(&mut parts[0], "<v>4</v>", cells[0]);
        edit(&mut parts[0], "<v>7</v>", cells[1]);
        edit(
            &mut parts[0],
            r#"<row r="3">"#,
            r#"<row r="3" hidden="true">"#,
        );
        edit(
            &mut parts[0],
            "<sheetData>",
            r#"<cols><col min="1" max="2" hidden="1"/></cols><sheetData>"#,
        );
        edit(&mut parts[2], "</sheets>", &format!("</sheets>{settings}"));
        try_read(zip(&parts), &pool())
    };
    let (zero, two) = ("<f>B2-1</f><v>0</v>", "<f>B2+1</f><v>2</v>");
    let awaits = r#"<calcPr fullCalcOnLoad="true"/>"#;
    assert_fails(
        with([zero, zero], awaits),
        "row 2: a formula has no stored result",
    );
    assert_eq!(
        with([zero, zero], "").unwrap().features.column(0),
        array![0.0, 0.0]
    );
    let table = with([zero, two], awaits).unwrap();
    assert_eq!(table.features.column(0), array![0.0, 2.0]);
    let notes = table.report.to_string();
    assert!(
        notes.contains("1 hidden row") && notes.contains("2 hidden columns"),
        "{notes}"
    );
}
