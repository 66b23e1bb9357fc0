//! Where the object lies along its own axes and around its centre.

use rustfft::num_complex::Complex64;

use crate::moments::{Moments, Point};
use crate::row::Row;
use crate::segment::Object;

const N_RINGS: usize = 4;
const N_ORDERS: usize = 5;

pub fn measure(object: &Object, shape: &Moments, weighted: &Moments, row: &mut Row) {
    let mut points: Vec<Point> = Vec::with_capacity(shape.mass as usize);
    for &run in &object.runs {
        let pixels = run.columns().zip(object.ink.along(run));
        points.extend(pixels.map(|(x, &ink)| {
            (
                Complex64::new(x as f64, run.y as f64),
                f64::from(ink) / 255.0,
            )
        }));
    }
    along_axes(
        "shape",
        points.iter().map(|&(place, _)| (place, 1.0)),
        shape,
        row,
    );
    along_axes("ink", points.iter().copied(), weighted, row);
    around_centre(&points, shape, weighted, row);
}

/// Third and fourth moments in units of the axes' deviations.
fn along_axes(name: &str, points: impl Iterator<Item = Point>, moments: &Moments, row: &mut Row) {
    let to_axes = Complex64::cis(-moments.stretch.arg() / 2.0);
    let [per_length, per_width] = moments.deviations().map(f64::recip);
    let mut sums = [0.0; 9];
    for (place, weight) in points {
        let offset = (place - moments.centre) * to_axes;
        let (u, v) = (offset.re * per_length, offset.im * per_width);
        let (uu, uv, vv) = (u * u, u * v, v * v);
        let terms = [
            uu * u,
            uu * v,
            u * vv,
            vv * v,
            uu * uv,
            uv * vv,
            uu * uu,
            uu * vv,
            vv * vv,
        ];
        sums.iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum += weight * term);
    }
    let [uuu, uuv, uvv, vvv, uuuv, uvvv, uuuu, uuvv, vvvv] = sums.map(|sum| sum / moments.mass);
    let mut put = |what, value| row.put(format_args!("{name}_{what}"), value);
    put("skew_along", uuu.abs().sqrt());
    put("bend", uuv.abs().sqrt());
    put("taper", uvv.abs().sqrt());
    put("skew_across", vvv.abs().sqrt());
    put("s_bend", uuuv.abs().sqrt());
    put("twist", uvvv.abs().sqrt());
    put("skew_with_taper", (10.0 * uuu * uvv).asinh());
    put("skew_with_bend", (10.0 * vvv * uuv).asinh());
    put("log_tails_along", uuuu.ln_1p());
    put("log_flare", uuvv.ln_1p());
    put("log_tails_across", vvvv.ln_1p());
}

/// Angular harmonics of the mask in overlapping rings around the centre of the ink.
fn around_centre(points: &[Point], shape: &Moments, weighted: &Moments, row: &mut Row) {
    let rings_per_pixel = 1.5 / shape.radius();
    let mut sums = [[Complex64::ZERO; N_ORDERS]; N_RINGS + 1];
    let mut inks = [0.0; N_RINGS + 1];
    for &(place, weight) in points {
        let offset = place - weighted.centre;
        let distance = (offset.norm_sqr() + 1e-6).sqrt();
        let position = (distance * rings_per_pixel).min((N_RINGS - 1) as f64);
        let ring = position as usize;
        let outer = position - ring as f64;
        let one = offset * distance.recip();
        let two = one * one;
        let powers = [Complex64::ONE, one, two, two * one, two * two];
        for (ring, share) in [(ring, 1.0 - outer), (ring + 1, outer)] {
            sums[ring]
                .iter_mut()
                .zip(powers)
                .for_each(|(sum, power)| *sum += power * share);
            inks[ring] += share * weight;
        }
    }
    for (ring, sums) in sums[..N_RINGS].iter().enumerate() {
        let area = sums[0].re + 1.0;
        row.put(
            format_args!("ring_{ring}_share"),
            (sums[0].re / shape.mass).sqrt(),
        );
        row.put(
            format_args!("ring_{ring}_ink"),
            inks[ring] / area * shape.mass / weighted.mass,
        );
        for (order, sum) in sums.iter().enumerate().skip(1).filter(|_| ring > 0) {
            row.put(format_args!("ring_{ring}_order_{order}"), sum.norm() / area);
        }
    }
}
