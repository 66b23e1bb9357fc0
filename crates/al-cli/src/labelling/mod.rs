//! The commands of a labelling project.

mod export;
mod start;
mod status;

use std::path::{Path, PathBuf};

use al_data::CsvWriter;
use al_label::Project;
use anyhow::{Context, Result};
use serde_json::json;

use crate::args::count;
use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {
    Label(start::LabelArgs),
    Init(start::InitArgs),

    /// Print the objects to label next, as CSV to fill in
    #[command(after_help = "\
Objects that were asked for earlier and are still open come first.

Example:
  al next cruise.al -n 50 > sheet.csv")]
    Next {
        /// The project
        file: PathBuf,
        /// How many objects
        #[arg(short, value_parser = count(), default_value_t = 20)]
        n: usize,
    },

    /// Record the labels in a table
    #[command(after_help = "\
An empty label leaves its object open, and the label (skip) passes over it for good.
If anything in the table is wrong, none of it is taken.

Example:
  al answer cruise.al sheet.csv")]
    Answer {
        /// The project
        file: PathBuf,
        /// A table with the columns id and label
        #[arg(value_name = "ANSWERS.csv")]
        answers: PathBuf,
    },

    /// Take back the latest answers, or the latest change to the classes
    #[command(after_help = "Example:\n  al undo cruise.al")]
    Undo {
        /// The project
        file: PathBuf,
    },

    /// Rename a class of a project, or merge it into another
    #[command(after_help = "Example:\n  al rename cruise.al copepd copepod")]
    Rename {
        /// The project
        file: PathBuf,
        /// The class
        class: String,
        /// Its new name; if another class has that name, the two are merged
        name: String,
    },

    /// Show accuracy, abundances, and whether to stop labelling
    #[command(after_help = "Example:\n  al status cruise.al")]
    Status {
        /// The project
        file: PathBuf,
    },

    Export(export::Args),
}

pub fn run(command: Command, seed: u64, console: &Console) -> Result<()> {
    match command {
        Command::Label(args) => start::label(args, seed, console),
        Command::Init(args) => start::init(args, seed, console),
        Command::Next { file, n } => next(open(&file, console)?, n, console),
        Command::Answer { file, answers } => answer(open(&file, console)?, &answers, console),
        Command::Undo { file } => {
            let mut project = open(&file, console)?;
            let undone = project.undo()?;
            let json = json!({ "undone": undone, "n_labelled": project.n_labelled() });
            console.result(json, format_args!("undid {undone}; {}", progress(&project)))
        }
        Command::Rename { file, class, name } => {
            open(&file, console)?.rename_class(&class, &name)?;
            let json = json!({ "class": class, "name": name });
            console.result(json, format_args!("{class} is now {name}"))
        }
        Command::Status { file } => status::run(open(&file, console)?, console),
        Command::Export(args) => export::run(args, console),
    }
}

/// Opens the project `file`, or the one that `al label` made beside the pool of that name.
fn open(file: &Path, console: &Console) -> Result<Project> {
    let of_pool = beside(file).ok();
    let of_pool = of_pool.filter(|project| Project::is_at(project) && !Project::is_at(file));
    let file = of_pool.as_deref().unwrap_or(file);
    let project = Project::open(file, &|progress| console.show(progress))?;
    project.notes().iter().for_each(|note| console.note(note));
    Ok(project)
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

fn progress(project: &Project) -> String {
    format!("{} of {} labelled", project.n_labelled(), project.n_rows())
}

fn next(mut project: Project, n: usize, console: &Console) -> Result<()> {
    console.show_busy("choosing");
    let questions = project.next(n)?;
    match questions.len() {
        0 => console.note("nothing is left to label"),
        left if left < n => console.note(format_args!("only {left} left to label")),
        _ => {}
    }
    if console.wants_json() {
        return console.print(json!({ "questions": questions }));
    }
    let has_images = questions.iter().any(|question| question.image.is_some());
    let header = ["id", "label", "suggestion", "confidence", "image"];
    let mut csv = CsvWriter::new(console.stdout(), &header[..4 + usize::from(has_images)])?;
    csv.write_rows(questions.len(), |at, row| {
        let question = &questions[at];
        row.text(&question.id).text("");
        row.text(question.suggestion.as_deref().unwrap_or_default());
        row.number(
            question
                .confidence
                .map_or(f32::NAN, |p| (100.0 * p).round() / 100.0),
        );
        match has_images {
            true => row.text(question.image.as_deref().unwrap_or_default()),
            false => row,
        }
    })?;
    csv.finish()?;
    Ok(())
}

fn answer(mut project: Project, answers: &Path, console: &Console) -> Result<()> {
    let answered = project.answer_file(answers)?;
    if !answered.new_classes.is_empty() {
        console.note(format_args!(
            "new classes: {}",
            answered.new_classes.join(", ")
        ));
    }
    let counts = [
        (answered.n_corrected, "corrected"),
        (answered.n_unchanged, "unchanged"),
        (answered.n_open, "still open"),
    ];
    let others = counts.iter().filter(|(n, _)| *n > 0);
    let others: String = others.map(|(n, what)| format!(", {n} {what}")).collect();
    let mut json = json!(answered);
    json["n_labelled"] = project.n_labelled().into();
    console.result(
        json,
        format_args!("{} new{others}; {}", answered.n_new, progress(&project)),
    )
}
