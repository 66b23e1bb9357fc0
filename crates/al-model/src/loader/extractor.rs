//! Choosing how a set of images is measured.

use al_image::{ExtractorId, FeatureSet, Image, ImageKind};
use rayon::prelude::*;

use super::{DataOptions, Objects};
use crate::{Error, Images, Result};

/// The images that decide a set's kind. Of a set in which one in four misleads, they mistake about
/// one in a thousand.
const N_SAMPLED: usize = 31;

impl Images {
    /// This release's way to measure `set` on these images. They are taken as objects if at least
    /// half of an evenly spaced sample have that [kind](Image::kind), and otherwise as photos.
    pub fn extractor_for(&self, set: FeatureSet) -> ExtractorId {
        self.explained_extractor(set).0
    }

    fn explained_extractor(&self, set: FeatureSet) -> (ExtractorId, Option<String>) {
        let usual = ExtractorId::new(set);
        if usual.network().is_none() {
            return (usual, None);
        }
        let n_rows = self.files().len();
        let n_sampled = N_SAMPLED.min(n_rows);
        let kind_of = |index: usize| {
            let bytes = self.read((2 * index + 1) * n_rows / (2 * n_sampled)).ok()?;
            Some(Image::decode(&bytes).ok()?.kind())
        };
        let kinds: Vec<_> = (0..n_sampled).into_par_iter().filter_map(kind_of).collect();
        let n_even = kinds.iter().filter(|&&it| it == ImageKind::Objects).count();
        let kind = match 2 * n_even >= kinds.len() {
            true => ImageKind::Objects,
            false => ImageKind::Photos,
        };
        let note = format!(
            "the images are taken as {}: an even background was found in {n_even} of a sample of {}",
            kind.name(),
            kinds.len()
        );
        (ExtractorId::for_kind(set, kind), Some(note))
    }
}

impl Objects {
    /// How to measure the images, where no earlier work has a say. The report notes what was chosen.
    pub fn choose_extractor(&mut self, options: &DataOptions) -> ExtractorId {
        let set = options.features.unwrap_or(options.default_features);
        let (extractor, note) = match (options.image_kind, &self.images) {
            (Some(kind), _) => (ExtractorId::for_kind(set, kind), None),
            (None, Some(images)) => images.explained_extractor(set),
            (None, None) => (ExtractorId::new(set), None),
        };
        self.table.report.notes.extend(note);
        extractor
    }
}

impl DataOptions {
    /// Fails if these ask for other features than those of earlier work, which `known` measured.
    pub fn check_agrees_with(&self, known: &ExtractorId) -> Result<()> {
        if let Some(asked) = self.features.filter(|&asked| asked != known.set()) {
            let known = known.set();
            return Err(Error::OtherFeatures { asked, known });
        }
        match self.image_kind.zip(known.kind()) {
            Some((asked, known)) if asked != known => Err(Error::OtherImageKind { asked, known }),
            _ => Ok(()),
        }
    }
}
