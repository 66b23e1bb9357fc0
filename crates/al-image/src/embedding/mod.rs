//! Image embeddings from DINOv2-small.

mod cache;
mod network;
mod portrait;
mod weights;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use self::cache::Cache;
use self::network::Network;
use crate::feature_set::TOKEN_WIDTH;
use crate::{Download, Error, Image};

/// The side of the square that the network sees, in pixels.
const SIDE: u32 = 98;

/// How many of the network's 12 blocks are run. The last three cost a quarter of the time, and
/// classify plankton no better.
const N_BLOCKS: usize = 9;

/// Names the cache's folder. Raise it with any change to the entries' layout or to what the network
/// makes of a portrait. The portrait itself is the key.
const RECIPE: &str = "dinov2-small-v1";

/// Where the `full` features find their network and keep their embeddings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EmbeddingFolders {
    /// A folder with the `model.safetensors` of `facebook/dinov2-small`. Without one, the file is
    /// taken from the Hugging Face cache, to which it is downloaded if need be.
    pub weights: Option<PathBuf>,
    /// A folder for embeddings, so that none is computed twice. Without one, none is kept.
    pub cache: Option<PathBuf>,
}

impl EmbeddingFolders {
    /// The folders in the variables `AL_DINOV2_DIR` and `AL_CACHE_DIR`. The second defaults to `al`
    /// in the user's cache folder.
    pub fn from_env() -> Self {
        Self {
            weights: variable("AL_DINOV2_DIR"),
            cache: variable("AL_CACHE_DIR").or_else(|| Some(dirs::cache_dir()?.join("al"))),
        }
    }
}

pub struct Embedder {
    network: Network,
    cache: Option<Cache>,
}

impl Embedder {
    pub fn new(folders: &EmbeddingFolders, progress: &dyn Fn(Download)) -> Result<Self, Error> {
        Ok(Self {
            network: Network::new(&weights::load(folders.weights.as_deref(), progress)?),
            cache: folders
                .cache
                .as_ref()
                .map(|folder| Cache::new(folder.join(RECIPE))),
        })
    }

    pub fn embed(&self, image: &Image) -> Vec<f32> {
        let portrait = portrait::of(image);
        let compute = || self.network.embed(&portrait);
        match &self.cache {
            Some(cache) => cache.get_or_compute(&portrait, compute),
            None => compute(),
        }
    }
}

/// The value of an environment variable that is set and not empty.
fn variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty())?
        .parse()
        .ok()
}

/// The little-endian `f32`s in `bytes`.
fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}

/// Makes a file appear whole or not at all, in a folder that need not exist yet.
fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().expect("a cached file lies in a folder");
    fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this one gets the usual permissions, so a group can share it.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}
