//! The text of a cell: its padding, its Unicode form and its guard against spreadsheets.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::error::{Fault, Result};

pub(crate) fn utf8(cell: &[u8]) -> Result<&str> {
    str::from_utf8(cell).map_err(|_| {
        Fault::new("the file begins as UTF-8, but this cell is not; save the whole file as UTF-8")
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

/// Whether a spreadsheet would run `text` unless an apostrophe is put in front. Text that already
/// has apostrophes there gets one more, so that the guard can be undone.
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'').trim_start();
    let is_number =
        || bare.ends_with(|last: char| last.is_ascii_digit()) && bare.parse::<f64>().is_ok();
    bare.starts_with(['=', '+', '-', '@']) && !is_number()
}

/// A cell without the apostrophe that [`CsvRow::text`](crate::CsvRow::text) put in front of it.
pub(crate) fn without_guard(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|text| needs_guard(text))
        .unwrap_or(cell)
}
