//! A file of ids and labels, filled in by a person.

use std::path::Path;

use crate::directory::Directory;
use crate::error::{Fault, Result};
use crate::format::{Hints, Source};
use crate::labels::Unlabelled;
use crate::outline::{Naming, Outline};
use crate::reader::Reader;
use crate::rows::Plan;
use crate::text::tidy;
use crate::{Error, Header, Label, ReadOptions};

/// One row of an answers file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnswerRow {
    /// The row's id, as in [`Ids`](crate::Ids).
    pub id: String,
    /// Its class as typed, or `None` if it was left open. Compare with
    /// [`class_key`](crate::class_key). Only the known classes show whether `-1` is one: see
    /// [`is_minus_one_mark`](crate::is_minus_one_mark).
    pub label: Option<String>,
}

/// Reads the columns `id` and `label`, or those that `options` names, and no others.
pub fn read_answers(
    path: impl AsRef<Path>,
    options: &ReadOptions,
) -> Result<Vec<AnswerRow>, Error> {
    let id = options.id.as_deref().unwrap_or("id");
    let label = match &options.label {
        Label::Column(name) => name,
        Label::Find | Label::IfPresent | Label::File(_) => "label",
    };
    let mut hints = Hints::new(options);
    hints.options.header.get_or_insert(Header::Present);
    hints.names = vec![id.to_owned(), label.to_owned()];
    let unlabelled = Unlabelled {
        given: options.unlabelled.clone(),
        of_program: None,
    };
    let (mut source, outline) = Source::open(path.as_ref(), hints)?;
    read(&mut source, &outline, [id, label], &unlabelled).map_err(|fault| source.locate(fault))
}

fn read(
    source: &mut Source,
    outline: &Outline,
    names: [&str; 2],
    unlabelled: &Unlabelled,
) -> Result<Vec<AnswerRow>> {
    let directory = Directory::new(outline);
    let (id, label) = (directory.find(names[0])?, directory.find(names[1])?);
    if id == label || outline.naming == Naming::Index {
        return Err(Fault::new("the ids and the labels need a column each"));
    }
    let mut plan = Plan::new(outline.names.len());
    let (ids, labels) = (plan.keep_text(id), plan.add_words(label));
    let rows = Reader { plan, merger: None }.read_all(source, None)?;
    let labels = &rows.words[labels];
    (labels.check_not_broken()).map_err(|fault| fault.in_column(&outline.title(label)))?;
    let answer = |row| {
        let label = labels.get(row);
        AnswerRow {
            id: rows.texts[ids].get(row).to_owned(),
            label: unlabelled.names_class(label).then(|| tidy(label)),
        }
    };
    Ok((0..rows.len).map(answer).collect())
}
