#![doc = include_str!("../README.md")]

mod coupling;
mod error;
mod folds;
mod grid;
mod incremental;
mod likelihood;
mod model;
mod pairs;
mod params;
mod path;
mod repeats;
mod row_slots;
mod scores;
mod stored;
mod svc;
mod tuner;

pub use coupling::Coupling;
pub use error::Error;
pub use folds::{Fold, Folds, stratified_folds, stratified_sample};
pub use grid::{Cell, GridReport, GridSearch};
pub use incremental::IncrementalSvm;
pub use model::Model;
pub use params::{ClassBalance, MAX_CLASSES, SvmParams, scale_gamma};
pub use repeats::originals;
pub use scores::Scores;
pub use svc::{Layout, Svc, Ties};
pub use svm_core::{Features, Kernel, Storage};
pub use tuner::{Reach, Tuned, Tuner};
