//! The solver against hand calculations and the optimality conditions, recomputed in plain `f64`.

use ndarray::{Array2, array};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use svm_core::{Dual, Error, Example, Kernel, Points, Sign, Solver, SolverParams};

const KERNELS: [Kernel; 3] = [
    Kernel::Rbf { gamma: 0.7 },
    Kernel::Linear,
    Kernel::Polynomial {
        gamma: 0.4,
        coef0: 1.0,
        degree: 3,
    },
];

fn example(row: usize, positive: bool, cost: f64) -> Example {
    Example {
        row,
        sign: if positive {
            Sign::Positive
        } else {
            Sign::Negative
        },
        cost,
    }
}

fn fit(points: &Points, examples: &[Example], params: SolverParams) -> Dual {
    let mut dual = Dual::default();
    let report = Solver::new(points, params)
        .unwrap()
        .fit(&mut dual, examples)
        .unwrap();
    assert!(report.converged, "{report:?}");
    dual
}

/// Checks feasibility and Luo et al.'s eqs. 3-4 with none of the solver's arithmetic.
fn assert_optimal(points: &Points, examples: &[Example], dual: &Dual) {
    let (features, kernel) = (points.features(), points.space().kernel());
    let support = dual.support();
    assert!(support.iter().map(|(_, beta)| beta).sum::<f64>().abs() < 1e-9);
    assert!(
        support
            .iter()
            .all(|&(row, _)| examples.iter().any(|example| example.row == row))
    );

    let (mut lowest_bias, mut highest_bias) = (f64::NEG_INFINITY, f64::INFINITY);
    for &Example { row, sign, cost } in examples {
        let alpha = support
            .iter()
            .find(|s| s.0 == row)
            .map_or(0.0, |s| s.1 * sign.value());
        assert!(
            (0.0..=cost).contains(&alpha),
            "alpha is {alpha}, and C {cost}"
        );
        let sum: f64 = support
            .iter()
            .map(|&(i, beta)| beta * kernel.value(features.row(i), features.row(row)))
            .sum();
        // The bias that would put this row exactly on its margin.
        let on_margin = sign.value() - sum;
        let (outside, inside) = (alpha < cost, alpha > 0.0);
        let (from_below, from_above) = if sign == Sign::Positive {
            (outside, inside)
        } else {
            (inside, outside)
        };
        if from_below {
            lowest_bias = lowest_bias.max(on_margin);
        }
        if from_above {
            highest_bias = highest_bias.min(on_margin);
        }
    }
    // The tolerance, and half as much again for kernel values in f32.
    assert!(
        lowest_bias - highest_bias < 1.5e-3,
        "gap {}",
        lowest_bias - highest_bias
    );
}

/// Overlapping classes with a curved boundary, the same on every call.
fn waves(n_rows: usize, n_features: usize, cost: f64) -> (Array2<f32>, Vec<Example>) {
    let noise = |i: usize| ((i as f64 * 12.9898).sin() * 43758.5453).fract() as f32;
    let features =
        Array2::from_shape_fn((n_rows, n_features), |(i, j)| noise(1 + i * n_features + j));
    let positive =
        |i: usize| (3.0 * features[[i, 0]]).sin() + 0.5 * noise(7 * i + 3) > features[[i, 1]];
    let examples = (0..n_rows)
        .map(|row| example(row, positive(row), cost))
        .collect();
    (features, examples)
}

#[test]
fn two_points_give_the_solution_worked_by_hand() {
    let features = array![[1.0, 1.0], [4.0, 5.0]];
    let points = Points::new(features.view(), Kernel::Linear).unwrap();
    let dual = fit(
        &points,
        &[example(0, false, 9.0), example(1, true, 9.0)],
        SolverParams::default(),
    );
    // They are 5 apart, so ‖w‖ = 2/5 and α = 2/25. Only f32 rounding may move these.
    let close = |a: f64, b: f64| (a - b).abs() < 1e-6;
    assert!(
        dual.support()
            .iter()
            .all(|(_, beta)| close(beta.abs(), 0.08))
    );
    assert!(close(dual.squared_weight_norm(), 0.16) && close(dual.objective(), -0.08));
    let decisions = dual
        .decisions(&points, array![[2.5, 3.0], [7.0, 9.0]].view())
        .unwrap();
    assert!(
        close(decisions[0], 0.0) && close(decisions[1], 3.0),
        "{decisions:?}"
    );
}

#[test]
fn neither_the_cache_size_nor_the_thread_count_changes_a_bit() {
    for (n_rows, n_features) in [(5000, 3), (1300, 70)] {
        let (features, examples) = waves(n_rows, n_features, 3.0);
        let points = Points::new(
            features.view(),
            Kernel::Rbf {
                gamma: 2.0 / n_features as f64,
            },
        )
        .unwrap();
        let solve = |cache_bytes, threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                fit(
                    &points,
                    &examples,
                    SolverParams {
                        cache_bytes,
                        ..Default::default()
                    },
                )
            })
        };
        let roomy = solve(1 << 28, 3);
        assert_optimal(&points, &examples, &roomy);
        for cache_bytes in [0, 3_500_000] {
            assert_eq!(solve(cache_bytes, 1).support(), roomy.support());
        }
    }
}

#[test]
fn cached_rows_stay_exact_as_examples_join() {
    let (mut features, examples) = waves(400, 5, 30.0);
    // A row so far out that its kernel values are computed another way.
    features.row_mut(3).fill(4.0);
    let points = Points::new(features.view(), Kernel::Rbf { gamma: 1.0 }).unwrap();
    let grow = |cache_bytes| {
        let params = SolverParams {
            cache_bytes,
            ..Default::default()
        };
        let (mut solver, mut dual) = (Solver::new(&points, params).unwrap(), Dual::default());
        // Newcomers land all over the list: one, a few, and too many to fit in.
        for count in [120, 121, 122, 128, 129, 140, 204, 205, 300, 301, 400] {
            let joined = examples.iter().filter(|e| e.row * 7 % 400 < count);
            solver
                .fit(&mut dual, &Vec::from_iter(joined.copied()))
                .unwrap();
        }
        dual
    };
    let cached = grow(1 << 28);
    assert_optimal(&points, &examples, &cached);
    assert_eq!(grow(0).support(), cached.support());
}

#[test]
fn rounding_does_not_pile_up_as_the_cost_swings() {
    let (features, mut examples) = waves(300, 2, 1.0);
    let points = Points::new(features.view(), Kernel::Rbf { gamma: 0.7 }).unwrap();
    let mut solver = Solver::new(&points, SolverParams::default()).unwrap();
    let mut dual = Dual::default();
    for cost in [20.0, 0.001, 20.0, 0.001, 20.0] {
        for example in &mut examples {
            // Unequal costs, so that the solution cannot just be scaled down.
            example.cost = if cost > 1.0 && example.row % 2 == 0 {
                cost / 2.0
            } else {
                cost
            };
        }
        solver.fit(&mut dual, &examples).unwrap();
        examples.iter_mut().for_each(|example| example.cost = 20.0);
        solver.fit(&mut dual, &examples).unwrap();
        assert_optimal(&points, &examples, &dual);
    }
}

#[test]
fn a_narrow_kernel_that_frees_every_row_converges() {
    let (features, examples) = waves(4500, 6, 10.0);
    let points = Points::new(features.view(), Kernel::Rbf { gamma: 60.0 }).unwrap();
    let dual = fit(&points, &examples, SolverParams::default());
    assert!(dual.support().len() > 4400);
    assert_optimal(&points, &examples, &dual);
}

#[test]
fn a_start_far_from_the_solution_with_every_row_free_converges() {
    let (features, mut examples) = waves(9000, 3, 0.001);
    let points = Points::new(features.view(), Kernel::Rbf { gamma: 0.05 }).unwrap();
    let mut solver = Solver::new(&points, SolverParams::default()).unwrap();
    let mut dual = Dual::default();
    for cost in [0.1, 100.0] {
        // Unequal factors rule out scaling, so every row that was at its bound is now free.
        for example in &mut examples {
            example.cost = cost + cost * cost * (example.row % 2) as f64 / 100.0;
        }
        assert!(solver.fit(&mut dual, &examples).unwrap().converged);
    }
}

#[test]
fn a_working_set_too_large_for_smo_is_solved_in_passes_of_its_own() {
    // Labels that are pure noise make every row a support vector, and the working sets huge.
    let (features, _) = waves(70_000, 2, 0.0);
    let examples: Vec<_> = (0..70_000)
        .map(|row| example(row, row % 2 == 0, 0.01))
        .collect();
    let points = Points::new(features.view(), KERNELS[0]).unwrap();
    let dual = fit(&points, &examples, SolverParams::default());
    let support = dual.support();
    for Example { row, sign, cost } in examples.into_iter().step_by(701) {
        let term =
            |&(i, beta): &(usize, f64)| beta * KERNELS[0].value(features.row(i), features.row(row));
        let margin = sign.value() * (support.iter().map(term).sum::<f64>() + dual.bias());
        let alpha = support
            .iter()
            .find(|s| s.0 == row)
            .map_or(0.0, |s| s.1.abs());
        assert!(
            (alpha == 0.0 || margin < 1.0015) && (alpha == cost || margin > 0.9985),
            "{alpha}, {margin}"
        );
    }
}

#[test]
fn the_iteration_cap_is_reported_and_the_fit_can_be_resumed() {
    let (features, examples) = waves(300, 3, 10.0);
    let points = Points::new(features.view(), KERNELS[0]).unwrap();
    let mut dual = Dual::default();
    let capped = SolverParams {
        max_iterations: 5,
        ..Default::default()
    };
    let report = Solver::new(&points, capped)
        .unwrap()
        .fit(&mut dual, &examples)
        .unwrap();
    assert!(!report.converged && report.iterations == 5 && report.gap > 1e-3);
    let mut solver = Solver::new(&points, SolverParams::default()).unwrap();
    assert!(solver.fit(&mut dual, &examples).unwrap().converged);
    assert_eq!(solver.fit(&mut dual, &examples).unwrap().iterations, 0);
}

#[test]
fn rows_of_no_cost_count_as_absent() {
    let (features, mut examples) = waves(200, 3, 5.0);
    let points = Points::new(features.view(), KERNELS[0]).unwrap();
    let tight = SolverParams {
        tolerance: 1e-6,
        ..Default::default()
    };
    let absent = fit(&points, &examples[50..], tight)
        .decisions(&points, features.view())
        .unwrap();
    examples[..50]
        .iter_mut()
        .for_each(|example| example.cost = 0.0);
    let held_out = fit(&points, &examples, tight)
        .decisions(&points, features.view())
        .unwrap();
    for (row, decision) in held_out.into_iter().enumerate() {
        assert!(
            (decision - absent[row]).abs() < 1e-4,
            "both are within rounding of one optimum"
        );
    }
}

#[test]
fn bad_input_is_an_error() {
    let features = array![[0.0], [1e9]];
    let new = |kernel| Points::new(features.view(), kernel);
    assert!(matches!(
        new(Kernel::Rbf { gamma: f64::NAN }),
        Err(Error::Parameter { .. })
    ));
    assert!(matches!(new(KERNELS[2]), Err(Error::Overflow { row: 1 })));
    let nan = array![[0.0, f32::NAN]];
    assert!(matches!(
        Points::new(nan.view(), Kernel::Linear),
        Err(Error::Value {
            row: 0,
            feature: 1,
            ..
        })
    ));

    let points = new(Kernel::Linear).unwrap();
    let fit = |examples: &[Example]| {
        Solver::new(&points, SolverParams::default())?.fit(&mut Dual::default(), examples)
    };
    assert_eq!(
        fit(&[example(2, true, 1.0)]),
        Err(Error::UnknownRow { row: 2, n_rows: 2 })
    );
    assert_eq!(
        fit(&[example(1, true, 1.0), example(1, false, 1.0)]),
        Err(Error::RepeatedRow { row: 1 })
    );
    assert!(matches!(
        fit(&[example(0, true, -1.0)]),
        Err(Error::Parameter { .. })
    ));
}

const N_ROWS: usize = 150;

/// Values on a coarse grid, so that some rows are duplicates with opposite labels.
fn any_features() -> impl Strategy<Value = Array2<f32>> {
    (1..6_usize).prop_flat_map(|n_features| {
        prop::collection::vec(-6..=6_i8, N_ROWS * n_features).prop_map(move |values| {
            Array2::from_shape_fn((N_ROWS, n_features), |(i, j)| {
                f32::from(values[i * n_features + j]) / 5.0
            })
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_fit_in_a_series_of_edits_is_optimal_and_as_good_as_a_fresh_one(
        features in any_features(),
        kernel in prop::sample::select(&KERNELS[..]),
        mut labels in prop::collection::vec(any::<Option<bool>>(), N_ROWS),
        rounds in prop::collection::vec((
            prop::collection::vec((0..N_ROWS, any::<Option<bool>>()), 0..30),
            prop::sample::select(&[0.1, 1.0, 1.0, 7.0][..]),
            prop::sample::select(&[1.0, 1.0, 2.5][..]),
        ), 1..6),
    ) {
        let points = Points::new(features.view(), kernel).unwrap();
        let mut solver = Solver::new(&points, SolverParams::default()).unwrap();
        let mut dual = Dual::default();
        for (edits, cost, positive_weight) in rounds {
            // A third of the rounds change the costs alone.
            for &(row, label) in edits.iter().skip(10) {
                labels[row] = label;
            }
            let weighted = |row, positive| example(row, positive, cost * if positive { positive_weight } else { 1.0 });
            let examples: Vec<_> = (0..N_ROWS).rev().filter_map(|row| Some(weighted(row, labels[row]?))).collect();
            prop_assert!(solver.fit(&mut dual, &examples).unwrap().converged);
            assert_optimal(&points, &examples, &dual);
            let fresh = fit(&points, &examples, SolverParams::default()).objective();
            prop_assert!((dual.objective() - fresh).abs() <= 1e-4 * fresh.abs(), "{} and {fresh}", dual.objective());
        }
    }
}
