//! The square pictures that the network sees of an image.

use image::imageops::{self, CatmullRom};
use image::{Rgb, RgbImage};
use ndarray::s;

use crate::Pixels;
use crate::identity::PATCH;
use crate::network::{PATCH_VALUES, Patch};

/// An image is first averaged down to this many times the side that is wanted, which bounds the
/// cost of the bicubic filter.
const MAX_REDUCTION: usize = 4;

/// The image in the middle of a square of its own background, to be resized to `side`.
pub fn padded(image: Pixels, side: usize) -> RgbImage {
    let picture = shrunk(image, side);
    let (width, height) = picture.dimensions();
    let shape = (height as usize, width as usize, 3);
    let values = ndarray::ArrayView3::from_shape(shape, &picture).expect("that is its shape");
    centred(
        &picture,
        width.max(height),
        Pixels(values).background().colour,
    )
}

/// The middle square of the image, to be resized to `side`.
pub fn cropped(Pixels(values): Pixels, side: usize) -> RgbImage {
    let (height, width, _) = values.dim();
    let short = height.min(width);
    let [top, left] = [height, width].map(|length| (length - short) / 2);
    shrunk(
        Pixels(values.slice(s![top..top + short, left..left + short, ..])),
        side,
    )
}

pub fn centred(picture: &RgbImage, side: u32, colour: [u8; 3]) -> RgbImage {
    let mut square = RgbImage::from_pixel(side, side, Rgb(colour));
    let [left, top] =
        [picture.width(), picture.height()].map(|length| i64::from(side - length) / 2);
    imageops::replace(&mut square, picture, left, top);
    square
}

pub fn resized(square: &RgbImage, side: usize) -> RgbImage {
    imageops::resize(square, side as u32, side as u32, CatmullRom)
}

/// All the patches of a square, row by row.
pub fn patches(square: &RgbImage) -> Vec<Patch> {
    let (side, pixels) = (square.width() as usize, square.as_chunks::<3>().0);
    let n_across = side / PATCH;
    let patch = |place: usize| {
        let corner = PATCH * (place / n_across * side + place % n_across);
        let mut values = [0.0; PATCH_VALUES];
        for (line, values) in values.chunks_mut(PATCH).enumerate() {
            let (channel, row) = (line / PATCH, line % PATCH);
            for (value, pixel) in values.iter_mut().zip(&pixels[corner + row * side..]) {
                *value = pixel[channel].into();
            }
        }
        Patch {
            values,
            place,
            count: 1,
        }
    };
    (0..n_across * n_across).map(patch).collect()
}

/// The image in colour, averaged down by the least whole factor that [`MAX_REDUCTION`] allows.
fn shrunk(image: Pixels, side: usize) -> RgbImage {
    let (height, width, _) = image.0.dim();
    let factor = width.max(height).div_ceil(MAX_REDUCTION * side);
    let cell =
        |at: u32, length: usize| at as usize * factor..length.min((at as usize + 1) * factor);
    let [n_columns, n_rows] = [width, height].map(|length| length.div_ceil(factor) as u32);
    RgbImage::from_fn(n_columns, n_rows, |x, y| {
        let (columns, rows) = (cell(x, width), cell(y, height));
        let area = (columns.len() * rows.len()) as u64;
        let pixels = rows.flat_map(|row| columns.clone().map(move |at| image.colour_at(row, at)));
        let sums = pixels.fold([area / 2; 3], |sums, rgb| {
            [0, 1, 2].map(|channel| sums[channel] + u64::from(rgb[channel]))
        });
        Rgb(sums.map(|sum| (sum / area) as u8))
    })
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;

    const SIDE: u32 = 98;

    fn seen(frame: fn(Pixels, usize) -> RgbImage, values: &Array3<u8>) -> RgbImage {
        let side = SIDE as usize;
        resized(&frame(Pixels::new(values.view()).unwrap(), side), side)
    }

    #[test]
    fn an_image_of_any_size_is_centred_on_its_own_background() {
        for unit in [2, 10, 101] {
            let mut values = Array3::from_elem((8 * unit, 20 * unit, 1), 90);
            values
                .slice_mut(s![unit..7 * unit, 4 * unit..16 * unit, ..])
                .fill(200);
            let picture = seen(padded, &values);
            let at = |x: u32, y: u32| picture[(SIDE * x / 100, SIDE * y / 100)].0;
            assert_eq!([at(30, 43), at(70, 57)], [[200; 3]; 2]);
            assert_eq!([at(0, 0), at(10, 50), at(50, 25), at(50, 75)], [[90; 3]; 4]);
        }
    }

    #[test]
    fn a_dot_and_a_very_long_line_have_pictures() {
        for shape in [(1, 1, 3), (1, 1_000_000, 1), (1_000_000, 1, 1)] {
            for frame in [padded, cropped] {
                let picture = seen(frame, &Array3::from_elem(shape, 7));
                assert_eq!(picture, RgbImage::from_pixel(SIDE, SIDE, Rgb([7; 3])));
            }
        }
    }
}
