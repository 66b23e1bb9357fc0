//! Cuts one object's image out of a file of many.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use al_image::{Image, ImageFile, MAX_PIXELS};
use ndarray::ArrayView2;

use crate::{Error, Result};

/// Each thread works through one collage at a time, and needs it for hundreds of objects.
const COLLAGES_PER_THREAD: usize = 2;

/// Where in its file an object's image is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub start: Start,
    pub width: usize,
    pub height: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Start {
    /// The first of its grey bytes, which follow row by row.
    Byte(u64),
    /// Its top left corner in a collage.
    Corner { x: usize, y: usize },
}

/// A collage, or why it cannot be read. The first thread to need it decodes it.
type Collage = Arc<OnceLock<Result<Image, String>>>;

/// The place of each row's image.
#[derive(Debug)]
pub(crate) struct Crops {
    places: Vec<Place>,
    /// The latest first.
    collages: Mutex<VecDeque<(PathBuf, Collage)>>,
}

impl Crops {
    pub(super) fn new(places: Vec<Place>) -> Self {
        Self {
            places,
            collages: Mutex::default(),
        }
    }

    pub fn retain(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.places.retain(|_| keep.next() == Some(&true));
    }

    /// The image of `row`, which is in `file`, as PNG.
    pub fn read(&self, row: usize, file: &ImageFile) -> Result<Vec<u8>> {
        let Place {
            start,
            width,
            height,
        } = self.places[row];
        let image = match start {
            Start::Byte(offset) => grey_bytes(&file.path, offset, width, height),
            Start::Corner { x, y } => {
                let collage = self.collage(&file.path);
                let decode = || Image::open(&file.path).map_err(|cause| cause.to_string());
                let collage = collage
                    .get_or_init(decode)
                    .as_ref()
                    .map_err(|cause| Error::Mismatch(cause.clone()))?;
                (collage.crop(x..x.saturating_add(width), y..y.saturating_add(height)))
                    .ok_or_else(|| "its box does not lie within the collage".to_owned())
            }
        };
        let problem = |cause| {
            format!(
                "cannot read the image of {}: {cause}",
                al_data::quoted(&file.id)
            )
        };
        Ok(image
            .map_err(|cause| Error::in_file(&file.path, problem(cause)))?
            .to_png())
    }

    fn collage(&self, path: &Path) -> Collage {
        let mut collages = self.collages.lock().expect("looking up does not panic");
        let known = collages.iter().position(|(known, _)| known == path);
        let entry = known.and_then(|at| collages.remove(at));
        collages.push_front(entry.unwrap_or_else(|| (path.to_owned(), Collage::default())));
        collages.truncate(COLLAGES_PER_THREAD * rayon::current_num_threads());
        collages[0].1.clone()
    }
}

fn grey_bytes(path: &Path, offset: u64, width: usize, height: usize) -> Result<Image, String> {
    let n_pixels = width.saturating_mul(height).min(MAX_PIXELS);
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.take(n_pixels as u64)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    };
    let bytes = read().map_err(|cause| cause.to_string())?;
    let pixels = ArrayView2::from_shape((height, width), &bytes)
        .map_err(|_| "the file ends before it does")?;
    Image::from_grey(pixels).map_err(|cause| cause.to_string())
}
