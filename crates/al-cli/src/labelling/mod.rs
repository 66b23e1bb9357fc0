//! The commands of a labelling project.

mod counts;
mod export;
mod sheets;
mod start;
mod status;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use al_label::{Project, Remedy};
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;

use crate::args::count;
use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {
    Label(start::LabelArgs),
    Init(start::InitArgs),

    Next(sheets::NextArgs),

    /// Print the labels that may be wrong, as CSV to fill in
    #[command(after_help = "\
Fill in a label to correct or confirm it, and give the sheet to `al answer`.

Example:
  al review cruise.al > doubts.csv")]
    Review {
        #[command(flatten)]
        project: ProjectArgs,
        /// At most this many [default: all]
        #[arg(short, value_parser = count())]
        n: Option<usize>,
    },

    /// Record the labels in a table
    #[command(after_help = "\
An empty label leaves its object open, and the label (skip) passes over it for good.
If anything in the table is wrong, none of it is taken.

Example:
  al answer cruise.al sheet.csv")]
    Answer {
        #[command(flatten)]
        project: ProjectArgs,
        /// A table with the columns id and label
        #[arg(value_name = "ANSWERS.csv")]
        answers: PathBuf,
        /// The table's encoding, such as windows-1252 [default: UTF-8]
        #[arg(long, value_name = "NAME")]
        encoding: Option<String>,
    },

    /// Take back your latest answers, import or change to the classes
    #[command(after_help = "Example:\n  al undo cruise.al")]
    Undo(ProjectArgs),

    /// Bring back what you undid last
    #[command(after_help = "Example:\n  al redo cruise.al")]
    Redo(ProjectArgs),

    /// Rename a class of a project, or merge it into another
    #[command(after_help = "Example:\n  al rename cruise.al copepd copepod")]
    Rename {
        #[command(flatten)]
        project: ProjectArgs,
        /// The class
        class: String,
        /// Its new name; if another class has that name, the two are merged
        name: String,
    },

    /// Print a project's tree of classes, or add to it
    #[command(after_help = "\
What it prints is a list for --classes.

Examples:
  al classes cruise.al
  al classes cruise.al --add 'Copepoda>Calanoida'")]
    Classes {
        #[command(flatten)]
        project: ProjectArgs,
        /// Add a class, or move one: PARENT>CLASS puts it under a parent, and CLASS at the top
        #[arg(long, value_name = "LINEAGE")]
        add: Vec<String>,
    },

    /// Show accuracy, abundances, and whether to stop labelling
    #[command(after_help = "Example:\n  al status cruise.al")]
    Status(ProjectArgs),

    Counts(counts::Args),
    Export(export::Args),
}

/// An existing project, and who is working on it.
#[derive(clap::Args)]
pub struct ProjectArgs {
    /// The project
    file: PathBuf,

    #[command(flatten)]
    author: AuthorArgs,
}

#[derive(clap::Args)]
struct AuthorArgs {
    /// Whose answers and undo these are [default: the login name]
    #[arg(long = "as", value_name = "NAME", id = "author")]
    name: Option<String>,
}

pub fn run(command: Command, seed: u64, console: &Console) -> Result<()> {
    dispatch(command, seed, console).map_err(|error| {
        match error.downcast_ref().and_then(al_label::Error::remedy) {
            Some(remedy) => anyhow!("{error}; {}", words(remedy)),
            None => error,
        }
    })
}

fn dispatch(command: Command, seed: u64, console: &Console) -> Result<()> {
    match command {
        Command::Label(args) => start::label(args, seed, console),
        Command::Init(args) => start::init(args, seed, console),
        Command::Next(args) => sheets::next(args, console),
        Command::Review { project, n } => {
            sheets::review(project.open(console)?, n.unwrap_or(usize::MAX), console)
        }
        Command::Answer {
            project,
            answers,
            encoding,
        } => sheets::answer(project.open(console)?, &answers, encoding, console),
        Command::Undo(project) => {
            let mut project = project.open(console)?;
            let undone = project.undo()?;
            let json = json!({ "undone": undone, "n_labelled": project.n_labelled() });
            console.result(json, format_args!("undid {undone}; {}", progress(&project)))
        }
        Command::Redo(project) => {
            let mut project = project.open(console)?;
            let redone = project.redo()?;
            let json = json!({ "redone": redone, "n_labelled": project.n_labelled() });
            console.result(json, format_args!("redid {redone}; {}", progress(&project)))
        }
        Command::Rename {
            project,
            class,
            name,
        } => {
            project.open(console)?.rename_class(&class, &name)?;
            let json = json!({ "class": class, "name": name });
            console.result(json, format_args!("{class} is now {name}"))
        }
        Command::Classes { project, add } => {
            let mut project = project.open(console)?;
            add.iter().try_for_each(|it| project.place_class(it))?;
            let lineages = project.lineages();
            let lines = Vec::from_iter(lineages.iter().map(|it| it.join(">")));
            console.result(json!({ "lineages": lineages }), lines.join("\n"))
        }
        Command::Counts(args) => counts::run(args, console),
        Command::Status(project) => status::run(project.open(console)?, console),
        Command::Export(args) => export::run(args, console),
    }
}

fn words(remedy: Remedy) -> String {
    match remedy {
        Remedy::CreateProject => "`al init` or `al label` creates one".into(),
        Remedy::LocatePool(project) => format!(
            "say where it is with `al init POOL --project {}`",
            project.display()
        ),
        Remedy::SetEncoding(project) => format!(
            "or name its encoding once, as in `al init {} --encoding windows-1252`",
            project.display()
        ),
        Remedy::AcceptChanges => "restore it, or run `al init` on it with --accept-changes, which \
            keeps each label with its content if that has moved, and otherwise with its id"
            .into(),
        Remedy::NewSheet => {
            "put the pool back in its old order to hand in this sheet, or get a new one from \
            `al next`"
                .into()
        }
        Remedy::AddClass => "correct it, or add it with `al classes --add`".into(),
        Remedy::ListClasses => "`al status` lists them".into(),
    }
}

impl ProjectArgs {
    /// Opens the project, or the one that `al label` made beside the pool of that name.
    fn open(&self, console: &Console) -> Result<Project> {
        let (file, author) = (project_of(&self.file), &self.author.name);
        let project = Project::open_as(file, author.as_deref(), &|it| console.show(it))?;
        tell_of_opening(&project, console);
        Ok(project)
    }
}

/// The project that is beside the pool at `path`, if there is one, and otherwise `path`.
fn project_of(path: &Path) -> PathBuf {
    let of_pool = beside(path).ok();
    let of_pool = of_pool.filter(|it| Project::is_at(it) && !Project::is_at(path));
    of_pool.unwrap_or_else(|| path.to_owned())
}

fn tell_of_opening(project: &Project, console: &Console) {
    project.notes().iter().for_each(|note| console.note(note));
    project.warnings().iter().for_each(|it| console.warn(it));
    console.hint(project.hint());
}

/// The project is found from the pool alone, whichever folder the command is run in.
fn beside(pool: &Path) -> Result<PathBuf> {
    let named = match pool.file_name() {
        Some(_) => pool.to_owned(),
        None => pool
            .canonicalize()
            .with_context(|| pool.display().to_string())?,
    };
    let mut name = named.file_name().unwrap_or("pool".as_ref()).to_owned();
    name.push(".al");
    Ok(named.with_file_name(name))
}

fn check_distinct(outputs: [Option<&PathBuf>; 3]) -> Result<()> {
    let mut seen = HashSet::new();
    for path in outputs.into_iter().flatten() {
        let is_new = seen.insert(std::path::absolute(path).ok());
        ensure!(
            is_new,
            "{} is named twice, but the outputs need a file each",
            path.display()
        );
    }
    Ok(())
}

fn progress(project: &Project) -> String {
    format!("{} of {} labelled", project.n_labelled(), project.n_rows())
}
