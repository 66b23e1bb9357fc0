//! Splits, pairing and repeatability of trials.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use al_loop::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use svm_prob::SvmParams;

use crate::fixtures::{blobs, strategies};

/// Calls `check` with every strategy from `start`, on noisy classes so that curves differ.
fn with_experiment(start: &Start, check: impl Fn(Experiment)) {
    let (features, mut classes) = blobs(240);
    classes
        .iter_mut()
        .step_by(5)
        .for_each(|class| class.0 = (class.0 + 1) % 3);
    let arms = strategies()
        .into_iter()
        .enumerate()
        .map(|(index, strategy)| Arm {
            name: index.to_string(),
            start: start.clone(),
            strategy,
            schedule: Schedule {
                batch_size: 3,
                budget: 30,
            },
        });
    check(Experiment {
        classes: &classes,
        held_out: HeldOut::Random(90),
        prepare: &|split| Ok(TrialData::gather(features.view(), split)),
        learner: &SvmParams::default(),
        arms: arms.collect(),
        seed: 3,
    });
}

#[test]
fn a_trial_is_the_same_alone_stored_and_on_any_number_of_threads() {
    with_experiment(&Start::Selector(Arc::new(Random), 6), |experiment| {
        let [one, three] = [1, 3].map(|n_threads| {
            let n_seen = AtomicUsize::new(0);
            let count = |_: &Trial| {
                n_seen.fetch_add(1, Ordering::Relaxed);
                Ok(())
            };
            let threads = rayon::ThreadPoolBuilder::new()
                .num_threads(n_threads)
                .build()
                .unwrap();
            let trials = threads.install(|| experiment.run(0..6, count)).unwrap();
            assert_eq!(n_seen.into_inner(), 6);
            trials
        });
        assert_eq!(one, three);
        assert_ne!(one[0].curves, one[1].curves);
        let stored = serde_json::to_string(&experiment.run_trial(4).unwrap()).unwrap();
        assert_eq!(serde_json::from_str::<Trial>(&stored).unwrap(), one[4]);
    });
}

#[test]
fn arms_begin_from_the_same_model_and_then_part() {
    for start in [
        Start::Selector(Arc::new(Random), 6),
        Start::PerClass(vec![1, 2, 3]),
    ] {
        with_experiment(&start, |experiment| {
            let curves = experiment.run_trial(0).unwrap().curves;
            assert_eq!(curves[0].rounds[0].labels, 6);
            for curve in &curves[1..] {
                assert_eq!(curve.rounds[0], curves[0].rounds[0]);
                assert_eq!(curve.initial_recalls, curves[0].initial_recalls);
                assert_ne!(curve.rounds, curves[0].rounds);
            }
        });
    }
}

#[test]
fn a_start_with_one_class_is_right_on_that_class_alone() {
    with_experiment(&Start::PerClass(vec![0, 4]), |mut experiment| {
        experiment.held_out = HeldOut::PerClass {
            size: 10,
            except: Vec::new(),
        };
        let curve = &experiment.run_trial(0).unwrap().curves[0];
        assert_eq!(curve.rounds[0].accuracy, 10.0 / 30.0);
        assert_eq!(
            Vec::from_iter(curve.initial_recalls.values().copied()),
            [0.0, 1.0, 0.0]
        );
    });
}

#[test]
fn splits_hold_every_row_once_and_keep_their_promises() {
    let classes = blobs(30).1;
    let split = |held_out: HeldOut| {
        let Split { pool, held_out } = held_out
            .split(&classes, &mut ChaCha8Rng::seed_from_u64(0))
            .unwrap();
        let mut all = [pool, held_out.clone()].concat();
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..30));
        BTreeSet::from_iter(held_out)
    };
    assert_eq!(split(HeldOut::Random(7)).len(), 7);
    assert_eq!(split(HeldOut::Last(4)), (26..30).collect());
    assert_eq!(
        split(HeldOut::PerClass {
            size: 2,
            except: (0..24).collect()
        }),
        (24..30).collect()
    );
}

#[test]
fn impossible_designs_are_refused_with_the_numbers() {
    let refusal = |start: Start, held_out: HeldOut, expected: &str| {
        with_experiment(&start, |experiment| {
            let experiment = Experiment {
                held_out: held_out.clone(),
                ..experiment
            };
            let message = experiment.run(0..2, |_| Ok(())).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        });
    };
    let random = |size| Start::Selector(Arc::new(Random), size);
    refusal(random(6), HeldOut::Last(240), "at most 239");
    refusal(random(6), HeldOut::Random(0), "at least 1");
    refusal(random(0), HeldOut::Random(9), "at least 1");
    refusal(random(31), HeldOut::Random(9), "budget of 30");
    refusal(
        Start::PerClass(vec![1, 11]),
        HeldOut::PerClass {
            size: 70,
            except: Vec::new(),
        },
        "only 10",
    );
    refusal(
        Start::PerClass(vec![1, 1, 1, 1]),
        HeldOut::Random(9),
        "class 3",
    );
}
