//! Reads a NumPy matrix as a table with no header. Arrays that come with it, in an `.npz` or as a
//! file of labels, are further columns under their own names.

mod array;

use std::fs::File;

use self::array::Array;
use super::values::{Value, gather};
use super::{BLOCK_CELLS, Format, Opened, unpack};
use crate::error::{Fault, Result, listed, quoted};
use crate::outline::{Naming, Outline};
use crate::rows::{Plan, Rows};
use crate::text::{name_key, words};
use crate::{Label, ReadOptions, Remedy};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) struct Npy {
    matrix: Array,
    attached: Vec<Array>,
    names: Vec<String>,
    next_row: usize,
}

impl Npy {
    pub fn open(file: File, options: &ReadOptions) -> Result<Opened> {
        Self::attach(Array::open(file)?, Vec::new(), Vec::new(), options)
    }

    /// Opens the one matrix among named `files`, or the one that `options` names, with each list
    /// that is as long.
    pub fn open_set(files: Vec<(File, String)>, options: &ReadOptions) -> Result<Opened> {
        if files.iter().any(|(_, name)| name == "indptr.npy") {
            return Err(Fault::new(
                "this is a SciPy sparse matrix; save it as LIBSVM text, with `dump_svmlight_file`",
            ));
        }
        let (mut arrays, mut passed_over) = (Vec::new(), Vec::new());
        for (file, name) in files {
            let name = name.strip_suffix(".npy").unwrap_or(&name).to_owned();
            match Array::open(file) {
                Ok(array) => arrays.push((array, name)),
                Err(fault) => passed_over.push(format!("{} ({})", quoted(&name), fault.problem)),
            }
        }
        let is_wanted = |(array, name): &(Array, String)| match &options.sheet {
            Some(wanted) => name_key(name) == name_key(wanted),
            None => array.n_columns > 1,
        };
        let wanted = Vec::from_iter((0..arrays.len()).filter(|&at| is_wanted(&arrays[at])));
        let &[matrix] = &wanted[..] else {
            let mut found = Vec::from_iter(arrays.iter().map(|(_, name)| quoted(name)));
            found.extend(passed_over);
            let problem = format!(
                "one matrix (rows, features) is needed, but it holds {}",
                found.join(", ")
            );
            return Err(Fault::new(problem).with_remedy(Remedy::NameSheet));
        };
        let (matrix, own_name) = arrays.remove(matrix);
        // `y_train` may be as long as `x_test`, but belongs to `x_train`.
        let others = arrays.iter().filter(|(array, _)| array.n_columns > 1);
        let mut foreign = Vec::from_iter(others.flat_map(|(_, name)| words(name)));
        foreign.retain(|word| !words(&own_name).contains(word));
        let fits = |(array, name): &(Array, String)| {
            (array.n_rows, array.n_columns) == (matrix.n_rows, 1)
                && !words(name).iter().any(|word| foreign.contains(word))
        };
        let (attached, others): (Vec<_>, Vec<_>) = arrays.into_iter().partition(fits);
        if !others.is_empty() {
            passed_over.push(listed(others.iter().map(|(_, name)| name.as_str())));
        }
        let notes = passed_over.iter().map(|what| format!("passed over {what}"));
        Self::attach(matrix, attached, notes.collect(), options)
    }

    fn attach(
        matrix: Array,
        mut attached: Vec<(Array, String)>,
        notes: Vec<String>,
        options: &ReadOptions,
    ) -> Result<Opened> {
        if let Label::File(path) = &options.label {
            let in_labels =
                |problem| Fault::new(format!("the labels in {}: {problem}", path.display()));
            let labels = unpack::open(path).and_then(Array::open);
            let labels = labels.map_err(|fault| in_labels(fault.problem))?;
            if (labels.n_rows, labels.n_columns) != (matrix.n_rows, 1) {
                return Err(in_labels(format!(
                    "they have the shape ({}, {}), but one is needed for each of {} rows",
                    labels.n_rows, labels.n_columns, matrix.n_rows
                )));
            }
            attached.push((labels, path.display().to_string()));
        }
        let (attached, names): (Vec<_>, Vec<_>) = attached.into_iter().unzip();
        let mut outline = Outline::numbered(Naming::Position, 1..matrix.n_columns + 1);
        outline.names.extend(names);
        (outline.n_attached, outline.n_rows) = (attached.len(), Some(matrix.n_rows));
        outline.notes = notes;
        let table = Self {
            matrix,
            attached,
            names: outline.names.clone(),
            next_row: 0,
        };
        Ok((Box::new(table), outline))
    }
}

impl Format for Npy {
    fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>> {
        let width = self.matrix.n_columns;
        let len = (BLOCK_CELLS / width).clamp(1, 1 << 16);
        let rows = self.next_row..self.matrix.n_rows.min(self.next_row + len);
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.next_row = rows.end;
        let (values, [row_step, column_step]) = self.matrix.read(rows.clone())?;
        let attached = self
            .attached
            .iter_mut()
            .map(|array| Ok(array.read(rows.clone())?.0));
        let attached: Vec<Vec<Value>> = attached.collect::<Result<_>>()?;
        let value_at = |row: usize, column: usize| match column.checked_sub(width) {
            None => values[row * row_step + column * column_step].clone(),
            Some(array) => attached[array][row].clone(),
        };
        Ok(vec![gather(plan, &self.names, rows.len(), value_at)])
    }

    fn unread(&self) -> u64 {
        (self.matrix.n_rows - self.next_row) as u64
    }
}

pub(super) fn labels_need_a_matrix() -> Fault {
    Fault::new("a file of labels goes only with a NumPy matrix; give this table a column of labels")
        .with_remedy(Remedy::NameLabel)
}
