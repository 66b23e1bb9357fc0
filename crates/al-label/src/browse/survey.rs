//! The model's class for every unanswered object at one moment.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use al_loop::{ClassId, Model, Prediction, RowId};
use ndarray::Axis;
use serde::Serialize;

use crate::error::refuse;
use crate::learning::Adviser;
use crate::pool::LoadedPool;
use crate::project::Classes;
use crate::snapshot::Snapshot;
use crate::store::{Desk, Judgement};
use crate::{Project, Result};

/// The pool is scored so many rows at a time, so that its probabilities are never all in memory.
const ROWS_AT_ONCE: usize = 8192;

/// What a model made of the objects that had no answer. It stays of use while answers come in, so
/// that many pages can be [browsed](Project::browse) for the price of one fit.
pub struct Survey {
    pool: Arc<LoadedPool>,
    classes: Classes,
    /// By row.
    predictions: Vec<Option<Prediction>>,
}

/// The objects that wait to be validated as one class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pile {
    /// The predicted class.
    pub class: String,
    /// How many there are.
    pub n_objects: usize,
}

impl Survey {
    pub(crate) fn new(snapshot: &Snapshot, model: Option<&Model>) -> Result<Self> {
        let features = snapshot.pool.scaled().1;
        let mut predictions = vec![None; features.nrows()];
        if let Some(model) = model {
            for rows in snapshot.evidence().unanswered().chunks(ROWS_AT_ONCE) {
                let rows = Vec::from_iter(rows.iter().map(|row| row.0));
                let best = model.predict(features.select(Axis(0), &rows).view())?;
                (rows.iter().zip(best)).for_each(|(&row, best)| predictions[row] = Some(best));
            }
        }
        Ok(Self {
            pool: Arc::clone(&snapshot.pool),
            classes: snapshot.classes.clone(),
            predictions,
        })
    }

    /// The id and the class of each object, as they were when the survey was made.
    pub fn predictions(&self) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
        let rows = self.predictions.iter().enumerate();
        rows.filter_map(|(row, &best)| {
            let class = self.classes.last_name(best?.class);
            Some((self.pool.table().ids.get(row), class))
        })
    }
}

impl Project {
    /// Trains on all labels, and classifies the other objects. Until the labels have two classes,
    /// the survey has no objects.
    pub fn survey(&mut self) -> Result<Survey> {
        self.refresh()?;
        let snapshot = self.snapshot_for_one_round();
        let round = Adviser::new(&snapshot)?.advise(&snapshot, 0)?;
        Survey::new(&snapshot, round.model.as_ref())
    }

    /// The classes that `survey` has objects left for, in one `sample` or in all, the largest first.
    pub fn piles(&self, survey: &Survey, sample: Option<&str>) -> Result<Vec<Pile>> {
        self.piles_at(self.desk(), survey, sample)
    }

    pub(crate) fn piles_at(
        &self,
        desk: &Desk,
        survey: &Survey,
        sample: Option<&str>,
    ) -> Result<Vec<Pile>> {
        let mut sizes = BTreeMap::<ClassId, usize>::new();
        for (_, best) in self.predicted(survey, self.candidates(desk, sample, true)?)? {
            *sizes.entry(best.class).or_default() += 1;
        }
        let pile = |(class, n_objects)| Pile {
            class: self.state().classes.last_name(class).into(),
            n_objects,
        };
        let mut piles = Vec::from_iter(sizes.into_iter().map(pile));
        piles.sort_by_key(|pile| std::cmp::Reverse(pile.n_objects));
        Ok(piles)
    }

    /// Those of `rows` that `survey` has a class for, with the merges since then applied.
    pub(super) fn predicted(
        &self,
        survey: &Survey,
        rows: Vec<RowId>,
    ) -> Result<Vec<(RowId, Prediction)>> {
        if !Arc::ptr_eq(&survey.pool, self.pool()) {
            refuse!("the pool has been read again since that survey");
        }
        let classes = &self.state().classes;
        let today = |row: RowId| {
            let best = survey.predictions[row.0]?;
            let class = (classes.resolve_judgement(Judgement::Class(best.class))).class()?;
            (classes.name(class)).and(Some((row, Prediction { class, ..best })))
        };
        Ok(rows.into_iter().filter_map(today).collect())
    }
}
