//! The classes of a project, and the names that lead to them.

use std::collections::{BTreeMap, HashMap, HashSet};

use al_data::class_key;
use al_data::limits::MAX_CLASSES;
use al_loop::ClassId;

use super::history::Action;
use crate::error::refuse;
use crate::store::{ClassEdit, ClassList, EntryId, Judgement, NewClass};
use crate::{Remedy, Result};

/// What to write in place of a class to pass over an object.
pub const SKIP: &str = "(skip)";
/// The keys that classes get on the page, in order. N, S, U and X have other meanings.
pub(crate) const KEYS: &str = "1234567890qwertyiopadfghjklzcvbm";
/// The longest text that EcoTaxa imports.
const MAX_NAME_CHARS: usize = 250;

/// Every class that was ever named, by number. One is live while an action that stands mentions it
/// and it is not merged into another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Classes {
    all: Vec<Class>,
    /// The edits that stand.
    edits: BTreeMap<EntryId, ClassEdit>,
}

#[derive(Clone, Debug)]
struct Class {
    first: NewClass,
    /// The names that it was given since, the current one last.
    later_names: Vec<String>,
    /// The class that its answers count for: itself, unless it is merged.
    heir: ClassId,
    /// The latest edit that changed the name which its answers have.
    edited: Option<EntryId>,
    /// Its parent or the lack of one, if a person has said which.
    placement: Option<Option<ClassId>>,
    n_mentions: usize,
}

impl Class {
    fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        let names = std::iter::once(&self.first.name).chain(&self.later_names);
        names.map(String::as_str)
    }

    fn name(&self) -> &str {
        self.later_names.last().unwrap_or(&self.first.name)
    }
}

impl Classes {
    /// The live classes.
    pub fn iter(&self) -> impl Iterator<Item = (ClassId, &str)> {
        let numbers = (0..self.all.len()).map(ClassId);
        numbers.filter_map(|class| Some((class, self.name(class)?)))
    }

    /// The name of a live class.
    pub fn name(&self, class: ClassId) -> Option<&str> {
        let found = self.all.get(class.0)?;
        (found.n_mentions > 0 && found.heir == class).then(|| found.name())
    }

    /// The name of a class that the project has had, whether it is live or not.
    pub fn last_name(&self, class: ClassId) -> &str {
        self.all[class.0].name()
    }

    /// The name of a class that a person chose, perhaps on a page that is out of date.
    pub fn require(&self, class: ClassId) -> Result<&str> {
        match self.name(class) {
            Some(name) => Ok(name),
            None => refuse!("that class has been merged or removed; choose another"),
        }
    }

    /// How a sheet would write `judgement`.
    pub fn word(&self, judgement: Judgement) -> &str {
        judgement.class().map_or(SKIP, |it| self.last_name(it))
    }

    /// One more than the highest number ever used.
    pub fn n_numbers(&self) -> usize {
        self.all.len()
    }

    /// The key of a live class. If it comes back by a redo and finds its key taken, it has none.
    pub fn key(&self, class: ClassId) -> Option<char> {
        let key = self.all[class.0].first.key?;
        let mut later = self.all[class.0 + 1..].iter();
        (!later.any(|other| other.n_mentions > 0 && other.first.key == Some(key))).then_some(key)
    }

    /// The class that is now called `name`, or else the one that is spelled like it.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        let key = class_key(name);
        let exact = self.iter().find(|&(_, other)| other == name);
        let found = exact.or_else(|| self.iter().find(|(_, other)| class_key(other) == key));
        found.map(|(class, _)| class)
    }

    /// Every name that `class` has had, the current one last.
    pub fn names(&self, class: ClassId) -> impl DoubleEndedIterator<Item = &str> {
        self.all[class.0].names()
    }

    /// The class that answers of `class` count for.
    pub fn heir(&self, class: ClassId) -> ClassId {
        self.all[class.0].heir
    }

    /// The live parent of `class` or the lack of one, if a person has said which.
    pub fn placement(&self, class: ClassId) -> Option<Option<ClassId>> {
        let placement = self.all[class.0].placement?;
        Some(placement.filter(|&parent| self.name(parent).is_some()))
    }

    /// Whether a list has named every class, so that another name is a mistake.
    pub fn is_fixed(&self) -> bool {
        self.lists().any(|list| list.is_fixed)
    }

    /// The lists that stand.
    pub(super) fn lists(&self) -> impl Iterator<Item = &ClassList> {
        self.edits.values().filter_map(|edit| match edit {
            ClassEdit::List(list) => Some(list),
            _ => None,
        })
    }

    pub fn resolve_judgement(&self, judgement: Judgement) -> Judgement {
        match judgement {
            Judgement::Class(class) => Judgement::Class(self.heir(class)),
            Judgement::Skip => Judgement::Skip,
        }
    }

    /// The latest renaming or merge that changed what answers of `class` are called.
    pub fn last_edit(&self, class: ClassId) -> Option<EntryId> {
        self.all[class.0].edited
    }

    /// Whether `name` has ever meant `class`, or a class that is now one with it.
    pub fn was_called(&self, class: ClassId, name: &str) -> bool {
        let (heir, key) = (self.all[class.0].heir, class_key(name));
        let mut names = (self.all.iter().filter(|it| it.heir == heir)).flat_map(Class::names);
        names.any(|other| class_key(other) == key)
    }

    /// The names that more than one live class has.
    pub(super) fn namesakes(&self) -> Vec<&str> {
        let (names, mut keys) = (self.iter().map(|(_, name)| name), HashSet::new());
        names.filter(|name| !keys.insert(class_key(name))).collect()
    }

    pub(super) fn add(&mut self, first: NewClass) -> ClassId {
        let class = ClassId(self.all.len());
        self.all.push(Class {
            placement: first.parent.map(Some),
            first,
            later_names: Vec::new(),
            heir: class,
            edited: None,
            n_mentions: 0,
        });
        class
    }

    /// Adds a class that no undo takes away.
    pub(super) fn add_for_good(&mut self, first: NewClass) {
        let class = self.add(first);
        self.all[class.0].n_mentions = 1;
    }

    /// Takes in that `action` now `stands`, or no longer does.
    pub(super) fn follow(&mut self, action: &Action, stands: bool) {
        for class in &action.classes {
            match stands {
                true => self.all[class.0].n_mentions += 1,
                false => self.all[class.0].n_mentions -= 1,
            }
        }
        if let Some(edit) = &action.edit {
            match stands {
                true => self.edits.insert(action.entry, edit.clone()),
                false => self.edits.remove(&action.entry),
            };
            self.replay_edits();
        }
    }

    fn replay_edits(&mut self) {
        for (number, class) in self.all.iter_mut().enumerate() {
            (class.heir, class.edited) = (ClassId(number), None);
            class.placement = class.first.parent.map(Some);
            class.later_names.clear();
        }
        for (&entry, edit) in &self.edits {
            let (from, to) = match edit {
                ClassEdit::Rename { class, name } => {
                    self.all[class.0].later_names.push(name.clone());
                    (*class, *class)
                }
                ClassEdit::Merge { class, into } => {
                    let into = self.all[into.0].heir;
                    pass_on_children(&mut self.all, *class, into);
                    (*class, into)
                }
                ClassEdit::Move { class, parent } => {
                    place(&mut self.all, &[(*class, *parent)]);
                    continue;
                }
                ClassEdit::List(list) => {
                    place(&mut self.all, &list.parents);
                    continue;
                }
            };
            for class in self.all.iter_mut().filter(|class| class.heir == from) {
                (class.heir, class.edited) = (to, Some(entry));
            }
        }
    }
}

fn place(all: &mut [Class], parents: &[(ClassId, Option<ClassId>)]) {
    for &(class, parent) in parents {
        all[class.0].placement = Some(parent.map(|parent| all[parent.0].heir));
    }
}

/// Gives the children of `class` to its `heir`. An heir from below moves up into its place.
fn pass_on_children(all: &mut [Class], class: ClassId, heir: ClassId) {
    let upwards = std::iter::successors(Some(heir), |it| all[it.0].placement.flatten());
    if upwards.take(all.len()).any(|it| it == class) {
        all[heir.0].placement = all[class.0].placement;
    }
    for child in all
        .iter_mut()
        .filter(|it| it.placement == Some(Some(class)))
    {
        child.placement = Some(Some(heir));
    }
}

/// Whether a name that a class once had still means that class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FormerNames {
    /// A pool or an old sheet may still use it.
    Count,
    /// A person who sees today's classes and types another name wants another class.
    AreFree,
}

/// Turns typed names into judgements, and collects the classes that do not exist yet.
pub(super) struct Namer<'a> {
    classes: &'a Classes,
    by_name: HashMap<&'a str, ClassId>,
    by_key: HashMap<String, Judgement>,
    pub new_classes: Vec<NewClass>,
}

impl<'a> Namer<'a> {
    pub fn new(classes: &'a Classes, former_names: FormerNames) -> Self {
        let mentioned = classes.all.iter().filter(|class| class.n_mentions > 0);
        let former = mentioned
            .filter(|_| former_names == FormerNames::Count)
            .flat_map(|class| class.names().map(|name| (class.heir, name)));
        // Later entries win, so a current name hides a former one.
        let names = former.chain(classes.iter());
        let keys = names.map(|(class, name)| (class_key(name), Judgement::Class(class)));
        Self {
            classes,
            by_name: classes.iter().map(|(class, name)| (name, class)).collect(),
            by_key: keys.chain([(class_key(SKIP), Judgement::Skip)]).collect(),
            new_classes: Vec::new(),
        }
    }

    /// What a person's answer means. It names a new class only if the list is not fixed.
    pub fn judgement(&mut self, name: &str) -> Result<Judgement> {
        let is_known =
            self.by_name.contains_key(name) || self.by_key.contains_key(&class_key(name));
        if !is_known && self.classes.is_fixed() {
            // The length bounds the work.
            let name = checked_name(name)?;
            let distance =
                |other: &&str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
            let nearest = self.classes.iter().map(|it| it.1).min_by_key(distance);
            let near = nearest.filter(|it| 3 * distance(it) <= name.len().max(3));
            let guess = near.map_or(String::new(), |it| format!(" (the nearest is {it:?})"));
            refuse!(Remedy::AddClass => "{name:?} is not in this project's list of classes{guess}");
        }
        self.judgement_or_new(name)
    }

    /// Like [`judgement`](Self::judgement), whether or not the list is fixed.
    pub fn judgement_or_new(&mut self, name: &str) -> Result<Judgement> {
        if let Some(&class) = self.by_name.get(name) {
            return Ok(Judgement::Class(class));
        }
        let key = class_key(name);
        if let Some(&judgement) = self.by_key.get(&key) {
            return Ok(judgement);
        }
        let judgement = Judgement::Class(self.add(name)?);
        self.by_key.insert(key, judgement);
        Ok(judgement)
    }

    /// The name of a class that exists or has been collected.
    pub fn word(&self, judgement: Judgement) -> &str {
        let class = judgement.class();
        match class.and_then(|class| class.0.checked_sub(self.classes.n_numbers())) {
            Some(index) => &self.new_classes[index].name,
            None => self.classes.word(judgement),
        }
    }

    pub fn add(&mut self, name: &str) -> Result<ClassId> {
        if self.by_name.len() + self.new_classes.len() >= MAX_CLASSES {
            refuse!("a project can have at most {MAX_CLASSES} classes");
        }
        let name = checked_name(name)?;
        // A merged class keeps its key, so that a habit cannot give a label to a newcomer.
        let mentioned = self.classes.all.iter().filter(|class| class.n_mentions > 0);
        let holders = mentioned.map(|it| &it.first).chain(&self.new_classes);
        let taken: HashSet<_> = holders.filter_map(|class| class.key).collect();
        self.new_classes.push(NewClass {
            name,
            key: KEYS.chars().find(|key| !taken.contains(key)),
            parent: None,
        });
        Ok(ClassId(
            self.classes.n_numbers() + self.new_classes.len() - 1,
        ))
    }
}

/// `name` with single spaces, if it can name a class.
pub(super) fn checked_name(name: &str) -> Result<String> {
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    let n_chars = name.chars().count();
    if !(1..=MAX_NAME_CHARS).contains(&n_chars) {
        refuse!("a class name needs 1 to {MAX_NAME_CHARS} characters, but this one has {n_chars}");
    } else if name.contains(char::is_control) {
        refuse!("the class name {name:?} has a control character in it");
    } else if !al_data::is_label(&name) || class_key(&name) == class_key(SKIP) {
        refuse!("{name:?} means \"no label\" in a table, so it cannot name a class");
    }
    Ok(name)
}
