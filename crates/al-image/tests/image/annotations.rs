//! Footers and corner marks.

use std::path::Path;

use al_image::{FeatureSet, Image, ImageFolder};
use image::{GrayImage, ImageFormat, Luma, imageops};

use crate::{PNG, encode, extract, flowcam, jpeg};

const LABEL: [&str; 7] = [
    ".#.................",
    "##.................",
    ".#....#####..#####.",
    ".#....#.#.#..#.#.#.",
    ".#....#.#.#..#.#.#.",
    ".#....#.#.#..#.#.#.",
    ".#....#.#.#..#.#.#.",
];

fn fill(image: &mut GrayImage, [x, y]: [u32; 2], [width, height]: [u32; 2], grey: u8) {
    let patch = GrayImage::from_pixel(width, height, Luma([grey]));
    imageops::replace(image, &patch, x.into(), y.into());
}

/// A blurred ellipse on white, with less ink than a scale bar.
fn animal() -> GrayImage {
    GrayImage::from_fn(41, 37, |x, y| {
        let radius = ((x as f32 - 20.0) / 12.0).hypot((y as f32 - 18.0) / 7.0);
        Luma([255 - (150.0 * (3.0 * (1.0 - radius)).clamp(0.0, 1.0)) as u8])
    })
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    TextAbove,
    TextBelow,
    TextBeside,
    Ruler,
    BarAlone,
}

/// `picture` above a footer, which may be the wider. `unit` is the thickness of a stroke.
fn with_footer(picture: &GrayImage, layout: Layout, unit: u32, paper: u8) -> GrayImage {
    let (ink, top) = (if paper < 128 { 255 } else { 0 }, picture.height() + 4);
    let (bar_row, text) = match layout {
        Layout::TextAbove | Layout::Ruler => (11, Some([0, 0])),
        Layout::TextBelow => (0, Some([0, 4])),
        Layout::TextBeside => (3, Some([29, 0])),
        Layout::BarAlone => (8, None),
    };
    let width = picture.width().max(4 + 50 * unit);
    let mut page = GrayImage::from_pixel(width, top + 15 * unit, Luma([paper]));
    imageops::replace(&mut page, picture, 0, 0);
    let mut draw = |x: u32, y: u32, size: [u32; 2]| {
        let size = size.map(|side| side * unit);
        fill(&mut page, [3 + x * unit, top + y * unit], size, ink);
    };
    draw(0, bar_row, [25, 1]);
    if let Layout::Ruler = layout {
        (0..25).step_by(6).for_each(|x| draw(x, 9, [1, 2]));
    }
    for (y, row) in (0..).zip(LABEL) {
        for (x, _) in (0..).zip(row.bytes()).filter(|&(_, dot)| dot == b'#') {
            text.inspect(|[left, down]| draw(left + x, down + y, [1, 1]));
        }
    }
    page
}

fn lossless(image: &GrayImage) -> Image {
    Image::decode(&encode(image.clone(), ImageFormat::Png)).unwrap()
}

fn lossy(image: &GrayImage) -> Image {
    Image::decode(&jpeg(image, 80, &[])).unwrap()
}

fn negative(mut image: GrayImage) -> GrayImage {
    imageops::invert(&mut image);
    image
}

/// Area, length, width and aspect must agree within `tolerance`, as logarithms.
fn assert_same_size(found: &Image, expected: &Image, tolerance: f32, case: &str) {
    let [found, expected] = [found, expected].map(|image| extract(FeatureSet::Shape, image));
    for (found, expected) in found.iter().zip(expected).take(4) {
        assert!(
            (found - expected).abs() < tolerance,
            "{case}: {found} is not {expected}"
        );
    }
}

#[test]
fn no_footer_is_part_of_the_object() {
    use Layout::*;
    for picture in [animal(), negative(animal()), flowcam()] {
        let plain = lossless(&picture);
        for layout in [TextAbove, TextBelow, TextBeside, Ruler, BarAlone] {
            for (unit, paper) in [(1, 255), (1, 0), (2, 255), (3, 0), (2, 230)] {
                let page = with_footer(&picture, layout, unit, paper);
                let case = format!("{layout:?} in strokes of {unit} on {paper}");
                assert_eq!(
                    extract(FeatureSet::Shape, &lossless(&page)),
                    extract(FeatureSet::Shape, &plain),
                    "{case}"
                );
                // Compression moves the faintest pixels.
                assert_same_size(&lossy(&page), &lossy(&picture), 0.1, &case);
            }
        }
    }
}

#[test]
fn the_network_sees_the_picture_in_its_own_frame() {
    let smoothed = Image::decode(include_bytes!("../data/version-1/footer.png")).unwrap();
    assert_eq!(*smoothed.without_annotations(), Image::decode(PNG).unwrap());
    let widened = lossless(&with_footer(&animal(), Layout::TextAbove, 2, 255));
    assert_eq!(*widened.without_annotations(), lossless(&animal()));
}

#[test]
fn corner_marks_are_painted_out_even_where_they_touch_the_object() {
    for thickness in [1, 2] {
        let mut marked = animal();
        fill(&mut marked, [9, 12], [9, thickness], 0);
        fill(&mut marked, [9, 12], [thickness, 9], 0);
        fill(&mut marked, [24, 26 - thickness], [9, thickness], 0);
        fill(&mut marked, [33 - thickness, 17], [thickness, 9], 0);
        let page = with_footer(&marked, Layout::TextAbove, 1, 255);
        for image in [negative(page.clone()), page, marked] {
            // What lay under a mark can only be guessed.
            assert_same_size(&lossless(&image), &lossless(&animal()), 0.08, "PNG");
            assert_same_size(&lossy(&image), &lossy(&animal()), 0.15, "JPEG");
        }
    }
}

#[test]
fn an_object_is_not_taken_for_print_because_of_its_marks() {
    let mut plain = GrayImage::from_pixel(41, 37, Luma([255]));
    fill(&mut plain, [30, 2], [1, 1], 200);
    fill(&mut plain, [14, 16], [5, 12], 110);
    let mut marked = plain.clone();
    for [level, upright] in [[[20, 29], [30, 19]], [[10, 13], [10, 13]]] {
        fill(&mut marked, level, [11, 1], 0);
        fill(&mut marked, upright, [1, 11], 0);
        let page = lossless(&with_footer(&marked, Layout::TextAbove, 1, 255));
        assert_same_size(&page, &lossless(&plain), 1e-6, "a rod in a box");
    }
}

#[test]
fn what_only_looks_like_an_annotation_is_kept() {
    let drawn = |parts: &[([u32; 2], [u32; 2], u8)]| {
        let mut image = GrayImage::from_pixel(60, 60, Luma([255]));
        (parts.iter()).for_each(|&(at, size, grey)| fill(&mut image, at, size, grey));
        image
    };
    let (rod, speck) = (([10, 50], [40, 2], 0), ([30, 5], [2, 2], 120));
    let [top, left] = [([10, 10], [30, 1], 0), ([10, 10], [1, 30], 0)];
    let [bottom, right] = [([10, 39], [30, 1], 0), ([39, 10], [1, 30], 0)];
    let fibre = imageops::blur(&drawn(&[rod, ([20, 10], [9, 9], 0)]), 1.0);
    for (case, image) in [
        ("a rod alone", drawn(&[rod])),
        ("two rods", drawn(&[([10, 20], [40, 2], 0), rod])),
        ("a block", drawn(&[speck, ([20, 25], [20, 20], 0)])),
        ("a fibre below a body", fibre),
        ("a faint tail", drawn(&[([53, 5], [4, 53], 190), rod])),
        ("one right angle", drawn(&[top, left])),
        ("a square", drawn(&[top, left, bottom, right])),
    ] {
        let image = lossless(&image);
        assert!(*image.without_annotations() == image, "{case}");
    }
}

#[test]
fn real_images_without_annotations_are_left_alone() {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/flowcam-demo");
    for file in ImageFolder::scan(demo).unwrap().files() {
        let image = Image::open(file).unwrap();
        assert!(*image.without_annotations() == image, "{}", file.id);
    }
}
