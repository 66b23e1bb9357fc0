//! The 17 features of Luo et al. (2004). The paper does not define them; the project's
//! `docs/images.md` says what each is here.

use crate::contour::Contour;
use crate::hull::Hull;
use crate::mask::Mask;
use crate::moments::Moments;
use crate::row::Row;
use crate::segment::Object;
use crate::spectrum::{self, Harmonics};

pub fn measure(object: &Object, row: &mut Row) {
    let Object {
        mask,
        runs,
        ink,
        scale,
        ..
    } = object;
    let shape = Moments::of_shape(runs);
    row.put_log("hu1", shape.hu()[0], 1e-2);

    let silhouette = silhouette(mask);
    let outline = Moments::of_shape(&silhouette.edge().runs());
    row.put_log("outline_pixels", outline.mass * scale, 0.0);
    row.put_log("outline_hu1", outline.hu()[0], 1e-2);

    for side in [3, 7] {
        row.put(
            format_args!("opening_{side}"),
            1.0 - mask.opened(side / 2).area() / shape.mass,
        );
    }
    for side in [3, 7] {
        row.put(
            format_args!("closing_{side}"),
            mask.closed(side / 2).area() / shape.mass - 1.0,
        );
    }

    let (hull, weighted) = (Hull::of(runs), Moments::of_ink(runs, ink));
    row.put("solidity", shape.mass / hull.area);
    row.put("ink_solidity", weighted.mass / hull.area);
    let [_, hu2, _, hu4] = weighted.hu();
    row.put_log("ink_hu2", hu2, 1e-4);
    row.put_log("ink_hu4", hu4, 1e-6);

    for (ring, magnitude) in spectrum::rings(ink).into_iter().enumerate() {
        row.put_log(
            format_args!("spectrum_ring_{}", ring + 1),
            magnitude * scale * scale,
            1e-2,
        );
    }
    let harmonics = Harmonics::of(&Contour::of(&silhouette));
    row.put_log("boundary_high", harmonics.band(0.5, 1.0) * scale, 1e-3);
    row.put_log(
        "boundary_low",
        harmonics.band(1.0 / 16.0, 1.0 / 8.0) * scale,
        1e-3,
    );
}

/// The mask with its fragments joined and its holes filled.
fn silhouette(mask: &Mask) -> Mask {
    mask.dilated(2).filled().eroded(2)
}
