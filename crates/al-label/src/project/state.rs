//! What the log adds up to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use al_data::counted;
use al_loop::ClassId;

use super::answers::{Answers, GivenAnswer};
use super::audit::Audit;
use super::classes::Classes;
use super::history::{Action, History};
use crate::pool::Location;
use crate::store::{
    ClassEdit, Desk, EntryId, Event, Inheritance, Judgement, Layout, Measures, NewClass, Object,
    ObjectId, Origin, Settings,
};

#[derive(Debug)]
pub(crate) struct State {
    pub settings: Settings,
    pub location: Location,
    pub last_entry: EntryId,
    /// The latest entry that changed the objects, or how they are read.
    pub pool_entry: EntryId,
    /// The latest entry that changed those, the answers, the classes or the measures.
    pub labels_entry: EntryId,
    pub classes: Classes,
    pub history: History,
    pub measures: Measures,
    pub inheritance: Option<Arc<Inheritance>>,
    pub(super) layout: Layout,
    pub(super) audit: Audit,
    /// The objects that an id has named before, and the entry that ended this.
    pub(super) former_ids: HashMap<String, Vec<(ObjectId, EntryId)>>,
    /// The objects that are out for a second look, and the entry that sent them.
    pub(super) doubted: HashMap<ObjectId, EntryId>,
    /// The latest page or search of each desk.
    pub(super) shown: HashMap<Arc<Desk>, Shown>,
    objects: Vec<Object>,
    answers: Answers,
    /// Everything ever offered, in order.
    offered: Vec<ObjectId>,
    offers: HashMap<ObjectId, Offer>,
    last_seen: HashMap<Arc<Desk>, SystemTime>,
}

/// Who was asked about an object.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub desk: Option<Arc<Desk>>,
    /// The entries that offered it first and last.
    pub first: EntryId,
    pub last: EntryId,
}

/// The objects that a desk has asked to see, and when.
#[derive(Debug)]
pub(super) struct Shown {
    pub objects: HashSet<ObjectId>,
    pub entry: EntryId,
    pub time: SystemTime,
}

impl State {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            audit: Audit::new(settings.seed),
            settings,
            location: Location::default(),
            last_entry: EntryId(0),
            pool_entry: EntryId(0),
            labels_entry: EntryId(0),
            classes: Classes::default(),
            history: History::default(),
            measures: Measures::default(),
            inheritance: None,
            layout: Layout::default(),
            former_ids: HashMap::new(),
            doubted: HashMap::new(),
            shown: HashMap::new(),
            objects: Vec::new(),
            answers: Answers::default(),
            offered: Vec::new(),
            offers: HashMap::new(),
            last_seen: HashMap::new(),
        }
    }

    /// Every object that was ever in the pool, with its number.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = (ObjectId, &Object)> {
        (self.objects.iter().enumerate()).map(|(number, object)| (ObjectId(number), object))
    }

    pub fn object(&self, object: ObjectId) -> Option<&Object> {
        self.objects.get(object.0)
    }

    /// The id of an object that the project has.
    pub fn id(&self, object: ObjectId) -> &str {
        &self.objects[object.0].id
    }

    pub fn is_present(&self, object: ObjectId) -> bool {
        self.object(object).is_some_and(|object| object.is_present)
    }

    pub fn is_audit(&self, object: ObjectId) -> bool {
        self.audit.is_drawn(object)
    }

    /// The answer that counts, with merges of classes applied.
    pub fn answer(&self, object: ObjectId) -> Option<GivenAnswer> {
        self.all_answers(object).next_back()
    }

    /// Every answer that stands for `object`, with the one that counts last.
    pub fn all_answers(&self, object: ObjectId) -> impl DoubleEndedIterator<Item = GivenAnswer> {
        self.answers.of(object).iter().map(|it| self.merged(it))
    }

    /// The answer that counts for each answered object in the pool.
    pub fn answers(&self) -> impl Iterator<Item = (ObjectId, GivenAnswer)> {
        let present = self.answers.iter().filter(|it| self.is_present(it.0));
        present.filter_map(|(object, answers)| Some((object, self.merged(answers.last()?))))
    }

    fn merged(&self, answer: &GivenAnswer) -> GivenAnswer {
        let judgement = self.classes.resolve_judgement(answer.judgement);
        GivenAnswer {
            judgement,
            ..*answer
        }
    }

    /// The action that gave `answer`.
    pub fn action(&self, answer: GivenAnswer) -> &Action {
        (self.history.get(answer.entry)).expect("every answer is part of an action")
    }

    /// Who gave `answer`, in words for a person.
    pub fn author_of(&self, answer: GivenAnswer) -> &str {
        match answer.is_imported() {
            true => "the pool",
            false => self.action(answer).author().unwrap_or("someone"),
        }
    }

    /// The latest renaming or merge that has changed what `object`'s label is called.
    pub(super) fn last_edit(&self, object: ObjectId) -> Option<&Action> {
        let class = self.answers.of(object).last()?.judgement.class()?;
        self.history.get(self.classes.last_edit(class)?)
    }

    pub(super) fn last_imported(&self, object: ObjectId) -> Option<Judgement> {
        self.answers.last_imported(object)
    }

    /// Every object that was ever offered, oldest first.
    pub(super) fn offers(&self) -> impl Iterator<Item = (ObjectId, &Offer)> {
        (self.offered.iter()).map(|object| (*object, &self.offers[object]))
    }

    pub(super) fn offer(&self, object: ObjectId) -> Option<&Offer> {
        self.offers.get(&object)
    }

    /// The objects that were offered and still wait for an answer, oldest first.
    pub fn open(&self) -> impl Iterator<Item = ObjectId> {
        let offered = self.offered.iter().copied();
        offered.filter(|&object| self.answers.of(object).is_empty() && self.is_present(object))
    }

    pub(super) fn is_with(&self, object: ObjectId, desk: &Desk) -> bool {
        (self.offer(object)).is_some_and(|offer| offer.desk.as_deref() == Some(desk))
    }

    /// When `desk` last wrote an entry.
    pub(super) fn last_seen(&self, desk: &Desk) -> Option<SystemTime> {
        self.last_seen.get(desk).copied()
    }

    /// Takes in rows of the table of objects, by rising number, ahead of the entries that wrote them.
    pub(super) fn update_objects(
        &mut self,
        rows: Vec<(ObjectId, Object)>,
    ) -> Result<(), &'static str> {
        for (number, object) in rows {
            if number.0 < self.audit.n_objects() {
                self.audit.set_present(number, object.is_present);
            }
            match self.objects.len() {
                n if number.0 < n => self.objects[number.0] = object,
                n if number.0 == n => self.objects.push(object),
                _ => return Err("an object is missing from its table"),
            }
        }
        Ok(())
    }

    pub(super) fn check_objects(&self) -> Result<(), &'static str> {
        match self.objects.len() == self.audit.n_objects() {
            true => Ok(()),
            false => Err("its table has objects that the log never added"),
        }
    }

    /// Whether `event` can follow the entries so far.
    pub(super) fn allows(&self, event: &Event) -> bool {
        let is_object = |object: &ObjectId| object.0 < self.audit.n_objects();
        let is_class = |class: &ClassId| class.0 < self.classes.n_numbers();
        let stands = |entry: &EntryId| self.history.get(*entry).map(|action| action.stands);
        match event {
            Event::Configured(settings) => settings.seed == self.settings.seed,
            Event::Located(_) => true,
            Event::PoolChanged {
                n_added,
                former_ids,
                ..
            } => {
                *n_added <= self.objects.len() - self.audit.n_objects()
                    && former_ids.iter().all(|(_, object)| is_object(object))
            }
            Event::Offered {
                audit,
                picked,
                again,
            } => {
                let mut seen = HashSet::new();
                let mut new = audit.iter().chain(picked);
                new.all(|it| is_object(it) && self.audit.is_waiting(*it) && seen.insert(it))
                    && again.iter().all(|object| self.offers.contains_key(object))
            }
            Event::Doubted(objects) | Event::Shown(objects) => objects.iter().all(is_object),
            Event::Answered {
                new_classes,
                answers,
            } => {
                let n_classes = self.classes.n_numbers() + new_classes.len();
                let parents = new_classes.iter().filter_map(|class| class.parent);
                let mut classes = parents.chain(answers.iter().filter_map(|it| it.1.class()));
                classes.all(|class| class.0 < n_classes)
                    && answers.iter().all(|(object, ..)| is_object(object))
            }
            Event::Edited(ClassEdit::Rename { class, .. }) => is_class(class),
            Event::Edited(ClassEdit::Merge { class, into }) => is_class(class) && is_class(into),
            Event::Edited(ClassEdit::Move { class, parent }) => {
                is_class(class) && parent.iter().all(is_class)
            }
            Event::Edited(ClassEdit::List(_)) => false,
            Event::Listed { new_classes, list } => {
                let placed = list
                    .parents
                    .iter()
                    .flat_map(|it| it.1.into_iter().chain([it.0]));
                let parents = new_classes.iter().filter_map(|class| class.parent);
                let mut classes = placed.chain(parents).chain(list.classes.iter().copied());
                classes.all(|class| class.0 < self.classes.n_numbers() + new_classes.len())
            }
            Event::Measured(Measures {
                volumes_ml,
                pixel_um,
            }) => (volumes_ml.values().chain([pixel_um]).flatten()).all(|&size| size > 0.0),
            Event::Inherited(earlier) => {
                let parents = earlier.classes.iter().filter_map(|class| class.parent);
                let mut classes = parents.chain(earlier.labels.iter().copied());
                self.classes.n_numbers() == 0
                    && classes.all(|class| class.0 < earlier.classes.len())
                    && earlier.labels.len() == earlier.features.nrows()
            }
            Event::Undone(entry) => stands(entry) == Some(true),
            Event::Redone(entry) => stands(entry) == Some(false),
        }
    }

    /// Takes in the next entry, which [`allows`](Self::allows) has passed.
    pub(super) fn apply(&mut self, event: Event, time: SystemTime, desk: Option<Arc<Desk>>) {
        self.last_entry.0 += 1;
        let entry = self.last_entry;
        self.last_seen.extend(desk.clone().map(|desk| (desk, time)));
        let blank = Action {
            entry,
            time,
            desk,
            description: String::new(),
            answers: Vec::new(),
            edit: None,
            classes: Vec::new(),
            stands: true,
        };
        match event {
            Event::Configured(settings) => {
                self.settings = *settings;
                (self.pool_entry, self.labels_entry) = (entry, entry);
            }
            Event::Located(location) => self.location = location,
            Event::PoolChanged {
                n_added,
                former_ids,
                layout,
            } => {
                let added = &self.objects[self.audit.n_objects()..][..n_added];
                self.audit.add(added.iter().map(|object| object.is_present));
                for (id, object) in former_ids {
                    self.former_ids.entry(id).or_default().push((object, entry));
                }
                self.layout = layout;
                (self.pool_entry, self.labels_entry) = (entry, entry);
            }
            Event::Offered {
                audit,
                picked,
                again,
            } => {
                audit.iter().for_each(|&object| self.audit.draw(object));
                (picked.iter()).for_each(|&object| self.audit.withdraw(object));
                self.offered.extend(audit.iter().chain(&picked));
                for object in [audit, picked, again].concat() {
                    let offer = Offer {
                        desk: blank.desk.clone(),
                        first: self.offer(object).map_or(entry, |earlier| earlier.first),
                        last: entry,
                    };
                    self.offers.insert(object, offer);
                }
            }
            Event::Doubted(objects) => {
                (self.doubted).extend(objects.into_iter().map(|object| (object, entry)));
            }
            Event::Shown(objects) => {
                let objects = objects.into_iter().collect();
                let shown = Shown {
                    objects,
                    entry,
                    time,
                };
                self.shown.extend(blank.desk.map(|desk| (desk, shown)));
            }
            Event::Answered {
                new_classes,
                answers,
            } => self.add_answers(new_classes, answers, blank),
            Event::Edited(edit) => self.add_edit(edit, blank),
            Event::Listed { new_classes, list } => {
                (new_classes.into_iter()).for_each(|new| _ = self.classes.add(new));
                self.add_edit(ClassEdit::List(list), blank);
            }
            Event::Measured(measures) => {
                self.measures.volumes_ml.extend(measures.volumes_ml);
                self.measures.pixel_um = measures.pixel_um.or(self.measures.pixel_um);
                self.labels_entry = entry;
            }
            Event::Inherited(earlier) => {
                (earlier.classes.iter()).for_each(|new| self.classes.add_for_good(new.clone()));
                (self.inheritance, self.labels_entry) = (Some(earlier.into()), entry);
            }
            Event::Undone(action) | Event::Redone(action) => {
                self.history.toggle(action, blank.desk);
                self.follow(action);
            }
        }
    }

    fn add_answers(
        &mut self,
        new_classes: Vec<NewClass>,
        answers: Vec<(ObjectId, Judgement, Origin)>,
        blank: Action,
    ) {
        let description = match answers.first() {
            None => {
                let names: Vec<_> = new_classes.iter().map(|class| &*class.name).collect();
                format!("adding the class {}", names.join(", "))
            }
            Some((.., Origin::Imported)) => {
                format!("importing {}", counted(answers.len(), "label"))
            }
            Some(_) => counted(answers.len(), "answer"),
        };
        let added = new_classes.into_iter().map(|new| self.classes.add(new));
        let answered = answers.iter().filter_map(|answer| answer.1.class());
        let classes: BTreeSet<_> = added.chain(answered).collect();
        for (object, ..) in &answers {
            self.doubted.remove(object);
        }
        self.add_action(Action {
            description,
            answers,
            classes: classes.into_iter().collect(),
            ..blank
        });
    }

    fn add_edit(&mut self, edit: ClassEdit, blank: Action) {
        let name = |class| self.classes.last_name(class);
        let (description, classes) = match edit {
            ClassEdit::Rename {
                class,
                name: ref new,
            } => (format!("renaming {} to {new}", name(class)), vec![class]),
            ClassEdit::Merge { class, into } => (
                format!("merging {} into {}", name(class), name(into)),
                vec![class, into],
            ),
            ClassEdit::Move { class, parent } => {
                let place = parent.map_or("to the top".into(), |it| format!("under {}", name(it)));
                let classes = parent.into_iter().chain([class]).collect();
                (format!("moving {} {place}", name(class)), classes)
            }
            ClassEdit::List(ref list) => {
                let names = al_data::listed(list.classes.iter().map(|&it| name(it)));
                (format!("listing {names}"), list.classes.clone())
            }
        };
        self.add_action(Action {
            description,
            edit: Some(edit),
            classes,
            ..blank
        });
    }

    fn add_action(&mut self, action: Action) {
        let entry = action.entry;
        self.answers.note_imports(&action);
        self.history.add(action);
        self.follow(entry);
    }

    /// Brings everything in line with an action that has just begun or ceased to stand.
    fn follow(&mut self, entry: EntryId) {
        let action = self.history.get(entry).expect("the entry was checked");
        self.labels_entry = self.last_entry;
        self.classes.follow(action, action.stands);
        self.answers.follow(action);
        for &(object, ..) in &action.answers {
            let is_free = self.answers.of(object).is_empty() && !self.offers.contains_key(&object);
            match (is_free, self.audit.is_waiting(object)) {
                (true, false) => self.audit.restore(object),
                (false, true) => self.audit.withdraw(object),
                _ => {}
            }
        }
    }
}
