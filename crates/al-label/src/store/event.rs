//! What a project file holds. The JSON form of these types is the file format: change it only
//! together with the format's number.

use std::collections::BTreeMap;
use std::sync::Arc;

use al_loop::ClassId;
use al_model::Reading;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::pool::{Display, Location, Naming};
use crate::taxonomy::Lineages;

/// An object's number, from 0 in the order of arrival. Unlike its row and its id, it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ObjectId(pub usize);

/// An entry's number in the log, from 1. The default comes before every entry.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct EntryId(pub usize);

/// A row of the table of objects: what the pool said of one object when it was last read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub id: String,
    /// A hash of its image file, or of its features.
    pub content: u64,
    /// A hash of its cells in [`Layout::detail_columns`], if the pool has no ids.
    pub details: Option<u64>,
    pub sample: Option<Arc<str>>,
    pub is_present: bool,
    /// The entry that last changed this row.
    pub changed: EntryId,
}

/// Where someone works: one tab of the page, or else the command line. Each desk has its own
/// questions and its own undo.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Desk {
    pub author: String,
    pub tab: Option<String>,
}

/// What was said of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Judgement {
    Class(ClassId),
    /// The person could not tell.
    Skip,
}

impl Judgement {
    pub fn class(self) -> Option<ClassId> {
        match self {
            Self::Class(class) => Some(class),
            Self::Skip => None,
        }
    }
}

/// How an object came to be answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    /// The strategy asked for it.
    Asked,
    /// It was drawn at random.
    Audit,
    /// A person chose it unasked.
    Search,
    /// It was accepted along with many others.
    Bulk,
    /// A person who knew its answer confirmed or corrected that.
    Review,
    /// The pool had its label.
    Imported,
}

/// What a project was created with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// Tells projects apart, so that a page left open cannot answer into another.
    pub identity: String,
    pub seed: u64,
    pub audit_share: f64,
    pub reading: Reading,
    pub takes_labels: bool,
    pub display: Display,
}

/// What it takes to know the pool's objects again, besides their table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub naming: Naming,
    /// The columns that are not features, if the pool has no ids.
    pub detail_columns: Vec<String>,
    /// A few features of a few objects, which tell an edited pool from another with the same ids.
    pub witnesses: Vec<(ObjectId, Vec<f32>)>,
}

/// A class as it is first named. Its colour follows from its number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NewClass {
    pub name: String,
    /// Its key on the page.
    pub key: Option<char>,
    /// The wider class that it is part of.
    pub parent: Option<ClassId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ClassEdit {
    Rename {
        class: ClassId,
        name: String,
    },
    Merge {
        class: ClassId,
        into: ClassId,
    },
    Move {
        class: ClassId,
        parent: Option<ClassId>,
    },
    /// It comes only from [`Event::Listed`].
    #[serde(skip)]
    List(ClassList),
}

/// Classes that were named together, with their places in the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClassList {
    pub classes: Vec<ClassId>,
    /// The parent of each class whose place it gives.
    pub parents: Vec<(ClassId, Option<ClassId>)>,
    /// Whether an answer can no longer make a new class.
    pub is_fixed: bool,
}

/// What the user has said of the samples, which overrules what the pool says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measures {
    /// By sample. `None` leaves it to the pool again.
    pub volumes_ml: BTreeMap<String, Option<f64>>,
    pub pixel_um: Option<f64>,
}

/// A copy of the labelled rows of an earlier project or model. They are no objects, and have no ids.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Inheritance {
    /// The name of the file that they came from.
    pub source: String,
    /// These take the first class numbers.
    pub classes: Vec<NewClass>,
    pub lineages: Lineages,
    /// Each row's class, in the order of answering.
    pub labels: Vec<ClassId>,
    /// `(rows, the pool's features)`, not yet scaled.
    #[serde(with = "packed")]
    pub features: Array2<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// The first entry. A later one changes how the pool is decoded or shown.
    Configured(Box<Settings>),
    Located(Location),
    /// The table of objects was brought up to date.
    PoolChanged {
        /// The new objects take the next numbers.
        n_added: usize,
        /// The ids that objects had until now, if a sheet may hold them.
        former_ids: Vec<(String, ObjectId)>,
        layout: Layout,
    },
    /// These objects are now with the entry's desk.
    Offered {
        audit: Vec<ObjectId>,
        picked: Vec<ObjectId>,
        /// These had been offered before.
        again: Vec<ObjectId>,
    },
    /// These objects went out on a sheet for a second look, so the same answer confirms one.
    Doubted(Vec<ObjectId>),
    /// The entry's desk has asked to see these objects, in place of those that it was shown last.
    /// Unlike offered ones, they stay in the audit's draw, and nobody waits for their answers.
    Shown(Vec<ObjectId>),
    Answered {
        /// These take the next class numbers.
        new_classes: Vec<NewClass>,
        answers: Vec<(ObjectId, Judgement, Origin)>,
    },
    Edited(ClassEdit),
    Listed {
        /// These take the next class numbers.
        new_classes: Vec<NewClass>,
        list: ClassList,
    },
    /// These replace what was said before of the same things.
    Measured(Measures),
    Inherited(Box<Inheritance>),
    Undone(EntryId),
    Redone(EntryId),
}

/// A matrix as its shape, and its little-endian bytes in base64.
mod packed {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserializer, Serializer};

    use super::{Array2, Deserialize, Serialize};

    pub fn serialize<S: Serializer>(matrix: &Array2<f32>, target: S) -> Result<S::Ok, S::Error> {
        let bytes = Vec::from_iter(matrix.iter().flat_map(|value| value.to_le_bytes()));
        (matrix.dim(), BASE64_STANDARD.encode(bytes)).serialize(target)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Array2<f32>, D::Error> {
        let (shape, text) = <((usize, usize), String)>::deserialize(source)?;
        let bytes = BASE64_STANDARD.decode(text).map_err(Error::custom)?;
        let values = bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it));
        Array2::from_shape_vec(shape, values.collect()).map_err(Error::custom)
    }
}
