//! Deciding which row of today's pool is which of the project's objects.
//!
//! An id is the object, whatever has happened to its cells. An image is known by its file first,
//! and by its name after that. A row without an id is known only by its values.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::ControlFlow;

use al_data::counted;

use super::state::State;
use super::witnesses;
use crate::pool::{LoadedPool, Naming, saved_form};
use crate::store::{Object, ObjectId};
use crate::{Error, Result};

/// What to do when a pool has changed so much that it is unclear which object is which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Changes {
    /// Fail, and leave the project as it is.
    #[default]
    Refuse,
    /// Keep each label with its content if that has moved, and otherwise with its id.
    Accept,
}

/// The known object in each row of `pool`, where there is one.
pub(super) fn match_rows(
    state: &State,
    pool: &LoadedPool,
    changes: Changes,
) -> Result<Vec<Option<ObjectId>>> {
    let mut matcher = Matcher {
        state,
        pool,
        found: vec![None; pool.n_rows()],
        is_found: vec![false; state.objects().len()],
    };
    if matcher.is_found.is_empty() {
        return Ok(matcher.found);
    }
    let doubt = match (state.layout.naming, pool.naming) {
        (Naming::RowNumbers, _) | (_, Naming::RowNumbers) => matcher.by_values(changes),
        _ => matcher.by_ids(),
    };
    match doubt.filter(|_| changes == Changes::Refuse) {
        None => Ok(matcher.found),
        Some(problem) => Err(Error::PoolChanged {
            pool: pool.path().into(),
            problem,
        }),
    }
}

/// Pairs rows with objects in passes, each of which sees only what the earlier ones left.
struct Matcher<'a> {
    state: &'a State,
    pool: &'a LoadedPool,
    found: Vec<Option<ObjectId>>,
    is_found: Vec<bool>,
}

/// What to do with a key that several objects or several rows have.
#[derive(Clone, Copy, PartialEq)]
enum Twins {
    /// Pair none of them.
    Leave,
    /// They cannot be told apart, so any pairing is right, unless one is gone.
    PairInOrder,
}

type Pairs = Vec<(ObjectId, usize)>;

impl<'a> Matcher<'a> {
    /// Matches as if the changes were accepted, and says what is in doubt.
    fn by_ids(&mut self) -> Option<String> {
        let (pool, ids) = (self.pool, &self.pool.table().ids);
        // Rows are mostly as they were and where they were, and then need no index.
        let in_place = self
            .state
            .objects()
            .zip(ids.iter())
            .filter(|((at, it), id)| {
                it.is_present && it.id == *id && it.content == pool.contents[at.0]
            });
        self.take(in_place.map(|((at, _), _)| (at, at.0)).collect());
        self.take(self.pairs(
            Twins::Leave,
            |object| Some((object.id.as_str().into(), object.content)),
            |row| (ids.get(row), pool.contents[row]),
        ));

        let moved = self.by_content();
        if pool.naming == Naming::Paths {
            self.take(moved);
        } else if let ControlFlow::Break(doubt) = self.follow_new_keys(moved) {
            return doubt;
        }
        let edited = self.by_id();
        let are_strangers = witnesses::are_strangers(self.state, pool, &edited);
        self.take(edited);
        if are_strangers {
            Some("what is under its ids is unlike what was there before".into())
        } else {
            (!self.is_found.contains(&true)).then(|| "it has none of this project's objects".into())
        }
    }

    /// Two rows with equal values may well be two things, so a table's `moved` content is followed
    /// only if its ids have been replaced or dealt out anew. That ends the matching, and
    /// this gives what is in doubt.
    fn follow_new_keys(&mut self, moved: Pairs) -> ControlFlow<Option<String>> {
        let (state, ids, by_id) = (self.state, &self.pool.table().ids, self.by_id());
        let is_reassigned = |&&(object, row): &&_| {
            state.is_present(object) && saved_form(state.id(object)) != saved_form(&ids.get(row))
        };
        let reassigned = Vec::from_iter(moved.iter().filter(is_reassigned));
        let n_moved = reassigned.len();
        let doubt = if by_id.is_empty() && !self.is_found.contains(&true) {
            let n_present = self.lost().filter(|it| it.1.is_present).count();
            (2 * n_moved <= n_present).then(|| "it has none of this project's ids".into())
        } else {
            // Two rows that have swapped their values were mixed up, and have been put right. A row
            // that moves up to fill a gap, or down to make one, has been renumbered.
            let rest = self.after(&by_id);
            let has_shifted = |&&(object, row): &&(ObjectId, usize)| {
                rest.is_found[object.0] != rest.found[row].is_some()
            };
            let is_renumbered = n_moved > 2 || reassigned.iter().any(has_shifted);
            if by_id.is_empty() || !is_renumbered || 2 * n_moved <= by_id.len() {
                return ControlFlow::Continue(());
            }
            Some(format!(
                "other ids now have the values of {}",
                counted(n_moved, "row")
            ))
        };
        self.take(moved);
        ControlFlow::Break(doubt)
    }

    fn by_content(&self) -> Pairs {
        let contents = &self.pool.contents;
        self.pairs(Twins::Leave, |it| Some(it.content), |row| contents[row])
    }

    fn by_id(&self) -> Pairs {
        let ids = &self.pool.table().ids;
        // An instrument may well give a deleted image's name to a new one.
        let counts = |object: &Object| object.is_present || self.pool.naming == Naming::Keys;
        let mut pairs = self.pairs(
            Twins::Leave,
            |object| counts(object).then(|| object.id.as_str().into()),
            |row| ids.get(row),
        );
        let saved = self.after(&pairs).pairs(
            Twins::Leave,
            |object| counts(object).then(|| saved_form(&object.id)),
            |row| saved_form(&ids.get(row)),
        );
        pairs.extend(saved);
        // Once ids begin anew in a second sample, the loader puts each sample's name before them.
        let joined = self.after(&pairs).pairs(
            Twins::Leave,
            |object| Some(format!("{}_{}", object.sample.as_ref()?, object.id)),
            |row| ids.get(row).into_owned(),
        );
        pairs.extend(joined);
        pairs
    }

    /// Matches as `changes` says, and says what is in doubt.
    fn by_values(&mut self, changes: Changes) -> Option<String> {
        let (state, pool) = (self.state, self.pool);
        let details = pool.details(&state.layout.detail_columns);
        let whole = |row: usize| (pool.contents[row], details.as_ref().map(|it| it[row]));
        let is_unmoved = |&(object, row): &(ObjectId, usize)| {
            state.object(object).map(|it| it.content) == pool.contents.get(row).copied()
        };
        let n_present = state.objects().filter(|it| it.1.is_present).count();
        let places = self.places();
        if places.len() == n_present && places.iter().all(is_unmoved) {
            let is_whole = |&&(object, row): &&_| {
                state.object(object).map(|it| (it.content, it.details)) == Some(whole(row))
            };
            self.take(places.iter().filter(is_whole).copied().collect());
        }
        let known = |object: &Object| Some((object.content, Some(object.details?)));
        self.take(self.pairs(Twins::PairInOrder, known, whole));
        if self.found.iter().all(Option::is_some) {
            return None;
        }

        // The features alone are enough for a row that has stayed in its place along with all the
        // others, or that has no twin.
        if places.iter().all(is_unmoved) {
            self.take(places.clone());
        }
        self.take(self.afresh().by_content());

        let n_lost = self.lost().filter(|it| it.1.is_present).count();
        let n_new = self.found.iter().filter(|found| found.is_none()).count();
        let has_moved = |&(object, row): &(ObjectId, usize)| {
            self.is_found[object.0] && self.found[row] != Some(object)
        };
        let is_in_order = places.len() == n_present && !places.iter().any(has_moved);
        if changes == Changes::Accept && is_in_order {
            let edited: Pairs = places.into_iter().filter(|it| !is_unmoved(it)).collect();
            if !witnesses::are_strangers(state, pool, &edited) {
                self.take(edited);
            }
        }
        (n_lost == n_present || 2 * n_lost.min(n_new) > n_present)
            .then(|| format!("{n_lost} rows have other values, and there are no ids to go by"))
    }

    /// The row that each object's number names, if the pool was last read without ids.
    fn places(&self) -> Pairs {
        let is_numbered = self.state.layout.naming == Naming::RowNumbers;
        let place = |(number, object): (ObjectId, &Object)| {
            let row = object.id.parse::<usize>().ok()?.checked_sub(1)?;
            (is_numbered && object.is_present && row < self.found.len()).then_some((number, row))
        };
        self.state.objects().filter_map(place).collect()
    }

    fn lost(&self) -> impl Iterator<Item = (ObjectId, &'a Object)> {
        (self.state.objects()).filter(|(number, _)| !self.is_found[number.0])
    }

    /// The unmatched objects and rows that have equal keys. An object that was in the pool last
    /// time comes before one that was not.
    fn pairs<K: Hash + Eq>(
        &self,
        twins: Twins,
        of_object: impl Fn(&'a Object) -> Option<K>,
        of_row: impl Fn(usize) -> K,
    ) -> Pairs {
        #[derive(Default)]
        struct Group {
            present: Vec<ObjectId>,
            absent: Vec<ObjectId>,
            rows: Vec<usize>,
        }
        let mut groups = HashMap::<K, Group>::new();
        for (number, object) in self.lost() {
            if let Some(group) = of_object(object).map(|key| groups.entry(key).or_default()) {
                match object.is_present {
                    true => group.present.push(number),
                    false => group.absent.push(number),
                }
            }
        }
        if !groups.is_empty() {
            for row in (0..self.found.len()).filter(|&row| self.found[row].is_none()) {
                if let Some(group) = groups.get_mut(&of_row(row)) {
                    group.rows.push(row);
                }
            }
        }
        let pair = |group: Group| {
            let (n_rows, mut objects) = (group.rows.len(), group.present);
            let is_complete = objects.len() + group.absent.len() <= n_rows;
            if objects.is_empty() || is_complete {
                objects.extend(group.absent);
            }
            let is_clear = match twins {
                Twins::Leave => objects.len() == 1 && n_rows == 1,
                Twins::PairInOrder => objects.len() <= n_rows,
            };
            objects
                .into_iter()
                .zip(group.rows)
                .filter(move |_| is_clear)
        };
        groups.into_values().flat_map(pair).collect()
    }

    /// Settles those of `pairs` whose object and row are both free.
    fn take(&mut self, pairs: Pairs) {
        for (object, row) in pairs {
            if self.found[row].is_none() && !self.is_found[object.0] {
                (self.found[row], self.is_found[object.0]) = (Some(object), true);
            }
        }
    }

    /// What would be left after taking `pairs`.
    fn after(&self, pairs: &Pairs) -> Self {
        let mut rest = Self {
            found: self.found.clone(),
            is_found: self.is_found.clone(),
            ..*self
        };
        rest.take(pairs.clone());
        rest
    }

    /// A matcher that has yet to match anything.
    fn afresh(&self) -> Self {
        Self {
            found: vec![None; self.found.len()],
            is_found: vec![false; self.is_found.len()],
            ..*self
        }
    }
}
