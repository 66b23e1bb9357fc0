//! The path around the outside of a shape.

use rustfft::num_complex::Complex64;

use crate::mask::Mask;
use crate::runs;

/// Points on a resampled contour.
pub const N_POINTS: usize = 128;

/// The outer boundary of a mask's largest part, clockwise on the screen.
pub struct Contour {
    /// Its length in pixels.
    pub length: f64,
    /// Evenly spaced places on it, as `x + iy`.
    pub points: [Complex64; N_POINTS],
}

impl Contour {
    /// Joins the midpoints of the pixel sides that face outwards, as marching squares does.
    pub fn of(mask: &Mask) -> Self {
        let runs = mask.runs();
        let (areas, parts) = runs::part_areas(&runs);
        let largest = areas.iter().max();
        let first = parts.iter().position(|&part| Some(&areas[part]) == largest);
        let first = runs[first.expect("the mask is not empty")];

        // The walk keeps its pixel on the right hand, starting eastwards along its top.
        let start = ((first.start as isize, first.y as isize), (1, 0));
        let ((mut x, mut y), (mut dx, mut dy)) = start;
        let mut path = Vec::with_capacity(4 * runs.len());
        let is_set = |x: isize, y: isize| mask.contains(x as usize, y as usize);
        loop {
            path.push(Complex64::new((2 * x + dy) as f64, (2 * y - dx) as f64) / 2.0);
            if path.len() > 1 && ((x, y), (dx, dy)) == start {
                return Self::resample(&path);
            }
            if is_set(x + dx + dy, y + dy - dx) {
                (x, y, dx, dy) = (x + dx + dy, y + dy - dx, dy, -dx);
            } else if is_set(x + dx, y + dy) {
                (x, y) = (x + dx, y + dy);
            } else {
                (dx, dy) = (-dy, dx);
            }
        }
    }

    /// The mean of `1 - cos` of the turn between chords `span` points long: first over the turns
    /// towards the inside, then over those away from it.
    pub fn bends(&self, span: usize) -> [f64; 2] {
        let mut sums = [0.0; 2];
        for index in 0..N_POINTS {
            let [before, here, after] =
                [0, span, 2 * span].map(|step| self.points[(index + step) % N_POINTS]);
            let turn = (after - here) * (here - before).conj();
            // The allowance keeps rounding from deciding the side of an exact about-turn.
            sums[usize::from(turn.im < -1e-9)] += 1.0 - turn.re / (turn.norm_sqr() + 1e-12).sqrt();
        }
        sums.map(|sum| sum / N_POINTS as f64)
    }

    /// `path` ends where it begins.
    fn resample(path: &[Complex64]) -> Self {
        let steps = path.windows(2).map(|pair| {
            (
                pair[0],
                pair[1] - pair[0],
                (pair[1] - pair[0]).norm_sqr().sqrt(),
            )
        });
        let length: f64 = steps.clone().map(|(_, _, length)| length).sum();
        let spacing = length / N_POINTS as f64;
        let mut points = [path[0]; N_POINTS];
        let (mut next, mut walked) = (0, 0.0);
        for (from, step, step_length) in steps {
            while next < N_POINTS && next as f64 * spacing < walked + step_length {
                points[next] = from + step * ((next as f64 * spacing - walked) / step_length);
                next += 1;
            }
            walked += step_length;
        }
        Self { length, points }
    }
}
