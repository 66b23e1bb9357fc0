//! Cutting off the strip with a scale bar and text that instruments add under an image.
//!
//! Print differs from anything seen through a lens: its edges are steps, its bar is dead level and
//! its letters share a baseline. The rows above the image's lower edge fall into *bands* of marks
//! with blank rows between them, and the footer is the lowest bands, as far as they are print.
//!
//! The limits were set on ZooScan and UVP vignettes, and on PlanktonSet with and without footers.

use std::ops::Range;

use crate::Image;
use crate::segment::{CLEAN_THRESHOLD, middle_values};

/// A footer has a bar and up to three lines of text.
const MAX_BANDS: usize = 4;

/// The tallest band of print, unless an eighth of the image is taller.
const MAX_BAND_HEIGHT: usize = 48;

const MIN_BAR_LENGTH: usize = 8;
const MIN_LETTER_HEIGHT: usize = 3;

/// These are shares of the greatest contrast that the paper allows. A mark is low enough for the
/// thin strokes of a small font, and high enough to leave out the ringing of a coarse JPEG.
const MARK: f32 = 0.4;
const SOLID: f32 = 0.6;
const RINGING: f32 = 0.25;

/// The least mean step at the edges of print. Optics spread an edge over several pixels.
const SHARP: f32 = 0.48;

/// JPEG's ringing stays within blocks of this side.
const JPEG_BLOCK: usize = 8;

/// The columns and rows of the picture above the footer, if there is a footer.
pub fn picture_in(image: &Image) -> Option<[Range<usize>; 2]> {
    let page = Page::of(image);
    page.picture(page.footer_top()?)
}

/// An image, seen as marks on the paper of its lower edge.
struct Page<'a> {
    image: &'a Image,
    paper: u8,
    contrast: f32,
}

impl<'a> Page<'a> {
    fn of(image: &'a Image) -> Self {
        // A bar may fill the last rows, but it covers little of the sides.
        let rows = image.grey.chunks(image.width).rev().take(12);
        let mut sides = Vec::from_iter(rows.flat_map(|row| [row[0], row[image.width - 1]]));
        let paper = middle_values(&mut sides).1;
        Self {
            image,
            paper,
            contrast: paper.max(!paper).into(),
        }
    }

    /// The first row of the footer's print, or the blank one above it.
    fn footer_top(&self) -> Option<usize> {
        let (mut top, mut has_bar, mut has_text) = (self.image.height, false, false);
        for n_bands in 0..MAX_BANDS {
            let Some(band) = self.band_above(top) else {
                break;
            };
            let is_near = n_bands == 0 || top - band.end <= (2 * band.len()).max(16);
            if !is_near || !self.is_sharp(band.clone()) || !self.shows_something(0..band.start - 1)
            {
                break;
            }
            let (is_bar, is_text) = (!has_bar && self.has_bar(&band), self.has_text(&band));
            if !is_bar && !is_text {
                break;
            }
            (top, has_bar, has_text) = (band.start, has_bar || is_bar, has_text || is_text);
        }
        // In a drawing or a silhouette, a level stroke with no text is one more part of the object.
        let is_footer = has_bar && (has_text || !self.is_drawing(0..top));
        // Smoothed letters reach faintly into the row above.
        (is_footer && !self.is_crossed(top - 1)).then(|| top - 1)
    }

    /// The lowest band above row `end`, unless it is too tall for print or at the very top.
    fn band_above(&self, end: usize) -> Option<Range<usize>> {
        let is_marked = |&y: &usize| self.peak(y) >= self.level(MARK);
        let last = (0..end).rfind(is_marked)?;
        let max_height = MAX_BAND_HEIGHT.max(self.image.height / 8);
        let blank = (last.saturating_sub(max_height)..last).rfind(|y| !is_marked(y))?;
        Some(blank + 1..last + 1)
    }

    /// Whether the depth falls in one step where the marks in `rows` end.
    fn is_sharp(&self, rows: Range<usize>) -> bool {
        let mark = self.level(MARK);
        let (mut sum, mut n_edges) = (0_u64, 0_u64);
        for y in rows.start.max(1)..self.image.height.min(rows.end + 1) {
            for x in 1..self.image.width {
                let here = self.depth(x, y);
                for before in [self.depth(x - 1, y), self.depth(x, y - 1)] {
                    if (here >= mark) != (before >= mark) {
                        sum += u64::from(here.abs_diff(before));
                        n_edges += 1;
                    }
                }
            }
        }
        sum > n_edges * u64::from(self.level(SHARP))
    }

    fn is_drawing(&self, rows: Range<usize>) -> bool {
        let is_solid = |y| self.peak(y) >= self.level(1.0 - RINGING);
        !self.is_tinted_row(0) && rows.clone().any(is_solid) && self.is_sharp(rows)
    }

    /// Whether the band has a solid line, much longer than it is thick, with a level edge.
    fn has_bar(&self, band: &Range<usize>) -> bool {
        let is_solid = |x, y| self.depth(x, y) >= self.level(SOLID);
        let is_clear = |x, y| y == self.image.height || self.depth(x, y) <= self.level(RINGING);
        // A ruler has ticks along one edge, so either will do.
        let mut edges = band.clone().flat_map(|y| [(y, y - 1), (y, y + 1)]);
        edges.any(|(y, outside)| {
            let is_edge = |x| is_solid(x, y) && is_clear(x, outside);
            stretches(self.image.width, is_edge).any(|line| {
                let thickness = |x| band.clone().filter(|&y| is_solid(x, y)).count();
                let is_thin = |x| 2 * thickness(x) < line.len();
                line.len() >= MIN_BAR_LENGTH && line.clone().any(is_thin)
            })
        })
    }

    /// Whether the band has marks side by side, at least two and half of which end on one row.
    fn has_text(&self, band: &Range<usize>) -> bool {
        let is_mark = |x, y| self.depth(x, y) >= self.level(MARK);
        let letters = stretches(self.image.width, |x| band.clone().any(|y| is_mark(x, y)));
        let feet: Vec<_> = letters
            .filter_map(|columns| {
                let is_marked = |&y: &usize| columns.clone().any(|x| is_mark(x, y));
                let (head, foot) = (
                    band.clone().find(is_marked)?,
                    band.clone().rfind(is_marked)?,
                );
                (foot - head + 1 >= MIN_LETTER_HEIGHT).then_some(foot)
            })
            .collect();
        let n_standing_on = |y: usize| {
            feet.iter()
                .filter(|&&foot| foot == y || foot + 1 == y)
                .count()
        };
        (band.clone().map(n_standing_on)).any(|n| n >= 2 && 2 * n >= feet.len())
    }

    /// Whether something faint runs through row `y`, as when a bar is drawn over the picture.
    fn is_crossed(&self, y: usize) -> bool {
        let rows = y.saturating_sub(2)..self.image.height.min(y + 3);
        let is_seen = |x: usize, y| {
            let near = x.saturating_sub(1)..self.image.width.min(x + 2);
            near.into_iter()
                .any(|x| self.depth(x, y) >= 2 * CLEAN_THRESHOLD)
        };
        (0..self.image.width).any(|x| rows.clone().all(|y| is_seen(x, y)))
    }

    /// The part above row `end` that is not the paper of the footer, which may be the wider.
    fn picture(&self, end: usize) -> Option<[Range<usize>; 2]> {
        let width = self.image.width;
        if let Some(picture) = self.tinted_picture(end) {
            return Some(picture);
        }
        // Nothing shows where the picture ends. Instruments centre the object, so it gets the same
        // margin below as above, and on both sides, without the loss of anything that can be seen.
        let ringing_from = (end + 1) / JPEG_BLOCK * JPEG_BLOCK;
        let bounds = |least: u8| {
            let is_seen = |x, y| match y < ringing_from {
                true => self.depth(x, y) >= least,
                false => self.depth(x, y) >= least.max(self.level(RINGING)),
            };
            let rows = extent(end, |y| (0..width).any(|x| is_seen(x, y)))?;
            let columns = extent(width, |x| rows.clone().any(|y| is_seen(x, y)))?;
            Some([columns, rows])
        };
        let Some([seen_columns, seen_rows]) = bounds(CLEAN_THRESHOLD) else {
            return Some([0..width, 0..end]);
        };
        let [columns, rows] = bounds(self.level(MARK)).unwrap_or([0..width, 0..end]);
        Some([
            0..(columns.end + columns.start).clamp(seen_columns.end, width),
            0..(rows.end + rows.start).clamp(seen_rows.end, end),
        ])
    }

    /// The picture above row `end`, if its background is not the footer's.
    fn tinted_picture(&self, end: usize) -> Option<[Range<usize>; 2]> {
        let width = self.image.width;
        let columns = extent(width, |x| is_tinted((0..end).map(|y| self.depth(x, y))))?;
        let rows = extent(end, |y| {
            is_tinted(columns.clone().map(|x| self.depth(x, y)))
        })?;
        let is_inside = |x, y| columns.contains(&x) && rows.contains(&y);
        let is_paper = |x, y| is_inside(x, y) || self.depth(x, y) < self.level(RINGING);
        // A large object has tinted rows and columns too, but it does not fill their corners.
        let is_whole = rows.start == 0
            && [0, rows.end - 1]
                .iter()
                .all(|&y| is_tinted(columns.clone().map(|x| self.depth(x, y))))
            && (0..end).all(|y| (0..width).all(|x| is_paper(x, y)));
        is_whole.then_some([columns, rows])
    }

    fn is_tinted_row(&self, y: usize) -> bool {
        is_tinted((0..self.image.width).map(|x| self.depth(x, y)))
    }

    fn shows_something(&self, mut rows: Range<usize>) -> bool {
        rows.any(|y| self.peak(y) >= CLEAN_THRESHOLD)
    }

    /// How far a pixel is from the paper.
    fn depth(&self, x: usize, y: usize) -> u8 {
        self.image.grey[y * self.image.width + x].abs_diff(self.paper)
    }

    /// The greatest depth in a row.
    fn peak(&self, y: usize) -> u8 {
        let row = &self.image.grey[y * self.image.width..][..self.image.width];
        (row.iter()).fold(0, |peak, grey| peak.max(grey.abs_diff(self.paper)))
    }

    fn level(&self, share: f32) -> u8 {
        (share * self.contrast) as u8
    }
}

/// Whether most of a line is off the paper's grey by more than rounding.
fn is_tinted(depths: impl ExactSizeIterator<Item = u8>) -> bool {
    depths.len() < 2 * depths.filter(|&depth| depth > 1).count()
}

/// From the first to the last of `0..length` for which `holds` is true.
fn extent(length: usize, holds: impl Fn(usize) -> bool) -> Option<Range<usize>> {
    Some((0..length).position(&holds)?..(0..length).rposition(&holds)? + 1)
}

/// The unbroken stretches of `0..length` in which `holds` is true.
fn stretches(length: usize, holds: impl Fn(usize) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..length).find(|&at| holds(at))?;
        end = (start..length).find(|&at| !holds(at)).unwrap_or(length);
        Some(start..end)
    })
}
