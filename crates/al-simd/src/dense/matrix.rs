//! Matrices padded with zeros, so that vector code never meets a ragged edge.

use std::ops::{AddAssign, Index, IndexMut};

use aligned_vec::{AVec, ConstAlign};
use fearless_simd::{SimdFloatElement, dispatch, prelude::*};
use ndarray::{ArrayView2, ShapeBuilder};

/// Rows of a product that are computed together.
pub(crate) const BAND: usize = 4;

/// The type of a matrix's values: `f32` or `f64`.
pub trait Element: SimdFloatElement + AddAssign + Send + Sync {}
impl Element for f32 {}
impl Element for f64 {}

/// A row-major matrix, with room for whole bands of rows and whole vectors of columns.
#[derive(Debug, Clone)]
pub struct Matrix<T> {
    n_rows: usize,
    n_columns: usize,
    stride: usize,
    /// Aligned, so that no vector straddles two cache lines.
    values: AVec<T, ConstAlign<64>>,
}

impl<T: Element> Matrix<T> {
    /// A matrix of zeros.
    pub fn zeros(n_rows: usize, n_columns: usize) -> Self {
        let stride = n_columns.next_multiple_of(lanes::<T>().max(BAND));
        let mut matrix = Self {
            n_rows,
            n_columns,
            stride,
            values: AVec::new(0),
        };
        matrix.set_n_rows(n_rows);
        matrix
    }

    /// A copy of `array`.
    pub fn from_array(array: ArrayView2<T>) -> Self {
        let mut matrix = Self::zeros(array.nrows(), array.ncols());
        for (row, values) in matrix.rows_mut().zip(array.rows()) {
            ndarray::aview_mut1(row).assign(&values);
        }
        matrix
    }

    /// The values, without the padding.
    pub fn view(&self) -> ArrayView2<'_, T> {
        let shape = (self.n_rows, self.n_columns).strides((self.stride, 1));
        ArrayView2::from_shape(shape, &self.values).expect("every row is held")
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The length of a row with its padding.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Changes the number of rows. Rows that come back into use keep their old values.
    pub fn set_n_rows(&mut self, n_rows: usize) {
        self.n_rows = n_rows;
        let needed = n_rows.next_multiple_of(BAND) * self.stride;
        if needed > self.values.len() {
            self.values.resize(needed, T::default());
        }
    }

    /// Each row, without its padding.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.padded()
            .chunks(self.stride)
            .map(|row| &row[..self.n_columns])
    }

    /// As [`Self::rows`].
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let (stride, n_columns) = (self.stride, self.n_columns);
        self.padded_mut()
            .chunks_mut(stride)
            .map(move |row| &mut row[..n_columns])
    }

    /// Every row with its padding: a whole number of vectors.
    pub fn padded(&self) -> &[T] {
        &self.values[..self.n_rows * self.stride]
    }

    /// As [`Self::padded`]. Padding that was zero must be left zero.
    pub fn padded_mut(&mut self) -> &mut [T] {
        &mut self.values[..self.n_rows * self.stride]
    }

    /// As [`Self::padded`], with the spare rows that fill the last band.
    pub fn bands(&self) -> &[T] {
        &self.values[..self.n_rows.next_multiple_of(BAND) * self.stride]
    }

    /// As [`Self::bands`].
    pub fn bands_mut(&mut self) -> &mut [T] {
        &mut self.values[..self.n_rows.next_multiple_of(BAND) * self.stride]
    }

    /// Adds `other`, which must have the same shape.
    pub fn add(&mut self, other: &Self) {
        let pairs = self.padded_mut().iter_mut().zip(other.padded());
        dispatch!(crate::level(), _ => for (value, &other) in pairs {
            *value += other;
        });
    }

    /// Becomes the transpose of `other`, which must have as many rows as this has columns.
    pub fn transpose_from<U: Element + Into<T>>(&mut self, other: &Matrix<U>) {
        self.set_n_rows(other.n_columns);
        for (column, values) in other.rows().enumerate() {
            for (row, &value) in self.values.chunks_mut(self.stride).zip(values) {
                row[column] = value.into();
            }
        }
    }
}

impl<T> Index<usize> for Matrix<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.values[row * self.stride..][..self.n_columns]
    }
}

impl<T> IndexMut<usize> for Matrix<T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.stride..][..self.n_columns]
    }
}

/// The values in a vector.
pub(crate) fn lanes<T: Element>() -> usize {
    fn at_level<S: Simd, T: Element>(_: S) -> usize {
        T::Native::<S>::LEN
    }
    dispatch!(crate::level(), simd => at_level::<_, T>(simd))
}
