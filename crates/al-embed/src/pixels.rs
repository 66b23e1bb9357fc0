//! An image, and what its border says about it.

use ndarray::ArrayView3;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The most that a pixel of an even background differs from its colour, in any channel.
const TOLERANCE: u8 = 20;

/// A borrowed image with 8 bits a channel, in which 0 is black.
#[derive(Clone, Copy, Debug)]
pub struct Pixels<'a>(pub(crate) ArrayView3<'a, u8>);

/// What images show, which decides how they are best embedded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageKind {
    /// One object on an even background, turned any way: plankton, cells, pollen.
    Objects,
    /// Anything that fills its frame.
    Photos,
}

/// What lies along an image's four edges.
pub(crate) struct Background {
    /// The median of each channel.
    pub colour: [u8; 3],
    /// How far each pixel is from that in its furthest channel, ascending.
    deviations: Vec<u8>,
}

impl<'a> Pixels<'a> {
    /// Takes `(height, width, channels)` values: one channel of grey, or red, green and blue.
    pub fn new(values: ArrayView3<'a, u8>) -> Result<Self, Error> {
        match values.dim() {
            (1.., 1.., 1 | 3) => Ok(Self(values)),
            shape => Err(Error::Shape(shape)),
        }
    }

    /// [`ImageKind::Objects`] if three quarters of the border are within 20 levels of its median
    /// colour. That holds for 98% of PlanktonSet's images, and for 12% of ImageNet's ants and bees.
    pub fn kind(self) -> ImageKind {
        let deviations = self.background().deviations;
        match deviations[(3 * deviations.len()).div_ceil(4) - 1] {
            ..=TOLERANCE => ImageKind::Objects,
            _ => ImageKind::Photos,
        }
    }

    pub(crate) fn colour_at(self, row: usize, column: usize) -> [u8; 3] {
        [0, 1, 2].map(|channel| self.0[[row, column, channel.min(self.0.dim().2 - 1)]])
    }

    pub(crate) fn background(self) -> Background {
        let (height, width, _) = self.0.dim();
        let across = (0..width).flat_map(|column| [(0, column), (height - 1, column)]);
        let down = (0..height).flat_map(|row| [(row, 0), (row, width - 1)]);
        let mut border = Vec::from_iter(across.chain(down).map(|(y, x)| self.colour_at(y, x)));
        let colour = [0, 1, 2].map(|channel| {
            let (_, median, _) =
                border.select_nth_unstable_by_key(height + width, |pixel| pixel[channel]);
            median[channel]
        });
        let deviation = |pixel: &[u8; 3]| {
            (0..3).fold(0, |most, channel| {
                pixel[channel].abs_diff(colour[channel]).max(most)
            })
        };
        let mut deviations = Vec::from_iter(border.iter().map(deviation));
        deviations.sort_unstable();
        Background { colour, deviations }
    }
}

impl ImageKind {
    /// Its name, as it is stored.
    pub fn name(self) -> &'static str {
        match self {
            Self::Objects => "objects",
            Self::Photos => "photos",
        }
    }
}

#[cfg(feature = "network")]
impl Background {
    /// The deviation up to which a pixel is taken for background.
    pub fn noise(&self) -> u8 {
        let median = self.deviations[self.deviations.len() / 2];
        median.saturating_mul(3).min(TOLERANCE)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, s};

    use super::*;

    #[test]
    fn an_object_may_touch_a_quarter_of_the_border() {
        let kind = |n_columns: usize| {
            let mut values =
                Array3::from_shape_fn((10, 30, 3), |(y, x, _)| 200 + (x ^ y) as u8 % 9);
            values.slice_mut(s![.., 1..=n_columns, 2]).fill(0);
            Pixels::new(values.view()).unwrap().kind()
        };
        assert_eq!([10, 11].map(kind), [ImageKind::Objects, ImageKind::Photos]);
    }

    #[test]
    fn an_array_that_is_no_image_is_refused() {
        for shape in [(0, 4, 1), (4, 0, 3), (4, 4, 0), (4, 4, 4)] {
            assert!(Pixels::new(Array3::zeros(shape).view()).is_err());
        }
    }
}
