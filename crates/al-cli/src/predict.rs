//! `al predict`

use std::path::PathBuf;

use al_model::Model;
use anyhow::Result;
use serde_json::json;

use crate::args::{FormatArgs, create_output};
use crate::console::{Console, table};

/// Classify every row of a table, or every image in a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al predict model.json new.csv -o predictions.csv
  al predict model.json cruise-2/ -o predictions.csv")]
pub struct Args {
    /// A file from `al train` or `al export --model`
    model: PathBuf,

    /// A table with the model's columns, in any order, or a folder of images
    data: PathBuf,

    /// The CSV to write: id, prediction, confidence, and each class's probability
    #[arg(short, long, value_name = "OUT.csv")]
    output: PathBuf,

    #[command(flatten)]
    input: FormatArgs,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let mut output = create_output(&args.output, &[&args.model, &args.data])?;
    let model = Model::load(&args.model)?;
    let (options, show) = (args.input.options(), |stage| console.show(stage));
    let report = model.predict_to_csv(&args.data, &options, &mut output, &show)?;
    output.commit()?;

    console.report(&report.reading);
    let n_rows: usize = report.counts.iter().sum();
    if console.wants_json() {
        let json = json!({
            "n_rows": n_rows,
            "classes": model.classes(),
            "counts": report.counts,
            "predict_seconds": report.time.as_secs_f64(),
        });
        return console.print(json);
    }
    // The result is the file, which may be stdout itself.
    let rows = (model.classes().iter().zip(&report.counts))
        .map(|(class, count)| [class.clone(), count.to_string()]);
    console.note(table(["predicted", "rows"], rows));
    console.note(format_args!(
        "wrote {n_rows} rows to {}",
        args.output.display()
    ));
    Ok(())
}
