#![doc = include_str!("../README.md")]

mod cache;
mod dual;
mod error;
mod features;
mod gram;
mod points;
mod smo;
mod solver;
mod sweeps;
mod warm_start;
mod working_set;

pub use al_simd::Kernel;
pub use dual::{Dual, Example, Sign};
pub use error::Error;
pub use features::{Features, Storage};
pub use points::{Points, check_features, check_kernel};
pub use solver::{Report, Solver, SolverParams};
