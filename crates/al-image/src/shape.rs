//! The `shape` features. Those of the mask are here; `axes` and `texture` have those of the ink.

use crate::contour::Contour;
use crate::hull::Hull;
use crate::moments::Moments;
use crate::row::Row;
use crate::segment::Object;
use crate::spectrum::Harmonics;
use crate::{axes, runs, texture};

pub fn measure(object: &Object, row: &mut Row) {
    let shape = Moments::of_shape(&object.runs);
    let weighted = Moments::of_ink(&object.runs, &object.ink);
    moments(object, &shape, &weighted, row);
    axes::measure(object, &weighted, row);
    granulometry(object, shape.mass, row);
    contour(object, &shape, row);
    cores(object, &shape, row);
    texture::measure(object, &weighted, row);
    row.put("tint_red_green", object.tint[0]);
    row.put("tint_yellow_blue", object.tint[1]);
}

fn moments(object: &Object, shape: &Moments, weighted: &Moments, row: &mut Row) {
    let [length, width] = weighted.deviations();
    row.put_log("area", shape.mass * object.scale.powi(2), 0.0);
    row.put_log("length", length * object.scale, 0.0);
    row.put_log("width", width * object.scale, 0.0);
    row.put_log("aspect", length / width, 0.0);
    for (prefix, moments) in [("", shape), ("ink_", weighted)] {
        for ((order, hu), floor) in (1..).zip(moments.hu()).zip([1e-2, 1e-3, 1e-4, 1e-5]) {
            row.put_log(format_args!("{prefix}hu{order}"), hu, floor);
        }
    }
}

/// How much of the object is thin, and how much of its surroundings is narrow gaps.
fn granulometry(object: &Object, area: f64, row: &mut Row) {
    let mask = &object.mask;
    for side in [3, 5, 7] {
        row.put(
            format_args!("opening_{side}"),
            1.0 - mask.opened(side / 2).area() / area,
        );
        row.put_log(
            format_args!("closing_{side}"),
            mask.closed(side / 2).area() / area - 1.0,
            0.02,
        );
    }
    row.put_log("holes", mask.clone().filled().area() / area - 1.0, 0.01);
    let (areas, _) = runs::part_areas(&object.runs);
    row.put_log("fragments", areas.len() as f64, 0.0);
    let largest = areas.into_iter().max().unwrap_or(0) as f64;
    row.put_log("detached", 1.0 - largest / area, 0.02);
}

fn contour(object: &Object, shape: &Moments, row: &mut Row) {
    let hull = Hull::of(&object.runs);
    row.put("solidity", shape.mass / hull.area);
    // A disc has the least ratio, 4π, and most hulls are close to it.
    row.put_log(
        "hull_excess",
        hull.perimeter.powi(2) / hull.area - 4.0 * std::f64::consts::PI,
        0.5,
    );
    row.put_log("hull_spread", hull.perimeter / shape.radius(), 0.0);
    row.put("edge_share", object.mask.edge().area() / shape.mass);

    let contour = Contour::of(&object.mask);
    row.put_log("perimeter", contour.length * object.scale, 0.0);
    row.put_log("roughness", contour.length / hull.perimeter, 0.0);
    let harmonics = Harmonics::of(&contour);
    for order in 1..=3 {
        for (sense, frequency) in [("forward", order), ("backward", -order)] {
            let share = harmonics.at(frequency) / contour.length;
            row.put(format_args!("harmonic_{order}_{sense}"), share.sqrt());
        }
    }
    for (reach, span) in [("short", 3), ("long", 8)] {
        let [convex, concave] = contour.bends(span);
        row.put(format_args!("convex_bends_{reach}"), convex);
        row.put(format_args!("concave_bends_{reach}"), concave);
    }
}

/// The shapes left at higher thresholds, which tell a dense body from its limbs.
fn cores(object: &Object, shape: &Moments, row: &mut Row) {
    let peak = u16::from(object.ink.peak());
    for percent in [30, 80] {
        let runs = object.ink.at_least((peak * percent / 100) as u8).runs();
        let core = Moments::of_shape(&runs);
        let [length, width] = core.deviations();
        let mut put = |name, value| row.put(format_args!("core_{percent}_{name}"), value);
        put("share", (core.mass / shape.mass).sqrt());
        put("solidity", core.mass / Hull::of(&runs).area);
        put(
            "offset",
            ((core.centre - shape.centre).norm() / shape.radius()).sqrt(),
        );
        put(
            "alignment",
            (core.elongation() * shape.elongation().conj()).re,
        );
        put("skew", (core.skew.norm() / core.radius().powi(3)).sqrt());
        for (name, value) in [
            ("fragments", runs::part_areas(&runs).0.len() as f64),
            ("length", length * object.scale),
            ("width", width * object.scale),
            ("aspect", length / width),
        ] {
            row.put_log(format_args!("core_{percent}_{name}"), value, 0.0);
        }
    }
}
