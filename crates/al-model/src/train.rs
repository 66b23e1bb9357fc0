//! Scaling, tuning, cross-validating and fitting.

use al_data::Schema;
use al_image::FeatureSet;
use mlp::MlpParams;
use ndarray::{Array2, ArrayView2, Axis};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use svm_prob::stratified_folds;

use crate::weighing::weigh_if_better;
use crate::{
    Classifier, Confusion, Error, LearnerKind, Model, ModelOptions, Observer, Progress, Result,
};

const N_FOLDS: usize = 5;

/// A network's cross-validation stops taking further folds once this many rows have been held
/// out, which puts its accuracy within about 0.01.
const ENOUGH_HELD_OUT: usize = 8000;

/// Labelled rows, from [`Dataset::into_examples`](crate::Dataset::into_examples) or
/// [`Dataset::examples`](crate::Dataset::examples).
#[derive(Clone, Debug)]
pub struct Examples {
    pub(crate) features: Array2<f32>,
    pub(crate) labels: Vec<usize>,
    pub(crate) classes: Vec<String>,
    pub(crate) schema: Schema,
    pub(crate) feature_set: Option<FeatureSet>,
}

/// What training gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model, fitted on all the examples.
    pub model: Model,
    /// The number of examples.
    pub n_rows: usize,
    /// Cross-validated predictions, of a sample if there are many rows. An SVM whose settings were
    /// all given is fitted once, and has none.
    pub validation: Option<Confusion>,
}

impl ModelOptions {
    /// Trains a model on `examples`, searching for the settings that are not given.
    pub fn train(&self, examples: Examples, seed: u64, observer: Observer) -> Result<Trained> {
        self.check()?;
        let Examples {
            mut features,
            labels,
            classes,
            schema,
            feature_set,
        } = examples;
        if classes.len() < 2 {
            return Err(Error::Mismatch(
                "a model needs labels of at least two classes".into(),
            ));
        }
        let scaler = self.scale.apply(&mut features);
        let task = Task {
            features: features.view(),
            labels: &labels,
            n_classes: classes.len(),
            seed,
            observer,
        };
        let (classifier, validation) = match self.learner {
            LearnerKind::Svm => task.svm(self)?,
            LearnerKind::Mlp => task.mlp()?,
        };
        Ok(Trained {
            model: Model::new(schema, feature_set, scaler, classes, classifier)?,
            n_rows: labels.len(),
            validation,
        })
    }
}

/// Scaled examples.
struct Task<'a> {
    features: ArrayView2<'a, f32>,
    labels: &'a [usize],
    n_classes: usize,
    seed: u64,
    observer: Observer<'a>,
}

impl Task<'_> {
    fn svm(&self, options: &ModelOptions) -> Result<(Classifier, Option<Confusion>)> {
        let n_features = self.features.ncols();
        let (params, validation) = match options.tuner(n_features) {
            None => (options.svm_params(n_features), None),
            Some(tuner) => {
                (self.observer)(Progress::Tuning);
                let mut rng = self.rng(0);
                let mut tuned = tuner.run(self.features, self.labels, &mut rng)?;
                if options.weighs_features() {
                    tuned = weigh_if_better(&tuner, tuned, self.features, self.labels, &mut rng)?;
                }
                let pairs = tuned.rows.into_iter().zip(tuned.predictions);
                (tuned.params, Some(self.confusion(pairs)))
            }
        };
        (self.observer)(Progress::Fitting);
        let svm = params.fit(self.features, self.labels)?;
        Ok((Classifier::Svm(svm.into()), validation))
    }

    fn mlp(&self) -> Result<(Classifier, Option<Confusion>)> {
        (self.observer)(Progress::Tuning);
        let n_rows = self.labels.len();
        let fit = |features: ArrayView2<f32>, labels: &[usize], stream| {
            MlpParams::default().fit(features, labels, self.n_classes, &mut self.rng(stream))
        };
        let folds = stratified_folds(self.labels, N_FOLDS, &mut self.rng(0));
        let predict_fold = |fold: usize| -> Result<Vec<_>> {
            let (held_out, kept): (Vec<_>, Vec<_>) = (0..n_rows).partition(|&at| folds[at] == fold);
            let labels: Vec<_> = kept.iter().map(|&row| self.labels[row]).collect();
            let rows = |rows| self.features.select(Axis(0), rows);
            let network = fit(rows(&kept).view(), &labels, 2 + fold)?;
            let predictions = network.predict(rows(&held_out).view())?;
            Ok(held_out.iter().copied().zip(predictions).collect())
        };
        let n_folds = (N_FOLDS * ENOUGH_HELD_OUT).div_ceil(n_rows);
        let pairs = (0..n_folds.min(N_FOLDS).min(n_rows)).into_par_iter();
        let pairs: Vec<_> = pairs.map(predict_fold).collect::<Result<_>>()?;

        (self.observer)(Progress::Fitting);
        let network = fit(self.features, self.labels, 1)?;
        let validation = self.confusion(pairs.into_iter().flatten());
        Ok((Classifier::Mlp(network.into()), Some(validation)))
    }

    fn confusion(&self, predicted: impl Iterator<Item = (usize, usize)>) -> Confusion {
        let pairs = predicted.map(|(row, class)| (self.labels[row], class));
        Confusion::new(self.n_classes, pairs)
    }

    fn rng(&self, stream: usize) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stream as u64);
        rng
    }
}
