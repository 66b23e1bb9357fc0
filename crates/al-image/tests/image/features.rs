use std::collections::{HashMap, HashSet};
use std::f64::consts::{PI, SQRT_2};

use al_image::FeatureSet::{Shape, Sipper};
use al_image::{FeatureSet, Image};
use ndarray::{Array2, ArrayView2, s};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{MEASURED_SETS, PNG, extract};

struct Features(HashMap<String, f64>);

impl Features {
    fn of(set: FeatureSet, pixels: ArrayView2<u8>) -> Self {
        let values = extract(set, &Image::from_grey(pixels).unwrap());
        Self(
            set.names()
                .into_iter()
                .zip(values.into_iter().map(f64::from))
                .collect(),
        )
    }

    #[track_caller]
    fn near(&self, name: &str, expected: f64, tolerance: f64) {
        let found = self.0[name];
        assert!(
            (found - expected).abs() <= tolerance,
            "{name} is {found}, not {expected}"
        );
    }

    /// Only single-precision rounding may differ.
    #[track_caller]
    fn is(&self, name: &str, expected: f64) {
        self.near(name, expected, 1e-4);
    }
}

fn white(height: usize, width: usize) -> Array2<u8> {
    Array2::from_elem((height, width), 255)
}

/// A shaded body with a hole and two unequal limbs, which has no symmetry.
fn creature() -> Array2<u8> {
    let mut pixels = Array2::from_shape_fn((50, 70), |(y, x)| {
        let distance = (x as f64 - 30.0).hypot(1.7 * (y as f64 - 24.0));
        if distance < 14.0 {
            (5 * ((x + 2 * y) % 7) + 10 * (distance as usize)) as u8
        } else {
            255
        }
    });
    pixels.slice_mut(s![22..24, 42..66]).fill(150);
    pixels.slice_mut(s![4..18, 26]).fill(100);
    pixels.slice_mut(s![25..28, 33..35]).fill(255);
    pixels
}

#[test]
fn a_rectangle_has_the_features_worked_out_by_hand() {
    let mut pixels = white(30, 40);
    pixels.slice_mut(s![10..15, 10..30]).fill(102);
    let (ink, along, across) = (0.6, (400.0 - 1.0) / 12.0, (25.0 - 1.0) / 12.0_f64);

    let sipper = Features::of(Sipper, pixels.view());
    sipper.is("log_hu1", ((along + across) / 100.0 + 1e-2).ln());
    sipper.is("log_outline_pixels", 46_f64.ln());
    let inner_spread = (324.0 - 1.0 + 9.0 - 1.0) / 12.0;
    let outline_hu1 = (100.0 * (along + across) - 54.0 * inner_spread) / 46_f64.powi(2);
    sipper.is("log_outline_hu1", (outline_hu1 + 1e-2).ln());
    sipper.is("opening_3", 0.0);
    sipper.is("opening_7", 1.0);
    sipper.is("closing_7", 0.0);
    sipper.is("solidity", 1.0);
    sipper.is("ink_solidity", ink);
    sipper.is(
        "log_ink_hu2",
        (((along - across) / (100.0 * ink)).powi(2) + 1e-4).ln(),
    );
    sipper.is("log_ink_hu4", 1e-6_f64.ln());

    let shape = Features::of(Shape, pixels.view());
    shape.is("log_area", 100_f64.ln());
    shape.is("log_aspect", 4_f64.ln());
    shape.is("log_perimeter", (2.0 * (19.0 + 4.0) + 2.0 * SQRT_2).ln());
    shape.is("ink_mean", ink);
    shape.is("pattern_8", 0.54_f64.sqrt());
}

#[test]
fn a_slotted_square_has_the_features_worked_out_by_hand() {
    let mut pixels = white(30, 30);
    pixels.slice_mut(s![5..25, 5..25]).fill(0);
    pixels.slice_mut(s![5..15, 13..17]).fill(255);
    let sipper = Features::of(Sipper, pixels.view());
    sipper.is("solidity", 0.9);
    sipper.is("closing_3", 0.0);
    sipper.is("closing_7", 40.0 / 360.0);
    // Dilating twice seals a slot four pixels wide, so the outline is the square's.
    sipper.is("log_outline_pixels", 76_f64.ln());
}

#[test]
fn the_rings_are_means_of_the_fourier_sum() {
    let pixels = creature();
    let edges = [0.5, 0.25, 0.1, 0.05, 0.0];
    let features = Features::of(Sipper, pixels.view());
    for ring in 1..=4 {
        let frequencies =
            (-16..=16).flat_map(|u| (-16..=16).map(move |v| (f64::from(u), f64::from(v))));
        let magnitudes: Vec<f64> = frequencies
            .filter(|(u, v)| (edges[ring]..edges[ring - 1]).contains(&(u.hypot(*v) / 32.0)))
            .map(|(u, v)| {
                let (mut real, mut imaginary) = (0.0, 0.0);
                for ((y, x), &grey) in pixels.indexed_iter().filter(|&(_, &grey)| grey < 255) {
                    let (sin, cos) = (2.0 * PI * (u * x as f64 + v * y as f64) / 64.0).sin_cos();
                    real += cos * f64::from(255 - grey) / 255.0;
                    imaginary += sin * f64::from(255 - grey) / 255.0;
                }
                real.hypot(imaginary)
            })
            .collect();
        let mean = magnitudes.iter().sum::<f64>() / magnitudes.len() as f64;
        features.is(&format!("log_spectrum_ring_{ring}"), (mean + 1e-2).ln());
    }
}

#[test]
fn a_diamonds_boundary_has_a_squares_fourier_series() {
    let pixels = Array2::from_shape_fn((51, 51), |(y, x)| {
        if x.abs_diff(25) + y.abs_diff(25) <= 20 {
            0
        } else {
            255
        }
    });
    // With 128 even samples, a square has terms at 1, -3, 5, -7, ... only.
    let term = |k: f64| 20.5 * 8.0 / (128.0 * (PI * k / 128.0).sin()).powi(2);
    let features = Features::of(Sipper, pixels.view());
    features.is(
        "log_boundary_low",
        ((term(5.0) + term(7.0)) / 8.0 + 1e-3).ln(),
    );
    let high: f64 = (33..64).step_by(2).map(|k| term(k.into())).sum();
    features.is("log_boundary_high", (high / 64.0 + 1e-3).ln());
}

/// Also guards saved models, which would be misled by any change in these values.
#[test]
fn shape_features_agree_with_scikit_image() {
    let expected: Vec<f32> = include_str!("../data/flowcam.shape.txt")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let found = extract(Shape, &Image::decode(PNG).unwrap());
    assert_eq!(found.len(), expected.len());
    for ((name, found), expected) in Shape.names().iter().zip(found).zip(expected) {
        assert!(
            (found - expected).abs() < 1e-5,
            "{name} is {found}, beyond rounding of {expected}"
        );
    }
}

#[test]
fn turning_or_mirroring_an_image_keeps_its_features() {
    let pixels = creature();
    for &set in MEASURED_SETS {
        let original = Features::of(set, pixels.view());
        for view in [
            pixels.t(),
            pixels.slice(s![..;-1, ..]),
            pixels.t().slice_move(s![.., ..;-1]),
        ] {
            let turned = Features::of(set, view);
            for (name, &value) in &original.0 {
                // The contour's 128 samples start from the top, and so fall in other places.
                let sampled = ["boundary", "harmonic", "bends"]
                    .iter()
                    .any(|part| name.contains(part));
                turned.near(
                    name,
                    value,
                    if sampled {
                        0.03 * value.abs().max(0.5)
                    } else {
                        1e-4
                    },
                );
            }
        }
    }
}

#[test]
fn the_background_and_the_frame_do_not_matter() {
    let pixels = creature();
    let mut framed = white(200, 300);
    framed.slice_mut(s![100..150, 61..131]).assign(&pixels);
    // A speck and a scale bar.
    framed[(20, 20)] = 0;
    framed.slice_mut(s![190, 10..50]).fill(0);
    // Every grey in the creature is a multiple of five, so these lose nothing to rounding.
    let on_grey = pixels.mapv(|grey| grey / 5 * 3);
    for &set in MEASURED_SETS {
        for variant in [&framed, &!&pixels, &on_grey, &!&on_grey] {
            assert_eq!(
                Features::of(set, variant.view()).0,
                Features::of(set, pixels.view()).0
            );
        }
    }
}

#[test]
fn an_object_is_found_in_noise_and_when_it_is_faint() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for (object, noise) in [(30, 25), (225, 25), (124, 0)] {
        let mut pixels =
            Array2::from_shape_simple_fn((60, 60), || rng.random_range(128 - noise..=128 + noise));
        pixels.slice_mut(s![20..40, 10..50]).fill(object);
        Features::of(Shape, pixels.view()).is("log_area", 800_f64.ln());
    }
}

#[test]
fn a_large_object_keeps_its_size_and_its_thin_limbs() {
    let mut pixels = white(1100, 2100);
    pixels.slice_mut(s![20..420, 20..2020]).fill(0);
    let features = Features::of(Shape, pixels.view());
    features.is("log_area", 800_000_f64.ln());
    features.is("log_aspect", 5_f64.ln());

    pixels.slice_mut(s![420..1020, 1000]).fill(200);
    // The hull gains a triangle; the limb grows to one cell's width.
    Features::of(Shape, pixels.view()).near("solidity", 8.0 / 14.0, 0.005);
}

#[test]
fn every_feature_has_a_name_of_its_own_and_sets_are_stored_by_name() {
    for (set, name, length) in [(Sipper, "sipper", 17), (Shape, "shape", 97)] {
        assert_eq!(
            set.names().into_iter().collect::<HashSet<_>>().len(),
            length
        );
        assert_eq!(serde_json::to_value(set).unwrap(), name);
        assert_eq!(set.to_string().parse::<FeatureSet>().unwrap(), set);
    }
    assert!("shapes".parse::<FeatureSet>().is_err());
}
