//! Solving `(A + μI) x = b` for a symmetric `A`, by the factorisation `UᵀU`.

use fearless_simd::{dispatch, f64x4, prelude::*};
use ndarray::{Array2, ArrayView2};

use super::matrix::{BAND, Matrix};

/// Buffers for systems of one size.
///
/// `b` rides along as a last column of `U`, so that factorising also solves `Uᵀy = b`.
///
/// ```
/// use al_simd::dense::Cholesky;
/// use ndarray::array;
///
/// let factor = Cholesky::lower_factor(array![[4.0, 2.0], [2.0, 17.0]].view());
/// assert_eq!(factor, Some(array![[2.0, 0.0], [1.0, 4.0]]));
/// ```
pub struct Cholesky {
    factor: Matrix<f64>,
    /// What the finished rows of `U` take from the next band.
    overlap: Matrix<f64>,
    solution: Vec<f64>,
}

impl Cholesky {
    /// Buffers for matrices of `size` rows and columns.
    pub fn new(size: usize) -> Self {
        let n_columns = (size + 1).next_multiple_of(BAND);
        Self {
            factor: Matrix::zeros(size, n_columns),
            overlap: Matrix::zeros(BAND, n_columns),
            solution: vec![0.0; size],
        }
    }

    /// The lower triangular `L` with `L Lᵀ = matrix`, or `None` if, after rounding, the symmetric
    /// `matrix` is not positive definite.
    pub fn lower_factor(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
        let size = matrix.nrows();
        let mut buffers = Self::new(size);
        buffers.solve(&Matrix::from_array(matrix), 0.0, &vec![0.0; size])?;
        let mut lower = Array2::zeros((size, size));
        for (at, entries) in buffers.factor.rows().enumerate() {
            lower[[at, at]] = entries[at].recip();
            for row in at + 1..size {
                lower[[row, at]] = entries[row];
            }
        }
        Some(lower)
    }

    /// Solves `(matrix + damping I) x = rhs`.
    ///
    /// Reads only the upper triangle of `matrix`. Returns `None` if, after rounding, the damped
    /// matrix is not positive definite.
    pub fn solve(&mut self, matrix: &Matrix<f64>, damping: f64, rhs: &[f64]) -> Option<&[f64]> {
        let size = self.solution.len();
        for first in (0..size).step_by(BAND) {
            self.factor.set_n_rows(first);
            self.factor
                .gram()
                .write_bands(first, self.overlap.bands_mut());
            self.factor.set_n_rows(size.min(first + BAND));
            for row in first..self.factor.n_rows() {
                let entries = &mut self.factor[row];
                entries[first..size].copy_from_slice(&matrix[row][first..]);
                entries[row] += damping;
                entries[size] = rhs[row];
            }
            dispatch!(crate::level(), simd => self.finish_band(simd, first))?;
        }
        dispatch!(crate::level(), simd => self.substitute_back(simd));
        Some(&self.solution)
    }

    /// Turns a band of `A` into a band of `U`: first the triangle on the diagonal, whose entries
    /// then eliminate the rest in one sweep. Diagonal entries are stored as their reciprocals.
    #[inline(always)]
    fn finish_band<S: Simd>(&mut self, simd: S, first: usize) -> Option<()> {
        let (stride, n_columns) = (self.factor.stride(), self.factor.n_columns());
        let height = self.factor.n_rows() - first;
        let band = &mut self.factor.bands_mut()[first * stride..][..BAND * stride];
        let overlap = &self.overlap.bands()[..BAND * stride];
        // Rows past the last stay 0, and so do nothing.
        let mut triangle = [[0.0; BAND]; BAND];
        for row in (0..BAND).filter(|&row| row < height) {
            let at = row * stride + first;
            let mut values = load(simd, band, at) - load(simd, overlap, at);
            for above in &triangle[..row] {
                values = load(simd, above, 0).mul_add(-above[row], values);
            }
            let pivot = values[row];
            if pivot.is_nan() || pivot <= 0.0 {
                return None;
            }
            let scale = pivot.sqrt().recip();
            triangle[row] = (values * scale).to_array();
            triangle[row][row] = scale;
            band[at..at + BAND].copy_from_slice(&triangle[row]);
        }
        for column in (first + BAND..n_columns).step_by(BAND) {
            let mut block = [f64x4::splat(simd, 0.0); BAND];
            for row in 0..BAND {
                let at = row * stride + column;
                let mut values = load(simd, band, at) - load(simd, overlap, at);
                for above in 0..row {
                    values = block[above].mul_add(-triangle[above][row], values);
                }
                block[row] = values * triangle[row][row];
                block[row].store_slice(&mut band[at..at + BAND]);
            }
        }
        Some(())
    }

    /// Solves `Ux = y`.
    #[inline(always)]
    fn substitute_back<S: Simd>(&mut self, simd: S) {
        let size = self.solution.len();
        for row in (0..size).rev() {
            let entries = &self.factor[row];
            let (near, far) = entries[row + 1..size].as_rchunks::<4>();
            let (near_solution, far_solution) = self.solution[row + 1..].as_rchunks::<4>();
            let mut sums = f64x4::splat(simd, 0.0);
            for (entries, solution) in far.iter().zip(far_solution).rev() {
                let solution = f64x4::load_array_ref(simd, solution);
                sums = f64x4::load_array_ref(simd, entries).mul_add(solution, sums);
            }
            let terms = near.iter().zip(near_solution).rev();
            let known = terms.fold(sums.reduce_sum(), |sum, (entry, x)| sum + entry * x);
            self.solution[row] = (entries[size] - known) * entries[row];
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> f64x4<S> {
    f64x4::from_slice(simd, &values[at..at + BAND])
}
