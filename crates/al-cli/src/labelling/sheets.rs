//! `al next`, `al review` and `al answer`

use std::path::Path;

use al_data::{CsvRow, CsvWriter, ReadOptions, counted};
use al_label::{Conflict, Project, Search, Sought};
use anyhow::Result;
use serde_json::json;

use super::{ProjectArgs, progress};
use crate::args::count;
use crate::console::Console;

/// Conflicts that are named, so that a whole sheet of them does not fill the screen.
const MAX_NAMED: usize = 20;

/// Print the objects to label next, as CSV to fill in
#[derive(clap::Args)]
#[command(after_help = "\
Objects that you asked for earlier and left open come first. Each author gets other objects.
A search learns from each sheet that you hand in, so small sheets find the most.

Examples:
  al next cruise.al -n 50 > sheet.csv
  al next cruise.al -n 10 --class Tripos --sample station2")]
pub struct NextArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// How many objects
    #[arg(short, value_parser = count(), default_value_t = 20)]
    n: usize,
    /// Search for more of this class
    #[arg(long, value_name = "NAME", group = "search")]
    class: Option<String>,
    /// Search for objects like this one
    #[arg(long, value_name = "ID", group = "search")]
    like: Option<String>,
    /// Search for the objects that are least like any class
    #[arg(long, group = "search")]
    novel: bool,
    /// Only objects of this sample
    #[arg(long, value_name = "NAME")]
    sample: Option<String>,
    /// Also take the objects that are out with others, who will not answer them
    #[arg(long)]
    take_over: bool,
}

pub fn next(args: NextArgs, console: &Console) -> Result<()> {
    let (mut project, n) = (args.project.open(console)?, args.n);
    console.show_busy("choosing");
    let sought = (args.class.map(Sought::Class))
        .or(args.like.map(Sought::Like))
        .or(args.novel.then_some(Sought::Novel));
    if args.take_over && sought.is_none() {
        project.take_over()?;
    }
    let is_whole_pool = args.sample.is_none();
    let questions = match (sought, args.sample) {
        (Some(sought), sample) => project.find(&Search {
            sought,
            sample,
            size: n,
            takes_over: args.take_over,
            ..Search::default()
        })?,
        (None, Some(sample)) => project.next_in(&sample, n)?,
        (None, None) => project.next(n)?,
    };
    match (questions.len(), project.n_out_with_others()) {
        (left, _) if left == n => {}
        (left, _) if !is_whole_pool => {
            console.note(format_args!("only {left} left for you in that sample"));
        }
        (0, 0) if project.labels().count() == project.n_rows() => {
            console.note("nothing is left to label");
        }
        (left, 0) => console.note(format_args!("only {left} left to label")),
        (left, n_out) => console.note(format_args!(
            "only {left} left for you; {n_out} more are out with others, and --take-over gets those"
        )),
    }
    if console.wants_json() {
        return console
            .print(json!({ "questions": questions, "columns": project.shown_columns() }));
    }
    let objects = questions.iter().map(|it| (&*it.id, &it.image, &it.cells));
    let header = ["suggestion", "confidence"];
    print_sheet(&project, objects.collect(), &header, console, |at, row| {
        let question = &questions[at];
        let confidence = question.confidence.map(|p| (100.0 * p).round() / 100.0);
        row.text(question.suggestion.as_deref().unwrap_or_default());
        row.number(confidence.unwrap_or(f32::NAN));
    })
}

pub fn review(mut project: Project, n: usize, console: &Console) -> Result<()> {
    console.show_busy("cross-validating");
    let doubts = project.review(n)?;
    let labels = counted(doubts.len(), "label");
    console.note(format_args!("{labels} worth a second look"));
    if console.wants_json() {
        return console.print(json!({ "doubts": doubts, "columns": project.shown_columns() }));
    }
    let objects = doubts.iter().map(|it| (&*it.id, &it.image, &it.cells));
    let header = ["given", "given_by", "suggestion", "suggested_by"];
    print_sheet(&project, objects.collect(), &header, console, |at, row| {
        let doubt = &doubts[at];
        row.text(&doubt.given).text(&doubt.author);
        row.text(&doubt.suggestion);
        row.text(doubt.suggested_by.as_deref().unwrap_or("model"));
    })
}

/// Prints each object's id, an empty label, the columns `own` that `fill` writes, its image if any
/// has one, and its shown cells.
fn print_sheet(
    project: &Project,
    objects: Vec<(&str, &Option<String>, &Vec<String>)>,
    own: &[&str],
    console: &Console,
    fill: impl Fn(usize, &mut CsvRow) + Sync,
) -> Result<()> {
    let has_images = objects.iter().any(|(_, image, _)| image.is_some());
    let fixed = ["id", "label"].iter().chain(own).copied();
    let mut header = Vec::from_iter(fixed.chain(has_images.then_some("image")).map(String::from));
    for name in project.shown_columns() {
        // A second column called `label` would keep the sheet from being read back.
        let is_taken = header.iter().any(|other| other.eq_ignore_ascii_case(name));
        header.push(if is_taken {
            format!("{name} in the pool")
        } else {
            name.into()
        });
    }
    let mut csv = CsvWriter::new(console.stdout(), header)?;
    csv.write_rows(objects.len(), |at, row| {
        let (id, image, cells) = objects[at];
        fill(at, row.text(id).text(""));
        let image = has_images.then(|| image.as_deref().unwrap_or_default());
        let rest = image.into_iter().chain(cells.iter().map(String::as_str));
        rest.fold(row, |row, cell| row.text(cell))
    })?;
    csv.finish()?;
    Ok(())
}

pub fn answer(
    mut project: Project,
    answers: &Path,
    encoding: Option<String>,
    console: &Console,
) -> Result<()> {
    let options = ReadOptions {
        encoding,
        ..ReadOptions::default()
    };
    let answered = project.answer_file_with(answers, &options)?;
    if !answered.new_classes.is_empty() {
        let names = answered.new_classes.join(", ");
        console.note(format_args!("new classes: {names}"));
    }
    warn_of(&answered.conflicts, console);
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

fn warn_of(conflicts: &[Conflict], console: &Console) {
    for conflict in conflicts.iter().take(MAX_NAMED) {
        let Conflict {
            id,
            author,
            theirs,
            yours,
            ..
        } = conflict;
        console.warn(format_args!(
            "{id:?} is now {yours}, but {author} had said {theirs}"
        ));
    }
    if !conflicts.is_empty() {
        let conflicts = counted(conflicts.len(), "conflict");
        console.note(format_args!(
            "{conflicts} in all; `al review` lists them first"
        ));
    }
}
