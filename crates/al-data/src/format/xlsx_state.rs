//! What `calamine` does not tell about a workbook: whether it was calculated, and what it hides.

use std::fs::File;
use std::io::BufReader;

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::error::{Fault, Result, counted};

type Archive<'a> = ZipArchive<BufReader<&'a File>>;

/// The state of one sheet.
#[derive(Default)]
pub(super) struct SheetState {
    /// Whether the program that wrote it asks a spreadsheet to work out every formula.
    pub awaits_calculation: bool,
    n_hidden_rows: usize,
    n_hidden_columns: usize,
}

impl SheetState {
    pub fn read(file: &File, sheet: &str) -> Result<Self> {
        let archive = &mut ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let (mut state, mut link, mut target) = (Self::default(), None, None);
        for_each_tag(archive, "xl/workbook.xml", |name, tag| match name {
            "calcPr" => state.awaits_calculation = is_set(tag, "fullCalcOnLoad"),
            "sheet" if attribute(tag, "name").as_deref() == Some(sheet) => {
                link = attribute(tag, "id")
            }
            _ => {}
        })?;
        for_each_tag(archive, "xl/_rels/workbook.xml.rels", |_, tag| {
            if attribute(tag, "Id") == link {
                target = attribute(tag, "Target");
            }
        })?;
        let target = target.unwrap_or_default();
        let part = format!("xl/{}", target.trim_start_matches("/xl/"));
        for_each_tag(archive, &part, |name, tag| match name {
            "row" => state.n_hidden_rows += usize::from(is_set(tag, "hidden")),
            "col" if is_set(tag, "hidden") => {
                let end = |name| attribute(tag, name).and_then(|it| it.parse::<u16>().ok());
                state.n_hidden_columns += (end("min").unwrap_or(0)..=end("max").unwrap_or(0)).len();
            }
            _ => {}
        })?;
        Ok(state)
    }

    /// What a user cannot see in the sheet, but is read.
    pub fn notes(&self) -> Vec<String> {
        [
            (self.n_hidden_rows, "hidden row"),
            (self.n_hidden_columns, "hidden column"),
        ]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, noun)| {
            format!(
                "read the sheet's {} too; delete what should be left out",
                counted(count, noun)
            )
        })
        .collect()
    }
}

/// A part that the workbook lacks has no tags.
fn for_each_tag(
    archive: &mut Archive,
    part: &str,
    mut take: impl FnMut(&str, &BytesStart),
) -> Result<()> {
    let Some(index) = archive.index_for_name(part) else {
        return Ok(());
    };
    let xml = BufReader::new(archive.by_index(index).map_err(damaged)?);
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(xml), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => take(tag.local_name().as_ref(), &tag),
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes().flatten();
    let found = attributes.find(|it| it.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}

fn is_set(tag: &BytesStart, name: &str) -> bool {
    matches!(attribute(tag, name).as_deref(), Some("1" | "true"))
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::damaged("xlsx", cause)
}
