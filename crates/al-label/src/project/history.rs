//! The actions that can be undone, and whose they are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::SystemTime;

use al_loop::ClassId;

use crate::store::{ClassEdit, Desk, EntryId, Judgement, ObjectId, Origin};

/// Every action ever taken. The project's labels and classes are what those that stand add up to,
/// in their first order, so undoing or redoing one never disturbs a later one.
#[derive(Debug, Default)]
pub(crate) struct History {
    actions: BTreeMap<EntryId, Action>,
    /// What each desk has undone since it last did something new, the latest last.
    undone: HashMap<Arc<Desk>, Vec<EntryId>>,
}

#[derive(Debug)]
pub(crate) struct Action {
    pub entry: EntryId,
    pub time: SystemTime,
    pub desk: Option<Arc<Desk>>,
    /// Words that follow "undid".
    pub description: String,
    pub answers: Vec<(ObjectId, Judgement, Origin)>,
    pub edit: Option<ClassEdit>,
    /// The classes that exist for as long as this stands.
    pub classes: Vec<ClassId>,
    pub stands: bool,
}

impl Action {
    pub fn author(&self) -> Option<&str> {
        Some(&self.desk.as_ref()?.author)
    }

    pub fn is_by(&self, desk: &Desk) -> bool {
        self.desk.as_deref() == Some(desk)
    }
}

impl History {
    pub fn get(&self, entry: EntryId) -> Option<&Action> {
        self.actions.get(&entry)
    }

    /// The action that `desk` would undo: its own latest. With none left, the command line reaches
    /// its author's tabs, which may be closed for good, and any desk reaches what has no author.
    pub fn to_undo(&self, desk: &Desk) -> Option<&Action> {
        let standing = || self.actions.values().rev().filter(|action| action.stands);
        let is_in_reach = |action: &&Action| match action.author() {
            Some(author) => desk.tab.is_none() && author == desk.author,
            None => true,
        };
        (standing().find(|action| action.is_by(desk))).or_else(|| standing().find(is_in_reach))
    }

    pub fn to_redo(&self, desk: &Desk) -> Option<&Action> {
        self.get(*self.undone.get(desk)?.last()?)
    }

    pub(super) fn add(&mut self, action: Action) {
        let is_import = (action.answers.first()).is_some_and(|it| it.2 == Origin::Imported);
        // An import happens by itself, and must not cost anyone their redo.
        if let Some(desk) = action.desk.as_ref().filter(|_| !is_import) {
            self.undone.remove(desk);
        }
        self.actions.insert(action.entry, action);
    }

    /// Undoes an action that stands, or redoes one that does not.
    pub(super) fn toggle(&mut self, entry: EntryId, desk: Option<Arc<Desk>>) {
        let action = self.actions.get_mut(&entry).expect("the entry was checked");
        action.stands = !action.stands;
        if let Some(undone) = desk.map(|desk| self.undone.entry(desk).or_default()) {
            match action.stands {
                true => undone.retain(|&other| other != entry),
                false => undone.push(entry),
            }
        }
    }
}
