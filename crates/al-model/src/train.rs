//! Scaling, tuning, cross-validating and fitting.

use std::sync::atomic::{AtomicUsize, Ordering};

use al_data::Table;
use mlp::MlpParams;
use ndarray::{ArrayView2, Axis};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use svm_prob::{Tuned, Tuner, stratified_folds};

use crate::weighing::{cross_validate_weighted, weighted};
use crate::{
    Classifier, Confusion, Dataset, LearnerKind, Model, ModelOptions, Observer, Progress, Result,
};

const N_FOLDS: usize = 5;

/// A network's cross-validation stops taking further folds once this many rows have been held
/// out, which puts its accuracy within about 0.01.
const ENOUGH_HELD_OUT: usize = 8000;

/// What training gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model, fitted on all the labelled rows.
    pub model: Model,
    /// The number of those.
    pub n_rows: usize,
    /// Cross-validated predictions, of a sample if there are many rows. An SVM whose settings were
    /// all given is fitted once, and has none.
    pub validation: Option<Confusion>,
}

impl ModelOptions {
    /// Trains a model on the labelled rows of `data`, searching for the settings that are not
    /// given. It takes the data so as to scale them without a copy.
    pub fn train(&self, mut data: Dataset, seed: u64, observer: Observer) -> Result<Trained> {
        self.check()?;
        let labels = data.retain_labelled()?;
        let Table {
            mut features,
            classes,
            schema,
            ..
        } = data.table;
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
            model: Model::new(schema, data.feature_set, scaler, classes, classifier)?,
            n_rows: labels.len(),
            validation,
        })
    }
}

/// Scaled rows and their classes.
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
                let tuned = self.tune(tuner, options)?;
                let pairs = tuned.rows.into_iter().zip(tuned.predictions);
                (tuned.params, Some(self.confusion(pairs)))
            }
        };
        let report = |share| (self.observer)(Progress::Fitting { share });
        report(0.0);
        let svm = params.fit_with_progress(self.features, self.labels, report)?;
        Ok((Classifier::Svm(svm.into()), validation))
    }

    /// Searches, and then again on features weighed by their relevance if those predict better.
    fn tune(&self, mut tuner: Tuner, options: &ModelOptions) -> Result<Tuned> {
        let (features, labels, rng) = (self.features, self.labels, &mut self.rng(0));
        let total = if options.weighs_features() { 3 } else { 1 };
        let report = |done| (self.observer)(Progress::Tuning { done, total });
        report(0);
        let plain = tuner.run(features, labels, rng)?;
        if !options.weighs_features() {
            return Ok(plain);
        }
        report(1);
        let weighed = cross_validate_weighted(&plain, tuner.n_folds, features, labels, rng)?;
        let Some(mut weighed) = weighed.filter(|weighed| weighed.accuracy > plain.accuracy) else {
            return Ok(plain);
        };
        report(2);
        tuner.base = weighted(&tuner.base, features, labels, rng)?;
        weighed.params = tuner.run(features, labels, rng)?.params;
        Ok(weighed)
    }

    fn mlp(&self) -> Result<(Classifier, Option<Confusion>)> {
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
        let n_enough = (N_FOLDS * ENOUGH_HELD_OUT).div_ceil(n_rows);
        let (done, total) = (AtomicUsize::new(0), n_enough.min(N_FOLDS).min(n_rows));
        let report = |done| (self.observer)(Progress::Tuning { done, total });
        report(0);
        let pairs: Vec<_> = (0..total)
            .into_par_iter()
            .map(predict_fold)
            .inspect(|_| report(done.fetch_add(1, Ordering::Relaxed) + 1))
            .collect::<Result<_>>()?;

        (self.observer)(Progress::Fitting { share: 0.0 });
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
