//! `al features`

use std::path::PathBuf;

use al_data::counted;
use al_model::write_features;
use anyhow::Result;
use serde_json::json;

use crate::args::{ImageArgs, create_output};
use crate::console::Console;

/// Measure a folder of images, and write a table with a row for each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  al features images/ -o features.csv --features shape")]
pub struct Args {
    /// A folder of images, whose sub-folders become labels, or an EcoTaxa export with images
    images: PathBuf,

    /// The CSV to write: id, label and the features
    #[arg(short, long, value_name = "TABLE.csv")]
    output: PathBuf,

    #[command(flatten)]
    input: ImageArgs,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let mut output = create_output(&args.output, &[&args.images])?;
    let (options, show) = (args.input.options(), |stage| console.show(stage));
    let report = write_features(&args.images, &options, &mut output, &show)?;
    output.commit()?;

    report.notes.iter().for_each(|note| console.note(note));
    let (n_rows, n_features) = (report.n_rows, report.n_features);
    console.note(format_args!(
        "wrote {n_features} features of {} to {}",
        counted(n_rows, "image"),
        args.output.display()
    ));
    if console.wants_json() {
        console.print(json!({ "n_rows": n_rows, "n_features": n_features }))?;
    }
    Ok(())
}
