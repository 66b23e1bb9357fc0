//! The sets of features, and their names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::row::Row;
use crate::segment::Object;
use crate::{Error, shape, sipper};

/// The values in one of DINOv2-small's tokens.
pub const TOKEN_WIDTH: usize = 384;

/// Which features to measure. It is parsed, shown and stored as its lower-case name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureSet {
    /// The 17 features of Luo et al. (2004), named after their camera.
    Sipper,
    /// Moments, granulometry, contour, grey levels, texture and colour.
    #[default]
    Shape,
    /// The shape features, then the class token and the mean patch token of DINOv2-small.
    /// Extracting them needs the cargo feature `embedding`.
    Full,
}

impl FeatureSet {
    /// Every set, for a program's list of choices.
    pub const ALL: &[Self] = &[Self::Sipper, Self::Shape, Self::Full];

    /// The set's own name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sipper => "sipper",
            Self::Shape => "shape",
            Self::Full => "full",
        }
    }

    /// The features' names, in column order.
    pub fn names(self) -> Vec<String> {
        let row = self.measure(&Object::speck(), Row::named());
        let mut names = row.names.expect("the row keeps names");
        if self == Self::Full {
            for token in ["class", "patch"] {
                names.extend((1..=TOKEN_WIDTH).map(|index| format!("dinov2_{token}_{index}")));
            }
        }
        names
    }

    /// Adds the features that are measured on the object itself: all but the embedding.
    pub(crate) fn measure(self, object: &Object, mut row: Row) -> Row {
        match self {
            Self::Sipper => sipper::measure(object, &mut row),
            Self::Shape | Self::Full => shape::measure(object, &mut row),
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
