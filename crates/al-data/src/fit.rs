//! Makes a schema from a training file: the last word on each column, once all of it is known.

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
                    let role = if column.categories.is_empty() {
                        Role::Number
                    } else {
                        Role::Category
                    };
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
        let called = |role| {
            let at = report
                .columns
                .iter()
                .position(|column| column.role == role)?;
            Some(self.outline.names[at].clone()).filter(|name| {
                self.roles
                    .directory
                    .get(name)
                    .is_ok_and(|found| found == Some(at))
            })
        };
        let schema = Schema(Stored {
            version: VERSION,
            naming: self.outline.naming,
            width,
            starts_with_key: self.roles.starts_with_key()
                && !matches!(self.choices[0], Choice::Numbers | Choice::Label),
            label: called(Role::Label),
            id: called(Role::Id),
            columns,
        });
        check_columns(schema.n_features())?;
        Ok((schema, inputs))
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
            (_, Slot::Words(slot)) => {
                match judge(&self.rows.words[slot].tally(), self.outline.notation) {
                    Content::Numbers => {
                        let value = |(cell, row)| {
                            self.outline
                                .notation
                                .value(cell)
                                .map_err(|fault| fault.in_row(row))
                        };
                        let by_code = self.rows.words[slot]
                            .spellings()
                            .map(value)
                            .collect::<Result<_>>()?;
                        self.numbers(column, Values::Words { slot, by_code })
                    }
                    Content::Other(reason) if !is_insisted => left_out(reason),
                    _ if self.roles.is_ecotaxa && !is_insisted => left_out(Reason::Metadata),
                    _ => self.categories(column, slot)?,
                }
            }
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
        let mut class_of = std::collections::HashMap::new();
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
