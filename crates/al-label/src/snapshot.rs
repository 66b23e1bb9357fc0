//! A project's answers at one moment, for the work that must not hold up the project.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use al_loop::{ClassId, Recipe, RowId, Storage};

use crate::assess::{Assessment, Evidence, Objection, Observation};
use crate::pool::LoadedPool;
use crate::project::Classes;
use crate::store::{Measures, ObjectId};
use crate::taxonomy::{Tree, unsure_parents};
use crate::{Counts, Result, Status};

pub(crate) struct Snapshot {
    pub pool: Arc<LoadedPool>,
    pub recipe: Recipe,
    pub seed: u64,
    pub classes: Classes,
    pub tree: Tree,
    pub measures: Measures,
    /// The class of each row from earlier work.
    pub earlier: Vec<ClassId>,
    /// The parents whose labels mean "unsure which", once that has been worked out.
    pub unsure: OnceLock<BTreeSet<ClassId>>,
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
        let features = self.pool.matrix();
        let unsure = || unsure_parents(&self.tree, features, &Vec::from_iter(self.all_labels()));
        Evidence {
            features,
            earlier: &self.earlier,
            recipe: &self.recipe,
            seed: self.seed,
            classes: self.classes.iter().collect(),
            tree: &self.tree,
            unsure: self.unsure.get_or_init(unsure),
            observations: &self.observations,
            open: &self.open,
        }
    }

    /// Every label in order, the earlier work's first: its row, its class, and whether a person chose
    /// the object.
    pub fn all_labels(&self) -> impl Iterator<Item = (RowId, ClassId, bool)> {
        let earlier = (self.pool.n_rows()..).zip(&self.earlier);
        let own = self.observations.iter();
        (earlier.map(|(row, &class)| (RowId(row), class, false)))
            .chain(own.filter_map(|seen| Some((seen.row, seen.class?, seen.is_chosen))))
    }

    pub fn assess(&self) -> Result<Findings> {
        Ok(self.findings(self.evidence().assess()?))
    }

    pub fn count(&self) -> Result<Counts> {
        Counts::new(self, &self.evidence().census()?)
    }

    /// Both, for little more than the cost of the first.
    pub fn assess_and_count(&self) -> Result<(Findings, Counts)> {
        let assessment = self.evidence().assess()?;
        let counts = Counts::new(self, &assessment.census)?;
        Ok((self.findings(assessment), counts))
    }

    fn findings(&self, assessment: Assessment) -> Findings {
        let objections = assessment.objections.into_iter();
        Findings {
            status: assessment.status,
            objections: (objections.map(|it| (self.objects[it.observation], it))).collect(),
        }
    }
}
