//! Names a file that is in none of our formats.

use file_format::FileFormat;

use super::ACCEPTED;
use super::blocks::lines;
use crate::Remedy;
use crate::error::{Fault, Result};

/// This much of a file's start tells its format.
pub(super) const TELLING_BYTES: usize = 1 << 14;

/// Formats of data files that `file-format` lacks or names less plainly, by their first bytes.
const STARTS: [(&[u8], &str); 12] = [
    (
        b"\xd0\xcf\x11\xe0",
        "an old .xls workbook, or one with a password",
    ),
    (b"\x89HDF", "an HDF5 or NetCDF-4 file"),
    (b"CDF\x01", "a NetCDF file"),
    (b"CDF\x02", "a NetCDF file"),
    (b"MATLAB 5.0 MAT", "a MATLAB file"),
    (b"MATLAB 7.3 MAT", "a MATLAB file"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"X\n\0\0\0", "an R data file"),
    (b"RDX3\n", "an R data file"),
    (b"$FL2@(#)", "an SPSS file"),
    (b"%PDF-", "a PDF document"),
];

/// Text that would otherwise pass for a strange table, by its first line that is no comment.
const FIRST_LINES: [(&str, &str); 6] = [
    ("@relation", "an ARFF file"),
    ("<?xml", "XML"),
    ("<!doctype html", "a web page"),
    ("<html", "a web page"),
    ("{\"format\":\"al-", "a model or a result that `al` wrote"),
    (
        "version https://git-lfs",
        "a Git LFS pointer, and not the file that it stands for",
    ),
];

/// Fails unless the file that begins with `start` may be a table as text.
pub(super) fn refuse(start: &[u8]) -> Result<()> {
    let named = |kind: &str| {
        Err(Fault::new(format!(
            "this is {kind}, which is not read as a table; {ACCEPTED}"
        )))
    };
    let is_telling = |line: &&[u8]| !line.is_empty() && !line.starts_with(b"%");
    let first_line = lines(start).map(<[u8]>::trim_ascii).find(is_telling);
    let first_line = first_line.unwrap_or_default().to_ascii_lowercase();
    let by_start = STARTS.iter().find(|(magic, _)| start.starts_with(magic));
    let by_line = || {
        FIRST_LINES
            .iter()
            .find(|(text, _)| first_line.starts_with(text.as_bytes()))
    };
    if let Some(kind) = by_start.map(|it| it.1).or_else(|| by_line().map(|it| it.1)) {
        return named(kind);
    }
    let mut letters = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    if matches!(
        (letters.next(), letters.next()),
        (Some(b'['), Some(b'{' | b'['))
    ) {
        return named("a JSON array");
    }
    let head = &start[..start.len().min(512)];
    let is_control = |&&byte: &&u8| byte < b' ' && !b"\t\n\r\x1b".contains(&byte);
    let n_controls = head.iter().filter(is_control).count();
    if n_controls <= 2 || n_controls * 20 <= head.len() {
        return Ok(());
    }
    match FileFormat::from_bytes(start) {
        FileFormat::ArbitraryBinaryData => {
            let problem =
                format!("this is not text, or is UTF-16 with no byte-order mark; {ACCEPTED}");
            Err(Fault::new(problem).with_remedy(Remedy::SetEncoding))
        }
        format => named(&format!(
            "a .{} file ({})",
            format.extension(),
            format.name()
        )),
    }
}
