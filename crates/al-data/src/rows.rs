//! Rows as every format delivers them: numbers in a matrix, and words by dictionary.

use indexmap::IndexMap;

use crate::Ids;
use crate::error::Result;
use crate::text::{trim, utf8, without_guard};

/// Where a column's cells go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Skip,
    Id,
    /// To this column of [`Rows::numbers`].
    Number(usize),
    /// To this one of [`Rows::words`].
    Words(usize),
}

/// A slot for each column of a file.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub slots: Vec<Slot>,
    pub n_numbers: usize,
    pub n_words: usize,
}

impl Plan {
    pub fn new(n_columns: usize, id: Option<usize>) -> Self {
        let slot = |column| {
            if Some(column) == id {
                Slot::Id
            } else {
                Slot::Skip
            }
        };
        Self {
            slots: (0..n_columns).map(slot).collect(),
            n_numbers: 0,
            n_words: 0,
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

    /// The column's slot for words, added if need be, unless it is read in another way.
    pub fn share_words(&mut self, column: usize) -> Option<usize> {
        match self.slots[column] {
            Slot::Skip => Some(self.add_words(column)),
            Slot::Words(slot) => Some(slot),
            Slot::Id | Slot::Number(_) => None,
        }
    }

    pub fn has_ids(&self) -> bool {
        self.slots.contains(&Slot::Id)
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
    /// Empty if the plan has no id column.
    pub ids: Ids,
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
            ids: Ids::default(),
        }
    }

    /// Begins a row whose numbers are all `fill`, and gives the place of the first.
    pub fn add_row(&mut self, fill: f32) -> usize {
        let start = self.numbers.len();
        self.numbers.resize(start + self.n_numbers, fill);
        self.len += 1;
        start
    }

    /// Adds a cell of the current row to a slot that takes text.
    pub fn push_text(&mut self, slot: Slot, cell: &[u8]) -> Result<()> {
        match slot {
            Slot::Id => self.ids.push(without_guard(trim(utf8(cell)?))),
            Slot::Words(slot) => self.words[slot].push(cell, self.span)?,
            Slot::Skip | Slot::Number(_) => {}
        }
        Ok(())
    }

    /// Makes row numbers count from the start of the file.
    pub fn shift(&mut self, earlier: usize) {
        for words in &mut self.words {
            words.spellings.values_mut().for_each(|row| *row += earlier);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.len += other.len;
        self.numbers.extend_from_slice(&other.numbers);
        self.ids.append(&other.ids);
        for (words, other) in self.words.iter_mut().zip(other.words) {
            words.append(other);
        }
    }

    pub fn retain(&mut self, keep: &[bool]) {
        self.len = keep.iter().filter(|&&keep| keep).count();
        retain_rows(&mut self.numbers, self.n_numbers, keep);
        self.ids.retain(keep);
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

    /// The trimmed text of `row`.
    pub fn get(&self, row: usize) -> &str {
        let entry = self.spellings.get_index(self.codes[row] as usize);
        trim(checked(entry.expect("every code has a spelling").0))
    }
}

fn checked(spelling: &[u8]) -> &str {
    str::from_utf8(spelling).expect("spellings are checked as they are added")
}
