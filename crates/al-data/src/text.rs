//! The text of a cell: its padding, its Unicode form and its guard against spreadsheets.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::Remedy;
use crate::error::{Fault, Result, quoted};

pub(crate) fn utf8(cell: &[u8]) -> Result<&str> {
    str::from_utf8(cell).map_err(|_| {
        let text = quoted(&String::from_utf8_lossy(cell));
        Fault::new(format!("{text} is not UTF-8 text; save the file as UTF-8"))
            .with_remedy(Remedy::SetEncoding)
    })
}

/// A cell without its padding, which in some exports is NULs or invisible marks.
pub(crate) fn trim(cell: &str) -> &str {
    cell.trim_matches(|letter: char| {
        letter.is_whitespace() || matches!(letter, '\0' | '\u{200b}' | '\u{feff}')
    })
}

/// A key that is equal for ids that differ only in how their accents are stored, as those of file
/// names do between macOS and other systems.
///
/// ```
/// assert_eq!(al_data::id_key("me\u{301}duse.png"), al_data::id_key("méduse.png"));
/// ```
pub fn id_key(id: &str) -> Cow<'_, str> {
    if is_nfc(id) {
        id.into()
    } else {
        id.nfc().collect()
    }
}

/// Text with single spaces and composed accents.
pub(crate) fn tidy(text: &str) -> String {
    trim(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .nfc()
        .collect()
}

/// A key that is equal for names that differ only in case, spacing, underscores for spaces or
/// Unicode form.
pub(crate) fn name_key(name: &str) -> String {
    tidy(name)
        .replace(' ', "_")
        .nfkc()
        .flat_map(char::to_lowercase)
        .collect()
}

/// The lower-case words of `Particle ID`, `particle_id` or `particleId`.
pub(crate) fn words(name: &str) -> Vec<String> {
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

/// The apostrophes to put in front of `text` so that a spreadsheet does not run it.
///
/// Text that already has apostrophes there gets one more, so that the guard can be undone. Text in
/// single quotes, such as Weka's `'-1'`, is safe as it is; `-1'` gets two, to stay apart from it.
pub(crate) fn guard(text: &str) -> &'static str {
    let bare = text.trim_start_matches('\'');
    let formula = bare.trim_start();
    let is_number =
        || formula.ends_with(|last: char| last.is_ascii_digit()) && formula.parse::<f64>().is_ok();
    if !formula.starts_with(['=', '+', '-', '@']) || is_number() {
        return "";
    }
    let has_one_quote_at_its_end = bare.trim_end().find('\'') == Some(bare.trim_end().len() - 1);
    match text.len() - bare.len() {
        0 if has_one_quote_at_its_end => "''",
        1 if has_one_quote_at_its_end => "",
        _ => "'",
    }
}

/// A cell without the apostrophe that [`CsvRow::text`](crate::CsvRow::text) put in front of it.
pub fn without_guard(cell: &str) -> &str {
    ["'", "''"]
        .into_iter()
        .find_map(|mark| cell.strip_prefix(mark).filter(|text| guard(text) == mark))
        .unwrap_or(cell)
}
