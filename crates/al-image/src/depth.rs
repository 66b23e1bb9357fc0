//! The scale of 16-bit files.

use image::DynamicImage;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::decode::{Picture, has_sixteen_bits};

/// How many of a 16-bit file's bits the camera uses: 8, 10, 12, 14 or 16.
///
/// Cameras and programs store fewer bits unscaled, so that the image would be nearly black.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct BitDepth(u8);

impl BitDepth {
    /// All 16 bits.
    pub const FULL: Self = Self(16);

    const ALL: [Self; 5] = [Self(8), Self(10), Self(12), Self(14), Self(16)];

    /// The least depth that holds a file's image, lone bright pixels aside. It is `None` for a
    /// file that is damaged, and for one of 8 bits, of which only the header is read.
    pub fn of_file(bytes: &[u8]) -> Option<Self> {
        let picture = has_sixteen_bits(bytes).then(|| Picture::decode(bytes))?;
        Self::of_pixels(&picture.ok()?.pixels)
    }

    /// Whether a file's header says that it has 16 bits a channel.
    pub fn applies_to(bytes: &[u8]) -> bool {
        has_sixteen_bits(bytes)
    }

    pub(crate) fn of_pixels(pixels: &DynamicImage) -> Option<Self> {
        let samples = match pixels {
            DynamicImage::ImageLuma16(image) => image.as_raw(),
            DynamicImage::ImageLumaA16(image) => image.as_raw(),
            DynamicImage::ImageRgb16(image) => image.as_raw(),
            DynamicImage::ImageRgba16(image) => image.as_raw(),
            _ => return None,
        };
        let (n_channels, n_colours) = channels(pixels);
        let brightness = (samples.chunks_exact(n_channels))
            .map(|pixel| pixel[..n_colours].iter().copied().fold(0, u16::max));
        // A hot pixel has no bright neighbour, and must not darken a whole set.
        let pairs = brightness.clone().zip(brightness.skip(1));
        let brightest = pairs.map(|(left, right)| left.min(right)).max();
        Self::least_of(&Self::ALL, brightest.unwrap_or(u16::MAX))
    }

    /// The rule that version 1 models were trained with, which one pixel can sway.
    pub(crate) fn version_1(pixels: &DynamicImage) -> Option<Self> {
        let samples = match pixels {
            DynamicImage::ImageLuma16(image) => image.as_raw(),
            DynamicImage::ImageRgb16(image) => image.as_raw(),
            _ => return None,
        };
        Self::least_of(&[Self(8), Self(12)], *samples.iter().max()?)
    }

    /// Spreads the values over all 16 bits. Those beyond the depth become white.
    pub(crate) fn stretch(self, pixels: &mut DynamicImage) {
        let (n_channels, n_colours) = channels(pixels);
        let samples: &mut [u16] = match pixels {
            DynamicImage::ImageLuma16(image) => image,
            DynamicImage::ImageLumaA16(image) => image,
            DynamicImage::ImageRgb16(image) => image,
            DynamicImage::ImageRgba16(image) => image,
            _ => return,
        };
        let (bits, white) = (self.0, self.white());
        for pixel in samples.chunks_exact_mut(n_channels) {
            for sample in &mut pixel[..n_colours] {
                let value = u32::from(white.min(*sample));
                // Repeating the top bits below takes white to white.
                *sample = (value << (16 - bits) | value >> (2 * bits - 16)) as u16;
            }
        }
    }

    fn least_of(depths: &[Self], value: u16) -> Option<Self> {
        depths.iter().copied().find(|depth| value <= depth.white())
    }

    fn white(self) -> u16 {
        u16::MAX >> (16 - self.0)
    }
}

impl TryFrom<u8> for BitDepth {
    type Error = Error;

    fn try_from(bits: u8) -> Result<Self, Error> {
        let depth = Self::ALL.into_iter().find(|depth| depth.0 == bits);
        depth.ok_or(Error::BitDepth(bits))
    }
}

impl From<BitDepth> for u8 {
    fn from(depth: BitDepth) -> Self {
        depth.0
    }
}

/// The number of channels, and of those that are not alpha.
fn channels(pixels: &DynamicImage) -> (usize, usize) {
    let n_channels = usize::from(pixels.color().channel_count());
    (
        n_channels,
        n_channels - usize::from(pixels.color().has_alpha()),
    )
}
