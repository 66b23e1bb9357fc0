//! Moments of a set of weighted pixels, as complex numbers, which a rotation only multiplies.

use rustfft::num_complex::Complex64;

use crate::runs::Run;
use crate::segment::Ink;

/// The variance of a pixel along one axis. Counting it gives even one pixel a width.
const PIXEL_VARIANCE: f64 = 1.0 / 12.0;

/// Moments, up to the third order, of one pixel or more. Below, `z` is a pixel's offset from the centre.
pub struct Moments {
    pub mass: f64,
    pub centre: Complex64,
    /// The mean of `|z|²`.
    pub spread: f64,
    /// The mean of `z²`, whose angle is twice that of the long axis.
    pub stretch: Complex64,
    /// The mean of `z³`.
    trefoil: Complex64,
    /// The mean of `z |z|²`, which points to the thin end.
    pub skew: Complex64,
}

impl Moments {
    /// Of the pixels of `runs`, each with weight 1.
    pub fn of_shape(runs: &[Run]) -> Self {
        Self::from_rows(runs, |run| {
            // Sums of powers of the columns, from their mean and variance.
            let n = run.columns().len() as f64;
            let (mean, variance) = ((run.start + run.end - 1) as f64 / 2.0, (n * n - 1.0) / 12.0);
            [
                1.0,
                mean,
                mean * mean + variance,
                mean * (mean * mean + 3.0 * variance),
            ]
            .map(|power| n * power)
        })
    }

    /// Of the pixels of `runs`, each weighted by its ink from 0 to 1.
    pub fn of_ink(runs: &[Run], ink: &Ink) -> Self {
        Self::from_rows(runs, |run| {
            let mut sums = [0; 4];
            for (x, &ink) in (run.start as i64..).zip(ink.along(run)) {
                let ink = i64::from(ink);
                sums = [
                    sums[0] + ink,
                    sums[1] + ink * x,
                    sums[2] + ink * x * x,
                    sums[3] + ink * x * x * x,
                ];
            }
            sums.map(|sum| sum as f64 / 255.0)
        })
    }

    /// `powers` gives a run's weighted sums of `x⁰` to `x³`.
    fn from_rows(runs: &[Run], powers: impl Fn(Run) -> [f64; 4]) -> Self {
        let mut sums = [0.0; 10];
        for &run in runs {
            let ([w, x, xx, xxx], y) = (powers(run), run.y as f64);
            let terms = [
                w,
                x,
                w * y,
                xx,
                x * y,
                w * y * y,
                xxx,
                xx * y,
                x * y * y,
                w * y * y * y,
            ];
            sums.iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += term);
        }
        let mass = sums[0];
        let [_, x, y, xx, xy, yy, xxx, xxy, xyy, yyy] = sums.map(|sum| sum / mass);
        let (m20, m11, m02) = (xx - x * x, xy - x * y, yy - y * y);
        let m30 = xxx - x * (3.0 * m20 + x * x);
        let m21 = xxy - 2.0 * x * m11 - y * xx;
        let m12 = xyy - 2.0 * y * m11 - x * yy;
        let m03 = yyy - y * (3.0 * m02 + y * y);
        Self {
            mass,
            centre: Complex64::new(x, y),
            spread: m20 + m02,
            stretch: Complex64::new(m20 - m02, 2.0 * m11),
            trefoil: Complex64::new(m30 - 3.0 * m12, 3.0 * m21 - m03),
            skew: Complex64::new(m30 + m12, m21 + m03),
        }
    }

    /// The first four of Hu's (1962) invariants.
    pub fn hu(&self) -> [f64; 4] {
        [
            self.spread / self.mass,
            self.stretch.norm_sqr() / self.mass.powi(2),
            self.trefoil.norm_sqr() / self.mass.powi(3),
            self.skew.norm_sqr() / self.mass.powi(3),
        ]
    }

    /// The root mean square distance from the centre. It is never zero.
    pub fn radius(&self) -> f64 {
        (self.spread + 2.0 * PIXEL_VARIANCE).sqrt()
    }

    /// Standard deviations along the long and the short axis. Neither is zero.
    pub fn deviations(&self) -> [f64; 2] {
        let stretch = self.stretch.norm();
        [stretch, -stretch].map(|part| ((self.spread + part) / 2.0 + PIXEL_VARIANCE).sqrt())
    }

    /// `stretch` without its size: 0 for a disc, and nearly of length 1 for a line.
    pub fn elongation(&self) -> Complex64 {
        self.stretch / self.radius().powi(2)
    }
}
