//! An image as marks on paper.

use std::ops::Range;

use crate::Image;
use crate::segment::middle_values;

/// These three are shares of the greatest contrast that the paper allows. A mark is low enough for
/// the thin strokes of a small font, and high enough to leave out the ringing of a coarse JPEG.
pub const MARK: f32 = 0.4;
pub const SOLID: f32 = 0.6;
pub const RINGING: f32 = 0.25;

/// An image whose paper is the grey of its lower corners.
pub struct Page<'a> {
    pub width: usize,
    pub height: usize,
    grey: &'a [u8],
    paper: u8,
    contrast: f32,
}

impl<'a> Page<'a> {
    pub fn of(image: &'a Image) -> Self {
        // A bar may fill the last rows, but it covers little of the sides.
        let rows = image.grey.chunks(image.width).rev().take(12);
        let mut sides = Vec::from_iter(rows.flat_map(|row| [row[0], row[image.width - 1]]));
        let paper = middle_values(&mut sides).1;
        Self {
            width: image.width,
            height: image.height,
            grey: &image.grey,
            paper,
            contrast: paper.max(!paper).into(),
        }
    }

    /// How far a pixel is from the paper.
    pub fn depth(&self, x: usize, y: usize) -> u8 {
        self.grey[y * self.width + x].abs_diff(self.paper)
    }

    /// The greatest depth in a row.
    pub fn peak(&self, y: usize) -> u8 {
        self.depths(y).fold(0, u8::max)
    }

    /// The depth that is this share of the contrast.
    pub fn level(&self, share: f32) -> u8 {
        (share * self.contrast) as u8
    }

    /// The mean step in depth where the marks in `rows` end, as a share of the contrast.
    pub fn sharpness(&self, rows: Range<usize>) -> f32 {
        let mark = self.level(MARK);
        let add = |(sum, n_edges): (u64, u64), (before, here): (u8, u8)| {
            let is_edge = u64::from((here >= mark) != (before >= mark));
            (
                sum + is_edge * u64::from(here.abs_diff(before)),
                n_edges + is_edge,
            )
        };
        let mut totals = (0, 0);
        for y in rows.start.max(1)..self.height.min(rows.end + 1) {
            if self.peak(y).max(self.peak(y - 1)) >= mark {
                totals = (self.depths(y).zip(self.depths(y).skip(1))).fold(totals, add);
                totals = (self.depths(y - 1).zip(self.depths(y))).fold(totals, add);
            }
        }
        totals.0 as f32 / totals.1.max(1) as f32 / self.contrast
    }

    fn depths(&self, y: usize) -> impl Iterator<Item = u8> {
        let (row, paper) = (&self.grey[y * self.width..][..self.width], self.paper);
        row.iter().map(move |grey| grey.abs_diff(paper))
    }
}
