//! Makes a schema from a training file: the last word on each column, once all of it is known.

use foldhash::HashSet;
use rayon::prelude::*;

use crate::columns::{Choice, Content, Keys, Roles, category_key, judge};
use crate::encode::{Input, Values};
use crate::error::{Fault, Result, listed};
use crate::labels::Labels;
use crate::leaks::{Leak, Leaks};
use crate::limits::{MAX_CATEGORIES, check_columns};
use crate::outline::{Naming, Outline};
use crate::rows::{Rows, Slot};
use crate::schema::{Column, Stored};
use crate::spelling::Vocabulary;
use crate::{ColumnReport, Grouping, Merge, Reason, Report, Role, Schema};

/// A feature that marks fewer missing cells than this, or than one in so many rows, would make
/// outliers of them, unless it tells their class.
const MIN_MARKED: usize = 5;
const MAX_ROWS_PER_MARK: usize = 20;
/// The median of this many evenly spaced rows stands in for that of a longer column.
const MEDIAN_ROWS: usize = 2_000;

/// A training file, read in full.
pub(crate) struct Training<'a> {
    pub outline: &'a Outline,
    pub roles: &'a Roles<'a>,
    pub choices: &'a [Choice],
    pub slots: &'a [Slot],
    pub rows: &'a Rows,
    pub labels: &'a Labels,
    pub keys: &'a Keys,
    pub samples: Option<&'a Grouping>,
}

enum Verdict {
    Feature(Feature),
    Other(Role),
}

struct Feature {
    column: Column,
    values: Values,
    merges: Vec<Merge>,
    may_leak: bool,
}

impl Training<'_> {
    /// The schema, and where its columns are. What became of each goes to `report`.
    pub fn fit(&self, report: &mut Report) -> Result<(Schema, Vec<Input>)> {
        let width = self.choices.len();
        let leaks = Leaks::new(&self.roles.names, width, self.labels, self.samples);
        let verdicts: Vec<_> = (0..width)
            .into_par_iter()
            .map(|column| self.verdict(column, &leaks))
            .collect();
        let (mut columns, mut inputs, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
        for (at, verdict) in verdicts.into_iter().enumerate() {
            let title = self.outline.title(at);
            let role = match verdict.map_err(|fault| fault.in_column(&title))? {
                Verdict::Other(role) => role,
                Verdict::Feature(feature) => {
                    // A model could not tell two columns of one name apart.
                    self.roles.directory.get(&title)?;
                    let role = feature.column.role();
                    report
                        .notes
                        .extend(Vocabulary::note(&feature.column.categories, &title));
                    columns.push(feature.column);
                    inputs.push(Input {
                        column: Some(at),
                        values: feature.values,
                    });
                    report.merges.extend(feature.merges);
                    doubtful.extend(feature.may_leak.then(|| title.clone()));
                    role
                }
            };
            report.columns.push(ColumnReport::new(title, role));
        }
        if !doubtful.is_empty() {
            report.warnings.push(format!(
                "the label all but fixes the values of {}; ignore any column that was filled in from the label, or the accuracy will not hold for new objects",
                listed(doubtful.iter().map(String::as_str))
            ));
        }
        self.mark_missing(&mut columns, &inputs, &leaks);
        let name_of = |role| self.name_of(report.columns.iter().position(|it| it.role == role)?);
        let schema = Schema(Stored {
            width: self.outline.width(),
            starts_with_key: self.roles.starts_with_key()
                && matches!(report.columns[0].role, Role::Id | Role::LeftOut(_)),
            label: name_of(Role::Label),
            id: name_of(Role::Id),
            sample: self.keys.sample_column().and_then(|at| self.name_of(at)),
            ids_restart: self.keys.ids_restart,
            ..Stored::new(self.outline.naming, columns)
        });
        check_columns(schema.n_features())?;
        Ok((schema, inputs))
    }

    /// The name of a column, if that is enough to find it again.
    fn name_of(&self, at: usize) -> Option<String> {
        let name = self.outline.names[..self.outline.width()].get(at)?;
        (self.roles.directory.get(name).ok()? == Some(at)).then(|| name.clone())
    }

    fn verdict(&self, column: usize, leaks: &Leaks) -> Result<Verdict> {
        let is_insisted = self.roles.insisted.contains(&column);
        let key = self.keys.role(column).filter(|_| !is_insisted);
        let verdict = match (self.choices[column], key, self.slots[column]) {
            (Choice::Label, ..) => Verdict::Other(Role::Label),
            (_, Some(role), _) => Verdict::Other(role),
            (Choice::LeaveOut(reason), ..) => left_out(reason),
            _ if self.outline.names[column].is_empty() => {
                return Err(Fault::new(
                    "give this column a name, so that it can be found in other files",
                ));
            }
            (.., Slot::Number(slot)) => self.numbers(column, Values::Numbers { slot }),
            (Choice::Categories, _, Slot::Words(slot)) => self.categories(column, slot)?,
            (.., Slot::Words(slot)) => self.undecided(column, slot)?,
            (.., Slot::Skip) => unreachable!("the plan reads every column that may be a feature"),
        };
        Ok(match verdict {
            Verdict::Feature(feature) if !is_insisted && self.outline.naming != Naming::Index => {
                let is_number = feature.column.role() == Role::Number;
                match leaks.check(column, is_number, |row| feature.values.get(self.rows, row)) {
                    Some(Leak::Certain(reason)) => left_out(reason),
                    leak => Verdict::Feature(Feature {
                        may_leak: leak.is_some(),
                        ..feature
                    }),
                }
            }
            verdict => verdict,
        })
    }

    /// Gives a feature of its own to each pattern of missing cells that may be information.
    fn mark_missing(&self, columns: &mut [Column], inputs: &[Input], leaks: &Leaks) {
        let mut n_missing = vec![0; self.rows.n_numbers];
        for row in self.rows.numbers.chunks(self.rows.n_numbers.max(1)) {
            (n_missing.iter_mut().zip(row))
                .for_each(|(n, value)| *n += usize::from(value.is_nan()));
        }
        let mut patterns = HashSet::default();
        for (column, Input { values, .. }) in columns.iter_mut().zip(inputs) {
            if matches!(*values, Values::Numbers { slot } if n_missing[slot] < MIN_MARKED) {
                continue;
            }
            let is_missing = |row: usize| values.get(self.rows, row).is_nan();
            let missing = Vec::from_iter((0..self.rows.len).filter(|&row| is_missing(row)));
            // `NA` may be a category like any other, whose worth shows only beside other columns.
            let is_category = column.role() == Role::Category;
            let is_common = missing.len() * MAX_ROWS_PER_MARK >= self.rows.len;
            column.marks_missing = missing.len() >= MIN_MARKED
                && ((is_common && (is_category || !leaks.is_mostly_labelled()))
                    || leaks.tells_class(is_missing))
                && (patterns.insert(missing) || is_category);
        }
    }

    /// A column that was read as text, since its first rows did not show what it holds.
    fn undecided(&self, column: usize, slot: usize) -> Result<Verdict> {
        let (words, notation) = (&self.rows.words[slot], self.outline.notation);
        match judge(&words.tally(), notation) {
            Content::Numbers => {
                let value = |(cell, row): (&str, usize)| {
                    notation
                        .value(cell.as_bytes())
                        .map_err(|fault| fault.in_row(row))
                };
                let by_code = words.spellings().map(value).collect::<Result<_>>()?;
                Ok(self.numbers(column, Values::Words { slot, by_code }))
            }
            _ if self.roles.insisted.contains(&column) => self.categories(column, slot),
            Content::Other(reason) => Ok(left_out(reason)),
            Content::Categories if self.roles.names.is_ecotaxa => Ok(left_out(Reason::Metadata)),
            Content::Categories => self.categories(column, slot),
        }
    }

    fn numbers(&self, column: usize, values: Values) -> Verdict {
        let known = |step: usize| -> Vec<f32> {
            (0..self.rows.len)
                .step_by(step)
                .map(|row| values.get(self.rows, row))
                .filter(|value| !value.is_nan())
                .collect()
        };
        let mut sample = known(self.rows.len.div_ceil(MEDIAN_ROWS));
        if sample.len() < MEDIAN_ROWS / 10 {
            sample = known(1);
        }
        let Some(last) = sample.len().checked_sub(1) else {
            return left_out(Reason::Empty);
        };
        let [low, high] = [last / 2, last.div_ceil(2)]
            .map(|rank| *sample.select_nth_unstable_by(rank, f32::total_cmp).1);
        let column = Column::new(self.outline.title(column), low.midpoint(high), Vec::new());
        feature(column, values, Vec::new())
    }

    fn categories(&self, column: usize, slot: usize) -> Result<Verdict> {
        let name = self.outline.title(column);
        self.rows.words[slot].check_not_broken()?;
        let tally = self.rows.words[slot].tally();
        let Vocabulary {
            names,
            counts,
            name_of,
            merges,
        } = Vocabulary::new(&name, &tally, category_key);
        if names.len() > MAX_CATEGORIES {
            return Err(Fault::new(format!(
                "it has {} different values, but the limit for categories is {MAX_CATEGORIES}",
                names.len()
            )));
        }
        let Some(most_frequent) = (0..names.len()).rev().max_by_key(|&index| counts[index]) else {
            return Ok(left_out(Reason::Empty));
        };
        let by_code = name_of
            .iter()
            .map(|index| index.map_or(f32::NAN, |index| index as f32))
            .collect();
        let column = Column::new(name, most_frequent as f32, names);
        Ok(feature(column, Values::Words { slot, by_code }, merges))
    }
}

fn feature(column: Column, values: Values, merges: Vec<Merge>) -> Verdict {
    Verdict::Feature(Feature {
        column,
        values,
        merges,
        may_leak: false,
    })
}

fn left_out(reason: Reason) -> Verdict {
    Verdict::Other(Role::LeftOut(reason))
}
