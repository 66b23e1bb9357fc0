//! `al label` and `al init`

use std::path::{Path, PathBuf};

use al_data::Label;
use al_label::{Changes, Project, ProjectOptions, Server};
use anyhow::Result;
use serde_json::json;

use super::{AuthorArgs, beside, progress, project_of, tell_of_opening};
use crate::args::{DataArgs, positive};
use crate::console::Console;

/// Label on a web page, in a new project or where you left off
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al label images/
  al label ecotaxa_export.zip --project cruise.al
  al label cruise.al")]
pub struct LabelArgs {
    /// A folder of images, a table or an EcoTaxa export; or a project, to resume it
    pool: PathBuf,

    /// The port on 127.0.0.1; 0 is any that is free [default: 8765 if it is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    #[command(flatten)]
    setup: SetupArgs,
}

/// Create a labelling project, or change one: where its pool is, its classes or its volumes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al init images/ --project cruise.al
  al init particles.csv --project particles.al --label species
  al init raw/ --project 2026.al --from 2025.al --classes classes.txt
  al init cruise.al --volumes volumes.csv --pixel-um 0.36")]
pub struct InitArgs {
    /// A folder of images, a table or an EcoTaxa export
    pool: PathBuf,

    #[command(flatten)]
    setup: SetupArgs,
}

#[derive(clap::Args)]
struct SetupArgs {
    /// The project [default: POOL.al, beside the pool]
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,

    /// The share of the questions that are drawn at random, to estimate from [default: 0.2]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    audit: Option<f64>,

    /// Start from nothing, although the pool has labels
    #[arg(long)]
    ignore_labels: bool,

    /// The columns to show for each object [default: all that fit]
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    show: Vec<String>,

    /// The column with the path of each object's image
    #[arg(long, value_name = "COL")]
    image: Option<String>,

    /// The classes, one on each line, as CLASS or PARENT>CLASS; any other answer is then an error
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,

    /// An earlier project or model, whose labels teach the model and count nowhere
    #[arg(long, value_name = "PROJECT|MODEL")]
    from: Option<PathBuf>,

    /// A table with the columns sample and volume_ml: the water that was imaged [default: the pool's]
    #[arg(long, value_name = "FILE")]
    volumes: Option<PathBuf>,

    /// The side of a pixel, in micrometres [default: the pool's]
    #[arg(long, value_name = "X", value_parser = positive)]
    pixel_um: Option<f64>,

    /// Go on although it is unclear which row is which object; labels follow content that has moved
    #[arg(long)]
    accept_changes: bool,

    #[command(flatten)]
    author: AuthorArgs,

    #[command(flatten)]
    data: DataArgs,
}

pub fn label(args: LabelArgs, seed: u64, console: &Console) -> Result<()> {
    let (file, mut options) = args.setup.resolve(&args.pool, seed)?;
    options.data.table.keeps_numbers_as_typed = true;
    let project = open(&file, &args.pool, &options, console)?;
    console.note(format_args!(
        "{}: {}",
        project.path().display(),
        progress(&project)
    ));
    let server = Server::bind(project, args.port)?;
    let url = server.url();
    console.result(json!({ "url": url }), format_args!("open {url}"))?;
    console.note("every answer is saved as it is given; press Ctrl+C to stop");
    Ok(server.run()?)
}

pub fn init(args: InitArgs, seed: u64, console: &Console) -> Result<()> {
    let (file, options) = args.setup.resolve(&args.pool, seed)?;
    let project = open(&file, &args.pool, &options, console)?;
    let json = json!({ "n_rows": project.n_rows(), "n_labelled": project.n_labelled() });
    console.result(
        json,
        format_args!("{}: {}", project.path().display(), progress(&project)),
    )
}

impl SetupArgs {
    /// The project's file, and its options.
    fn resolve(self, pool: &Path, seed: u64) -> Result<(PathBuf, ProjectOptions)> {
        let file = match self.project {
            Some(file) => file,
            None if Project::is_at(pool) => pool.to_owned(),
            None => beside(pool)?,
        };
        let options = ProjectOptions {
            data: self.data.options(Label::IfPresent),
            ignore_labels: self.ignore_labels,
            audit_share: self.audit,
            seed,
            show: self.show,
            image: self.image,
            classes: self.classes,
            from: self.from.as_deref().map(project_of),
            volumes: self.volumes,
            pixel_um: self.pixel_um,
            author: self.author.name,
            changes: match self.accept_changes {
                true => Changes::Accept,
                false => Changes::Refuse,
            },
        };
        Ok((file, options))
    }
}

fn open(file: &Path, pool: &Path, options: &ProjectOptions, console: &Console) -> Result<Project> {
    let project = Project::init(file, pool, options, &|progress| console.show(progress))?;
    tell_of_opening(&project, console);
    Ok(project)
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text
        .parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("it must be a number from 0 to 1")
}
