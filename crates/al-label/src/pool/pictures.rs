//! Each object's image, for a person to look at.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use al_data::TextColumn;
use al_image::{Image, ImageFile};
use al_loop::RowId;
use al_model::Images;

use super::{LoadedPool, Naming};
use crate::Result;
use crate::error::refuse;

impl LoadedPool {
    /// The images whose paths are in `column`, from the table's own folder.
    pub(super) fn images_in(&self, column: &TextColumn) -> Result<Arc<Images>> {
        let folder = match self.path().is_dir() {
            true => self.path(),
            false => self.path().parent().unwrap_or(Path::new("")),
        };
        let file = |cell: &str| ImageFile {
            id: cell.into(),
            label: None,
            path: match cell {
                "" => PathBuf::new(),
                // The table may have been written on Windows.
                _ => folder.join(cell.replace('\\', "/")),
            },
        };
        let files: Vec<_> = column.cells.iter().map(file).collect();
        if !files.iter().any(|file| file.path.is_file()) {
            let (name, example) = (&column.name, files[0].path.display());
            refuse!("none of the paths in the column `{name}` leads to a file, such as {example}");
        }
        Ok(Arc::new(Images::new(files, None)))
    }

    pub fn has_images(&self) -> bool {
        self.images.is_some()
    }

    pub fn picture_name(&self, row: RowId) -> Option<String> {
        let name = self.images.as_ref()?.files()[row.0].path.display();
        Some(name.to_string()).filter(|name| !name.is_empty())
    }

    /// The image of `row` in a form that browsers show, and its media type.
    pub fn picture(&self, row: RowId) -> Result<(Vec<u8>, &'static str)> {
        let Some(images) = &self.images else {
            refuse!("the pool has no images");
        };
        let bytes = images.read(row.0)?;
        if self.naming == Naming::Paths && Images::fingerprint(&bytes) != self.contents[row.0] {
            let id = self.table().ids.get(row.0);
            refuse!("{id} has changed since the pool was read");
        }
        // Photographs would grow tenfold as PNG. Everything else is shown as it was measured.
        if bytes.starts_with(b"\xff\xd8\xff") {
            return Ok((bytes, "image/jpeg"));
        }
        let image = match self.data.extractor() {
            Some(extractor) => extractor.decode(&bytes)?,
            None => Image::decode(&bytes)?,
        };
        Ok((image.to_png(), "image/png"))
    }
}
