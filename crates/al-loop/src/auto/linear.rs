//! Inverting positive definite matrices, by matrix products.

use al_simd::dense::Cholesky;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayViewMut2, Axis};

/// The inverse of a symmetric `matrix`, or `None` if after rounding it is not positive definite.
pub fn inverse(matrix: Array2<f64>) -> Option<Array2<f64>> {
    let mut factor = whitening(matrix)?;
    square(factor.view_mut());
    Some(factor)
}

/// The inverse of the Cholesky factor: the lower triangular `W` with `W matrix Wᵀ = I`.
pub fn whitening(matrix: Array2<f64>) -> Option<Array2<f64>> {
    let mut factor = Cholesky::lower_factor(matrix.view())?;
    invert(factor.view_mut());
    Some(factor)
}

/// Inverts a lower triangular matrix by halves, so that nearly all the arithmetic is in large products.
fn invert(mut factor: ArrayViewMut2<f64>) {
    if factor.nrows() <= 1 {
        return factor.mapv_inplace(f64::recip);
    }
    let [mut first, _, mut below, mut second] = quarters(factor);
    invert(first.view_mut());
    invert(second.view_mut());
    general_mat_mul(-1.0, &second, &below.dot(&first), 0.0, &mut below);
}

/// Replaces a lower triangular `W` by `WᵀW`. By halves, the zeros cost nothing.
fn square(mut factor: ArrayViewMut2<f64>) {
    const SMALL: usize = 48;
    if factor.nrows() <= SMALL {
        let product = factor.t().dot(&factor);
        return factor.assign(&product);
    }
    let [mut first, mut above, mut below, mut second] = quarters(factor);
    square(first.view_mut());
    general_mat_mul(1.0, &below.t(), &below, 1.0, &mut first);
    general_mat_mul(1.0, &below.t(), &second, 0.0, &mut above);
    below.assign(&above.t());
    square(second.view_mut());
}

/// The four blocks of a square matrix, row by row.
fn quarters(matrix: ArrayViewMut2<f64>) -> [ArrayViewMut2<f64>; 4] {
    let half = matrix.nrows() / 2;
    let (top, bottom) = matrix.split_at(Axis(0), half);
    let ((first, above), (below, second)) =
        (top.split_at(Axis(1), half), bottom.split_at(Axis(1), half));
    [first, above, below, second]
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn an_ill_conditioned_matrix_times_its_inverse_is_the_identity() {
        let identity = Array2::<f64>::eye(77);
        let kernel = Array2::from_shape_fn((77, 77), |(i, j)| {
            (-(i.abs_diff(j).pow(2) as f64) / 900.0).exp()
        });
        let matrix = kernel + &identity * 1e-4;
        let error = inverse(matrix.clone()).unwrap().dot(&matrix) - identity;
        // The condition number, 5e5, times the rounding of a few dozen terms.
        assert!(error.iter().all(|error| error.abs() < 1e-8));
    }

    #[test]
    fn an_indefinite_matrix_has_none() {
        assert_eq!(inverse(array![[1.0, 2.0], [2.0, 1.0]]), None);
    }
}
