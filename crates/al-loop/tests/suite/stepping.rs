//! The loop's own duties: laziness, rounds, stopping and refusing misuse.

use std::ops::ControlFlow;
use std::sync::Arc;

use al_loop::*;
use ndarray::{Array2, array};
use rand::RngCore;

use crate::fixtures::{Fixed, blobs, fcm_selector, labels_where};

fn undecided_loop(
    features: &Array2<f32>,
    strategy: impl QueryStrategy + 'static,
    seed: u64,
) -> ActiveLoop<'_, Fixed> {
    let learner = Fixed::new(Array2::from_elem((features.nrows(), 2), 0.5));
    ActiveLoop::new(features.view(), learner, Arc::new(strategy), seed)
}

/// The stop reason, and the number of labels after each round.
fn rounds(
    active: &mut ActiveLoop<Fixed>,
    oracle: &mut impl Oracle,
    batch_size: usize,
    budget: usize,
) -> (StopReason, Vec<usize>) {
    let mut counts = Vec::new();
    let stop = active.run(oracle, Schedule { batch_size, budget }, |active| {
        counts.push(active.labels().n_labelled());
        Ok(ControlFlow::Continue(()))
    });
    (stop.unwrap(), counts)
}

#[test]
fn random_sampling_neither_trains_nor_scores() {
    let (features, truth) = blobs(30);
    let mut active = undecided_loop(&features, Random, 0).with_start(Arc::new(Random), 5);
    let outcome = rounds(&mut active, &mut Truth(&truth), 4, 15);
    assert_eq!(outcome, (StopReason::BudgetSpent, vec![5, 9, 13, 15]));
    let learner = active.trained().unwrap();
    assert_eq!(
        (learner.n_updates, learner.n_scorings),
        (1, 0),
        "the one fit is this test's"
    );
}

#[test]
fn three_hundred_imported_labels_cost_one_fit() {
    let (features, truth) = blobs(400);
    let mut active = undecided_loop(&features, Uncertainty::Margin, 0);
    for (row, &class) in truth[..300].iter().enumerate() {
        active.set_label(RowId(row), Some(class)).unwrap();
    }
    active.propose(5, &[]).unwrap();
    active.set_labels(active.labels().clone()).unwrap();
    active.propose(5, &[]).unwrap();
    assert_eq!(active.trained().unwrap().n_updates, 1);
    active.set_label(RowId(0), None).unwrap();
    assert_eq!(active.trained().unwrap().n_updates, 2);
}

#[test]
fn skipped_rows_cost_nothing_and_are_not_asked_twice() {
    let (features, truth) = blobs(12);
    let mut asked = Vec::new();
    let mut oracle = |row: RowId| {
        asked.push(row.0);
        Ok(if row.0 < 8 {
            Answer::Skip
        } else {
            Answer::Class(truth[row.0])
        })
    };
    let mut active =
        undecided_loop(&features, Uncertainty::Margin, 0).with_start(Arc::new(Random), 2);
    assert_eq!(
        rounds(&mut active, &mut oracle, 1, 5),
        (StopReason::PoolExhausted, vec![2, 3, 4])
    );
    asked.sort_unstable();
    assert_eq!(asked, Vec::from_iter(0..12));
}

#[test]
fn quitting_keeps_the_answers_given_and_a_stopping_rule_ends_the_run() {
    let (features, truth) = blobs(12);
    let mut answers = [Answer::Class(ClassId(0)); 3].into_iter();
    let mut tired = |_: RowId| Ok(answers.next().unwrap_or(Answer::Quit));
    let mut active = undecided_loop(&features, Random, 0);
    assert_eq!(
        rounds(&mut active, &mut tired, 5, 10).0,
        StopReason::OracleQuit
    );
    assert_eq!(active.labels().n_labelled(), 3);

    let stop = active.run(
        &mut Truth(&truth),
        Schedule {
            batch_size: 1,
            budget: 10,
        },
        |active| {
            Ok(if active.labels().n_labelled() == 6 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        },
    );
    assert_eq!(
        (stop.unwrap(), active.labels().n_labelled()),
        (StopReason::Stopped, 6)
    );
}

#[test]
fn random_sampling_is_uniform_in_full_and_nearly_empty_pools() {
    let (features, truth) = blobs(40);
    for n_labelled in [10, 35] {
        let mut counts = [0.0; 40];
        for seed in 0..3000 {
            let mut active = undecided_loop(&features, Random, seed);
            active
                .set_labels(labels_where(&truth, |row| row < n_labelled))
                .unwrap();
            active
                .propose(2, &[])
                .unwrap()
                .iter()
                .for_each(|row| counts[row.0] += 1.0);
        }
        let expected = 6000.0 / (40 - n_labelled) as f64;
        // A count's standard deviation is under the root of its mean.
        assert!(
            counts[n_labelled..]
                .iter()
                .all(|count| (count - expected).abs() < 4.0 * expected.sqrt())
        );
    }
}

#[test]
fn fuzzy_selectors_take_centres_and_borders_among_the_candidates() {
    let features = array![
        [50.0],
        [-1.0],
        [0.0],
        [1.0],
        [9.0],
        [10.0],
        [11.0],
        [19.0],
        [20.0],
        [21.0],
        [5.2]
    ];
    let select = |rule, size| {
        let mut active = undecided_loop(&features, Random, 0).with_start(fcm_selector(rule), size);
        let mut rows: Vec<_> = active
            .propose(size, &[RowId(0)])
            .unwrap()
            .iter()
            .map(|row| row.0)
            .collect();
        rows.sort_unstable();
        rows
    };
    assert_eq!(select(FcmRule::Centre, 3), [2, 5, 8]);
    assert_eq!(select(FcmRule::Border, 1), [10]);
    assert_eq!(
        select(FcmRule::Hybrid { centre_share: 0.75 }, 4),
        [2, 5, 8, 10]
    );
}

#[test]
fn misuse_is_an_error_and_changes_no_label() {
    struct Stubborn;
    impl QueryStrategy for Stubborn {
        fn query(
            &self,
            _: &Pool,
            _: &mut dyn Scorer,
            size: usize,
            _: &mut dyn RngCore,
        ) -> Result<Vec<RowId>> {
            Ok(vec![RowId(1); size])
        }
    }
    let (features, truth) = blobs(6);
    let mut active = undecided_loop(&features, Stubborn, 0);
    active.set_label(RowId(0), Some(ClassId(0))).unwrap();
    assert!(matches!(
        active.propose(2, &[]),
        Err(Error::NotACandidate { .. })
    ));
    assert!(matches!(
        active.propose(1, &[RowId(1)]),
        Err(Error::NotACandidate { .. })
    ));
    assert!(matches!(
        active.propose(1, &[RowId(6)]),
        Err(Error::NoSuchRow { .. })
    ));
    assert!(matches!(
        active.set_label(RowId(6), Some(ClassId(0))),
        Err(Error::NoSuchRow { .. })
    ));
    assert!(matches!(
        active.set_labels(Labels::unlabelled(5)),
        Err(Error::Shape { .. })
    ));
    let schedule = Schedule {
        batch_size: 0,
        budget: 3,
    };
    let stop = active.run(&mut Truth(&truth), schedule, |_| {
        Ok(ControlFlow::Continue(()))
    });
    assert!(matches!(stop, Err(Error::Zero { .. })));
    assert_eq!(active.labels(), &labels_where(&truth, |row| row == 0));
}
