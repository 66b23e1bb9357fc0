//! The entries of a project's log. Their JSON form is the file format: change it only together
//! with the format's number.

use al_loop::ClassId;
use serde::{Deserialize, Serialize};

use crate::pool::{Location, Reading};

/// An object's number, from 0 in the order of arrival. Unlike its row, it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ObjectId(pub usize);

/// What was said of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Answer {
    Class(ClassId),
    /// The person could not tell.
    Skip,
}

impl Answer {
    pub fn class(self) -> Option<ClassId> {
        match self {
            Self::Class(class) => Some(class),
            Self::Skip => None,
        }
    }
}

/// Where an answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    Person,
    Pool,
}

/// What is fixed when a project is created.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// Tells projects apart, so that a page left open cannot answer into another.
    pub identity: String,
    pub seed: u64,
    pub audit_share: f64,
    pub reading: Reading,
}

/// How the pool differs from what the log knew.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PoolChange {
    /// The id and fingerprint of each new object. They take the next numbers.
    pub added: Vec<(String, u64)>,
    pub gone: Vec<ObjectId>,
    /// Objects that are back or have another id, with the id that they have now.
    pub found: Vec<(ObjectId, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// The first entry, and no other.
    Created(Box<Settings>),
    Located(Location),
    PoolChanged(PoolChange),
    Offered {
        audit: Vec<ObjectId>,
        picked: Vec<ObjectId>,
    },
    Answered {
        origin: Origin,
        /// These take the next class numbers.
        new_classes: Vec<String>,
        answers: Vec<(ObjectId, Answer)>,
    },
    Renamed {
        class: ClassId,
        name: String,
    },
    Merged {
        class: ClassId,
        into: ClassId,
    },
    /// Takes back the latest action that still stands.
    Undone,
}
