//! A whole file as a feature matrix with labels.

use std::collections::BTreeSet;
use std::path::Path;

use ndarray::Array2;

use crate::Error;

/// Which column holds the classes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Label {
    /// The column called `label`.
    #[default]
    Find,
    /// A column's name or, in a file with no header, its number from 1.
    Column(String),
}

/// The user's choices about a table's columns.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The label column.
    pub label: Label,
    /// The id column, by name or number from 1.
    pub id: Option<String>,
}

/// A table, ready to learn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// (rows, features), with missing cells imputed.
    pub features: Array2<f32>,
    /// Each row's index into `classes`, or `None` if it is unlabelled.
    pub labels: Vec<Option<usize>>,
    /// Class names, sorted.
    pub classes: Vec<String>,
    /// The rows, from 0 and ascending, in which a cell was imputed.
    pub incomplete_rows: Vec<usize>,
}

impl Table {
    /// Reads comma-separated or LIBSVM text.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        read(path, options).map_err(|problem| Error::File {
            path: path.into(),
            problem: problem.to_string(),
        })
    }
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

fn read(path: &Path, options: &ReadOptions) -> Fallible<Table> {
    let text = std::fs::read_to_string(path)?;
    let (names, rows) = if text.contains(',') {
        delimited(&text, options)?
    } else {
        libsvm(&text)?
    };
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut features = Array2::from_shape_fn((rows.len(), width), |(row, column)| {
        rows[row].get(column).copied().unwrap_or(0.0)
    });
    let incomplete_rows = (0..rows.len())
        .filter(|&row| rows[row].iter().any(|value| value.is_nan()))
        .collect();
    for mut column in features.columns_mut() {
        let mut known: Vec<f32> = column
            .iter()
            .copied()
            .filter(|value| !value.is_nan())
            .collect();
        known.sort_by(f32::total_cmp);
        let median = known.get(known.len() / 2).copied().unwrap_or(0.0);
        column.mapv_inplace(|value| if value.is_nan() { median } else { value });
    }
    let classes: BTreeSet<_> = names
        .iter()
        .filter(|name| !name.is_empty())
        .cloned()
        .collect();
    let classes = Vec::from_iter(classes);
    let labels = names
        .iter()
        .map(|name| classes.binary_search(name).ok())
        .collect();
    Ok(Table {
        features,
        labels,
        classes,
        incomplete_rows,
    })
}

fn delimited(text: &str, options: &ReadOptions) -> Fallible<(Vec<String>, Vec<Vec<f32>>)> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes());
    let records: Vec<_> = reader.records().collect::<Result<_, _>>()?;
    let first = records.first().ok_or("the file is empty")?;
    let has_header = first.iter().all(|cell| cell.parse::<f32>().is_err());
    let find = |name: &str| {
        let number = name
            .parse::<usize>()
            .ok()
            .filter(|n| (1..=first.len()).contains(n));
        (first.iter().position(|cell| has_header && cell == name))
            .or(number.map(|n| n - 1))
            .ok_or(format!("there is no column `{name}`"))
    };
    let label = match &options.label {
        Label::Find => find("label")?,
        Label::Column(name) => find(name)?,
    };
    let id = options.id.as_deref().map(find).transpose()?;
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    for record in &records[usize::from(has_header)..] {
        names.push(record[label].to_owned());
        let cells = record
            .iter()
            .enumerate()
            .filter(|&(at, _)| at != label && Some(at) != id);
        let values = cells.map(|(_, cell)| {
            if cell == "?" {
                Ok(f32::NAN)
            } else {
                cell.parse()
            }
        });
        rows.push(values.collect::<Result<_, _>>()?);
    }
    Ok((names, rows))
}

fn libsvm(text: &str) -> Fallible<(Vec<String>, Vec<Vec<f32>>)> {
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    for mut words in text.lines().map(str::split_whitespace) {
        let Some(name) = words.next() else { continue };
        let mut row = Vec::new();
        for word in words {
            let (index, value) = word.split_once(':').ok_or("expected index:value")?;
            let index = usize::from(index.parse::<std::num::NonZeroU16>()?.get());
            row.resize(row.len().max(index), 0.0);
            row[index - 1] = value.parse()?;
        }
        names.push(name.to_owned());
        rows.push(row);
    }
    Ok((names, rows))
}
