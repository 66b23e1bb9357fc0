//! Fourier magnitudes of an object's ink and of its contour.

use std::cell::RefCell;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use crate::contour::{Contour, N_POINTS};
use crate::mask::MARGIN;
use crate::segment::Ink;

/// The outer edges of the rings, as shares of the highest frequency.
pub const RING_EDGES: [f32; 4] = [0.5, 0.25, 0.1, 0.05];

/// The smallest transform at which the innermost ring holds more than the constant term.
const MIN_SIDE: usize = 64;

thread_local! {
    /// Only a few powers of two are ever planned, so its cache stays small.
    static PLANNER: RefCell<FftPlanner<f32>> = RefCell::new(FftPlanner::new());
}

/// The mean magnitude of the 2-D spectrum in each ring, with ink from 0 to 1.
pub fn rings(ink: &Ink) -> [f64; 4] {
    let (width, height) = (ink.width - 2 * MARGIN, ink.height - 2 * MARGIN);
    let side = width.max(height).next_power_of_two().max(MIN_SIDE);
    let mut rows = vec![Complex32::ZERO; height * side];
    for (out, row) in rows
        .chunks_mut(side)
        .zip(ink.pixels.chunks(ink.width).skip(MARGIN))
    {
        out.iter_mut()
            .zip(&row[MARGIN..])
            .for_each(|(out, &ink)| out.re = f32::from(ink));
    }
    transform(&mut rows, side);

    // The rings end at a quarter of the side, and the other half of the plane mirrors this one.
    let reach = side / 4;
    let mut columns = vec![Complex32::ZERO; reach * side];
    for (u, column) in columns.chunks_mut(side).enumerate() {
        column
            .iter_mut()
            .zip(rows.chunks(side))
            .for_each(|(out, row)| *out = row[u]);
    }
    transform(&mut columns, side);

    let limits = RING_EDGES.map(|edge| (edge * side as f32 / 2.0).powi(2).ceil() as usize);
    let (mut sums, mut counts) = ([0.0; 4], [0.0; 4]);
    for (u, column) in columns.chunks(side).enumerate() {
        let copies = if u == 0 { 1.0 } else { 2.0 };
        for v in (0..reach).chain(side + 1 - reach..side) {
            let radius_squared = u * u + v.min(side - v).pow(2);
            if let Some(ring) = limits.iter().rposition(|&limit| radius_squared < limit) {
                sums[ring] += copies * f64::from(column[v].norm_sqr().sqrt());
                counts[ring] += copies;
            }
        }
    }
    std::array::from_fn(|ring| sums[ring] / counts[ring] / 255.0)
}

/// The radii, in pixels, of the circular motions that add up to a contour.
pub struct Harmonics([f64; N_POINTS]);

impl Harmonics {
    pub fn of(contour: &Contour) -> Self {
        let mut points = contour
            .points
            .map(|point| point - contour.points[0])
            .map(|z| Complex32::new(z.re as f32, z.im as f32));
        transform(&mut points, N_POINTS);
        Self(points.map(|term| f64::from(term.norm_sqr().sqrt()) / N_POINTS as f64))
    }

    /// The motion that goes round this many times a lap; negative is against the contour's sense.
    pub fn at(&self, frequency: isize) -> f64 {
        self.0[frequency.rem_euclid(N_POINTS as isize) as usize]
    }

    /// The mean over both senses above `low` and up to `high`, as shares of the highest frequency.
    pub fn band(&self, low: f64, high: f64) -> f64 {
        let [low, high] = [low, high].map(|share| (share * (N_POINTS / 2) as f64) as isize);
        let sum: f64 = (low + 1..=high)
            .map(|frequency| self.at(frequency) + self.at(-frequency))
            .sum();
        sum / (2 * (high - low)) as f64
    }
}

/// Transforms each stretch of `length` values in place.
fn transform(values: &mut [Complex32], length: usize) {
    PLANNER
        .with_borrow_mut(|planner| planner.plan_fft_forward(length))
        .process(values);
}
