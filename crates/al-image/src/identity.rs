//! All that decides an image's features, as data that can be stored.

use serde::{Deserialize, Serialize};

use crate::decode::Picture;
use crate::row::Row;
use crate::segment::Object;
use crate::{BitDepth, Error, FeatureSet, Image, ImageKind, NetworkId};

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

impl ExtractorId {
    /// How this release measures `set` on images of objects. The bit depth is not yet known.
    pub fn new(set: FeatureSet) -> Self {
        Self::for_kind(set, ImageKind::Objects)
    }

    /// Like [`new`](Self::new), for images of any `kind`; see [`Image::kind`].
    pub fn for_kind(set: FeatureSet, kind: ImageKind) -> Self {
        Self {
            set,
            preparation: Preparation::V2,
            bit_depth: None,
            network: set.network(kind),
        }
    }

    /// How `set` was measured for version 1 models and projects, which record nothing else.
    pub fn version_1(set: FeatureSet) -> Self {
        let today = Self::new(set);
        Self {
            preparation: Preparation::V1,
            network: today.network.map(|_| NetworkId::version_1()),
            ..today
        }
    }

    /// The features' names, in column order.
    pub fn names(&self) -> Vec<String> {
        let row = self.set.measure(&Object::speck(), Row::named());
        let mut names = row.names.expect("the row keeps names");
        names.extend(self.network.iter().flat_map(NetworkId::names));
        names
    }

    /// The network behind the embedding, if there is one.
    pub fn network(&self) -> Option<&NetworkId> {
        self.network.as_ref()
    }

    /// The kind of images that its network was chosen for, if one was.
    pub fn kind(&self) -> Option<ImageKind> {
        self.network.as_ref()?.kind()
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
        match (&self.network, Self::new(self.set).network) {
            (Some(network), Some(_)) => Ok(network.check()?),
            (None, None) => Ok(()),
            _ => Err(Error::UnknownNetwork),
        }
    }
}
