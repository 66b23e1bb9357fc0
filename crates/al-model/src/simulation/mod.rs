//! Would active learning pay on this data? Paired trials that resume, shard and merge.

mod folder;
mod merge;
mod run;
mod settings;
mod shard;
mod summary;
mod tables;

pub use merge::merge;
pub use run::{Outcome, Simulation, TestSet};
pub use settings::{MAX_TRIALS, Settings};
pub use shard::Shard;
pub use summary::{Difference, Mean, Score, Summary};
