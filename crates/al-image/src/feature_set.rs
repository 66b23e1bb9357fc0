//! The sets of features, and their names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::row::Row;
use crate::segment::Object;
use crate::{Error, ExtractorId, ImageKind, NetworkId, shape, sipper};

/// Which features to measure. It is parsed, shown and stored as its lower-case name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureSet {
    /// The 17 features of Luo et al. (2004), named after their camera.
    Sipper,
    /// Moments, granulometry, contour, grey levels, texture and colour.
    #[default]
    Shape,
    /// The shape features, then an embedding from DINOv2-small. Extracting them needs the cargo
    /// feature `embedding`.
    Full,
    /// Like [`Full`](Self::Full), from several views of the image: slower, and more accurate.
    Fine,
}

impl FeatureSet {
    /// Every set, for a program's list of choices.
    pub const ALL: &[Self] = &[Self::Sipper, Self::Shape, Self::Full, Self::Fine];

    /// The set's own name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sipper => "sipper",
            Self::Shape => "shape",
            Self::Full => "full",
            Self::Fine => "fine",
        }
    }

    /// The features' names for images of objects, in column order. For photos, and for a stored
    /// model's features, ask [`ExtractorId::names`].
    pub fn names(self) -> Vec<String> {
        ExtractorId::new(self).names()
    }

    /// This release's network for images of a `kind`, if the set has an embedding.
    pub(crate) fn network(self, kind: ImageKind) -> Option<NetworkId> {
        match self {
            Self::Sipper | Self::Shape => None,
            Self::Full => Some(NetworkId::new(kind)),
            Self::Fine => Some(NetworkId::fine(kind)),
        }
    }

    /// Adds the features that are measured on the object itself: all but the embedding.
    pub(crate) fn measure(self, object: &Object, mut row: Row) -> Row {
        match self {
            Self::Sipper => sipper::measure(object, &mut row),
            Self::Shape | Self::Full | Self::Fine => shape::measure(object, &mut row),
        }
        row
    }
}

impl fmt::Display for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for FeatureSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL
            .iter()
            .find(|set| set.name().eq_ignore_ascii_case(name));
        known
            .copied()
            .ok_or_else(|| Error::FeatureSetName(name.to_owned()))
    }
}
