//! `al export`

use std::path::{Path, PathBuf};

use al_data::{OutputFile, counted, is_ecotaxa_name};
use al_label::Written;
use anyhow::Result;
use serde_json::json;

use super::{ProjectArgs, check_distinct};
use crate::args::create_output;
use crate::console::Console;

/// Write every object's class: its label if it has one, and otherwise the model's
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al export cruise.al -o classes.csv --model model.json
  al export cruise.al -o ecotaxa_labels.tsv --predictions ecotaxa_predictions.tsv")]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    /// The table to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The kind of table [default: ecotaxa for a name like ecotaxa*.tsv, and otherwise csv]
    #[arg(long)]
    format: Option<Format>,

    /// Also write the model's classes for EcoTaxa, for the objects that no person has marked
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,

    /// Also write the model, for `al predict`
    #[arg(long)]
    model: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// id, prediction, confidence, each class's probability, and source
    Csv,
    /// The labels, as a table that EcoTaxa imports
    Ecotaxa,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let format = match args.format {
        Some(format) => format,
        None if is_ecotaxa_name(&file_name(&args.output).to_lowercase()) => Format::Ecotaxa,
        None => Format::Csv,
    };
    check_distinct([
        Some(&args.output),
        args.predictions.as_ref(),
        args.model.as_ref(),
    ])?;

    let mut project = args.project.open(console)?;
    console.show_busy("classifying");
    let export = project.export()?;
    if !export.converged() {
        console.warn("the fit stopped before it converged, so the predictions may be poor");
    }
    let [file, pool] = [project.path(), project.pool_path()].map(Path::to_owned);
    // Comparing an output with the project opens its file, which would release SQLite's locks.
    drop(project);

    let create = |path| create_output(path, &[&file, &pool]);
    let mut output = create(&args.output)?;
    let mut model_output = args.model.as_deref().map(create).transpose()?;
    let mut predictions_output = args.predictions.as_deref().map(create).transpose()?;
    if let Some(model_output) = &mut model_output {
        export.model()?.write(model_output)?;
    }
    let mut written = match format {
        Format::Csv => export.write_csv(&mut output)?,
        Format::Ecotaxa => export.write_ecotaxa(&mut output)?,
    };
    let predicted = predictions_output.as_mut();
    let predicted = (predicted.map(|it| export.write_ecotaxa_predictions(it))).transpose()?;
    let mut outputs = [output]
        .into_iter()
        .chain(predictions_output)
        .chain(model_output);
    outputs.try_for_each(OutputFile::commit)?;

    report(written, &args.output, format, console);
    if let (Some(predicted), Some(path)) = (predicted, &args.predictions) {
        report(predicted, path, Format::Ecotaxa, console);
        written.n_predicted = written.n_predicted.max(predicted.n_predicted);
    } else if format == Format::Ecotaxa {
        console
            .note("the model's classes are not in it; --predictions writes them to another file");
    }
    if format == Format::Ecotaxa || predicted.is_some() {
        console.note("for objects that EcoTaxa has, import as an update with classifications");
    }
    match console.wants_json() {
        true => console.print(json!(written)),
        false => Ok(()),
    }
}

/// The result is the file, which may be stdout itself, so all of this goes to stderr.
fn report(written: Written, path: &Path, format: Format, console: &Console) {
    let remarks = [
        (
            written.n_validated_before,
            "left out, having come in validated",
        ),
        (
            written.n_corrections_left_out,
            "of those skipped since, to be changed in EcoTaxa",
        ),
        (
            written.n_corrections,
            "with another class than the one validated in EcoTaxa",
        ),
        (
            written.n_without_class,
            "without a class, since a model needs labels of two",
        ),
    ];
    for (n, remark) in remarks.into_iter().filter(|&(n, _)| n > 0) {
        console.note(format_args!("{n} {remark}"));
    }
    console.note(format_args!(
        "wrote {} and {} to {}",
        counted(written.n_labelled, "label"),
        counted(written.n_predicted, "prediction"),
        path.display()
    ));
    if format == Format::Ecotaxa && !is_ecotaxa_name(&file_name(path)) {
        console.warn("EcoTaxa passes over this file until it is named like ecotaxa*.tsv");
    }
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
