use al_model::{Classifier, ModelOptions, Scale};
use svm_prob::{Kernel, SvmParams};

use crate::{open, train, write_table};

#[test]
fn given_settings_without_scaling_are_one_plain_fit() {
    let folder = tempfile::tempdir().unwrap();
    let mut data = open(&write_table(folder.path()));
    let labels = data.retain_labelled().unwrap();
    let features = data.table.features.clone();
    let options = ModelOptions {
        scale: Scale::None,
        c: Some(2.0),
        gamma: Some(0.01),
        a: Some(5.0),
        ..ModelOptions::default()
    };
    let examples = data.into_examples().unwrap();
    let trained = options.train(examples, 0, &|_| ()).unwrap();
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
    assert!(matches!(model.classifier(), Classifier::Svm(svm) if svm.c() == 0.7));
}

#[test]
fn labels_from_elsewhere_give_a_model_of_the_classes_that_have_rows() {
    let folder = tempfile::tempdir().unwrap();
    let data = open(&write_table(folder.path()));
    let names = ["long", "unused", "short"].map(String::from);
    let labels = (data.table.features.column(0)).map(|&x| Some(if x > 24.0 { 0 } else { 2 }));
    let examples = data.examples(&labels.to_vec(), &names);
    let trained = ModelOptions::default().train(examples, 0, &|_| ()).unwrap();

    assert_eq!(trained.model.classes(), ["long", "short"]);
    let probabilities = trained.model.probabilities(data.table.features).unwrap();
    for (row, label) in probabilities.outer_iter().zip(labels) {
        assert_eq!(row[0] > 0.5, label == Some(0));
    }
}
