//! A project's answers at one moment, for the work that must not hold up the project.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use al_loop::{Recipe, RowId};

use crate::assess::{Evidence, Objection, Observation};
use crate::pool::LoadedPool;
use crate::project::Classes;
use crate::store::ObjectId;
use crate::{Result, Status};

pub(crate) struct Snapshot {
    pub pool: Arc<LoadedPool>,
    pub recipe: Recipe,
    pub seed: u64,
    pub classes: Classes,
    /// In the order of answering.
    pub observations: Vec<Observation>,
    /// The object of each observation.
    pub objects: Vec<ObjectId>,
    /// The rows that are out for labelling.
    pub open: Vec<RowId>,
}

/// Who decided an object's class, and when.
pub(crate) struct Credit {
    pub author: String,
    pub time: SystemTime,
    /// Whether the class is as the pool gave it, so that the author only imported it.
    pub is_imported: bool,
}

/// What an assessment says of a project and of its objects.
pub(crate) struct Findings {
    pub status: Status,
    pub objections: HashMap<ObjectId, Objection>,
}

impl Snapshot {
    pub fn evidence(&self) -> Evidence<'_> {
        Evidence {
            features: self.pool.scaled().1,
            recipe: &self.recipe,
            seed: self.seed,
            classes: self.classes.iter().collect(),
            observations: &self.observations,
            open: &self.open,
        }
    }

    pub fn assess(&self) -> Result<Findings> {
        let assessment = self.evidence().assess()?;
        let objections = assessment.objections.into_iter();
        Ok(Findings {
            status: assessment.status,
            objections: (objections.map(|it| (self.objects[it.observation], it))).collect(),
        })
    }
}
