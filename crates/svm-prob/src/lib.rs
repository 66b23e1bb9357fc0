#![doc = include_str!("../README.md")]

mod coupling;
mod error;
mod folds;
mod grid;
mod held_out;
mod incremental;
mod model;
mod pairs;
mod params;
mod row_slots;
mod scores;
mod stored;
mod tuner;

pub use coupling::Coupling;
pub use error::Error;
pub use folds::{stratified_folds, stratified_sample};
pub use grid::{Cell, GridReport, GridSearch};
pub use incremental::IncrementalSvm;
pub use model::Model;
pub use params::{MAX_CLASSES, SvmParams};
pub use scores::Scores;
pub use svm_core::Kernel;
pub use tuner::{Tuned, Tuner};
