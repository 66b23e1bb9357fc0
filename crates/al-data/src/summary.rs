//! The range and the moments of each column of a matrix.

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

/// Rows in one parallel task. It is fixed so that the thread count never changes a sum.
pub(crate) const TASK_ROWS: usize = 2048;

/// Range and moments of a column. Powers are taken about one of its own values, so that a large
/// mean does not cancel the variance away.
#[derive(Clone)]
pub(crate) struct Summary {
    origin: f64,
    /// Sums of the powers 0 to 3.
    sums: [f64; 4],
    pub min: f32,
    pub max: f32,
}

impl Summary {
    pub fn around(origin: f32) -> Self {
        Self {
            origin: origin.into(),
            sums: [0.0; 4],
            min: f32::MAX,
            max: f32::MIN,
        }
    }

    pub fn add(&mut self, value: f32) {
        let offset = f64::from(value) - self.origin;
        self.include(
            [1.0, offset, offset * offset, offset * offset * offset],
            value,
            value,
        );
    }

    fn include(&mut self, sums: [f64; 4], min: f32, max: f32) {
        self.sums = std::array::from_fn(|power| self.sums[power] + sums[power]);
        self.min = self.min.min(min);
        self.max = self.max.max(max);
    }

    fn moment(&self, power: usize) -> f64 {
        self.sums[power] / self.sums[0]
    }

    pub fn mean(&self) -> f64 {
        self.origin + self.moment(1)
    }

    pub fn deviation(&self) -> f64 {
        (self.moment(2) - self.moment(1).powi(2)).max(0.0).sqrt()
    }

    /// NaN for a constant column.
    pub fn skewness(&self) -> f64 {
        let [first, second, third] = [1, 2, 3].map(|power| self.moment(power));
        (third - 3.0 * first * second + 2.0 * first.powi(3)) / self.deviation().powi(3)
    }
}

/// A summary of each column of `features` (rows, features).
pub(crate) fn summarise(features: ArrayView2<f32>) -> Vec<Summary> {
    let mut totals: Vec<_> = (features.columns().into_iter())
        .map(|column| Summary::around(column.first().copied().unwrap_or_default()))
        .collect();
    let tasks: Vec<_> = features.axis_chunks_iter(Axis(0), TASK_ROWS).collect();
    let parts: Vec<_> = (tasks.into_par_iter())
        .map(|rows| {
            let mut part = totals.clone();
            for row in rows.rows() {
                ndarray::Zip::from(&mut part)
                    .and(row)
                    .for_each(|sum, &value| sum.add(value));
            }
            part
        })
        .collect();
    for part in parts {
        for (total, part) in totals.iter_mut().zip(part) {
            total.include(part.sums, part.min, part.max);
        }
    }
    totals
}
