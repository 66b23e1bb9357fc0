//! `al features`

use std::path::PathBuf;

use al_data::{Label, counted};
use al_model::{Model, write_features};
use anyhow::Result;
use serde_json::json;

use crate::args::{SourceArgs, create_output};
use crate::console::Console;

/// Measure a folder of images, and write a table with a row for each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  al features images/ -o features.csv --features shape")]
pub struct Args {
    /// A folder of images, or an EcoTaxa export with images
    images: PathBuf,

    /// The CSV to write: id, label, any sample, and the features
    #[arg(short, long, value_name = "TABLE.csv")]
    output: PathBuf,

    /// Measure the features that this model was trained on, even by an earlier release
    #[arg(long, value_name = "MODEL")]
    like: Option<PathBuf>,

    /// `folder`, if the sub-folders are classes whatever their names
    #[arg(long, value_name = "folder", help_heading = "Input")]
    label: Option<String>,

    #[command(flatten)]
    input: SourceArgs,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let inputs = Vec::from_iter([&*args.images].into_iter().chain(args.like.as_deref()));
    let mut output = create_output(&args.output, &inputs)?;
    let (mut options, show) = (args.input.options(), |stage| console.show(stage));
    options.table.label = args.label.map_or(Label::Find, Label::Column);
    let report = match args.like.map(Model::load).transpose()? {
        Some(model) => model.write_features(&args.images, &options, &mut output, &show)?,
        None => write_features(&args.images, &options, &mut output, &show)?,
    };
    output.commit()?;

    report.notes.iter().for_each(|note| console.note(note));
    console.hint(report.hint);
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
