//! Column-wise scaling, fitted on one matrix and applied to others.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::summary::{Summary, TASK_ROWS, summarise};

/// Absolute skewness above which [`Scaling::Robust`] compresses a column: the textbook
/// boundary of "highly skewed".
const SKEWED: f64 = 1.0;

/// How each column is brought to a common range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scaling {
    /// Values stay as they are.
    None,
    /// Z-scores: mean 0 and population standard deviation 1.
    #[default]
    Standard,
    /// The fitted minimum becomes 0 and the maximum 1.
    MinMax,
    /// Values are divided by the fitted maximum of their magnitudes.
    MaxAbs,
    /// `asinh((x - median) / spread)` on skewed columns, then z-scores on all. The spread is the
    /// interquartile range or, where that is zero, the standard deviation.
    Robust,
}

impl Scaling {
    /// Fits the scaling to finite `features` (rows, features). A constant column is never
    /// stretched.
    pub fn fit(self, features: ArrayView2<f32>) -> Scaler {
        let columns = summarise(features)
            .into_par_iter()
            .enumerate()
            .map(|(index, summary)| self.fit_column(&summary, features.column(index)))
            .collect();
        Scaler { columns }
    }

    fn fit_column(self, summary: &Summary, values: ArrayView1<f32>) -> ColumnScale {
        let (min, max) = (f64::from(summary.min), f64::from(summary.max));
        let linear = match self {
            _ if values.is_empty() => Linear::new(0.0, 1.0),
            Self::None => Linear::new(0.0, 1.0),
            Self::MinMax => Linear::new(min, max - min),
            Self::MaxAbs => Linear::new(0.0, max.max(-min)),
            Self::Robust if summary.skewness().abs() > SKEWED => {
                return ColumnScale::compressing(values.to_vec(), summary.deviation());
            }
            Self::Standard | Self::Robust => Linear::new(summary.mean(), summary.deviation()),
        };
        ColumnScale {
            asinh: None,
            linear,
        }
    }
}

/// A fitted [`Scaling`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    columns: Vec<ColumnScale>,
}

impl Scaler {
    /// The number of columns it was fitted on.
    pub fn n_features(&self) -> usize {
        self.columns.len()
    }

    /// A scaled copy of `features` (rows, features), in row-major order.
    pub fn transform(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let mut scaled = features.as_standard_layout().into_owned();
        self.transform_in_place(scaled.view_mut())?;
        Ok(scaled)
    }

    /// Scales `features` (rows, features) where they are. Finite values stay finite.
    pub fn transform_in_place(&self, mut features: ArrayViewMut2<f32>) -> Result<(), Error> {
        let (found, expected) = (features.ncols(), self.n_features());
        if found != expected {
            return Err(Error::Width { found, expected });
        }
        let tasks: Vec<_> = features.axis_chunks_iter_mut(Axis(0), TASK_ROWS).collect();
        tasks.into_par_iter().for_each(|mut rows| {
            rows.rows_mut()
                .into_iter()
                .for_each(|row| self.scale_row(row));
        });
        Ok(())
    }

    /// The rows that [`transform`](Self::transform) turns into `scaled`, up to rounding.
    pub fn inverse_transform(&self, scaled: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let (found, expected) = (scaled.ncols(), self.n_features());
        if found != expected {
            return Err(Error::Width { found, expected });
        }
        Ok(Array2::from_shape_fn(scaled.dim(), |at| {
            let column = self.columns[at.1];
            let value = column.linear.invert(scaled[at].into());
            let value = (column.asinh).map_or(value, |inner| inner.invert(value.sinh()));
            (value as f32).clamp(f32::MIN, f32::MAX)
        }))
    }

    fn scale_row(&self, row: ArrayViewMut1<f32>) {
        ndarray::Zip::from(row)
            .and(&self.columns)
            .for_each(|value, column| {
                let mut wide = f64::from(*value);
                if let Some(inner) = column.asinh {
                    wide = asinh(inner.apply(wide));
                }
                *value = (column.linear.apply(wide) as f32).clamp(f32::MIN, f32::MAX);
            });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ColumnScale {
    /// Where present, this map and then `asinh` come before `linear`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    asinh: Option<Linear>,
    linear: Linear,
}

impl ColumnScale {
    fn compressing(mut values: Vec<f32>, deviation: f64) -> Self {
        let last = values.len() - 1;
        let [low, median, high] = [last / 4, last / 2, last - last / 4]
            .map(|rank| f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1));
        let inner = Linear::new(median, if high > low { high - low } else { deviation });
        let mut summary = Summary::around(0.0);
        for value in values {
            summary.add(asinh(inner.apply(f64::from(value))) as f32);
        }
        let linear = Linear::new(summary.mean(), summary.deviation());
        Self {
            asinh: Some(inner),
            linear,
        }
    }
}

/// Several times faster than `f64::asinh`, whose extra care only shows below `f32` precision.
fn asinh(value: f64) -> f64 {
    (value.abs() + (value * value + 1.0).sqrt())
        .ln()
        .copysign(value)
}

/// The map `(x - centre) / spread`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 2]", into = "[f64; 2]")]
struct Linear {
    centre: f64,
    spread: f64,
}

impl Linear {
    fn new(centre: f64, spread: f64) -> Self {
        Self {
            centre,
            spread: if spread > 0.0 { spread } else { 1.0 },
        }
    }

    fn apply(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    fn invert(self, value: f64) -> f64 {
        value * self.spread + self.centre
    }
}

impl TryFrom<[f64; 2]> for Linear {
    type Error = &'static str;

    fn try_from([centre, spread]: [f64; 2]) -> Result<Self, Self::Error> {
        (centre.is_finite() && spread.is_finite() && spread > 0.0)
            .then_some(Self { centre, spread })
            .ok_or("a scaling needs a finite centre and a positive spread")
    }
}

impl From<Linear> for [f64; 2] {
    fn from(linear: Linear) -> Self {
        [linear.centre, linear.spread]
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn assert_close(found: &Array2<f32>, expected: &Array2<f32>) {
        // A few roundings to f32 of values near 1.
        assert!(
            (found - expected).iter().all(|gap| gap.abs() < 1e-6),
            "{found}"
        );
    }

    #[test]
    fn linear_scalings_match_hand_calculation_on_new_rows() {
        let fitted = array![[1.0, -4.0, 7.0], [5.0, 2.0, 7.0]];
        let new = array![[7.0, -1.0, 14.0]];
        for (scaling, expected) in [
            (Scaling::None, new.clone()),
            (Scaling::Standard, array![[2.0, 0.0, 7.0]]),
            (Scaling::MinMax, array![[1.5, 0.5, 7.0]]),
            (Scaling::MaxAbs, array![[1.4, -0.25, 2.0]]),
        ] {
            assert_close(
                &scaling.fit(fitted.view()).transform(new.view()).unwrap(),
                &expected,
            );
        }
    }

    #[test]
    fn robust_scaling_compresses_only_skewed_columns() {
        let features = array![
            [1.0, 1.0],
            [2.0, 2.0],
            [3.0, 3.0],
            [4.0, 4.0],
            [1000.0, 5.0]
        ];
        let mut expected = features.clone();
        expected
            .column_mut(0)
            .mapv_inplace(|x: f32| ((x - 3.0) / 2.0).asinh());
        let expected =
            (&expected - expected.mean_axis(Axis(0)).unwrap()) / expected.std_axis(Axis(0), 0.0);
        assert_close(
            &Scaling::Robust
                .fit(features.view())
                .transform(features.view())
                .unwrap(),
            &expected,
        );
    }

    #[test]
    fn a_large_mean_does_not_hide_the_variance() {
        let features = Array2::from_shape_fn((5000, 1), |(row, _)| 1e7 + (row % 2) as f32);
        let scaled = Scaling::Standard
            .fit(features.view())
            .transform(features.view())
            .unwrap();
        assert!(scaled.iter().all(|value| value.abs() == 1.0));
    }

    #[test]
    fn a_scaler_survives_storage_and_a_damaged_one_is_refused() {
        let scaler = Scaling::Robust.fit(array![[0.1], [0.2], [0.3], [0.4], [90.0]].view());
        let stored = serde_json::to_string(&scaler).unwrap();
        assert_eq!(serde_json::from_str::<Scaler>(&stored).unwrap(), scaler);
        assert!(serde_json::from_str::<Scaler>(r#"{"columns":[{"linear":[0,0]}]}"#).is_err());
        assert!(scaler.transform(array![[1.0, 2.0]].view()).is_err());
    }
}
