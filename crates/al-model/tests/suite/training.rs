use std::sync::Mutex;

use al_model::{Gamma, ModelOptions, Progress, Scale};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use svm_prob::{Kernel, SvmParams};

use crate::{open, train, write_table};

#[test]
fn given_settings_without_scaling_are_one_plain_fit() {
    let folder = tempfile::tempdir().unwrap();
    let mut data = open(&write_table(folder.path()));
    let labels = data.table.retain_labelled().unwrap();
    let features = data.table.features.clone();
    let options = ModelOptions {
        scale: Scale::None,
        c: Some(2.0),
        gamma: Some(Gamma::Value(0.01)),
        a: Some(5.0),
        ..ModelOptions::default()
    };
    let trained = options.train(data, 0, &|_| ()).unwrap();
    assert!(trained.validation.is_none());

    let params = SvmParams {
        kernel: Kernel::Rbf { gamma: 0.01 },
        c: 2.0,
        slope: 5.0,
        ..SvmParams::default()
    };
    let plain = params.fit(features.view(), &labels).unwrap();
    assert_eq!(
        plain.probabilities(features.view()).unwrap(),
        trained.model.probabilities(features).unwrap()
    );
}

#[test]
fn a_setting_that_is_given_is_kept_while_the_others_are_searched_for() {
    let folder = tempfile::tempdir().unwrap();
    let options = ModelOptions {
        c: Some(0.7),
        ..ModelOptions::default()
    };
    let model = train(&open(&write_table(folder.path())), &options);
    assert_eq!(model.classifier().fitted().svm().unwrap().c(), 0.7);
}

#[test]
fn useless_columns_are_weighed_down_in_steps_that_reach_their_end() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut text = String::from_iter((0..20).map(|column| format!("m{column},"))) + "label\n";
    for _ in 0..300 {
        let row: [f32; 20] = std::array::from_fn(|_| rng.random_range(-1.0..1.0));
        text.extend(row.map(|value| format!("{value},")));
        text += ["far\n", "near\n"][usize::from(row[0].hypot(row[1]) < 0.8)];
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    std::fs::write(&path, text).unwrap();

    let heard = Mutex::new(Vec::new());
    let observer = |progress| heard.lock().unwrap().push(progress);
    let trained = ModelOptions::default().train(open(&path), 0, &observer);
    // Without weights, the 18 columns of noise hold it near 0.7.
    assert!(trained.unwrap().validation.unwrap().accuracy() > 0.85);
    let steps = [0, 1, 2, 3].map(|done| Progress::Tuning { done, total: 4 });
    let shares = [0.0, 1.0].map(|share| Progress::Fitting { share });
    assert_eq!(heard.into_inner().unwrap(), [&steps[..], &shares].concat());
}
