//! Finds the tables in a zip.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};

use zip::ZipArchive;

use super::ACCEPTED;
use super::delimited::Piece;
use super::unpack::{Spool, decode};
use crate::error::{Fault, Result, listed};
use crate::limits::check_unpacked;

pub(super) enum Zip {
    Workbook(File),
    Tables(File, Vec<Piece>),
}

/// A workbook, or the tables in a zip: its `ecotaxa*.tsv` files, or else its only table.
pub(super) fn open(file: File) -> Result<Zip> {
    let damaged = |cause| Fault::damaged("zip or xlsx", cause);
    let mut archive = ZipArchive::new(BufReader::new(&file)).map_err(damaged)?;
    let names: Vec<String> = archive
        .file_names()
        .map(|name| name.map(String::from))
        .collect::<Result<_, _>>()
        .map_err(damaged)?;
    let is_workbook = names
        .iter()
        .any(|name| name.eq_ignore_ascii_case("[Content_Types].xml") || name.starts_with("xl/"));
    let entries = if is_workbook {
        (0..names.len()).collect()
    } else {
        table_entries(&names)?
    };
    // `zip` fails on an entry that outgrows its declared size, so the sizes can be trusted.
    let mut declared = 0;
    for &index in &entries {
        declared += u128::from(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    check_unpacked(declared)?;
    if is_workbook {
        return Ok(Zip::Workbook(file));
    }
    let mut spool = Spool::new()?;
    let mut pieces = Vec::new();
    for index in entries {
        let (mut text, range) =
            decode(Spool::of(archive.by_index(index).map_err(damaged)?, "zip")?)?;
        let start = spool.len;
        text.seek(SeekFrom::Start(range.start))?;
        io::copy(&mut text, &mut spool)?;
        pieces.push(Piece {
            entry: Some(names[index].replace('\\', "/")),
            range: start..spool.len,
        });
    }
    Ok(Zip::Tables(spool.finish()?, pieces))
}

fn table_entries(names: &[String]) -> Result<Vec<usize>> {
    let base = |index: usize| {
        names[index]
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .to_lowercase()
    };
    let with_ending = |endings: &[&str]| -> Vec<usize> {
        // macOS adds a `._` twin of every file.
        let is_table = |name: String| {
            !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending))
        };
        (0..names.len())
            .filter(|&index| is_table(base(index)))
            .collect()
    };
    let mut ecotaxa = with_ending(&[".tsv"]);
    ecotaxa.retain(|&index| base(index).starts_with("ecotaxa"));
    ecotaxa.sort_by_key(|&index| &names[index]);
    if !ecotaxa.is_empty() {
        return Ok(ecotaxa);
    }
    let mut tables = with_ending(&[".csv", ".tsv", ".data"]);
    if tables.is_empty() {
        tables = with_ending(&[".txt"]);
    }
    match tables.len() {
        1 => Ok(tables),
        0 => Err(Fault::new(format!(
            "this zip holds no ecotaxa*.tsv or other table; {ACCEPTED}"
        ))),
        _ => {
            let found = listed(tables.iter().map(|&index| names[index].as_str()));
            Err(Fault::new(format!(
                "this zip holds several tables ({found}); unpack it and name one"
            )))
        }
    }
}
