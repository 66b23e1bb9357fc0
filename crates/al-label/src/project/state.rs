//! What the log adds up to.

use std::collections::{BTreeMap, HashSet};

use al_data::counted;
use al_loop::ClassId;

use super::audit::Audit;
use super::classes::Classes;
use super::event::{Answer, Event, ObjectId, Origin, PoolChange, Settings};
use crate::pool::Location;

#[derive(Debug)]
pub(crate) struct State {
    pub settings: Settings,
    pub location: Location,
    /// Entries applied so far.
    pub n_entries: i64,
    /// The latest entry that changed the objects.
    pub pool_entry: i64,
    /// The latest entry that changed the objects, the answers or the classes.
    pub labels_entry: i64,
    pub objects: Vec<Object>,
    pub classes: Classes,
    pub(super) audit: Audit,
    /// Answers stay here while their object is out of the pool.
    answers: BTreeMap<ObjectId, Given>,
    /// Everything ever offered, in order.
    offered: Vec<ObjectId>,
    /// Ids that were out for labelling when they came to name another object.
    pub(super) reused_ids: HashSet<String>,
    actions: Vec<Action>,
}

#[derive(Debug)]
pub(crate) struct Object {
    pub id: String,
    pub fingerprint: u64,
    pub is_present: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Given {
    pub answer: Answer,
    pub origin: Origin,
    /// The entry that first answered the object. A correction keeps it.
    pub entry: i64,
    /// Whether a person has since corrected or confirmed it.
    pub is_reviewed: bool,
}

/// Something that a person did, with all that it takes to undo it.
#[derive(Debug)]
pub(crate) struct Action {
    pub entry: i64,
    pub description: String,
    classes: Option<Classes>,
    answers: Vec<(ObjectId, Option<Given>)>,
    withdrawn: Vec<ObjectId>,
}

impl Action {
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.answers.iter().map(|&(object, _)| object)
    }
}

impl State {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            audit: Audit::new(settings.seed),
            settings,
            location: Location::default(),
            n_entries: 1,
            pool_entry: 0,
            labels_entry: 0,
            objects: Vec::new(),
            classes: Classes::default(),
            answers: BTreeMap::new(),
            offered: Vec::new(),
            reused_ids: HashSet::new(),
            actions: Vec::new(),
        }
    }

    /// Every object that was ever in the pool, with its number.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..).map(ObjectId).zip(&self.objects)
    }

    pub fn given(&self, object: ObjectId) -> Option<Given> {
        self.answers.get(&object).copied()
    }

    /// The answers for objects that are in the pool.
    pub fn answers(&self) -> impl Iterator<Item = (ObjectId, Given)> {
        let answers = self.answers.iter().map(|(&object, &given)| (object, given));
        answers.filter(|&(object, _)| self.is_present(object))
    }

    /// The objects that were offered and still wait for an answer, oldest first.
    pub fn open(&self) -> impl Iterator<Item = ObjectId> {
        let offered = self.offered.iter().copied();
        offered.filter(|object| !self.answers.contains_key(object) && self.is_present(*object))
    }

    /// How many objects were ever offered, and how many of those were drawn for the audit.
    pub(super) fn n_offered(&self) -> (usize, usize) {
        let drawn = self.offered.iter().filter(|&&object| self.is_audit(object));
        (self.offered.len(), drawn.count())
    }

    pub fn is_present(&self, object: ObjectId) -> bool {
        (self.objects.get(object.0)).is_some_and(|object| object.is_present)
    }

    pub fn is_audit(&self, object: ObjectId) -> bool {
        self.audit.is_drawn(object)
    }

    /// What [`Event::Undone`] would take back.
    pub fn last_action(&self) -> Option<&Action> {
        self.actions.last()
    }

    /// Takes in the next entry, unless it contradicts those before it.
    pub(super) fn apply(&mut self, event: Event) -> Result<(), &'static str> {
        if !self.allows(&event) {
            return Err("it refers to something that does not exist");
        }
        self.n_entries += 1;
        if !matches!(event, Event::Located(_) | Event::Offered { .. }) {
            self.labels_entry = self.n_entries;
        }
        match event {
            Event::Created(_) => unreachable!("`allows` refuses a second beginning"),
            Event::Located(location) => self.location = location,
            Event::PoolChanged(change) => self.change_pool(change),
            Event::Offered { audit, picked } => self.offer(audit, picked),
            Event::Answered {
                origin,
                new_classes,
                answers,
            } => self.answer(origin, new_classes, answers),
            Event::Renamed { class, name } => {
                let description = format!("renaming {} to {name}", self.class_name(class));
                self.begin(description, true);
                self.classes.rename(class, name);
            }
            Event::Merged { class, into } => self.merge(class, into),
            Event::Undone => self.undo(),
        }
        Ok(())
    }

    pub(super) fn allows(&self, event: &Event) -> bool {
        let is_object = |object: &ObjectId| object.0 < self.objects.len();
        let is_class = |class: &ClassId| self.classes.name(*class).is_some();
        match event {
            Event::Created(_) => false,
            Event::Located(_) => true,
            Event::PoolChanged(PoolChange { gone, found, .. }) => {
                gone.iter().all(is_object) && found.iter().all(|(object, _)| is_object(object))
            }
            Event::Offered { audit, picked } => {
                let mut seen = HashSet::new();
                (audit.iter().chain(picked)).all(|object| {
                    is_object(object) && self.audit.is_waiting(*object) && seen.insert(object)
                })
            }
            Event::Answered {
                new_classes,
                answers,
                ..
            } => {
                let new = self.classes.n_numbers()..self.classes.n_numbers() + new_classes.len();
                let is_class = |class| is_class(&class) || new.contains(&class.0);
                (answers.iter()).all(|(object, answer)| {
                    is_object(object) && answer.class().is_none_or(is_class)
                })
            }
            Event::Renamed { class, .. } => is_class(class),
            Event::Merged { class, into } => is_class(class) && is_class(into) && class != into,
            Event::Undone => !self.actions.is_empty(),
        }
    }

    fn change_pool(&mut self, change: PoolChange) {
        self.pool_entry = self.n_entries;
        let renamed = change.found.iter().map(|&(object, _)| object);
        let displaced: HashSet<_> = renamed.chain(change.gone.iter().copied()).collect();
        let open = self.open().filter(|object| displaced.contains(object));
        let ids: Vec<_> = open
            .map(|object| self.objects[object.0].id.clone())
            .collect();
        self.reused_ids.extend(ids);

        for object in change.gone {
            self.objects[object.0].is_present = false;
            self.audit.set_present(object, false);
        }
        for (object, id) in change.found {
            if self.objects[object.0].id == id {
                self.reused_ids.remove(&id);
            }
            self.objects[object.0].id = id;
            self.objects[object.0].is_present = true;
            self.audit.set_present(object, true);
        }
        self.audit.add(change.added.len());
        let added = change.added.into_iter().map(|(id, fingerprint)| Object {
            id,
            fingerprint,
            is_present: true,
        });
        self.objects.extend(added);
    }

    fn offer(&mut self, audit: Vec<ObjectId>, picked: Vec<ObjectId>) {
        for &object in &audit {
            self.audit.draw(object);
        }
        for &object in &picked {
            self.audit.withdraw(object);
        }
        self.offered.extend(audit.into_iter().chain(picked));
    }

    fn answer(
        &mut self,
        origin: Origin,
        new_classes: Vec<String>,
        answers: Vec<(ObjectId, Answer)>,
    ) {
        let description = match (&answers[..], &new_classes[..]) {
            ([], names) => format!("adding the class {}", names.join(", ")),
            _ => counted(answers.len(), "answer"),
        };
        self.begin(description, !new_classes.is_empty());
        for name in new_classes {
            self.classes.add(name);
        }
        for (object, answer) in answers {
            let entry = self.given(object).map_or(self.n_entries, |old| old.entry);
            let given = Given {
                answer,
                origin,
                entry,
                is_reviewed: origin == Origin::Person && self.given(object).is_some(),
            };
            self.set(object, given);
        }
        // The pool's labels would only be read in again, and may use classes that earlier actions
        // brought, so undoing stops here.
        if origin == Origin::Pool {
            self.actions.clear();
        }
    }

    fn merge(&mut self, class: ClassId, into: ClassId) {
        let (name, other) = (self.class_name(class), self.class_name(into));
        self.begin(format!("merging {name} into {other}"), true);
        self.classes.merge(class, into);
        let members = self.answers.iter().map(|(&object, &given)| (object, given));
        let members = members.filter(|(_, given)| given.answer == Answer::Class(class));
        for (object, given) in members.collect::<Vec<_>>() {
            let answer = Answer::Class(into);
            self.set(object, Given { answer, ..given });
        }
    }

    fn begin(&mut self, description: String, changes_classes: bool) {
        self.actions.push(Action {
            entry: self.n_entries,
            description,
            classes: changes_classes.then(|| self.classes.clone()),
            answers: Vec::new(),
            withdrawn: Vec::new(),
        });
    }

    fn set(&mut self, object: ObjectId, given: Given) {
        let action = self.actions.last_mut().expect("`begin` comes first");
        action
            .answers
            .push((object, self.answers.insert(object, given)));
        if self.audit.is_waiting(object) {
            self.audit.withdraw(object);
            action.withdrawn.push(object);
        }
    }

    fn undo(&mut self) {
        let action = self.actions.pop().expect("`allows` saw an action");
        if let Some(classes) = action.classes {
            self.classes.restore(classes);
        }
        for (object, earlier) in action.answers.into_iter().rev() {
            match earlier {
                Some(given) => self.answers.insert(object, given),
                None => self.answers.remove(&object),
            };
        }
        for object in action.withdrawn {
            self.audit.restore(object, self.is_present(object));
        }
    }

    /// The name of a class that an answer or a checked event refers to.
    pub fn class_name(&self, class: ClassId) -> &str {
        self.classes.name(class).expect("answers name live classes")
    }
}
