//! Every fast path against a plain version, at every level that the processor has.

use std::cell::Cell;

use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use ndarray::{Array2, ShapeBuilder};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

thread_local! {
    pub static FORCED_LEVEL: Cell<Option<Level>> = const { Cell::new(None) };
}

const RBF: Kernel = Kernel::Rbf { gamma: 0.1 };

pub fn at_every_level(test: impl Fn() + Sync) {
    for (name, level) in supported_levels() {
        println!("level {name}");
        let force = move |_| FORCED_LEVEL.set(Some(level));
        rayon::ThreadPoolBuilder::new()
            .num_threads(2)
            .start_handler(force)
            .build()
            .unwrap()
            .install(&test);
    }
}

/// Values in `(-1, 1)`, of which the share `density` is not zero.
pub fn random(shape: (usize, usize), density: f64) -> Array2<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(shape.0 as u64);
    Array2::from_shape_simple_fn(shape, || {
        rng.random_range(-1.0..1.0) * f32::from(rng.random_bool(density))
    })
}

fn kernel_matrix(space: &Space, points: &Array2<f32>) -> Vec<Block> {
    let columns = space.columns(points.rows());
    let mut matrix = vec![Block::ZERO; points.nrows() * columns.n_strips()];
    space.queries(points.rows()).evaluate(&columns, &mut matrix);
    matrix
}

fn assert_matches_plain(space: &Space, points: &Array2<f32>, tolerance: f64) {
    let matrix = kernel_matrix(space, points);

    for (i, row) in matrix.chunks(points.nrows().div_ceil(WIDTH)).enumerate() {
        let fast = Block::flatten(row).iter().zip(0..points.nrows());
        for (&fast, j) in fast.chain([(&space.self_similarity(points.row(i)), i)]) {
            let plain = space.kernel().value(points.row(i), points.row(j));
            let error = (f64::from(fast) - plain).abs() / plain.abs().max(1.0);
            assert!(error < tolerance, "k({i}, {j}) is {fast}, not {plain}");
        }
    }
}

#[test]
fn exp2_keeps_its_stated_accuracy() {
    at_every_level(|| {
        for step in -80_000..=127_000 {
            let x = step as f32 / 1000.0;
            let fast = dispatch!(level(), simd => exp2(f32x4::splat(simd, x))[0]);
            assert!(
                (f64::from(fast) / f64::from(x).exp2() - 1.0).abs() < 3e-7,
                "2^{x}"
            );
        }
        let ends = dispatch!(level(), simd => *exp(f32x4::simd_from(simd, [0.0, -1e30, f32::NEG_INFINITY, 0.0])));
        assert_eq!(ends, [1.0, 2_f32.powi(-80), 2_f32.powi(-80), 1.0]);
    });
}

#[test]
fn log2_1p_keeps_its_stated_accuracy() {
    at_every_level(|| {
        for step in 0..=10_000 {
            let x = step as f32 / 10_000.0;
            let fast = dispatch!(level(), simd => log2_1p(f32x4::splat(simd, x))[0]);
            assert!(
                (f64::from(fast) - (1.0 + f64::from(x)).log2()).abs() < 3e-7,
                "at {x}"
            );
        }
    });
}

#[test]
fn every_kernel_matches_its_plain_form_on_dense_sparse_and_ragged_shapes() {
    let cubic = Kernel::Polynomial {
        gamma: 0.3,
        coef0: 1.0,
        degree: 3,
    };
    at_every_level(|| {
        for kernel in [RBF, Kernel::Linear, cubic] {
            for (shape, density) in [
                ((1, 1), 1.0),
                ((64, 4), 1.0),
                ((71, 19), 1.0),
                ((131, 50), 0.1),
            ] {
                let space = Space::centred_on(kernel, vec![0.0; shape.1]);
                // Some tens of f32 roundings.
                assert_matches_plain(&space, &random(shape, density), 5e-6);
            }
        }
    });
}

#[test]
fn the_rbf_kernel_stays_accurate_far_from_the_origin_and_from_the_centre() {
    let mut points = random((70, 8), 1.0) + 1000.0;
    points
        .slice_mut(ndarray::s![..20, ..])
        .mapv_inplace(|value| value + 300.0);
    // Scaling rounds the far cluster's coordinates, of size 160, by 1e-5.
    at_every_level(|| assert_matches_plain(&Space::new(RBF, points.view()), &points, 3e-5));
}

#[test]
fn feature_weights_stretch_the_axes() {
    let points = ndarray::array![[0.0, 0.0, 0.0], [1.0, 1.0, 9.0]];
    let space = Space::new(RBF, points.view()).weighted(&[3.0, 1.0, 0.0]);
    assert!((kernel_matrix(&space, &points)[0].0[1] - (-1.0_f32).exp()).abs() < 1e-6);
}

#[test]
fn a_kernel_row_does_not_depend_on_its_batch_or_on_the_memory_order() {
    let mut points = random((40, 30), 0.2);
    points
        .slice_mut(ndarray::s![..30, ..])
        .assign(&random((30, 30), 1.0));
    let mut transposed = Array2::zeros(points.dim().f());
    transposed.assign(&points);
    at_every_level(|| {
        let space = Space::centred_on(RBF, vec![0.0; 30]);
        let columns = space.columns(transposed.rows());
        for (row, together) in transposed
            .rows()
            .into_iter()
            .zip(kernel_matrix(&space, &points))
        {
            let mut alone = [Block::ZERO];
            space.queries([row]).evaluate(&columns, &mut alone);
            assert_eq!(alone[0], together);
        }
    });
}

#[test]
fn inserting_rows_gives_the_columns_that_packing_would() {
    let points = random((130, 5), 1.0);
    let space = Space::new(RBF, points.view());
    let late = [0, 63, 64, 100, 129];
    let early = (0..130).filter(|row| !late.contains(row));
    let mut columns = space.columns(early.map(|row| points.row(row)));
    for row in late {
        columns.insert(&space, row, points.row(row));
    }
    let mut matrix = vec![Block::ZERO; 130 * 3];
    space.queries(points.rows()).evaluate(&columns, &mut matrix);
    assert_eq!(matrix, kernel_matrix(&space, &points));
}

#[test]
fn a_table_has_the_bits_of_rows_computed_one_by_one() {
    let mut points = random((200, 9), 1.0);
    points.row_mut(70).mapv_inplace(|value| value + 8.0);
    at_every_level(|| {
        let space = Space::new(RBF, points.view());
        let table = KernelMatrix::new(&space, points.view());
        for (row, computed) in kernel_matrix(&space, &points).chunks(4).enumerate() {
            assert_eq!(table.row(row)[..200], Block::flatten(computed)[..200]);
        }
    });
}

#[test]
fn an_expansion_equals_the_plain_sum_and_the_sum_of_stored_rows() {
    let points = random((250, 7), 1.0);
    let term = |index: u32| Term {
        index,
        weight: (index % 7) as f32 - 3.0,
    };
    let functions: [Vec<Term>; 2] = [
        (0..250).map(term).collect(),
        (0..250).step_by(9).map(term).collect(),
    ];
    at_every_level(|| {
        let space = Space::new(RBF, points.view());
        let columns = space.columns(points.rows());
        let expansion = Expansion::new(space.queries(points.rows()), functions.clone());
        let mut stored = [[0.0; WIDTH]; 4];
        add_weighted_rows(&kernel_matrix(&space, &points), &functions[0], &mut stored);
        for (row, point) in points.rows().into_iter().enumerate() {
            let mut sums = [[0.0; WIDTH]; 2];
            expansion.add_to(&columns, row / WIDTH, &mut sums, &mut Vec::new());
            assert_eq!(sums[0], stored[row / WIDTH]);
            for (terms, sums) in functions.iter().zip(sums) {
                let product =
                    |t: &Term| f64::from(t.weight) * RBF.value(points.row(t.index as usize), point);
                // 250 terms, each off by a few times 1e-7 in no set direction.
                assert!((terms.iter().map(product).sum::<f64>() - sums[row % WIDTH]).abs() < 2e-5);
            }
        }
    });
}

#[test]
fn log2_keeps_its_stated_accuracy() {
    at_every_level(|| {
        for x in (-9000..9000)
            .map(|step| (step as f32 / 100.0).exp2())
            .chain([0.0])
        {
            let fast = dispatch!(level(), simd => log2(Block([x; WIDTH]).load(simd, 0))[0]);
            let exact = f64::from(x).log2().max(-127.0);
            assert!(
                (f64::from(fast) - exact).abs() < 3e-7 + 6e-8 * exact.abs(),
                "at {x}"
            );
        }
    });
}

#[test]
fn unusable_values_are_located() {
    let mut points = random((9, 4), 1.0);
    assert_eq!(find_unusable_value(points.view()), None);
    points[[7, 1]] = f32::NAN;
    points[[5, 2]] = -1e20;
    assert_eq!(find_unusable_value(points.view()), Some((5, 2, -1e20)));
}
