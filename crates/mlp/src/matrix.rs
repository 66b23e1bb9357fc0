//! Padded matrices and their products.
//!
//! Most products here take well under a microsecond, which is less than a general library spends
//! packing its operands. Keeping every matrix padded with zeros makes packing needless.

use std::ops::{Index, IndexMut};

use aligned_vec::{AVec, ConstAlign};
use fearless_simd::{SimdFloatElement, dispatch, prelude::*};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

/// Rows of a product that are computed together.
pub(crate) const BAND: usize = 4;

/// Multiply-adds from which a product is shared between threads.
pub(crate) const THREADED_WORK: usize = 1 << 21;

/// `f32` for the network, `f64` for Levenberg-Marquardt's linear systems.
pub(crate) trait Element: SimdFloatElement + Send + Sync {}
impl Element for f32 {}
impl Element for f64 {}

/// A row-major matrix, with room for whole bands of rows and whole vectors of columns.
#[derive(Debug, Clone)]
pub(crate) struct Matrix<T> {
    n_rows: usize,
    n_columns: usize,
    stride: usize,
    /// Aligned, so that no vector straddles two cache lines.
    values: AVec<T, ConstAlign<64>>,
}

impl<T: Element> Matrix<T> {
    pub fn zeros(n_rows: usize, n_columns: usize) -> Self {
        let lanes = dispatch!(al_simd::level(), simd => lanes::<_, T>(simd));
        let stride = n_columns.next_multiple_of(lanes.max(BAND));
        let mut matrix = Self {
            n_rows,
            n_columns,
            stride,
            values: AVec::new(0),
        };
        matrix.set_n_rows(n_rows);
        matrix
    }

    pub fn from_array(array: ArrayView2<T>) -> Self {
        let mut matrix = Self::zeros(array.nrows(), array.ncols());
        for (row, values) in matrix.rows_mut().zip(array.rows()) {
            ndarray::aview_mut1(row).assign(&values);
        }
        matrix
    }

    pub fn to_array(&self) -> Array2<T> {
        Array2::from_shape_fn((self.n_rows, self.n_columns), |(row, column)| {
            self[row][column]
        })
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// Changes the number of rows. Rows that come back into use keep their old values.
    pub fn set_n_rows(&mut self, n_rows: usize) {
        self.n_rows = n_rows;
        let needed = n_rows.next_multiple_of(BAND) * self.stride;
        if needed > self.values.len() {
            self.values.resize(needed, T::default());
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.padded()
            .chunks(self.stride)
            .map(|row| &row[..self.n_columns])
    }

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

    /// Becomes the transpose of `other`, which must have as many rows as this has columns.
    pub fn transpose_from<U: Element + Into<T>>(&mut self, other: &Matrix<U>) {
        self.set_n_rows(other.n_columns);
        for (column, values) in other.rows().enumerate() {
            for (row, &value) in self.values.chunks_mut(self.stride).zip(values) {
                row[column] = value.into();
            }
        }
    }

    /// Becomes `left * right`.
    pub fn multiply(&mut self, left: &Self, right: &Self) {
        self.set_n_rows(left.n_rows);
        self.fill(
            Product {
                left: Left::Plain(left),
                right,
            },
            Part::Whole,
        );
    }

    /// Becomes `leftᵀ * right`.
    pub fn multiply_transposed(&mut self, left: &Self, right: &Self) {
        self.set_n_rows(left.n_columns);
        self.fill(
            Product {
                left: Left::Transposed(left),
                right,
            },
            Part::Whole,
        );
    }

    /// The upper triangle becomes that of `factorᵀ * factor`. The rest is left unspecified.
    pub fn gram(&mut self, factor: &Self) {
        self.set_n_rows(factor.n_columns);
        self.fill(
            Product {
                left: Left::Transposed(factor),
                right: factor,
            },
            Part::UpperTriangle,
        );
    }

    /// Becomes the [`BAND`] rows of [`Self::gram`] from `first_row`, a multiple of `BAND`.
    pub fn gram_band(&mut self, factor: &Self, first_row: usize) {
        let product = Product {
            left: Left::Transposed(factor),
            right: factor,
        };
        product.write(
            first_row,
            Part::UpperTriangle,
            &mut self.values[..BAND * self.stride],
        );
    }

    /// Each entry is summed in one order by one thread, however the rows are shared out.
    fn fill(&mut self, product: Product<T>, part: Part) {
        /// Enough to repay reading `right` again, and few enough to stay in cache.
        const TASK_ROWS: usize = 52;
        debug_assert_eq!(self.stride, product.right.stride);
        let out = &mut self.values[..self.n_rows.next_multiple_of(BAND) * self.stride];
        let write = |(task, out)| product.write(task * TASK_ROWS, part, out);
        if out.len() * product.right.n_rows < THREADED_WORK {
            out.chunks_mut(TASK_ROWS * self.stride)
                .enumerate()
                .for_each(write);
        } else {
            out.par_chunks_mut(TASK_ROWS * self.stride)
                .enumerate()
                .for_each(write);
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

fn lanes<S: Simd, T: Element>(_: S) -> usize {
    T::Native::<S>::LEN
}

#[derive(Clone, Copy)]
enum Left<'a, T> {
    Plain(&'a Matrix<T>),
    Transposed(&'a Matrix<T>),
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    UpperTriangle,
}

#[derive(Clone, Copy)]
struct Product<'a, T> {
    left: Left<'a, T>,
    right: &'a Matrix<T>,
}

impl<T: Element> Product<'_, T> {
    /// Writes the bands from `first_row` that fill `out`.
    fn write(self, first_row: usize, part: Part, out: &mut [T]) {
        dispatch!(al_simd::level(), simd => self.write_strips(simd, first_row, part, out));
    }

    #[inline(always)]
    fn write_strips<S: Simd>(self, simd: S, first_row: usize, part: Part, out: &mut [T]) {
        let (lanes, stride) = (T::Native::<S>::LEN, self.right.stride);
        let mut column = if part == Part::Whole {
            0
        } else {
            first_row / lanes * lanes
        };
        while column < stride {
            // Eight sums keep the multipliers busy. Only AVX-512 has the registers for more.
            let has_32_registers = size_of::<T::Native<S>>() == 64;
            column += match (stride - column) / lanes {
                3 | 5.. if has_32_registers => {
                    self.write_strip::<S, 3>(simd, first_row, column, part, out)
                }
                2.. => self.write_strip::<S, 2>(simd, first_row, column, part, out),
                _ => self.write_strip::<S, 1>(simd, first_row, column, part, out),
            };
        }
    }

    /// Writes `VECTORS` vectors of every row, from `column`. Returns how many columns that is.
    #[inline(always)]
    fn write_strip<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        first_row: usize,
        column: usize,
        part: Part,
        out: &mut [T],
    ) -> usize {
        let (lanes, stride) = (T::Native::<S>::LEN, self.right.stride);
        let width = VECTORS * lanes;
        for (row, out) in (first_row..)
            .step_by(BAND)
            .zip(out.chunks_mut(BAND * stride))
        {
            if part == Part::UpperTriangle && row >= column + width {
                break;
            }
            let tile = self.tile::<S, VECTORS>(simd, row, column);
            for (offset, sums) in tile.iter().enumerate() {
                let out = &mut out[offset * stride + column..][..width];
                for (sum, out) in sums.iter().zip(out.chunks_exact_mut(lanes)) {
                    sum.store_slice(out);
                }
            }
        }
        width
    }

    #[inline(always)]
    fn tile<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        row: usize,
        column: usize,
    ) -> [[T::Native<S>; VECTORS]; BAND] {
        let mut tile = [[T::Native::<S>::splat(simd, T::default()); VECTORS]; BAND];
        let (depth, width) = (self.right.n_rows, VECTORS * T::Native::<S>::LEN);
        let right = self.right.padded().chunks_exact(self.right.stride);
        match self.left {
            Left::Plain(left) => {
                let factors = |offset| &left.values[(row + offset) * left.stride..][..depth];
                let (a, b, c, d) = (factors(0), factors(1), factors(2), factors(3));
                for (step, right) in (0..depth).zip(right) {
                    let factors = [a[step], b[step], c[step], d[step]];
                    add_outer_product(simd, &mut tile, &factors, &right[column..][..width]);
                }
            }
            Left::Transposed(left) => {
                for (left, right) in left.padded().chunks_exact(left.stride).zip(right) {
                    let factors = &left[row..][..BAND];
                    add_outer_product(simd, &mut tile, factors, &right[column..][..width]);
                }
            }
        }
        tile
    }
}

#[inline(always)]
fn add_outer_product<S: Simd, V: SimdFloat<S>, const VECTORS: usize>(
    simd: S,
    tile: &mut [[V; VECTORS]; BAND],
    factors: &[V::Element],
    values: &[V::Element],
) {
    for (sums, &factor) in tile.iter_mut().zip(factors) {
        let factor = V::splat(simd, factor);
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = V::from_slice(simd, &values[index * V::LEN..][..V::LEN]).mul_add(factor, *sum);
        }
    }
}
