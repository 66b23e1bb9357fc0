//! Rows as every format delivers them: numbers in a matrix, and words by dictionary.

use indexmap::IndexMap;

use crate::Cells;
use crate::error::Result;
use crate::number::check_not_broken;
use crate::text::{trim, utf8, without_guard};

/// Where a column's values go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Skip,
    /// To this column of [`Rows::numbers`].
    Number(usize),
    /// To this one of [`Rows::words`].
    Words(usize),
}

/// What to read of each column of a file.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub slots: Vec<Slot>,
    /// For each column, its place in [`Rows::texts`] if it is kept as it was typed.
    pub text_slots: Vec<Option<usize>>,
    pub n_numbers: usize,
    pub n_words: usize,
    pub n_texts: usize,
    /// How many of the first slots of numbers are kept in [`Rows::typed_numbers`] too.
    pub n_typed: usize,
}

impl Plan {
    pub fn new(n_columns: usize) -> Self {
        Self {
            slots: vec![Slot::Skip; n_columns],
            text_slots: vec![None; n_columns],
            n_numbers: 0,
            n_words: 0,
            n_texts: 0,
            n_typed: 0,
        }
    }

    /// Without a column, the slot is for a LIBSVM index that the file never has, and stays zero.
    pub fn add_numbers(&mut self, column: Option<usize>) -> usize {
        if let Some(column) = column {
            self.slots[column] = Slot::Number(self.n_numbers);
        }
        self.n_numbers += 1;
        self.n_numbers - 1
    }

    pub fn add_words(&mut self, column: usize) -> usize {
        self.slots[column] = Slot::Words(self.n_words);
        self.n_words += 1;
        self.n_words - 1
    }

    /// The column's slot for text as it was typed, which is added if need be.
    pub fn keep_text(&mut self, column: usize) -> usize {
        *self.text_slots[column].get_or_insert_with(|| {
            self.n_texts += 1;
            self.n_texts - 1
        })
    }

    /// The plan for one file of several, whose own columns are these `columns` of the whole table.
    pub fn for_columns(&self, columns: &[usize]) -> Self {
        Self {
            slots: columns.iter().map(|&at| self.slots[at]).collect(),
            text_slots: columns.iter().map(|&at| self.text_slots[at]).collect(),
            ..*self
        }
    }

    /// The column for each slot of numbers that is kept as typed, if this file has it.
    pub fn typed_columns(&self) -> Vec<Option<usize>> {
        let column = |slot| self.slots.iter().position(|&it| it == Slot::Number(slot));
        (0..self.n_typed).map(column).collect()
    }

    /// Each column that is kept as text, with its slot.
    pub fn texts(&self) -> impl Iterator<Item = (usize, usize)> {
        let slots = self.text_slots.iter().enumerate();
        slots.filter_map(|(column, slot)| Some((column, (*slot)?)))
    }
}

/// Consecutive rows of a file, read by a [`Plan`].
pub(crate) struct Rows {
    pub len: usize,
    /// The rows of the file that these span, empty ones included.
    pub span: usize,
    pub n_numbers: usize,
    /// (`len`, `n_numbers`), finite or NaN for missing.
    pub numbers: Vec<f32>,
    pub words: Vec<Words>,
    pub texts: Vec<Cells>,
    /// Each row's first numbers as they were typed, as [`Cells::push_joined`] joins them. One text
    /// a row takes a fraction of the time and memory of one a cell.
    pub typed_numbers: Cells,
    /// Each row's file within a zip or a folder, and otherwise empty text.
    pub files: Cells,
}

impl Rows {
    pub fn new(plan: &Plan) -> Self {
        let words = std::iter::repeat_with(Words::default)
            .take(plan.n_words)
            .collect();
        Self {
            len: 0,
            span: 0,
            n_numbers: plan.n_numbers,
            numbers: Vec::new(),
            words,
            texts: vec![Cells::default(); plan.n_texts],
            typed_numbers: Cells::default(),
            files: Cells::default(),
        }
    }

    /// Begins a row whose numbers are all `fill`, and gives the place of the first.
    pub fn add_row(&mut self, fill: f32) -> usize {
        let start = self.numbers.len();
        self.numbers.resize(start + self.n_numbers, fill);
        self.len += 1;
        start
    }

    /// Adds a cell of the current row to a slot of words.
    pub fn push_word(&mut self, slot: usize, cell: &[u8]) -> Result<()> {
        self.words[slot].push(cell, self.span)
    }

    /// Adds a cell of the current row to a slot of text.
    pub fn push_text(&mut self, slot: usize, cell: &[u8]) -> Result<()> {
        let texts = &mut self.texts[slot];
        if cell.starts_with(b"'") || !texts.push_if_repeated(cell) {
            texts.push(without_guard(trim(utf8(cell)?)));
        }
        Ok(())
    }

    /// Says that these rows come from `file`, after `earlier` rows in all. The columns that only
    /// other files have are empty.
    pub fn place(&mut self, file: &str, earlier: usize) {
        self.files.fill(self.len, file);
        (self.texts.iter_mut()).for_each(|texts| texts.fill(self.len, ""));
        for words in &mut self.words {
            if words.codes.len() < self.len {
                words.codes = vec![words.code(Box::default(), 1); self.len];
            }
            words.spellings.values_mut().for_each(|row| *row += earlier);
        }
    }

    /// A slot's values as text, if they are numbers.
    pub fn numbers_as_text(&self, slot: Slot) -> Option<Cells> {
        let Slot::Number(slot) = slot else {
            return None;
        };
        let values = self.numbers[slot..].iter().step_by(self.n_numbers);
        let text = |value: &f32| {
            if value.is_nan() {
                String::new()
            } else {
                value.to_string()
            }
        };
        Some(values.map(text).collect())
    }

    pub fn append(&mut self, other: Self) {
        self.len += other.len;
        self.numbers.extend_from_slice(&other.numbers);
        self.files.append(&other.files);
        self.typed_numbers.append(&other.typed_numbers);
        for (texts, other) in self.texts.iter_mut().zip(&other.texts) {
            texts.append(other);
        }
        for (words, other) in self.words.iter_mut().zip(other.words) {
            words.append(other);
        }
    }

    pub fn retain(&mut self, keep: &[bool]) {
        self.len = keep.iter().filter(|&&keep| keep).count();
        retain_rows(&mut self.numbers, self.n_numbers, keep);
        self.files.retain(keep);
        if !self.typed_numbers.is_empty() {
            self.typed_numbers.retain(keep);
        }
        self.texts.iter_mut().for_each(|texts| texts.retain(keep));
        self.words
            .iter_mut()
            .for_each(|words| retain_rows(&mut words.codes, 1, keep));
    }
}

/// Drops rows of a row-major matrix in place.
pub(crate) fn retain_rows<T: Copy>(cells: &mut Vec<T>, width: usize, keep: &[bool]) {
    let mut end = 0;
    for row in (0..keep.len()).filter(|&row| keep[row]) {
        cells.copy_within(row * width..(row + 1) * width, end);
        end += width;
    }
    cells.truncate(end);
}

/// A column of text, with each spelling stored once.
#[derive(Default)]
pub(crate) struct Words {
    /// Each spelling, untrimmed, with the first row that has it.
    spellings: IndexMap<Box<[u8]>, usize, foldhash::fast::RandomState>,
    /// Each row's index into `spellings`.
    pub codes: Vec<u32>,
}

impl Words {
    fn push(&mut self, cell: &[u8], row: usize) -> Result<()> {
        // Most cells repeat a spelling, which has been checked already.
        let code = match self
            .spellings
            .get_index_of(cell)
            .filter(|_| !cell.starts_with(b"'"))
        {
            Some(code) => code,
            None => self.code(without_guard(utf8(cell)?).as_bytes().into(), row) as usize,
        };
        self.codes.push(code as u32);
        Ok(())
    }

    fn code(&mut self, spelling: Box<[u8]>, row: usize) -> u32 {
        let entry = self.spellings.entry(spelling);
        let code = entry.index();
        entry.or_insert(row);
        code as u32
    }

    fn append(&mut self, other: Self) {
        let recoded: Vec<u32> = (other.spellings.into_iter())
            .map(|(spelling, row)| self.code(spelling, row))
            .collect();
        self.codes
            .extend(other.codes.iter().map(|&code| recoded[code as usize]));
    }

    /// Each spelling with the first row of the file that has it, in the order of their codes.
    pub fn spellings(&self) -> impl Iterator<Item = (&str, usize)> {
        self.spellings
            .iter()
            .map(|(spelling, &row)| (checked(spelling), row))
    }

    /// Each spelling with the number of rows that have it, in the order of their codes.
    pub fn tally(&self) -> Vec<(&str, usize)> {
        let mut tally: Vec<_> = self
            .spellings()
            .map(|(spelling, _)| (spelling, 0))
            .collect();
        self.codes
            .iter()
            .for_each(|&code| tally[code as usize].1 += 1);
        tally
    }

    /// Fails if a cell is the error of a spreadsheet's formula.
    pub fn check_not_broken(&self) -> Result<()> {
        self.spellings()
            .try_for_each(|(cell, row)| check_not_broken(cell).map_err(|fault| fault.in_row(row)))
    }

    /// The trimmed text of `row`.
    pub fn get(&self, row: usize) -> &str {
        let entry = self.spellings.get_index(self.codes[row] as usize);
        trim(checked(entry.expect("every code has a spelling").0))
    }
}

impl<'a> FromIterator<&'a str> for Words {
    fn from_iter<I: IntoIterator<Item = &'a str>>(cells: I) -> Self {
        let mut words = Self::default();
        for (cell, row) in cells.into_iter().zip(1..) {
            let known = words.spellings.get_index_of(cell.as_bytes());
            let code =
                known.map_or_else(|| words.code(cell.as_bytes().into(), row), |it| it as u32);
            words.codes.push(code);
        }
        words
    }
}

fn checked(spelling: &[u8]) -> &str {
    str::from_utf8(spelling).expect("spellings are checked as they are added")
}
