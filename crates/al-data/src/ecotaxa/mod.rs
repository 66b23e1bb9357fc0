//! EcoTaxa's exports: one object to a row, with its images and its annotation.

mod homonyms;
mod images;

use std::hash::{DefaultHasher, Hasher};

use foldhash::HashMap;

pub(crate) use self::homonyms::distinct_categories;
pub use self::images::EcoTaxaImages;
use crate::class_key;
use crate::directory::Directory;
use crate::error::Result;
use crate::rows::{Plan, Rows};

pub(crate) const ID_COLUMN: &str = "object_id";
pub(crate) const CATEGORY_COLUMN: &str = "object_annotation_category";
pub(crate) const LINEAGE_COLUMN: &str = "object_annotation_hierarchy";
pub(crate) const PARENT_COLUMN: &str = "object_annotation_parent_category";
pub(crate) const STATUS_COLUMN: &str = "object_annotation_status";
pub(crate) const IMAGE_COLUMN: &str = "img_file_name";

/// What an EcoTaxa file says of one object besides its measurements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EcoTaxaObject {
    /// Its images, in the file's order, relative to the top of the export's zip or folder, or
    /// else to its one TSV.
    /// They are as the file gives them; [`EcoTaxaImages`](crate::EcoTaxaImages) opens them safely.
    pub images: Vec<String>,
    /// How far its annotation has come.
    pub status: AnnotationStatus,
}

/// An EcoTaxa object's `object_annotation_status`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AnnotationStatus {
    /// No annotation, or a status that we do not know.
    #[default]
    None,
    /// A machine's guess.
    Predicted,
    /// A person's doubt.
    Dubious,
    /// A person's answer: the only status whose category counts as a label.
    Validated,
}

impl AnnotationStatus {
    fn parse(text: &str) -> Self {
        match class_key(text).to_lowercase().as_str() {
            "predicted" | "p" => Self::Predicted,
            "dubious" | "d" => Self::Dubious,
            "validated" | "v" => Self::Validated,
            _ => Self::None,
        }
    }
}

/// Merges the rows that one object has, one for each image, into the first of them.
pub(crate) struct Merger {
    /// Slots of text. Without ids, rows stay as they are.
    id: Option<usize>,
    status: Option<usize>,
    image: Option<usize>,
    /// For each object's id: its row, and a hash of its measurements.
    seen: HashMap<Box<str>, (usize, u64)>,
    n_objects: usize,
    /// Filled only while `keeps_objects`, since prediction has no use for them.
    pub objects: Vec<EcoTaxaObject>,
    pub keeps_objects: bool,
    pub n_merged: usize,
}

impl Merger {
    /// Adds the columns that it needs to `plan`. If the user chose another `id` than the object's,
    /// it merges nothing.
    pub fn new(directory: &Directory, id: Option<&str>, plan: &mut Plan) -> Result<Self> {
        let chosen = id.map(|name| directory.find(name)).transpose()?;
        let own = directory
            .get(ID_COLUMN)?
            .filter(|&own| chosen.is_none_or(|id| id == own));
        let [id, status, image] = [
            own,
            directory.get(STATUS_COLUMN)?,
            directory.get(IMAGE_COLUMN)?,
        ]
        .map(|column| column.map(|column| plan.keep_text(column)));
        Ok(Self {
            id,
            status,
            image,
            seen: HashMap::default(),
            n_objects: 0,
            objects: Vec::new(),
            keeps_objects: true,
            n_merged: 0,
        })
    }

    pub fn merge(&mut self, rows: &mut Rows) {
        let keep: Vec<bool> = (0..rows.len).map(|row| self.take(rows, row)).collect();
        if keep.contains(&false) {
            rows.retain(&keep);
        }
    }

    /// Whether `row` is a new object.
    fn take(&mut self, rows: &Rows, row: usize) -> bool {
        let earlier = self.earlier_object(rows, row);
        self.n_objects += usize::from(earlier.is_none());
        self.n_merged += usize::from(earlier.is_some());
        if self.keeps_objects {
            let text = |slot: Option<usize>| slot.map_or("", |slot| rows.texts[slot].get(row));
            if earlier.is_none() {
                self.objects.push(EcoTaxaObject {
                    images: Vec::new(),
                    status: AnnotationStatus::parse(text(self.status)),
                });
            }
            if !text(self.image).is_empty() {
                let table = rows.files.get(row);
                let folder = &table[..table.rfind('/').map_or(0, |slash| slash + 1)];
                let object = &mut self.objects[earlier.unwrap_or(self.n_objects - 1)];
                object.images.push([folder, text(self.image)].concat());
            }
        }
        earlier.is_none()
    }

    /// A row with a known id but other measurements is another object, and dropping it would lose
    /// data.
    fn earlier_object(&mut self, rows: &Rows, row: usize) -> Option<usize> {
        let id = Some(rows.texts[self.id?].get(row)).filter(|id| !id.is_empty())?;
        let values = &rows.numbers[row * rows.n_numbers..][..rows.n_numbers];
        let mut hasher = DefaultHasher::new();
        values
            .iter()
            .for_each(|value| hasher.write_u32(value.to_bits()));
        let (object, measurements) = *self
            .seen
            .entry(id.into())
            .or_insert((self.n_objects, hasher.finish()));
        let agrees = measurements == hasher.finish() || values.iter().all(|value| value.is_nan());
        (object < self.n_objects && agrees).then_some(object)
    }
}
