//! A pool and a sheet go through a real spreadsheet program.

use std::process::Command;

use crate::sandbox::{Sandbox, column};

/// Opens `name` in LibreOffice and saves it as `format`, under the same stem.
fn save_as(sandbox: &Sandbox, name: &str, format: &str) {
    let profile = format!(
        "-env:UserInstallation=file://{}",
        sandbox.path("office").display()
    );
    let mut command = Command::new("soffice");
    command.args([
        &profile,
        "--headless",
        "--convert-to",
        format,
        "--outdir",
        "saved",
        name,
    ]);
    assert!(
        command
            .current_dir(sandbox.path(""))
            .output()
            .unwrap()
            .status
            .success()
    );
    let saved = std::path::Path::new(name).with_extension(format);
    let saved = saved.to_str().unwrap();
    std::fs::rename(sandbox.path("saved").join(saved), sandbox.path(saved)).unwrap();
}

/// Ids with zeros in front, and more digits than a spreadsheet keeps. An `edited` one has a
/// corrected cell, a column that a formula rounds, and its rows upside down.
fn pool(is_edited: bool) -> String {
    let row = |n: usize| {
        let [length, width] = [7919, 104_729].map(|it| (n * n * it % 10_007) as f64 / 137.0);
        match is_edited {
            true if n == 7 => format!("{n:03},99.5,=ROUND({width};2)\n"),
            true => format!("{n:03},{length},=ROUND({width};2)\n"),
            false => format!("{n:03},{length},{width}\n"),
        }
    };
    let rows = (1..=80).map(|n| row(if is_edited { 81 - n } else { n }));
    format!("id,length,width\n{}", String::from_iter(rows))
}

#[test]
fn labels_and_an_open_sheet_survive_a_save_as_csv_and_as_xlsx() {
    for format in ["csv", "xlsx"] {
        let sandbox = Sandbox::new();
        sandbox.write("pool.csv", pool(false));
        sandbox.al("init pool.csv --project p.al");
        let fill_in = |n: usize| {
            let ids = column(&sandbox.al(&format!("next p.al -n {n}")), "id");
            let rows = ids
                .iter()
                .map(|id| format!("{id},c{}\n", id.parse::<usize>().unwrap() % 9));
            sandbox.write(
                "sheet.csv",
                format!("id,label\n{}", String::from_iter(rows)),
            );
        };
        fill_in(60);
        sandbox.al("answer p.al sheet.csv");
        fill_in(10);

        sandbox.write("pool.csv", pool(true));
        save_as(&sandbox, "pool.csv", format);
        save_as(&sandbox, "sheet.csv", format);
        assert_eq!(
            sandbox.json(&format!("init pool.{format} --project p.al"))["n_labelled"],
            60
        );
        assert_eq!(
            sandbox.json(&format!("answer p.al sheet.{format}"))["n_new"],
            10
        );
        let labels = sandbox.labels();
        assert_eq!(labels.len(), 70);
        for (id, class) in labels {
            assert!(!id.starts_with('0'), "the save has changed nothing");
            assert_eq!(class, format!("c{}", id.parse::<usize>().unwrap() % 9));
        }
    }
}
