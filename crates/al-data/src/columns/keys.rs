//! Finds the columns that give each row its id, its sample and its group.
//!
//! Names and first rows give the candidates. Only all the rows show which of them tell rows apart.

use foldhash::HashSet;

use super::values::{digits_reason, is_row_counter};
use super::{Content, Roles};
use crate::ecotaxa::ID_COLUMN;
use crate::error::{Fault, Result};
use crate::outline::Naming;
use crate::programs::is_export_table;
use crate::rows::{Plan, Rows};
use crate::{Cells, Grouping, Ids, Reason, Role};

/// Fewer repeated ids than this may be slips, which any column could tell apart by chance.
const MIN_RESTARTED_IDS: usize = 5;

/// What the training file had, for a later file to follow.
#[derive(Default)]
pub(crate) struct Precedent {
    pub id: Option<usize>,
    pub sample: Option<usize>,
    pub ids_restart: bool,
}

/// The columns that may be keys, the likeliest first.
pub(crate) struct Candidates {
    ids: Vec<(Text, Claim)>,
    samples: Vec<(Text, Claim)>,
    /// Any columns that could explain why ids repeat.
    others: Vec<Text>,
    group: Option<Text>,
    may_restart: bool,
    ids_restart: bool,
}

/// A column, and its slot in [`Rows::texts`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Text {
    pub column: usize,
    slot: usize,
}

/// How good a column's claim to a role is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// It has the role whatever its values are.
    Certain,
    /// It is where the table's program numbers objects.
    OfProgram,
    /// Its name fits.
    Named,
    /// Its first rows are codes.
    Codes,
    /// Its first rows are whole numbers that differ.
    Numbers,
}

/// The keys of one table.
pub(crate) struct Keys {
    pub id: Option<Text>,
    pub sample: Option<Sample>,
    pub group: Option<Text>,
    /// Whether ids begin anew in each sample, and so are joined to its name.
    pub ids_restart: bool,
}

/// What names a row's sample.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sample {
    Column(Text),
    /// The file that it is in, of several.
    File,
}

impl Roles<'_> {
    /// The possible keys among the columns that pass `is_free`. `plan` comes to keep their text.
    pub fn key_candidates(
        &self,
        is_free: impl Fn(usize) -> bool,
        precedent: Precedent,
        plan: &mut Plan,
    ) -> Result<Candidates> {
        let given = |name: &Option<String>| {
            name.as_deref()
                .map(|it| self.directory.find(it))
                .transpose()
        };
        let (id, sample) = (given(&self.options.id)?, given(&self.options.sample)?);
        if let Some(taken) = id.filter(|&id| !is_free(id)) {
            let problem = "it cannot be the id, since it is the label or a feature";
            return Err(Fault::new(problem).in_column(&self.outline.title(taken)));
        }
        let is_open =
            |&column: &usize| is_free(column) && self.is_open(column) && Some(column) != sample;
        let open = || (0..self.outline.names.len()).filter(is_open);

        let called = self.directory.get(if self.names.is_ecotaxa {
            ID_COLUMN
        } else {
            "id"
        })?;
        let certain = id.or(precedent.id).or(called.filter(is_open));
        let claim = |column| Some((column, self.claim_to_be_id(column)?));
        let mut ids = Vec::from_iter(certain.map(|column| (column, Claim::Certain)));
        if certain.is_none() {
            ids.extend(open().filter_map(claim));
            ids.sort_by_key(|&(_, claim)| claim);
        }
        let samples = match sample.or(precedent.sample) {
            Some(column) => vec![(column, Claim::Certain)],
            None => (self.names.samples().filter(is_open))
                .filter(|&at| Some(at) != certain && !self.has_fractions(at))
                .filter(|&at| !self.names.may_misuse_label(at) || self.names_images(at))
                .map(|at| {
                    (
                        at,
                        if self.names.is_ecotaxa {
                            Claim::Certain
                        } else {
                            Claim::Named
                        },
                    )
                })
                .collect(),
        };
        let others = open().filter(|&column| plan.text_slots[column].is_some());
        let others = Vec::from_iter(others.filter(|&column| !self.has_fractions(column)));
        let mut text = |column| Text {
            column,
            slot: plan.keep_text(column),
        };
        Ok(Candidates {
            ids: ids
                .into_iter()
                .map(|(at, claim)| (text(at), claim))
                .collect(),
            samples: samples
                .into_iter()
                .map(|(at, claim)| (text(at), claim))
                .collect(),
            others: others.into_iter().map(&mut text).collect(),
            group: given(&self.options.group)?.map(text),
            // EcoTaxa knows an object by its own id alone.
            may_restart: !self.names.is_ecotaxa,
            ids_restart: precedent.ids_restart,
        })
    }

    fn claim_to_be_id(&self, column: usize) -> Option<Claim> {
        if self.outline.has_only_numbers() {
            let is_attached = column >= self.outline.width();
            let reason = self.names.reason(column).filter(|_| is_attached);
            return matches!(reason, Some(Reason::Identifier | Reason::FileName))
                .then_some(Claim::Named);
        }
        let (content, cells) = (self.first_content(column), self.outline.cells(column));
        let is_key = column == 0 && self.starts_with_key();
        match (self.reason_by_name(column, content), content) {
            (Some(Reason::Identifier), _) if self.names.is_programs_id(column) => {
                Some(Claim::OfProgram)
            }
            (Some(Reason::Identifier), _) => Some(Claim::Named),
            // An index of numbers is no better than the row's own number.
            (Some(Reason::Unnamed | Reason::RowCounter), Content::Numbers) => None,
            (Some(Reason::Unnamed | Reason::RowCounter), _) => Some(Claim::Named),
            (
                Some(Reason::FileName) | None,
                Content::Other(Reason::Identifier | Reason::FileName),
            ) => Some(Claim::Codes),
            (None, Content::Numbers) => match digits_reason(cells.clone(), is_key) {
                Some(reason) => (reason == Reason::Identifier).then_some(Claim::Codes),
                None => (self.outline.naming == Naming::Header
                    && !self.has_fractions(column)
                    && repeats(cells).next().is_none())
                .then_some(Claim::Numbers),
            },
            _ => None,
        }
    }
}

impl Candidates {
    /// The keys that `rows` bear out.
    pub fn settle(&self, rows: &Rows, has_several_files: bool) -> Keys {
        let n_levels = |text: Text| text.of(rows).iter().collect::<HashSet<_>>().len();
        let is_sample = |&&(text, claim): &&(Text, Claim)| {
            claim == Claim::Certain || 2 * n_levels(text) <= rows.len
        };
        let named = self
            .samples
            .iter()
            .find(is_sample)
            .map(|&(text, _)| Sample::Column(text));
        let sample = named.or(has_several_files.then_some(Sample::File));
        let keys = |id, sample, ids_restart| Keys {
            id,
            sample,
            group: self.group,
            ids_restart,
        };
        for &(id, claim) in self
            .ids
            .iter()
            .filter(|&&(id, _)| named != Some(Sample::Column(id)))
        {
            let cells = id.of(rows);
            let is_whole = !cells.iter().any(str::is_empty);
            let n_repeated = repeats(cells.iter()).take(MIN_RESTARTED_IDS).count();
            let is_distinct = is_whole && n_repeated == 0;
            if claim == Claim::Numbers {
                let numbers = cells.iter().map(|cell| cell.parse().unwrap_or(f32::NAN));
                if is_distinct && is_row_counter(numbers, rows.len) {
                    return keys(Some(id), sample, false);
                }
                continue;
            }
            if is_distinct {
                return keys(Some(id), sample, self.ids_restart && sample.is_some());
            }
            let tells_apart = |sample: &Sample| {
                repeats(sample.of(rows).iter().zip(cells.iter()))
                    .next()
                    .is_none()
            };
            let explaining = || {
                let others = self.others.iter().map(|&text| (n_levels(text), text));
                let others = others.filter(|&(n, text)| {
                    // A patient's visits also tell repeated ids apart, but do not follow one
                    // another as the runs of an instrument do.
                    let is_in_runs = || claim == Claim::OfProgram || n_runs(text.of(rows)) == n;
                    2 * n <= rows.len && is_in_runs() && tells_apart(&Sample::Column(text))
                });
                others
                    .min_by_key(|&(n, _)| n)
                    .map(|(_, text)| Sample::Column(text))
            };
            let restarts_in = match sample {
                _ if !is_whole || !self.may_restart => None,
                Some(sample) => Some(sample).filter(tells_apart),
                None if claim <= Claim::Named && n_repeated == MIN_RESTARTED_IDS => explaining(),
                None => None,
            };
            if restarts_in.is_some() || claim == Claim::Certain {
                return keys(Some(id), restarts_in.or(sample), restarts_in.is_some());
            }
        }
        keys(None, sample, false)
    }

    /// Whether ids may have to be joined to their samples' names.
    pub fn may_restart(&self) -> bool {
        self.may_restart
    }
}

impl Keys {
    /// The ids of `rows`, which follow `n_earlier` others.
    pub fn ids(&self, rows: &Rows, n_earlier: usize) -> Ids {
        match (self.id, self.sample.filter(|_| self.ids_restart)) {
            (None, _) => Ids::numbered(n_earlier + 1..n_earlier + 1 + rows.len),
            (Some(id), None) => id.of(rows).clone().into(),
            // A spreadsheet would take `3/12` for a date.
            (Some(id), Some(sample)) => (sample.names(rows).zip(id.of(rows).iter()))
                .map(|(sample, id)| format!("{sample}_{id}"))
                .collect(),
        }
    }

    pub fn samples(&self, rows: &Rows) -> Option<Grouping> {
        self.sample.map(|sample| sample.names(rows).collect())
    }

    pub fn groups(&self, rows: &Rows) -> Option<Grouping> {
        self.group.map(|group| group.of(rows).iter().collect())
    }

    /// The role of `column`, if it is a key.
    pub fn role(&self, column: usize) -> Option<Role> {
        let [id, group] = [self.id, self.group].map(|text| text.map(|it| it.column));
        let roles = [
            (id, Role::Id),
            (self.sample_column(), Role::Sample),
            (group, Role::Group),
        ];
        roles
            .into_iter()
            .find_map(|(at, role)| (at == Some(column)).then_some(role))
    }

    pub fn sample_column(&self) -> Option<usize> {
        match self.sample? {
            Sample::Column(text) => Some(text.column),
            Sample::File => None,
        }
    }
}

impl Text {
    pub fn of(self, rows: &Rows) -> &Cells {
        &rows.texts[self.slot]
    }
}

impl Sample {
    fn of(self, rows: &Rows) -> &Cells {
        match self {
            Self::Column(text) => text.of(rows),
            Self::File => &rows.files,
        }
    }

    fn names(self, rows: &Rows) -> impl Iterator<Item = &str> {
        self.of(rows).iter().map(move |name| match self {
            Self::Column(_) => name,
            Self::File => sample_of_file(name),
        })
    }
}

/// The folder of an export's table, or else the file's path without its ending.
fn sample_of_file(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((folder, name)) if is_export_table(name) => folder,
        _ => (path.trim_end_matches(".gz").rsplit_once('.')).map_or(path, |(stem, _)| stem),
    }
}

/// The number of stretches of equal cells.
fn n_runs(cells: &Cells) -> usize {
    1 + cells
        .iter()
        .zip(cells.iter().skip(1))
        .filter(|(a, b)| a != b)
        .count()
}

/// The items that are equal to an earlier one.
fn repeats<T: std::hash::Hash + Eq + Copy>(
    items: impl Iterator<Item = T>,
) -> impl Iterator<Item = T> {
    let mut seen = HashSet::default();
    items.filter(move |&item| !seen.insert(item))
}
