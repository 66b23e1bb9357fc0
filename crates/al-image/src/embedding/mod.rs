//! Image embeddings from DINOv2-small.

mod hub;
mod network;
mod portrait;
mod weights;

use std::path::PathBuf;
use std::str::FromStr;

use self::network::Network;
use crate::feature_set::TOKEN_WIDTH;
use crate::identity::NetworkId;
use crate::{Download, Error, Image};

const SIDE: u32 = NetworkId::SIDE;
const N_BLOCKS: usize = NetworkId::N_BLOCKS;

pub struct Embedder(Network);

impl Embedder {
    pub fn new(progress: &dyn Fn(Download)) -> Result<Self, Error> {
        let weights = weights::load(folder_variable("AL_DINOV2_DIR").as_deref(), progress)?;
        Ok(Self(Network::new(&weights)))
    }

    pub fn embed(&self, image: &Image) -> Vec<f32> {
        self.0.embed(&portrait::of(image))
    }
}

/// The folder that an environment variable names. No shell expands a `~` that is set in quotes, in
/// a container's settings or in a `.env` file.
fn folder_variable(name: &str) -> Option<PathBuf> {
    variable(name).map(|value: String| shellexpand::tilde(&value).as_ref().into())
}

/// The value of an environment variable that is set and not empty.
fn variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty())?
        .parse()
        .ok()
}
