//! The object's grey levels, and how they change from pixel to pixel.

use rustfft::num_complex::Complex64;

use crate::moments::Moments;
use crate::row::Row;
use crate::segment::Object;

pub fn measure(object: &Object, weighted: &Moments, row: &mut Row) {
    grey_levels(object, row);
    derivatives(object, weighted, row);
    local_patterns(object, row);
}

fn grey_levels(object: &Object, row: &mut Row) {
    let mut counts = [0_u32; 256];
    for &run in &object.runs {
        object
            .ink
            .along(run)
            .iter()
            .for_each(|&ink| counts[usize::from(ink)] += 1);
    }
    let area = f64::from(counts.iter().sum::<u32>());
    let mean_of = |f: &dyn Fn(f64) -> f64| {
        let terms = (0..=255)
            .zip(counts)
            .map(|(ink, count)| f(f64::from(ink) / 255.0) * f64::from(count));
        terms.sum::<f64>() / area
    };
    let mean = mean_of(&|ink| ink);
    let deviation = (mean_of(&|ink| (ink - mean).powi(2)) + 1e-4).sqrt();
    row.put("ink_mean", mean);
    row.put("ink_deviation", deviation);
    row.put(
        "ink_skewness",
        (mean_of(&|ink| (ink - mean).powi(3)) / deviation.powi(3)).asinh(),
    );
    for percent in [10, 25, 50, 75, 90, 100] {
        let mut below = 0;
        let level = counts.iter().position(|&count| {
            below += count;
            f64::from(below) * 100.0 >= area * f64::from(percent)
        });
        row.put(
            format_args!("ink_percentile_{percent}"),
            level.unwrap_or(255) as f64 / 255.0,
        );
    }
}

/// Calls `visit` with the place and ink of each of the object's pixels, and with the ink of its
/// neighbours, clockwise from the top left.
fn for_each_neighbourhood(object: &Object, mut visit: impl FnMut(Complex64, i32, [i32; 8])) {
    let (pixels, width) = (&object.ink.pixels, object.ink.width);
    for &run in &object.runs {
        let indices = run.indices(width);
        let [above, level, below] = [indices.start - width, indices.start, indices.start + width]
            .map(|start| pixels[start - 1..][..indices.len() + 2].windows(3));
        for (x, ((a, l), b)) in run.columns().zip(above.zip(level).zip(below)) {
            let around = [a[0], a[1], a[2], l[2], b[2], b[1], b[0], l[0]].map(i32::from);
            visit(Complex64::new(x as f64, run.y as f64), l[1].into(), around);
        }
    }
}

fn derivatives(object: &Object, weighted: &Moments, row: &mut Row) {
    let mut sums = [0.0; 10];
    let (mut two_fold, mut four_fold) = (Complex64::ZERO, Complex64::ZERO);
    for_each_neighbourhood(object, |place, ink, [nw, n, ne, e, se, s, sw, w]| {
        let gradient = Complex64::new(
            (ne + 2 * e + se - nw - 2 * w - sw).into(),
            (sw + 2 * s + se - nw - 2 * n - ne).into(),
        ) / 8.0;
        let energy = gradient.norm_sqr();
        let slope = energy.sqrt();
        let laplacian = f64::from(n + e + s + w - 4 * ink);
        let saddle =
            f64::from((e + w - n - s).pow(2) * 4 + (nw + se - ne - sw).pow(2)).sqrt() / 2.0;
        let doubled = gradient * gradient;
        two_fold += doubled;
        four_fold += doubled * doubled / (energy + 1e-9);
        let offset = place - weighted.centre;
        let outward = (gradient * offset.conj()).re.powi(2) / (offset.norm_sqr() + 1e-6);
        let inner = f64::from(u8::from(n.min(e).min(s).min(w) > 0));
        let terms = [
            1.0,
            slope,
            energy,
            outward,
            laplacian.abs(),
            saddle,
            (laplacian + saddle).max(0.0),
            inner,
            inner * slope,
            inner * laplacian.abs(),
        ];
        sums.iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum += term);
    });
    let [
        area,
        slope,
        energy,
        outward,
        laplacian,
        saddle,
        valley,
        inner,
        inner_slope,
        inner_laplacian,
    ] = sums;
    let mass = 255.0 * weighted.mass;
    row.put("slope", slope / area / 255.0);
    row.put_log("relative_slope", slope / mass, 0.01);
    row.put("slope_variation", (energy * area).sqrt() / (slope + 1.0));
    row.put("slope_outward", outward / (energy + 1.0));
    row.put("slope_coherence", two_fold.norm() / (energy + 1.0));
    row.put("slope_four_fold", four_fold.norm() / (energy + 1.0));
    row.put(
        "slope_alignment",
        (two_fold * weighted.elongation().conj()).re / (energy + 1.0),
    );
    row.put_log("laplacian", laplacian / (slope + 1.0), 0.1);
    row.put_log("ridges", saddle / (laplacian + 1.0), 0.1);
    row.put_log("valleys", valley / (slope + 1.0), 0.1);
    row.put("inner_slope", inner_slope / (inner + 1.0) / 255.0);
    row.put("inner_laplacian", inner_laplacian / (inner + 1.0) / 255.0);
}

/// Rotation-invariant uniform local binary patterns (Ojala et al. 2002).
fn local_patterns(object: &Object, row: &mut Row) {
    let mut counts = [0_u32; 10];
    for_each_neighbourhood(object, |_, ink, around| {
        let pattern = around
            .iter()
            .fold(0_u8, |bits, &other| bits << 1 | u8::from(other >= ink));
        let is_uniform = (pattern ^ pattern.rotate_left(1)).count_ones() <= 2;
        counts[if is_uniform {
            pattern.count_ones() as usize
        } else {
            9
        }] += 1;
    });
    let area = f64::from(counts.iter().sum::<u32>());
    for (pattern, count) in counts.into_iter().enumerate() {
        row.put(
            format_args!("pattern_{pattern}"),
            (f64::from(count) / area).sqrt(),
        );
    }
}
