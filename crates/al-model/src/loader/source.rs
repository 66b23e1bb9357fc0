//! What a path leads to: a table, or a folder of images.

use std::path::{Path, PathBuf};

use al_data::{is_export_table, tables_in};
use al_image::{ImageFile, ImageFolder};

use crate::Result;

pub(crate) enum Source {
    /// A file, or a folder of tables. It has the folder's images, if there are any.
    Table(Option<ImageFolder>),
    Images(ImageFolder),
}

impl Source {
    /// A folder is a table if it holds an EcoTaxa export, or more tables than images.
    pub fn at(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self::Table(None));
        }
        let folder = match ImageFolder::scan(path) {
            Ok(folder) => folder,
            Err(_) if !tables_in(path).is_empty() => return Ok(Self::Table(None)),
            Err(error) => return Err(error.into()),
        };
        let is_export =
            |file: &ImageFile| is_export_table(file.id.rsplit('/').next().unwrap_or_default());
        let (n_images, others) = (folder.files().len(), folder.passed_over());
        // Looking for tables walks the folder again, which few other files cannot be worth.
        let is_table = others.iter().any(is_export)
            || (others.len() > n_images && tables_in(path).len() > n_images);
        Ok(match is_table {
            true => Self::Table(Some(folder)),
            false => Self::Images(folder),
        })
    }
}

/// `path`, unless it is a folder of images.
pub fn table_at(path: &Path) -> Option<PathBuf> {
    matches!(Source::at(path), Ok(Source::Table(_))).then(|| path.to_owned())
}
