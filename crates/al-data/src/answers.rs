//! A file of ids and labels, filled in by a person.

use std::path::Path;

use crate::columns::Directory;
use crate::error::{Fault, Result};
use crate::format::{Hints, Naming, Outline, Source};
use crate::labels::is_label;
use crate::reader::Reader;
use crate::rows::Plan;
use crate::text::tidy;
use crate::{Error, Header, Label, ReadOptions};

/// One row of an answers file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The row's id, as in [`Ids`](crate::Ids).
    pub id: String,
    /// Its class as typed, or `None` if it was left open. Compare with
    /// [`class_key`](crate::class_key).
    pub label: Option<String>,
}

/// Reads the columns `id` and `label`, or those that `options` names, and no others.
pub fn read_answers(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Vec<Answer>, Error> {
    let id = options.id.as_deref().unwrap_or("id");
    let label = match &options.label {
        Label::Column(name) => name,
        Label::Find | Label::IfPresent => "label",
    };
    let hints = Hints {
        options,
        header: options.header.or(Some(Header::Present)),
        names: vec![id, label],
    };
    let (mut source, outline) = Source::open(path.as_ref(), &hints)?;
    read(&mut source, &outline, [id, label]).map_err(|fault| source.places.locate(fault))
}

fn read(source: &mut Source, outline: &Outline, names: [&str; 2]) -> Result<Vec<Answer>> {
    let directory = Directory::new(outline);
    let (id, label) = (directory.find(names[0])?, directory.find(names[1])?);
    let mut plan = Plan::new(outline.names.len(), Some(id));
    let slot = plan
        .share_words(label)
        .filter(|_| outline.naming != Naming::Index);
    let slot = slot.ok_or_else(|| Fault::new("the ids and the labels need a column each"))?;
    let rows = Reader::plain(plan).read_all(source, None)?;
    let answer = |row| {
        let label = rows.words[slot].get(row);
        Answer {
            id: rows.ids.get(row).into_owned(),
            label: is_label(label).then(|| tidy(label)),
        }
    };
    Ok((0..rows.len).map(answer).collect())
}
