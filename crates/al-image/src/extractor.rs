//! Extracting a set of features from one image or many.

use std::borrow::Cow;

use al_embed::Download;
#[cfg(feature = "embedding")]
use al_embed::Embedder;
use ndarray::Array2;
use rayon::prelude::*;

use crate::identity::Preparation;
use crate::row::Row;
use crate::segment::Object;
use crate::{Error, ExtractorId, FeatureSet, Image};

/// A [`FeatureSet`] with all that it needs at hand, ready to measure images.
pub struct Extractor {
    id: ExtractorId,
    #[cfg(feature = "embedding")]
    embedder: Option<Embedder>,
}

impl Extractor {
    /// Gets ready to extract `set`. Only a set with an embedding can fail, for want of its network.
    ///
    /// The first use of such a set downloads 88 MB, unless `AL_DINOV2_DIR` names a folder with them.
    pub fn new(set: FeatureSet) -> Result<Self, Error> {
        Self::with_progress(set, |_| ())
    }

    /// Like [`new`](Self::new), and calls `progress` again and again while a download lasts.
    pub fn with_progress(set: FeatureSet, progress: impl Fn(Download)) -> Result<Self, Error> {
        Self::with_id(ExtractorId::new(set), progress)
    }

    /// Gets ready to measure as `id` says, which may be as an earlier release did.
    #[cfg_attr(not(feature = "embedding"), expect(unused_variables))]
    pub fn with_id(id: ExtractorId, progress: impl Fn(Download)) -> Result<Self, Error> {
        id.check_network()?;
        if id.network().is_some() && cfg!(not(feature = "embedding")) {
            return Err(Error::NoEmbedding);
        }
        Ok(Self {
            #[cfg(feature = "embedding")]
            embedder: (id.network().map(|it| Embedder::new(it, progress))).transpose()?,
            id,
        })
    }

    /// The features of one image, in the order of [`ExtractorId::names`]. They are always finite.
    pub fn extract(&self, image: &Image) -> Vec<f32> {
        let image = &*match self.id.preparation() {
            Preparation::V1 => Cow::Borrowed(image),
            Preparation::V2 => image.without_annotations(),
        };
        let measured = self
            .id
            .set()
            .measure(&Object::find(image), Row::default())
            .values;
        #[cfg(feature = "embedding")]
        if let Some(embedder) = &self.embedder {
            return [measured, embedder.embed(image.pixels())].concat();
        }
        measured
    }

    /// The features of the images that `load` makes of `items`, `(items, features)`, measured in
    /// parallel. The error is that of the first item to fail, whatever the number of threads.
    pub fn extract_all<'a, T: Sync, E: Send>(
        &self,
        items: &'a [T],
        load: impl Fn(&'a T) -> Result<Image, E> + Sync,
    ) -> Result<Array2<f32>, E> {
        let n_features = self.id.names().len();
        let mut features = Array2::zeros((items.len(), n_features));
        let rows = features.as_slice_mut().expect("a new array is contiguous");
        let failure = rows
            .par_chunks_mut(n_features)
            .zip(items)
            .find_map_first(|(row, item)| {
                load(item)
                    .map(|image| row.copy_from_slice(&self.extract(&image)))
                    .err()
            });
        failure.map_or(Ok(features), Err)
    }
}
