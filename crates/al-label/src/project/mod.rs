//! A project: its file, joined to its pool.
//!
//! The `journal` keeps the file's log and the `state` that it adds up to in step. `opening` matches
//! the pool's rows to the state's objects. Each other change is decided on the latest state, and
//! logged as one entry.

mod answering;
mod answers;
mod arranging;
mod asking;
mod audit;
mod classes;
mod editing;
mod history;
mod inheriting;
mod intake;
mod journal;
mod matching;
mod measuring;
mod opening;
mod reviewing;
mod sheet;
mod state;
mod witnesses;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use al_loop::{Recipe, RowId};

pub(crate) use answering::Choice;
pub use answering::{Answered, Conflict, Validated};
pub(crate) use answers::GivenAnswer;
pub use asking::Question;
pub use classes::SKIP;
pub(crate) use classes::{Classes, KEYS};
pub(crate) use editing::Toggled;
pub use matching::Changes;
pub use opening::ProjectOptions;
pub use reviewing::Doubt;
pub(crate) use state::State;

use crate::assess::Observation;
use crate::error::refuse;
use crate::pool::LoadedPool;
use crate::snapshot::{Credit, Snapshot};
use crate::store::{Desk, EntryId, Judgement, ObjectId, Origin};
use crate::{Counts, Export, Result, Status};
use journal::Journal;

/// A labelling project, open on its file and its pool, for one author.
///
/// Any number of processes may have one project open. Every change is on the disk when its method
/// returns `Ok`, and has not happened if it returns an error.
pub struct Project {
    journal: Journal,
    desk: Desk,
    /// The user's own, if they have set one.
    recipe: Option<Recipe>,
    pool: Arc<LoadedPool>,
    /// The object in each row, and the row of each object that has one.
    objects: Vec<ObjectId>,
    rows: Vec<Option<RowId>>,
    /// The state's `pool_entry` when those two were made.
    matched_at: EntryId,
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl Project {
    /// What opening found that the user should hear of: columns left out, new objects and the like.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What opening found that may make a result wrong, such as answers that were set aside.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How to overrule what a new project decided about the pool's sub-folders, if that is in doubt.
    pub fn hint(&self) -> Option<al_model::Remedy> {
        self.pool.data.hint
    }

    /// Chooses, suggests, audits and exports by `recipe` in place of [`Recipe::auto`], for as long
    /// as the project is open. It is given z-scores.
    pub fn set_recipe(&mut self, recipe: Recipe) {
        self.recipe = Some(recipe);
    }

    /// The project file.
    pub fn path(&self) -> &Path {
        self.journal.path()
    }

    /// Where the pool was found.
    pub fn pool_path(&self) -> &Path {
        self.pool.path()
    }

    /// The name under which answers are recorded.
    pub fn author(&self) -> &str {
        &self.desk.author
    }

    /// The number of objects in the pool.
    pub fn n_rows(&self) -> usize {
        self.objects.len()
    }

    /// The number of objects in the pool that have a class from a person or from the pool itself.
    pub fn n_labelled(&self) -> usize {
        let answers = self.state().answers();
        (answers.filter(|(_, answer)| answer.judgement != Judgement::Skip)).count()
    }

    /// The id of each answered object and its class or [`SKIP`], in the pool's order.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        let state = self.state();
        self.objects.iter().filter_map(|&object| {
            let judgement = state.answer(object)?.judgement;
            Some((state.id(object), state.classes.word(judgement)))
        })
    }

    /// The columns that [`ProjectOptions::show`] named.
    pub fn shown_columns(&self) -> Vec<&str> {
        self.pool.column_names(self.pool.shown())
    }

    /// The image of the object with this `id` in a form that browsers show, and its media type.
    pub fn picture(&self, id: &str) -> Result<(Vec<u8>, &'static str)> {
        match self.pool.table().ids.iter().position(|other| other == id) {
            Some(row) => self.pool.picture(RowId(row)),
            None => refuse!("the pool has no object with the id {id:?}"),
        }
    }

    /// Accuracy, abundances and stopping advice. It costs about ten fits.
    pub fn status(&mut self) -> Result<Status> {
        self.refresh()?;
        Ok(self.snapshot().assess()?.status)
    }

    /// Each sample's counts, concentrations and biovolumes. It costs about six fits.
    pub fn counts(&mut self) -> Result<Counts> {
        self.refresh()?;
        let snapshot = self.snapshot();
        if snapshot.all_labels().next().is_none() {
            refuse!("there is nothing to count until some objects are labelled");
        }
        snapshot.count()
    }

    /// Trains on all labels, and classifies every object.
    pub fn export(&mut self) -> Result<Export> {
        self.refresh()?;
        Export::new(self.snapshot(), self.credits())
    }

    /// Takes in what other authors and the page have done since the last call of any method that
    /// changes or computes something.
    pub fn refresh(&mut self) -> Result<()> {
        self.journal.refresh()
    }

    pub(crate) fn state(&self) -> &State {
        self.journal.state()
    }

    pub(crate) fn desk(&self) -> &Desk {
        &self.desk
    }

    pub(crate) fn pool(&self) -> &Arc<LoadedPool> {
        &self.pool
    }

    pub(crate) fn row(&self, object: ObjectId) -> Option<RowId> {
        *self.rows.get(object.0)?
    }

    pub(crate) fn matched_at(&self) -> EntryId {
        self.matched_at
    }

    /// Whether another process has found the pool changed since this one read it.
    pub(crate) fn is_pool_outdated(&self) -> bool {
        self.matched_at != self.state().pool_entry
    }

    /// A copy of the answers, to learn from while the project goes on changing.
    pub(crate) fn snapshot(&self) -> Snapshot {
        let state = self.state();
        // A person may have left an audit row open because it is hard, but hardly all of a batch's.
        let drawn = || state.offers().filter(|it| state.is_audit(it.0));
        let answered = drawn().filter(|it| state.answer(it.0).is_some());
        let begun: HashSet<_> = answered.map(|(_, offer)| offer.first).collect();
        let is_begun = |object| (state.offer(object)).is_some_and(|it| begun.contains(&it.first));
        let open = state.open().filter(|&object| state.is_audit(object));
        let (passed_over, untouched): (Vec<_>, Vec<_>) = open.partition(|&it| is_begun(it));
        let answered = state.answers().map(|(object, _)| object);
        let sample = state.audit.sample(answered, &passed_over, &untouched);

        // A correction keeps its object's place. Within one entry the order is random, since pools
        // and sheets are often sorted by class.
        let mut answers: Vec<_> = state
            .answers()
            .filter(|it| self.row(it.0).is_some())
            .collect();
        answers.sort_by_cached_key(|&(object, _)| {
            let first = state.all_answers(object).map(|answer| answer.entry).min();
            (first, state.audit.key(object))
        });
        let observe = |&(object, answer): &(ObjectId, GivenAnswer)| {
            Some(Observation {
                row: self.row(object)?,
                class: answer.judgement.class(),
                is_audit: state.is_audit(object),
                is_chosen: state.offer(object).is_none()
                    && state
                        .all_answers(object)
                        .all(|it| it.origin != Origin::Imported),
                weight: state.audit.weight(object, sample),
            })
        };
        let earlier = state.inheritance.iter().flat_map(|earlier| &earlier.labels);
        Snapshot {
            pool: Arc::clone(&self.pool),
            recipe: self.recipe.clone().unwrap_or_else(Recipe::auto),
            seed: state.settings.seed,
            classes: state.classes.clone(),
            tree: self.tree(),
            measures: state.measures.clone(),
            earlier: earlier.map(|&class| state.classes.heir(class)).collect(),
            unsure: OnceLock::new(),
            observations: answers.iter().filter_map(observe).collect(),
            objects: answers.iter().map(|&(object, _)| object).collect(),
            open: state.open().filter_map(|object| self.row(object)).collect(),
        }
    }

    /// For each answered row, who last decided its class or that class's name, and when.
    pub(crate) fn credits(&self) -> Vec<(RowId, Credit)> {
        let state = self.state();
        let credit = |(object, answer): (ObjectId, GivenAnswer)| {
            let edit = state.last_edit(object).filter(|_| answer.is_imported());
            let action = edit.unwrap_or(state.action(answer));
            let credit = Credit {
                author: action.author().unwrap_or(self.author()).into(),
                time: action.time,
                is_imported: answer.is_imported() && edit.is_none(),
            };
            Some((self.row(object)?, credit))
        };
        state.answers().filter_map(credit).collect()
    }
}
