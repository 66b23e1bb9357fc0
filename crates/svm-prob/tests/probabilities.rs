//! The multi-class model against the paper's equations, worked in plain `f64`.

use ndarray::{Array2, ArrayView2, Axis, array};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use svm_prob::{
    ClassBalance, Coupling, Error, GridSearch, IncrementalSvm, Kernel, Model, Scores, SvmParams,
    Tuner, scale_gamma, stratified_folds,
};

/// Overlapping classes, each around its own point of a circle.
fn blobs(n_rows: usize, n_classes: usize, seed: u64) -> (Array2<f32>, Vec<usize>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let classes: Vec<usize> = (0..n_rows).map(|row| row % n_classes).collect();
    let features = Array2::from_shape_fn((n_rows, 3), |(row, feature)| {
        let angle = std::f32::consts::TAU * classes[row] as f32 / n_classes as f32;
        [angle.cos(), angle.sin(), 0.0][feature] + rng.random_range(-1.0..1.0)
    });
    (features, classes)
}

/// Solves far beyond the usual tolerance, so that two routes to one optimum can be compared.
fn exact() -> SvmParams {
    SvmParams {
        kernel: Kernel::Rbf { gamma: 0.5 },
        c: 3.0,
        slope: 8.0,
        tolerance: 1e-6,
        ..SvmParams::default()
    }
}

fn largest_difference(a: ArrayView2<f32>, b: ArrayView2<f32>) -> f32 {
    assert_eq!(a.dim(), b.dim());
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    (&a - &b).fold(0.0, |largest, difference| difference.abs().max(largest))
}

fn with_threads<T: Send>(n_threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(n_threads)
        .build()
        .unwrap()
        .install(work)
}

#[test]
fn three_points_on_a_line_give_eqs_6_to_8_worked_by_hand() {
    // Boundaries lie at 1, 5 and 6, and f / ‖w‖ is the distance from them, whatever the margin.
    let wins = |slope: f32| {
        let win = |distance: f32| 1.0 / (1.0 + (-slope * distance).exp());
        [[-2.0, 2.0], [2.0, 3.0], [-2.0, -3.0]].map(|distances| distances.map(win))
    };
    let product = wins(0.7).map(|[p, q]| p * q);
    // The margins are 2, 10 and 8 wide, and ‖w‖ is 2 over that.
    let base_slope = 256_f32.ln() * (1.0 + 0.2 + 0.25) / 3.0;
    let odds = wins(base_slope).map(|[p, q]| (1.0 / p + 1.0 / q - 1.0).powf(-0.7 / base_slope));
    for (coupling, scores) in [(Coupling::Product, product), (Coupling::Odds, odds)] {
        let params = SvmParams {
            kernel: Kernel::Linear,
            slope: 0.7,
            coupling,
            ..exact()
        };
        let model = params
            .fit(array![[0.0], [2.0], [10.0]].view(), &[0, 1, 2])
            .unwrap();
        let found = model.probabilities(array![[3.0]].view()).unwrap();
        let expected = ndarray::arr2(&[scores]) / scores.iter().sum::<f32>();
        assert!(largest_difference(found.view(), expected.view()) < 1e-6);
    }
}

#[test]
fn by_default_the_slope_changes_no_prediction() {
    let (features, classes) = blobs(600, 6, 3);
    let [low, high] = [0.5, 500.0].map(|slope| {
        let params = SvmParams {
            slope,
            c: 1000.0,
            ..SvmParams::default()
        };
        params
            .fit(features.view(), &classes)
            .unwrap()
            .predict(features.view())
            .unwrap()
    });
    assert_eq!(low, high);
}

#[test]
fn with_two_classes_both_rules_are_eq_6_however_far_a_row_lies() {
    let rows = array![[1.5], [-30.0], [400.0]];
    for coupling in [Coupling::Product, Coupling::Odds] {
        let params = SvmParams {
            kernel: Kernel::Linear,
            slope: 0.01,
            coupling,
            ..exact()
        };
        let model = params.fit(array![[0.0], [2.0]].view(), &[0, 1]).unwrap();
        let expected = rows.mapv(|x: f32| 1.0 / (1.0 + (-0.01 * (x - 1.0)).exp()));
        let found = model.probabilities(rows.view()).unwrap();
        assert!(largest_difference(found.slice(ndarray::s![.., 1..]), expected.view()) < 1e-6);
    }
}

#[test]
fn a_class_weight_moves_the_boundary_towards_the_other_class() {
    let (features, classes) = blobs(200, 2, 0);
    let n_predicted_first = |weight: f64| {
        let model = SvmParams {
            class_weights: vec![weight],
            ..exact()
        }
        .fit(features.view(), &classes)
        .unwrap();
        model
            .predict(features.view())
            .unwrap()
            .iter()
            .filter(|&&class| class == 0)
            .count()
    };
    assert!(n_predicted_first(0.001) < n_predicted_first(1.0));
}

#[test]
fn a_reloaded_model_predicts_the_same_bits() {
    let (features, classes) = blobs(90, 4, 1);
    for kernel in [
        exact().kernel,
        Kernel::Linear,
        Kernel::Polynomial {
            gamma: 0.3,
            coef0: 1.0,
            degree: 2,
        },
    ] {
        let params = SvmParams {
            kernel,
            feature_weights: vec![2.0, 1.0, 0.1],
            ..exact()
        };
        let model = params.fit(features.view(), &classes).unwrap();
        let reloaded: Model =
            serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        assert_eq!(
            reloaded.probabilities(features.view()),
            model.probabilities(features.view())
        );
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let (features, classes) = blobs(30, 3, 2);
    let sound = serde_json::to_value(exact().fit(features.view(), &classes).unwrap()).unwrap();
    for (place, value, message) in [
        ("/version", serde_json::json!(2), "version 2"),
        (
            "/machines/0/support/0/0",
            serde_json::json!(999),
            "not there",
        ),
        ("/machines/1/classes/1", serde_json::json!(0), "each pair"),
        (
            "/machines/2/classes/1",
            serde_json::json!(u64::MAX),
            "out of range",
        ),
        ("/machines", serde_json::json!([]), "out of range"),
        ("/centre", serde_json::json!([1.0]), "features"),
        ("/slope", serde_json::json!(-1.0), "slope"),
    ] {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        let error = serde_json::from_value::<Model>(damaged)
            .unwrap_err()
            .to_string();
        assert!(error.contains(message), "{place}: {error}");
    }
}

#[test]
fn bad_input_is_an_error_and_an_iteration_cap_is_reported() {
    let (features, classes) = blobs(60, 2, 3);
    let fit = |params: SvmParams, classes: &[usize]| params.fit(features.view(), classes);
    assert_eq!(
        fit(exact(), &[4; 60]).unwrap_err(),
        Error::TooFewClasses { found: 1 }
    );
    assert!(matches!(
        fit(exact(), &classes[1..]),
        Err(Error::Length { .. })
    ));
    assert!(matches!(
        fit(exact(), &[usize::MAX; 60]),
        Err(Error::TooManyClasses { .. })
    ));
    assert!(fit(SvmParams { c: 0.0, ..exact() }, &classes).is_err());
    let capped = fit(
        SvmParams {
            max_iterations: 2,
            ..exact()
        },
        &classes,
    )
    .unwrap();
    assert!(!capped.converged());
    assert!(capped.predict(array![[1.0]].view()).is_err());
    assert!(
        capped
            .predict(array![[1.0, f32::INFINITY, 0.0]].view())
            .is_err()
    );
}

#[test]
fn identical_rows_of_two_classes_are_a_coin_toss() {
    let features = Array2::ones((4, 2));
    let model = exact().fit(features.view(), &[0, 1, 0, 1]).unwrap();
    assert_eq!(
        model.probabilities(features.view()).unwrap(),
        Array2::from_elem((4, 2), 0.5)
    );
}

#[test]
fn each_grid_cell_equals_separate_fits_on_its_folds() {
    let (features, mut classes) = blobs(140, 3, 4);
    // A class with one row, which its own fold's machines never see.
    classes[0] = 3;
    let folds = stratified_folds(&classes, 4, &mut ChaCha8Rng::seed_from_u64(0));
    let search = GridSearch {
        base: exact(),
        gammas: vec![0.1, 1.0],
        cs: vec![30.0, 0.5, 4.0],
        slopes: vec![],
        n_folds: 4,
    };
    let report = with_threads(1, || {
        search
            .run_on_folds(features.view(), &classes, &folds)
            .unwrap()
    });
    let frugal = GridSearch {
        base: SvmParams {
            cache_bytes: 0,
            ..exact()
        },
        ..search
    };
    let threaded = with_threads(3, || {
        frugal
            .run_on_folds(features.view(), &classes, &folds)
            .unwrap()
    });

    let by_separate_fits = |params: &SvmParams| {
        let (mut likelihood, mut predictions) = (0.0, vec![0; 140]);
        for fold in 0..4 {
            let (held, kept): (Vec<usize>, Vec<usize>) =
                (0..140).partition(|&row| folds[row] == fold);
            let kept_classes: Vec<_> = kept.iter().map(|&row| classes[row]).collect();
            let model = params
                .fit(features.select(Axis(0), &kept).view(), &kept_classes)
                .unwrap();
            let (probabilities, predicted) = (
                model.probabilities(features.view()).unwrap(),
                model.predict(features.view()).unwrap(),
            );
            for row in held {
                likelihood += probabilities
                    .get([row, classes[row]])
                    .map_or(0.0, |&p| f64::from(p).ln());
                predictions[row] = predicted[row];
            }
        }
        (likelihood, predictions)
    };
    assert_eq!(report.cells().len(), 6);
    for (cell, threaded) in report.cells().iter().zip(threaded.cells()) {
        assert_eq!(cell.log_likelihood, threaded.log_likelihood);
        let (likelihood, predictions) = by_separate_fits(&cell.params);
        assert!(
            (cell.log_likelihood - likelihood).abs() < 0.01,
            "140 terms, each good to about 1e-5"
        );
        assert_eq!(cell.predictions, predictions);
        assert!(cell.log_likelihood <= report.best().log_likelihood);
        for factor in [0.9, 1.1] {
            assert!(
                by_separate_fits(&SvmParams {
                    slope: cell.params.slope * factor,
                    ..cell.params.clone()
                })
                .0 < likelihood
            );
        }
    }
}

#[test]
fn scores_do_not_depend_on_the_cache_or_the_threads() {
    let (features, classes) = blobs(700, 4, 5);
    let run = |cache_bytes| {
        let mut svm = IncrementalSvm::new(
            features.view(),
            SvmParams {
                cache_bytes,
                ..SvmParams::default()
            },
        )
        .unwrap();
        let mut scores = Scores::new(features.view()).unwrap();
        let mut labels = vec![None; 700];
        for (row, &class) in classes.iter().enumerate().take(200) {
            labels[row] = Some(class);
            svm.update(&labels).unwrap();
            scores.refresh(&svm).unwrap();
        }
        scores.probabilities().to_owned()
    };
    let roomy = with_threads(1, || run(1 << 28));
    // No slots at all, and so few that rows are pushed out.
    for cache_bytes in [0, 100_000] {
        assert_eq!(with_threads(3, || run(cache_bytes)), roomy);
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn probabilities_sum_to_one_and_the_prediction_is_the_most_probable_class(
        seed: u64,
        n_classes in 2..14_usize,
        coupling in prop::sample::select(&[Coupling::Odds, Coupling::Product][..]),
        log_slope in -3.0..9.0_f64,
        stretch in prop::sample::select(&[1.0, 1e14_f32][..]),
        kernel in prop::sample::select(vec![exact().kernel, Kernel::Linear, Kernel::Polynomial { gamma: 1.0, coef0: 1.0, degree: 3 }]),
    ) {
        let (features, classes) = blobs(70, n_classes, seed);
        // Doubled, so that every other class has no rows.
        let classes: Vec<_> = classes.iter().map(|class| 2 * class).collect();
        let params = SvmParams { kernel, coupling, slope: 10_f64.powf(log_slope), ..SvmParams::default() };
        let model = params.fit(features.view(), &classes).unwrap();
        let rows = features * stretch;
        let probabilities = model.probabilities(rows.view()).unwrap();
        for (row, predicted) in probabilities.rows().into_iter().zip(model.predict(rows.view()).unwrap()) {
            prop_assert!((row.sum() - 1.0).abs() < 1e-6, "f32 rounding alone may move {row}");
            prop_assert!(row.iter().all(|&p| (0.0..=row[predicted]).contains(&p)));
            prop_assert_eq!(row[1], 0.0);
        }
    }

    #[test]
    fn incremental_scores_equal_those_of_a_fresh_fit(
        seed: u64,
        rounds in prop::collection::vec((
            prop::collection::vec((0..100_usize, prop::option::weighted(0.8, 0..5_usize)), 0..25),
            prop::sample::select(&[(0.5, 3.0, 8.0), (0.5, 3.0, 8.0), (0.5, 3.0, 2.0), (0.5, 9.0, 8.0), (2.0, 3.0, 8.0)][..]),
        ), 1..10),
    ) {
        let (features, _) = blobs(100, 5, seed);
        let mut svm = IncrementalSvm::new(features.view(), exact()).unwrap();
        let mut scores = Scores::new(features.view()).unwrap();
        let mut labels = vec![None; 100];
        for (edits, (gamma, c, slope)) in rounds {
            edits.into_iter().for_each(|(row, label)| labels[row] = label);
            let params = SvmParams { kernel: Kernel::Rbf { gamma }, c, slope, ..exact() };
            svm.set_params(params.clone()).unwrap();
            svm.update(&labels).unwrap();
            let found = scores.refresh(&svm).unwrap();

            let (rows, classes): (Vec<_>, Vec<_>) = (0..100).filter_map(|row| Some((row, labels[row]?))).unzip();
            match params.fit(features.select(Axis(0), &rows).view(), &classes) {
                Ok(fresh) => {
                    let expected = fresh.probabilities(features.view()).unwrap();
                    // Two solutions to 1e-6 of a badly conditioned problem.
                    prop_assert!(largest_difference(found, expected.view()) < 1e-3);
                    let model = svm.model().unwrap();
                    prop_assert!(largest_difference(found, model.probabilities(features.view()).unwrap().view()) < 1e-4);
                    prop_assert_eq!(svm.n_support_vectors(), model.n_support_vectors());
                }
                Err(_) => prop_assert!(classes.iter().all(|&class| found.column(class).iter().all(|&p| p == 1.0))),
            }
        }
    }
}

#[test]
fn decision_values_are_the_distances_from_the_boundaries_in_half_margins() {
    let params = SvmParams {
        kernel: Kernel::Linear,
        ..exact()
    };
    let model = params
        .fit(array![[0.0], [2.0], [10.0]].view(), &[0, 1, 3])
        .unwrap();
    assert!(model.pairs().eq([[0, 1], [0, 3], [1, 3]]));
    let found = model.decision_values(array![[3.0], [0.0]].view()).unwrap();
    let expected = array![[-2.0, 0.4, 0.75], [1.0, 1.0, 1.5]];
    assert!(largest_difference(found.view(), expected.view()) < 1e-5);
}

/// The largest difference between two models' decision values, over the rows of `features`.
fn disagreement(models: [Model; 2], features: &Array2<f32>) -> f32 {
    let [a, b] = models.map(|model| model.decision_values(features.view()).unwrap());
    largest_difference(a.view(), b.view())
}

#[test]
fn a_whole_weight_is_that_many_copies_of_a_row() {
    let (features, classes) = blobs(60, 3, 0);
    let weights = Vec::from_iter((0..60).map(|row| (row % 4) as f64));
    let rows = Vec::from_iter((0..60).flat_map(|row| vec![row; row % 4]));
    let their_classes = Vec::from_iter(rows.iter().map(|&row| classes[row]));
    let copied = exact().fit(features.select(Axis(0), &rows).view(), &their_classes);
    let weighted = exact().fit_weighted(features.view(), &classes, &weights);
    // Some tolerances of the solver.
    assert!(disagreement([copied.unwrap(), weighted.unwrap()], &features) < 1e-4);
    for bad in [-1.0, f64::NAN, 0.0] {
        assert!(
            exact()
                .fit_weighted(features.view(), &classes, &[bad; 60])
                .is_err()
        );
    }
}

#[test]
fn balanced_classes_weigh_one_over_their_sizes_also_as_labels_come() {
    let (features, _) = blobs(60, 3, 0);
    let classes = Vec::from_iter((0..60).map(|row| [0, 1, 2, 0, 1, 0][row % 6]));
    let by_hand = SvmParams {
        class_weights: vec![20.0 / 30.0, 20.0 / 20.0, 20.0 / 10.0],
        ..exact()
    };
    let balanced = SvmParams {
        class_balance: ClassBalance::Balanced,
        ..exact()
    };
    let mut incremental = IncrementalSvm::new(features.view(), balanced.clone()).unwrap();
    for n_labels in [59, 60] {
        let labels = classes.iter().copied().enumerate().take(n_labels);
        incremental.update_sparse(labels).unwrap();
    }
    for model in [balanced.fit(features.view(), &classes), incremental.model()] {
        let expected = by_hand.fit(features.view(), &classes).unwrap();
        assert!(disagreement([model.unwrap(), expected], &features) < 1e-4);
    }
}

#[test]
fn gamma_scale_takes_the_variance_of_all_values_together() {
    // The mean is 3, and the squared deviations are 9, 1, 1 and 9.
    assert_eq!(scale_gamma(array![[0.0, 4.0], [2.0, 6.0]].view()), 0.1);
    assert_eq!(scale_gamma(Array2::<f32>::ones((3, 2)).view()), 1.0);
}

#[test]
fn copies_do_not_flatter_a_search() {
    let (features, _) = blobs(100, 1, 0);
    let rows = Vec::from_iter((0..300).map(|row| row % 100));
    let features = features.select(Axis(0), &rows);
    let classes = Vec::from_iter(rows.iter().map(|row| row % 2));
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let tuned = Tuner::default()
        .run(features.view(), &classes, rng)
        .unwrap();
    let grid = GridSearch::for_scaled_features(3).run(features.view(), &classes, rng);
    // The classes are random. This is three standard errors above a coin.
    assert!(tuned.accuracy < 0.65 && grid.unwrap().best().accuracy < 0.65);
}
