//! Seeded fuzzing. `AL_FUZZ_SECONDS` keeps each test going beyond its first few hundred cases.

use std::time::Instant;
use std::{env, panic};

use al_image::Image;
use ndarray::{Array2, s};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{JPEGS, MEASURED_SETS, extract, lossless_files};

/// Checks that every image that `make` returns has finite features.
fn fuzz(make: impl Fn(&mut ChaCha8Rng) -> Option<Image> + panic::RefUnwindSafe) {
    let seconds = env::var("AL_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let start = Instant::now();
    let mut n_images = 0;
    for seed in (0..).take_while(|&seed| seed < 500 || start.elapsed().as_secs() < seconds) {
        let is_finite = |image: Image| {
            MEASURED_SETS
                .iter()
                .flat_map(|set| extract(*set, &image))
                .all(f32::is_finite)
        };
        match panic::catch_unwind(|| make(&mut ChaCha8Rng::seed_from_u64(seed)).map(is_finite)) {
            Ok(Some(true)) => n_images += 1,
            Ok(None) => {}
            Ok(Some(false)) | Err(_) => panic!("seed {seed} fails"),
        }
    }
    println!("{n_images} images measured");
    assert!(n_images > 100, "too few cases got as far as the features");
}

#[test]
fn a_damaged_file_gives_an_error_or_finite_features() {
    let mut files = lossless_files();
    // JPEG has as many ways to break as the other formats together.
    files.extend(JPEGS.repeat(files.len() / 2).into_iter().map(Vec::from));
    fuzz(|rng| {
        let mut file = files.choose(rng).unwrap().clone();
        for _ in 0..rng.random_range(1..4) {
            // Headers lie at the start, or in a TIFF at the end.
            let length = file.len();
            let places = [
                0..length.min(200),
                length.saturating_sub(200)..length,
                0..length,
            ];
            let place = places.choose(rng).unwrap().clone();
            let at = rng.random_range(place);
            match rng.random_range(0..8) {
                0 => _ = file.remove(at),
                1 => file.insert(at, rng.random()),
                2 => file[at] = *[0, 1, 127, 255].choose(rng).unwrap(),
                3 => file[at] = rng.random(),
                _ => file[at] ^= 1 << rng.random_range(0..8),
            }
        }
        Image::decode(&file).ok()
    });
}

#[test]
fn bars_and_right_angles_anywhere_give_finite_features() {
    fuzz(|rng| {
        let (height, width) = (rng.random_range(1..50), rng.random_range(1..50));
        let mut pixels = Array2::from_elem((height, width), 255);
        for _ in 0..rng.random_range(1..6) {
            let (y, x) = (rng.random_range(0..height), rng.random_range(0..width));
            let (length, grey) = (rng.random_range(1..30), *[0, 0, 200].choose(rng).unwrap());
            pixels.slice_mut(s![y, x..width.min(x + length)]).fill(grey);
            if rng.random() {
                pixels
                    .slice_mut(s![y..height.min(y + length), x])
                    .fill(grey);
            }
        }
        Some(Image::from_grey(pixels.view()).unwrap())
    });
}

#[test]
fn blank_tiny_thin_and_noisy_images_have_finite_features() {
    fuzz(|rng| {
        let height = *[1, 2, 3, 7, 52, 53].choose(rng).unwrap();
        let width = *[1, 2, 3, 7, 52, 53, 116, 600].choose(rng).unwrap();
        let density = *[0.0, 0.001, 0.05, 0.4, 1.0].choose(rng).unwrap();
        let (any, contrast) = (
            rng.random(),
            rng.random_range(0..=255) >> rng.random_range(0..8),
        );
        let background: u8 = *[0, 255, any].choose(rng).unwrap();
        let pixels = Array2::from_shape_simple_fn((height, width), || {
            background
                ^ if rng.random_bool(density) {
                    rng.random_range(0..=contrast)
                } else {
                    0
                }
        });
        Some(
            Image::from_grey(if rng.random() {
                pixels.view()
            } else {
                pixels.t()
            })
            .unwrap(),
        )
    });
}
