//! Weighing the features by their relevance, where that predicts better.

use al_loop::Relevance;
use ndarray::{ArrayView2, Axis};
use rand::Rng;
use svm_prob::{SvmParams, Tuned, Tuner, stratified_folds};

use crate::Result;

/// What `tuner` finds on weighted features if those beat `plain`, its result without; else `plain`.
pub(crate) fn weigh_if_better(
    tuner: &Tuner,
    plain: Tuned,
    features: ArrayView2<f32>,
    labels: &[usize],
    rng: &mut impl Rng,
) -> Result<Tuned> {
    let weighted =
        |base: &SvmParams, features: ArrayView2<f32>, labels: &[usize], rng: &mut _| -> Result<_> {
            let feature_weights = Relevance::fit(features, labels, features, rng)?.feature_weights;
            Ok(SvmParams {
                feature_weights,
                ..base.clone()
            })
        };
    let classes_of = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| labels[row]));

    // Each fold learns its own weights: any that had seen its labels would flatter the accuracy.
    let truth = classes_of(&plain.rows);
    let folds = stratified_folds(&truth, tuner.n_folds, rng);
    let mut predictions = plain.predictions.clone();
    for fold in 0..tuner.n_folds {
        let (held_out, kept): (Vec<_>, Vec<_>) =
            (0..folds.len()).partition(|&at| folds[at] == fold);
        let [test, train] =
            [&held_out, &kept].map(|part| Vec::from_iter(part.iter().map(|&at| plain.rows[at])));
        let classes = classes_of(&train);
        if classes.iter().all(|&class| class == classes[0]) {
            return Ok(plain);
        }
        let [test, train] = [test, train].map(|rows| features.select(Axis(0), &rows));
        let model =
            weighted(&plain.params, train.view(), &classes, rng)?.fit(train.view(), &classes)?;
        for (at, class) in held_out.into_iter().zip(model.predict(test.view())?) {
            predictions[at] = class;
        }
    }
    let n_right = predictions
        .iter()
        .zip(&truth)
        .filter(|(found, class)| found == class)
        .count();
    let accuracy = n_right as f64 / truth.len() as f64;
    if accuracy <= plain.accuracy {
        return Ok(plain);
    }

    let base = weighted(&tuner.base, features, labels, rng)?;
    let params = Tuner {
        base,
        ..tuner.clone()
    }
    .run(features, labels, rng)?
    .params;
    Ok(Tuned {
        params,
        rows: plain.rows,
        predictions,
        accuracy,
    })
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn tuned(shape: (usize, usize), class: impl Fn(usize, &[f32]) -> bool) -> [Tuned; 2] {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let features = Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0));
        let rows = features.outer_iter().enumerate();
        let labels: Vec<_> = rows
            .map(|(row, x)| usize::from(class(row, x.as_slice().unwrap())))
            .collect();
        let tuner = Tuner::default();
        let plain = tuner.run(features.view(), &labels, &mut rng).unwrap();
        [
            plain.clone(),
            weigh_if_better(&tuner, plain, features.view(), &labels, &mut rng).unwrap(),
        ]
    }

    #[test]
    fn useless_columns_are_weighed_down() {
        let [plain, weighed] = tuned((300, 20), |_, x| x[0].hypot(x[1]) < 0.8);
        assert!(weighed.accuracy > plain.accuracy + 0.1);
        assert_eq!(weighed.params.feature_weights.len(), 20);
    }

    #[test]
    fn weights_fitted_to_noise_do_not_flatter_the_accuracy() {
        let [_, weighed] = tuned((100, 300), |row, _| row % 2 == 0);
        // Three standard errors above a coin.
        assert!(weighed.accuracy < 0.65, "{}", weighed.accuracy);
    }
}
