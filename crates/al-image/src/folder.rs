//! The images in a folder, with their ids and labels.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Error, file_kind};

const EXTENSIONS: [&str; 8] = ["png", "jpg", "jpeg", "jfif", "tif", "tiff", "bmp", "webp"];

/// The files of one kind that are named, and the kinds, so that a note does not fill the screen.
const MAX_NAMED: usize = 5;
const MAX_KINDS: usize = 12;

/// The image files in a folder and all the folders below it.
#[derive(Clone, Debug)]
pub struct ImageFolder {
    files: Vec<ImageFile>,
    passed_over: Vec<ImageFile>,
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
    /// Lists the images by their names, without opening them. Links are followed. It fails if there
    /// is no image.
    pub fn scan(root: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = Self::list(root.as_ref())?;
        folder.check_has_images(root.as_ref()).map(|()| folder)
    }

    /// Like [`scan`](Self::scan), but the folder may hold only other files.
    pub fn list(root: &Path) -> Result<Self, Error> {
        // A file would otherwise pass for an empty folder.
        root.read_dir().map_err(|error| Error::Io(error).at(root))?;
        let mut folder = Self {
            files: Vec::new(),
            passed_over: Vec::new(),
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
                Ok(entry) => (folder.passed_over).push(ImageFile::new(root, entry.into_path())),
                // Whatever a link back up the tree leads to is listed anyway.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    if path != root && path.file_name().is_some_and(is_hidden) {
                        continue;
                    }
                    if path.is_dir() {
                        // A folder that may not be read could hold a whole class.
                        let cause = error.into_io_error().expect("it is not a loop");
                        return Err(Error::Io(cause).at(&path));
                    }
                    folder.passed_over.push(ImageFile::new(root, path));
                }
            }
        }
        for files in [&mut folder.files, &mut folder.passed_over] {
            files.sort_unstable_by(|a, b| (&a.id, &a.path).cmp(&(&b.id, &b.path)));
        }
        Ok(folder)
    }

    /// Fails, and says what the folder at `root` holds instead, if it has no image.
    pub fn check_has_images(&self, root: &Path) -> Result<(), Error> {
        match self.files.is_empty() {
            true => Err(Error::NoImages(self.notes()).at(root)),
            false => Ok(()),
        }
    }

    /// Counts every file as passed over, images too, but for those that the caller has read.
    pub fn pass_over_all_but(&mut self, is_read: impl Fn(&ImageFile) -> bool) {
        self.passed_over.append(&mut self.files);
        self.passed_over.retain(|file| !is_read(file));
        self.passed_over.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    }

    /// The images, sorted by id.
    pub fn files(&self) -> &[ImageFile] {
        &self.files
    }

    /// The files that have no image's name and the links that lead nowhere, sorted by id. Hidden
    /// ones are not among them.
    pub fn passed_over(&self) -> &[ImageFile] {
        &self.passed_over
    }

    /// A line for each kind of file that was passed over, which names the first few and says what
    /// they are.
    pub fn notes(&self) -> Vec<String> {
        // Dangling links, which have no key, come first.
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for file in &self.passed_over {
            let extension = file.path.extension().unwrap_or_default();
            let key = file.path.exists().then(|| extension.to_ascii_lowercase());
            kinds.entry(key).or_default().push(file);
        }
        let mut kinds = kinds.into_iter();
        let named = kinds.by_ref().take(MAX_KINDS).map(|(extension, files)| {
            let kind = match extension {
                Some(_) => file_kind(&files[0].path),
                None => Some("a link that leads nowhere".to_owned()),
            };
            note(&files, kind)
        });
        let mut notes: Vec<_> = named.collect();
        let others: Vec<_> = kinds.flat_map(|(_, files)| files).collect();
        notes.extend((!others.is_empty()).then(|| note(&others, None)));
        notes
    }
}

fn note(files: &[&ImageFile], kind: Option<String>) -> String {
    let names = files.iter().take(MAX_NAMED);
    let names: Vec<_> = (names.map(|file| format!("`{}`", file.id.escape_debug()))).collect();
    let more = match files.len() - names.len() {
        0 => String::new(),
        n_more => format!(" and {n_more} more"),
    };
    let kind = kind.map(|kind| format!(" ({kind})")).unwrap_or_default();
    format!("passed over {}{more}{kind}", names.join(", "))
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

/// Whether a file's name is that of a PNG, JPEG, TIFF, BMP or WebP image, and is not hidden.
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
