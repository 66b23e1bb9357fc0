//! The five classes of Luo et al., drawn from PlanktonSet 1.0.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use al_image::{Extractor, FeatureSet, Image, ImageFolder};
use anyhow::{Context, ensure};
use flate2::read::MultiGzDecoder;
use ndarray::Array2;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;

/// The paper's classes; a class index counts into this list.
pub const CLASS_NAMES: [&str; 5] = [
    "copepod",
    "Oithona",
    "larvacean",
    "marine snow",
    "Trichodesmium",
];

/// How the names of each class's folders begin.
const FOLDER_PREFIXES: [&str; 5] = [
    "copepod_calanoid",
    "copepod_cyclopoid_oithona",
    "appendicularian",
    "detritus",
    "trichodesmium",
];

/// Images of each class in the part of PlanktonSet that its competition gave out for training.
const TRAINING_SPLIT: [usize; 5] = [1719, 2088, 1486, 1671, 3419];

/// All that the smallest class has in the training split. The paper had 1,488.
const IMAGES_PER_CLASS: usize = 1486;

/// The paper's camera recorded three bits a pixel.
const SIPPER_GREY_LEVELS: u8 = 8;

/// An equal number of images from each class, in class order.
pub struct Plankton {
    /// The chosen images.
    pub images: Vec<Specimen>,
    /// Which copy of PlanktonSet they came from, as a phrase for reports.
    pub source: String,
}

/// One labelled image.
pub struct Specimen {
    /// `folder/file`, the same in an archive and in an unpacked copy.
    pub id: String,
    /// An index into [`CLASS_NAMES`].
    pub class: usize,
    /// The image file.
    pub bytes: Vec<u8>,
}

impl Plankton {
    /// Draws 1,486 images a class from the archive or folder that `locate("plankton")` gave.
    pub fn load(path: &Path, seed: u64) -> anyhow::Result<Self> {
        let classes =
            read_classes(path).with_context(|| format!("cannot read {}", path.display()))?;
        let counts = classes.each_ref().map(BTreeMap::len);
        let copy = if counts == TRAINING_SPLIT {
            "the competition's training split"
        } else {
            "a copy"
        };
        let source = format!(
            "{copy} of PlanktonSet 1.0 ({}, {} images in the five classes)",
            if path.is_dir() { "unpacked" } else { "archive" },
            counts.iter().sum::<usize>()
        );
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut images = Vec::new();
        for (class, files) in classes.into_iter().enumerate() {
            let chosen = files
                .into_iter()
                .choose_multiple(&mut rng, IMAGES_PER_CLASS);
            images.extend(
                chosen
                    .into_iter()
                    .map(|(id, bytes)| Specimen { id, class, bytes }),
            );
        }
        Ok(Self { images, source })
    }

    /// Each image's class.
    pub fn classes(&self) -> Vec<usize> {
        self.images.iter().map(|image| image.class).collect()
    }

    /// Unscaled features, `(images, features)`. The paper's set sees the paper's 8 grey levels.
    pub fn features(&self, set: FeatureSet) -> anyhow::Result<Array2<f32>> {
        let decode = |specimen: &Specimen| {
            let image = Image::decode(&specimen.bytes).context(specimen.id.clone())?;
            Ok(if set == FeatureSet::Sipper {
                image.with_grey_levels(SIPPER_GREY_LEVELS)
            } else {
                image
            })
        };
        Extractor::new(set)?.extract_all(&self.images, decode)
    }
}

/// Checks that an archive or folder is whole and has enough images of every class.
pub(super) fn verify(path: &Path) -> anyhow::Result<()> {
    read_classes(path).map(drop)
}

/// Each class's files by id, so that the order of an archive's entries does not matter.
fn read_classes(path: &Path) -> anyhow::Result<[BTreeMap<String, Vec<u8>>; 5]> {
    let mut classes: [BTreeMap<_, _>; 5] = Default::default();
    if path.is_dir() {
        for file in ImageFolder::scan(path)?.files() {
            if let Some((class, id)) = identify(&file.path) {
                classes[class].insert(id, fs::read(&file.path)?);
            }
        }
    } else {
        let mut archive = tar::Archive::new(MultiGzDecoder::new(File::open(path)?));
        for entry in archive.entries()? {
            let mut entry = entry?;
            let name = PathBuf::from(entry.path()?);
            if let Some((class, id)) = identify(&name).filter(|_| al_image::is_image_name(&name)) {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                classes[class].insert(id, bytes);
            }
        }
        // Gzip's checksum comes after the last entry.
        io::copy(&mut archive.into_inner(), &mut io::sink())?;
    }
    for (files, prefix) in classes.iter().zip(FOLDER_PREFIXES) {
        ensure!(
            files.len() >= IMAGES_PER_CLASS,
            "its {prefix}* folders hold {} images, but {IMAGES_PER_CLASS} are needed",
            files.len()
        );
    }
    Ok(classes)
}

/// The class and id of a file that lies in a class's folder.
fn identify(path: &Path) -> Option<(usize, String)> {
    let folder = path.parent()?.file_name()?.to_str()?;
    let class = FOLDER_PREFIXES
        .iter()
        .position(|prefix| folder.starts_with(prefix))?;
    Some((class, format!("{folder}/{}", path.file_name()?.to_str()?)))
}
