//! NumPy's matrices as the `f32` rows that the crates take.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, Slice, Zip};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// An aligned array of `float32` or `float64`.
pub enum Matrix<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

/// The same, for use without the GIL.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Single(ArrayView2<'a, f32>),
    Double(ArrayView2<'a, f64>),
}

/// The point from which rows are measured before they are narrowed to `f32`, which could not tell
/// one of today's timestamps from the next. It is empty if zero will do, as it nearly always does.
#[derive(Default, Serialize, Deserialize)]
pub struct Origin(pub Vec<f64>);

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match array.cast::<PyArray2<f32>>() {
            Ok(array) => Self::Single(array.try_readonly()?),
            Err(_) => Self::Double(array.extract()?),
        })
    }
}

impl Matrix<'_> {
    pub fn view(&self) -> View<'_> {
        match self {
            Self::Single(array) => View::Single(array.as_array()),
            Self::Double(array) => View::Double(array.as_array()),
        }
    }
}

impl View<'_> {
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Single(rows) => rows.dim(),
            Self::Double(rows) => rows.dim(),
        }
    }
}

impl Origin {
    /// Zero in each column, unless its values lie together far from there.
    pub fn near(rows: View) -> Self {
        const SAMPLE_ROWS: usize = 32;
        /// Up to this many spreads from zero, `f32` resolves a spread into 10,000 steps.
        const FAR: f64 = 1000.0;
        let View::Double(rows) = rows else {
            return Self::default();
        };
        let step = rows.nrows().div_ceil(SAMPLE_ROWS).max(1);
        let sample = rows.slice_axis(Axis(0), Slice::new(0, None, step as isize));
        let lowest = sample.fold_axis(Axis(0), f64::INFINITY, |low, value| low.min(*value));
        let highest = sample.fold_axis(Axis(0), f64::NEG_INFINITY, |high, value| high.max(*value));
        let place = |(&low, &high): (&f64, &f64)| {
            let spread = if high > low { high - low } else { 1.0 };
            let is_far = low.is_finite() && low.abs() > FAR * spread;
            if is_far { low } else { 0.0 }
        };
        let origin = Vec::from_iter(lowest.iter().zip(&highest).map(place));
        let is_needed = origin.iter().any(|&value| value != 0.0);
        Self(if is_needed { origin } else { Vec::new() })
    }

    /// `rows` from this origin, in row-major order. Those that are so already are not copied.
    pub fn narrow<'a>(&self, rows: View<'a>) -> Result<CowArray<'a, f32, Ix2>> {
        Ok(match rows {
            View::Single(rows) if self.0.is_empty() && rows.is_standard_layout() => rows.into(),
            View::Single(rows) => self.copy(rows)?.into(),
            View::Double(rows) => self.copy(rows)?.into(),
        })
    }

    fn copy<T: Copy + Into<f64>>(&self, rows: ArrayView2<T>) -> Result<Array2<f32>> {
        let mut narrow = Array2::zeros(rows.dim());
        let cells = Zip::from(&mut narrow).and(rows);
        match self.0.len() {
            0 => cells.for_each(|narrow, &value| *narrow = value.into() as f32),
            width if width == rows.ncols() => (cells.and_broadcast(ndarray::aview1(&self.0)))
                .for_each(|narrow, &value, origin| *narrow = (value.into() - origin) as f32),
            width => return Err(Error::value(format!("the rows need {width} features"))),
        }
        Ok(narrow)
    }
}
