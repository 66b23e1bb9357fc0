//! What a path leads to: a table, a folder of images, or an instrument's raw files.

use std::path::Path;

use al_data::{is_export_table, tables_in};
use al_image::{ImageFile, ImageFolder};

use super::raw::RawSample;
use crate::Result;

pub(crate) enum Source {
    /// A file, or a folder of tables. It has the folder's images, if there are any.
    Table(Option<ImageFolder>),
    Images(ImageFolder),
    Raw(ImageFolder, Vec<RawSample>),
}

impl Source {
    /// A folder is a table if it holds an EcoTaxa export or, with no raw files, more tables than images.
    pub fn at(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self::Table(None));
        }
        let folder = ImageFolder::list(path)?;
        let is_export =
            |file: &ImageFile| is_export_table(file.id.rsplit('/').next().unwrap_or_default());
        let (n_images, others) = (folder.files().len(), folder.passed_over());
        if others.iter().any(is_export) {
            return Ok(Self::Table(Some(folder)));
        }
        let samples = RawSample::find_all(&folder);
        if !samples.is_empty() {
            return Ok(Self::Raw(folder, samples));
        }
        // Looking for tables walks the folder again, which few other files cannot be worth.
        if others.len() > n_images && tables_in(path).len() > n_images {
            return Ok(Self::Table(Some(folder)));
        }
        folder.check_has_images(path)?;
        Ok(Self::Images(folder))
    }
}
