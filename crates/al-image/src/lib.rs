#![doc = include_str!("../README.md")]

mod axes;
mod contour;
mod decode;
#[cfg(feature = "embedding")]
mod embedding;
mod error;
mod extractor;
mod feature_set;
mod folder;
mod hull;
mod mask;
mod moments;
mod row;
mod runs;
mod segment;
mod shape;
mod sipper;
mod spectrum;
mod texture;

pub use decode::{Image, MAX_PIXELS};
#[cfg(feature = "embedding")]
pub use embedding::EmbeddingFolders;
pub use error::Error;
pub use extractor::{Download, Extractor};
pub use feature_set::FeatureSet;
pub use folder::{ImageFile, ImageFolder, is_image_name};
