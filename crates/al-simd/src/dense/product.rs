//! Matrix products, straight from the padded rows.
//!
//! A general library first packs its operands, which takes longer than most products here do.

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::matrix::{BAND, Element, Matrix, lanes};

/// Multiply-adds that are worth sharing between threads.
pub const THREADED_WORK: usize = 1 << 21;

/// Rows of a product that a thread takes at a time: enough to repay reading `right` again, and few
/// enough to stay in cache.
const TASK_ROWS: usize = 60;

/// A full tile is this many rows of two vectors. Its sums and operands then fill AVX2's registers.
const TILE_ROWS: usize = 6;

/// The columns of an `f32` product that are best computed together.
pub fn tile_columns() -> usize {
    2 * lanes::<f32>()
}

/// A product that is yet to be computed.
#[derive(Clone, Copy)]
pub struct Product<'a, T> {
    left: &'a Matrix<T>,
    right: &'a Matrix<T>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Transposed,
    /// Transposed, and needed only on and above the diagonal.
    Symmetric,
}

impl<T: Element> Matrix<T> {
    /// `self * right`.
    pub fn times<'a>(&'a self, right: &'a Self) -> Product<'a, T> {
        self.product(right, Form::Plain)
    }

    /// `selfᵀ * right`.
    pub fn transposed_times<'a>(&'a self, right: &'a Self) -> Product<'a, T> {
        self.product(right, Form::Transposed)
    }

    /// The upper triangle of `selfᵀ * self`. The rest is left unspecified.
    pub fn gram(&self) -> Product<'_, T> {
        self.product(self, Form::Symmetric)
    }

    fn product<'a>(&'a self, right: &'a Self, form: Form) -> Product<'a, T> {
        let left = self;
        Product { left, right, form }
    }
}

impl<T: Element> Product<'_, T> {
    /// Writes the product to `out`, which must be as wide as its right factor.
    ///
    /// Each entry is summed in one order by one thread, however the rows are shared out.
    pub fn write(self, out: &mut Matrix<T>) {
        debug_assert_eq!(out.stride(), self.right.stride());
        out.set_n_rows(match self.form {
            Form::Plain => self.left.n_rows(),
            Form::Transposed | Form::Symmetric => self.left.n_columns(),
        });
        let (out, task_len) = (out.bands_mut(), TASK_ROWS * self.right.stride());
        let write = |(task, out)| self.write_bands(task * TASK_ROWS, out);
        if out.len() * self.right.n_rows() < THREADED_WORK {
            out.chunks_mut(task_len).enumerate().for_each(write);
        } else {
            out.par_chunks_mut(task_len).enumerate().for_each(write);
        }
    }

    /// Writes the bands that fill `out`, from `first_row`, a multiple of four.
    pub fn write_bands(self, first_row: usize, out: &mut [T]) {
        dispatch!(crate::level(), simd => self.write_strips(simd, first_row, out));
    }

    #[inline(always)]
    fn write_strips<S: Simd>(self, simd: S, first_row: usize, out: &mut [T]) {
        let (lanes, stride) = (T::Native::<S>::LEN, self.right.stride());
        let mut column = match self.form {
            Form::Plain | Form::Transposed => 0,
            Form::Symmetric => first_row / lanes * lanes,
        };
        while column < stride {
            if stride - column > lanes {
                self.write_strip::<S, 2>(simd, first_row, column, out);
            } else {
                self.write_strip::<S, 1>(simd, first_row, column, out);
            }
            column += 2 * lanes;
        }
    }

    /// Writes `VECTORS` vectors of every row, from `column`.
    #[inline(always)]
    fn write_strip<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        first_row: usize,
        column: usize,
        out: &mut [T],
    ) {
        let stride = self.right.stride();
        let mut end = first_row + out.len() / stride;
        if self.form == Form::Symmetric {
            end = end.min((column + VECTORS * T::Native::<S>::LEN).next_multiple_of(BAND));
        }
        let mut row = first_row;
        while row < end {
            let out = &mut out[(row - first_row) * stride + column..];
            // Full tiles, for as long as bands can make up the rest.
            if end - row == BAND || end - row == 2 * BAND {
                self.write_tile::<S, BAND, VECTORS>(simd, row, column, out);
                row += BAND;
            } else {
                self.write_tile::<S, TILE_ROWS, VECTORS>(simd, row, column, out);
                row += TILE_ROWS;
            }
        }
    }

    /// Writes the tile that begins at `row` and `column` to the start of `out`.
    #[inline(always)]
    fn write_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        row: usize,
        column: usize,
        out: &mut [T],
    ) {
        let mut tile = [[T::Native::<S>::splat(simd, T::default()); VECTORS]; ROWS];
        let (depth, lanes) = (self.right.n_rows(), T::Native::<S>::LEN);
        let (left, left_stride) = (self.left.bands(), self.left.stride());
        let right = self.right.padded().chunks_exact(self.right.stride());
        let right = right.map(|values| &values[column..][..VECTORS * lanes]);
        if self.form == Form::Plain {
            let mut rows = [left; ROWS];
            for (index, factors) in (row..).zip(&mut rows) {
                *factors = &left[index * left_stride..][..depth];
            }
            for (step, values) in (0..depth).zip(right) {
                add_outer_product(simd, &mut tile, |index| rows[index][step], values);
            }
        } else {
            for (factors, values) in left.chunks_exact(left_stride).zip(right) {
                let factors = &factors[row..][..ROWS];
                add_outer_product(simd, &mut tile, |index| factors[index], values);
            }
        }
        for (index, sums) in tile.iter().enumerate() {
            let out = &mut out[index * self.right.stride()..][..VECTORS * lanes];
            for (sum, out) in sums.iter().zip(out.chunks_exact_mut(lanes)) {
                sum.store_slice(out);
            }
        }
    }
}

#[inline(always)]
fn add_outer_product<S: Simd, V: SimdFloat<S>, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    tile: &mut [[V; VECTORS]; ROWS],
    factor: impl Fn(usize) -> V::Element,
    values: &[V::Element],
) {
    for (row, sums) in tile.iter_mut().enumerate() {
        let factor = V::splat(simd, factor(row));
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = V::from_slice(simd, &values[index * V::LEN..][..V::LEN]).mul_add(factor, *sum);
        }
    }
}
