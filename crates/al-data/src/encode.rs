//! Turns rows as read into the feature matrix, in the memory that they already have.

use std::collections::HashMap;

use ndarray::Array2;

use crate::columns::category_key;
use crate::error::Result;
use crate::limits::check_cells;
use crate::rows::Rows;
use crate::{Report, Role, Schema, class_key};

/// In place of a category's index: a word that is none of the categories.
const UNKNOWN: f32 = -1.0;

/// Where one of a schema's columns is, in a file and in its [`Rows`].
pub(crate) struct Input {
    /// `None` for a LIBSVM index that the file never has.
    pub column: Option<usize>,
    pub values: Values,
}

/// A column's numbers, or indices of categories; NaN where missing.
pub(crate) enum Values {
    Numbers { slot: usize },
    Words { slot: usize, by_code: Vec<f32> },
}

impl Values {
    pub fn get(&self, rows: &Rows, row: usize) -> f32 {
        match self {
            Self::Numbers { slot } => rows.numbers[row * rows.n_numbers + slot],
            Self::Words { slot, by_code } => by_code[rows.words[*slot].codes[row] as usize],
        }
    }
}

impl Schema {
    /// Finds the words that `rows` has among the categories.
    pub(crate) fn look_up_words(&self, inputs: &mut [Input], rows: &Rows) {
        for (column, input) in self.0.columns.iter().zip(inputs) {
            if let Values::Words { slot, by_code } = &mut input.values {
                let keys = column.categories.iter().map(|name| class_key(name));
                let known: HashMap<_, _> = keys.zip(0_u16..).collect();
                let index = |key| known.get(&key).copied().map_or(UNKNOWN, f32::from);
                let spellings = rows.words[*slot].spellings();
                *by_code = spellings
                    .map(|(cell, _)| category_key(cell).map_or(f32::NAN, index))
                    .collect();
            }
        }
    }
}

/// Takes the numbers out of `rows`, and gives the features and the rows in which a cell was
/// imputed. Counts go to `report`.
pub(crate) fn encode(
    schema: &Schema,
    inputs: &[Input],
    rows: &mut Rows,
    report: &mut Report,
) -> Result<(Array2<f32>, Vec<usize>)> {
    let (n_rows, width) = (rows.len, schema.n_features());
    check_cells(n_rows, width)?;
    let is_in_place = |(at, input): (usize, &Input)| matches!(input.values, Values::Numbers { slot } if slot == at);
    let only_needs_filling = width == rows.n_numbers && inputs.iter().enumerate().all(is_in_place);
    // Rows that widen are moved last first, so that none overwrites one that is yet to move.
    let widens = width > rows.n_numbers;
    if widens {
        rows.numbers.resize(n_rows * width, 0.0);
    }
    let mut incomplete = Vec::new();
    let mut features = Vec::with_capacity(width);
    for row in (0..n_rows).map(|step| if widens { n_rows - 1 - step } else { step }) {
        let cells = row * width..(row + 1) * width;
        if only_needs_filling && !has_nan(&rows.numbers[cells.clone()]) {
            continue;
        }
        features.clear();
        let mut is_incomplete = false;
        for (column, input) in schema.0.columns.iter().zip(inputs) {
            let mut value = input.values.get(rows, row);
            let is_missing = value.is_nan();
            let is_unknown = column.role() == Role::Category && value == UNKNOWN;
            if let Some(at) = input.column {
                let is_a_category = column.marks_missing && column.role() == Role::Category;
                report.columns[at].n_imputed += usize::from(is_missing && !is_a_category);
                report.columns[at].n_unknown += usize::from(is_unknown);
            }
            if is_missing {
                (value, is_incomplete) = (column.fill, true);
            }
            let is_marked = is_missing && column.marks_missing;
            match column.categories.len() {
                0 => features.push(value),
                n => features
                    .extend((0..n).map(|index| f32::from(index as f32 == value && !is_marked))),
            }
            features.extend(column.marks_missing.then_some(f32::from(is_missing)));
        }
        rows.numbers[cells].copy_from_slice(&features);
        incomplete.extend(is_incomplete.then_some(row));
    }
    incomplete.sort_unstable();
    let mut cells = std::mem::take(&mut rows.numbers);
    cells.truncate(n_rows * width);
    cells.shrink_to_fit();
    Ok((
        Array2::from_shape_vec((n_rows, width), cells).expect("every row has the same width"),
        incomplete,
    ))
}

/// Unlike `any`, this has no early exit, and so is vectorised.
fn has_nan(values: &[f32]) -> bool {
    values.iter().fold(false, |any, value| any | value.is_nan())
}
