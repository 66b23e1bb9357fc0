//! Painting out the right angles that ZooProcess draws at the corners of an object's box.
//!
//! They may touch the object, so they cannot be left to be dropped as debris.

use crate::Image;
use crate::segment::{border, middle_values};

const MIN_ARM: isize = 6;
const MAX_THICKNESS: isize = 3;

/// A box has four corners, and letters a few. More right angles than this are the object's own.
const MAX_MARKS: usize = 16;

/// A mark is pure black or white, which a coarse JPEG can move by this much.
const MAX_FADE: u8 = 72;

/// The least step from a mark to the pixel outside it.
const MIN_STEP: u8 = 96;

/// A column and a row, or a step in them.
type Point = [isize; 2];

/// Two thin arms of equal length, along a row and a column.
pub struct CornerMark {
    corner: Point,
    /// The ways in which the arms go.
    inwards: Point,
    length: isize,
    thickness: isize,
}

impl CornerMark {
    pub fn find_all(image: &Image) -> Vec<Self> {
        let background = middle_values(&mut border(&image.grey, image.width)).1;
        let flip = if background < 128 { u8::MAX } else { 0 };
        let canvas = Canvas { image, flip };
        let mut marks = Vec::new();
        for (y, row) in (0..).zip(image.grey.chunks(image.width)) {
            let is_ink = |grey: &u8| grey ^ flip <= MAX_FADE;
            // Most rows have no ink, which this finds many pixels at a time.
            if !row.iter().fold(false, |any, grey| any | is_ink(grey)) {
                continue;
            }
            let mut start = 0;
            for run in row.chunk_by(|left, right| is_ink(left) == is_ink(right)) {
                let end = start + run.len() as isize;
                if is_ink(&run[0]) && end - start >= MIN_ARM {
                    for (x, across) in [(start, 1), (end - 1, -1)] {
                        let found = [1, -1].map(|down| canvas.mark_at([x, y], [across, down]));
                        marks.extend(found.into_iter().flatten());
                    }
                }
                start = end;
            }
            if marks.len() > MAX_MARKS {
                return Vec::new();
            }
        }
        marks
    }

    /// Whether the two are opposite corners of one box.
    pub fn faces(&self, other: &Self) -> bool {
        let faces_along = |axis: usize| {
            self.inwards[axis] == -other.inwards[axis]
                && (other.corner[axis] - self.corner[axis]) * self.inwards[axis] > 0
        };
        faces_along(0) && faces_along(1) && self.length.abs_diff(other.length) <= 2
    }

    /// Gives each of its pixels the mean of those on either side of the arm.
    pub fn paint_out(&self, image: &mut Image) {
        for axis in [0, 1] {
            for along in 0..self.length {
                let at = |along, inside| place(self.corner, self.inwards, axis, along, inside);
                // In the corner itself, the inner side is the other arm.
                let sources = [at(along, -1), at(along.max(self.thickness), self.thickness)];
                for inside in 0..self.thickness {
                    image.blend(at(along, inside), sources);
                }
            }
        }
    }
}

/// An image in which marks are black.
struct Canvas<'a> {
    image: &'a Image,
    flip: u8,
}

impl Canvas<'_> {
    fn mark_at(&self, corner: Point, inwards: Point) -> Option<CornerMark> {
        let arm = |axis| {
            let grey = |along, inside| self.grey(place(corner, inwards, axis, along, inside));
            let is_edge = |&along: &isize| {
                grey(along, 0) <= MAX_FADE && grey(along, -1) >= grey(along, 0) + MIN_STEP
            };
            let length = (0..).take_while(is_edge).count() as isize;
            let thickness_at = |along| {
                (0..length)
                    .take_while(|&inside| grey(along, inside) <= MAX_FADE)
                    .count()
            };
            // The object may lie against the arm, but not along all of it.
            let thickness = (0..length).map(thickness_at).min()? as isize;
            // The side of a drawn square ends in another corner.
            let ends_freely = (thickness_at(length - 1) as isize) < length;
            let is_arm = length >= MIN_ARM.max(3 * thickness) && thickness <= MAX_THICKNESS;
            (is_arm && ends_freely).then_some((length, thickness))
        };
        let (down, across) = (arm(1)?, arm(0)?);
        (down.0.abs_diff(across.0) <= 1).then(|| CornerMark {
            corner,
            inwards,
            length: down.0.max(across.0),
            thickness: down.1.min(across.1),
        })
    }

    /// Beyond the image's edge it is white.
    fn grey(&self, point: Point) -> u8 {
        let index = self.image.index(point);
        index.map_or(u8::MAX, |index| self.image.grey[index] ^ self.flip)
    }
}

/// The point `along` the arm that follows `axis`, and this far `inside` its outer edge.
fn place(corner: Point, inwards: Point, axis: usize, along: isize, inside: isize) -> Point {
    [0, 1].map(|at| corner[at] + inwards[at] * if at == axis { along } else { inside })
}

impl Image {
    fn index(&self, [x, y]: Point) -> Option<usize> {
        let (x, y) = (usize::try_from(x).ok()?, usize::try_from(y).ok()?);
        (x < self.width && y < self.height).then(|| y * self.width + x)
    }

    /// Sets a pixel to the mean of those of `sources` that are in the image.
    fn blend(&mut self, target: Point, sources: [Point; 2]) {
        let [first, second] = sources.map(|source| self.index(source));
        let (Some(target), Some(first), Some(second)) =
            (self.index(target), first.or(second), second.or(first))
        else {
            return;
        };
        self.grey[target] = self.grey[first].midpoint(self.grey[second]);
        if let Some(colour) = &mut self.colour {
            let pixels = colour.as_chunks_mut::<3>().0;
            pixels[target] = [0, 1, 2].map(|at| pixels[first][at].midpoint(pixels[second][at]));
        }
    }
}
