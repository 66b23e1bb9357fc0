use std::path::Path;

use al_image::{BitDepth, Error, Extractor, ExtractorId, FeatureSet};
use ndarray::Array1;
use serde_json::json;

/// Checks `set` against what the release that wrote version 1 files measured.
pub fn assert_as_in_version_1(set: FeatureSet, tolerance: f32) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/version-1");
    let lines: Vec<_> = include_str!("../data/version-1/full.txt").lines().collect();
    assert_eq!(lines.len(), 4);
    let old = ExtractorId::version_1(set);
    let is_embedded = set == FeatureSet::Full;
    let with_new_preparation = {
        let mut stored = serde_json::to_value(&old).unwrap();
        stored["preparation"] = json!("v2");
        serde_json::from_value(stored).unwrap()
    };
    let [old, new] = [old, with_new_preparation]
        .map(|id: ExtractorId| (Extractor::with_id(id.clone(), |_| ()).unwrap(), id));
    for line in lines {
        let (name, values) = line.split_once(' ').unwrap();
        let values = values.split(' ').take(old.1.names().len());
        let expected: Array1<f32> = values.map(|value| value.parse().unwrap()).collect();
        let bytes = std::fs::read(folder.join(name)).unwrap();
        let [old_error, new_error] = [&old, &new].map(|(extractor, id)| {
            let error = &expected - &Array1::from(extractor.extract(&id.decode(&bytes).unwrap()));
            (error.dot(&error) / expected.dot(&expected)).sqrt()
        });
        assert!(old_error < tolerance, "{name}: {old_error}");
        // The shape features hardly see a turn, and the plain 12-bit file is read as it was.
        if is_embedded && name != "a.tif" {
            assert!(new_error > 10.0 * tolerance, "{name}: {new_error}");
        }
    }
}

#[test]
fn version_1_keeps_its_shape_features() {
    // Only the system's logarithm may differ.
    assert_as_in_version_1(FeatureSet::Shape, 1e-6);
}

#[test]
fn an_identity_is_stored_in_a_fixed_form() {
    let depth = BitDepth::try_from(12).ok();
    let id = ExtractorId::new(FeatureSet::Full).with_bit_depth(depth);
    let stored = json!({
        "set": "full",
        "preparation": "v2",
        "bit_depth": 12,
        "network": {
            "name": "facebook/dinov2-small",
            "sha256": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            "side": 168,
            "n_blocks": 10,
            "framing": "object",
        },
    });
    assert_eq!(serde_json::to_value(&id).unwrap(), stored);
    let changed = |pointer: &str, value| {
        let mut stored = stored.clone();
        *stored.pointer_mut(pointer).unwrap() = value;
        serde_json::from_value::<ExtractorId>(stored)
    };
    assert_eq!(changed("/set", json!("full")).unwrap(), id);
    assert!(changed("/preparation", json!("v9")).is_err());
    assert!(changed("/bit_depth", json!(40)).is_err());
    for (pointer, value) in [("/network/side", json!(225)), ("/network", json!(null))] {
        let outcome = Extractor::with_id(changed(pointer, value).unwrap(), |_| ());
        assert!(matches!(outcome, Err(Error::UnknownNetwork)));
    }
}
