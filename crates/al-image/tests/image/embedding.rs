//! The tests that need the network's weights, which they download on their first run.

use al_image::{Extractor, ExtractorId, FeatureSet, Image, ImageKind};

use crate::{JPEGS, PNG};

#[test]
fn version_1_keeps_its_embedding() {
    // The instruction set can move a value in the third decimal.
    crate::identity::assert_as_in_version_1(FeatureSet::Full, 0.003);
}

#[test]
fn the_embedding_follows_the_shape_features() {
    let files = [PNG, JPEGS[0]];
    for set in [FeatureSet::Full, FeatureSet::Fine] {
        for kind in [ImageKind::Objects, ImageKind::Photos] {
            let id = ExtractorId::for_kind(set, kind);
            let extractor = Extractor::with_id(id.clone(), |_| ()).unwrap();
            let computed = extractor
                .extract_all(&files, |file| id.decode(file))
                .unwrap();
            assert_eq!(computed.ncols(), id.names().len());
            for (file, row) in files.iter().zip(computed.rows()) {
                let shape = crate::extract(FeatureSet::Shape, &Image::decode(file).unwrap());
                assert!(row.to_vec().starts_with(&shape));
            }
        }
    }
}
