//! Builds files in each format, and reads them.

use std::io::{Cursor, Write};

use al_data::{Error, Label, ReadOptions, Reason, Role, Table};
use tempfile::{NamedTempFile, TempPath};

pub fn file(bytes: impl AsRef<[u8]>) -> TempPath {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file.into_temp_path()
}

pub fn try_read(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, Error> {
    Table::read(file(bytes), options)
}

pub fn read(bytes: impl AsRef<[u8]>) -> Table {
    try_read(bytes, &ReadOptions::default()).unwrap()
}

pub fn pool() -> ReadOptions {
    ReadOptions {
        label: Label::IfPresent,
        ..ReadOptions::default()
    }
}

pub fn labelled_by(column: &str) -> ReadOptions {
    ReadOptions {
        label: Label::Column(column.into()),
        ..ReadOptions::default()
    }
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, expected: &str) {
    let message = result
        .err()
        .unwrap_or_else(|| panic!("no error, but expected: {expected}"))
        .to_string();
    assert!(
        message.contains(expected) && !message.contains('\n'),
        "{message}"
    );
}

pub fn used(table: &Table) -> Vec<&str> {
    table.report.used().collect()
}

pub fn left_out(table: &Table) -> Vec<(&str, Reason)> {
    let reasons = table
        .report
        .columns
        .iter()
        .filter_map(|column| match column.role {
            Role::LeftOut(reason) => Some((column.name.as_str(), reason)),
            _ => None,
        });
    reasons.collect()
}

pub fn ids(table: &Table) -> Vec<String> {
    table.ids.iter().map(String::from).collect()
}

/// Each row's class name, or an empty text.
pub fn label_names(table: &Table) -> Vec<&str> {
    table
        .labels
        .iter()
        .map(|label| label.map_or("", |class| &table.classes[class]))
        .collect()
}

pub fn lines(header: &str, n_rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..n_rows).fold(header.to_owned(), |text, at| text + "\n" + &row(at)) + "\n"
}

pub fn utf16(text: &str) -> Vec<u8> {
    [0xfeff]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive
            .start_file(name.as_ref(), zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn npy(
    kind: &str,
    is_fortran: bool,
    shape: &str,
    data: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}, }}")
    );
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(header.bytes())
        .chain(data)
        .collect()
}

/// The parts of a workbook. Each sheet is given as CSV without quotes, and has the areas `merged`.
pub fn workbook_parts(sheets: &[(&str, &str)], merged: &[&str]) -> Vec<(String, Vec<u8>)> {
    const SCHEMA: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut parts, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    for (number, (name, csv)) in (1..).zip(sheets) {
        let mut xml = "<worksheet><sheetData>".to_owned();
        for (row, line) in (1..).zip(csv.lines()) {
            xml += &format!(r#"<row r="{row}">"#);
            for (column, cell) in ('A'..)
                .zip(line.split(','))
                .filter(|(_, cell)| !cell.is_empty())
            {
                xml += &match cell.parse::<f64>() {
                    Ok(number) if number.to_string() == cell => {
                        format!(r#"<c r="{column}{row}"><v>{cell}</v></c>"#)
                    }
                    _ => {
                        format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#)
                    }
                };
            }
            xml += "</row>";
        }
        xml += "</sheetData><mergeCells>";
        xml.extend(
            merged
                .iter()
                .map(|area| format!(r#"<mergeCell ref="{area}"/>"#)),
        );
        parts.push((
            format!("xl/worksheets/sheet{number}.xml"),
            xml + "</mergeCells></worksheet>",
        ));
        listed += &format!(r#"<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{number}" Type="{SCHEMA}/worksheet" Target="worksheets/sheet{number}.xml"/>"#
        );
    }
    let root = format!(
        r#"<Relationships><Relationship Id="r" Type="{SCHEMA}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#
    );
    parts.extend([
        ("_rels/.rels".into(), root),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{SCHEMA}"><sheets>{listed}</sheets></workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            format!("<Relationships>{links}</Relationships>"),
        ),
    ]);
    parts
        .into_iter()
        .map(|(name, xml)| (name, xml.into_bytes()))
        .collect()
}

pub fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    zip(&workbook_parts(sheets, &[]))
}

/// A number from 0 to 1 that has nothing to do with its neighbours'.
pub fn noise(row: usize, column: u64) -> f32 {
    use rand::{Rng, SeedableRng};
    rand_chacha::ChaCha8Rng::seed_from_u64(1000 * row as u64 + column).random()
}

/// Each row's sample.
pub fn sample_names(table: &Table) -> Vec<&str> {
    let samples = table.samples.as_ref().expect("samples are known");
    (0..table.ids.len())
        .map(|row| samples.name_of(row))
        .collect()
}

pub fn folder(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name.as_ref());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}
