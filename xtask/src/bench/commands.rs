//! Each command of `al` as a whole process, with its default options.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};

use super::cases::Case;
use super::command::build_al;
use super::timing::ms;
use crate::markdown::Markdown;

/// Rows, and the labels that the project gets.
const SIZES: [[usize; 2]; 2] = [[600, 100], [200_000, 2000]];
const N_FEATURES: usize = 40;
const N_CLASSES: usize = 8;

/// In the order in which they run, since later ones need the files of earlier ones.
const COMMANDS: [&str; 12] = [
    "train table.csv -o model.json",
    "predict model.json table.csv -o classes.csv",
    "simulate table.csv -o run",
    "merge run -o merged",
    "select table.csv -n 50",
    "cluster table.csv -k 8",
    "init table.csv --project project.al --ignore-labels",
    "answer project.al answers.csv",
    "next project.al",
    "status project.al",
    "export project.al -o export.csv",
    "undo project.al",
];

pub fn all(report: &mut Markdown) -> anyhow::Result<()> {
    let al = build_al()?;
    let mut rows = COMMANDS.map(|command| vec![format!("`al {command}`")]);
    for [n_rows, n_labels] in SIZES {
        for (row, seconds) in rows.iter_mut().zip(time_each(&al, n_rows, n_labels)?) {
            row.push(ms(seconds));
        }
    }
    report.block(format!(
        "Times in ms, of one run each, on {N_FEATURES} features in {N_CLASSES} overlapping Gaussian classes."
    ));
    let sizes = SIZES.map(|[n_rows, n_labels]| format!("{n_rows} rows, {n_labels} labels"));
    report.table_with_corner("Command", sizes, rows);
    Ok(())
}

fn time_each(al: &Path, n_rows: usize, n_labels: usize) -> anyhow::Result<Vec<f64>> {
    let folder = tempfile::tempdir()?;
    let case = Case::gaussians("", n_rows, N_FEATURES, N_CLASSES, 0.5);
    std::fs::write(folder.path().join("table.csv"), case.to_csv()?)?;
    let mut answers = String::from("id,label\n");
    for (id, class) in (1..=n_labels).zip(&case.classes) {
        writeln!(answers, "{id},{class}")?;
    }
    std::fs::write(folder.path().join("answers.csv"), answers)?;

    let time = |arguments: &&str| {
        eprintln!("commands: al {arguments}");
        let mut command = Command::new(al);
        command
            .args(arguments.split(' '))
            .current_dir(folder.path());
        let start = Instant::now();
        let output = command.output().context("cannot start al")?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(start.elapsed().as_secs_f64())
    };
    COMMANDS.iter().map(time).collect()
}
