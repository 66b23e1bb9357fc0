//! Telling a scale bar and text from anything seen through a lens.

use std::ops::Range;

use super::page::{MARK, Page, SOLID};

const MIN_BAR_LENGTH: usize = 8;
const MAX_TICK_WIDTH: isize = 3;
pub const MIN_TEXT_HEIGHT: usize = 4;

/// Beside a bar the ringing of a coarse JPEG is at its strongest.
const CLEAR: f32 = 0.35;

/// The least mean step at the edges of print. Optics spread an edge over several pixels.
pub const SHARP: f32 = 0.48;

/// The strokes that stand on the baseline of text, and how sharp it must be with that many. A thin,
/// smoothed font is less sharp, so it needs more strokes.
const TEXT: [(usize, f32); 2] = [(2, SHARP), (4, 0.3)];
const SURE_TEXT: (usize, f32) = (5, SHARP);

/// What a band of rows holds.
pub struct Print {
    pub has_bar: bool,
    pub has_text: bool,
    pub is_surely_text: bool,
    pub sharpness: f32,
}

impl Print {
    pub fn in_band(page: &Page, band: &Range<usize>) -> Self {
        let sharpness = page.sharpness(band.clone());
        let is_text = |&(least_strokes, least_sharpness): &(usize, f32)| {
            sharpness >= least_sharpness && n_strokes(page, band) >= least_strokes
        };
        // A ruler has ticks along one edge, so either will do.
        let begins_bar = |y| {
            [-1, 1]
                .into_iter()
                .any(|inwards| is_edge_of_bar(page, y, inwards))
        };
        Self {
            has_bar: sharpness >= SHARP && band.clone().any(begins_bar),
            has_text: TEXT.iter().any(is_text),
            is_surely_text: is_text(&SURE_TEXT),
            sharpness,
        }
    }
}

/// Whether row `y` has the level edge of a solid line with an even thickness and abrupt ends.
fn is_edge_of_bar(page: &Page, y: usize, inwards: isize) -> bool {
    // Steps that wrap around lead off the page, where all is clear.
    let depth = |x: usize, inside: isize| match y.wrapping_add_signed(inwards * inside) {
        y if x < page.width && y < page.height => page.depth(x, y),
        _ => 0,
    };
    let is_solid = |x, inside| depth(x, inside) >= page.level(SOLID);
    let is_clear = |x, inside| depth(x, inside) <= page.level(CLEAR);
    // The line may end in a tick, but it does not fade away.
    let ends_at = |last: usize, onwards: isize| {
        let mut beyond =
            (1..=MAX_TICK_WIDTH + 1).map(|step| last.wrapping_add_signed(onwards * step));
        (beyond.find(|&x| !is_solid(x, 0))).is_some_and(|x| is_clear(x, 0))
    };
    let is_bar = |line: Range<usize>| {
        let is_filled = |&inside: &isize| line.clone().all(|x| is_solid(x, inside));
        let thickness = (0..).take_while(is_filled).count();
        let even = line.clone().filter(|&x| is_clear(x, thickness as isize));
        2 * thickness < line.len()
            && 3 * even.count() >= 2 * line.len()
            && ends_at(line.start, -1)
            && ends_at(line.end - 1, 1)
    };
    let lines = stretches(page.width, |x| is_solid(x, 0) && is_clear(x, -1));
    (lines.filter(|line| line.len() >= MIN_BAR_LENGTH)).any(is_bar)
}

/// The most strokes that stand side by side on a baseline, below which few go on.
fn n_strokes(page: &Page, band: &Range<usize>) -> usize {
    let count = |y: usize| match band.contains(&y) {
        true => stretches(page.width, |x| page.depth(x, y) >= page.level(MARK)).count(),
        false => 0,
    };
    // Round letters reach a row lower than straight ones.
    let baselines = band.clone().skip(MIN_TEXT_HEIGHT - 1);
    let standing = baselines.map(|y| count(y).min(count(y - 2)).saturating_sub(2 * count(y + 2)));
    standing.max().unwrap_or(0)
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
