//! A list of classes, as a person writes it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use al_data::limits::MAX_CLASSES;
use al_data::{Header, Label, Preview, ReadOptions, class_key, read_answers};

use super::Lineages;
use super::lineages::MAX_DEPTH;
use crate::error::refuse;
use crate::{Error, Result};

const NAME_COLUMNS: [&str; 5] = ["class", "name", "label", "category", "taxon"];

/// A class of a list.
#[derive(Debug, PartialEq)]
pub(crate) struct Listed {
    pub name: String,
    /// An index into the same list.
    pub parent: Option<usize>,
}

/// The names in `Crustacea>Copepoda`, from the top.
pub(crate) fn lineage_of(text: &str) -> Vec<String> {
    text.split('>').map(|name| name.trim().to_owned()).collect()
}

/// The lineages in a file, which is a table with the columns `class` and `parent`, or else has a
/// lineage on each line. An indented line goes on from the one above it.
pub(crate) fn read_list(path: &Path, encoding: Option<&str>) -> Result<Vec<Vec<String>>> {
    let mut options = ReadOptions {
        header: Some(Header::Present),
        encoding: encoding.map(String::from),
        ..ReadOptions::default()
    };
    let preview = Preview::of(path, &options).ok();
    let column = |names: &[&str]| {
        let found = names
            .iter()
            .find(|name| preview.iter().any(|it| it.has_column(name)));
        found.map(|&name| name.to_owned())
    };
    let lineages = match column(&NAME_COLUMNS).zip(column(&["parent"])) {
        Some((name, parent)) => {
            (options.id, options.label) = (Some(name), Label::Column(parent));
            let rows = read_answers(path, &options)?.into_iter();
            let named = rows.filter(|row| !row.id.trim().is_empty());
            let texts = named.map(|row| row.label.into_iter().chain([row.id]));
            (texts.map(|texts| texts.flat_map(|it| lineage_of(&it)).collect())).collect()
        }
        None => lines(&text_of(path, encoding)?).map_err(|error| error.at(path.display()))?,
    };
    if lineages.is_empty() {
        refuse!("{} names no class", path.display());
    }
    Ok(lineages)
}

fn text_of(path: &Path, encoding: Option<&str>) -> Result<String> {
    let bytes = std::fs::read(path).map_err(Error::io(path.display()))?;
    let encoding = encoding.and_then(|name| encoding_rs::Encoding::for_label(name.as_bytes()));
    match encoding.unwrap_or(encoding_rs::UTF_8).decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => refuse!(
            "{} is neither UTF-8 text with a class on each line, nor a table with the columns `class` and `parent`",
            path.display()
        ),
    }
}

fn lines(text: &str) -> Result<Vec<Vec<String>>> {
    let (mut lineages, mut above) = (Vec::<Vec<String>>::new(), Vec::<(usize, usize)>::new());
    let mut is_first = true;
    for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        // A spreadsheet pads its rows with separators, and quotes a name that has one.
        let cell = line.trim().trim_end_matches([',', ';']).trim_end();
        if cell.is_empty()
            || cell.starts_with('#')
            || (std::mem::take(&mut is_first) && is_heading(cell))
        {
            continue;
        }
        let name = match cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
            Some(quoted) if !quoted.replace("\"\"", "").contains('"') => {
                quoted.replace("\"\"", "\"")
            }
            _ if cell.replace(", ", "").contains([',', ';', '\t']) => refuse!(
                "line {number} has several cells; begin a table with the header `class,parent`, or put the name in quotes"
            ),
            _ => cell.to_owned(),
        };
        let indent = line.len() - line.trim_start().len();
        above.retain(|&(other, _)| other < indent);
        let start = above.last().map_or(&[][..], |&(_, at)| &lineages[at]);
        let lineage = [start, &lineage_of(&name)].concat();
        if lineage.len() > MAX_DEPTH {
            refuse!("line {number} is more than {MAX_DEPTH} levels deep");
        }
        above.push((indent, lineages.len()));
        lineages.push(lineage);
    }
    Ok(lineages)
}

fn is_heading(cell: &str) -> bool {
    let word = cell.trim_matches('"').to_lowercase();
    NAME_COLUMNS.contains(&&*word) || ["classes", "lineage"].contains(&&*word)
}

impl Listed {
    /// Every class on the `paths`, in the order of first mention. A name under two parents makes
    /// two classes, as in `larvae<Annelida`, and one that an export has is spelled as it is there.
    pub fn all(paths: &[Vec<String>], lineages: &Lineages) -> Result<Vec<Self>> {
        let mut parents = HashMap::<_, HashSet<_>>::new();
        for pair in paths.iter().flat_map(|path| path.windows(2)) {
            let of_name = parents.entry(class_key(&pair[1])).or_default();
            of_name.insert(class_key(&pair[0]));
        }
        let (mut listed, mut places) = (Vec::<Self>::new(), HashMap::new());
        for path in paths {
            let mut parent = None;
            for (at, name) in path.iter().enumerate() {
                let is_homonym = parents.get(&class_key(name)).is_some_and(|it| it.len() > 1);
                let distinct = match (is_homonym, at) {
                    (false, _) => name.clone(),
                    (true, 0) => {
                        refuse!("{name:?} has several parents, so it needs one wherever it stands")
                    }
                    (true, _) => format!("{name}<{}", path[at - 1]),
                };
                let place = *places.entry(class_key(&distinct)).or_insert(listed.len());
                if place == MAX_CLASSES {
                    refuse!("a project can have at most {MAX_CLASSES} classes");
                } else if place == listed.len() {
                    let known = lineages.category(&path[..=at]);
                    let is_better = |known: &&str| !is_homonym || known.contains('<');
                    let name = known.filter(is_better).map_or(distinct, String::from);
                    listed.push(Self { name, parent });
                }
                if std::iter::successors(parent, |&it| listed[it].parent).any(|it| it == place) {
                    refuse!("{name:?} would be its own ancestor");
                }
                listed[place].parent = parent.or(listed[place].parent);
                parent = Some(place);
            }
        }
        Ok(listed)
    }
}
