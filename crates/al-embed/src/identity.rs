//! All that decides an embedding, as data that can be stored.

use serde::{Deserialize, Serialize};

use crate::{Error, ImageKind};

/// The values in one of DINOv2-small's tokens.
pub(crate) const TOKEN_WIDTH: usize = 384;

/// The side of a patch, in pixels.
pub(crate) const PATCH: usize = 14;

/// The values of an object's embedding. Beside al-image's 97 shape features, all z-scored, they
/// leave shape 30% of the distance. On PlanktonSet anything from 30% to 45% does as well.
pub(crate) const OBJECT_WIDTH: usize = 224;

pub(crate) const REPOSITORY: &str = "facebook/dinov2-small";
pub(crate) const SHA256: &str = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1";

/// A network, and how it is run. Equal ones give an image the same embedding, in every release.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkId {
    /// The repository on the Hugging Face hub.
    pub name: String,
    /// The SHA-256 digest of its weights.
    pub sha256: String,
    /// The side of the square that it sees, in pixels: a multiple of 14 from 56 to 518.
    pub side: u32,
    /// How many of its 12 blocks are run.
    pub n_blocks: usize,
    /// What it is shown of an image, and what is made of its tokens.
    #[serde(default, skip_serializing_if = "Framing::is_padded")]
    pub framing: Framing,
    /// The sides of up to three more views, whose embeddings are averaged with the first. An
    /// object is turned another way in each, and a photo is mirrored in every other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_sides: Vec<u32>,
}

/// How an image becomes tokens, and these an embedding. A change that moves any value needs a new
/// variant, since stored models depend on the old ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Framing {
    /// The image on a square of its border's colour. It gives the class token and the mean patch
    /// token.
    #[default]
    Padded,
    /// The same square, with a token for each of the object's patches and four for the background.
    /// It gives the object's mean token over the last four blocks, whitened against turns.
    Object,
    /// The middle square of the image. It gives the class token and the mean patch token.
    Photo,
}

impl NetworkId {
    /// This release's choice for images of a `kind`.
    pub fn new(kind: ImageKind) -> Self {
        let (framing, side, n_blocks) = match kind {
            // Chosen on 2,000 PlanktonSet images, which the last two blocks classify worse.
            ImageKind::Objects => (Framing::Object, 168, 10),
            // As the network was trained.
            ImageKind::Photos => (Framing::Photo, 224, 12),
        };
        Self {
            side,
            n_blocks,
            framing,
            ..Self::version_1()
        }
    }

    /// Like [`new`](Self::new), with more views: slower, and more accurate.
    pub fn fine(kind: ImageKind) -> Self {
        let more_sides = match kind {
            ImageKind::Objects => vec![224, 168, 224],
            ImageKind::Photos => vec![308],
        };
        Self {
            more_sides,
            ..Self::new(kind)
        }
    }

    /// The network of version 1 models and projects, which do not record it.
    pub fn version_1() -> Self {
        Self {
            name: REPOSITORY.to_owned(),
            sha256: SHA256.to_owned(),
            side: 98,
            n_blocks: 9,
            framing: Framing::Padded,
            more_sides: Vec::new(),
        }
    }

    /// The kind of images that it is meant for. Version 1 made no difference.
    pub fn kind(&self) -> Option<ImageKind> {
        match self.framing {
            Framing::Padded => None,
            Framing::Object => Some(ImageKind::Objects),
            Framing::Photo => Some(ImageKind::Photos),
        }
    }

    /// A name for each value of the embedding. No two of this release's choices share one, so that
    /// a table of one is never taken for a table of another.
    pub fn names(&self) -> Vec<String> {
        let (parts, width): (&[&str], _) = match self.framing {
            Framing::Padded => (&["class", "patch"], TOKEN_WIDTH),
            Framing::Object => (&["object"], OBJECT_WIDTH),
            Framing::Photo => (&["photo_class", "photo_patch"], TOKEN_WIDTH),
        };
        let fine = if self.more_sides.is_empty() {
            ""
        } else {
            "fine_"
        };
        let names_of = |part| (1..=width).map(move |index| format!("dinov2_{fine}{part}_{index}"));
        parts.iter().flat_map(names_of).collect()
    }

    /// Fails unless this release can run it, since an identity may come from a file.
    pub fn check(&self) -> Result<(), Error> {
        let is_a_grid = |side: usize| side.is_multiple_of(PATCH) && (56..=518).contains(&side);
        let is_known = (self.name == REPOSITORY && self.sha256 == SHA256)
            && (1..=12).contains(&self.n_blocks)
            && self.more_sides.len() <= 3
            && self.sides().all(is_a_grid);
        is_known.then_some(()).ok_or(Error::UnknownNetwork)
    }

    /// The side of each view.
    pub(crate) fn sides(&self) -> impl Iterator<Item = usize> {
        (std::iter::once(&self.side).chain(&self.more_sides)).map(|&side| side as usize)
    }
}

impl Framing {
    fn is_padded(&self) -> bool {
        *self == Self::Padded
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::json;

    use super::*;

    #[test]
    fn an_identity_is_stored_in_a_fixed_form_and_checked() {
        let first = json!({ "name": REPOSITORY, "sha256": SHA256, "side": 98, "n_blocks": 9 });
        assert_eq!(serde_json::to_value(NetworkId::version_1()).unwrap(), first);
        let with = |field: &str, value| {
            let mut stored = first.clone();
            stored[field] = value;
            serde_json::from_value::<NetworkId>(stored).unwrap()
        };
        assert_eq!(
            with("framing", json!("object")).kind(),
            Some(ImageKind::Objects)
        );
        assert_eq!(
            with("framing", json!("photo")).kind(),
            Some(ImageKind::Photos)
        );
        assert!(with("more_sides", json!([56, 518])).check().is_ok());
        for (field, value) in [
            ("sha256", json!("0")),
            ("side", json!(100)),
            ("side", json!(14_000)),
            ("n_blocks", json!(0)),
            ("n_blocks", json!(13)),
            ("more_sides", json!([0])),
            ("more_sides", json!([98, 98, 98, 98])),
        ] {
            assert!(with(field, value).check().is_err(), "{field}");
        }
    }

    #[test]
    fn no_two_choices_share_a_name() {
        let of_kind = |kind| [NetworkId::new(kind), NetworkId::fine(kind)];
        let ids = [ImageKind::Objects, ImageKind::Photos]
            .into_iter()
            .flat_map(of_kind);
        let mut names = ids
            .chain([NetworkId::version_1()])
            .flat_map(|id| id.names());
        let mut seen = HashSet::new();
        assert!(names.all(|name| seen.insert(name)));
    }
}
