//! The images that come with an EcoTaxa export.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use zip::ZipArchive;
use zip::result::ZipError;

use crate::EcoTaxaObject;

/// Far more than the image of one object takes.
const MAX_IMAGE_BYTES: u64 = 256 << 20;

/// Reads [`EcoTaxaObject::images`] from the export's zip or folder, or from that of its TSV, and
/// nothing from outside these, whatever the table names.
#[derive(Debug)]
pub struct EcoTaxaImages(Store);

#[derive(Debug)]
enum Store {
    Zip(Mutex<ZipArchive<BufReader<File>>>),
    Folder(PathBuf),
}

impl EcoTaxaImages {
    /// The images of the export at `path`, or `None` if it came without those of `objects`.
    pub fn open(path: &Path, objects: &[EcoTaxaObject]) -> Option<Self> {
        let mut names = objects.iter().flat_map(|object| &object.images).peekable();
        names.peek()?;
        let archive = || ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok();
        let images = Self(if path.is_dir() {
            Store::Folder(path.canonicalize().ok()?)
        } else if let Some(archive) = archive() {
            Store::Zip(Mutex::new(archive))
        } else {
            Store::Folder(
                std::path::absolute(path)
                    .ok()?
                    .parent()?
                    .canonicalize()
                    .ok()?,
            )
        });
        names
            .any(|name| images.read(name).is_ok())
            .then_some(images)
    }

    /// The bytes of the file that the table calls `name`.
    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let name = name.replace('\\', "/");
        match &self.0 {
            Store::Zip(archive) => {
                let mut archive = archive.lock().expect("reading does not panic");
                // Some Windows tools store names with backslashes, and `zip` compares them as stored.
                let index = (archive.index_for_name(&name))
                    .or_else(|| archive.index_for_name(&name.replace('/', "\\")));
                read_limited(archive.by_index(index.ok_or(ZipError::FileNotFound)?)?)
            }
            Store::Folder(folder) => match folder.join(name).canonicalize()? {
                path if path.starts_with(folder) && path.is_file() => {
                    read_limited(File::open(path)?)
                }
                _ => Err(io::Error::other(
                    "this is not a file inside the export's folder",
                )),
            },
        }
    }
}

fn read_limited(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match file.take(MAX_IMAGE_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        0..=MAX_IMAGE_BYTES => Ok(bytes),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    fn objects() -> [EcoTaxaObject; 1] {
        [EcoTaxaObject {
            images: vec!["s1\\a.png".into()],
            ..EcoTaxaObject::default()
        }]
    }

    #[test]
    fn only_files_inside_the_exports_folder_are_read() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, outside) = (scratch.path().join("export"), scratch.path().join("b.png"));
        fs::create_dir_all(folder.join("s1")).unwrap();
        let table = folder.join("ecotaxa_x.tsv");
        fs::write(&table, "object_id").unwrap();
        assert!(EcoTaxaImages::open(&table, &objects()).is_none());

        fs::write(folder.join("s1/a.png"), "inside").unwrap();
        fs::write(&outside, "outside").unwrap();
        let images = EcoTaxaImages::open(&table, &objects()).unwrap();
        assert_eq!(images.read("s1/a.png").unwrap(), b"inside");
        assert!(images.read("../b.png").is_err());
        assert!(images.read(outside.to_str().unwrap()).is_err());
    }

    #[test]
    fn a_zip_gives_its_entries_with_either_separator() {
        for name in ["s1/a.png", "s1\\a.png"] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut zip = zip::ZipWriter::new(file.as_file());
            zip.start_file(name, zip::write::SimpleFileOptions::default())
                .unwrap();
            zip.write_all(b"inside").unwrap();
            zip.finish().unwrap();
            let images = EcoTaxaImages::open(file.path(), &objects()).unwrap();
            assert_eq!(images.read("s1/a.png").unwrap(), b"inside");
        }
    }
}
