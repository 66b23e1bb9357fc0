//! Weighing the features by their relevance, and finding out whether that predicts better.

use al_loop::Relevance;
use ndarray::{ArrayView2, Axis};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use svm_prob::{SvmParams, Tuned, stratified_folds};

use crate::Result;

/// `base` with the feature weights that these rows suggest.
pub(crate) fn weighted(
    base: &SvmParams,
    features: ArrayView2<f32>,
    labels: &[usize],
    rng: &mut impl Rng,
) -> Result<SvmParams> {
    Ok(SvmParams {
        feature_weights: Relevance::fit(features, labels, features, rng)?.feature_weights,
        ..base.clone()
    })
}

/// What the settings of `plain` predict for its rows on weighted features; `None` if a fold would
/// have only one class to learn from.
///
/// Each fold learns its own weights: any that had seen its labels would flatter the accuracy.
pub(crate) fn cross_validate_weighted(
    plain: &Tuned,
    n_folds: usize,
    features: ArrayView2<f32>,
    labels: &[usize],
    rng: &mut impl Rng,
) -> Result<Option<Tuned>> {
    let features = features.select(Axis(0), &plain.rows);
    let truth: Vec<_> = plain.rows.iter().map(|&row| labels[row]).collect();
    let folds = stratified_folds(&truth, n_folds, rng);
    let seed = rng.random();
    let predict_fold = |fold: usize| -> Result<Option<Vec<(usize, usize)>>> {
        let (held_out, kept): (Vec<_>, Vec<_>) =
            (0..folds.len()).partition(|&at| folds[at] == fold);
        let classes: Vec<_> = kept.iter().map(|&at| truth[at]).collect();
        if classes.iter().all(|&class| class == classes[0]) {
            return Ok(None);
        }
        let [test, train] = [&held_out, &kept].map(|part| features.select(Axis(0), part));
        let mut params = weighted(
            &plain.params,
            train.view(),
            &classes,
            &mut ChaCha8Rng::seed_from_u64(seed),
        )?;
        params.cache_bytes /= n_folds;
        let predictions = params.fit(train.view(), &classes)?.predict(test.view())?;
        Ok(Some(held_out.into_iter().zip(predictions).collect()))
    };
    let by_fold: Result<Option<Vec<_>>> = (0..n_folds).into_par_iter().map(predict_fold).collect();
    Ok(by_fold?.map(|by_fold| {
        let (mut weighed, mut n_right) = (plain.clone(), 0);
        for (at, class) in by_fold.into_iter().flatten() {
            weighed.predictions[at] = class;
            n_right += usize::from(class == truth[at]);
        }
        weighed.accuracy = n_right as f64 / truth.len() as f64;
        weighed
    }))
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use svm_prob::Tuner;

    use super::*;

    fn tuned(shape: (usize, usize), class: impl Fn(usize, &[f32]) -> bool) -> [Tuned; 2] {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let features = Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0));
        let rows = features.outer_iter().enumerate();
        let labels: Vec<_> = rows
            .map(|(row, x)| usize::from(class(row, x.as_slice().unwrap())))
            .collect();
        let plain = Tuner::default()
            .run(features.view(), &labels, &mut rng)
            .unwrap();
        let weighed = cross_validate_weighted(&plain, 5, features.view(), &labels, &mut rng);
        [plain, weighed.unwrap().unwrap()]
    }

    #[test]
    fn useless_columns_are_weighed_down() {
        let [plain, weighed] = tuned((300, 20), |_, x| x[0].hypot(x[1]) < 0.8);
        assert!(weighed.accuracy > plain.accuracy + 0.1);
    }

    #[test]
    fn weights_fitted_to_noise_do_not_flatter_the_accuracy() {
        let [_, weighed] = tuned((100, 300), |row, _| row % 2 == 0);
        // Three standard errors above a coin.
        assert!(weighed.accuracy < 0.65, "{}", weighed.accuracy);
    }
}
