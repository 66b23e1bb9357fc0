#![doc = include_str!("../README.md")]

mod axes;
mod contour;
mod corner_marks;
mod decode;
mod depth;
mod error;
mod extractor;
mod feature_set;
mod file_kind;
mod folder;
mod footer;
mod hull;
mod identity;
mod mask;
mod moments;
mod pixels;
mod row;
mod runs;
mod segment;
mod shape;
mod sipper;
mod spectrum;
mod texture;

pub use al_embed::{Download, ImageKind, NetworkId};
pub use decode::MAX_PIXELS;
pub use depth::BitDepth;
pub use error::Error;
pub use extractor::Extractor;
pub use feature_set::FeatureSet;
pub use file_kind::file_kind;
pub use folder::{ImageFile, ImageFolder, is_image_name};
pub use identity::ExtractorId;
pub use pixels::Image;
