//! `al export`

use std::path::{Path, PathBuf};

use al_data::counted;
use al_label::Written;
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
    let name = args.output.file_name().unwrap_or_default();
    let is_ecotaxa_name = al_data::is_ecotaxa_name(&name.to_string_lossy());
    let format = match args.format {
        Some(format) => format,
        None if is_ecotaxa_name => Format::Ecotaxa,
        None => Format::Csv,
    };
    let absolute = |path: &Path| std::path::absolute(path).ok();
    ensure!(
        args.model.as_deref().and_then(absolute) != absolute(&args.output),
        "the table and the model need a file each"
    );

    let mut project = super::open(&args.file, console)?;
    console.show_busy("classifying");
    let export = project.export()?;
    let [file, pool] = [project.path(), project.pool_path()].map(Path::to_owned);
    let n_rows = project.n_rows();
    // Comparing an output with the project opens its file, which would release SQLite's locks.
    drop(project);

    let create = |path| create_output(path, &[&file, &pool]);
    let mut output = create(&args.output)?;
    let mut model_output = args.model.as_deref().map(create).transpose()?;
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
        let name = "a lower-case name like ecotaxa_classes.tsv";
        console.note(format_args!("before importing it, give the file {name}"));
    }
    report(written, n_rows, &args.output, console)
}

fn report(written: Written, n_rows: usize, path: &Path, console: &Console) -> Result<()> {
    let Written {
        n_labelled,
        n_predicted,
        ..
    } = written;
    let n_without_class = n_rows - n_labelled - n_predicted - written.n_validated_before;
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
            n_without_class,
            "without a class, since a model needs labels of two",
        ),
    ];
    for (n, remark) in remarks.into_iter().filter(|&(n, _)| n > 0) {
        console.note(format_args!("{n} {remark}"));
    }
    if console.wants_json() {
        return console.print(json!(written));
    }
    // The result is the file, which may be stdout itself.
    console.note(format_args!(
        "wrote {} and {} to {}",
        counted(n_labelled, "label"),
        counted(n_predicted, "prediction"),
        path.display()
    ));
    Ok(())
}
