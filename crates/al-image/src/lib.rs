#![doc = include_str!("../README.md")]

mod axes;
mod contour;
mod decode;
mod error;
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
pub use error::Error;
pub use feature_set::{Batch, FeatureSet};
pub use folder::{ImageFile, ImageFolder, is_image_name};
