//! Turns a label column's text into classes.

use crate::Report;
use crate::columns::name_key;
use crate::ecotaxa::{self, AnnotationStatus, EcoTaxaObject};
use crate::error::{Fault, Result, counted, listed};
use crate::format::{Naming, Outline};
use crate::limits::MAX_CLASSES;
use crate::rows::{Plan, Rows};
use crate::spelling::{Vocabulary, class_key};
use crate::text::trim;

/// How R, pandas, Excel and UCI write a label that is not there. Other marks of a missing feature,
/// such as `na` and `null`, could be classes.
const NO_LABEL: [&str; 7] = ["NA", "N/A", "NaN", "nan", "<NA>", "#N/A", "?"];
/// More distinct fractions than this are a measurement.
const MAX_FRACTIONAL_CLASSES: usize = 50;

/// A file's label column, and its slot in [`Rows::words`].
#[derive(Clone, Copy)]
pub(crate) struct LabelColumn {
    pub column: usize,
    pub slot: usize,
}

impl LabelColumn {
    pub fn new(column: usize, plan: &mut Plan) -> Self {
        Self {
            column,
            slot: plan.add_words(column),
        }
    }
}

pub(crate) struct Labels {
    /// Each row's index into `classes`.
    pub of_rows: Vec<Option<usize>>,
    pub classes: Vec<String>,
}

pub(crate) fn read_labels(
    LabelColumn { column, slot }: LabelColumn,
    outline: &Outline,
    rows: &Rows,
    objects: Option<&[EcoTaxaObject]>,
    report: &mut Report,
) -> Result<Labels> {
    let (title, words) = (outline.title(column), &rows.words[slot]);
    let objects = objects.filter(|_| name_key(&title) == ecotaxa::CATEGORY_COLUMN);
    let counts = |row: usize| {
        objects.is_none_or(|objects| objects[row].status == AnnotationStatus::Validated)
    };

    let mut tally = words.tally();
    let mut n_unconfirmed = 0;
    for row in (0..rows.len).filter(|&row| !counts(row)) {
        tally[words.codes[row] as usize].1 -= 1;
        n_unconfirmed += usize::from(!words.get(row).is_empty());
    }
    if n_unconfirmed > 0 {
        report.notes.push(format!(
            "{} with a category whose status is not `validated` taken as unlabelled",
            counted(n_unconfirmed, "object")
        ));
    }
    let marks: Vec<_> = tally
        .iter()
        .map(|&(cell, _)| trim(cell))
        .filter(|cell| NO_LABEL.contains(cell))
        .collect();
    if !marks.is_empty() {
        report.notes.push(format!(
            "rows labelled {} taken as unlabelled",
            listed(marks)
        ));
    }

    let key = label_key(outline.naming);
    let key = |cell: &str| is_label(cell).then(|| key(cell));
    // Far too many spellings are refused without the work of merging them.
    check_classes(&tally, 20 * MAX_CLASSES).map_err(|fault| fault.in_column(&title))?;
    let Vocabulary {
        names,
        counts: sizes,
        name_of,
        merges,
    } = Vocabulary::new(&title, &tally, key);
    let classes: Vec<_> = names.iter().map(String::as_str).zip(sizes).collect();
    check_classes(&classes, MAX_CLASSES).map_err(|fault| fault.in_column(&title))?;
    report.merges.extend(merges);
    let labels =
        (0..rows.len).map(|row| name_of[words.codes[row] as usize].filter(|_| counts(row)));
    Ok(Labels {
        of_rows: labels.collect(),
        classes: names,
    })
}

/// Whether a cell of a label column names a class, and is not empty or a mark such as `NA`.
pub fn is_label(cell: &str) -> bool {
    !trim(cell).is_empty() && !NO_LABEL.contains(&trim(cell))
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
    if n_fractions > MAX_FRACTIONAL_CLASSES || (found > limit && 2 * numbers().count() > found) {
        return Err(Fault::new(format!(
            "its {found} different numbers look like a measurement or an id, not classes; pass --label with a column of at most {MAX_CLASSES} classes"
        )));
    }
    if found > limit {
        return Err(Fault::new(format!(
            "it has {found} different values, but the limit is {MAX_CLASSES} classes; pass --label with another column"
        )));
    }
    Ok(())
}
