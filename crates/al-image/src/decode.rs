//! From a file's bytes to opaque 8-bit pixels.

use std::fmt::Display;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{
    ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageEncoder, ImageError, ImageFormat,
    ImageReader, Limits,
};
use ndarray::ArrayView2;
use tiff::decoder::DecodingResult;
use tiff::tags::Tag;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::Error;

/// The most pixels that an image may have. A larger one is refused from its header.
pub const MAX_PIXELS: usize = 100_000_000;

/// Room for [`MAX_PIXELS`] uncompressed pixels of four 16-bit channels.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 30;

/// The value of TIFF's `ExtraSamples` tag for an alpha channel that is not premultiplied.
const TIFF_ALPHA: u32 = 2;

/// A decoded image: opaque, with 8 bits a channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// Brightness, row by row.
    pub(crate) grey: Vec<u8>,
    /// Red, green and blue, unless the file had only grey.
    pub(crate) colour: Option<Vec<u8>>,
}

impl Image {
    /// Reads and decodes a file. An error names it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::decode(&Self::read_file(path)?).map_err(|error| error.at(path))
    }

    /// The bytes of a file that is not too large to [`decode`](Self::decode). An error names it.
    pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
        let read = || match fs::metadata(path)?.len() {
            length if length > MAX_FILE_BYTES => Err(Error::FileSize(length)),
            _ => Ok(fs::read(path)?),
        };
        read().map_err(|error| error.at(path))
    }

    /// The image as a PNG file, for programs that cannot show the one it came from.
    pub fn to_png(&self) -> Vec<u8> {
        let (samples, colour) = match &self.colour {
            Some(rgb) => (rgb, ColorType::Rgb8),
            None => (&self.grey, ColorType::L8),
        };
        let mut png = Vec::new();
        PngEncoder::new(&mut png)
            .write_image(
                samples,
                self.width as u32,
                self.height as u32,
                colour.into(),
            )
            .expect("PNG holds any image within the limit on pixels");
        png
    }

    /// Decodes a PNG, JPEG, TIFF or BMP file, whatever its name said.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let mut image = match bytes {
            [0xff, 0xd8, ..] => return decode_jpeg(bytes),
            [0x89, b'P', b'N', b'G', ..] => decode_as(ImageFormat::Png, bytes)?,
            [b'B', b'M', ..] => decode_as(ImageFormat::Bmp, bytes)?,
            // 43 is BigTIFF, which `image::guess_format` does not know.
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => decode_tiff(bytes)?,
            _ => return Err(Error::Format),
        };
        stretch_unused_bits(&mut image);
        let (width, height) = (image.width() as usize, image.height() as usize);
        let samples = match image.color() {
            colour if colour.has_alpha() => flatten(image.into_rgba8().as_chunks().0),
            colour if colour.has_color() => image.into_rgb8().into_raw(),
            _ => image.into_luma8().into_raw(),
        };
        Ok(Self::from_samples(width, height, samples))
    }

    /// An image from `(height, width)` grey values, in which 0 is black.
    pub fn from_grey(pixels: ArrayView2<u8>) -> Result<Self, Error> {
        let (height, width) = pixels.dim();
        check_size(width, height)?;
        Ok(Self::from_samples(
            width,
            height,
            pixels.iter().copied().collect(),
        ))
    }

    /// The image in grey, as a camera with this many levels (two at least) would record it.
    pub fn with_grey_levels(mut self, levels: u8) -> Self {
        let levels = usize::from(levels.max(2));
        let recorded: [u8; 256] =
            std::array::from_fn(|grey| (grey * levels / 256 * 255 / (levels - 1)) as u8);
        self.grey
            .iter_mut()
            .for_each(|grey| *grey = recorded[usize::from(*grey)]);
        Self {
            colour: None,
            ..self
        }
    }

    /// `samples` has one channel a pixel, or three.
    fn from_samples(width: usize, height: usize, samples: Vec<u8>) -> Self {
        if samples.len() == width * height {
            return Self {
                width,
                height,
                grey: samples,
                colour: None,
            };
        }
        let grey = samples.as_chunks().0.iter().map(brightness).collect();
        Self {
            width,
            height,
            grey,
            colour: Some(samples),
        }
    }
}

/// The BT.601 weights that JPEG uses. They sum to 256, so a grey pixel keeps its value.
fn brightness(rgb: &[u8; 3]) -> u8 {
    let [red, green, blue] = rgb.map(u16::from);
    ((77 * red + 150 * green + 29 * blue + 128) >> 8) as u8
}

fn check_size(width: usize, height: usize) -> Result<(), Error> {
    match width.checked_mul(height) {
        Some(1..=MAX_PIXELS) => Ok(()),
        _ => Err(Error::Size { width, height }),
    }
}

fn undecodable(cause: impl Display) -> Error {
    Error::Decode(cause.to_string().trim().to_owned())
}

/// `image` runs this decoder leniently, which would fill the rest of a truncated file with grey.
fn decode_jpeg(bytes: &[u8]) -> Result<Image, Error> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(undecodable)?;
    let (width, height) = decoder.dimensions().expect("the headers are decoded");
    check_size(width, height)?;
    Ok(Image::from_samples(
        width,
        height,
        decoder.decode().map_err(undecodable)?,
    ))
}

fn decode_as(format: ImageFormat, bytes: &[u8]) -> Result<DynamicImage, Error> {
    let mut limits = Limits::default();
    // The TIFF decoder holds a second copy of the pixels.
    limits.max_alloc = Some(2 * MAX_FILE_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(|error| match error {
        ImageError::Unsupported(cause) => Error::Variant(cause.to_string()),
        error => undecodable(error),
    })?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    if matches!(decoder.color_type(), ColorType::Rgb32F | ColorType::Rgba32F) {
        return Err(Error::Variant(
            "floating-point pixels have no set white".to_owned(),
        ));
    }
    DynamicImage::from_decoder(decoder).map_err(undecodable)
}

/// `image` lacks grey with alpha, which `tiff` reports as two bands.
fn decode_tiff(bytes: &[u8]) -> Result<DynamicImage, Error> {
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(undecodable)?;
    let two_bands = matches!(
        decoder.colortype(),
        Ok(tiff::ColorType::Multiband {
            bit_depth: 8 | 16,
            num_samples: 2
        })
    );
    if !two_bands || !matches!(decoder.get_tag_u32(Tag::ExtraSamples), Ok(TIFF_ALPHA)) {
        return decode_as(ImageFormat::Tiff, bytes);
    }
    let (width, height) = decoder.dimensions().map_err(undecodable)?;
    check_size(width as usize, height as usize)?;
    // The default is too small for the largest images that are let through.
    let mut limits = tiff::decoder::Limits::default();
    limits.decoding_buffer_size = MAX_FILE_BYTES as usize;
    limits.intermediate_buffer_size = MAX_FILE_BYTES as usize;
    let image = match decoder
        .with_limits(limits)
        .read_image()
        .map_err(undecodable)?
    {
        DecodingResult::U8(samples) => {
            ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA8)
        }
        DecodingResult::U16(samples) => {
            ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA16)
        }
        _ => None,
    };
    image.ok_or_else(|| Error::Variant("grey and alpha are signed or stored apart".to_owned()))
}

/// Cameras and programs store 8 or 12 bits in a 16-bit file unscaled, which would be nearly black.
fn stretch_unused_bits(image: &mut DynamicImage) {
    let samples: &mut [u16] = match image {
        DynamicImage::ImageLuma16(grey) => grey,
        DynamicImage::ImageRgb16(colour) => colour,
        _ => return,
    };
    let brightest = samples
        .iter()
        .fold(0, |brightest, &sample| brightest.max(sample));
    if let Some(bits) = [8, 12].into_iter().find(|bits| brightest >> bits == 0) {
        // Repeating the top bits below takes white to white.
        samples
            .iter_mut()
            .for_each(|sample| *sample = *sample << (16 - bits) | *sample >> (2 * bits - 16));
    }
}

/// Lays the image on white, or on black if it is so pale that white would hide it.
fn flatten(pixels: &[[u8; 4]]) -> Vec<u8> {
    const PALE: u8 = 192;
    let on = |backdrop: u16| {
        pixels.iter().map(move |&[red, green, blue, alpha]| {
            let alpha = u16::from(alpha);
            let blend =
                |value| ((u16::from(value) * alpha + backdrop * (255 - alpha) + 127) / 255) as u8;
            [red, green, blue].map(blend)
        })
    };
    let hidden = on(255).all(|rgb| brightness(&rgb) >= PALE);
    on(if hidden { 0 } else { 255 }).flatten().collect()
}
