//! Finds the features that give the class away, and would not be there for a new object.

use crate::association::{Association, is_fixed_by};
use crate::columns::is_row_counter;
use crate::labels::Labels;
use crate::programs::{Names, means_probability};
use crate::text::words;
use crate::{Grouping, Reason};

/// Most columns show in this many rows that they are no copy of the label.
const FIRST_LOOK_ROWS: usize = 500;

/// What one table's columns are checked against.
pub(crate) struct Leaks<'a> {
    names: &'a Names,
    samples: Option<&'a Grouping>,
    n_rows: usize,
    n_columns: usize,
    /// Each labelled row, with its class.
    labelled: Vec<(usize, usize)>,
    /// Each class's name, as words.
    classes: Vec<Vec<String>>,
}

/// What is wrong with a feature.
pub(crate) enum Leak {
    Certain(Reason),
    /// It may as well be a very good measurement, so the user is warned.
    Possible,
}

impl<'a> Leaks<'a> {
    pub fn new(
        names: &'a Names,
        n_columns: usize,
        labels: &Labels,
        samples: Option<&'a Grouping>,
    ) -> Self {
        let labelled = labels.of_rows.iter().enumerate();
        Self {
            names,
            samples,
            n_rows: labels.of_rows.len(),
            n_columns,
            labelled: labelled
                .filter_map(|(row, &class)| Some((row, class?)))
                .collect(),
            classes: labels.classes.iter().map(|class| words(class)).collect(),
        }
    }

    /// Checks a column, whose `value` in a row is a number, or else the index of a
    /// category; NaN if it is missing.
    pub fn check(
        &self,
        column: usize,
        is_number: bool,
        value: impl Fn(usize) -> f32,
    ) -> Option<Leak> {
        let values = || (0..self.n_rows).map(&value);
        let before_class = (self.classes.iter()).find_map(|class| {
            // `p_1` is as likely a pressure as the probability of a class called 1.
            let is_word = class.concat().contains(char::is_alphabetic);
            (self.names.before_class(column, class))
                .filter(|&before| is_word || before.concat().len() > 3)
        });
        let is_share = |value: f32| value.is_nan() || (0.0..=1.0).contains(&value);
        let reason = if is_number && is_row_counter(values(), self.n_rows) {
            Reason::RowCounter
        } else if is_number && before_class.is_some_and(means_probability) && values().all(is_share)
        {
            Reason::ModelOutput
        } else if self
            .samples
            .is_some_and(|samples| is_fixed_by(samples, values()))
        {
            Reason::FixedBySample
        } else {
            let is_named_so = before_class.is_some() || self.names.has_word_for_label(column);
            return self.check_against_label(is_named_so, value);
        };
        Some(Leak::Certain(reason))
    }

    fn check_against_label(&self, is_named_so: bool, value: impl Fn(usize) -> f32) -> Option<Leak> {
        let most_values = if is_named_so {
            self.labelled.len() / 2
        } else {
            self.classes.len()
        };
        let count = |step: usize| {
            let pairs = self
                .labelled
                .iter()
                .step_by(step)
                .map(|&(row, class)| (value(row), class));
            Association::count(pairs.filter(|(value, _)| !value.is_nan()), most_values)
        };
        let first = count(self.labelled.len().div_ceil(FIRST_LOOK_ROWS).max(1))?;
        if !(is_named_so || first.class_gives_value() || first.is_nearly_a_copy()) {
            return None;
        }
        let all = count(1)?;
        let [gives_class, follows_class] = [all.value_gives_class(), all.class_gives_value()];
        let is_sure = all.is_beyond_chance(self.n_columns);
        if (is_named_so && (gives_class || follows_class))
            || (is_sure && gives_class && follows_class)
        {
            return Some(Leak::Certain(Reason::RepeatsLabel));
        }
        (is_sure && (follows_class || all.is_nearly_a_copy())).then_some(Leak::Possible)
    }

    /// Whether the rows where `is_missing` are of other classes than the rest.
    pub fn tells_class(&self, is_missing: impl Fn(usize) -> bool) -> bool {
        let pairs = self
            .labelled
            .iter()
            .map(|&(row, class)| (f32::from(is_missing(row)), class));
        Association::count(pairs, 2).is_some_and(|it| it.is_beyond_chance(1))
    }

    /// Whether enough rows have labels to show what a column tells.
    pub fn is_mostly_labelled(&self) -> bool {
        2 * self.labelled.len() > self.n_rows
    }
}
