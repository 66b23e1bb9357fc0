//! `al export`

use std::path::{Path, PathBuf};

use al_model::Progress;
use anyhow::{Result, ensure};
use serde_json::json;

use crate::args::create_output;
use crate::console::Console;

/// Write every object's class: its label if it has one, and otherwise the model's
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al export cruise.al -o classes.csv --model model.json
  al export cruise.al -o ecotaxa_classes.tsv --format ecotaxa")]
pub struct Args {
    /// The project
    file: PathBuf,

    /// The table to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The kind of table [default: ecotaxa for a name like ecotaxa*.tsv, and otherwise csv]
    #[arg(long)]
    format: Option<Format>,

    /// Also write the model, for `al predict`
    #[arg(long)]
    model: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// id, prediction, confidence, each class's probability, and source
    Csv,
    /// A table that EcoTaxa imports
    Ecotaxa,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let name = args
        .output
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let is_ecotaxa_name = al_data::is_ecotaxa_name(&name);
    let format = args.format.unwrap_or(if is_ecotaxa_name {
        Format::Ecotaxa
    } else {
        Format::Csv
    });
    let absolute = |path: &Path| std::path::absolute(path).ok();
    ensure!(
        args.model.as_deref().and_then(absolute) != absolute(&args.output),
        "the table and the model need a file each"
    );

    let mut project = super::open(&args.file, console)?;
    let create = |path| create_output(path, &[project.path(), project.pool_path()]);
    let mut output = create(&args.output)?;
    let mut model_output = args.model.as_deref().map(create).transpose()?;
    console.show(Progress::Fitting);
    let export = project.export()?;
    if let Some(model_output) = &mut model_output {
        export.model()?.write(model_output)?;
    }
    let written = match format {
        Format::Csv => export.write_csv(&mut output)?,
        Format::Ecotaxa => export.write_ecotaxa(&mut output)?,
    };
    output.commit()?;
    model_output.map(al_data::OutputFile::commit).transpose()?;

    if format == Format::Ecotaxa && !is_ecotaxa_name {
        console
            .note("before importing it, give the file a lower-case name like ecotaxa_classes.tsv");
    }
    let n_written = written.n_labelled + written.n_predicted + written.n_validated_before;
    let remarks = [
        (
            written.n_validated_before,
            "left out, having come in validated",
        ),
        (
            written.n_corrections_left_out,
            "of those with another class now, to be changed in EcoTaxa",
        ),
        (
            project.n_rows() - n_written,
            "without a class, since a model needs labels of two",
        ),
    ];
    for (n, remark) in remarks.into_iter().filter(|&(n, _)| n > 0) {
        console.note(format_args!("{n} {remark}"));
    }
    if console.wants_json() {
        return console.result(json!(written), "");
    }
    // The result is the file, which may be stdout itself.
    let (n_labelled, n_predicted, path) = (
        written.n_labelled,
        written.n_predicted,
        args.output.display(),
    );
    console.note(format_args!(
        "wrote {n_labelled} labels and {n_predicted} predictions to {path}"
    ));
    Ok(())
}
