//! The classes of a project, and the names that lead to them.

use std::collections::HashMap;

use al_data::class_key;
use al_data::limits::MAX_CLASSES;
use al_loop::ClassId;

use super::event::Answer;
use crate::Result;
use crate::error::refuse;

/// What to write in place of a class to pass over an object.
pub const SKIP: &str = "(skip)";
/// The longest text that EcoTaxa imports.
const MAX_NAME_CHARS: usize = 250;

#[derive(Clone, Debug, Default)]
pub(crate) struct Classes {
    /// By number. A class that was merged or undone leaves a gap, so that no number is used twice.
    names: Vec<Option<String>>,
    /// Former names, oldest first, which the pool and old answer sheets may still use.
    aliases: Vec<(String, ClassId)>,
}

impl Classes {
    pub fn iter(&self) -> impl Iterator<Item = (ClassId, &str)> {
        let numbered = self.names.iter().enumerate();
        numbered.filter_map(|(number, name)| Some((ClassId(number), name.as_deref()?)))
    }

    pub fn name(&self, class: ClassId) -> Option<&str> {
        self.names.get(class.0)?.as_deref()
    }

    /// The name of a class that a person chose, perhaps on a page that is out of date.
    pub fn require(&self, class: ClassId) -> Result<&str> {
        match self.name(class) {
            Some(name) => Ok(name),
            None => refuse!("that class has been merged or removed; choose another"),
        }
    }

    /// One more than the highest number ever used.
    pub fn n_numbers(&self) -> usize {
        self.names.len()
    }

    /// The class that is now called `name`, in any spelling.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        let key = class_key(name);
        let found = self.iter().find(|(_, name)| class_key(name) == key);
        found.map(|(class, _)| class)
    }

    pub(super) fn add(&mut self, name: String) {
        self.names.push(Some(name));
    }

    pub(super) fn rename(&mut self, class: ClassId, name: String) {
        let former = self.names[class.0].replace(name);
        self.aliases.extend(former.map(|name| (name, class)));
    }

    pub(super) fn merge(&mut self, class: ClassId, into: ClassId) {
        let former = self.names[class.0].take();
        self.aliases.extend(former.map(|name| (name, class)));
        let moved = self.aliases.iter_mut().filter(|alias| alias.1 == class);
        moved.for_each(|alias| alias.1 = into);
    }

    /// Goes back to an `earlier` state, but keeps the numbers used since out of circulation.
    pub(super) fn restore(&mut self, earlier: Self) {
        let n_numbers = self.n_numbers();
        *self = earlier;
        self.names.resize(n_numbers, None);
    }
}

/// Turns typed names into answers, and collects the classes that do not exist yet.
pub(super) struct Namer<'a> {
    classes: &'a Classes,
    by_key: HashMap<String, Answer>,
    pub new_classes: Vec<String>,
}

impl<'a> Namer<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        let former = (classes.aliases.iter()).map(|(name, class)| (*class, name.as_str()));
        // Later entries win, so a current name hides a former one.
        let names = former.chain(classes.iter());
        let keys = names.map(|(class, name)| (class_key(name), Answer::Class(class)));
        Self {
            classes,
            by_key: keys.chain([(class_key(SKIP), Answer::Skip)]).collect(),
            new_classes: Vec::new(),
        }
    }

    pub fn answer(&mut self, name: &str) -> Result<Answer> {
        let key = class_key(name);
        if let Some(&answer) = self.by_key.get(&key) {
            return Ok(answer);
        }
        let answer = Answer::Class(self.add(name)?);
        self.by_key.insert(key, answer);
        Ok(answer)
    }

    pub fn add(&mut self, name: &str) -> Result<ClassId> {
        if self.classes.iter().count() + self.new_classes.len() >= MAX_CLASSES {
            refuse!("a project can have at most {MAX_CLASSES} classes");
        }
        self.new_classes.push(checked_name(name)?);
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
