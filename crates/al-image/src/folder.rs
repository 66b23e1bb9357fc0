//! The images in a folder, with their ids and labels.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;

const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "tif", "tiff", "bmp"];

/// The image files in a folder and all the folders below it.
#[derive(Clone, Debug)]
pub struct ImageFolder {
    files: Vec<ImageFile>,
    n_passed_over: usize,
}

/// One file of an [`ImageFolder`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageFile {
    /// Its path below the folder, with `/` between the parts on every system.
    pub id: String,
    /// The top-level sub-folder that holds it, if any does.
    pub label: Option<String>,
    /// Where to open it.
    pub path: PathBuf,
}

impl ImageFolder {
    /// Lists the images by their names, without opening them. Links are followed.
    pub fn scan(root: impl AsRef<Path>) -> Result<Self, Error> {
        let root = root.as_ref();
        // A file would otherwise pass for an empty folder.
        root.read_dir().map_err(|error| Error::Io(error).at(root))?;
        let mut folder = Self {
            files: Vec::new(),
            n_passed_over: 0,
        };
        let entries = WalkDir::new(root)
            .min_depth(1)
            .follow_links(true)
            .into_iter();
        for entry in entries.filter_entry(|entry| !is_hidden(entry.file_name())) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() && is_image_name(entry.path()) => {
                    folder.files.push(ImageFile::new(root, entry.into_path()));
                }
                Ok(_) => folder.n_passed_over += 1,
                // Whatever a link back up the tree leads to is listed anyway.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    if is_image_name(&path) && !path.is_dir() {
                        // A dangling link is a broken image like any other.
                        folder.files.push(ImageFile::new(root, path));
                    } else if path.extension().is_some() && !path.is_dir() {
                        folder.n_passed_over += 1;
                    } else if path == root || !path.file_name().is_some_and(is_hidden) {
                        // It is a folder, or a link to one that is gone: a class may be missing.
                        let cause = error.into_io_error().expect("it is not a loop");
                        return Err(Error::Io(cause).at(&path));
                    }
                }
            }
        }
        if folder.files.is_empty() {
            return Err(Error::NoImages.at(root));
        }
        folder
            .files
            .sort_unstable_by(|a, b| (&a.id, &a.path).cmp(&(&b.id, &b.path)));
        Ok(folder)
    }

    /// The images, sorted by id. There is at least one.
    pub fn files(&self) -> &[ImageFile] {
        &self.files
    }

    /// How many files were left out for not having an image's name. Hidden ones do not count.
    pub fn n_passed_over(&self) -> usize {
        self.n_passed_over
    }
}

impl ImageFile {
    fn new(root: &Path, path: PathBuf) -> Self {
        let below = path
            .strip_prefix(root)
            .expect("the walk stays below its root");
        let parts: Vec<_> = below.iter().map(OsStr::to_string_lossy).collect();
        let label = (parts.len() > 1).then(|| parts[0].to_string());
        Self {
            id: parts.join("/"),
            label,
            path,
        }
    }
}

impl AsRef<Path> for ImageFile {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// Whether a file's name is that of a PNG, JPEG, TIFF or BMP image, and is not hidden.
pub fn is_image_name(path: &Path) -> bool {
    let known = |found: &OsStr| {
        EXTENSIONS
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    };
    path.extension().is_some_and(known) && !path.file_name().is_some_and(is_hidden)
}

/// Synology file servers keep a thumbnail of every image in `@eaDir`.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "@eaDir"
}
