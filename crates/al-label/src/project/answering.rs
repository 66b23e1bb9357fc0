//! Recording answers, from a sheet or from the page.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use al_data::{ReadOptions, is_minus_one_mark, read_answers};
use al_loop::ClassId;
use serde::{Deserialize, Serialize};

use super::classes::{FormerNames, Namer, SKIP};
use super::sheet::find_objects;
use super::{GivenAnswer, Project, State};
use crate::Result;
use crate::error::refuse;
use crate::store::{Desk, EntryId, Event, Judgement, ObjectId, Origin};

/// What a set of answers changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Answered {
    /// Objects that had no answer.
    pub n_new: usize,
    /// Objects whose answer was replaced.
    pub n_corrected: usize,
    /// Objects that had this answer already.
    pub n_unchanged: usize,
    /// The classes that came into being.
    pub new_classes: Vec<String>,
    /// Objects that this author asked for and that still have no answer.
    pub n_open: usize,
    /// The replaced answers that the author may not have known of.
    pub conflicts: Vec<Conflict>,
}

/// Two answers for one object that were given apart, and differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The object.
    pub id: String,
    /// Who answered first.
    pub author: String,
    /// What they said.
    pub theirs: String,
    /// What was said second.
    pub yours: String,
}

/// What came of accepting many objects at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Validated {
    /// Objects that now have the class.
    pub n_accepted: usize,
    /// Objects that have been drawn for the audit meanwhile. They are left open, since an audit
    /// answer must not be swayed by a suggestion.
    pub n_drawn: usize,
    /// Objects that have been given another answer meanwhile, which stays.
    pub conflicts: Vec<Conflict>,
}

/// An answer as the page gives it.
#[derive(Debug, Deserialize)]
pub(crate) struct Choice {
    pub object: ObjectId,
    pub label: Chosen,
    /// The entry of the answer that the page was showing for the object.
    pub seen: Option<EntryId>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chosen {
    Class(ClassId),
    Name(String),
    Skip,
}

impl Project {
    /// Records `(id, class)` pairs as one action: all of them, or on an error none.
    ///
    /// Any object may be answered, and a second answer replaces the first. A name that is new
    /// makes a class, and [`SKIP`] passes over the object.
    pub fn answer<'a>(
        &mut self,
        answers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Answered> {
        let desk = &self.desk;
        let mut answered = (self.journal).commit(desk, |state| by_name(state, desk, answers))?;
        answered.n_open = self.state().open().count() - self.n_out_with_others();
        Ok(answered)
    }

    /// Like [`answer`](Self::answer), from a table with the columns `id` and `label`. Rows with an
    /// empty label stay as they are.
    pub fn answer_file(&mut self, path: impl AsRef<Path>) -> Result<Answered> {
        self.answer_file_with(path, &ReadOptions::default())
    }

    /// Like [`answer_file`](Self::answer_file), for a table that needs `options` to be read.
    pub fn answer_file_with(
        &mut self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Answered> {
        let of_pool = &self.pool.data.reading.options.unlabelled;
        let options = ReadOptions {
            unlabelled: options.unlabelled.clone().or(of_pool.clone()),
            ..options.clone()
        };
        let rows = read_answers(&path, &options)?;
        self.refresh()?;
        let labels = rows.iter().filter_map(|row| row.label.as_deref());
        let names: HashSet<_> = self.classes().chain(labels).collect();
        let is_mark = |label: &&str| {
            options.unlabelled.is_none()
                && self.state().classes.find(label).is_none()
                && is_minus_one_mark(label, names.iter().copied().filter(|&it| it != SKIP))
        };
        let marks: Vec<_> = (names.iter().copied().filter(is_mark).map(String::from)).collect();
        let filled = rows.iter().filter_map(|row| {
            let label = row.label.as_ref().filter(|label| !marks.contains(label))?;
            Some((&*row.id, &**label))
        });
        let place = format!("nothing was taken from {}", path.as_ref().display());
        self.answer(filled).map_err(|error| error.at(place))
    }

    /// Accepts `(id, class)` pairs, as [`browse`](Self::browse) gave them, as one action. They teach
    /// the model like any label, but replace no answer and never join the audit sample.
    pub fn validate<'a>(
        &mut self,
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Validated> {
        self.refresh()?;
        let state = self.state();
        let judge = |(id, name)| Ok((id, Judgement::Class(self.class_called(name)?)));
        let rows: Vec<_> = pairs.into_iter().map(judge).collect::<Result<_>>()?;
        let objects = find_objects(state, &self.desk, &rows)?;
        let classes = rows.iter().filter_map(|(_, judgement)| judgement.class());
        let pairs = Vec::from_iter(objects.into_iter().zip(classes));
        self.validate_at(&self.desk.clone(), &pairs)
    }

    pub(crate) fn validate_at(
        &mut self,
        desk: &Desk,
        pairs: &[(ObjectId, ClassId)],
    ) -> Result<Validated> {
        self.journal.commit(desk, |state| {
            let (mut answers, mut outcome) = (HashMap::new(), Validated::default());
            for &(object, class) in pairs {
                require_present(state, object)?;
                let (name, judgement) = (state.classes.require(class)?, Judgement::Class(class));
                match state.answer(object) {
                    Some(earlier) if earlier.judgement == judgement => {}
                    Some(earlier) => {
                        (outcome.conflicts).push(conflict(state, object, earlier, name))
                    }
                    None if state.is_audit(object) => outcome.n_drawn += 1,
                    None => _ = answers.insert(object, (judgement, Origin::Bulk)),
                }
            }
            outcome.n_accepted = answers.len();
            let namer = Namer::new(&state.classes, FormerNames::AreFree);
            Ok((answered(namer, answers), outcome))
        })
    }

    /// Records the page's answers as one action. Repeating an answer confirms it. One that would
    /// replace another which the page had not shown is held back, and given as a conflict.
    pub(crate) fn choose(&mut self, desk: &Desk, choices: &[Choice]) -> Result<Vec<Conflict>> {
        self.journal.commit(desk, |state| {
            let mut namer = Namer::new(&state.classes, FormerNames::AreFree);
            let (mut answers, mut conflicts) = (HashMap::new(), Vec::new());
            for Choice {
                object,
                label,
                seen,
            } in choices
            {
                require_present(state, *object)?;
                let judgement = match label {
                    Chosen::Class(class) => {
                        (state.classes.require(*class)).map(|_| Judgement::Class(*class))?
                    }
                    Chosen::Name(name) => namer.judgement(name)?,
                    Chosen::Skip => Judgement::Skip,
                };
                let earlier = state.answer(*object);
                let is_known =
                    |it: &GivenAnswer| Some(it.entry) == *seen || state.action(*it).is_by(desk);
                match earlier.filter(|it| !is_known(it)) {
                    Some(unseen) if unseen.judgement != judgement => {
                        conflicts.push(conflict(state, *object, unseen, namer.word(judgement)));
                    }
                    unseen => {
                        let is_review = earlier.is_some() && unseen.is_none();
                        answers.insert(*object, (judgement, origin(state, *object, is_review)));
                    }
                }
            }
            Ok((answered(namer, answers), conflicts))
        })
    }
}

/// The event that records `(id, class)` pairs, if they hold any news, and what it changes.
fn by_name<'a>(
    state: &State,
    desk: &Desk,
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<(Option<Event>, Answered)> {
    let mut namer = Namer::new(&state.classes, FormerNames::Count);
    let judge = |(id, name)| match namer.judgement(name) {
        Ok(judgement) => Ok((id, judgement)),
        Err(error) => Err(error.at(format_args!("id {id:?}"))),
    };
    let rows: Vec<_> = pairs.into_iter().map(judge).collect::<Result<_>>()?;
    let objects = find_objects(state, desk, &rows)?;

    let (mut seen, mut answers, mut outcome) =
        (HashMap::new(), HashMap::new(), Answered::default());
    for (object, (id, judgement)) in objects.into_iter().zip(rows) {
        match seen.insert(object, judgement) {
            None => {}
            Some(other) if other == judgement => continue,
            Some(other) => {
                let [first, second] = [other, judgement].map(|it| namer.word(it));
                refuse!("the id {id:?} is given both {first:?} and {second:?}");
            }
        }
        let mut is_review = state.doubted.contains_key(&object);
        match state.answer(object) {
            None => outcome.n_new += 1,
            Some(earlier) if earlier.judgement == judgement => {
                outcome.n_unchanged += 1;
                // A sheet that is sent again is no action, and leaves undo something real.
                if !is_review {
                    continue;
                }
            }
            Some(earlier) => {
                outcome.n_corrected += 1;
                let action = state.action(earlier);
                let is_another_authors = action.author().is_some_and(|it| it != desk.author);
                let came_meanwhile = state.is_with(object, desk) && !action.is_by(desk);
                is_review |= earlier.is_imported() || !(is_another_authors || came_meanwhile);
                if !is_review {
                    let yours = namer.word(judgement);
                    (outcome.conflicts).push(conflict(state, object, earlier, yours));
                }
            }
        }
        answers.insert(object, (judgement, origin(state, object, is_review)));
    }
    outcome.new_classes = Vec::from_iter(namer.new_classes.iter().map(|it| it.name.clone()));
    Ok((answered(namer, answers), outcome))
}

fn require_present(state: &State, object: ObjectId) -> Result<()> {
    if !state.is_present(object) {
        refuse!("that object is no longer in the pool");
    }
    Ok(())
}

fn origin(state: &State, object: ObjectId, is_review: bool) -> Origin {
    match state.offer(object) {
        _ if is_review => Origin::Review,
        Some(_) if state.is_audit(object) => Origin::Audit,
        Some(_) => Origin::Asked,
        None => Origin::Search,
    }
}

fn conflict(state: &State, object: ObjectId, earlier: GivenAnswer, yours: &str) -> Conflict {
    Conflict {
        id: state.id(object).into(),
        author: state.author_of(earlier).into(),
        theirs: state.classes.word(earlier.judgement).into(),
        yours: yours.into(),
    }
}

fn answered(namer: Namer, answers: HashMap<ObjectId, (Judgement, Origin)>) -> Option<Event> {
    let flat = |(object, (judgement, origin))| (object, judgement, origin);
    let mut answers: Vec<_> = answers.into_iter().map(flat).collect();
    answers.sort_by_key(|&(object, ..)| object);
    (!answers.is_empty()).then_some(Event::Answered {
        new_classes: namer.new_classes,
        answers,
    })
}
