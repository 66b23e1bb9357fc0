//! Deciding which row of today's pool is which of the project's objects.

use std::collections::{HashMap, HashSet};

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
        let ids = &pool.table.ids;
        let known = || (0..).map(ObjectId).zip(&state.objects);
        // Objects in the pool come last, and so replace absent ones that were just like them.
        let by_presence =
            [false, true].map(|it| known().filter(move |(_, object)| object.is_present == it));
        let by_both: HashMap<_, _> = (by_presence.into_iter().flatten())
            .map(|(number, object)| ((object.id.as_str(), object.fingerprint), number))
            .collect();
        let mut found: Vec<Option<ObjectId>> = (ids.iter().zip(&pool.fingerprints))
            .map(|(id, &fingerprint)| by_both.get(&(&*id, fingerprint)).copied())
            .collect();

        let mut lost: HashSet<ObjectId> = HashSet::new();
        let mut is_found = vec![false; state.objects.len()];
        found
            .iter()
            .flatten()
            .for_each(|object| is_found[object.0] = true);
        lost.extend(
            known()
                .map(|(number, _)| number)
                .filter(|number| !is_found[number.0]),
        );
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

        let mut change = PoolChange::default();
        change
            .gone
            .extend(lost.into_iter().filter(|&object| state.is_present(object)));
        change.gone.sort_unstable();
        let settle = |(row, found): (usize, Option<ObjectId>)| {
            let id = ids.get(row);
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

/// The ids of `lost` objects that rows with other content now have.
fn reassigned_ids(
    state: &State,
    pool: &Pool,
    found: &[Option<ObjectId>],
    lost: &HashSet<ObjectId>,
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
    lost: &mut HashSet<ObjectId>,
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
