//! The object's grey levels, and how they change from pixel to pixel.

use rustfft::num_complex::Complex64;

use crate::moments::Moments;
use crate::row::Row;
use crate::segment::Object;

pub fn measure(object: &Object, weighted: &Moments, row: &mut Row) {
    let mut sums = Sums::default();
    let mut levels = [0; 256];
    let (pixels, width) = (&object.ink.pixels, object.ink.width);
    for &run in &object.runs {
        let indices = run.indices(width);
        let [above, here, below] = [indices.start - width, indices.start, indices.start + width]
            .map(|start| pixels[start - 1..][..indices.len() + 2].windows(3));
        let mut offset = Complex64::new(run.start as f64, run.y as f64) - weighted.centre;
        for ((a, h), b) in above.zip(here).zip(below) {
            levels[usize::from(h[1])] += 1;
            sums.add(
                offset,
                h[1],
                [a[0], a[1], a[2], h[2], b[2], b[1], b[0], h[0]],
            );
            offset.re += 1.0;
        }
    }
    let area = f64::from(levels.iter().sum::<u32>());
    grey_levels(&levels, area, weighted.mass / area, row);
    sums.report(area, weighted, row);
}

fn grey_levels(counts: &[u32; 256], area: f64, mean: f64, row: &mut Row) {
    let (mut variance, mut third_moment) = (0.0, 0.0);
    for (ink, &count) in (0..=255).zip(counts) {
        let offset = f64::from(ink) / 255.0 - mean;
        variance += f64::from(count) * offset.powi(2);
        third_moment += f64::from(count) * offset.powi(3);
    }
    let deviation = (variance / area + 1e-4).sqrt();
    row.put("ink_mean", mean);
    row.put("ink_deviation", deviation);
    row.put(
        "ink_skewness",
        (third_moment / area / deviation.powi(3)).asinh(),
    );
    for percent in [10, 50, 90, 100] {
        let mut so_far = 0;
        let level = counts.iter().position(|&count| {
            so_far += count;
            f64::from(so_far) * 100.0 >= area * f64::from(percent)
        });
        row.put(
            format_args!("ink_percentile_{percent}"),
            level.unwrap_or(255) as f64 / 255.0,
        );
    }
}

/// Sums over the object's pixels, with ink from 0 to 255. The gradient is Sobel's.
#[derive(Default)]
struct Sums {
    /// The gradient's length.
    slope: f64,
    /// Its square.
    energy: f64,
    /// The energy that is directed to or from the centre.
    radial: f64,
    /// The energy, at twice the gradient's angle.
    two_fold: Complex64,
    /// The energy, at four times the gradient's angle.
    four_fold: Complex64,
    /// The size of the sum of the two principal curvatures.
    laplacian: f64,
    /// Their difference.
    ridges: f64,
    /// Twice the greater one, where it is positive.
    valleys: f64,
    /// Pixels away from the edge, whose step would drown their texture.
    inner_area: f64,
    inner_slope: f64,
    inner_laplacian: f64,
    /// Rotation-invariant uniform local binary patterns (Ojala et al. 2002).
    patterns: [u32; 10],
}

impl Sums {
    /// `around` holds the neighbours, clockwise from the top left.
    fn add(&mut self, offset: Complex64, ink: u8, around: [u8; 8]) {
        let pattern = around
            .iter()
            .fold(0, |bits, &other| bits << 1 | usize::from(other >= ink));
        self.patterns[usize::from(PATTERN_KINDS[pattern])] += 1;

        let [nw, n, ne, e, se, s, sw, w] = around.map(i32::from);
        let (across, down) = (
            ne + 2 * e + se - nw - 2 * w - sw,
            sw + 2 * s + se - nw - 2 * n - ne,
        );
        let gradient = Complex64::new(across.into(), down.into()) / 8.0;
        let (energy, doubled) = (gradient.norm_sqr(), gradient * gradient);
        let slope = energy.sqrt();
        self.slope += slope;
        self.energy += energy;
        self.radial += (gradient * offset.conj()).re.powi(2) / (offset.norm_sqr() + 1e-6);
        self.two_fold += doubled;
        self.four_fold += doubled * doubled / (energy + 1e-9);

        let laplacian = f64::from(n + e + s + w - 4 * i32::from(ink));
        let ridge = f64::from(4 * (e + w - n - s).pow(2) + (nw + se - ne - sw).pow(2)).sqrt() / 2.0;
        self.laplacian += laplacian.abs();
        self.ridges += ridge;
        self.valleys += (laplacian + ridge).max(0.0);

        let inner = f64::from(n.min(e).min(s).min(w).min(1));
        self.inner_area += inner;
        self.inner_slope += inner * slope;
        self.inner_laplacian += inner * laplacian.abs();
    }

    fn report(&self, area: f64, weighted: &Moments, row: &mut Row) {
        // One more in each divisor matters only to a lone pixel, where the sums are zero.
        let [slope, energy, laplacian, inner_area] =
            [self.slope, self.energy, self.laplacian, self.inner_area].map(|sum| sum + 1.0);
        row.put("slope", self.slope / area / 255.0);
        row.put_log("slope_per_ink", self.slope / weighted.mass / 255.0, 0.01);
        row.put("slope_variation", (self.energy * area).sqrt() / slope);
        row.put("slope_radial", self.radial / energy);
        row.put("slope_two_fold", self.two_fold.norm() / energy);
        row.put("slope_four_fold", self.four_fold.norm() / energy);
        row.put(
            "slope_alignment",
            (self.two_fold * weighted.elongation().conj()).re / energy,
        );
        row.put_log("laplacian", self.laplacian / slope, 0.1);
        row.put_log("ridges", self.ridges / laplacian, 0.1);
        row.put_log("valleys", self.valleys / slope, 0.1);
        row.put("inner_slope", self.inner_slope / inner_area / 255.0);
        row.put("inner_laplacian", self.inner_laplacian / inner_area / 255.0);
        for (kind, &count) in self.patterns.iter().enumerate() {
            row.put(
                format_args!("pattern_{kind}"),
                (f64::from(count) / area).sqrt(),
            );
        }
    }
}

/// For each ring of eight bits: how many are set if those form one arc, and otherwise 9.
const PATTERN_KINDS: [u8; 256] = {
    let mut kinds = [9; 256];
    let mut index = 0;
    while index < 256 {
        let ring = index as u8;
        if (ring ^ ring.rotate_left(1)).count_ones() <= 2 {
            kinds[index] = ring.count_ones() as u8;
        }
        index += 1;
    }
    kinds
};
