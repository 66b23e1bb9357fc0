//! Extracting a set of features from one image or many.

use std::path::Path;

use ndarray::Array2;
use rayon::prelude::*;

#[cfg(feature = "embedding")]
use crate::embedding::{Embedder, EmbeddingFolders};
use crate::row::Row;
use crate::segment::Object;
use crate::{Error, FeatureSet, Image};

/// A [`FeatureSet`] with all that it needs at hand, ready to measure images.
pub struct Extractor {
    set: FeatureSet,
    #[cfg(feature = "embedding")]
    embedder: Option<Embedder>,
}

/// The outcome for a stretch of files, from [`Extractor::batches`].
#[derive(Debug)]
pub struct Batch<'a, P> {
    /// The files that could be read, in order.
    pub files: Vec<&'a P>,
    /// Their features, `(files, features)`.
    pub features: Array2<f32>,
    /// An error naming each file that could not.
    pub broken: Vec<Error>,
}

impl Extractor {
    /// Gets ready to extract `set`. Only [`FeatureSet::Full`] can fail, for want of its network.
    ///
    /// That set is extracted with the folders that the environment names. The first use downloads
    /// 88 MB, with a progress bar if standard error is a terminal.
    pub fn new(set: FeatureSet) -> Result<Self, Error> {
        match set {
            #[cfg(feature = "embedding")]
            FeatureSet::Full => Self::full(&EmbeddingFolders::from_env()),
            #[cfg(not(feature = "embedding"))]
            FeatureSet::Full => Err(Error::NoEmbedding),
            FeatureSet::Sipper | FeatureSet::Shape => Ok(Self {
                set,
                #[cfg(feature = "embedding")]
                embedder: None,
            }),
        }
    }

    /// Gets ready to extract [`FeatureSet::Full`], with folders of the caller's choosing.
    #[cfg(feature = "embedding")]
    pub fn full(folders: &EmbeddingFolders) -> Result<Self, Error> {
        Ok(Self {
            set: FeatureSet::Full,
            embedder: Some(Embedder::new(folders)?),
        })
    }

    /// The features of one image, in the order of [`FeatureSet::names`]. They are always finite.
    pub fn extract(&self, image: &Image) -> Vec<f32> {
        let measured = self
            .set
            .measure(&Object::find(image), Row::default())
            .values;
        #[cfg(feature = "embedding")]
        if let Some(embedder) = &self.embedder {
            return [measured, embedder.embed(image)].concat();
        }
        measured
    }

    /// The features of image files, `(files, features)`, measured in parallel.
    ///
    /// `progress` is called once for each file, from any thread. The error names the first file
    /// that is broken.
    pub fn extract_files<P: AsRef<Path> + Sync>(
        &self,
        files: &[P],
        progress: impl Fn() + Sync,
    ) -> Result<Array2<f32>, Error> {
        self.extract_with(files, |file| Image::open(file).inspect(|_| progress()))
    }

    /// The features of the images that `load` makes of `items`, `(items, features)`, measured in
    /// parallel. The error is that of the first item to fail, whatever the number of threads.
    pub fn extract_with<T: Sync, E: Send>(
        &self,
        items: &[T],
        load: impl Fn(&T) -> Result<Image, E> + Sync,
    ) -> Result<Array2<f32>, E> {
        let n_features = self.set.names().len();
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

    /// Measures `batch_size` files at a time, in parallel and only when asked, so that memory does
    /// not grow with their number. A broken file is reported in its batch and stops nothing.
    ///
    /// `progress` is called once for each file, from any thread.
    pub fn batches<'a, P: AsRef<Path> + Sync>(
        &self,
        files: &'a [P],
        batch_size: usize,
        progress: impl Fn() + Sync,
    ) -> impl Iterator<Item = Batch<'a, P>> {
        let n_features = self.set.names().len();
        files.chunks(batch_size.max(1)).map(move |chunk| {
            let rows = chunk
                .par_iter()
                .map(|file| Image::open(file).map(|image| self.extract(&image)));
            let rows: Vec<_> = rows.inspect(|_| progress()).collect();
            let features = Array2::zeros((0, n_features));
            let mut batch = Batch {
                files: Vec::new(),
                features,
                broken: Vec::new(),
            };
            for (file, row) in chunk.iter().zip(rows) {
                match row {
                    Ok(row) => {
                        batch.files.push(file);
                        batch
                            .features
                            .push_row((&row).into())
                            .expect("rows are equally long");
                    }
                    Err(error) => batch.broken.push(error),
                }
            }
            batch
        })
    }
}
