//! Reads one file, or the files of a zip or a folder, as one table.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::bundle::{Bundle, Contents};
use super::memory::Memory;
use super::npy::Npy;
use super::{Format, Hints, Opened, open, unpack};
use crate::error::{Fault, Result, listed, quoted};
use crate::limits::check_columns;
use crate::outline::Outline;
use crate::programs::is_export_table;
use crate::rows::{Plan, Rows};
use crate::text::name_key;
use crate::{Error, Frame};

/// Further files are opened again when their turn comes, since a process may hold only so many.
const MAX_OPEN_FILES: usize = 64;
/// The first rows of later files are added to the outline up to this many cells.
const MAX_FIRST_CELLS: usize = 500_000;

/// An open table whose rows have yet to be read.
pub(crate) struct Source {
    path: PathBuf,
    hints: Hints,
    bundle: Option<Bundle>,
    unread: VecDeque<Part>,
    /// Each file that has been begun, with the number of rows before it.
    begun: Vec<(usize, String)>,
    rows_read: usize,
    total_size: u64,
}

/// One file of the table.
struct Part {
    /// Its path within a zip or a folder, and otherwise empty.
    name: String,
    format: Option<Box<dyn Format>>,
    size: u64,
    /// The table's column for each of this file's.
    columns: Vec<usize>,
    is_begun: bool,
}

impl Source {
    pub fn open(path: &Path, hints: Hints) -> Result<(Self, Outline), Error> {
        let in_file = |fault: Fault| fault.in_file(path);
        let mut source = Self::new(path, hints);
        let mut bundle = if path.is_dir() {
            Bundle::of_folder(path).map_err(in_file)?
        } else {
            let file = unpack::open(path).map_err(in_file)?;
            match Bundle::of_zip(&file).map_err(in_file)? {
                Some(bundle) => bundle,
                None => {
                    let opened = open(file, &source.hints).map_err(in_file)?;
                    return Ok(source.of_one(opened));
                }
            }
        };
        match bundle.contents().map_err(in_file)? {
            Contents::Arrays(names) => {
                let open = |name: String| Ok((bundle.open(&name)?, name));
                let arrays: Result<Vec<(File, String)>> = names.into_iter().map(open).collect();
                let opened = arrays.and_then(|it| Npy::open_set(it, &source.hints.options));
                Ok(source.of_one(opened.map_err(in_file)?))
            }
            Contents::Tables { names, note } => {
                source.bundle = Some(bundle);
                let mut outline = source.join(names)?;
                outline.notes.extend(note);
                Ok((source, outline))
            }
        }
    }

    /// The rows of `frame`, which errors call `path`. Any column beyond `width` holds labels.
    pub fn of_frame(
        path: &Path,
        frame: Frame,
        width: usize,
        hints: Hints,
    ) -> Result<(Self, Outline), Error> {
        let opened = Memory::open(frame, width).map_err(|fault| fault.in_file(path))?;
        Ok(Self::new(path, hints).of_one(opened))
    }

    fn new(path: &Path, hints: Hints) -> Self {
        Self {
            path: path.to_owned(),
            hints,
            bundle: None,
            unread: VecDeque::new(),
            begun: Vec::new(),
            rows_read: 0,
            total_size: 0,
        }
    }

    /// The share of the table that has been read.
    pub fn progress(&self) -> f64 {
        let left = |part: &Part| part.format.as_ref().map_or(part.size, |it| it.unread());
        1.0 - self.unread.iter().map(left).sum::<u64>() as f64 / self.total_size.max(1) as f64
    }

    /// The next few blocks of rows, parsed in parallel; none at the end of the table. Their row
    /// numbers count on through all the files.
    pub fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        while let Some(mut part) = self.unread.pop_front() {
            let format = match &mut part.format {
                Some(format) => format,
                closed => closed.insert(self.open_part(&part.name)?.0),
            };
            if !std::mem::replace(&mut part.is_begun, true) {
                self.begun.push((self.rows_read, part.name.clone()));
                self.rows_read += format.rows_above_data();
            }
            let blocks = format.read_wave(&plan.for_columns(&part.columns));
            let place = |block: Result<Rows>| {
                let mut rows = block.map_err(|fault| fault.after_rows(self.rows_read))?;
                rows.place(&part.name, self.rows_read);
                self.rows_read += rows.span;
                Ok(rows)
            };
            let blocks = blocks.unwrap_or_else(|fault| vec![Err(fault)]).into_iter();
            let wave = blocks.map(place).collect::<Result<Vec<_>>>()?;
            if !wave.is_empty() {
                self.unread.push_front(part);
                return Ok(wave);
            }
        }
        Ok(Vec::new())
    }

    /// Whether the table is several files.
    pub fn has_several_files(&self) -> bool {
        self.begun.len() + self.unread.iter().filter(|part| !part.is_begun).count() > 1
    }

    /// Turns a fault's row number back into a file and its own row.
    pub fn locate(&self, fault: Fault) -> Error {
        let file = |row| self.begun.iter().rfind(|&&(earlier, _)| earlier < row);
        match fault.row.and_then(|row| Some((row, file(row)?))) {
            Some((row, (earlier, name))) => {
                fault.in_row(row - earlier).in_file(&self.path_of(name))
            }
            None => fault.in_file(&self.path),
        }
    }

    fn path_of(&self, name: &str) -> PathBuf {
        match name.trim_start_matches('/') {
            "" => self.path.clone(),
            name => self.path.join(name),
        }
    }

    fn of_one(mut self, (format, outline): Opened) -> (Self, Outline) {
        self.add_part(String::new(), format, (0..outline.names.len()).collect());
        (self, outline)
    }

    fn add_part(&mut self, name: String, format: Box<dyn Format>, columns: Vec<usize>) {
        let size = format.unread();
        self.total_size += size;
        self.unread.push_back(Part {
            name,
            format: (self.unread.len() < MAX_OPEN_FILES).then_some(format),
            size,
            columns,
            is_begun: false,
        });
    }

    fn open_part(&mut self, name: &str) -> Result<Opened> {
        let bundle = self.bundle.as_mut().expect("only a bundle has named parts");
        open(bundle.open(name)?, &self.hints)
    }

    /// Adds the bundle's `files`, joined by column name, and gives the outline of them all.
    fn join(&mut self, files: Vec<String>) -> Result<Outline, Error> {
        let (mut whole, mut names) = (None::<Outline>, IndexMap::new());
        let first_file = files[0].clone();
        for file in files {
            let path = self.path_of(&file);
            let in_file = |fault: Fault| fault.in_file(&path);
            let (format, outline) = self.open_part(&file).map_err(in_file)?;
            let n_earlier = names.len();
            let columns = join_columns(&outline.names, &mut names);
            check_columns(names.len()).map_err(in_file)?;
            let Some(whole) = &mut whole else {
                whole = Some(outline);
                self.add_part(file, format, columns);
                continue;
            };
            // EcoTaxa leaves out of a sample's file the columns that none of its objects has.
            if !is_export_table(file.rsplit('/').next().unwrap_or_default()) {
                let is_odd = |&at: &usize| at >= n_earlier || !columns.contains(&at);
                let odd = Vec::from_iter((0..names.len()).filter(is_odd));
                if !odd.is_empty() {
                    return Err(in_file(Fault::new(format!(
                        "tables are read as one only if they have the same columns, but this and {} differ in {}; name one table, or move the other away",
                        quoted(&first_file),
                        listed(odd.iter().map(|&at| names[at].as_str()))
                    ))));
                }
            }
            whole.n_rows = None;
            for cells in outline.first_rows {
                if whole.first_rows.len() * names.len() < MAX_FIRST_CELLS {
                    let mut row = vec![String::new(); names.len()];
                    (columns.iter().zip(cells)).for_each(|(&column, cell)| row[column] = cell);
                    whole.first_rows.push(row);
                }
            }
            let notes = outline.notes.into_iter();
            let new_notes = Vec::from_iter(notes.filter(|note| !whole.notes.contains(note)));
            whole.notes.extend(new_notes);
            self.add_part(file, format, columns);
        }
        let mut whole = whole.expect("a bundle has a table");
        whole.names = names.into_values().collect();
        if let n_files @ 2.. = self.unread.len() {
            whole.notes.push(format!("read {n_files} tables as one"));
        }
        Ok(whole)
    }
}

/// The place of each of a file's columns among `all`, to which new ones are added. The second
/// column of one name joins the second of that name in earlier files.
fn join_columns(names: &[String], all: &mut IndexMap<(String, usize), String>) -> Vec<usize> {
    let mut repeats = HashMap::new();
    let join = |name: &String| {
        let repeat = repeats.entry(name_key(name)).or_insert(0);
        *repeat += 1;
        let entry = all.entry((name_key(name), *repeat));
        let column = entry.index();
        entry.or_insert_with(|| name.clone());
        column
    };
    names.iter().map(join).collect()
}
