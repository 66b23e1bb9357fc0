//! What a column's values say about it.

use std::collections::HashSet;

use crate::Reason;
use crate::limits::MAX_CATEGORIES;
use crate::number::{Notation, is_missing};
use crate::spelling::class_key;
use crate::text::trim;

/// What a column of cells holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// Numbers. Any cell that is not one is an error.
    Numbers,
    Categories,
    Other(Reason),
}

/// The key that groups a category's spellings, or `None` for a missing value.
pub(crate) fn category_key(spelling: &str) -> Option<String> {
    (!is_missing(trim(spelling))).then(|| class_key(spelling))
}

/// Judges a column from each of its spellings and how often it occurs.
pub(crate) fn judge(tally: &[(&str, usize)], notation: Notation) -> Content {
    let known: Vec<_> = tally
        .iter()
        .map(|&(cell, count)| (trim(cell), count))
        .filter(|&(cell, _)| !is_missing(cell))
        .collect();
    let count = |test: &dyn Fn(&str) -> bool| -> usize {
        known
            .iter()
            .filter(|(cell, _)| test(cell))
            .map(|(_, count)| count)
            .sum()
    };
    let n_cells = count(&|_| true);
    let n_words = count(&|cell| notation.number(cell).is_none());
    if n_cells == 0 {
        return Content::Other(Reason::Empty);
    }
    if n_words == 0 {
        return Content::Numbers;
    }
    let mostly = |test: &dyn Fn(&str) -> bool| 2 * count(test) > n_cells;
    let n_levels = n_levels(known.iter().map(|&(cell, _)| cell));
    let repeats = n_levels <= MAX_CATEGORIES
        && (2 * n_levels <= n_cells || (n_levels < n_cells && n_levels <= 5));
    let is_quantity = |cell: &str| notation.number(cell).is_some() || is_dressed_number(cell);
    let n_distinct_words = known.iter().filter(|(cell, _)| !is_quantity(cell)).count();
    // Such as 2, 3, 4, `5more`: few levels, and the words are no accident.
    let are_grades = repeats
        && (2..=12).contains(&n_levels)
        && n_words >= 5
        && 5 * n_words >= n_cells
        && !mostly(&has_fraction);
    // Such as tickets: whole numbers among many different words.
    let are_codes = !repeats
        && n_distinct_words >= 10
        && 10 * n_distinct_words >= known.len()
        && mostly(&is_quantity)
        && 10 * count(&has_fraction) < n_cells;
    // In a measurement, one word such as `ND` may fill most rows.
    let are_measured = 2 * count(&is_quantity) >= n_cells || 4 * n_distinct_words <= known.len();

    if mostly(&|cell| notation.number(cell).is_none() && is_date(cell)) {
        Content::Other(Reason::Date)
    } else if mostly(&is_file_name) {
        Content::Other(Reason::FileName)
    } else if are_grades {
        Content::Categories
    } else if are_codes {
        Content::Other(Reason::Identifier)
    } else if are_measured {
        Content::Numbers
    } else if n_levels == 1 {
        Content::Other(Reason::OneWord)
    } else if mostly(&|cell| cell.split_whitespace().count() > 5) {
        Content::Other(Reason::FreeText)
    } else if repeats {
        Content::Categories
    } else if n_levels == n_cells && !mostly(&|cell| cell.contains(' ')) {
        Content::Other(Reason::Identifier)
    } else {
        Content::Other(Reason::FreeText)
    }
}

/// The number of distinct categories, counted no further than just past the limit.
pub(super) fn n_levels<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    let mut levels = HashSet::new();
    for key in cells.filter_map(category_key) {
        if levels.insert(key) && levels.len() > MAX_CATEGORIES {
            break;
        }
    }
    levels.len()
}

/// A number with marks that we do not read, such as `12%`, `<0.5`, `(3)` or `4.5 mm`. A column of
/// these is a measurement, so it must be an error and not quietly left out.
fn is_dressed_number(cell: &str) -> bool {
    let is_sign = |letter: char| " +-−<>≤≥~()$€£¥%°".contains(letter);
    let bare = cell.trim_start_matches(is_sign);
    let (digits, unit) = bare.split_at(
        bare.find(|letter: char| !letter.is_numeric() && !".,".contains(letter))
            .unwrap_or(bare.len()),
    );
    let is_unit = unit.chars().count() <= 6
        && (unit.starts_with([' ', '°'])
            || has_fraction(digits)
            || ["mm", "cm", "um", "µm", "kg", "mg", "px"].contains(&unit));
    digits.contains(char::is_numeric)
        && digits.matches('.').count() <= 1
        && (unit.chars().all(is_sign) || is_unit)
}

fn has_fraction(cell: &str) -> bool {
    cell.as_bytes()
        .windows(2)
        .any(|pair| b".,".contains(&pair[0]) && pair[1].is_ascii_digit())
}

fn is_date(cell: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    if cell.len() > 40 {
        return false;
    }
    let numbers: Vec<&str> = cell
        .split(|letter: char| !letter.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .collect();
    let marks: String = cell
        .chars()
        .filter(|letter| !letter.is_ascii_digit())
        .collect();
    let lower = marks.to_lowercase();
    let has_month = || {
        lower
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word)))
    };
    match numbers[..] {
        [a, b, c, ..]
            if ["--", "//", ".."]
                .iter()
                .any(|pair| marks.starts_with(pair)) =>
        {
            b.len() <= 2 && a.len() + c.len() <= 6
        }
        [hours, minutes, ..] if marks.starts_with(':') => hours.len() <= 2 && minutes.len() == 2,
        [year, month] if marks == "-" && year.len() == 4 => month.len() == 2,
        [_, _, ..] => has_month(),
        _ => false,
    }
}

pub(super) fn is_file_name(cell: &str) -> bool {
    const ENDINGS: [&str; 22] = [
        "png", "jpg", "jpeg", "tif", "tiff", "bmp", "gif", "webp", "czi", "nd2", "lif", "lsm",
        "pid", "csv", "tsv", "txt", "wav", "mp4", "npy", "roi", "dat", "pdf",
    ];
    let has_ending = |(_, ending): (&str, &str)| {
        ENDINGS
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    };
    // ImageJ adds a selection's name after a colon: `cells.tif:0012-0345`.
    (cell.split(':')).any(|part| part.rsplit_once('.').is_some_and(has_ending))
        || cell.contains("://")
        || cell.contains(":\\")
}

/// Why a column of digits is no measurement, judged from the first rows as they are written.
/// `is_key` says that it stands where files with no header keep their ids.
pub(super) fn digits_reason<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    is_key: bool,
) -> Option<Reason> {
    if !cells
        .clone()
        .all(|cell| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit()))
        || cells.clone().count() < 3
    {
        return None;
    }
    let is_day = |cell: &str| {
        cell.len() == 8
            && ("1900"..="2100").contains(&&cell[..4])
            && ("01"..="12").contains(&&cell[4..6])
            && ("01"..="31").contains(&&cell[6..])
    };
    if cells.clone().all(is_day) {
        return Some(Reason::Date);
    }
    let is_padded = cells
        .clone()
        .any(|cell| cell.len() > 2 && cell.starts_with('0'));
    // No measurement has so many digits in every row, and an `f32` could not hold them.
    let length = cells.clone().next().map_or(0, str::len);
    let is_long = length >= 8 && cells.clone().all(|cell| cell.len() == length);
    let is_distinct =
        || 10 * cells.clone().collect::<HashSet<_>>().len() >= 9 * cells.clone().count();
    ((is_padded || is_long || is_key) && is_distinct()).then_some(Reason::Identifier)
}

/// Whether `values` number the rows, even if these were shuffled or some were dropped since.
pub(crate) fn is_row_counter(values: impl Iterator<Item = f32>, n_rows: usize) -> bool {
    let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
    let (mut min, mut max, mut counts_up) = (f32::MAX, f32::MIN, true);
    for value in values {
        counts_up &= seen.is_empty() || value == max + 1.0;
        (min, max) = (min.min(value), max.max(value));
        if value.fract() != 0.0 || max - min >= 2.0 * n_rows as f32 || !seen.insert(value as i64) {
            return false;
        }
    }
    // So many whole numbers in so narrow a range would not all differ by chance.
    n_rows >= 30 || (counts_up && n_rows >= 5 && (min == 0.0 || min == 1.0))
}
