#![doc = include_str!("../README.md")]

mod classifier;
mod conflict;
mod error;
mod features;
mod images;
mod loader;
mod model;
mod model_file;
mod options;
mod predict;
mod progress;
mod remedy;
mod sampling;
mod select;
pub mod simulation;
mod store;
mod train;
mod versioned;

pub use al_loop::Confusion;
pub use classifier::Classifier;
pub use conflict::Conflict;
pub use error::{Error, Result};
pub use features::{FeaturesReport, write_features};
pub use images::{Images, Measurement};
pub use loader::{DataOptions, Dataset, EmptySample, Examples, Omissions, Reading, Scales};
pub use model::Model;
pub use options::{ClassWeight, CouplingKind, Gamma, KernelKind, LearnerKind, ModelOptions, Scale};
pub use predict::{PredictReport, Predictions};
pub use progress::{Observer, Progress};
pub use remedy::Remedy;
pub use sampling::{Initial, Strategy};
pub use select::{SelectOptions, Selection};
pub use store::Store;
pub use train::{Trained, UnseenSamples};
