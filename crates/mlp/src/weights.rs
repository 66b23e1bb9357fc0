//! The network's weights, and their starting values.

use al_simd::dense::Matrix;
use fearless_simd::{dispatch, prelude::*};
use ndarray::{ArrayView2, Axis, concatenate};
use rand::Rng;

/// The sizes of the three layers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub n_features: usize,
    pub n_hidden: usize,
    pub n_classes: usize,
}

impl Shape {
    /// Weights and biases together.
    pub fn n_weights(self) -> usize {
        let hidden = self.n_hidden.saturating_mul(self.n_features + 1);
        hidden.saturating_add(
            self.n_classes
                .saturating_mul(self.n_hidden.saturating_add(1)),
        )
    }
}

/// One number for each weight: the weights themselves, a gradient, a step.
///
/// Biases are the weights of a last input and a last hidden unit that are always 1. Hidden units
/// run along the rows of both matrices, since they are the longest side to fill vectors with.
#[derive(Debug, Clone)]
pub(crate) struct Weights {
    /// Shaped `(features + 1, hidden + 1)`. The constant unit's column stays 0.
    pub hidden: Matrix<f32>,
    /// Shaped `(classes, hidden + 1)`.
    pub output: Matrix<f32>,
    /// One less than the columns, except in a strip that lacks the constant unit.
    n_hidden: usize,
}

impl Weights {
    pub fn zeros(shape: Shape) -> Self {
        Self {
            hidden: Matrix::zeros(shape.n_features + 1, shape.n_hidden + 1),
            output: Matrix::zeros(shape.n_classes, shape.n_hidden + 1),
            n_hidden: shape.n_hidden,
        }
    }

    /// Zeros of the same shape.
    pub fn zeroed(&self) -> Self {
        let zeros = |layer: &Matrix<f32>| Matrix::zeros(layer.n_rows(), layer.n_columns());
        Self {
            hidden: zeros(&self.hidden),
            output: zeros(&self.output),
            n_hidden: self.n_hidden,
        }
    }

    /// Nguyen and Widrow's start, which spreads the units' steep regions over the range of their
    /// inputs: that of `features` for the hidden layer, and tanh's for the output layer.
    pub fn nguyen_widrow(shape: Shape, features: ArrayView2<f32>, rng: &mut impl Rng) -> Self {
        // Beyond these net inputs, tanh and the logistic function are nearly flat.
        const TANH_REACH: f32 = 2.0;
        const LOGISTIC_REACH: f32 = 4.0;
        let ranges: Vec<_> = (features.columns().into_iter())
            .map(|column| {
                column.fold((f32::MAX, f32::MIN), |(low, high), &x| {
                    (low.min(x), high.max(x))
                })
            })
            .collect();
        let hidden = spread_units(shape.n_hidden, &ranges, TANH_REACH, rng);
        let ranges = vec![(-1.0, 1.0); shape.n_hidden];
        let output = spread_units(shape.n_classes, &ranges, LOGISTIC_REACH, rng);
        Self::from_layers(hidden, output)
    }

    /// Glorot and Bengio's start, which suits standardised features. Biases are 0.
    pub fn glorot(shape: Shape, rng: &mut impl Rng) -> Self {
        let mut layer = |n_units: usize, n_inputs: usize| {
            let bound = (6.0 / (n_units + n_inputs) as f32).sqrt();
            let mut units = Matrix::zeros(n_units, n_inputs + 1);
            for unit in units.rows_mut() {
                unit[..n_inputs].fill_with(|| rng.random_range(-bound..bound));
            }
            units
        };
        let hidden = layer(shape.n_hidden, shape.n_features);
        Self::from_layers(hidden, layer(shape.n_classes, shape.n_hidden))
    }

    /// From layers that have a row for each unit: its weights, then its bias.
    pub fn from_layers(hidden_units: Matrix<f32>, output: Matrix<f32>) -> Self {
        let mut hidden = Matrix::zeros(hidden_units.n_columns(), output.n_columns());
        hidden.transpose_from(&hidden_units);
        Self {
            hidden,
            output,
            n_hidden: hidden_units.n_rows(),
        }
    }

    /// Strips of `n_units` hidden units. The last has the constant unit, and so the output biases.
    pub fn split(&self, n_units: usize) -> Vec<Self> {
        let (hidden, output) = (self.hidden.view(), self.output.view());
        (hidden.axis_chunks_iter(Axis(1), n_units))
            .zip(output.axis_chunks_iter(Axis(1), n_units))
            .enumerate()
            .map(|(index, (hidden, output))| Self {
                hidden: Matrix::from_array(hidden),
                output: Matrix::from_array(output),
                n_hidden: n_units.min(self.n_hidden - index * n_units),
            })
            .collect()
    }

    /// Undoes [`Self::split`].
    pub fn join(strips: &[Self]) -> Self {
        let join = |layer: fn(&Self) -> &Matrix<f32>| {
            let parts: Vec<_> = strips.iter().map(|strip| layer(strip).view()).collect();
            let whole = concatenate(Axis(1), &parts).expect("strips are equally tall");
            Matrix::from_array(whole.view())
        };
        Self {
            hidden: join(|strip| &strip.hidden),
            output: join(|strip| &strip.output),
            n_hidden: strips.iter().map(|strip| strip.n_hidden).sum(),
        }
    }

    pub fn shape(&self) -> Shape {
        Shape {
            n_features: self.hidden.n_rows() - 1,
            n_hidden: self.n_hidden,
            n_classes: self.output.n_rows(),
        }
    }

    /// Both layers with their padding, for work that treats all weights alike.
    pub fn layers(&self) -> [&[f32]; 2] {
        [self.hidden.padded(), self.output.padded()]
    }

    pub fn layer_mut(&mut self, index: usize) -> &mut [f32] {
        match index {
            0 => self.hidden.padded_mut(),
            _ => self.output.padded_mut(),
        }
    }

    /// Every weight and bias without the padding: `hidden` row by row, then `output`.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        let n_hidden = self.n_hidden;
        let hidden = self.hidden.rows_mut().map(move |row| &mut row[..n_hidden]);
        hidden.chain(self.output.rows_mut()).flatten()
    }

    pub fn add(&mut self, other: &Self) {
        self.hidden.add(&other.hidden);
        self.output.add(&other.output);
    }

    /// The Euclidean norm.
    pub fn norm(&self) -> f32 {
        dispatch!(al_simd::level(), simd => self.squared_norm(simd)).sqrt()
    }

    #[inline(always)]
    fn squared_norm<S: Simd>(&self, simd: S) -> f32 {
        let mut sum = S::f32s::splat(simd, 0.0);
        for layer in self.layers() {
            for values in layer.chunks_exact(S::f32s::LEN) {
                let values = S::f32s::from_slice(simd, values);
                sum += values * values;
            }
        }
        sum.reduce_sum()
    }
}

/// One Nguyen-Widrow layer, a row for each unit: weights of equal length in random directions, and
/// evenly spaced biases. An input that never varies gets no weight.
fn spread_units(
    n_units: usize,
    ranges: &[(f32, f32)],
    reach: f32,
    rng: &mut impl Rng,
) -> Matrix<f32> {
    // Dividing by a narrower range could overflow.
    let varies = |&input: &usize| ranges[input].1 - ranges[input].0 > 1e-15;
    let inputs: Vec<usize> = (0..ranges.len()).filter(varies).collect();
    let mut units = Matrix::zeros(n_units, ranges.len() + 1);
    let Some(&first_input) = inputs.first() else {
        return units;
    };
    let length = 0.7 * reach * (n_units as f32).powf((inputs.len() as f32).recip());
    for (index, unit) in units.rows_mut().enumerate() {
        for &input in &inputs {
            unit[input] = rng.random_range(-1.0..1.0);
        }
        let norm = unit
            .iter()
            .map(|weight| weight * weight)
            .sum::<f32>()
            .sqrt()
            .max(f32::EPSILON);
        let position = ((2 * index + 1) as f32 - n_units as f32) / (n_units - 1).max(1) as f32;
        let mut bias = length * position * unit[first_input].signum();
        // So far the inputs were taken to span [-1, 1].
        for &input in &inputs {
            let (low, high) = ranges[input];
            unit[input] *= length / norm * 2.0 / (high - low);
            bias -= unit[input] * low.midpoint(high);
        }
        unit[ranges.len()] = bias;
    }
    units
}
