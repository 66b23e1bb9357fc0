//! How the ink lies along and across the object's long axis.

use rustfft::num_complex::Complex64;

use crate::moments::Moments;
use crate::row::Row;
use crate::segment::Object;

/// Third and fourth moments in `u` (along) and `v` (across), in units of their deviations.
pub fn measure(object: &Object, weighted: &Moments, row: &mut Row) {
    let to_axes = Complex64::cis(-weighted.stretch.arg() / 2.0);
    let [per_length, per_width] = weighted.deviations().map(f64::recip);
    let mut sums = [0.0; 9];
    for &run in &object.runs {
        let mut place =
            (Complex64::new(run.start as f64, run.y as f64) - weighted.centre) * to_axes;
        for &ink in object.ink.along(run) {
            let (u, v) = (place.re * per_length, place.im * per_width);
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
                .for_each(|(sum, term)| *sum += f64::from(ink) * term);
            place += to_axes;
        }
    }
    let [uuu, uuv, uvv, vvv, uuuv, uvvv, uuuu, uuvv, vvvv] =
        sums.map(|sum| sum / (255.0 * weighted.mass));

    // An axis has no direction, so an odd moment has no sign; the product of two like ones has.
    row.put("skew_along", uuu.abs().sqrt());
    row.put("skew_across", vvv.abs().sqrt());
    row.put("bend", uuv.abs().sqrt());
    row.put("taper", uvv.abs().sqrt());
    row.put("s_bend", uuuv.abs().sqrt());
    row.put("twist", uvvv.abs().sqrt());
    row.put("skew_with_taper", (10.0 * uuu * uvv).asinh());
    row.put("skew_with_bend", (10.0 * vvv * uuv).asinh());
    row.put_log("tails_along", uuuu, 1.0);
    row.put_log("tails_across", vvvv, 1.0);
    row.put_log("flare", uuvv, 1.0);
}
