//! Cutting off the strip with a scale bar and text that instruments add under an image.
//!
//! Print differs from anything seen through a lens: its edges are steps, its bar is dead level and
//! its letters share a baseline. The rows above the image's lower edge fall into *bands* of marks
//! with blank rows between them, and the footer is the lowest bands, as far as they are print.
//!
//! The limits were set on ZooScan and UVP vignettes, and on PlanktonSet with and without footers.

mod frame;
mod page;
mod print;

use std::ops::Range;

use self::page::{MARK, Page, RINGING};
use self::print::{MIN_TEXT_HEIGHT, Print, SHARP};
use crate::Image;
use crate::segment::CLEAN_THRESHOLD;

/// A footer has a bar and a few lines of text, which may fall apart.
const MAX_BANDS: usize = 6;

/// The tallest band of print, unless an eighth of the image is taller.
const MAX_BAND_HEIGHT: usize = 48;

/// The widest gap between bands, unless twice the upper one's height is wider.
const MAX_GAP: usize = 16;

/// The columns and rows of the picture above the footer, if there is a footer.
pub fn picture_in(image: &Image) -> Option<[Range<usize>; 2]> {
    let page = Page::of(image);
    Some(frame::picture(&page, footer_top(&page)?))
}

/// The blank row above the footer's print, into which smoothed letters may reach faintly.
fn footer_top(page: &Page) -> Option<usize> {
    let first_seen = (0..page.height).find(|&y| page.peak(y) >= CLEAN_THRESHOLD)?;
    let (mut top, mut has_bar, mut has_text) = (page.height, false, false);
    for n_bands in 0..MAX_BANDS {
        // The object itself is never print, however much it looks like it.
        let Some(band) = band_above(page, top).filter(|band| first_seen + 1 < band.start) else {
            break;
        };
        let gap = top - band.end;
        if n_bands > 0 && gap > MAX_GAP.max(2 * band.len()) {
            break;
        }
        let print = Print::in_band(page, &band);
        // Dots, underscores and the tops of thin letters can stand apart from their line.
        let is_scrap = band.len() < MIN_TEXT_HEIGHT
            && (!has_bar || has_text && gap <= 2 && print.sharpness >= RINGING);
        let is_print = match has_bar && has_text {
            false => print.has_bar || print.has_text,
            // A footer that lacks nothing takes in more only on strong evidence. A thin bar may
            // still come, when it was a stroke of the text that passed for one.
            true => print.is_surely_text || print.has_bar && 2 * band.len() < page.height - top,
        };
        if !(is_print || is_scrap) || is_crossed(page, band.start - 1) {
            break;
        }
        top = band.start;
        has_bar |= print.has_bar;
        has_text |= print.has_text;
    }
    // In a drawing or a silhouette, a level stroke with no text is one more part of the object.
    let is_footer = has_bar && (has_text || !is_drawing(page, top - 1));
    is_footer.then(|| top - 1)
}

/// The lowest band above row `end`, unless it is too tall for print or at the very top.
fn band_above(page: &Page, end: usize) -> Option<Range<usize>> {
    let is_marked = |&y: &usize| page.peak(y) >= page.level(MARK);
    let last = (0..end).rfind(is_marked)?;
    let max_height = MAX_BAND_HEIGHT.max(page.height / 8);
    let blank = (last.saturating_sub(max_height)..last).rfind(|y| !is_marked(y))?;
    Some(blank + 1..last + 1)
}

/// Whether the marks above row `end` are as black and sharp as print, and on the same paper.
fn is_drawing(page: &Page, end: usize) -> bool {
    frame::tinted_picture(page, end).is_none()
        && (0..end).any(|y| page.peak(y) >= page.level(1.0 - RINGING))
        && page.sharpness(0..end) >= SHARP
}

/// Whether something faint runs through row `y`, as when a bar is drawn over the picture.
fn is_crossed(page: &Page, y: usize) -> bool {
    let rows = y.saturating_sub(2)..page.height.min(y + 3);
    let is_seen = |x: usize, y| {
        let near = x.saturating_sub(1)..page.width.min(x + 2);
        near.into_iter()
            .any(|x| page.depth(x, y) >= 2 * CLEAN_THRESHOLD)
    };
    (0..page.width).any(|x| rows.clone().all(|y| is_seen(x, y)))
}
