//! The benchmark's data sets, scaled and shuffled.

use std::fmt::Write;

use al_data::Scaling;
use ndarray::{Array2, ArrayView2, Axis, s};
use ndarray_rand::rand_distr::StandardNormal;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use svm_prob::{Kernel, SvmParams};

use crate::datasets::{self, Dataset};

/// The cases, by their names in `datasets/manifest.toml`.
pub const NAMES: [&str; 9] = [
    "plankton",
    "letter",
    "satimage",
    "shuttle",
    "dna",
    "magic",
    "fashion_mnist_10k",
    "covertype_15k",
    "a9a",
];

/// Rows in random order, with their classes.
#[derive(Clone)]
pub struct Case {
    pub name: &'static str,
    pub features: Array2<f32>,
    pub classes: Vec<usize>,
}

impl Case {
    /// The data set `name`, z-scored, or why it is not at hand. a9a is all 0 and 1, and stays so.
    pub fn load(name: &'static str) -> anyhow::Result<Result<Self, datasets::Missing>> {
        let data = match datasets::locate(name) {
            Ok(path) => Dataset::load(name, &path)?,
            Err(missing) => return Ok(Err(missing)),
        };
        let scaling = if name == "a9a" {
            Scaling::None
        } else {
            Scaling::Standard
        };
        let mut order: Vec<usize> = (0..data.classes.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        let features = scaling
            .fit(data.features.view())
            .transform(data.features.view())?;
        Ok(Ok(Self {
            name,
            features: features.select(Axis(0), &order),
            classes: order.iter().map(|&row| data.classes[row].0).collect(),
        }))
    }

    /// Classes of unit variance, whose means have a standard deviation of `spread` in each feature.
    pub fn gaussians(
        name: &'static str,
        n_rows: usize,
        n_features: usize,
        n_classes: usize,
        spread: f32,
    ) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut normal = || rng.sample::<f32, _>(StandardNormal);
        let means = Array2::from_shape_simple_fn((n_classes, n_features), || spread * normal());
        let features = Array2::from_shape_fn((n_rows, n_features), |(row, feature)| {
            means[[row % n_classes, feature]] + normal()
        });
        Self {
            name,
            features,
            classes: (0..n_rows).map(|row| row % n_classes).collect(),
        }
    }

    /// The first `n_rows` rows, or all if there are fewer.
    pub fn head(&self, n_rows: usize) -> Self {
        let n_rows = n_rows.min(self.n_rows());
        Self {
            name: self.name,
            features: self.features.slice(s![..n_rows, ..]).to_owned(),
            classes: self.classes[..n_rows].to_vec(),
        }
    }

    pub fn n_rows(&self) -> usize {
        self.classes.len()
    }

    pub fn n_classes(&self) -> usize {
        self.classes.iter().max().map_or(0, |last| last + 1)
    }

    /// The four fifths to fit.
    pub fn train(&self) -> (ArrayView2<'_, f32>, &[usize]) {
        let end = self.n_rows() * 4 / 5;
        (self.features.slice(s![..end, ..]), &self.classes[..end])
    }

    /// The fifth to predict.
    pub fn test(&self) -> (ArrayView2<'_, f32>, &[usize]) {
        let start = self.train().1.len();
        (self.features.slice(s![start.., ..]), &self.classes[start..])
    }

    pub fn gamma(&self) -> f64 {
        1.0 / self.features.ncols() as f64
    }

    /// A table with a header, whose last column is `label`.
    pub fn to_csv(&self) -> anyhow::Result<String> {
        let mut text: String = (0..self.features.ncols())
            .map(|feature| format!("x{feature},"))
            .collect();
        text += "label\n";
        for (row, class) in self.features.rows().into_iter().zip(&self.classes) {
            row.iter()
                .try_for_each(|value| write!(text, "{value:.6},"))?;
            writeln!(text, "{class}")?;
        }
        Ok(text)
    }

    /// The settings that the peers get too.
    pub fn params(&self, c: f64) -> SvmParams {
        SvmParams {
            kernel: Kernel::Rbf {
                gamma: self.gamma(),
            },
            c,
            cache_bytes: 1000 << 20,
            ..SvmParams::default()
        }
    }
}

/// The share of `predictions` that equal `classes`.
pub fn accuracy(predictions: &[usize], classes: &[usize]) -> f64 {
    predictions
        .iter()
        .zip(classes)
        .filter(|(a, b)| a == b)
        .count() as f64
        / classes.len() as f64
}
