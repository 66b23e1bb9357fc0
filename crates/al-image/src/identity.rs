//! All that decides an image's features, as data that can be stored.

use serde::{Deserialize, Serialize};

use crate::decode::Picture;
use crate::{BitDepth, Error, FeatureSet, Image};

/// An extractor's full identity. Two extractors with equal ones give a file the same features.
///
/// Whatever is fitted to features should keep it, and later measure with
/// [`Extractor::with_id`](crate::Extractor::with_id) and [`decode`](Self::decode).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExtractorId {
    set: FeatureSet,
    preparation: Preparation,
    bit_depth: Option<BitDepth>,
    network: Option<NetworkId>,
}

/// What is done to an image before it is measured. A change that moves any value needs a new
/// variant, since stored models depend on the old ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Preparation {
    /// The pixels are taken as they are stored, and each 16-bit image has a scale of its own.
    V1,
    /// The image is turned upright and cleared of its footer and corner marks, and all 16-bit
    /// images have one scale.
    V2,
}

/// The network behind an embedding, and how it is run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NetworkId {
    /// The repository on the Hugging Face hub.
    pub name: String,
    /// The SHA-256 digest of its weights.
    pub sha256: String,
    /// The side of the square that it sees, in pixels.
    pub side: u32,
    /// How many of its blocks are run.
    pub n_blocks: usize,
}

impl ExtractorId {
    /// How this release measures `set`. The bit depth is not yet known.
    pub fn new(set: FeatureSet) -> Self {
        Self {
            preparation: Preparation::V2,
            ..Self::version_1(set)
        }
    }

    /// How `set` was measured for version 1 models and projects, which record nothing else.
    pub fn version_1(set: FeatureSet) -> Self {
        Self {
            set,
            preparation: Preparation::V1,
            bit_depth: None,
            network: (set == FeatureSet::Full).then(NetworkId::dinov2_small),
        }
    }

    /// The features that are measured.
    pub fn set(&self) -> FeatureSet {
        self.set
    }

    /// The scale of 16-bit images, if one has been chosen.
    pub fn bit_depth(&self) -> Option<BitDepth> {
        self.bit_depth
    }

    /// Whether 16-bit images should share a scale, and none has been chosen.
    pub fn lacks_bit_depth(&self) -> bool {
        self.preparation != Preparation::V1 && self.bit_depth.is_none()
    }

    /// The same with another scale for 16-bit images. That of a set of files is the greatest
    /// [`BitDepth::of_file`] among them.
    pub fn with_bit_depth(self, bit_depth: Option<BitDepth>) -> Self {
        Self { bit_depth, ..self }
    }

    /// Decodes a file as this extractor expects it. Until a bit depth is chosen, a 16-bit image is
    /// scaled by its own.
    pub fn decode(&self, bytes: &[u8]) -> Result<Image, Error> {
        let Picture {
            mut pixels,
            orientation,
        } = Picture::decode(bytes)?;
        let depth = match self.preparation {
            Preparation::V1 => BitDepth::version_1(&pixels),
            Preparation::V2 => {
                pixels.apply_orientation(orientation);
                self.bit_depth.or_else(|| BitDepth::of_pixels(&pixels))
            }
        };
        if let Some(depth) = depth {
            depth.stretch(&mut pixels);
        }
        Ok(Image::from_pixels(pixels))
    }

    pub(crate) fn preparation(&self) -> Preparation {
        self.preparation
    }

    /// Fails unless this release has the network that is named, since the identity may come from
    /// a file.
    pub(crate) fn check_network(&self) -> Result<(), Error> {
        match self.network == Self::new(self.set).network {
            true => Ok(()),
            false => Err(Error::UnknownNetwork),
        }
    }
}

impl NetworkId {
    pub const DINOV2_SMALL: &str = "facebook/dinov2-small";
    pub const DINOV2_SMALL_SHA256: &str =
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1";
    pub const SIDE: u32 = 98;
    /// Of 12. The last three cost a quarter of the time, and classify plankton no better.
    pub const N_BLOCKS: usize = 9;

    fn dinov2_small() -> Self {
        Self {
            name: Self::DINOV2_SMALL.to_owned(),
            sha256: Self::DINOV2_SMALL_SHA256.to_owned(),
            side: Self::SIDE,
            n_blocks: Self::N_BLOCKS,
        }
    }
}
