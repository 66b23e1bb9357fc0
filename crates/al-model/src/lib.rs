#![doc = include_str!("../README.md")]

mod classifier;
mod conflict;
mod confusion;
mod dataset;
mod error;
mod features;
mod images;
mod model;
mod model_file;
mod options;
mod predict;
mod progress;
mod sampling;
mod select;
pub mod simulation;
mod source;
mod store;
mod train;
mod versioned;
mod weighing;

pub use classifier::Classifier;
pub use conflict::Conflict;
pub use confusion::Confusion;
pub use dataset::{DataOptions, Dataset};
pub use error::{Error, Result};
pub use features::{FeaturesReport, write_features};
pub use images::{Images, Measurement};
pub use model::Model;
pub use options::{CouplingKind, KernelKind, LearnerKind, ModelOptions, Scale};
pub use predict::{PredictReport, Predictions};
pub use progress::{Observer, Progress};
pub use sampling::{Initial, Strategy};
pub use select::{SelectOptions, Selection};
pub use source::table_at;
pub use store::Store;
pub use train::Trained;
