//! Changing the classes, and undoing and redoing.

use super::classes::{FormerNames, Namer, checked_name};
use super::history::Action;
use super::{Project, State};
use crate::error::refuse;
use crate::store::{ClassEdit, Desk, EntryId, Event, ObjectId};
use crate::taxonomy::Tree;
use crate::{Remedy, Result};
use al_loop::ClassId;

/// An action that was undone or redone.
pub(crate) struct Toggled {
    /// Words that follow "undid" or "redid".
    pub description: String,
    pub objects: Vec<ObjectId>,
}

impl Project {
    /// The names of the classes, oldest first.
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.state().classes.iter().map(|(_, name)| name)
    }

    /// Adds a class that has no labels yet.
    pub fn add_class(&mut self, name: &str) -> Result<()> {
        self.add_class_at(&self.desk.clone(), name)
    }

    /// Gives a class another name or, if a class has that name already, merges it into that one.
    /// The old name goes on meaning the class, in the pool and in sheets.
    pub fn rename_class(&mut self, name: &str, new_name: &str) -> Result<()> {
        self.refresh()?;
        let classes = &self.state().classes;
        let Some(class) = classes.find(name) else {
            refuse!(Remedy::ListClasses => "there is no class called {name:?}");
        };
        let edit = match classes.find(new_name) {
            Some(into) if into != class => ClassEdit::Merge { class, into },
            _ => ClassEdit::Rename {
                class,
                name: new_name.into(),
            },
        };
        self.edit_class(&self.desk.clone(), edit)
    }

    /// Takes back this author's latest set of answers, import or change of classes that still
    /// stands, and says what that was. What others have done since stays.
    pub fn undo(&mut self) -> Result<String> {
        Ok(self.undo_at(&self.desk.clone())?.description)
    }

    /// Brings back what this author undid last, unless they have done something new since.
    pub fn redo(&mut self) -> Result<String> {
        Ok(self.redo_at(&self.desk.clone())?.description)
    }

    pub(crate) fn add_class_at(&mut self, desk: &Desk, name: &str) -> Result<()> {
        self.journal.commit(desk, |state| {
            let mut namer = Namer::new(&state.classes, FormerNames::AreFree);
            namer.add(&free_name(state, name, None)?)?;
            let event = Event::Answered {
                new_classes: namer.new_classes,
                answers: Vec::new(),
            };
            Ok((Some(event), ()))
        })
    }

    pub(crate) fn edit_class(&mut self, desk: &Desk, mut edit: ClassEdit) -> Result<()> {
        self.journal.commit(desk, |state| {
            check_live(state, &edit)?;
            match &mut edit {
                ClassEdit::Rename { class, name } => *name = free_name(state, name, Some(*class))?,
                &mut ClassEdit::Move {
                    class,
                    parent: Some(parent),
                } if Tree::new(&state.classes, self.pool.lineages()).is_within(parent, class) => {
                    let name = state.classes.last_name(class);
                    refuse!("{name} cannot go under itself, or under a class that is part of it");
                }
                _ => {}
            }
            Ok((Some(Event::Edited(edit)), ()))
        })
    }

    pub(crate) fn undo_at(&mut self, desk: &Desk) -> Result<Toggled> {
        self.journal.commit(desk, |state| {
            let Some(action) = state.history.to_undo(desk) else {
                refuse!("there is nothing to undo for {}", desk.author);
            };
            toggle(state, action, Event::Undone)
        })
    }

    pub(crate) fn redo_at(&mut self, desk: &Desk) -> Result<Toggled> {
        self.journal.commit(desk, |state| {
            let Some(action) = state.history.to_redo(desk).filter(|it| !it.stands) else {
                refuse!("there is nothing to redo for {}", desk.author);
            };
            (action.edit.iter()).try_for_each(|edit| check_live(state, edit))?;
            toggle(state, action, Event::Redone)
        })
    }
}

fn toggle(
    state: &State,
    action: &Action,
    event: fn(EntryId) -> Event,
) -> Result<(Option<Event>, Toggled)> {
    let mut classes = state.classes.clone();
    classes.follow(action, !action.stands);
    let description = action.description.clone();
    let earlier = state.classes.namesakes();
    if let Some(name) = classes
        .namesakes()
        .into_iter()
        .find(|it| !earlier.contains(it))
    {
        refuse!("that would make two classes called {name}; rename the one that has this name now");
    }
    let objects = action.answers.iter().map(|answer| answer.0).collect();
    let toggled = Toggled {
        description,
        objects,
    };
    Ok((Some(event(action.entry)), toggled))
}

fn check_live(state: &State, edit: &ClassEdit) -> Result<()> {
    match *edit {
        ClassEdit::Rename { class, .. } => state.classes.require(class).map(drop),
        ClassEdit::Merge { class, into } if class == into => {
            refuse!("a class cannot be merged into itself")
        }
        ClassEdit::Merge { class, into } => (state
            .classes
            .require(class)
            .and(state.classes.require(into)))
        .map(drop),
        ClassEdit::Move { class, parent } => (parent.into_iter().chain([class]))
            .try_for_each(|class| state.classes.require(class).map(drop)),
        ClassEdit::List(_) => Ok(()),
    }
}

/// `name` as a class may have it, if no class but its `owner` does.
fn free_name(state: &State, name: &str, owner: Option<ClassId>) -> Result<String> {
    match state.classes.find(name) {
        Some(other) if Some(other) != owner => {
            let name = state.classes.last_name(other);
            refuse!("there is a class called {name} already")
        }
        _ => checked_name(name),
    }
}
