//! The only tests that need the network's weights, which they download on their first run.

use al_image::{Extractor, FeatureSet, Image};
use ndarray::{Array1, s};

use crate::{JPEGS, PNG};

#[test]
fn version_1_keeps_its_embedding() {
    // The instruction set can move a value in the third decimal.
    crate::identity::assert_as_in_version_1(FeatureSet::Full, 0.003);
}

#[test]
fn the_embedding_is_that_of_transformers() {
    let extractor = Extractor::new(FeatureSet::Full).unwrap();
    let files = [include_bytes!("../data/flowcam-tinted.png"), PNG, JPEGS[0]];
    let computed = extractor
        .extract_all(&files, |file| Image::decode(file))
        .unwrap();
    assert_eq!(computed.ncols(), FeatureSet::Full.names().len());
    for (file, row) in files.iter().zip(computed.rows()) {
        let image = Image::decode(file).unwrap();
        assert!(
            row.to_vec()
                .starts_with(&crate::extract(FeatureSet::Shape, &image))
        );
    }

    let stored = include_str!("../data/flowcam.dinov2.txt").lines();
    // The tinted image is a portrait already, so only 16-bit rounding tells the two sides apart.
    // The other also passes through Pillow's resizing, which rounds between its two passes.
    for ((line, row), tolerance) in stored.zip(computed.rows()).zip([0.003, 0.03]) {
        let expected: Array1<f32> = line
            .split(' ')
            .map(|value| value.parse().unwrap())
            .collect();
        let error = &expected - &row.slice(s![FeatureSet::Shape.names().len()..]);
        let relative = (error.dot(&error) / expected.dot(&expected)).sqrt();
        println!("relative error {relative}");
        assert!(relative < tolerance);
    }
}
