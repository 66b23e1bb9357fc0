//! EcoTaxa's exports: which columns are measurements, and one object to a row.

use std::hash::{DefaultHasher, Hasher};

use foldhash::HashMap;

use crate::columns::{Directory, name_key};
use crate::error::{Fault, Result};
use crate::rows::{Plan, Rows, Slot};
use crate::{Reason, class_key};

pub(crate) const ID_COLUMN: &str = "object_id";
pub(crate) const CATEGORY_COLUMN: &str = "object_annotation_category";
pub(crate) const STATUS_COLUMN: &str = "object_annotation_status";
pub(crate) const IMAGE_COLUMN: &str = "img_file_name";

/// What an EcoTaxa file says of one object besides its measurements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EcoTaxaObject {
    /// Its images, in the file's order, relative to the TSV's folder or to the root of the zip.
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

pub(crate) fn recognises(names: &[String]) -> bool {
    const PREFIXES: [&str; 6] = ["object_", "img_", "sample_", "acq_", "process_", "classif_"];
    let keys: Vec<String> = names.iter().map(|name| name_key(name)).collect();
    let has = |name: &str| keys.iter().any(|key| key == name);
    let n_prefixed = keys
        .iter()
        .filter(|key| PREFIXES.iter().any(|prefix| key.starts_with(prefix)))
        .count();
    has(ID_COLUMN) && (has(CATEGORY_COLUMN) || (n_prefixed > 1 && 2 * n_prefixed > keys.len()))
}

/// Why an EcoTaxa column is not a measurement of the object.
pub(crate) fn reason(name: &str) -> Option<Reason> {
    let key = name_key(name);
    let Some(field) = key.strip_prefix("object_") else {
        return Some(if key == IMAGE_COLUMN {
            Reason::FileName
        } else {
            Reason::Metadata
        });
    };
    let words: Vec<&str> = field.split('_').collect();
    Some(match words[..] {
        ["annotation" | "classif", ..] => Reason::Annotation,
        // PlanktoScope's `object_label` numbers the objects within a frame.
        ["label"] => Reason::Identifier,
        ["date" | "time", ..] => Reason::Date,
        [
            "lat" | "lon" | "latitude" | "longitude" | "depth" | "sunpos",
            ..,
        ] => Reason::Place,
        ["x" | "y" | "xm" | "ym" | "bx" | "by" | "xstart" | "ystart" | "xmg5" | "ymg5"]
        | [.., "centroid", "row" | "col" | "x" | "y"] => Reason::Position,
        ["link" | "tag"] | ["random", "value"] => Reason::Metadata,
        _ => return None,
    })
}

/// Merges the rows that one object has, one for each image, into the first of them.
pub(crate) struct Merger {
    merges: bool,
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
    /// Adds the columns that it needs to `plan`, whose ids are `object_id` unless the user chose
    /// others, in which case rows stay as they are.
    pub fn new(directory: &Directory, plan: &mut Plan) -> Result<Self> {
        let mut slot = |name| {
            Ok::<_, Fault>(
                directory
                    .get(name)?
                    .and_then(|column| plan.share_words(column)),
            )
        };
        let (status, image) = (slot(STATUS_COLUMN)?, slot(IMAGE_COLUMN)?);
        let merges = directory
            .get(ID_COLUMN)?
            .is_some_and(|column| plan.slots[column] == Slot::Id);
        Ok(Self {
            merges,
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
            let text = |slot: Option<usize>| slot.map_or("", |slot| rows.words[slot].get(row));
            if earlier.is_none() {
                self.objects.push(EcoTaxaObject {
                    images: Vec::new(),
                    status: AnnotationStatus::parse(text(self.status)),
                });
            }
            if !text(self.image).is_empty() {
                self.objects[earlier.unwrap_or(self.n_objects - 1)]
                    .images
                    .push(text(self.image).to_owned());
            }
        }
        earlier.is_none()
    }

    /// A row with a known id but other measurements is another object, and dropping it would lose
    /// data.
    fn earlier_object(&mut self, rows: &Rows, row: usize) -> Option<usize> {
        let id = self
            .merges
            .then(|| rows.ids.get(row))
            .filter(|id| !id.is_empty())?;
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
