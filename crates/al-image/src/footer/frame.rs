//! Where the picture above a footer ends.

use std::ops::Range;

use super::page::{Page, RINGING};
use crate::segment::{CLEAN_THRESHOLD, middle_values};

/// The least difference between two backgrounds that is more than rounding.
const MIN_TINT: u8 = 2;

/// JPEG's ringing stays within blocks of this side.
const JPEG_BLOCK: usize = 8;

/// The part above row `end` that is not the paper of the footer, which may be the wider.
pub fn picture(page: &Page, end: usize) -> [Range<usize>; 2] {
    let width = page.width;
    if let Some(picture) = tinted_picture(page, end) {
        return picture;
    }
    // Nothing shows where the picture ends. Instruments centre the object, so it gets the same
    // margin below as above, and on both sides, without the loss of anything that can be seen.
    let is_seen = |x, y| stands_out(page, [x, y], CLEAN_THRESHOLD, end);
    let Some(rows) = extent(end, |y| (0..width).any(|x| is_seen(x, y))) else {
        return [0..width, 0..end];
    };
    let columns = extent(width, |x| rows.clone().any(|y| is_seen(x, y)));
    let Range { start, end: stop } = columns.expect("the rows show something");
    // A picture that was centred over its footer has too much room on both sides.
    let margin = (start.min(width - stop)).min((2 * rows.start).max((stop - start) / 2));
    let columns = start - margin..stop + margin;
    // An object that is only a little off centre is no sign that the footer widened the image.
    let is_widened = 4 * columns.len() < 3 * width;
    [
        if is_widened { columns } else { 0..width },
        0..end.min(rows.end + rows.start),
    ]
}

/// The picture above row `end`, if its background is not the footer's.
pub fn tinted_picture(page: &Page, end: usize) -> Option<[Range<usize>; 2]> {
    let width = page.width;
    // The picture begins in the top row, where the object is least likely to be.
    let top_row = (0..width).map(|x| page.depth(x, 0));
    let mut tints = Vec::from_iter(top_row.filter(|&depth| depth >= MIN_TINT));
    let tint = (!tints.is_empty()).then(|| middle_values(&mut tints).1)?;
    // In a JPEG the picture's own edge rings, the more so the stronger its tint.
    let is_tinted = |x, y| page.depth(x, y) >= MIN_TINT.max(tint / 2);
    let is_seen = |x, y| stands_out(page, [x, y], CLEAN_THRESHOLD.max(tint / 3), end);

    let columns = extent(width, |x| mostly(0..end, |y| is_tinted(x, y)))?;
    let rows = extent(end, |y| mostly(columns.clone(), |x| is_tinted(x, y)))?;
    let is_inside = |x, y| columns.contains(&x) && rows.contains(&y);
    // A large object has tinted rows and columns too, but it reaches beyond them.
    let is_whole =
        rows.start == 0 && (0..end).all(|y| (0..width).all(|x| is_inside(x, y) || !is_seen(x, y)));
    is_whole.then_some([columns, rows])
}

/// Whether a pixel is at least `least` deep, and is not the ringing of the print below row `end`.
fn stands_out(page: &Page, [x, y]: [usize; 2], least: u8, end: usize) -> bool {
    let may_ring = y / JPEG_BLOCK == (end + 1) / JPEG_BLOCK;
    let depth = page.depth(x, y);
    depth >= least && (!may_ring || depth >= page.level(RINGING))
}

fn mostly(places: Range<usize>, holds: impl Fn(usize) -> bool) -> bool {
    places.len() < 2 * places.filter(|&at| holds(at)).count()
}

/// From the first to the last of `0..length` for which `holds` is true.
fn extent(length: usize, holds: impl Fn(usize) -> bool) -> Option<Range<usize>> {
    Some((0..length).position(&holds)?..(0..length).rposition(&holds)? + 1)
}
