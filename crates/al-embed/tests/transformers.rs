//! The embeddings against those of the `transformers` library. These tests need the network's
//! weights, which they download on their first run.

use std::path::Path;

use al_embed::{Embedder, ImageKind, NetworkId, Pixels};
use ndarray::{Array1, Array3};
use serde_json::json;

#[test]
fn every_framing_and_size_matches_transformers() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    let lines = Vec::from_iter(include_str!("data/transformers.txt").lines());
    assert_eq!(lines.len(), 8);
    for line in lines {
        let words = Vec::from_iter(line.split(' '));
        let [framing, sides, n_blocks, file] = *words.first_chunk().unwrap();
        let sides = Vec::from_iter(sides.split(',').map(|side| side.parse().unwrap()));
        let mut id = NetworkId::version_1();
        id.framing = serde_json::from_value(json!(framing)).unwrap();
        (id.side, id.more_sides) = (sides[0], sides[1..].to_vec());
        id.n_blocks = n_blocks.parse().unwrap();

        let image = image::open(data.join(file)).unwrap().into_rgb8();
        let shape = (image.height() as usize, image.width() as usize, 3);
        let values = Array3::from_shape_vec(shape, image.into_raw()).unwrap();
        let embedder = Embedder::new(&id, |_| ()).unwrap();
        let found = Array1::from(embedder.embed(Pixels::new(values.view()).unwrap()));

        let expected = Array1::from_iter(words[4..].iter().map(|it| it.parse::<f32>().unwrap()));
        assert_eq!(expected.len(), id.names().len());
        let error = ((found - &expected).pow2().sum() / expected.pow2().sum()).sqrt();
        println!("{:?}: {error}", &words[..4]);
        // Only 16-bit rounding tells the two sides apart, and a pixel that rounds the other way.
        assert!(error < 0.004, "{:?}: {error}", &words[..4]);
    }
}

#[test]
fn degenerate_images_have_finite_embeddings() {
    let embedder = Embedder::new(&NetworkId::new(ImageKind::Objects), |_| ()).unwrap();
    for shape in [(1, 1, 1), (1, 5000, 3), (60, 60, 1)] {
        let stripes = Array3::from_shape_fn(shape, |(y, x, _)| 255 * ((x + y) % 2) as u8);
        for values in [Array3::zeros(shape), stripes] {
            let embedding = embedder.embed(Pixels::new(values.view()).unwrap());
            assert!(embedding.iter().all(|value| value.is_finite()));
        }
    }
}
