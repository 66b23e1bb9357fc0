//! The `shape` features: size, moments, granulometry and contour here, with the layout of the ink
//! and its texture from their own modules.

use crate::contour::{Contour, N_POINTS};
use crate::hull::Hull;
use crate::moments::Moments;
use crate::row::Row;
use crate::segment::Object;
use crate::spectrum::{self, Harmonics};
use crate::{layout, runs, sipper, texture};

pub fn measure(object: &Object, row: &mut Row) {
    let shape = Moments::of_shape(&object.runs);
    let weighted = Moments::of_ink(&object.runs, &object.ink);
    moments("shape", &shape, object.scale, row);
    moments("ink", &weighted, object.scale, row);
    granulometry(object, &shape, row);
    contour(object, &shape, row);
    dense_parts(object, &shape, row);
    limbs(object, &shape, row);
    layout::measure(object, &shape, &weighted, row);
    texture::measure(object, &weighted, row);
    for (ring, magnitude) in spectrum::rings(&object.ink).into_iter().enumerate() {
        row.put_log(
            format_args!("spectrum_ring_{}", ring + 1),
            magnitude / weighted.mass,
            1e-3,
        );
    }
    row.put("tint_red_green", object.tint[0]);
    row.put("tint_yellow_blue", object.tint[1]);
}

fn moments(name: &str, moments: &Moments, scale: f64, row: &mut Row) {
    let [length, width] = moments.deviations();
    row.put_log(
        format_args!("{name}_mass"),
        moments.mass * scale * scale,
        0.0,
    );
    row.put_log(format_args!("{name}_length"), length * scale, 0.0);
    row.put_log(format_args!("{name}_width"), width * scale, 0.0);
    row.put_log(format_args!("{name}_aspect"), length / width, 0.0);
    for ((order, hu), floor) in (1..).zip(moments.hu()).zip([1e-2, 1e-3, 1e-4, 1e-5]) {
        row.put_log(format_args!("{name}_hu{order}"), hu, floor);
    }
}

/// How much of the object is thin, and how much of its surroundings is narrow gaps.
fn granulometry(object: &Object, shape: &Moments, row: &mut Row) {
    for side in [3, 5, 7, 11] {
        let lost = 1.0 - object.mask.opened(side / 2).area() / shape.mass;
        row.put(format_args!("opening_{side}"), lost);
        let gained = object.mask.closed(side / 2).area() / shape.mass - 1.0;
        row.put_log(format_args!("closing_{side}"), gained, 0.02);
    }
    let holes = object.mask.clone().filled().area() / shape.mass - 1.0;
    row.put_log("holes", holes, 0.01);
    let areas = runs::part_areas(&object.runs);
    row.put_log("fragments", areas.len() as f64, 0.0);
    let largest = areas.into_iter().max().unwrap_or(0) as f64;
    row.put_log("detached", 1.0 - largest / shape.mass, 0.02);
}

fn contour(object: &Object, shape: &Moments, row: &mut Row) {
    let hull = Hull::of(&object.runs);
    row.put("solidity", shape.mass / hull.area);
    row.put_log(
        "hull_compactness",
        hull.perimeter.powi(2) / hull.area,
        -12.0,
    );
    row.put_log("hull_spread", hull.perimeter / shape.radius(), 0.0);
    let contour = Contour::of(&object.mask);
    row.put_log("perimeter", contour.length * object.scale, 0.0);
    row.put_log("roughness", contour.length / hull.perimeter, 0.0);
    row.put("edge_share", object.mask.edge().area() / shape.mass);

    let smooth = Contour::of(&sipper::silhouette(&object.mask));
    row.put_log("smooth_roughness", smooth.length / hull.perimeter, 0.0);
    let harmonics = Harmonics::of(&smooth);
    for frequency in [-3, -2, -1, 1, 2, 3] {
        row.put(
            format_args!("harmonic_{frequency}"),
            (harmonics.at(frequency) / smooth.length).sqrt(),
        );
    }
    for (band, low) in (1..).zip([1.0 / 16.0, 1.0 / 8.0, 1.0 / 4.0]) {
        row.put_log(
            format_args!("harmonic_band_{band}"),
            harmonics.band(low, 2.0 * low) / smooth.length,
            1e-5,
        );
    }
    for span in [3, 8] {
        let (mut sharp, mut hollow) = (0.0, 0.0);
        for index in 0..N_POINTS {
            let [before, here, after] =
                [0, span, 2 * span].map(|step| contour.points[(index + step) % N_POINTS]);
            let turn = (after - here) * (here - before).conj();
            let bend = 1.0 - turn.re / (turn.norm_sqr() + 1e-12).sqrt();
            *(if turn.im >= 0.0 {
                &mut sharp
            } else {
                &mut hollow
            }) += bend / N_POINTS as f64;
        }
        row.put(format_args!("convex_bends_{span}"), sharp);
        row.put(format_args!("concave_bends_{span}"), hollow);
    }
}

/// The shapes left at higher thresholds, which tell a dense body from what surrounds it.
fn dense_parts(object: &Object, shape: &Moments, row: &mut Row) {
    let peak = u16::from(object.ink.peak());
    for percent in [30, 55, 80] {
        let mask = object.ink.at_least((peak * percent / 100) as u8);
        let runs = mask.runs();
        let part = Moments::of_shape(&runs);
        let [length, width] = part.deviations();
        let mut put = |name, value| row.put(format_args!("dense_{percent}_{name}"), value);
        put("share", (part.mass / shape.mass).sqrt());
        put("solidity", part.mass / Hull::of(&runs).area);
        put("log_parts", (runs::part_areas(&runs).len() as f64).ln());
        put("log_length", (length * object.scale).ln());
        put("log_width", (width * object.scale).ln());
        put("log_aspect", (length / width).ln());
        put(
            "offset",
            ((part.centre - shape.centre).norm() / shape.radius()).sqrt(),
        );
        put(
            "alignment",
            (part.elongation() * shape.elongation().conj()).re,
        );
        put("skew", (part.skew.norm() / part.radius().powi(3)).sqrt());
    }
}

/// The body that an opening leaves, and the antennae, tails and spines that it takes away.
fn limbs(object: &Object, shape: &Moments, row: &mut Row) {
    for side in [3, 5] {
        let opened = object.mask.opened(side / 2);
        let (body_runs, limb_runs) = (opened.runs(), object.mask.without(&opened).runs());
        let or_whole =
            |runs: &[_]| Moments::of_shape(if runs.is_empty() { &object.runs } else { runs });
        let (body, limbs) = (or_whole(&body_runs), or_whole(&limb_runs));
        let areas = runs::part_areas(&limb_runs);
        let mut put = |name, value| row.put(format_args!("limbs_{side}_{name}"), value);
        put(
            "log_count",
            (areas.iter().filter(|&&area| area > side).count() as f64).ln_1p(),
        );
        put(
            "log_largest",
            (areas.iter().copied().max().unwrap_or(0) as f64).ln_1p(),
        );
        put(
            "log_bodies",
            (runs::part_areas(&body_runs).len() as f64).ln_1p(),
        );
        put("log_reach", (limbs.radius() / body.radius()).ln());
        put(
            "offset",
            ((limbs.centre - body.centre).norm() / shape.radius()).sqrt(),
        );
        put("elongation", limbs.elongation().norm());
        put("body_elongation", body.elongation().norm());
        put(
            "alignment",
            (limbs.elongation() * body.elongation().conj()).re,
        );
    }
}
