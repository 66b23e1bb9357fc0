//! What can go wrong between a folder and its features.

use std::io;
use std::path::{Path, PathBuf};

use crate::MAX_PIXELS;
use crate::decode::MAX_FILE_BYTES;

/// Why an image or a folder could not be used. Each message is whole, with its cause in it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One of the other errors, with the file or folder that it is about.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The operating system could not read it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The contents are in no format that is read.
    #[error("not a PNG, JPEG, TIFF, BMP or WebP image")]
    Format,
    /// The contents are in this other format.
    #[error("this kind of file ({0}) is not read; convert it to PNG, JPEG, TIFF, BMP or WebP")]
    OtherFormat(String),
    /// The decoder's account of a damaged file.
    #[error("cannot decode the image: {0}")]
    Decode(String),
    /// The format is read, but not this kind of it.
    #[error("this kind of image is not read; save it as a PNG of 8 or 16 bits ({0})")]
    Variant(String),
    /// The image has no pixels, or more than [`MAX_PIXELS`].
    #[error("the image is {width} x {height}, but it must have from 1 to {MAX_PIXELS} pixels")]
    Size {
        /// Its width in pixels.
        width: usize,
        /// Its height in pixels.
        height: usize,
    },
    /// The file is longer than any image within the pixel limit needs to be.
    #[error("the file has {0} bytes, but an image may have at most {MAX_FILE_BYTES}")]
    FileSize(u64),
    /// A stored bit depth is none that cameras have.
    #[error("the bit depth is {0}, but it must be 8, 10, 12, 14 or 16")]
    BitDepth(u8),
    /// There is no image in the folder or below it. The lines say what there is instead.
    #[error(
        "no PNG, JPEG, TIFF, BMP or WebP files in this folder or below it{}",
        .0.iter().map(|line| format!("; {line}")).collect::<String>()
    )]
    NoImages(Vec<String>),
    /// No feature set has this name.
    #[error("there is no feature set called {0:?}; choose sipper, shape, full or fine")]
    FeatureSetName(String),
    /// Why the network behind an embedding is not at hand.
    #[error("{}", al_embed::Error::Weights(.0.clone()))]
    Weights(String),
    /// An [`ExtractorId`](crate::ExtractorId) names a network that this release lacks.
    #[error("the features were measured with a network that this release lacks; use a later one")]
    UnknownNetwork,
    /// An embedding was asked of a build that lacks them.
    #[error("the full and fine features need al-image's cargo feature `embedding`; shape does not")]
    NoEmbedding,
}

impl From<al_embed::Error> for Error {
    fn from(error: al_embed::Error) -> Self {
        match error {
            al_embed::Error::Weights(cause) => Self::Weights(cause),
            al_embed::Error::UnknownNetwork => Self::UnknownNetwork,
            other => Self::Decode(other.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn at(self, path: &Path) -> Self {
        Self::File {
            path: path.to_owned(),
            cause: Box::new(self),
        }
    }
}
