//! Deciding which row of today's pool is which of the project's objects.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use al_data::counted;

use super::classes::Namer;
use super::event::{Answer, Event, ObjectId, Origin, PoolChange};
use super::state::State;
use crate::pool::Pool;
use crate::{Error, Result};

/// What to do when ids have come to name other content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Changes {
    /// Fail, and leave the project as it is.
    #[default]
    Refuse,
    /// Keep each label with the content that it was given to, and set it aside if that is gone.
    Accept,
}

pub(super) struct Matching {
    /// The object in each row, once `change` is logged.
    pub objects: Vec<ObjectId>,
    pub change: PoolChange,
}

impl Matching {
    /// A row is a known object only if its content is the same; the id alone is never enough.
    pub fn new(state: &State, pool: &Pool, changes: Changes) -> Result<Self> {
        let mut found = exact_matches(state, pool);
        let mut is_lost = vec![true; state.objects.len()];
        for object in found.iter().flatten() {
            is_lost[object.0] = false;
        }
        let numbers = state.objects().map(|(number, _)| number);
        let mut lost: BTreeSet<_> = numbers.filter(|number| is_lost[number.0]).collect();
        let reassigned = reassigned_ids(state, pool, &found, &lost);
        // Equal files are one image, but rows with equal values may well be two things.
        if pool.is_folder() || changes == Changes::Accept {
            follow_content(state, pool, &mut found, &mut lost);
        }
        let problem = match &reassigned[..] {
            [first, ..] => Some(format!(
                "there is other content under {}, such as {first:?}",
                counted(reassigned.len(), "id")
            )),
            [] if !state.objects.is_empty() && found.iter().all(Option::is_none) => {
                Some("it has none of this project's objects".to_owned())
            }
            [] => None,
        };
        if let (Some(problem), Changes::Refuse) = (problem, changes) {
            let pool = pool.path.clone();
            return Err(Error::PoolChanged { pool, problem });
        }

        lost.retain(|&object| state.is_present(object));
        let mut change = PoolChange {
            gone: lost.into_iter().collect(),
            ..PoolChange::default()
        };
        let settle = |(row, found): (usize, Option<ObjectId>)| {
            let id = pool.table.ids.get(row);
            let Some(object) = found else {
                change.added.push((id.into_owned(), pool.fingerprints[row]));
                return ObjectId(state.objects.len() + change.added.len() - 1);
            };
            if !state.is_present(object) || state.objects[object.0].id != id {
                change.found.push((object, id.into_owned()));
            }
            object
        };
        let objects = found.into_iter().enumerate().map(settle).collect();
        Ok(Self { objects, change })
    }

    pub fn event(&self) -> Option<Event> {
        (self.change != PoolChange::default()).then(|| Event::PoolChanged(self.change.clone()))
    }

    /// What a person should hear of the change.
    pub fn notes(&self, state: &State) -> Vec<String> {
        let PoolChange { added, gone, found } = &self.change;
        let n_answered = gone
            .iter()
            .filter_map(|&object| state.given(object))
            .count();
        let set_aside = format!(
            "no longer in the pool, with {} set aside",
            counted(n_answered, "answer")
        );
        [
            (added.len(), "added"),
            (found.len(), "found again"),
            (gone.len(), &set_aside),
        ]
        .into_iter()
        .filter(|&(n, _)| n > 0)
        .map(|(n, what)| format!("{} {what}", counted(n, "object")))
        .collect()
    }
}

/// The object that has each row's id and content, if there is one.
fn exact_matches(state: &State, pool: &Pool) -> Vec<Option<ObjectId>> {
    let index = || -> HashMap<_, _> {
        // Objects in the pool come last, and so replace absent ones that were just like them.
        let absent = state.objects().filter(|(_, object)| !object.is_present);
        let present = state.objects().filter(|(_, object)| object.is_present);
        let entries = absent.chain(present);
        entries
            .map(|(number, object)| ((&*object.id, object.fingerprint), number))
            .collect()
    };
    // Rows are mostly in the order in which they arrived, and then need no index.
    let index = LazyCell::new(index);
    let find = |row: usize| {
        let key = (&*pool.table.ids.get(row), pool.fingerprints[row]);
        match state.objects.get(row) {
            Some(it) if it.is_present && (&*it.id, it.fingerprint) == key => Some(ObjectId(row)),
            _ => index.get(&key).copied(),
        }
    };
    (0..pool.n_rows()).map(find).collect()
}

/// The ids of `lost` objects that rows with other content now have.
fn reassigned_ids(
    state: &State,
    pool: &Pool,
    found: &[Option<ObjectId>],
    lost: &BTreeSet<ObjectId>,
) -> Vec<String> {
    let just_lost = lost.iter().filter(|&&object| state.is_present(object));
    let lost_ids: HashSet<_> = just_lost
        .map(|object| state.objects[object.0].id.as_str())
        .collect();
    let is_same = |row: usize| found[row].is_some_and(|object| state.is_present(object));
    let ids = (0..found.len())
        .filter(|&row| !is_same(row))
        .map(|row| pool.table.ids.get(row));
    ids.filter(|id| lost_ids.contains(&**id))
        .map(|id| id.into_owned())
        .collect()
}

/// Matches content that exactly one lost object and exactly one unmatched row have.
fn follow_content(
    state: &State,
    pool: &Pool,
    found: &mut [Option<ObjectId>],
    lost: &mut BTreeSet<ObjectId>,
) {
    let mut holders = HashMap::<u64, (Vec<ObjectId>, Vec<usize>)>::new();
    for &object in lost.iter() {
        let fingerprint = state.objects[object.0].fingerprint;
        holders.entry(fingerprint).or_default().0.push(object);
    }
    for row in (0..found.len()).filter(|&row| found[row].is_none()) {
        holders
            .entry(pool.fingerprints[row])
            .and_modify(|holder| holder.1.push(row));
    }
    for (objects, rows) in holders.into_values() {
        if let (&[object], &[row]) = (&objects[..], &rows[..]) {
            found[row] = Some(object);
            lost.remove(&object);
        }
    }
}

/// The pool's own labels, where they are new or changed and no person has answered.
pub(super) fn pool_labels(
    state: &State,
    pool: &Pool,
    objects: &[ObjectId],
) -> Result<Option<Event>> {
    let mut namer = Namer::new(&state.classes);
    let mut by_name = HashMap::<&str, Answer>::new();
    let mut answers = Vec::new();
    for (row, &object) in objects.iter().enumerate() {
        let given = state.given(object);
        let is_free = given.is_none_or(|given| given.origin == Origin::Pool);
        let Some(name) = pool.label(row).filter(|_| is_free) else {
            continue;
        };
        let answer = match by_name.get(name) {
            Some(&answer) => answer,
            None => *by_name.entry(name).or_insert(namer.answer(name)?),
        };
        if given.map(|given| given.answer) != Some(answer) {
            answers.push((object, answer));
        }
    }
    Ok((!answers.is_empty()).then_some(Event::Answered {
        origin: Origin::Pool,
        new_classes: namer.new_classes,
        answers,
    }))
}
