//! Searches: what is sought, and what each answer so far says about it.

use std::collections::{BTreeMap, HashSet};

use al_loop::{ClassId, RowId, Storage};
use serde::Deserialize;

use super::likeness::squared_distance;
use super::relatives::Clues;
use super::{check_size, lowest, novelty};
use crate::error::refuse;
use crate::learning::Adviser;
use crate::snapshot::Snapshot;
use crate::store::{Desk, ObjectId, Origin};
use crate::{Project, Question, Result};

/// The answers for so many of its nearest neighbours tell an unlabelled example's class.
const N_VOTERS: usize = 5;

/// A request for the unanswered objects that best fit a description.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Search {
    /// What to look for.
    pub sought: Sought,
    /// Only objects of this sample.
    pub sample: Option<String>,
    /// How many objects: at most 1,000, and 20 by default.
    pub size: usize,
    /// The ids of objects that were seen and are not what is sought, but got no answer.
    pub passed: Vec<String>,
    /// Whether to give objects that are with other authors or tabs too.
    pub takes_over: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            sought: Sought::Novel,
            sample: None,
            size: 20,
            passed: Vec::new(),
            takes_over: false,
        }
    }
}

/// What a [`Search`] looks for.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sought {
    /// More of the class with this name, or of its parts.
    Class(String),
    /// Objects like the one with this id, which need not have a label.
    Like(String),
    /// The objects that are least like any labelled one, and unlike each other.
    Novel,
}

/// A search with all that it needs of the project, so that it can run while that goes on changing.
pub(crate) struct Quest {
    snapshot: Snapshot,
    candidates: Vec<RowId>,
    passed: Vec<RowId>,
    /// None are needed for novel objects.
    clues: Option<Clues>,
    size: usize,
}

impl Project {
    /// The unanswered objects that best fit `search`, the best first, and with no suggestions. Each
    /// call learns from all answers so far, so a few at a time find more than many at once.
    ///
    /// Other authors are not given them until this one searches or browses again.
    pub fn find(&mut self, search: &Search) -> Result<Vec<Question>> {
        self.refresh()?;
        let desk = self.desk().clone();
        let rows = self.quest(&desk, search)?.run();
        let objects = self.show_found(&desk, search.takes_over, &rows)?;
        Ok(self.questions(&objects, vec![None; objects.len()]))
    }

    /// Like [`next`](Self::next), for one sample. No audit rows are among them, since those are drawn
    /// from the whole pool.
    pub fn next_in(&mut self, sample: &str, n: usize) -> Result<Vec<Question>> {
        self.refresh()?;
        let (desk, mut snapshot) = (self.desk().clone(), self.snapshot_for_one_round());
        let candidates = self.candidates(&desk, Some(sample), false)?;
        let rows = (0..self.n_rows()).map(RowId);
        snapshot.open = rows
            .filter(|row| candidates.binary_search(row).is_err())
            .collect();
        let round = Adviser::new(&snapshot)?.advise(&snapshot, n)?;
        let objects = self.show_found(&desk, false, &round.picks)?;
        let suggestions = self.suggestions(&objects, round.model.as_ref())?;
        Ok(self.questions(&objects, suggestions))
    }

    pub(crate) fn quest(&self, desk: &Desk, search: &Search) -> Result<Quest> {
        check_size(search.size)?;
        let (snapshot, state) = (self.snapshot(), self.state());
        let ids: HashSet<_> = search.passed.iter().map(String::as_str).collect();
        let rows = self.candidates(desk, search.sample.as_deref(), search.takes_over)?;
        let is_passed = |&row: &RowId| ids.contains(state.id(self.object(row)));
        let (passed, mut candidates): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_passed);
        let clues = match &search.sought {
            Sought::Class(name) => Some(self.clues_to_class(&snapshot, name)?),
            Sought::Like(id) => {
                let example = self.row_called(id)?;
                candidates.retain(|&row| row != example);
                Some(self.clues_to_like(&snapshot, example))
            }
            Sought::Novel => None,
        };
        Ok(Quest {
            snapshot,
            candidates,
            passed,
            clues,
            size: search.size,
        })
    }

    /// Puts before `desk` those of the `rows` that nobody has taken while they were being found.
    pub(crate) fn show_found(
        &mut self,
        desk: &Desk,
        takes_over: bool,
        rows: &[RowId],
    ) -> Result<Vec<ObjectId>> {
        let free = self.unclaimed(desk, takes_over);
        let rows = rows.iter().filter(|row| free.binary_search(row).is_ok());
        let objects = Vec::from_iter(rows.map(|&row| self.object(row)));
        self.show(desk, &objects)?;
        Ok(objects)
    }

    pub(crate) fn row_called(&self, id: &str) -> Result<RowId> {
        match self.pool().table().ids.iter().position(|other| other == id) {
            Some(row) => Ok(RowId(row)),
            None => refuse!("the pool has no object with the id {id:?}"),
        }
    }

    fn clues_to_class(&self, snapshot: &Snapshot, name: &str) -> Result<Clues> {
        let clues = self.sorted(&labelled(snapshot), self.class_called(name)?);
        if clues.hits.is_empty() {
            refuse!("no object has the label {name:?} yet; search for those like an example of it");
        }
        Ok(clues)
    }

    /// A class may have many forms, and the example stands for one. So of its class, only the objects
    /// that a search has turned up count as hits.
    fn clues_to_like(&self, snapshot: &Snapshot, example: RowId) -> Clues {
        let was_sought = |row: &RowId| {
            let answer = (row.0 < self.n_rows()).then(|| self.state().answer(self.object(*row)));
            answer
                .flatten()
                .is_some_and(|it| it.origin == Origin::Search)
        };
        let (labelled, features) = (labelled(snapshot), self.pool().matrix());
        let of_neighbours = || {
            let distance =
                |row: RowId| squared_distance(features.row(row.0), features.row(example.0));
            let keyed = labelled.iter().map(|it| (distance(*it.0).into(), it));
            let mut voters = lowest(keyed, N_VOTERS);
            voters.retain(|(row, _)| was_sought(row));
            let n_votes = |class| voters.iter().filter(|it| it.1 == class).count();
            voters
                .iter()
                .map(|it| it.1)
                .rev()
                .max_by_key(|&it| n_votes(it))
        };
        let class = labelled.get(&example).or_else(of_neighbours);
        let mut clues = class.map_or_else(Clues::default, |&class| self.sorted(&labelled, class));
        clues.hits.retain(|row| was_sought(row) && *row != example);
        clues.hits.push(example);
        clues.example = Some(example);
        clues
    }

    /// An object with the label of a wider class may or may not be of the `sought` one.
    fn sorted(&self, labelled: &BTreeMap<RowId, ClassId>, sought: ClassId) -> Clues {
        let (tree, mut clues) = (self.tree(), Clues::default());
        for (&row, &class) in labelled {
            if tree.is_within(class, sought) {
                clues.hits.push(row);
            } else if !tree.is_within(sought, class) {
                clues.misses.push(row);
            }
        }
        clues
    }
}

/// Every row with a class, those of earlier work included.
fn labelled(snapshot: &Snapshot) -> BTreeMap<RowId, ClassId> {
    let labels = snapshot.all_labels();
    labels.map(|(row, class, _)| (row, class)).collect()
}

impl Quest {
    /// The rows that fit best, the very best first.
    pub fn run(mut self) -> Vec<RowId> {
        let evidence = self.snapshot.evidence();
        match self.clues {
            Some(mut clues) => {
                clues.misses.append(&mut self.passed);
                clues.best(
                    evidence.features,
                    &evidence.labels(),
                    &self.candidates,
                    self.size,
                )
            }
            None => {
                let seen = evidence.skipped().chain(self.passed);
                let known = Vec::from_iter(labelled(&self.snapshot).into_keys().chain(seen));
                novelty::most_novel(evidence.features, &known, &self.candidates, self.size)
            }
        }
    }
}
