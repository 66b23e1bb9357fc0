//! The answers that stand for each object.

use std::collections::{BTreeMap, HashMap};

use super::history::Action;
use crate::store::{EntryId, Judgement, ObjectId, Origin};

#[derive(Debug, Default)]
pub(super) struct Answers {
    /// By rising rank, and never empty. They stay while their object is out of the pool.
    standing: BTreeMap<ObjectId, Vec<GivenAnswer>>,
    /// What the pool said last, even if that import has been undone.
    imported: HashMap<ObjectId, Judgement>,
}

/// One answer. Its author and its time are those of its entry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GivenAnswer {
    pub judgement: Judgement,
    pub origin: Origin,
    pub entry: EntryId,
}

impl GivenAnswer {
    pub fn is_imported(&self) -> bool {
        self.origin == Origin::Imported
    }

    /// A person overrules the pool, and otherwise the later answer wins.
    fn rank(&self) -> (bool, EntryId) {
        (!self.is_imported(), self.entry)
    }
}

impl Answers {
    /// The object's answers, with the one that counts last.
    pub fn of(&self, object: ObjectId) -> &[GivenAnswer] {
        self.standing.get(&object).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &[GivenAnswer])> {
        (self.standing.iter()).map(|(&object, answers)| (object, answers.as_slice()))
    }

    pub fn last_imported(&self, object: ObjectId) -> Option<Judgement> {
        self.imported.get(&object).copied()
    }

    pub fn note_imports(&mut self, action: &Action) {
        let imports = action.answers.iter().filter(|it| it.2 == Origin::Imported);
        (self.imported).extend(imports.map(|&(object, judgement, _)| (object, judgement)));
    }

    /// Adds or removes the answers of `action`, according to whether it stands.
    pub fn follow(&mut self, action: &Action) {
        for &(object, judgement, origin) in &action.answers {
            let answers = self.standing.entry(object).or_default();
            if action.stands {
                answers.reserve_exact(1);
                answers.push(GivenAnswer {
                    judgement,
                    origin,
                    entry: action.entry,
                });
                answers.sort_by_key(GivenAnswer::rank);
            } else {
                answers.retain(|answer| answer.entry != action.entry);
            }
            if answers.is_empty() {
                self.standing.remove(&object);
            }
        }
    }
}
