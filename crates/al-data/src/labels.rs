//! Turns a label column's text into classes.

use crate::columns::Roles;
use crate::ecotaxa::{self, AnnotationStatus, EcoTaxaObject};
use crate::error::{Fault, Result, counted, listed};
use crate::limits::MAX_CLASSES;
use crate::outline::Naming;
use crate::rows::{Plan, Rows, Words};
use crate::spelling::{Vocabulary, class_key};
use crate::text::trim;
use crate::{Remedy, Report};

/// How R, pandas, Excel and UCI write a label that is not there. Other marks of a missing feature,
/// such as `na`, could be classes.
const MISSING: [&str; 7] = ["NA", "N/A", "NaN", "nan", "<NA>", "#N/A", "?"];
/// How Python, databases and people write it. `none` is often a class.
const USUAL_WORDS: [&str; 7] = [
    "None",
    "null",
    "NULL",
    "unlabeled",
    "unlabelled",
    "Unlabeled",
    "Unlabelled",
];
/// More distinct fractions than this are a measurement.
const MAX_FRACTIONAL_CLASSES: usize = 50;

/// How to read a file's label column.
pub(crate) struct LabelColumn {
    title: String,
    /// Its slot in [`Rows::words`].
    slot: usize,
    naming: Naming,
    unlabelled: Unlabelled,
    /// If it is EcoTaxa's categories: the slots of text with their lineages and their parents.
    ancestry: Option<[Option<usize>; 2]>,
}

/// The labels that mean "not labelled", beside empty cells and marks such as `NA`.
#[derive(Default)]
pub(crate) struct Unlabelled {
    /// The user's, which replaces the usual ones.
    pub given: Option<String>,
    /// That of the program that wrote the file.
    pub of_program: Option<&'static str>,
}

pub(crate) struct Labels {
    /// Each row's index into `classes`.
    pub of_rows: Vec<Option<usize>>,
    pub classes: Vec<String>,
}

impl LabelColumn {
    pub fn new(column: usize, roles: &Roles, plan: &mut Plan) -> Result<Self> {
        let get = |name| roles.directory.get(name);
        let ancestry = [get(ecotaxa::LINEAGE_COLUMN)?, get(ecotaxa::PARENT_COLUMN)?];
        let are_categories =
            roles.names.is_ecotaxa && get(ecotaxa::CATEGORY_COLUMN)? == Some(column);
        Ok(Self {
            title: roles.outline.title(column),
            slot: plan.add_words(column),
            naming: roles.outline.naming,
            unlabelled: Unlabelled {
                given: roles.options.unlabelled.clone(),
                of_program: roles.names.unlabelled(column),
            },
            ancestry: are_categories.then(|| ancestry.map(|at| at.map(|at| plan.keep_text(at)))),
        })
    }

    pub fn read(
        &self,
        rows: &Rows,
        objects: Option<&[EcoTaxaObject]>,
        report: &mut Report,
    ) -> Result<Labels> {
        let in_column = |fault: Fault| fault.in_column(&self.title);
        let words = &rows.words[self.slot];
        words.check_not_broken().map_err(in_column)?;
        let distinct = self.ancestry.and_then(|slots| {
            let [lineages, parents] = slots.map(|slot| slot.map(|slot| &rows.texts[slot]));
            ecotaxa::distinct_categories(words, lineages, parents)
        });
        if distinct.is_some() {
            report
                .notes
                .push("categories that share a name are told apart by their parents".to_owned());
        }
        let objects = objects.filter(|_| self.ancestry.is_some());
        let counts =
            |row: usize| objects.is_none_or(|it| it[row].status == AnnotationStatus::Validated);
        let words = distinct.as_ref().unwrap_or(words);
        Labels::new(
            &self.title,
            words,
            counts,
            self.naming,
            &self.unlabelled,
            report,
        )
        .map_err(in_column)
    }
}

impl Labels {
    /// The classes in the column `title`. A row that does not pass `counts` is unlabelled.
    pub fn new(
        title: &str,
        words: &Words,
        counts: impl Fn(usize) -> bool,
        naming: Naming,
        unlabelled: &Unlabelled,
        report: &mut Report,
    ) -> Result<Self> {
        let n_rows = words.codes.len();
        let mut tally = words.tally();
        let mut n_unconfirmed = 0;
        for row in (0..n_rows).filter(|&row| !counts(row)) {
            tally[words.codes[row] as usize].1 -= 1;
            n_unconfirmed += usize::from(!words.get(row).is_empty());
        }
        if n_unconfirmed > 0 {
            report.notes.push(format!(
                "{} with a category whose status is not `validated` taken as unlabelled",
                counted(n_unconfirmed, "object")
            ));
        }
        // Far too many spellings are refused without the work of merging them.
        check_classes(&tally, 20 * MAX_CLASSES)?;

        let cells = || tally.iter().map(|&(cell, _)| trim(cell));
        let classes = || cells().filter(|cell| unlabelled.names_class(cell));
        let may_be_marked = naming != Naming::Index && unlabelled.given.is_none();
        let names_class = |cell: &str| {
            unlabelled.names_class(cell) && !(may_be_marked && is_minus_one_mark(cell, classes()))
        };
        let marks = listed(cells().filter(|cell| !cell.is_empty() && !names_class(cell)));
        if !marks.is_empty() {
            report
                .notes
                .push(format!("rows labelled {marks} taken as unlabelled"));
        }

        let key = label_key(naming);
        let Vocabulary {
            names,
            counts: sizes,
            name_of,
            merges,
        } = Vocabulary::new(title, &tally, |cell| names_class(cell).then(|| key(cell)));
        let classes: Vec<_> = names.iter().map(String::as_str).zip(sizes).collect();
        check_classes(&classes, MAX_CLASSES)?;
        report.merges.extend(merges);
        report.notes.extend(Vocabulary::note(&names, title));
        let labels =
            (0..n_rows).map(|row| name_of[words.codes[row] as usize].filter(|_| counts(row)));
        Ok(Self {
            of_rows: labels.collect(),
            classes: names,
        })
    }
}

impl Unlabelled {
    /// Whether `cell` names a class, as far as the cell alone shows.
    pub fn names_class(&self, cell: &str) -> bool {
        let cell = trim(cell);
        let is_cell = |mark: &str| class_key(mark) == class_key(cell);
        let is_marked = match &self.given {
            Some(mark) => is_cell(mark),
            None => USUAL_WORDS.contains(&cell) || self.of_program.is_some_and(is_cell),
        };
        !cell.is_empty() && !MISSING.contains(&cell) && !is_marked
    }
}

/// Whether a cell of a label column names a class, and is not empty or a mark such as `NA`, `None`
/// or `unlabelled`. Whether `-1` does depends on the other labels: see
/// [`is_minus_one_mark`].
pub fn is_label(cell: &str) -> bool {
    Unlabelled::default().names_class(cell)
}

/// Whether `cell` is scikit-learn's mark of an unlabelled row: `-1`, where none of the other
/// `classes` is a number.
pub fn is_minus_one_mark<'a>(cell: &str, classes: impl IntoIterator<Item = &'a str>) -> bool {
    let is_other_number = |key: String| key != "-1" && key.parse::<f64>().is_ok();
    class_key(cell) == "-1" && !classes.into_iter().map(class_key).any(is_other_number)
}

/// What groups the spellings of a class in a file of this kind.
pub(crate) fn label_key(naming: Naming) -> fn(&str) -> String {
    match naming {
        Naming::Index => libsvm_key,
        Naming::Header | Naming::Position => class_key,
    }
}

/// LIBSVM's labels are numbers, so `+1` is `1`.
fn libsvm_key(name: &str) -> String {
    name.parse::<f64>()
        .map_or_else(|_| class_key(name), |number| (number + 0.0).to_string())
}

fn check_classes(tally: &[(&str, usize)], limit: usize) -> Result<()> {
    let numbers = || {
        tally
            .iter()
            .filter_map(|(name, _)| trim(name).replace(',', ".").parse::<f64>().ok())
    };
    let n_fractions = numbers()
        .filter(|number| number.fract().abs() > 0.0)
        .count();
    let found = tally.len();
    let problem = if n_fractions > MAX_FRACTIONAL_CLASSES
        || (found > limit && 2 * numbers().count() > found)
    {
        format!(
            "its {found} different numbers look like a measurement or an id, not like at most {MAX_CLASSES} classes"
        )
    } else if found > limit {
        format!("it has {found} different values, but the limit is {MAX_CLASSES} classes")
    } else {
        return Ok(());
    };
    Err(Fault::new(problem).with_remedy(Remedy::NameLabel))
}
