//! Would active learning pay on this data? Paired trials that resume, shard and merge.

mod comparison;
mod folder;
mod input;
mod merge;
mod run;
mod settings;
mod shard;
mod splitting;
mod summary;
mod tables;

pub use comparison::Comparison;
pub use merge::merge;
pub use run::{Outcome, Simulation, TestSet};
pub(crate) use settings::MAX_TRIALS;
pub use settings::Settings;
pub use shard::Shard;
pub use summary::{Difference, Mean, Score, Summary};
