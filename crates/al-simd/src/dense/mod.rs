//! Products and the Cholesky factorisation of small dense matrices.
//!
//! At the sizes of a Levenberg-Marquardt step, this factorisation is about twice as fast as faer's.
//! `docs/performance.md` has the comparison.

mod cholesky;
mod matrix;
mod product;

pub use cholesky::Cholesky;
pub use matrix::{Element, Matrix};
pub use product::{Product, THREADED_WORK, tile_columns};
