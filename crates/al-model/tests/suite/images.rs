//! Measuring images through the feature store.

use std::fs;
use std::path::Path;

use al_image::{BitDepth, ExtractorId, FeatureSet, ImageFolder, ImageKind};
use al_model::{Images, Store};
use image::{ImageBuffer, Luma};
use tempfile::tempdir;

/// Saves a square of this brightness on black, with 16 bits.
fn save(path: &Path, brightness: u16) {
    let is_inside = |at| (5..15).contains(&at);
    let pixel = |x, y| Luma([brightness * u16::from(is_inside(x) && is_inside(y))]);
    ImageBuffer::from_fn(20, 20, pixel).save(path).unwrap();
}

/// The mean ink of each image in `folder`, in percent, unless the image is broken.
fn inks(folder: &Path, id: &mut ExtractorId, store: &Store) -> Vec<Option<u32>> {
    let column = id.names().iter().position(|name| name == "ink_mean");
    let images = Images::new(ImageFolder::scan(folder).unwrap().files().to_vec(), None);
    let (rows, mut inks) = (Vec::from_iter(0..images.files().len()), Vec::new());
    let outcome = images.extract(&rows, id, store, &|_| (), |_, outcomes| {
        let features = outcomes.into_iter().map(|row| Some(row.ok()?.features));
        inks.extend(features.map(|row| Some((100.0 * row?[column.unwrap()]).round() as u32)));
        Ok(())
    });
    outcome.map(|()| inks).unwrap()
}

#[test]
fn sixteen_bit_images_keep_the_scale_of_the_set_that_was_trained_on() {
    let [training, later, cache] = [(); 3].map(|()| tempdir().unwrap());
    let store = Store::at(cache.path());
    save(&training.path().join("bright.tif"), 3276);
    fs::write(training.path().join("broken.png"), "").unwrap();
    save(&training.path().join("dim.png"), 204);
    save(&later.path().join("dim.png"), 204);
    save(&later.path().join("glaring.png"), 60_000);

    let mut id = ExtractorId::new(FeatureSet::Shape);
    let trained = inks(training.path(), &mut id, &store);
    assert_eq!(trained, [Some(80), None, Some(5)]);
    assert_eq!(id.bit_depth(), BitDepth::try_from(12).ok());
    for store in [&store, &Store::none()] {
        assert_eq!(inks(later.path(), &mut id, store), [Some(5), Some(100)]);
    }

    // The same file in a set of another depth must not be served from the store.
    fs::remove_file(later.path().join("glaring.png")).unwrap();
    let mut id = ExtractorId::new(FeatureSet::Shape);
    assert_eq!(inks(later.path(), &mut id, &store), [Some(80)]);
    let mut id = ExtractorId::version_1(FeatureSet::Shape);
    let as_released = inks(training.path(), &mut id, &store);
    assert_eq!(as_released, [Some(80), None, Some(80)]);
}

#[test]
fn only_new_content_is_added_to_the_store() {
    let [folder, cache] = [(); 2].map(|()| tempdir().unwrap());
    let store = Store::at(cache.path());
    let mut id = ExtractorId::new(FeatureSet::Shape);
    let stored_bytes = || -> u64 {
        let files = cache.path().join("features-1").read_dir().unwrap();
        (files.map(|file| file.unwrap().metadata().unwrap().len())).sum()
    };
    save(&folder.path().join("a.png"), 255);
    assert_eq!(inks(folder.path(), &mut id, &store), [Some(100)]);
    let one_row = stored_bytes();
    assert!(one_row > 0);

    fs::rename(folder.path().join("a.png"), folder.path().join("b.png")).unwrap();
    save(&folder.path().join("a.png"), 102);
    assert_eq!(inks(folder.path(), &mut id, &store), [Some(40), Some(100)]);
    assert_eq!(stored_bytes(), 2 * one_row);
}

#[test]
fn most_of_a_sets_images_decide_its_kind() {
    let folder = tempdir().unwrap();
    let kind = |set| {
        let files = ImageFolder::scan(folder.path()).unwrap().files().to_vec();
        Images::new(files, None).extractor_for(set).kind()
    };
    let photo = ImageBuffer::from_fn(40, 30, |x, y| Luma([(5 * x + 2 * y) as u8]));
    fs::write(folder.path().join("broken.png"), "").unwrap();
    save(&folder.path().join("object.png"), 3276);
    photo.save(folder.path().join("photo.png")).unwrap();
    assert_eq!(kind(FeatureSet::Full), Some(ImageKind::Objects));
    photo.save(folder.path().join("another.png")).unwrap();
    assert_eq!(kind(FeatureSet::Fine), Some(ImageKind::Photos));
    assert_eq!(kind(FeatureSet::Shape), None);
}
