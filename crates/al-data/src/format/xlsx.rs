//! Rewrites a workbook's sheet as CSV, so that titles, headers and cells follow one set of rules.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};

use calamine::{DataRef, DataType, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::unpack::Spool;
use super::xlsx_state::SheetState;
use crate::error::{Fault, Result, listed, quoted};
use crate::number::Notation;
use crate::text::{name_key, trim};
use crate::{Decimal, ReadOptions, Remedy};

/// The size of Excel's grid.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

type Workbook = Xlsx<BufReader<File>>;

/// The sheet with the table, and notes on what it hides.
pub(super) fn sheet_as_csv(file: File, options: &ReadOptions) -> Result<(File, Vec<String>)> {
    // Both readers seek before they read, so they can share the file's position in turn.
    let mut workbook = Workbook::new(BufReader::new(file.try_clone()?)).map_err(damaged)?;
    let sheet = find_sheet(&mut workbook, options)?;
    let (csv, placeholder) = rewrite(&mut workbook, &sheet, options.decimal)?;
    let state = SheetState::read(&file, &sheet)?;
    match placeholder.filter(|_| state.awaits_calculation) {
        Some(row) => Err(not_calculated().in_row(row)),
        None => Ok((csv, state.notes())),
    }
}

/// The sheet that `options` names, or else the only visible one that holds a table.
fn find_sheet(workbook: &mut Workbook, options: &ReadOptions) -> Result<String> {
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
        return Ok(sheet.name.clone());
    }
    let (mut tables, mut lists) = (Vec::new(), Vec::new());
    for sheet in sheets
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
    {
        match shape(workbook, &sheet.name)? {
            Shape::Table => tables.push(sheet.name.as_str()),
            Shape::List => lists.push(sheet.name.as_str()),
            Shape::Empty => {}
        }
    }
    match &(if tables.is_empty() { lists } else { tables })[..] {
        [] => Err(Fault::no_rows()),
        [name] => Ok((*name).to_owned()),
        names => Err(Fault::new(format!(
            "several sheets hold data ({})",
            listed(names.iter().copied())
        ))
        .with_remedy(Remedy::NameSheet)),
    }
}

fn damaged(cause: XlsxError) -> Fault {
    Fault::damaged("xlsx", cause)
}

/// Programs other than spreadsheets write formulas without working them out.
fn not_calculated() -> Fault {
    Fault::new(
        "a formula has no stored result, since it was never calculated; open the workbook in a spreadsheet, recalculate it and save it",
    )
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

/// The sheet as CSV, and the first row of a column whose formulas all have the result 0, which is
/// what some programs store in place of one.
fn rewrite(
    workbook: &mut Workbook,
    sheet: &str,
    decimal: Option<Decimal>,
) -> Result<(File, Option<usize>)> {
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
    let mut first_zeros = BTreeMap::new();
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
        if cell.formula.is_some() {
            if cell.value == DataRef::Empty {
                return Err(in_row(not_calculated()));
            }
            let first_zero = first_zeros.entry(column).or_insert(Some(row as usize + 1));
            first_zero.take_if(|_| cell.value.as_f64() != Some(0.0));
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
    let csv = writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?;
    Ok((csv.finish()?, first_zeros.into_values().flatten().min()))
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
                "{with_comma} and {ambiguous} are numbers stored as text, and the second can be read in two ways"
            )).with_remedy(Remedy::SetDecimal(None))),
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
