//! The sets of features, and their extraction from one image or many.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::row::Row;
use crate::segment::Object;
use crate::{Error, Image, shape, sipper};

/// Which features to measure. It is parsed, shown and stored as its lower-case name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureSet {
    /// The 17 features of Luo et al. (2004), named after their camera.
    Sipper,
    /// Moments, granulometry, contour, grey levels, texture and colour.
    #[default]
    Shape,
}

/// The outcome for a stretch of files, from [`FeatureSet::batches`].
#[derive(Debug)]
pub struct Batch<'a, P> {
    /// The files that could be read, in order.
    pub files: Vec<&'a P>,
    /// Their features, `(files, features)`.
    pub features: Array2<f32>,
    /// An error naming each file that could not.
    pub broken: Vec<Error>,
}

impl FeatureSet {
    /// Every set, for a program's list of choices.
    pub const ALL: &[Self] = &[Self::Sipper, Self::Shape];

    /// The set's own name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sipper => "sipper",
            Self::Shape => "shape",
        }
    }

    /// The features' names, in column order.
    pub fn names(self) -> Vec<String> {
        self.measure(&Object::speck(), Row::named())
            .names
            .expect("the row keeps names")
    }

    /// The features of one image. They are always finite.
    pub fn extract(self, image: &Image) -> Vec<f32> {
        self.measure(&Object::find(image), Row::default()).values
    }

    /// The features of image files, `(files, features)`, measured in parallel.
    ///
    /// `progress` is called once for each file, from any thread. The error names the first file
    /// that is broken.
    pub fn extract_files<P: AsRef<Path> + Sync>(
        self,
        files: &[P],
        progress: impl Fn() + Sync,
    ) -> Result<Array2<f32>, Error> {
        self.extract_with(files, |file| Image::open(file).inspect(|_| progress()))
    }

    /// The features of the images that `load` makes of `items`, `(items, features)`, measured in
    /// parallel. The error is that of the first item to fail, whatever the number of threads.
    pub fn extract_with<T: Sync, E: Send>(
        self,
        items: &[T],
        load: impl Fn(&T) -> Result<Image, E> + Sync,
    ) -> Result<Array2<f32>, E> {
        let n_features = self.names().len();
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
    pub fn batches<P: AsRef<Path> + Sync>(
        self,
        files: &[P],
        batch_size: usize,
        progress: impl Fn() + Sync,
    ) -> impl Iterator<Item = Batch<'_, P>> {
        let n_features = self.names().len();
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

    fn measure(self, object: &Object, mut row: Row) -> Row {
        match self {
            Self::Sipper => sipper::measure(object, &mut row),
            Self::Shape => shape::measure(object, &mut row),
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
