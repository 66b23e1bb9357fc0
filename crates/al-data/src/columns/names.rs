//! What a column's name says about it, and finding a column by name.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::Reason;
use crate::error::{Fault, Result, listed, quoted};
use crate::format::{Naming, Outline};
use crate::text::tidy;

/// Names of label columns. The first is ours, and wins over the others.
pub(super) const LABELS: [&str; 12] = [
    "label",
    "labels",
    "class",
    "classes",
    "class label",
    "class name",
    "classname",
    "target",
    "category",
    "species",
    "taxon",
    "classification",
];

const ID_WORDS: &[&str] = &[
    "id",
    "ids",
    "uuid",
    "guid",
    "identifier",
    "objid",
    "objectid",
    "rowid",
    "sampleid",
];
/// With a word for "number" after them, these name an id.
const NUMBERED_THINGS: &[&str] = &[
    "row", "roi", "sample", "serial", "object", "particle", "image", "record", "case", "specimen",
    "patient", "subject", "frame", "id", "code",
];

/// A key that is equal for names that differ only in case, spacing, underscores for spaces or
/// Unicode form.
pub(crate) fn name_key(name: &str) -> String {
    tidy(name)
        .replace(' ', "_")
        .nfkc()
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether a cell is far likelier to be in a header than in data.
pub(crate) fn is_telling_name(cell: &str) -> bool {
    let phrase = words(cell).join(" ");
    phrase == "id" || LABELS.contains(&phrase.as_str())
}

/// The lower-case words of `Particle ID`, `particle_id` or `particleId`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() {
            letter
        } else {
            ' '
        });
        after_lower = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Why a column of this name is no feature. Only names that leave little doubt are here: `x`,
/// `reaction time` and `refractive index` are measurements.
pub(super) fn reason(name: &str) -> Option<Reason> {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    Some(match words[..] {
        _ if name.is_empty() => Reason::Unnamed,
        ["unnamed", _, ..]
        | ["index" | "idx" | "row" | "rownames" | "rownum"]
        | ["row", "names"] => Reason::RowCounter,
        [.., word] | [word, ..] if ID_WORDS.contains(&word) => Reason::Identifier,
        [.., thing, "number" | "no" | "nr" | "num" | "index"]
            if NUMBERED_THINGS.contains(&thing) =>
        {
            Reason::Identifier
        }
        [.., "date" | "datetime" | "timestamp"] | ["date" | "datetime" | "timestamp", ..] => {
            Reason::Date
        }
        ["time"]
        | ["time", "stamp" | "utc"]
        | ["elapsed" | "capture" | "acquisition", "time"]
        | ["created" | "updated", "at"] => Reason::Date,
        [.., "filename" | "filepath" | "url"]
        | [.., "file", "name" | "path"]
        | ["image" | "img", "file" | "path" | "name"] => Reason::FileName,
        [
            "capture" | "image" | "roi" | "frame" | "bbox" | "centroid",
            "x" | "y",
        ]
        | ["x" | "y", "centroid" | "start"]
        | ["centroid", "0" | "1" | "row" | "col"]
        | ["bbox", "0" | "1" | "2" | "3"]
        | ["bx" | "by" | "xstart" | "ystart"] => Reason::Position,
        // FlowCam's settings, and the number of the frame that a particle was in.
        ["calibration", "factor" | "image"]
        | ["source", "image"]
        | ["filter", "score"]
        | ["camera"] => Reason::Metadata,
        [
            ..,
            "note" | "notes" | "comment" | "comments" | "remark" | "remarks" | "description",
        ] => Reason::FreeText,
        _ => return None,
    })
}

/// Finds columns by name.
pub(crate) struct Directory<'a> {
    outline: &'a Outline,
    by_key: HashMap<String, Vec<usize>>,
}

impl<'a> Directory<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for (column, name) in outline
            .names
            .iter()
            .enumerate()
            .filter(|(_, name)| !name.is_empty())
        {
            by_key.entry(name_key(name)).or_default().push(column);
        }
        Self { outline, by_key }
    }

    /// The column with exactly this name or else, loosely spelled, the only one like it.
    pub fn get(&self, name: &str) -> Result<Option<usize>> {
        let Some(alike) = self.by_key.get(&name_key(name)) else {
            return Ok(None);
        };
        let exact: Vec<usize> = alike
            .iter()
            .copied()
            .filter(|&column| self.outline.names[column] == name)
            .collect();
        match if exact.is_empty() { alike } else { &exact }[..] {
            [first, second, ..] => Err(Fault::new(format!(
                "columns {} and {} are both called {}; rename one of them",
                first + 1,
                second + 1,
                quoted(name)
            ))),
            ref only => Ok(only.first().copied()),
        }
    }

    /// The column that a user means by a name or a number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let n_columns = self.outline.names.len();
        let number = name.trim().parse().ok().filter(|number| {
            (1..=n_columns).contains(number) && self.outline.naming != Naming::Index
        });
        self.get(name)?
            .or(number.map(|number: usize| number - 1))
            .ok_or_else(|| {
                Fault::new(format!(
                    "there is no column {}; {}",
                    quoted(name),
                    self.suggest(name, |_| true)
                ))
            })
    }

    /// What the user may have meant by `name`, among the columns that pass `is_free`.
    pub fn suggest(&self, name: &str, is_free: impl Fn(usize) -> bool) -> String {
        let names = &self.outline.names;
        match self.outline.naming {
            Naming::Position => {
                return format!(
                    "the file has no header, so its columns go by number, from 1 to {}",
                    names.len()
                );
            }
            Naming::Index => {
                return "a LIBSVM file has `label`, and features that go by index".to_owned();
            }
            Naming::Header => {}
        }
        let free = || {
            (0..names.len())
                .filter(|&column| is_free(column) && !names[column].is_empty())
                .map(|column| names[column].as_str())
        };
        let short_key = |name: &str| name_key(name).chars().take(100).collect::<String>();
        let wanted = short_key(name);
        let scored = free()
            .rev()
            .map(|other| (strsim::jaro_winkler(&wanted, &short_key(other)), other));
        match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, nearest)) if likeness > 0.75 => {
                format!("did you mean {}?", quoted(nearest))
            }
            _ => format!(
                "the columns are {}",
                listed(names.iter().map(String::as_str))
            ),
        }
    }
}
