//! From a file's bytes to its pixels, as they are stored.

use std::fmt::Display;
use std::io::Cursor;

use image::metadata::Orientation;
use image::{
    ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader,
    Limits,
};
use tiff::decoder::DecodingResult;
use tiff::tags::Tag;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::Error;
use crate::file_kind::kind_of_bytes;

/// The most pixels that an image may have. A larger one is refused from its header.
pub const MAX_PIXELS: usize = 100_000_000;

/// Room for [`MAX_PIXELS`] uncompressed pixels of four 16-bit channels.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 30;

/// The value of TIFF's `ExtraSamples` tag for an alpha channel that is not premultiplied.
const TIFF_ALPHA: u32 = 2;

/// What an image file holds.
pub(crate) struct Picture {
    pub pixels: DynamicImage,
    /// How its EXIF data says that it is to be turned.
    pub orientation: Orientation,
}

impl Picture {
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        match format_of(bytes) {
            Some(ImageFormat::Jpeg) => decode_jpeg(bytes),
            Some(ImageFormat::Tiff) => decode_tiff(bytes),
            Some(format) => decode_as(format, bytes),
            None => Err(kind_of_bytes(bytes).map_or(Error::Format, Error::OtherFormat)),
        }
    }
}

/// Whether the header says that a channel has 16 bits.
pub(crate) fn has_sixteen_bits(bytes: &[u8]) -> bool {
    match format_of(bytes) {
        // A PNG file begins with its signature, its first chunk's length and name, and its size.
        Some(ImageFormat::Png) => bytes.get(24) == Some(&16),
        Some(ImageFormat::Tiff) => tiff::decoder::Decoder::new(Cursor::new(bytes))
            .and_then(|mut decoder| decoder.colortype())
            .is_ok_and(|colour| colour.bit_depth() == 16),
        _ => false,
    }
}

fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    match bytes {
        [0xff, 0xd8, ..] => Some(ImageFormat::Jpeg),
        [0x89, b'P', b'N', b'G', ..] => Some(ImageFormat::Png),
        [b'B', b'M', ..] => Some(ImageFormat::Bmp),
        // 43 is BigTIFF, which `image::guess_format` does not know.
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(ImageFormat::Tiff),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some(ImageFormat::WebP),
        _ => None,
    }
}

pub(crate) fn check_size(width: usize, height: usize) -> Result<(), Error> {
    match width.checked_mul(height) {
        Some(1..=MAX_PIXELS) => Ok(()),
        _ => Err(Error::Size { width, height }),
    }
}

fn undecodable(cause: impl Display) -> Error {
    Error::Decode(cause.to_string().trim().to_owned())
}

/// `image` runs this decoder leniently, which would fill the rest of a truncated file with grey.
fn decode_jpeg(bytes: &[u8]) -> Result<Picture, Error> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(undecodable)?;
    let (width, height) = decoder.dimensions().expect("the headers are decoded");
    check_size(width, height)?;
    let samples = decoder.decode().map_err(undecodable)?;
    let is_grey = samples.len() == width * height;
    let (width, height) = (width as u32, height as u32);
    let pixels = match is_grey {
        true => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8),
        false => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8),
    };
    Ok(Picture {
        pixels: pixels.ok_or_else(|| undecodable("it has neither one channel nor three"))?,
        orientation: (decoder.exif())
            .and_then(|exif| Orientation::from_exif_chunk(exif))
            .unwrap_or(Orientation::NoTransforms),
    })
}

fn decode_as(format: ImageFormat, bytes: &[u8]) -> Result<Picture, Error> {
    let mut limits = Limits::default();
    // The TIFF decoder holds a second copy of the pixels.
    limits.max_alloc = Some(2 * MAX_FILE_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(|error| match error {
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
    Ok(Picture {
        // Viewers show an image whose EXIF data is damaged as it is stored.
        orientation: decoder.orientation().unwrap_or(Orientation::NoTransforms),
        pixels: DynamicImage::from_decoder(decoder).map_err(undecodable)?,
    })
}

/// `image` lacks grey with alpha, which `tiff` reports as two bands.
fn decode_tiff(bytes: &[u8]) -> Result<Picture, Error> {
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
    let orientation = (decoder.get_tag_unsigned(Tag::Orientation).ok())
        .and_then(Orientation::from_exif)
        .unwrap_or(Orientation::NoTransforms);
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
    let pixels = image
        .ok_or_else(|| Error::Variant("grey and alpha are signed or stored apart".to_owned()))?;
    Ok(Picture {
        pixels,
        orientation,
    })
}
