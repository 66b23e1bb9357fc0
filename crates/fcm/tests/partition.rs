//! Fuzzy c-means against scikit-fuzzy, the paper's equations, and data with known clusters.

use std::collections::BTreeSet;

use fcm::{Error, FcmParams, OnCollapse, Partition, Start, Stop};
use ndarray::{Array2, ArrayView2, Axis, array, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn clusters(n_clusters: usize) -> FcmParams {
    FcmParams {
        n_clusters,
        ..FcmParams::default()
    }
}

fn fit(params: &FcmParams, features: &Array2<f32>) -> Partition {
    params.fit(features.view(), &mut rng(1)).unwrap()
}

/// Exactly `iterations` iterations at one `m`, from the given centres.
fn from_centres(centres: Array2<f32>, fuzziness: f64, iterations: usize) -> FcmParams {
    FcmParams {
        n_clusters: centres.nrows(),
        fuzziness,
        tolerance: 0.0,
        max_iterations: iterations,
        start: Start::Centres(centres),
        on_collapse: OnCollapse::Keep,
    }
}

/// Row `i` is in blob `i % n_blobs`, with unit variance, around a point within `±reach`.
fn blobs(
    (n_rows, n_features): (usize, usize),
    n_blobs: usize,
    reach: f32,
    seed: u64,
) -> Array2<f32> {
    let mut rng = rng(seed);
    let means =
        Array2::from_shape_simple_fn((n_blobs, n_features), || rng.random_range(-reach..reach));
    Array2::from_shape_fn((n_rows, n_features), |(row, feature)| {
        let noise: f32 = (0..3).map(|_| rng.random_range(-1.0..1.0)).sum();
        means[[row % n_blobs, feature]] + noise
    })
}

/// How many blobs are the main content of a cluster of their own.
fn blobs_found(partition: &Partition, n_blobs: usize) -> usize {
    let rows = partition.select_centres(n_blobs);
    rows.iter()
        .map(|row| row % n_blobs)
        .collect::<BTreeSet<_>>()
        .len()
}

#[track_caller]
fn assert_close(found: ArrayView2<f32>, expected: &Array2<f32>, tolerance: f32) {
    assert_eq!(found.dim(), expected.dim());
    let close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{found} is not {expected}");
}

#[test]
fn iterations_match_scikit_fuzzy() {
    let matrix = |value: &Value| {
        let rows: Vec<[f32; 3]> = serde_json::from_value(value.clone()).unwrap();
        Array2::from(rows)
    };
    let reference: Value = serde_json::from_str(include_str!("data/scikit_fuzzy.json")).unwrap();
    for case in reference["cases"].as_array().unwrap() {
        let number = |name: &str| case[name].as_f64().unwrap();
        let params = from_centres(
            matrix(&case["start"]),
            number("m"),
            number("iterations") as usize,
        );
        let partition = fit(&params, &matrix(&reference["rows"]));
        let new = partition
            .membership_of(matrix(&reference["new_rows"]).view())
            .unwrap();
        // The peer works in `f64`; this allows for five iterations of `f32` rounding.
        assert_close(partition.centres(), &matrix(&case["centres"]), 1e-5);
        assert_close(partition.memberships(), &matrix(&case["memberships"]), 1e-5);
        assert_close(new.view(), &matrix(&case["new_memberships"]), 1e-5);
        assert!((partition.objective() / number("objective") - 1.0).abs() < 1e-5);
        assert!((partition.partition_coefficient() - number("partition_coefficient")).abs() < 1e-5);
    }
}

/// Eq. 2, as the paper writes it.
fn plain_memberships(features: &Array2<f32>, centres: &Array2<f32>, m: f64) -> Array2<f64> {
    let distances = Array2::from_shape_fn((features.nrows(), centres.nrows()), |(row, cluster)| {
        (&features.row(row) - &centres.row(cluster))
            .mapv(f64::from)
            .pow2()
            .sum()
            .sqrt()
    });
    Array2::from_shape_fn(distances.dim(), |(row, cluster)| {
        let ratios = distances[[row, cluster]] / &distances.row(row);
        ratios.powf(2.0 / (m - 1.0)).sum().recip()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_iteration_is_equations_2_and_3(
        shape in (12..1500usize, 1..40usize),
        n_clusters in 1..12usize,
        m in prop_oneof![Just(2.0), 1.2..10.0],
        seed: u64,
    ) {
        let features = blobs(shape, 3, 2.0, seed);
        let start = blobs((n_clusters, shape.1), 1, 0.1, !seed);
        let memberships = plain_memberships(&features, &start, m);
        let weights = memberships.powf(m).reversed_axes();
        let centres = weights.dot(&features.mapv(f64::from)) / weights.sum_axis(Axis(1)).insert_axis(Axis(1));

        // `f32` rounding, which the powers magnify up to tenfold.
        let before = fit(&from_centres(start.clone(), m, 0), &features);
        assert_close(before.memberships(), &memberships.mapv(|u| u as f32), 1e-4);
        let after = fit(&from_centres(start, m, 1), &features);
        assert_close(after.centres(), &centres.mapv(|v| v as f32), 1e-4);
        prop_assert!(after.objective() <= before.objective() * (1.0 + 1e-5));
    }

    #[test]
    fn selectors_give_distinct_rows_even_among_copies(
        n_rows in 6..60usize,
        n_clusters in 1..7usize,
        n in 0..70usize,
        seed: u64,
    ) {
        let features = blobs((n_rows, 2), 2, 1.0, seed).mapv(|x| (x / 2.0).round());
        for params in [clusters(n_clusters), FcmParams::paper(n_clusters)] {
            let partition = fit(&params, &features);
            for row in partition.memberships().rows() {
                prop_assert!((row.sum() - 1.0).abs() < 1e-6);
            }
            let hybrid = partition.select_hybrid(n / 2, n - n / 2);
            for rows in [partition.select_centres(n), partition.select_borders(n), hybrid] {
                prop_assert_eq!(rows.len(), n.min(n_rows));
                prop_assert_eq!(rows.iter().collect::<BTreeSet<_>>().len(), rows.len());
            }
        }
    }
}

#[test]
fn selectors_follow_the_paper_with_ties_to_the_lowest_row() {
    let features = array![[4.0], [1.0], [10.0], [5.0], [0.0], [8.0], [1.0], [4.0]];
    let partition = fit(&from_centres(array![[0.0], [10.0]], 2.0, 0), &features);
    assert_eq!(partition.select_centres(5), [4, 2, 1, 5, 6]);
    assert_eq!(partition.select_borders(4), [3, 0, 7, 5]);
    assert_eq!(partition.select_hybrid(6, 2), [4, 2, 1, 5, 6, 3, 0, 7]);
    assert_eq!(partition.clusters(), [0, 0, 1, 0, 0, 1, 0, 0]);
}

#[test]
fn memberships_that_round_to_one_still_rank_by_closeness() {
    let features = array![[2.0], [1.0], [0.5], [98.0], [99.5]];
    let partition = fit(&from_centres(array![[0.0], [100.0]], 1.05, 0), &features);
    assert_eq!(partition.select_centres(2), [2, 4]);
}

#[test]
fn a_row_on_a_centre_belongs_wholly_to_it() {
    let features = array![[0.0, 0.0], [3.0, 4.0], [7.0, 7.0]];
    for m in [1.01, 2.0, 10.0] {
        let centres = array![[0.0, 0.0], [3.0, 4.0], [3.0, 4.0]];
        let partition = fit(&from_centres(centres, m, 0), &features);
        assert_eq!(
            partition.memberships().slice(s![..2, ..]),
            array![[1.0, 0.0, 0.0], [0.0, 0.5, 0.5]]
        );
    }
}

#[test]
fn more_clusters_than_distinct_rows_leaves_the_fuzziness_alone() {
    let features = Array2::from_shape_fn((20, 2), |(row, _)| (row % 2) as f32);
    let partition = fit(&clusters(4), &features);
    assert_eq!(
        (partition.fuzziness(), partition.objective().round()),
        (2.0, 0.0)
    );
    assert_eq!(
        fit(&clusters(2), &Array2::ones((5, 3))).memberships(),
        Array2::from_elem((5, 2), 0.5)
    );
}

#[test]
fn twenty_five_blobs_get_a_centre_each() {
    for seed in 0..20 {
        let reach = if seed % 2 == 0 { 10.0 } else { 6.0 };
        let features = blobs((5000, 8), 25, reach, seed);
        let partition = clusters(25)
            .fit(features.view(), &mut rng(seed + 100))
            .unwrap();
        assert_eq!(blobs_found(&partition, 25), 25, "seed {seed}");
    }
}

#[test]
fn a_collapse_on_wide_data_lowers_the_fuzziness() {
    let features = blobs((600, 200), 5, 0.7, 1);
    let collapsed = fit(&FcmParams::paper(5), &features);
    assert!(
        collapsed.partition_coefficient() < 0.201,
        "every membership is about 1/5"
    );
    assert_eq!(collapsed.fuzziness(), 2.0);

    let adapted = fit(&clusters(5), &features);
    assert!(adapted.fuzziness() < 2.0);
    assert_eq!(blobs_found(&adapted, 5), 5);
    assert_eq!(
        fit(&clusters(5), &blobs((600, 4), 5, 20.0, 1)).fuzziness(),
        2.0
    );
}

#[test]
fn neither_a_large_mean_nor_the_unit_changes_the_memberships() {
    // Sixteenths, so that the moved values are exact.
    let features = blobs((300, 3), 3, 4.0, 1).mapv(|x| (x * 16.0).round() / 16.0);
    let expected = fit(&clusters(3), &features).memberships().to_owned();
    for moved in [
        &features + 1e6,
        &features * 2f32.powi(-100),
        &features * 2f32.powi(120),
    ] {
        let partition = fit(&clusters(3), &moved);
        assert_eq!(partition.stop(), Stop::Converged);
        // The fits may stop at different iterations, each within the tolerance of 1e-5.
        assert_close(partition.memberships(), &expected, 1e-4);
        assert_eq!(
            partition.membership_of(moved.view()).unwrap(),
            partition.memberships()
        );
    }
}

#[test]
fn one_wild_value_does_not_blur_the_other_rows() {
    let mut features = blobs((300, 3), 3, 20.0, 1);
    features[[299, 0]] = 1e20;
    let found = fit(&clusters(4), &features).clusters();
    assert!((0..299).all(|row| found[row] == found[row % 3]));
    assert_eq!(found.iter().collect::<BTreeSet<_>>().len(), 4);

    let far = fit(&clusters(2), &array![[0.0], [1.0]]).membership_of(array![[f32::MAX]].view());
    assert_eq!(far.unwrap(), array![[0.5, 0.5]]);
}

#[test]
fn one_wild_value_does_not_end_the_fit_early() {
    let mut features = blobs((301, 3), 3, 3.0, 1);
    features[[300, 0]] = 1e9;
    let partition = fit(&clusters(4), &features);
    assert_eq!(partition.stop(), Stop::Converged);
    let settled = from_centres(partition.centres().to_owned(), partition.fuzziness(), 100);
    // Steps of under 1e-5 that keep shrinking do not add up to much more.
    assert_close(
        partition.memberships(),
        &fit(&settled, &features).memberships().to_owned(),
        1e-4,
    );
}

#[test]
fn a_centre_that_no_row_counts_towards_stays_put() {
    let start = array![[0.0], [1e30]];
    let partition = fit(&from_centres(start.clone(), 2.0, 3), &Array2::zeros((4, 1)));
    assert_eq!(partition.centres(), start);
}

#[test]
fn the_iteration_cap_is_reported() {
    let features = blobs((200, 2), 3, 5.0, 1);
    let capped = fit(
        &FcmParams {
            max_iterations: 2,
            ..FcmParams::paper(3)
        },
        &features,
    );
    assert_eq!(
        (capped.stop(), capped.n_iterations()),
        (Stop::IterationCap, 2)
    );
    assert_eq!(fit(&FcmParams::paper(3), &features).stop(), Stop::Converged);
}

#[test]
fn neither_threads_nor_memory_order_change_a_result() {
    let features = blobs((9001, 24), 12, 3.0, 1);
    let by_column = features
        .t()
        .as_standard_layout()
        .into_owned()
        .reversed_axes();
    let [one, three] = [(1, &features), (3, &by_column)].map(|(threads, features)| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| fit(&clusters(12), features))
    });
    assert_eq!(one.memberships(), three.memberships());

    let [by_row, by_column] = [&features, &by_column].map(|start| {
        fit(
            &from_centres(start.slice(s![..5, ..]).to_owned(), 2.0, 2),
            &features,
        )
    });
    assert_eq!(by_row.centres(), by_column.centres());
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let good = array![[0.0, 1.0], [1.0, 0.0]];
    let refusal = |params: FcmParams, features: &Array2<f32>| {
        params.fit(features.view(), &mut rng(1)).unwrap_err()
    };
    assert!(matches!(
        refusal(clusters(1), &Array2::zeros((3, 0))),
        Error::Empty { .. }
    ));
    for found in [0, 3] {
        assert_eq!(
            refusal(clusters(found), &good),
            Error::Clusters { found, n_rows: 2 }
        );
    }
    for fuzziness in [1.0, 11.0, f64::NAN] {
        let error = refusal(
            FcmParams {
                fuzziness,
                ..clusters(2)
            },
            &good,
        );
        assert!(matches!(error, Error::Fuzziness { .. }));
    }
    let error = refusal(
        FcmParams {
            tolerance: -1.0,
            ..clusters(2)
        },
        &good,
    );
    assert_eq!(error, Error::Tolerance { found: -1.0 });
    let error = refusal(from_centres(array![[0.0]], 2.0, 1), &good);
    assert_eq!(
        error,
        Error::StartShape {
            found: (1, 1),
            expected: (1, 2)
        }
    );
    let error = refusal(clusters(2), &array![[0.0, 1.0], [f32::INFINITY, 0.0]]);
    assert_eq!(
        error,
        Error::NotFinite {
            row: 1,
            feature: 0,
            found: f32::INFINITY
        }
    );
    let error = refusal(clusters(40_000), &Array2::zeros((40_000, 1)));
    assert!(matches!(error, Error::TooLarge { .. }));

    let partition = fit(&clusters(2), &good);
    let error = partition.membership_of(array![[1.0]].view()).unwrap_err();
    assert_eq!(
        error,
        Error::Features {
            found: 1,
            expected: 2
        }
    );
    assert_eq!(
        partition
            .membership_of(good.slice(s![..0, ..]))
            .unwrap()
            .dim(),
        (0, 2)
    );
}
