//! Our fits against LIBSVM's, which `libsvm.py` stored.

use ndarray::Array2;
use serde::Deserialize;
use svm_prob::{Coupling, Kernel, SvmParams};

#[derive(Deserialize)]
struct DataSet {
    c: f64,
    slope: f64,
    features: Vec<f32>,
    classes: Vec<usize>,
    fits: Vec<Fit>,
}

#[derive(Deserialize)]
struct Fit {
    kernel: Kernel,
    class_weights: Vec<f64>,
    objective: f64,
    n_support_vectors: usize,
    /// Eqs. 6-8 applied to LIBSVM's decision values, for the first rows.
    probabilities: Vec<f32>,
}

#[test]
fn every_kernel_with_and_without_class_weights_agrees_with_libsvm() {
    let sets: [DataSet; 2] = serde_json::from_str(include_str!("libsvm.json")).unwrap();
    for DataSet {
        c,
        slope,
        features,
        classes,
        fits,
    } in sets
    {
        let features = Array2::from_shape_vec((classes.len(), 13), features).unwrap();
        for fit in fits {
            let params = SvmParams {
                kernel: fit.kernel,
                c,
                slope,
                coupling: Coupling::Product,
                class_weights: fit.class_weights,
                ..SvmParams::default()
            };
            let model = params.fit(features.view(), &classes).unwrap();
            // LIBSVM solved to 1e-6 and we to 1e-3; the objective is flat at its optimum.
            assert!(
                (model.dual_objective() / fit.objective - 1.0).abs() < 1e-5,
                "{params:?}"
            );
            assert!(
                model.n_support_vectors().abs_diff(fit.n_support_vectors) <= 1,
                "{params:?}"
            );
            for (ours, theirs) in model
                .probabilities(features.view())
                .unwrap()
                .iter()
                .zip(fit.probabilities)
            {
                // Decision values differ by a few tolerances, and the sigmoid's slope is near 1.
                assert!(
                    (ours - theirs).abs() < 3e-3,
                    "{ours} and {theirs} with {params:?}"
                );
            }
        }
    }
}
