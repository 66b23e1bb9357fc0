#![cfg_attr(feature = "network", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "network"), doc = "The identities of image embeddings.")]

#[cfg(feature = "network")]
mod embedder;
mod error;
mod identity;
#[cfg(feature = "network")]
mod network;
mod pixels;
mod progress;
#[cfg(feature = "network")]
mod weights;

#[cfg(feature = "network")]
pub use embedder::Embedder;
pub use error::Error;
pub use identity::{Framing, NetworkId};
pub use pixels::{ImageKind, Pixels};
pub use progress::Download;
