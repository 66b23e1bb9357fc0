//! Training at one go: copies, groups and samples must not flatter the accuracy.

use std::collections::BTreeSet;

use al_loop::*;
use ndarray::{Array2, Axis};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::fixtures::{blobs, decades, learners, overlapping};

fn auto(training: Training) -> Trained {
    training.run(&AutoParams::default(), 0, &|_| ()).unwrap()
}

fn accuracy(validation: &Validation) -> f64 {
    validation.confusion().accuracy()
}

/// Rows whose first two features tell their group, of `size` rows, and whose third says a little of
/// the class that `class_of` gives a group and a row.
fn batches(
    n_groups: usize,
    size: usize,
    class_of: impl Fn(usize, usize) -> usize,
) -> (Array2<f32>, Vec<ClassId>, Vec<usize>) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let places = Array2::from_shape_simple_fn((n_groups, 2), || rng.random_range(-1.7..1.7));
    let groups = Vec::from_iter((0..n_groups * size).map(|row| row / size));
    let classes = Vec::from_iter((0..groups.len()).map(|row| ClassId(class_of(groups[row], row))));
    let features = Array2::from_shape_fn((groups.len(), 3), |(row, axis)| match axis {
        2 => classes[row].0 as f32 + rng.random_range(-1.0..1.0),
        _ => places[[groups[row], axis]] + rng.random_range(-0.01..0.01),
    });
    (features, classes, groups)
}

#[test]
fn rows_that_are_repeated_unevenly_teach_and_report_what_they_do_once() {
    let (features, classes) = overlapping(90, 3, 1.5);
    let rows = Vec::from_iter((0..90).chain(0..90).chain((0..90).step_by(4)));
    let (repeated, their_classes) = (
        features.select(Axis(0), &rows),
        Vec::from_iter(rows.iter().map(|&row| classes[row])),
    );
    for learner in &learners()[1..] {
        let run = |training: Training| training.run(&**learner, 0, &|_| ()).unwrap();
        let once = run(Training::new(features.view(), &classes));
        let again = run(Training::new(repeated.view(), &their_classes));
        assert_eq!((once.n_copies, again.n_copies), (0, rows.len() - 90));
        let [a, b] = [&once, &again].map(|trained| trained.model.predict(features.view()).unwrap());
        assert_eq!(a, b);
        let expected = rows.iter().map(|&row| once.validation.predictions[row]);
        assert!(expected.eq(again.validation.predictions));
    }
}

#[test]
fn copies_share_a_fold_even_where_they_are_learnt_from() {
    let (features, classes) = overlapping(100, 2, 100.0);
    let rows = Vec::from_iter((0..300).map(|row| row % 100));
    let (features, classes) = (features.select(Axis(0), &rows), classes.repeat(3));
    let mut params = AutoParams::default();
    params.tuner.c = Some(100.0);
    let trained = Training::new(features.view(), &classes)
        .run(&params, 0, &|_| ())
        .unwrap();
    assert_eq!(trained.n_copies, 0);
    // The classes are all but random. This is three standard errors above a coin.
    assert!(accuracy(&trained.validation) < 0.65);
}

#[test]
fn a_table_of_few_categories_is_learnt_and_judged_row_by_row() {
    let features = Array2::from_shape_fn((200, 2), |(row, axis)| (row >> axis & 1) as f32);
    let parity = Vec::from_iter((0..200).map(|row| ClassId((row ^ row >> 1) & 1)));
    assert_eq!(
        accuracy(&auto(Training::new(features.view(), &parity)).validation),
        1.0
    );
}

#[test]
fn samples_of_one_class_each_are_judged_and_tuned_for_unseen() {
    let (features, classes, samples) = batches(40, 10, |group, _| group % 2);
    let plain = Training::new(features.view(), &classes);
    let aware = auto(Training {
        samples: Some(&samples),
        ..plain
    });
    let unaware = auto(plain);
    assert!(accuracy(&unaware.validation) > 0.95 && unaware.on_new_samples.is_none());
    // The third feature alone allows 0.75; 400 rows give that a standard error of 0.02.
    let on_new = accuracy(aware.on_new_samples.as_ref().unwrap());
    assert!(
        aware.is_tuned_for_samples && (0.65..0.82).contains(&on_new),
        "{on_new}"
    );

    let (new, truth, _) = batches(2000, 1, |group, _| group / 7 % 2);
    let [aware, unaware] = [aware, unaware].map(|trained| {
        let predictions = trained.model.predict(new.view()).unwrap();
        let classes = Vec::from_iter(predictions.iter().map(|best| best.class));
        Confusion::new(&truth, &classes).accuracy()
    });
    assert!(aware > unaware + 0.04, "{aware} against {unaware}");
}

#[test]
fn samples_that_are_few_or_are_the_classes_do_not_choose_the_settings() {
    let two = batches(2, 40, |_, row| row % 2);
    let one_a_class = batches(4, 20, |group, _| group);
    for ((features, classes, samples), n_unlearnable) in [(two, 0), (one_a_class, 80)] {
        let plain = Training::new(features.view(), &classes);
        let trained = auto(Training {
            samples: Some(&samples),
            ..plain
        });
        assert_eq!(trained.validation, auto(plain).validation);
        assert!(!trained.is_tuned_for_samples);
        assert_eq!(
            trained.on_new_samples.unwrap().n_unlearnable(),
            n_unlearnable
        );
    }
}

#[test]
fn every_row_is_predicted_by_a_model_that_did_not_see_its_group() {
    let (features, classes, groups) = batches(12, 8, |group, _| group % 2);
    let training = Training {
        groups: Some(&groups),
        validate: Validate::Everything,
        ..Training::new(features.view(), &classes)
    };
    let params = svm_prob::SvmParams::default();
    let found = training.run(&params, 0, &|_| ()).unwrap().validation;
    assert_eq!(
        BTreeSet::from_iter(groups.iter().zip(&found.folds)).len(),
        12
    );
    for fold in 0..5 {
        let (held_out, kept): (Vec<_>, Vec<_>) = (0..96).partition(|&row| found.folds[row] == fold);
        let numbers = Vec::from_iter(kept.iter().map(|&row| classes[row].0));
        let svm = params
            .fit(features.select(Axis(0), &kept).view(), &numbers)
            .unwrap();
        assert_eq!(
            svm.probabilities(features.select(Axis(0), &held_out).view())
                .unwrap(),
            found
                .probabilities
                .as_ref()
                .unwrap()
                .select(Axis(0), &held_out)
        );
    }
    let one_group = Training {
        groups: Some(&[7; 96]),
        ..training
    };
    assert!(matches!(
        one_group.run(&params, 0, &|_| ()),
        Err(Error::OneGroup)
    ));
}

#[test]
fn weights_fitted_to_noise_do_not_flatter_the_accuracy() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let features = Array2::from_shape_simple_fn((100, 300), || rng.random_range(-1.0..1.0));
    let classes = Vec::from_iter((0..100).map(|row| ClassId(row % 2)));
    // Three standard errors above a coin.
    assert!(accuracy(&auto(Training::new(features.view(), &classes)).validation) < 0.65);
}

#[test]
fn a_split_holds_out_whole_groups() {
    let (_, classes, groups) = batches(10, 7, |_, row| row % 2);
    let split = |size, seed| {
        let groups = groups.clone();
        HeldOut::Groups { size, groups }.split(&classes, &mut ChaCha8Rng::seed_from_u64(seed))
    };
    let Split { pool, held_out } = split(25, 0).unwrap();
    let [pool, tested] =
        [&pool, &held_out].map(|rows| BTreeSet::from_iter(rows.iter().map(|&row| groups[row])));
    assert!(held_out.len() == 21 && pool.len() == 7 && pool.is_disjoint(&tested));
    assert_ne!(split(25, 1).unwrap().held_out, held_out);
    assert!(matches!(
        split(6, 0),
        Err(Error::GroupSize { smallest: 7, .. })
    ));
}

#[test]
fn the_committee_is_kept_only_where_it_beats_the_svm() {
    let (features, classes) = decades(1200);
    let (known, new) = features.view().split_at(Axis(0), 400);
    let [committee, svm] = [AutoParams::default(), AutoParams::svm()].map(|params| {
        let trained = Training::new(known, &classes[..400])
            .run(&params, 0, &|_| ())
            .unwrap();
        let predictions = trained.model.predict(new).unwrap();
        let n_wrong = (0..800)
            .filter(|&row| predictions[row].class != classes[400 + row])
            .count();
        (trained.model.colleagues(), n_wrong)
    });
    assert!(committee.0.contains(&"randomised trees") && svm.0.is_empty());
    assert!(2 * committee.1 < svm.1, "{committee:?} and {svm:?}");

    let (features, classes) = blobs(90);
    assert!(
        auto(Training::new(features.view(), &classes))
            .model
            .colleagues()
            .is_empty()
    );
}

#[test]
fn the_smallest_sets_give_a_model() {
    for (n_rows, n_features) in [(2, 1), (3, 200), (7, 2)] {
        let value = |(row, axis): (usize, usize)| (row * (1 - axis % 2)) as f32;
        let features = Array2::from_shape_fn((n_rows, n_features), value);
        let classes = Vec::from_iter((0..n_rows).map(|row| ClassId(row.min(3))));
        let labels = classes.iter().copied().map(Some).collect();
        let in_session = Recipe::auto().fit(features.view(), labels, 0).unwrap();
        for model in [
            auto(Training::new(features.view(), &classes)).model,
            in_session,
        ] {
            assert_eq!(model.predict(features.view()).unwrap()[0].class, ClassId(0));
        }
    }
}
