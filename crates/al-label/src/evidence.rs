//! The answers at one moment, for the work that must not hold up the project.

use std::sync::Arc;

use al_loop::{ClassId, Labels, RowId};

use crate::pool::Pool;
use crate::project::{Answer, Classes, ObjectId, Weight};

pub(crate) struct Evidence {
    pub pool: Arc<Pool>,
    pub seed: u64,
    pub classes: Classes,
    /// In the order of answering.
    pub observations: Vec<Observation>,
    /// The rows that are out for labelling.
    pub open: Vec<RowId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation {
    pub object: ObjectId,
    pub row: RowId,
    pub answer: Answer,
    pub is_audit: bool,
    pub weight: Weight,
}

impl Evidence {
    /// The label state that has all answers.
    pub fn labels(&self) -> Labels {
        self.labels_of(&self.observations)
    }

    /// The label state that has only these.
    pub fn labels_of<'a>(&self, observations: impl IntoIterator<Item = &'a Observation>) -> Labels {
        let mut classes = vec![None; self.pool.n_rows()];
        for seen in observations {
            classes[seen.row.0] = seen.answer.class();
        }
        classes.into_iter().collect()
    }

    /// The rows with neither a label nor a skip.
    pub fn unanswered(&self) -> Vec<RowId> {
        let mut is_answered = vec![false; self.pool.n_rows()];
        for seen in &self.observations {
            is_answered[seen.row.0] = true;
        }
        (0..is_answered.len())
            .filter(|&row| !is_answered[row])
            .map(RowId)
            .collect()
    }

    /// The name of a class that an observation has.
    pub fn class_name(&self, class: ClassId) -> &str {
        self.classes.name(class).expect("answers name live classes")
    }

    pub fn skipped(&self) -> impl Iterator<Item = RowId> {
        let skips = self
            .observations
            .iter()
            .filter(|seen| seen.answer == Answer::Skip);
        skips.map(|seen| seen.row)
    }
}
