//! The square picture that the network sees of an image.

use image::imageops::{self, CatmullRom};
use image::{Rgb, RgbImage};

use super::SIDE;
use crate::Image;
use crate::segment::{border, middle_values};

/// A longer image is first averaged down to this, which bounds the cost of the bicubic filter.
const MAX_SIDE: usize = 4 * SIDE as usize;

/// The image in the middle of a square of its own background, scaled to [`SIDE`] pixels.
pub fn of(image: &Image) -> RgbImage {
    let picture = shrunk(image);
    let (width, height) = picture.dimensions();
    let background = [0, 1, 2].map(|channel| {
        let plane: Vec<u8> = picture.pixels().map(|pixel| pixel[channel]).collect();
        middle_values(&mut border(&plane, width as usize)).1
    });
    let side = width.max(height);
    let mut square = RgbImage::from_pixel(side, side, Rgb(background));
    let [left, top] = [width, height].map(|length| i64::from(side - length) / 2);
    imageops::replace(&mut square, &picture, left, top);
    imageops::resize(&square, SIDE, SIDE, CatmullRom)
}

/// The image in colour, averaged down by the least whole factor that fits it in [`MAX_SIDE`].
fn shrunk(image: &Image) -> RgbImage {
    let factor = image.width.max(image.height).div_ceil(MAX_SIDE);
    let [width, height] = [image.width, image.height].map(|length| length.div_ceil(factor) as u32);
    let pixel = |index: usize| match &image.colour {
        Some(colour) => colour.as_chunks().0[index],
        None => [image.grey[index]; 3],
    };
    let cell =
        |at: u32, length: usize| at as usize * factor..length.min((at as usize + 1) * factor);
    RgbImage::from_fn(width, height, |x, y| {
        let (columns, rows) = (cell(x, image.width), cell(y, image.height));
        let area = (columns.len() * rows.len()) as u64;
        let indices = rows.flat_map(|row| {
            columns
                .clone()
                .map(move |column| row * image.width + column)
        });
        let sums = indices.map(pixel).fold([area / 2; 3], |sums, rgb| {
            [0, 1, 2].map(|channel| sums[channel] + u64::from(rgb[channel]))
        });
        Rgb(sums.map(|sum| (sum / area) as u8))
    })
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use super::*;

    #[test]
    fn an_image_of_any_size_is_centred_on_its_own_background() {
        for unit in [2, 10, 101] {
            let mut pixels = Array2::from_elem((8 * unit, 20 * unit), 90);
            pixels
                .slice_mut(s![unit..7 * unit, 4 * unit..16 * unit])
                .fill(200);
            let portrait = of(&Image::from_grey(pixels.view()).unwrap());
            let at = |x: u32, y: u32| portrait[(SIDE * x / 100, SIDE * y / 100)].0;
            assert_eq!([at(30, 43), at(70, 57)], [[200; 3]; 2]);
            assert_eq!([at(0, 0), at(10, 50), at(50, 25), at(50, 75)], [[90; 3]; 4]);
        }
    }

    #[test]
    fn a_dot_and_a_very_long_line_have_portraits() {
        for shape in [(1, 1), (1, 1_000_000), (1_000_000, 1)] {
            let image = Image::from_grey(Array2::from_elem(shape, 7).view()).unwrap();
            assert_eq!(of(&image), RgbImage::from_pixel(SIDE, SIDE, Rgb([7; 3])));
        }
    }
}
