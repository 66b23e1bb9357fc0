//! Resilient backpropagation (Riedmiller and Braun), without backtracking.

use fearless_simd::dispatch;
use ndarray::NdFloat;

const GROWTH: f64 = 1.2;
const SHRINKAGE: f64 = 0.5;
/// Too small to move a value; it only keeps long runs out of the subnormal numbers.
const MIN_STEP: f64 = 1e-20;

/// A descent that goes by the gradient's signs alone. Each value has a step of its own, which
/// grows while its derivative keeps its sign, and shrinks when that flips.
///
/// ```
/// let (mut x, mut descent) = ([0.0_f64], al_simd::Rprop::new(1, 0.1, 1.0));
/// for _ in 0..100 {
///     let gradient = [2.0 * (x[0] - 3.0)];
///     descent.step(&mut x, &gradient);
/// }
/// assert!((x[0] - 3.0).abs() < 1e-6);
/// ```
#[derive(Clone, Debug)]
pub struct Rprop<T> {
    /// The sign of each derivative at the last step.
    directions: Vec<T>,
    steps: Vec<T>,
    max_step: T,
}

impl<T: NdFloat> Rprop<T> {
    /// A descent of `n_values`, whose steps begin at `first_step` and stay within `max_step`.
    pub fn new(n_values: usize, first_step: T, max_step: T) -> Self {
        Self {
            directions: vec![T::zero(); n_values],
            steps: vec![first_step; n_values],
            max_step,
        }
    }

    /// Moves each of `values` one step against its derivative in `gradient`.
    pub fn step(&mut self, values: &mut [T], gradient: &[T]) {
        let [growth, shrinkage, min_step] =
            [GROWTH, SHRINKAGE, MIN_STEP].map(|x| T::from(x).expect("a float holds it"));
        let (zero, one, max_step) = (T::zero(), T::one(), self.max_step);
        let state = self.directions.iter_mut().zip(&mut self.steps);
        let all = values.iter_mut().zip(gradient).zip(state);
        // Every choice is between two plain values, so the compiler vectorises the loop.
        dispatch!(crate::level(), _ => for ((value, &derivative), (before, step)) in all {
            let direction = if derivative == zero { zero } else { one.copysign(derivative) };
            let agreement = direction * *before;
            let factor = if agreement > zero { growth } else { one };
            let factor = if agreement < zero { shrinkage } else { factor };
            let size = *step * factor;
            let size = if size < max_step { size } else { max_step };
            *step = if size > min_step { size } else { min_step };
            *value -= direction * *step;
            *before = direction;
        });
    }
}
