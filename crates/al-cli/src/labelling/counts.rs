//! `al counts`

use std::io::Write;
use std::path::{Path, PathBuf};

use al_data::{OutputFile, counted};
use anyhow::{Context, Result};
use serde_json::json;

use super::{ProjectArgs, check_distinct};
use crate::args::{count, create_output};
use crate::console::Console;

/// Write each sample's counts with their intervals, concentrations and biovolumes
#[derive(clap::Args)]
#[command(after_help = "\
`al init PROJECT` takes --volumes and --pixel-um, where the pool lacks them.

Examples:
  al counts cruise.al -o counts.csv
  al counts cruise.al -o groups.csv --level 2 --composition shares.svg --spectrum sizes.svg")]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    /// The table to write
    #[arg(short, long, value_name = "OUT.csv")]
    output: PathBuf,

    /// Roll the classes up to this level of their tree; 1 is the top [default: as labelled]
    #[arg(long, value_name = "N", value_parser = count())]
    level: Option<usize>,

    /// Also plot each sample's composition
    #[arg(long, value_name = "FILE.svg")]
    composition: Option<PathBuf>,

    /// Also plot the size spectrum
    #[arg(long, value_name = "FILE.svg")]
    spectrum: Option<PathBuf>,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    check_distinct([
        Some(&args.output),
        args.composition.as_ref(),
        args.spectrum.as_ref(),
    ])?;
    let mut project = args.project.open(console)?;
    console.show_busy("counting");
    let table = project.counts()?.at_level(args.level);
    let [file, pool] = [project.path(), project.pool_path()].map(Path::to_owned);
    // Comparing an output with the project opens its file, which would release SQLite's locks.
    drop(project);

    let mut plots = Vec::new();
    if let Some(path) = &args.composition {
        plots.push((path, table.composition_svg()?));
    }
    if let Some(path) = &args.spectrum {
        let svg = table.spectrum_svg(None)?;
        plots.push((
            path,
            svg.context("the objects have no areas, so there is no size spectrum")?,
        ));
    }
    let mut outputs = vec![create_output(&args.output, &[&file, &pool])?];
    table.write_csv(&mut outputs[0])?;
    for (path, svg) in plots {
        let mut output = create_output(path, &[&file, &pool])?;
        output.write_all(svg.as_bytes())?;
        outputs.push(output);
    }
    outputs.into_iter().try_for_each(OutputFile::commit)?;

    // The result is the file, which may be stdout itself, so all of this goes to stderr.
    table.notes.iter().for_each(|note| console.note(note));
    table.warnings.iter().for_each(|it| console.warn(it));
    let n_validated = table
        .samples
        .iter()
        .filter(|it| it.n_answered == it.n_objects);
    console.note(format_args!(
        "wrote the counts of {}, {} of them fully validated, to {}",
        counted(table.samples.len(), "sample"),
        n_validated.count(),
        args.output.display()
    ));
    match console.wants_json() {
        true => console.print(json!(table)),
        false => Ok(()),
    }
}
