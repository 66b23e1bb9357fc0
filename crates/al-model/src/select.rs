//! Clustering a data set, and choosing its first rows to label.

use al_loop::{Labels, Pool};
use fcm::{FcmParams, Partition};
use ndarray::Array2;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::{Dataset, Initial, Result, Scale};

/// How to choose rows from their features alone.
#[derive(Clone, Debug)]
pub struct SelectOptions {
    /// The method.
    pub method: Initial,
    /// The number of clusters, for a method that has them; see [`Initial::selector`].
    pub n_clusters: Option<usize>,
    /// How the features are scaled first.
    pub scale: Scale,
}

/// Chosen rows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Selection {
    /// Distinct rows, from 0, the most valuable first.
    pub rows: Vec<usize>,
    /// The clustering that they were taken from, if the method has one.
    pub partition: Option<Partition>,
}

impl Dataset {
    /// Chooses `size` rows to label, or all if there are no more. Labels play no part.
    pub fn select(&self, size: usize, options: &SelectOptions, seed: u64) -> Result<Selection> {
        let n_rows = self.table.ids.len();
        let size = size.min(n_rows);
        let (rows, partition) = match options.method.clustering(size, options.n_clusters) {
            _ if size == 0 => (Vec::new(), None),
            Some(mut selector) => {
                selector.params.n_clusters = selector.params.n_clusters.min(n_rows);
                let partition = self.cluster(&selector.params, options.scale, seed)?;
                (selector.rule.select(&partition, size), Some(partition))
            }
            None => {
                let (features, labels) = (self.scaled(options.scale), Labels::unlabelled(n_rows));
                let pool = Pool::new(features.view(), &labels, &[])?;
                let selector = options.method.selector(size, options.n_clusters);
                let rows = selector.select(&pool, size, &mut ChaCha8Rng::seed_from_u64(seed))?;
                (rows.into_iter().map(|row| row.0).collect(), None)
            }
        };
        Ok(Selection { rows, partition })
    }

    /// Fuzzy c-means on the scaled features.
    pub fn cluster(&self, params: &FcmParams, scale: Scale, seed: u64) -> Result<Partition> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Ok(params.fit(self.scaled(scale).view(), &mut rng)?)
    }

    fn scaled(&self, scale: Scale) -> Array2<f32> {
        let mut features = self.table.features.clone();
        scale.apply(&mut features);
        features
    }
}
