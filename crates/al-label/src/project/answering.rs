//! What a person can change: answers and classes, and taking either back.

use std::collections::HashMap;
use std::path::Path;

use al_data::{ReadOptions, id_key, read_answers};
use al_loop::ClassId;
use serde::{Deserialize, Serialize};

use super::classes::{Namer, checked_name};
use super::event::{Answer, Event, ObjectId, Origin};
use super::{Project, State};
use crate::error::refuse;
use crate::{Error, Result};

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
    /// Objects that were asked for and still have no answer.
    pub n_open: usize,
}

/// An answer as the page gives it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Choice {
    Class(ClassId),
    Name(String),
    Skip,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ClassEdit {
    Add { name: String },
    Rename { class: ClassId, name: String },
    Merge { class: ClassId, into: ClassId },
}

impl Project {
    /// Records `(id, class)` pairs as one action: all of them, or on an error none.
    ///
    /// Any object may be answered, and a second answer replaces the first. A name that is new
    /// makes a class, and [`SKIP`](crate::SKIP) passes over the object.
    pub fn answer<'a>(
        &mut self,
        answers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Answered> {
        let mut answered = self.journal.commit(|state| by_name(state, answers))?;
        answered.n_open = self.state().open().count();
        Ok(answered)
    }

    /// Like [`answer`](Self::answer), from a table with the columns `id` and `label`. Rows with an
    /// empty label stay as they are.
    pub fn answer_file(&mut self, path: impl AsRef<Path>) -> Result<Answered> {
        let rows = read_answers(&path, &ReadOptions::default())?;
        let filled = rows
            .iter()
            .filter_map(|row| Some((&*row.id, row.label.as_deref()?)));
        self.answer(filled).map_err(|error| match error {
            Error::Refused(problem) => Error::Refused(format!(
                "{}: {problem}; nothing was changed",
                path.as_ref().display()
            )),
            other => other,
        })
    }

    /// Takes back the latest set of answers or change of classes that still stands, whoever made
    /// it, and says what that was.
    pub fn undo(&mut self) -> Result<String> {
        Ok(self.undo_entry(None)?.0)
    }

    /// Undoes only if the action is the `expected` one, and also gives the objects that it touched.
    pub(crate) fn undo_entry(&mut self, expected: Option<i64>) -> Result<(String, Vec<ObjectId>)> {
        self.journal.commit(|state| match state.last_action() {
            None => refuse!("there is nothing to undo"),
            Some(action) if expected.is_some_and(|entry| entry != action.entry) => {
                refuse!(
                    "the project was changed elsewhere just now; undo again to take back {}",
                    action.description
                )
            }
            Some(action) => Ok((
                Some(Event::Undone),
                (action.description.clone(), action.objects().collect()),
            )),
        })
    }

    /// Records the page's answers as one action, and gives each as it now stands. Repeating an
    /// answer confirms it.
    pub(crate) fn choose(&mut self, choices: &[(ObjectId, Choice)]) -> Result<Vec<Answer>> {
        self.journal.commit(|state| {
            let mut namer = Namer::new(&state.classes);
            let mut answers = Vec::new();
            for (object, choice) in choices {
                if !state.is_present(*object) {
                    refuse!("that object is no longer in the pool");
                }
                let answer = match choice {
                    Choice::Class(class) => state
                        .classes
                        .require(*class)
                        .map(|_| Answer::Class(*class))?,
                    Choice::Name(name) => namer.answer(name)?,
                    Choice::Skip => Answer::Skip,
                };
                answers.push(answer);
            }
            let objects = choices.iter().map(|&(object, _)| object);
            Ok((
                by_person(namer, objects.zip(answers.clone()).collect()),
                answers,
            ))
        })
    }

    pub(crate) fn edit_class(&mut self, edit: ClassEdit) -> Result<()> {
        self.journal.commit(|state| {
            let classes = &state.classes;
            let check_free = |name: &str, owner| match classes.find(name) {
                Some(other) if Some(other) != owner => {
                    refuse!(
                        "there is a class called {} already",
                        state.class_name(other)
                    )
                }
                _ => checked_name(name),
            };
            let event = match edit {
                ClassEdit::Add { name } => {
                    let mut namer = Namer::new(classes);
                    namer.add(&check_free(&name, None)?)?;
                    Event::Answered {
                        origin: Origin::Person,
                        new_classes: namer.new_classes,
                        answers: Vec::new(),
                    }
                }
                ClassEdit::Rename { class, name } => {
                    classes.require(class)?;
                    let name = check_free(&name, Some(class))?;
                    Event::Renamed { class, name }
                }
                ClassEdit::Merge { class, into } => {
                    if classes.require(class)? == classes.require(into)? {
                        refuse!("a class cannot be merged into itself");
                    }
                    Event::Merged { class, into }
                }
            };
            Ok((Some(event), ()))
        })
    }

    /// Gives a class another name or, if a class has that name already, merges it into that one.
    /// The old name goes on meaning the class, in the pool and in answers.
    pub fn rename_class(&mut self, name: &str, new_name: &str) -> Result<()> {
        self.refresh()?;
        let classes = &self.state().classes;
        let Some(class) = classes.find(name) else {
            refuse!("there is no class called {name:?}; `al status` lists them");
        };
        self.edit_class(match classes.find(new_name) {
            Some(into) if into != class => ClassEdit::Merge { class, into },
            _ => ClassEdit::Rename {
                class,
                name: new_name.into(),
            },
        })
    }
}

/// The event that records `(id, class)` pairs, if they hold any news, and what it changes.
fn by_name<'a>(
    state: &State,
    answers: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<(Option<Event>, Answered)> {
    let answers = Vec::from_iter(answers);
    let mut by_id: HashMap<_, _> = answers
        .iter()
        .map(|&(id, _)| (id_key(id), Vec::new()))
        .collect();
    for (number, object) in state.objects().filter(|(_, object)| object.is_present) {
        if let Some(found) = by_id.get_mut(&*id_key(&object.id)) {
            found.push((number, &*object.id));
        }
    }
    let mut namer = Namer::new(&state.classes);
    let (mut seen, mut changes, mut answered) = (HashMap::new(), Vec::new(), Answered::default());
    for (id, name) in answers {
        // A pool may have one id with its accents stored in two ways, and then the exact one wins.
        let alike = by_id[&id_key(id)].iter();
        let Some(&(object, id)) = alike.max_by_key(|&&(_, other)| other == id) else {
            refuse!("the pool has no object with the id {id:?}");
        };
        if state.reused_ids.contains(id) && state.audit.is_waiting(object) {
            refuse!(
                "the id {id:?} stood for another object when it was asked for; get a new sheet from `al next`"
            );
        }
        let with_id = |cause| Error::Refused(format!("id {id:?}: {cause}"));
        let answer = namer.answer(name).map_err(with_id)?;
        match seen.insert(object, (answer, name)) {
            None => {}
            Some((earlier, _)) if earlier == answer => continue,
            Some((_, other)) => refuse!("the id {id:?} is given both {other:?} and {name:?}"),
        }
        match state.given(object) {
            // A sheet that is sent again is no action, and leaves undo something real.
            Some(given) if given.answer == answer => {
                answered.n_unchanged += 1;
                continue;
            }
            Some(_) => answered.n_corrected += 1,
            None => answered.n_new += 1,
        }
        changes.push((object, answer));
    }
    answered.new_classes.clone_from(&namer.new_classes);
    Ok((by_person(namer, changes), answered))
}

fn by_person(namer: Namer, answers: Vec<(ObjectId, Answer)>) -> Option<Event> {
    (!answers.is_empty()).then_some(Event::Answered {
        origin: Origin::Person,
        new_classes: namer.new_classes,
        answers,
    })
}
