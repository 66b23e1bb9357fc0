#![doc = include_str!("../README.md")]

mod classifier;
mod confusion;
mod dataset;
mod error;
mod features;
mod images;
mod model;
mod model_file;
mod predict;
mod progress;
mod recipe;
mod select;
pub mod simulation;
mod train;
mod versioned;
mod weighing;

pub use classifier::Classifier;
pub use confusion::Confusion;
pub use dataset::{DataOptions, Dataset};
pub use error::{Error, Result};
pub use features::{FeaturesReport, write_features};
pub use model::Model;
pub use predict::{PredictReport, Predictions};
pub use progress::{Observer, Progress};
pub use recipe::{CouplingKind, Initial, KernelKind, LearnerKind, ModelOptions, Scale, Strategy};
pub use select::{SelectOptions, Selection};
pub use train::{Examples, Trained};
