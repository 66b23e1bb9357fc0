//! What can go wrong before an image is embedded.

/// Why a network or an image could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Why the weights are not at hand.
    #[error(
        "cannot get DINOv2-small: {0}. Set AL_DINOV2_DIR to a folder with the model.safetensors \
         of facebook/dinov2-small"
    )]
    Weights(String),
    /// A [`NetworkId`](crate::NetworkId) names other weights, or a size that they do not have.
    #[error(
        "this release lacks that network; it has facebook/dinov2-small, with 1 to 12 blocks and \
         1 to 4 sides that are multiples of 14 from 56 to 518 pixels"
    )]
    UnknownNetwork,
    /// An array of this shape is no image.
    #[error("the pixels have the shape {0:?}, but it must be (height, width, 1 or 3), with none 0")]
    Shape((usize, usize, usize)),
}
