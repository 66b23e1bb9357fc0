//! The values that training saw, and whether new rows are like them.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Slice};
use serde::{Deserialize, Serialize};

use crate::Schema;
use crate::error::{listed, quoted};
use crate::outline::Naming;
use crate::summary::{Summary, summarise};

/// Quartiles come from this many evenly spaced rows.
const QUARTILE_ROWS: usize = 256;
/// New rows are judged by an evenly spaced sample of at most this many rows and cells.
const SAMPLE_ROWS: usize = 1024;
const SAMPLE_CELLS: usize = 4 << 20;
/// Shares of fewer rows than this say little.
const ENOUGH_ROWS: usize = 10;

/// One column of numbers, over the training rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Range {
    min: f32,
    max: f32,
    mean: f32,
    deviation: f32,
    interquartile: f32,
}

/// Compares new rows with those that a [`Schema`] was made from.
///
/// A file of one class, or of one corner of the training rows, is like them.
#[derive(Debug)]
pub struct RangeCheck<'a> {
    schema: &'a Schema,
    /// Every `step`th row.
    sample: Array2<f32>,
    step: usize,
    n_seen: usize,
}

impl Schema {
    /// Notes the range of each column of numbers in the training `features`, of which there is a
    /// row at least.
    pub(crate) fn learn_ranges(&mut self, features: ArrayView2<f32>) {
        let summaries = summarise(features);
        let step = features.nrows().div_ceil(QUARTILE_ROWS) as isize;
        let sample = features.slice_axis(Axis(0), Slice::from(..).step_by(step));
        let places: Vec<_> = self.0.placed_columns().map(|(_, at)| at).collect();
        self.0.n_rows = features.nrows();
        for (column, at) in self.0.columns.iter_mut().zip(places) {
            column.range = column.categories.is_empty().then(|| Range {
                min: summaries[at].min,
                max: summaries[at].max,
                mean: summaries[at].mean() as f32,
                deviation: (summaries[at].deviation() as f32).min(f32::MAX),
                interquartile: {
                    let [low, high] = quantiles(sample.column(at), [0.25, 0.75]);
                    (high - low).min(f32::MAX)
                },
            });
        }
    }

    /// Starts comparing new rows with the training rows.
    pub fn range_check(&self) -> RangeCheck<'_> {
        RangeCheck {
            schema: self,
            sample: Array2::zeros((0, self.n_features())),
            step: 1,
            n_seen: 0,
        }
    }
}

impl RangeCheck<'_> {
    /// Takes further unscaled rows (rows, features).
    ///
    /// # Panics
    /// If they do not have the schema's number of features.
    pub fn add(&mut self, features: ArrayView2<f32>) {
        let most = (SAMPLE_CELLS / self.sample.ncols()).clamp(2 * ENOUGH_ROWS, SAMPLE_ROWS);
        while (self.n_seen + features.nrows()).div_ceil(self.step) > most {
            self.step *= 2;
            let every_other = Vec::from_iter((0..self.sample.nrows()).step_by(2));
            self.sample = self.sample.select(Axis(0), &every_other);
        }
        let first = self.n_seen.next_multiple_of(self.step) - self.n_seen;
        for row in features.outer_iter().skip(first).step_by(self.step) {
            (self.sample.push_row(row)).expect("the rows have the schema's features");
        }
        self.n_seen += features.nrows();
    }

    /// How the rows so far are unlike the training rows, if they are.
    pub fn warning(&self) -> Option<String> {
        if self.sample.is_empty() {
            return None;
        }
        let columns = self.schema.0.placed_columns();
        let columns: Vec<_> = columns
            .filter_map(|(column, at)| Some((column.name.as_str(), column.range?, at)))
            .collect();
        let new = summarise(self.sample.view());
        if let Some(way) = self.shift(&columns, &new) {
            return Some(format!(
                "these rows are unlike the training rows, but would be like them if every feature's number were one {way}; number the features as in the training file"
            ));
        }
        // One class may be narrow in some columns, but not in all.
        let spreads = columns
            .iter()
            .map(|&(_, range, at)| new[at].deviation() / f64::from(range.deviation));
        let spreads = Vec::from_iter(spreads.filter(|ratio| ratio.is_normal()));
        let are_all_shrunk = self.sample.nrows() >= 2 * ENOUGH_ROWS
            && spreads.len() >= 2
            && spreads.iter().filter(|&&ratio| ratio < 0.2).count() * 10 >= spreads.len() * 9;
        let unlike: Vec<_> = (columns.iter())
            .filter_map(|&(name, range, at)| {
                let misfit = range.misfit(self.sample.column(at), self.schema.0.n_rows);
                let example = misfit.or(are_all_shrunk.then_some(new[at].max))?;
                Some((name, range, example))
            })
            .collect();
        let (name, range, example) = unlike.first()?;
        Some(format!(
            "these rows are unlike the training rows in {}, so their predictions may be wrong; check the units ({} has values such as {example}, where training had {} to {})",
            listed(unlike.iter().map(|&(name, ..)| name)),
            quoted(name),
            range.min,
            range.max,
        ))
    }

    /// Which way columns that go by number seem to be off by one, as when LIBSVM indices count
    /// from 0 in one file and from 1 in the other.
    fn shift(&self, columns: &[(&str, Range, usize)], new: &[Summary]) -> Option<&'static str> {
        let n_rows = self.sample.nrows();
        if self.schema.0.naming == Naming::Header || n_rows < ENOUGH_ROWS || columns.len() < 4 {
            return None;
        }
        let misfit = |skip_trained: usize, skip_new: usize| {
            let pairs = columns[skip_trained..].iter().zip(&columns[skip_new..]);
            let gaps = pairs.map(|((_, range, _), &(.., at))| range.gap(&new[at]));
            gaps.clone().sum::<f64>() / gaps.len() as f64
        };
        let by_chance = 1.0 / n_rows as f64 + 1.0 / self.schema.0.n_rows as f64;
        let as_it_is = Some(misfit(0, 0)).filter(|&misfit| misfit > 3.0 * by_chance)?;
        [("lower", misfit(0, 1)), ("higher", misfit(1, 0))]
            .into_iter()
            .find_map(|(way, shifted)| (4.0 * shifted < as_it_is).then_some(way))
    }
}

impl Range {
    /// A typical one of `values` if they cannot have come from a column with this range over
    /// `n_trained` rows.
    fn misfit(&self, values: ArrayView1<f32>, n_trained: usize) -> Option<f32> {
        // Like rows pass either end of the range about once in `n_trained`.
        let by_chance = 5.0 / n_trained as f64;
        let beyond = |margin: f32, share: f64, at_least: usize| {
            let limits = self.min - margin..=self.max + margin;
            let outside = values.iter().filter(|value| !limits.contains(value));
            let outside = Vec::from_iter(outside.copied());
            let needed = (share + by_chance).min(0.9) * values.len() as f64;
            (outside.len() >= at_least && outside.len() as f64 >= needed)
                .then(|| quantiles(ArrayView1::from(&outside), [0.5])[0])
        };
        // Values in a larger unit may all fit into the low end of the range.
        let shrunk = || {
            let [least, low, median, high, most] = quantiles(values, [0.0, 0.25, 0.5, 0.75, 1.0]);
            let is_shrunk = low < high && 100.0 * (most - least) < self.interquartile;
            (values.len() >= ENOUGH_ROWS && is_shrunk).then_some(median)
        };
        let width = self.max - self.min;
        // One wild row among several is no sign of other units, and a constant has no scale.
        beyond(width, 0.05, values.len().min(3))
            .filter(|_| width > 0.0)
            .or_else(|| beyond(0.0, 0.4, ENOUGH_ROWS))
            .or_else(shrunk)
    }

    /// The squared distance to the mean of `new`, in units of both spreads, up to 1.
    fn gap(&self, new: &Summary) -> f64 {
        let variance = f64::from(self.deviation).powi(2) + new.deviation().powi(2);
        let squared = (f64::from(self.mean) - new.mean()).powi(2);
        squared / (squared + variance).max(f64::MIN_POSITIVE)
    }
}

fn quantiles<const N: usize>(values: ArrayView1<f32>, shares: [f64; N]) -> [f32; N] {
    let mut values = values.to_vec();
    let last = (values.len() - 1) as f64;
    shares.map(|share| {
        let rank = (share * last).round() as usize;
        *values.select_nth_unstable_by(rank, f32::total_cmp).1
    })
}
