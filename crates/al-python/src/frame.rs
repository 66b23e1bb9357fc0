//! Arrays and data frames as tables.

use std::sync::Arc;

use al_data::{
    FrameColumn, FrameLabels, Grouping, ReadOptions, Reason, Report, Role, Schema, Table,
};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::Result;
use crate::matrix::{Matrix, Origin};

/// What errors call the data.
const TITLE: &str = "X";

/// A `_frames.Frame`, copied.
pub struct Frame {
    frame: al_data::Frame,
    options: ReadOptions,
}

/// An array of numbers, or the distinct texts with each row's index into them; -1 if it has none.
pub struct Column(pub FrameColumn);

/// The names of some classes or groups, and each row's index into them.
pub struct Classes {
    pub names: Vec<String>,
    pub of_rows: Vec<usize>,
}

/// What reading did: the account that `al` prints, and what the user should be warned of.
pub type Remarks = (String, Vec<String>);

impl FromPyObject<'_, '_> for Frame {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let options = ReadOptions {
            use_columns: given.getattr("use")?.extract()?,
            ignore_columns: given.getattr("ignore")?.extract()?,
            categorical_columns: given.getattr("categorical")?.extract()?,
            ..ReadOptions::default()
        };
        let frame = match given.getattr("matrix")?.extract::<Option<Matrix>>()? {
            Some(matrix) => {
                let matrix = Origin::default().narrow(matrix.view())?.into_owned();
                al_data::Frame::of_matrix(TITLE, matrix)
            }
            None => {
                let columns: Vec<Column> = given.getattr("columns")?.extract()?;
                let columns = columns.into_iter().map(|column| column.0).collect();
                let names = given.getattr("names")?.extract()?;
                al_data::Frame::of_columns(TITLE, names, columns)
                    .map_err(crate::error::Error::from)?
            }
        };
        Ok(Self { frame, options })
    }
}

impl FromPyObject<'_, '_> for Column {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(numbers) = given.cast::<PyArray1<f64>>() {
            let numbers = numbers.try_readonly()?.as_array().to_vec();
            return Ok(Self(FrameColumn::Numbers(numbers)));
        }
        let Classes { names, of_rows } = given.extract()?;
        let (texts, missing) = (Vec::from_iter(names.into_iter().map(Arc::from)), "".into());
        let text = |&index: &usize| Arc::<str>::clone(texts.get(index).unwrap_or(&missing));
        Ok(Self(FrameColumn::Texts(of_rows.iter().map(text).collect())))
    }
}

impl FromPyObject<'_, '_> for Classes {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (names, of_rows): (_, PyReadonlyArray1<isize>) = given.extract()?;
        let of_rows = Vec::from_iter(of_rows.as_array().iter().map(|&index| index as usize));
        Ok(Self { names, of_rows })
    }
}

impl Frame {
    /// The table to learn from. `groups` has an entry for each row.
    pub fn into_table(self, labels: Option<&Classes>, groups: Option<Classes>) -> Result<Table> {
        let labels = labels.map(|labels| FrameLabels {
            of_rows: &labels.of_rows,
            classes: &labels.names,
        });
        let mut table = Table::from_frame(self.frame, labels, &self.options)?;
        table.groups = groups.map(|Classes { names, of_rows }| Grouping { names, of_rows });
        Ok(table)
    }

    /// The table of the features that `schema` has.
    pub fn into_table_like(self, schema: &Schema) -> Result<Table> {
        Ok(schema.read_frame(self.frame)?)
    }
}

/// Nobody sees the account unless they ask, so a column that is left out is a warning here.
pub fn remarks(report: &Report) -> Remarks {
    let left_out = report
        .columns
        .iter()
        .filter_map(|column| match column.role {
            Role::LeftOut(Reason::Ignored | Reason::NotInModel) => None,
            Role::LeftOut(reason) => Some(format!("{} ({reason})", column.name)),
            Role::Id => Some(format!("{} (the ids)", column.name)),
            Role::Sample => Some(format!("{} (the samples)", column.name)),
            _ => None,
        });
    let left_out = Vec::from_iter(left_out).join(", ");
    let mut warnings = report.warnings.clone();
    if !left_out.is_empty() {
        warnings.push(format!("not taken as features: {left_out}; name a column in `use` or `ignore` to decide for yourself"));
    }
    (report.to_string(), warnings)
}
