//! Telling the object from its background.
//!
//! Everything after this works on *ink*: how far a pixel is from the background, towards black or
//! white as the object lies, with 255 for as far as it could be. An image and its negative have
//! the same ink.

use crate::Image;
use crate::mask::{MARGIN, Mask};
use crate::runs::{self, Run};

/// Ink that counts on a clean background: just above the ringing that JPEG leaves around an edge.
pub const CLEAN_THRESHOLD: u8 = 20;

/// Four standard deviations of Gaussian noise, in median absolute deviations.
const NOISE_DEVIATIONS: usize = 6;

/// Fragments this near each other, on both sides, are one group: thin limbs break up.
const LINK_RADIUS: usize = 2;

/// A group belongs to the object if the heaviest has at most this many times its ink.
const DEBRIS_RATIO: usize = 4;

/// A longer object is averaged down, which bounds the cost of measuring it.
const MAX_SIDE: usize = 512;

/// The object of an image, cut out. It has at least one pixel.
pub struct Object {
    /// Zero wherever the object is not.
    pub ink: Ink,
    pub mask: Mask,
    pub runs: Vec<Run>,
    /// The side of one of these pixels, in the image's own.
    pub scale: f64,
    /// The object's mean red less green, and yellow less blue, from -1 to 1.
    pub tint: [f64; 2],
}

/// Ink, row by row, inside a clear margin.
pub struct Ink {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

impl Object {
    pub fn find(image: &Image) -> Self {
        let (ink, threshold) = ink_and_threshold(image);
        let runs = ink.without_debris(threshold);
        if runs.is_empty() {
            return Self::speck();
        }
        let tint = tint(image, &runs);
        let (ink, scale) = ink.cut_out(&runs, threshold);
        Self::new(ink, scale, tint)
    }

    /// The faintest and smallest object, which stands in for that of a blank image.
    pub fn speck() -> Self {
        let mut ink = Ink::blank(1, 1);
        ink.pixels[MARGIN * ink.width + MARGIN] = 1;
        Self::new(ink, 1, [0.0; 2])
    }

    fn new(ink: Ink, scale: usize, tint: [f64; 2]) -> Self {
        let mask = ink.at_least(1);
        Self {
            runs: mask.runs(),
            mask,
            ink,
            scale: scale as f64,
            tint,
        }
    }
}

impl Ink {
    fn blank(inner_width: usize, inner_height: usize) -> Self {
        let (width, height) = (inner_width + 2 * MARGIN, inner_height + 2 * MARGIN);
        Self {
            width,
            height,
            pixels: vec![0; width * height],
        }
    }

    pub fn at_least(&self, level: u8) -> Mask {
        Mask::at_least(&self.pixels, self.width, level.max(1))
    }

    pub fn along(&self, run: Run) -> &[u8] {
        &self.pixels[run.indices(self.width)]
    }

    pub fn peak(&self) -> u8 {
        self.pixels.iter().fold(0, |peak, &ink| peak.max(ink))
    }

    /// The runs of inked pixels, less specks and the like that lie apart.
    fn without_debris(&self, threshold: u8) -> Vec<Run> {
        let mask = self.at_least(threshold);
        let groups = mask.dilated(LINK_RADIUS).runs();
        let (masses, parts) = runs::weigh_parts(&groups, |run| {
            self.along(run)
                .iter()
                .map(|&ink| usize::from(if ink >= threshold { ink } else { 0 }))
                .sum()
        });
        let heaviest = masses.iter().copied().max().unwrap_or(0);
        let mut runs = mask.runs();
        let mut group = 0;
        runs.retain(|run| {
            while (groups[group].y, groups[group].end) < (run.y, run.end) {
                group += 1;
            }
            masses[parts[group]] * DEBRIS_RATIO >= heaviest
        });
        runs
    }

    /// The ink of `runs` alone in a tight frame, and the factor by which it was shrunk.
    fn cut_out(&self, runs: &[Run], threshold: u8) -> (Self, usize) {
        let (left, right) = runs.iter().fold((usize::MAX, 0), |(left, right), run| {
            (left.min(run.start), right.max(run.end))
        });
        let top = runs[0].y;
        let mut cut = Self::blank(right - left, runs[runs.len() - 1].y + 1 - top);
        for &run in runs {
            let start = (run.y - top + MARGIN) * cut.width + run.start - left + MARGIN;
            cut.pixels[start..][..run.columns().len()].copy_from_slice(self.along(run));
        }
        match (cut.width.max(cut.height) - 2 * MARGIN).div_ceil(MAX_SIDE) {
            1 => (cut, 1),
            factor => (cut.shrunk(factor, threshold), factor),
        }
    }

    fn shrunk(&self, factor: usize, threshold: u8) -> Self {
        let (width, height) = (self.width - 2 * MARGIN, self.height - 2 * MARGIN);
        let mut small = Self::blank(width.div_ceil(factor), height.div_ceil(factor));
        let mut sums = vec![0; small.pixels.len()];
        for (y, row) in self
            .pixels
            .chunks(self.width)
            .skip(MARGIN)
            .take(height)
            .enumerate()
        {
            let cells = &mut sums[(y / factor + MARGIN) * small.width + MARGIN..];
            for (sum, cell) in cells.iter_mut().zip(row[MARGIN..][..width].chunks(factor)) {
                *sum += cell.iter().map(|&ink| u64::from(ink)).sum::<u64>();
            }
        }
        // A cell is inked if a line one pixel wide crosses it, so that thin limbs survive.
        let line = u64::from(threshold) * factor as u64;
        let least = sums
            .iter()
            .copied()
            .max()
            .map_or(line, |most| most.min(line));
        for (ink, sum) in small
            .pixels
            .iter_mut()
            .zip(sums)
            .filter(|&(_, sum)| sum >= least)
        {
            *ink = sum.div_ceil((factor as u64).pow(2)) as u8;
        }
        small
    }
}

/// The whole image as ink, and the least ink that is not noise.
fn ink_and_threshold(image: &Image) -> (Ink, u8) {
    let mut border = border(&image.grey, image.width);
    let (low, high) = middle_values(&mut border);
    // Squares let the object outweigh the wide, faint halo that optics put around it.
    let middle = i32::from(low) + i32::from(high);
    let pull = |&grey: &u8| {
        let offset = 2 * i32::from(grey) - middle;
        offset * offset.abs()
    };
    let lean: i64 = image
        .grey
        .chunks(4096)
        .map(|part| i64::from(part.iter().map(pull).sum::<i32>()))
        .sum();
    let (flip, background) = if lean > 0 { (u8::MAX, !low) } else { (0, high) };

    let gain = (255 << 16) / u32::from(background.max(1));
    let to_ink = |depth: u8| ((u32::from(depth) * gain + (1 << 15)) >> 16).min(255) as u8;
    let ink_of: [u8; 256] =
        std::array::from_fn(|grey| to_ink(background.saturating_sub(grey as u8 ^ flip)));
    let mut ink = Ink::blank(image.width, image.height);
    for (out, row) in ink
        .pixels
        .chunks_mut(ink.width)
        .skip(MARGIN)
        .zip(image.grey.chunks(image.width))
    {
        out[MARGIN..]
            .iter_mut()
            .zip(row)
            .for_each(|(ink, &grey)| *ink = ink_of[usize::from(grey)]);
    }

    border
        .iter_mut()
        .for_each(|grey| *grey = (*grey ^ flip).abs_diff(background));
    let noise = NOISE_DEVIATIONS * usize::from(to_ink(middle_values(&mut border).0));
    // However faint or noisy the image, its strongest part counts.
    let threshold = noise
        .max(CLEAN_THRESHOLD.into())
        .min(usize::from(ink.peak() / 2));
    (ink, threshold as u8)
}

/// The values along the four edges of one channel.
pub fn border(grey: &[u8], width: usize) -> Vec<u8> {
    let mut border = [&grey[..width], &grey[grey.len() - width..]].concat();
    border.extend(grey.chunks(width).flat_map(|row| [row[0], row[width - 1]]));
    border
}

/// The two values around the median of an even number of them.
pub fn middle_values(values: &mut [u8]) -> (u8, u8) {
    let (lower, &mut high, _) = values.select_nth_unstable(values.len() / 2);
    (lower.iter().copied().max().unwrap_or(high), high)
}

fn tint(image: &Image, runs: &[Run]) -> [f64; 2] {
    let Some(colour) = &image.colour else {
        return [0.0; 2];
    };
    let (mut sums, mut area) = ([0_u64; 3], 0);
    for run in runs {
        let start = (run.y - MARGIN) * image.width + run.start - MARGIN;
        for pixel in &colour.as_chunks::<3>().0[start..][..run.columns().len()] {
            sums.iter_mut()
                .zip(pixel)
                .for_each(|(sum, &value)| *sum += u64::from(value));
        }
        area += run.columns().len();
    }
    let [red, green, blue] = sums.map(|sum| sum as f64 / (255.0 * area as f64));
    [red - green, (red + green) / 2.0 - blue]
}
