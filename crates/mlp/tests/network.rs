//! The network as its users see it.

use mlp::{Error, MlpParams, Network, Stop, Trainer};
use ndarray::{Array2, array, s};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

const TRAINERS: [Trainer; 4] = [
    Trainer::Auto,
    Trainer::LevenbergMarquardt,
    Trainer::Rprop,
    Trainer::Adam,
];

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn with(trainer: Trainer) -> MlpParams {
    MlpParams {
        trainer,
        ..MlpParams::default()
    }
}

/// Class 1 where the first two features differ in sign, which no linear model can learn.
fn quadrants(n_rows: usize, n_features: usize, seed: u64) -> (Array2<f32>, Vec<usize>) {
    let mut rng = rng(seed);
    let features =
        Array2::from_shape_simple_fn((n_rows, n_features), || rng.random_range(-1.7..1.7));
    let classes = features
        .outer_iter()
        .map(|row| usize::from(row[0] * row[1] < 0.0))
        .collect();
    (features, classes)
}

#[test]
fn every_trainer_learns_a_boundary_that_is_not_linear() {
    let (features, classes) = quadrants(600, 3, 1);
    let (test_features, test_classes) = quadrants(1000, 3, 2);
    for trainer in TRAINERS {
        // Squared error has local minima, so it is the median start that must succeed.
        let mut correct = [0, 1, 2, 3, 4].map(|seed| {
            let network = with(trainer)
                .fit(features.view(), &classes, 2, &mut rng(seed))
                .unwrap();
            let predictions = network.predict(test_features.view()).unwrap();
            predictions
                .iter()
                .zip(&test_classes)
                .filter(|(a, b)| a == b)
                .count()
        });
        correct.sort_unstable();
        assert!(correct[2] > 900, "{trainer:?}: {correct:?}");
    }
}

#[test]
fn levenberg_marquardt_fits_a_few_rows_exactly_and_says_why_it_stopped() {
    let (features, classes) = quadrants(8, 4, 1);
    let params = with(Trainer::LevenbergMarquardt);
    let network = params
        .fit(features.view(), &classes, 2, &mut rng(1))
        .unwrap();
    assert_eq!(
        (network.n_hidden(), network.stop()),
        (9, Stop::SmallGradient)
    );
    assert_eq!(network.predict(features.view()).unwrap(), classes);

    let capped = MlpParams {
        epochs: Some(2),
        ..params
    };
    let network = capped
        .fit(features.view(), &classes, 2, &mut rng(1))
        .unwrap();
    assert_eq!((network.n_epochs(), network.stop()), (2, Stop::EpochCap));
}

#[test]
fn awkward_data_still_gives_probabilities() {
    let cases = [
        ("one row", array![[1.0, 2.0]], vec![1]),
        ("one class", array![[1.0, 2.0], [0.0, 1.0]], vec![2, 2]),
        (
            "conflicting copies",
            array![[1.0, 2.0], [1.0, 2.0], [0.0, 0.0]],
            vec![0, 1, 2],
        ),
        ("huge", array![[1e15, -1e15], [-1e15, 3.0]], vec![0, 1]),
        ("tiny", array![[1e-40, 0.0], [0.0, 2e-15]], vec![0, 1]),
    ];
    let probes = array![[0.0, 0.0], [1.0, 2.0], [1e15, -1e15]];
    for (name, features, classes) in cases {
        for trainer in TRAINERS {
            let network = with(trainer)
                .fit(features.view(), &classes, 3, &mut rng(1))
                .unwrap();
            for row in network.probabilities(probes.view()).unwrap().rows() {
                assert!((row.sum() - 1.0).abs() < 1e-6, "{name}, {trainer:?}: {row}");
            }
            serde_json::from_value::<Network>(json!(network)).unwrap();
            assert_eq!(
                network.outputs(probes.slice(s![..0, ..])).unwrap().dim(),
                (0, 3)
            );
        }
    }
}

#[test]
fn neither_threads_nor_memory_order_change_a_result() {
    let (features, classes) = quadrants(450, 130, 1);
    let by_column = features
        .t()
        .as_standard_layout()
        .into_owned()
        .reversed_axes();
    for trainer in TRAINERS {
        let params = MlpParams {
            epochs: Some(2),
            ..with(trainer)
        };
        let [one, three] = [(1, &features), (3, &by_column)].map(|(threads, features)| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                let network = params
                    .fit(features.view(), &classes, 2, &mut rng(1))
                    .unwrap();
                assert_eq!(
                    network.n_hidden(),
                    239,
                    "wide data gets a capped hidden layer"
                );
                network.outputs(features.view()).unwrap()
            })
        });
        assert_eq!(one, three, "{trainer:?}");
    }
}

fn stored() -> Value {
    json!({
        "version": 1,
        "hidden": { "v": 1, "dim": [1, 3], "data": [1.0, -2.0, 0.5] },
        "output": { "v": 1, "dim": [2, 2], "data": [2.0, 0.0, -1.0, 1.0] },
        "n_epochs": 7,
        "stop": "epoch_cap",
    })
}

#[test]
fn a_stored_network_gives_the_outputs_worked_by_hand() {
    let network: Network = serde_json::from_value(stored()).unwrap();
    let outputs = network.outputs(array![[1.0, 0.5]].view()).unwrap();
    let unit = 0.5f32.tanh();
    for (output, logit) in outputs.iter().zip([2.0 * unit, 1.0 - unit]) {
        assert!(
            (output - 1.0 / (1.0 + (-logit).exp())).abs() < 1e-6,
            "only rounding may differ"
        );
    }
    assert_eq!(json!(network), stored());
}

#[test]
fn a_reloaded_network_predicts_identically() {
    let (features, classes) = quadrants(300, 5, 1);
    let network = with(Trainer::Rprop)
        .fit(features.view(), &classes, 2, &mut rng(1))
        .unwrap();
    let reloaded: Network =
        serde_json::from_str(&serde_json::to_string(&network).unwrap()).unwrap();
    assert_eq!(
        reloaded.outputs(features.view()),
        network.outputs(features.view())
    );
}

#[test]
fn a_damaged_network_is_refused_on_loading() {
    let damage = [
        ("/version", json!(2), "format 2"),
        ("/hidden/dim", json!([3, 1]), "empty"),
        ("/output/dim", json!([1, 4]), "do not fit"),
        (
            "/output",
            json!({ "v": 1, "dim": [0, 2], "data": [] }),
            "empty",
        ),
        ("/output/data/0", json!(1e39), "finite"),
        ("/hidden/data", json!([1.0]), "dimension"),
    ];
    for (place, value, expected) in damage {
        let mut stored = stored();
        *stored.pointer_mut(place).unwrap() = value;
        let message = serde_json::from_value::<Network>(stored)
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{place}: {message}");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let good = array![[0.0, 1.0], [1.0, 0.0]];
    let refusal = |params: MlpParams, features: &Array2<f32>, classes: &[usize]| {
        params
            .fit(features.view(), classes, 2, &mut rng(1))
            .unwrap_err()
    };
    let default = MlpParams::default;
    assert_eq!(
        refusal(default(), &Array2::zeros((0, 2)), &[]),
        Error::Zero { what: "rows" }
    );
    assert_eq!(
        refusal(default(), &good, &[0]),
        Error::Labels {
            found: 1,
            n_rows: 2
        }
    );
    assert_eq!(
        refusal(default(), &good, &[0, 2]),
        Error::Class {
            row: 1,
            found: 2,
            n_classes: 2
        }
    );
    let error = refusal(default(), &array![[0.0, 1.0], [f32::NAN, 0.0]], &[0, 1]);
    assert!(matches!(
        error,
        Error::Value {
            row: 1,
            feature: 0,
            ..
        }
    ));
    let error = refusal(
        MlpParams {
            batch_size: 0,
            ..default()
        },
        &good,
        &[0, 1],
    );
    assert!(matches!(error, Error::Zero { .. }));
    let error = refusal(
        MlpParams {
            n_hidden: Some(usize::MAX),
            ..default()
        },
        &good,
        &[0, 1],
    );
    assert!(matches!(error, Error::TooManyUnits { .. }));
    let error = refusal(default(), &Array2::zeros((1, 600_000)), &[0]);
    assert!(matches!(error, Error::TooManyWeights { .. }));

    let (features, classes) = quadrants(5000, 40, 1);
    let error = refusal(with(Trainer::LevenbergMarquardt), &features, &classes);
    assert_eq!(
        error,
        Error::TooLargeForLevenbergMarquardt {
            n_residuals: 10_000,
            n_weights: 3485
        }
    );

    let network = default().fit(good.view(), &[0, 1], 2, &mut rng(1)).unwrap();
    assert_eq!(
        network.predict(features.view()),
        Err(Error::Features {
            found: 40,
            expected: 2
        })
    );
}
