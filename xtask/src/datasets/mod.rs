//! The data sets of `datasets/manifest.toml`: finding them, fetching them and loading the plankton.

mod download;
pub mod fetch;
mod labelled;
mod manifest;
pub mod plankton;
mod store;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use labelled::Dataset;
pub use store::Missing;

/// The checked file of a data set in the manifest, or how to get it.
///
/// Looks among the committed files, in the mirror and in the cache, and then downloads the set if
/// it is a small one.
pub fn locate(name: &str) -> Result<PathBuf, Missing> {
    store::Store::from_environment().locate(manifest::find(name)?)
}
