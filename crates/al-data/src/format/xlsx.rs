//! Rewrites a workbook's sheet as CSV, so that titles, headers and cells follow one set of rules.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};

use calamine::{DataRef, DataType, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::unpack::Spool;
use crate::columns::name_key;
use crate::error::{Fault, Result, listed, quoted};
use crate::number::Notation;
use crate::text::trim;
use crate::{Decimal, ReadOptions};

/// The size of Excel's grid.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

type Workbook = Xlsx<BufReader<File>>;

/// The sheet that `options` names, or else the only visible one that holds a table.
pub(super) fn sheet_as_csv(file: File, options: &ReadOptions) -> Result<File> {
    let mut workbook = Workbook::new(BufReader::new(file)).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().to_vec();
    if let Some(wanted) = &options.sheet {
        let sheet = sheets
            .iter()
            .find(|sheet| name_key(&sheet.name) == name_key(wanted))
            .ok_or_else(|| {
                let names = listed(sheets.iter().map(|sheet| sheet.name.as_str()));
                Fault::new(format!(
                    "there is no sheet {}; the sheets are {names}",
                    quoted(wanted)
                ))
            })?;
        return rewrite(&mut workbook, &sheet.name, options.decimal);
    }
    let (mut tables, mut lists) = (Vec::new(), Vec::new());
    for sheet in sheets
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
    {
        match shape(&mut workbook, &sheet.name)? {
            Shape::Table => tables.push(sheet.name.as_str()),
            Shape::List => lists.push(sheet.name.as_str()),
            Shape::Empty => {}
        }
    }
    match &(if tables.is_empty() { lists } else { tables })[..] {
        [] => Err(Fault::no_rows()),
        [name] => rewrite(&mut workbook, name, options.decimal),
        names => Err(Fault::new(format!(
            "several sheets hold data ({}); pass --sheet with one of them",
            listed(names.iter().copied())
        ))),
    }
}

fn damaged(cause: XlsxError) -> Fault {
    Fault::damaged("xlsx", cause)
}

enum Shape {
    Empty,
    /// One column or one row, as notes are.
    List,
    Table,
}

fn shape(workbook: &mut Workbook, sheet: &str) -> Result<Shape> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut previous_row, mut first_wide_row) = (None, None);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, _) = cell.get_position();
        if *cell.get_value() != DataRef::Empty
            && previous_row.replace(row) == Some(row)
            && *first_wide_row.get_or_insert(row) != row
        {
            return Ok(Shape::Table);
        }
    }
    Ok(previous_row.map_or(Shape::Empty, |_| Shape::List))
}

fn rewrite(workbook: &mut Workbook, sheet: &str, decimal: Option<Decimal>) -> Result<File> {
    // A value merged down several rows is stored in the first alone, but belongs to them all.
    let merged: BTreeMap<(u32, u32), u32> = (workbook
        .merge_cells_by_sheet_name(sheet)
        .map_err(damaged)?
        .iter())
    .map(|area| (area.start, area.end.0))
    .collect();
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Spool::new()?);
    let mut line = Line::default();
    let mut text_numbers = TextNumbers::default();
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = cell.pos;
        if row < line.row || row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(Fault::damaged(
                "xlsx",
                "a cell is out of order or outside the sheet",
            ));
        }
        while line.row < row {
            line.finish(&mut writer)?;
        }
        let in_row = |fault: Fault| fault.in_row(row as usize + 1);
        // Programs other than spreadsheets write formulas without working them out.
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            return Err(in_row(Fault::new(
                "a formula has no stored result; open the workbook in a spreadsheet and save it",
            )));
        }
        if let (None, Some(text)) = (decimal, cell.value.get_string()) {
            text_numbers.check(trim(text)).map_err(in_row)?;
        }
        if let Some(text) = cell_text(&cell.value, decimal) {
            line.cells.insert(
                column,
                (text, merged.get(&(row, column)).copied().unwrap_or(row)),
            );
        }
    }
    line.finish(&mut writer)?;
    writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?
        .finish()
}

/// Numbers stored as text. Once one has a decimal comma, `1.200` may be 1200, and in the CSV it
/// could no longer be told from a real number.
#[derive(Default)]
struct TextNumbers {
    with_comma: Option<String>,
    ambiguous: Option<String>,
}

impl TextNumbers {
    fn check(&mut self, text: &str) -> Result<()> {
        match Notation::both_ways(text) {
            [None, Some(_)] => self.with_comma = Some(quoted(text)),
            [Some(point), Some(comma)] if point != comma => self.ambiguous = Some(quoted(text)),
            _ => {}
        }
        match (&self.with_comma, &self.ambiguous) {
            (Some(with_comma), Some(ambiguous)) => Err(Fault::new(format!(
                "{with_comma} and {ambiguous} are numbers stored as text, and the second can be read in two ways; pass --decimal comma or --decimal point"
            ))),
            _ => Ok(()),
        }
    }
}

/// The row being gathered.
#[derive(Default)]
struct Line {
    row: u32,
    /// By column: the text, and the last row that it covers.
    cells: BTreeMap<u32, (String, u32)>,
}

impl Line {
    fn finish(&mut self, writer: &mut csv::Writer<Spool>) -> io::Result<()> {
        let last = self.cells.last_key_value().map_or(0, |(&column, _)| column);
        let text = |column| self.cells.get(&column).map_or("", |(text, _)| text);
        writer.write_record((0..=last).map(text))?;
        self.row += 1;
        self.cells.retain(|_, (_, last_row)| *last_row >= self.row);
        Ok(())
    }
}

/// Real numbers get the decimal mark that the user gave for numbers stored as text.
fn cell_text(value: &DataRef, decimal: Option<Decimal>) -> Option<String> {
    let float = |number: f64| match decimal {
        Some(Decimal::Comma) => number.to_string().replace('.', ","),
        _ => number.to_string(),
    };
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => float(*number),
        DataRef::String(words) | DataRef::DateTimeIso(words) | DataRef::DurationIso(words) => {
            words.clone()
        }
        DataRef::SharedString(words) => (*words).to_owned(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(span) if span.is_duration() => float(span.as_f64()),
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    })
}
