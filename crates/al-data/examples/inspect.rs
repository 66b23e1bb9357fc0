//! Shows what `al-data` makes of a table.
//!
//! `cargo run --release -p al-data --example inspect -- FILE [--label COLUMN] [--rows | --batches]`
//!
//! The report and the time go to stderr. `--rows` prints the ids, labels and features as CSV, and
//! `--batches` times reading the file again as prediction would.

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use al_data::{CsvWriter, Label, ReadOptions, Table};

fn main() -> ExitCode {
    inspect().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn inspect() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let path = arguments.first().ok_or("name a table")?;
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let label = arguments
        .iter()
        .skip_while(|argument| *argument != "--label")
        .nth(1);
    let options = ReadOptions {
        label: label.cloned().map_or(Label::IfPresent, Label::Column),
        ..ReadOptions::default()
    };

    let start = Instant::now();
    let table = Table::read(path, &options)?;
    let (n_rows, n_features) = table.features.dim();
    eprintln!(
        "{n_rows} rows, {n_features} features, {} classes in {:.3?}\n{}",
        table.classes.len(),
        start.elapsed(),
        table.report
    );

    if has("--batches") {
        let start = Instant::now();
        let n_batches = table
            .schema
            .batches(path, &options)?
            .try_fold(0, |count, batch| batch.map(|_| count + 1))?;
        eprintln!("{n_batches} batches in {:.3?}", start.elapsed());
    }
    if has("--rows") {
        let header = ["id".to_owned(), "label".to_owned()]
            .into_iter()
            .chain(table.schema.feature_names());
        let mut csv = CsvWriter::new(std::io::stdout().lock(), header)?;
        csv.write_rows(n_rows, |at, row| {
            let label = table.labels[at].map_or("", |class| &table.classes[class]);
            row.text(table.ids.get(at))
                .text(label)
                .numbers(table.features.row(at))
        })?;
        drop(csv.finish()?);
    }
    Ok(())
}
