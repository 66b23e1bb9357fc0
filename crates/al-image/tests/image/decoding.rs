use al_image::{BitDepth, Error, FeatureSet, Image};
use image::ImageFormat::{Bmp, Png, Tiff};
use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{
    DynamicImage, GrayAlphaImage, GrayImage, ImageBuffer, ImageEncoder, Luma, Rgb, RgbImage,
    imageops,
};
use ndarray::array;

use crate::{JPEGS, PNG, encode, extract, flowcam, jpeg, lossless_files};

fn features(file: &[u8]) -> Vec<f32> {
    extract(FeatureSet::Shape, &Image::decode(file).unwrap())
}

#[test]
fn format_depth_and_channels_do_not_change_the_features() {
    for file in lossless_files() {
        assert_eq!(features(&file), features(PNG));
    }
}

#[test]
fn a_lossy_file_gives_nearly_the_same_size_and_shape() {
    for file in [
        JPEGS[0],
        JPEGS[1],
        include_bytes!("../data/flowcam-lossy.webp"),
    ] {
        for (lossy, exact) in features(file).into_iter().zip(features(PNG)).take(4) {
            assert!(
                (lossy - exact).abs() < 0.05,
                "compression moves only the faintest pixels"
            );
        }
    }
}

#[test]
fn fewer_bits_in_a_sixteen_bit_file_keep_their_contrast() {
    let grey = flowcam();
    for white in [255, 1023, 4095, 16383] {
        let samples = grey
            .iter()
            .map(|&grey| (u32::from(grey) * white).div_ceil(255) as u16)
            .collect();
        let deep = ImageBuffer::<Luma<u16>, Vec<_>>::from_raw(grey.width(), grey.height(), samples);
        assert_eq!(features(&encode(deep.unwrap(), Tiff)), features(PNG));
    }
}

#[test]
fn a_hot_pixel_does_not_change_the_bit_depth() {
    let case: [&[u8]; 2] = [
        include_bytes!("../data/version-1/a.tif"),
        include_bytes!("../data/version-1/b_one_brighter_pixel.tif"),
    ];
    assert_eq!(
        case.map(BitDepth::of_file),
        [BitDepth::try_from(12).ok(); 2]
    );
    let mut colour = ImageBuffer::from_pixel(9, 9, Rgb([20_u16, 900, 20]));
    colour.put_pixel(3, 3, Rgb([u16::MAX; 3]));
    let depth = BitDepth::of_file(&encode(colour, Png));
    assert_eq!(depth, BitDepth::try_from(10).ok());
    assert_eq!(BitDepth::of_file(PNG), None);
}

/// EXIF data whose one entry is the orientation.
fn exif(orientation: u8) -> Vec<u8> {
    let entry = [0x12, 1, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    [b"II*\0\x08\0\0\0\x01\0", &entry[..], &[0; 4]].concat()
}

#[test]
fn an_image_is_turned_as_its_exif_data_says() {
    fn write(mut encoder: impl ImageEncoder, image: &GrayImage, orientation: u8) {
        encoder.set_exif_metadata(exif(orientation)).unwrap();
        image.write_with_encoder(encoder).unwrap();
    }
    // Whole blocks of one grey pass through JPEG unchanged.
    let stored = GrayImage::from_fn(24, 16, |x, y| Luma([(x / 8 * 32 + y / 8 * 128) as u8]));
    for (orientation, upright) in [
        (1, stored.clone()),
        (2, imageops::flip_horizontal(&stored)),
        (3, imageops::rotate180(&stored)),
        (6, imageops::rotate90(&stored)),
        (8, imageops::rotate270(&stored)),
        (77, stored.clone()),
    ] {
        let (mut png, mut webp) = (Vec::new(), Vec::new());
        write(PngEncoder::new(&mut png), &stored, orientation);
        write(WebPEncoder::new_lossless(&mut webp), &stored, orientation);
        for file in [jpeg(&stored, 100, &exif(orientation)), png, webp] {
            let shown = Image::decode(&file).unwrap().to_png();
            let shown = image::load_from_memory(&shown).unwrap().into_luma8();
            assert!(shown == upright, "orientation {orientation}");
        }
    }
}

#[test]
fn a_dark_or_white_cut_out_is_seen_whatever_lies_under_the_transparency() {
    let inside = |x: u32, y: u32| x > 4 && y > 2 && x + 2 * y < 25;
    let plain = GrayImage::from_fn(30, 20, |x, y| [if inside(x, y) { 0 } else { 255 }].into());
    for (object, hidden) in [(0, 0), (0, 255), (255, 0), (255, 255)] {
        let pixel = |x, y| {
            if inside(x, y) {
                [object, 255]
            } else {
                [hidden, 0]
            }
            .into()
        };
        let cut_out = encode(GrayAlphaImage::from_fn(30, 20, pixel), Png);
        assert_eq!(features(&cut_out), features(&encode(plain.clone(), Png)));
    }
}

#[test]
fn tint_is_the_objects_own() {
    let mut image = RgbImage::from_pixel(9, 9, Rgb([200, 255, 255]));
    image.put_pixel(4, 4, Rgb([153, 51, 0]));
    assert!(features(&encode(image, Png)).ends_with(&[0.4, 0.4]));
}

#[test]
fn eight_grey_levels_are_evenly_spread() {
    let image = Image::from_grey(array![[0, 31, 32, 128, 223, 224, 255]].view()).unwrap();
    let expected = Image::from_grey(array![[0, 0, 36, 145, 218, 255, 255]].view()).unwrap();
    assert_eq!(image.with_grey_levels(8), expected);
}

#[test]
fn a_truncated_file_is_an_error() {
    for file in lossless_files().iter().map(Vec::as_slice).chain(JPEGS) {
        for tenths in 0..10 {
            assert!(Image::decode(&file[..file.len() * tenths / 10]).is_err());
        }
    }
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let mut bitmap = encode(flowcam(), Bmp);
    bitmap[18..26].copy_from_slice([20_000_u32.to_le_bytes(); 2].as_flattened());
    let mut jpeg = JPEGS[0].to_vec();
    let frame = jpeg
        .windows(2)
        .position(|marker| marker == [0xff, 0xc0])
        .unwrap();
    jpeg[frame + 5..][..4].copy_from_slice([20_000_u16.to_be_bytes(); 2].as_flattened());
    for file in [bitmap, jpeg] {
        let error = Image::decode(&file).unwrap_err();
        assert!(
            matches!(
                error,
                Error::Size {
                    width: 20_000,
                    height: 20_000
                }
            ),
            "{error}"
        );
    }
}

#[test]
fn floating_point_pixels_are_refused_with_the_remedy() {
    let file = encode(DynamicImage::from(flowcam()).to_rgb32f(), Tiff);
    assert!(
        Image::decode(&file)
            .unwrap_err()
            .to_string()
            .contains("8 or 16 bits")
    );
}
