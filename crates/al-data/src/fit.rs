//! Makes a schema from a training file: the last word on each column, once all of it is known.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::columns::{Choice, Content, Roles, category_key, is_row_counter, judge};
use crate::encode::{Input, Values};
use crate::error::{Fault, Result, USUALLY_LISTED};
use crate::format::{Naming, Outline};
use crate::limits::{MAX_CATEGORIES, check_columns};
use crate::rows::{Rows, Slot};
use crate::schema::{Column, Stored, VERSION};
use crate::spelling::Vocabulary;
use crate::{ColumnReport, Merge, Reason, Report, Role, Schema};

/// The median of this many evenly spaced rows stands in for that of a longer column.
const MEDIAN_ROWS: usize = 2_000;

/// A training file, read in full.
pub(crate) struct Training<'a> {
    pub outline: &'a Outline,
    pub roles: &'a Roles<'a>,
    pub choices: &'a [Choice],
    pub slots: &'a [Slot],
    pub rows: &'a Rows,
    pub labels: &'a [Option<usize>],
}

enum Verdict {
    Feature(Column, Values, Vec<Merge>),
    Other(Role),
}

impl Training<'_> {
    /// The schema, and where its columns are. What became of each goes to `report`.
    pub fn fit(&self, report: &mut Report) -> Result<(Schema, Vec<Input>)> {
        let width = self.choices.len();
        let verdicts: Vec<_> = (0..width)
            .into_par_iter()
            .map(|column| self.verdict(column))
            .collect();
        let (mut columns, mut inputs) = (Vec::new(), Vec::new());
        for (at, verdict) in verdicts.into_iter().enumerate() {
            let title = self.outline.title(at);
            let role = match verdict.map_err(|fault| fault.in_column(&title))? {
                Verdict::Other(role) => role,
                Verdict::Feature(column, values, merges) => {
                    // A model could not tell two columns of one name apart.
                    self.roles.directory.get(&title)?;
                    let role = column.role();
                    columns.push(column);
                    inputs.push(Input {
                        column: Some(at),
                        values,
                    });
                    report.merges.extend(merges);
                    role
                }
            };
            report.columns.push(ColumnReport::new(title, role));
        }
        if columns.is_empty() {
            let mut lines = vec!["no column can be a feature".to_owned()];
            lines.extend(report.left_out(USUALLY_LISTED));
            return Err(Fault::new(
                lines.join("; ") + "; add columns of numbers, or pass --use",
            ));
        }
        let schema = Schema(Stored {
            version: VERSION,
            naming: self.outline.naming,
            width,
            starts_with_key: self.roles.starts_with_key()
                && !matches!(self.choices[0], Choice::Numbers | Choice::Label),
            label: self.name_of(Choice::Label),
            id: self.name_of(Choice::Id),
            columns,
        });
        check_columns(schema.n_features())?;
        Ok((schema, inputs))
    }

    /// The name of the label or id column, if that is enough to find it again.
    fn name_of(&self, wanted: Choice) -> Option<String> {
        let at = self.choices.iter().position(|&choice| choice == wanted)?;
        let name = &self.outline.names[at];
        (self.roles.directory.get(name).ok()? == Some(at)).then(|| name.clone())
    }

    fn verdict(&self, column: usize) -> Result<Verdict> {
        let is_insisted = self.roles.insisted.contains(&column);
        let verdict = match (self.choices[column], self.slots[column]) {
            (Choice::Label, _) => Verdict::Other(Role::Label),
            (Choice::Id, _) => Verdict::Other(Role::Id),
            (Choice::LeaveOut(reason), _) => left_out(reason),
            _ if self.outline.names[column].is_empty() => {
                return Err(Fault::new(
                    "give this column a name, so that it can be found in other files",
                ));
            }
            (_, Slot::Number(slot)) => self.numbers(column, Values::Numbers { slot }),
            (Choice::Categories, Slot::Words(slot)) => self.categories(column, slot)?,
            (_, Slot::Words(slot)) => self.undecided(column, slot)?,
            (_, Slot::Skip | Slot::Id) => {
                unreachable!("the plan reads every column that may be a feature")
            }
        };
        Ok(match &verdict {
            Verdict::Feature(..) if is_insisted || self.outline.naming == Naming::Index => verdict,
            Verdict::Feature(feature, values, _)
                if feature.categories.is_empty()
                    && is_row_counter(self.cells(values), self.rows.len) =>
            {
                left_out(Reason::RowCounter)
            }
            Verdict::Feature(_, values, _)
                if self.roles.is_named_like_a_label(column) && self.repeats_label(values) =>
            {
                left_out(Reason::RepeatsLabel)
            }
            _ => verdict,
        })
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
            Content::Categories if self.roles.is_ecotaxa => Ok(left_out(Reason::Metadata)),
            Content::Categories => self.categories(column, slot),
        }
    }

    fn cells(&self, values: &Values) -> impl Iterator<Item = f32> {
        (0..self.rows.len).map(|row| values.get(self.rows, row))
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
        let feature = Column {
            name: self.outline.title(column),
            fill: low.midpoint(high),
            categories: Vec::new(),
        };
        Verdict::Feature(feature, values, Vec::new())
    }

    fn categories(&self, column: usize, slot: usize) -> Result<Verdict> {
        let name = self.outline.title(column);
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
        let feature = Column {
            name,
            fill: most_frequent as f32,
            categories: names,
        };
        Ok(Verdict::Feature(
            feature,
            Values::Words { slot, by_code },
            merges,
        ))
    }

    /// Whether each value goes with one class, and the values are few enough for that to mean
    /// something.
    fn repeats_label(&self, values: &Values) -> bool {
        let mut class_of = HashMap::new();
        let mut labelled = self
            .cells(values)
            .zip(self.labels)
            .filter(|(_, label)| label.is_some());
        let n_labelled = self.labels.iter().flatten().count();
        labelled.all(|(value, label)| *class_of.entry(value.to_bits()).or_insert(label) == label)
            && (2..=n_labelled / 2).contains(&class_of.len())
    }
}

fn left_out(reason: Reason) -> Verdict {
    Verdict::Other(Role::LeftOut(reason))
}
