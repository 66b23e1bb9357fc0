//! Tests of al-image through its public interface.

mod annotations;
mod decoding;
#[cfg(feature = "embedding")]
mod embedding;
mod features;
mod folders;
mod fuzz;
mod identity;

use std::io::Cursor;

use al_image::{Extractor, FeatureSet, Image};
use image::{DynamicImage, GrayImage, ImageFormat};

const PNG: &[u8] = include_bytes!("../data/flowcam.png");
const JPEGS: [&[u8]; 2] = [
    include_bytes!("../data/flowcam.jpg"),
    include_bytes!("../data/flowcam-progressive.jpg"),
];

/// The sets that need no download.
const MEASURED_SETS: &[FeatureSet] = &[FeatureSet::Sipper, FeatureSet::Shape];

fn extract(set: FeatureSet, image: &Image) -> Vec<f32> {
    Extractor::new(set).unwrap().extract(image)
}

fn flowcam() -> GrayImage {
    image::load_from_memory(PNG).unwrap().into_luma8()
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn jpeg(image: &GrayImage, quality: u8, exif: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
    let segment = [b"Exif\0\0", exif].concat();
    encoder.add_app_segment(1, &segment).unwrap();
    let (width, height) = (image.width() as u16, image.height() as u16);
    (encoder.encode(image, width, height, jpeg_encoder::ColorType::Luma)).unwrap();
    bytes
}

/// The FlowCam image in every lossless format, depth and set of channels.
fn lossless_files() -> Vec<Vec<u8>> {
    use ImageFormat::{Bmp, Png, Tiff, WebP};
    let image = DynamicImage::from(flowcam());
    let mut files = vec![
        encode(image.to_luma_alpha8(), Png),
        encode(image.to_luma_alpha16(), Png),
    ];
    files.push(include_bytes!("../data/flowcam-alpha-big.tif").to_vec());
    for format in [Png, Tiff, Bmp, WebP] {
        files.extend([
            encode(image.clone(), format),
            encode(image.to_rgb8(), format),
            encode(image.to_rgba8(), format),
        ]);
    }
    for format in [Png, Tiff] {
        files.extend([
            encode(image.to_luma16(), format),
            encode(image.to_rgb16(), format),
            encode(image.to_rgba16(), format),
        ]);
    }
    files
}
