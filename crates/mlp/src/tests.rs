//! The numerical core against plain `f64` arithmetic and finite differences.

use ndarray::{Array1, Array2, Axis, concatenate, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::backpropagation::{Batch, Loss, Pass};
use crate::levenberg_marquardt::{Dual, Primal, System};
use crate::network::Network;
use crate::weights::{Shape, Weights};
use crate::{adam, rprop};

struct Problem {
    shape: Shape,
    features: Array2<f32>,
    classes: Vec<usize>,
    weights: Weights,
}

fn flatten(weights: &Weights) -> Array1<f64> {
    weights
        .clone()
        .iter_mut()
        .map(|weight| f64::from(*weight))
        .collect()
}

fn norm(vector: &Array1<f64>) -> f64 {
    vector.dot(vector).sqrt()
}

impl Problem {
    fn random(n_rows: usize, shape: Shape, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let features = Array2::from_shape_simple_fn((n_rows, shape.n_features), || rng.random());
        let classes = (0..n_rows)
            .map(|_| rng.random_range(0..shape.n_classes))
            .collect();
        let mut weights = Weights::zeros(shape);
        weights
            .iter_mut()
            .for_each(|weight| *weight = rng.random_range(-0.7..0.7));
        Self {
            shape,
            features,
            classes,
            weights,
        }
    }

    fn evaluated(&self, loss: Loss) -> (Batch, Pass) {
        let batch = Batch::labelled(self.shape, self.features.view(), &self.classes);
        let mut pass = Pass::new(&self.weights);
        pass.units.forward(&self.weights, &batch);
        pass.errors.compare(&pass.units.logits, &batch, loss);
        (batch, pass)
    }

    /// The network written plainly, on weights in the order of `Weights::iter_mut`.
    fn residuals(&self, weights: &Array1<f64>) -> Array1<f64> {
        let Shape {
            n_features,
            n_hidden,
            n_classes,
        } = self.shape;
        let (hidden, output) = weights
            .view()
            .split_at(Axis(0), (n_features + 1) * n_hidden);
        let hidden = hidden.to_shape((n_features + 1, n_hidden)).unwrap();
        let output = output.to_shape((n_classes, n_hidden + 1)).unwrap();
        let with_ones = |x: Array2<f64>| concatenate![Axis(1), x, Array2::ones((x.nrows(), 1))];
        let units = with_ones(self.features.mapv(f64::from)).dot(&hidden).tanh();
        let logits = with_ones(units).dot(&output.t());
        (logits.indexed_iter())
            .map(|((row, class), z)| {
                1.0 / (1.0 + (-z).exp()) - f64::from(self.classes[row] == class)
            })
            .collect()
    }

    /// Central differences of `function` of the residuals, with a column for each weight.
    fn differentiate(&self, at: &Array1<f64>, function: impl Fn(f64) -> f64) -> Array2<f64> {
        const STEP: f64 = 1e-5;
        let mut jacobian = Array2::zeros((self.classes.len() * self.shape.n_classes, at.len()));
        for (index, mut column) in jacobian.columns_mut().into_iter().enumerate() {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = at.clone();
                moved[index] += step;
                self.residuals(&moved).mapv(&function)
            });
            column.assign(&((above - below) / (2.0 * STEP)));
        }
        jacobian
    }

    #[track_caller]
    fn assert_has_weights(&self, network: &Network, weights: &Array1<f64>) {
        let outputs = network.outputs(self.features.view()).unwrap();
        for (((row, class), &output), residual) in
            outputs.indexed_iter().zip(self.residuals(weights))
        {
            let miss = f64::from(output) - f64::from(self.classes[row] == class) - residual;
            assert!(miss.abs() < 1e-5, "only rounding may differ, got {miss}");
        }
    }

    fn step(&self, mut system: impl System, damping: f64) -> Array1<f64> {
        let (batch, mut pass) = self.evaluated(Loss::SquaredError);
        let mut step = Weights::zeros(self.shape);
        // Twice, since the buffers are reused from epoch to epoch.
        for _ in 0..2 {
            system.linearise(&self.weights, &batch, &pass);
            system
                .step(damping, &self.weights, &batch, &mut pass, &mut step)
                .unwrap();
        }
        flatten(&step)
    }
}

fn problems() -> impl Strategy<Value = ((usize, Shape), u64)> {
    let sizes = (1..60usize, 1..7usize, 1..36usize, 1..6usize).prop_map(
        |(n_rows, n_features, n_hidden, n_classes)| {
            (
                n_rows,
                Shape {
                    n_features,
                    n_hidden,
                    n_classes,
                },
            )
        },
    );
    (sizes, any::<u64>())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn backpropagation_matches_finite_differences(((n_rows, shape), seed) in problems()) {
        let problem = Problem::random(n_rows, shape, seed);
        for loss in [Loss::SquaredError, Loss::CrossEntropy] {
            let term = |residual: f64| match loss {
                Loss::SquaredError => residual * residual / 2.0,
                Loss::CrossEntropy => -(1.0 - residual.abs()).ln(),
            };
            let expected = problem.differentiate(&flatten(&problem.weights), term).sum_axis(Axis(0));
            let (batch, mut pass) = problem.evaluated(loss);
            let mut gradient = Weights::zeros(shape);
            pass.backward(&problem.weights, &batch, &mut gradient);
            // Sums of `f32` terms; the norm also shows that the padding holds nothing.
            let tolerance = 1e-5 * norm(&expected);
            prop_assert!(norm(&(flatten(&gradient) - &expected)) < tolerance);
            prop_assert!((f64::from(gradient.norm()) - norm(&expected)).abs() < tolerance);
        }
    }

    #[test]
    fn both_systems_solve_the_damped_normal_equations(((n_rows, shape), seed) in problems()) {
        const DAMPING: f64 = 0.01;
        let problem = Problem::random(n_rows, shape, seed);
        let weights = flatten(&problem.weights);
        let jacobian = problem.differentiate(&weights, |residual| residual);
        let gradient = jacobian.t().dot(&problem.residuals(&weights));
        let dual = Dual::new(shape, &problem.evaluated(Loss::SquaredError).0);
        for step in [problem.step(Primal::new(shape), DAMPING), problem.step(dual, DAMPING)] {
            let defect = jacobian.t().dot(&jacobian.dot(&step)) + DAMPING * &step + &gradient;
            // `f32` rounding, magnified by a condition number in the thousands.
            prop_assert!(norm(&defect) < 1e-3 * norm(&gradient), "{}", norm(&defect));
        }
    }
}

#[test]
fn rprop_follows_its_update_rule_across_several_batches() {
    let shape = Shape {
        n_features: 2,
        n_hidden: 2,
        n_classes: 2,
    };
    let problem = Problem::random(1100, shape, 1);
    let mut weights = flatten(&problem.weights);
    let mut steps = Array1::from_elem(weights.len(), 0.07);
    let mut previous = Array1::<f64>::zeros(weights.len());
    for _ in 0..8 {
        let gradient = problem.differentiate(&weights, |r| r * r).sum_axis(Axis(0));
        steps.zip_mut_with(
            &(&gradient * &previous),
            |step, &agreement| match agreement {
                0.0 => {}
                ..0.0 => *step *= 0.5,
                _ => *step *= 1.2,
            },
        );
        weights -= &(gradient.signum() * &steps);
        previous = gradient;
    }
    let network = rprop::train(
        problem.weights.clone(),
        problem.features.view(),
        &problem.classes,
        8,
    );
    problem.assert_has_weights(&network, &weights);
}

#[test]
fn adam_follows_its_update_rule_when_the_network_is_split_into_strips() {
    const STEPS: i32 = 3;
    // Copies of the rows make the batch large enough to be split, and leave its mean gradient alone.
    const COPIES: usize = 500;
    // With 64 units, the constant one gets a strip to itself.
    for n_hidden in [64, 70] {
        let shape = Shape {
            n_features: 5,
            n_hidden,
            n_classes: 3,
        };
        let problem = Problem::random(10, shape, 1);
        let mut weights = flatten(&problem.weights);
        let (mut means, mut squares) = (&weights * 0.0, &weights * 0.0);
        for step in 1..=STEPS {
            let losses = problem.differentiate(&weights, |r| -(1.0 - r.abs()).ln());
            let gradient = losses.sum_axis(Axis(0)) / 10.0 + 0.3 / (10 * COPIES) as f64 * &weights;
            means = 0.9 * means + 0.1 * &gradient;
            squares = 0.999 * squares + 0.001 * gradient.pow2();
            let rate = 0.05 * (1.0 - f64::from(step - 1) / f64::from(STEPS));
            let unbiased = (1.0 - 0.999f64.powi(step)).sqrt() / (1.0 - 0.9f64.powi(step));
            weights -= &(rate * unbiased * &means / (squares.sqrt() + 1e-8));
        }
        let rows: Vec<usize> = (0..10).cycle().take(10 * COPIES).collect();
        let network = adam::train(
            problem.weights.clone(),
            problem.features.select(Axis(0), &rows).view(),
            &problem.classes.repeat(COPIES),
            STEPS as usize,
            rows.len(),
            &mut ChaCha8Rng::seed_from_u64(1),
        );
        problem.assert_has_weights(&network, &weights);
    }
}

#[test]
fn nguyen_widrow_spreads_the_units_over_the_range_of_the_inputs() {
    let shape = Shape {
        n_features: 3,
        n_hidden: 9,
        n_classes: 2,
    };
    let features = ndarray::array![[10.0, 7.0, -1.0], [30.0, 7.0, 0.0]];
    let weights = Weights::nguyen_widrow(shape, features.view(), &mut ChaCha8Rng::seed_from_u64(1));
    let hidden = weights.hidden.view();
    // Two inputs vary, so the length is 0.7 * 9^(1/2), over tanh's reach of 2.
    let length = 4.2;
    for (index, unit) in hidden.slice(s![.., ..9]).columns().into_iter().enumerate() {
        assert_eq!(unit[1], 0.0, "a constant input gets no weight");
        assert!(((unit[0] * 10.0).hypot(unit[2] * 0.5) - length).abs() < 1e-5);
        let at_middle = unit[0] * 20.0 - unit[2] * 0.5 + unit[3];
        let expected = length * (index as f32 / 4.0 - 1.0) * unit[0].signum();
        assert!((at_middle - expected).abs() < 1e-5);
    }
}
