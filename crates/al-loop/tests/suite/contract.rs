//! What must hold for every learner, selector and strategy, in every combination.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use al_loop::*;
use mlp::{MlpParams, Trainer};
use ndarray::{Array2, array};

use crate::fixtures::{blobs, labels_where, learners, selectors, strategies};

/// Calls `check` with a maker of fresh loops, once for each combination of parts.
fn for_every_loop<'a>(
    features: &'a Array2<f32>,
    initial_size: usize,
    check: impl Fn(&dyn Fn() -> Session<'a>),
) {
    for (l, learner) in learners().iter().enumerate() {
        for (i, selector) in selectors().iter().enumerate() {
            for (q, strategy) in strategies().iter().enumerate() {
                println!("learner {l}, selector {i}, strategy {q}");
                check(&|| {
                    let learner = learner
                        .bind(features.view().into(), features.view().into())
                        .unwrap();
                    ActiveLoop::new(features.view(), learner, strategy.clone(), 7)
                        .with_start(selector.clone(), initial_size)
                });
            }
        }
    }
}

fn for_every_learner(features: &Array2<f32>, check: impl Fn(Session)) {
    for (index, learner) in learners().iter().enumerate() {
        println!("learner {index}");
        let learner = learner
            .bind(features.view().into(), features.view().into())
            .unwrap();
        check(ActiveLoop::new(
            features.view(),
            learner,
            Arc::new(Random),
            7,
        ));
    }
}

fn distinct(rows: &[RowId]) -> BTreeSet<usize> {
    rows.iter().map(|row| row.0).collect()
}

fn go_on(_: &mut Session) -> Result<ControlFlow<()>> {
    Ok(ControlFlow::Continue(()))
}

#[test]
fn a_run_spends_its_budget_and_learns_separate_classes() {
    let (features, truth) = blobs(60);
    for_every_loop(&features, 9, |new_loop| {
        let mut active = new_loop();
        let stop = active
            .run(
                &mut Truth(&truth),
                Schedule {
                    batch_size: 4,
                    budget: 27,
                },
                go_on,
            )
            .unwrap();
        assert_eq!(
            (stop, active.labels().n_labelled()),
            (StopReason::BudgetSpent, 27)
        );
        assert!(
            active
                .labels()
                .labelled()
                .all(|(row, class)| truth[row.0] == class)
        );
        let predictions = active
            .trained()
            .unwrap()
            .probabilities(Rows::HeldOut)
            .unwrap()
            .predictions();
        let hits = predictions
            .iter()
            .zip(&truth)
            .filter(|(a, b)| a == b)
            .count();
        // A model that had missed or swapped a class would get at most 40.
        assert!(hits > 50, "{hits} of 60");
    });
}

#[test]
fn the_same_seed_buys_the_same_labels() {
    let (features, truth) = blobs(45);
    for_every_loop(&features, 4, |new_loop| {
        let [first, second] = [new_loop(), new_loop()].map(|mut active| {
            active
                .run(
                    &mut Truth(&truth),
                    Schedule {
                        batch_size: 3,
                        budget: 10,
                    },
                    go_on,
                )
                .unwrap();
            active.labels().clone()
        });
        assert_eq!(first, second);
    });
}

#[test]
fn no_labels_or_one_class_still_give_a_full_batch() {
    let (features, truth) = blobs(30);
    for_every_loop(&features, 2, |new_loop| {
        let mut active = new_loop();
        assert_eq!(distinct(&active.propose(5, &[]).unwrap()).len(), 5);
        assert!(matches!(active.trained(), Err(Error::NoLabels)));
        active
            .set_labels(labels_where(&truth, |row| [2, 5, 8].contains(&row)))
            .unwrap();
        assert_eq!(distinct(&active.propose(5, &[]).unwrap()).len(), 5);
        let predictions = active
            .trained()
            .unwrap()
            .probabilities(Rows::Pool)
            .unwrap()
            .predictions();
        assert_eq!(predictions, [ClassId(2); 30]);
    });
}

#[test]
fn copies_of_a_row_are_proposed_as_distinct_rows() {
    let features = Array2::from_shape_fn((12, 2), |(row, _)| match row {
        0 | 1 => row as f32,
        2..7 => 3.0,
        _ => 7.0,
    });
    for initial_size in [2, 10] {
        for_every_loop(&features, initial_size, |new_loop| {
            let mut active = new_loop();
            active
                .set_labels(
                    (0..12)
                        .map(|row| (row < 2).then_some(ClassId(row)))
                        .collect(),
                )
                .unwrap();
            let batch = distinct(&active.propose(6, &[]).unwrap());
            assert!(
                batch.len() == 6 && batch.iter().all(|&row| row >= 2),
                "{batch:?}"
            );
        });
    }
}

#[test]
fn asking_for_more_than_is_left_gives_what_is_left() {
    let (features, truth) = blobs(9);
    for initial_size in [3, 20] {
        for_every_loop(&features, initial_size, |new_loop| {
            let mut active = new_loop();
            active
                .set_labels(labels_where(&truth, |row| row < 6))
                .unwrap();
            let exclude = [0, 7, 7].map(RowId);
            assert_eq!(
                distinct(&active.propose(usize::MAX, &exclude).unwrap()),
                [6, 8].into()
            );
            let stop = active.run(
                &mut Truth(&truth),
                Schedule {
                    batch_size: 2,
                    budget: 50,
                },
                go_on,
            );
            assert_eq!(stop.unwrap(), StopReason::PoolExhausted);
            assert_eq!(active.labels().n_labelled(), 9);
            assert_eq!(active.propose(1, &[]).unwrap(), []);
        });
    }
}

#[test]
fn rows_still_out_for_labelling_are_not_proposed_again() {
    let (features, truth) = blobs(60);
    for_every_loop(&features, 15, |new_loop| {
        let mut active = new_loop();
        let exported = active.propose(20, &[]).unwrap();
        for n_answered in [12, 18] {
            let answered = distinct(&exported[..n_answered]);
            active
                .set_labels(labels_where(&truth, |row| answered.contains(&row)))
                .unwrap();
            let next = active.propose(20, &exported[n_answered..]).unwrap();
            assert!(next.len() == 20 && distinct(&next).is_disjoint(&distinct(&exported)));
        }
    });
}

#[test]
fn a_loop_rebuilt_from_its_labels_proposes_the_same_batch() {
    let (features, truth) = blobs(45);
    for_every_loop(&features, 3, |new_loop| {
        let (mut before, mut after) = (new_loop(), new_loop());
        for row in before.propose(3, &[]).unwrap() {
            before.set_label(row, Some(truth[row.0])).unwrap();
        }
        after.set_labels(before.labels().clone()).unwrap();
        assert_eq!(
            before.propose(5, &[]).unwrap(),
            after.propose(5, &[]).unwrap()
        );
    });
}

#[test]
fn classes_get_a_column_when_they_appear_and_lose_it_when_they_go() {
    let (features, truth) = blobs(30);
    // Numbers with gaps, and the late class in the middle of the others.
    let truth: Vec<_> = truth
        .iter()
        .map(|class| ClassId([1, 7, 4][class.0]))
        .collect();
    for_every_learner(&features, |mut active| {
        for (n_kinds, expected) in [(2, &[1, 7][..]), (3, &[1, 4, 7]), (2, &[1, 7]), (1, &[1])] {
            active
                .set_labels(labels_where(&truth, |row| row % 3 < n_kinds))
                .unwrap();
            let probabilities = active.trained().unwrap().probabilities(Rows::Pool).unwrap();
            assert_eq!(
                Vec::from_iter(probabilities.classes().iter().map(|class| class.0)),
                expected
            );
            assert_eq!(probabilities.predictions()[..n_kinds], truth[..n_kinds]);
            // Only f32 rounding may move a sum from 1.
            assert!(
                probabilities
                    .values()
                    .outer_iter()
                    .all(|row| (row.sum() - 1.0).abs() < 1e-5)
            );
        }
    });
}

#[test]
fn a_corrected_label_replaces_the_old_one() {
    let features = array![[-1.0], [-0.9], [0.9], [1.0]];
    for_every_learner(&features, |mut active| {
        for classes in [[0, 0, 1, 1], [1, 1, 0, 0]].map(|classes| classes.map(ClassId)) {
            for (row, class) in classes.into_iter().enumerate() {
                active.set_label(RowId(row), Some(class)).unwrap();
            }
            assert_eq!(active.labels().n_labelled(), 4);
            for rows in [Rows::Pool, Rows::HeldOut] {
                assert_eq!(
                    active
                        .trained()
                        .unwrap()
                        .probabilities(rows)
                        .unwrap()
                        .predictions(),
                    classes
                );
            }
        }
    });
}

#[test]
fn the_prediction_is_the_most_probable_class_when_classes_are_unbalanced() {
    let (features, truth) = blobs(90);
    for_every_learner(&features, |mut active| {
        active
            .set_labels(labels_where(&truth, |row| row < 3 || row % 3 == 0))
            .unwrap();
        let probabilities = active.trained().unwrap().probabilities(Rows::Pool).unwrap();
        for (row, class) in probabilities
            .values()
            .outer_iter()
            .zip(probabilities.predictions())
        {
            assert!(row.iter().all(|&other| other <= row[class.0]));
        }
    });
}

#[test]
fn a_raw_network_has_every_output_from_the_first_label() {
    let (features, truth) = blobs(30);
    for trainer in [Trainer::LevenbergMarquardt, Trainer::Rprop] {
        let network = MlpParams {
            trainer,
            ..MlpParams::default()
        };
        let params = MlpLearnerParams {
            network,
            outputs: MlpOutputs::Raw { n_classes: 3 },
        };
        let learner = MlpLearner::new(params, features.view());
        let mut active =
            ActiveLoop::new(features.view(), learner, Arc::new(Uncertainty::Margin), 7);
        active
            .set_labels(labels_where(&truth, |row| row == 1))
            .unwrap();
        let learner = active.trained().unwrap();
        let model = learner.model().unwrap();
        let expected = model.probabilities(features.view()).unwrap();
        assert_eq!(expected.ncols(), 3);
        assert_eq!(
            learner.probabilities(Rows::Pool).unwrap().values(),
            expected
        );
        assert_eq!(
            learner.probabilities(Rows::HeldOut).unwrap().predictions(),
            []
        );

        active.set_label(RowId(0), Some(ClassId(3))).unwrap();
        assert!(matches!(
            active.propose(1, &[]),
            Err(Error::NoSuchClass { .. })
        ));
    }
}
