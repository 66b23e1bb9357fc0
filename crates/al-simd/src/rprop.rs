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
        let state = [values, &mut self.directions, &mut self.steps];
        dispatch!(crate::level(), _ => advance(state, gradient, self.max_step));
    }
}

/// Every choice is between two plain values, so the compiler vectorises the loop.
#[inline(always)]
fn advance<T: NdFloat>([values, directions, steps]: [&mut [T]; 3], gradient: &[T], max_step: T) {
    let number = |x: f64| T::from(x).expect("a float holds it");
    let (growth, shrinkage, min_step) = (number(GROWTH), number(SHRINKAGE), number(MIN_STEP));
    let (zero, one) = (T::zero(), T::one());
    let choose = |condition: bool, yes: T, no: T| if condition { yes } else { no };
    let state = directions.iter_mut().zip(steps);
    for ((value, &derivative), (before, step)) in values.iter_mut().zip(gradient).zip(state) {
        let direction = choose(derivative > zero, one, zero) - choose(derivative < zero, one, zero);
        let agreement = direction * *before;
        let size = *step
            * choose(agreement > zero, growth, one)
            * choose(agreement < zero, shrinkage, one);
        let size = choose(size < max_step, size, max_step);
        let size = choose(size > min_step, size, min_step);
        (*value, *before, *step) = (*value - direction * size, direction, size);
    }
}
