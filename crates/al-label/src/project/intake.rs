//! Bringing a project up to date with its pool: the table of objects, and the pool's own labels.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use al_data::counted;
use al_loop::RowId;

use super::classes::{FormerNames, Namer};
use super::journal::Change;
use super::matching::{Changes, match_rows};
use super::state::State;
use super::witnesses;
use crate::Result;
use crate::pool::{LoadedPool, Naming};
use crate::store::{EntryId, Event, Judgement, Layout, Object, ObjectId, Origin};

/// How a pool's rows become a project's objects.
#[derive(Default)]
pub(super) struct Intake {
    /// The object in each row, once the change is logged.
    pub objects: Vec<ObjectId>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// How many objects were changed in each way that a person should hear of.
#[derive(Default)]
struct Tally {
    n_added: usize,
    n_edited: usize,
    n_renamed: usize,
    n_back: usize,
    n_gone: usize,
    n_set_aside: usize,
}

impl Intake {
    /// Also gives the change to log, unless the pool is as it was.
    pub fn new(
        state: &State,
        pool: &LoadedPool,
        changes: Changes,
    ) -> Result<(Option<Change>, Self)> {
        let found = match_rows(state, pool, changes)?;
        let (n_known, entry) = (state.objects().len(), EntryId(state.last_entry.0 + 1));
        let mut new_numbers = (n_known..).map(ObjectId);
        let objects: Vec<_> = (found.into_iter())
            .filter_map(|found| found.or_else(|| new_numbers.next()))
            .collect();

        let is_numbered = pool.naming == Naming::RowNumbers;
        let detail_columns = match is_numbered {
            true => pool.detail_columns(),
            false => Vec::new(),
        };
        let details = is_numbered.then(|| pool.details(&detail_columns)).flatten();
        let mut samples = HashMap::<&str, Arc<str>>::new();
        let mut is_gone: Vec<_> = state.objects().map(|it| it.1.is_present).collect();
        let mut rows = Vec::new();
        for (row, (&number, id)) in objects.iter().zip(pool.table().ids.iter()).enumerate() {
            let (content, sample) = (pool.contents[row], pool.sample(RowId(row)));
            let details = details.as_ref().map(|details| details[row]);
            if let Some(old) = state.object(number) {
                is_gone[number.0] = false;
                let then = (&*old.id, old.content, old.details, old.sample.as_deref());
                if old.is_present && then == (&id, content, details, sample) {
                    continue;
                }
            }
            let object = Object {
                id: id.into_owned(),
                content,
                details,
                sample: sample.map(|it| samples.entry(it).or_insert_with(|| it.into()).clone()),
                is_present: true,
                changed: entry,
            };
            rows.push((number, object));
        }
        for (number, old) in state.objects().filter(|(number, _)| is_gone[number.0]) {
            let object = Object {
                is_present: false,
                changed: entry,
                ..old.clone()
            };
            rows.push((number, object));
        }
        rows.sort_by_key(|&(number, _)| number);

        let tally = Tally::new(state, &rows);
        let intake = Self {
            notes: tally.notes(pool.naming),
            warnings: Vec::from_iter(tally.warning(pool.naming)),
            objects,
        };
        if rows.is_empty() && !state.layout.witnesses.is_empty() {
            return Ok((None, intake));
        }
        let event = Event::PoolChanged {
            n_added: tally.n_added,
            former_ids: former_ids(state, &rows),
            layout: Layout {
                naming: pool.naming,
                detail_columns,
                witnesses: witnesses::choose(pool, &intake.objects),
            },
        };
        let change = Change {
            event,
            objects: rows,
        };
        Ok((Some(change), intake))
    }
}

/// The ids that `rows` take from objects which a sheet may name.
fn former_ids(state: &State, rows: &[(ObjectId, Object)]) -> Vec<(String, ObjectId)> {
    let former = |(number, new): &(ObjectId, Object)| {
        let old = state.object(*number).filter(|old| old.is_present)?;
        let is_known = state.offer(*number).is_some() || state.answer(*number).is_some();
        (is_known && (old.id != new.id || !new.is_present)).then(|| (old.id.clone(), *number))
    };
    rows.iter().filter_map(former).collect()
}

impl Tally {
    fn new(state: &State, rows: &[(ObjectId, Object)]) -> Self {
        let mut tally = Self::default();
        for (number, new) in rows {
            match state.object(*number) {
                None => tally.n_added += 1,
                Some(_) if !new.is_present => {
                    tally.n_gone += 1;
                    tally.n_set_aside += usize::from(state.answer(*number).is_some());
                }
                Some(old) if !old.is_present => tally.n_back += 1,
                Some(old) => {
                    // Format 1, which kept no witnesses, hashed other things in some pools.
                    let is_comparable = !state.layout.witnesses.is_empty();
                    tally.n_edited += usize::from(is_comparable && old.content != new.content);
                    tally.n_renamed += usize::from(old.id != new.id);
                }
            }
        }
        tally
    }

    fn notes(&self, naming: Naming) -> Vec<String> {
        let renamed = match naming {
            Naming::RowNumbers => "found in another row",
            Naming::Keys | Naming::Paths => "found under another id",
        };
        let kinds = [
            (self.n_added, "added"),
            (self.n_edited, "changed; any labels stay"),
            (self.n_renamed, renamed),
            (self.n_back, "found again"),
            (self.n_gone, "no longer in the pool"),
        ];
        let kinds = kinds.into_iter().filter(|&(n, _)| n > 0);
        (kinds.map(|(n, what)| format!("{} {what}", counted(n, "object")))).collect()
    }

    fn warning(&self, naming: Naming) -> Option<String> {
        let reason = match naming == Naming::RowNumbers && self.n_added > 0 {
            true => "; without an id column, an edited row counts as a new object",
            false => "",
        };
        let answers = counted(self.n_set_aside, "answer");
        (self.n_set_aside > 0)
            .then(|| format!("{answers} set aside until the objects return{reason}"))
    }
}

/// The labels that the pool has gained or changed since it was last read, where no person has
/// answered. One whose import was undone is not taken again. `objects` has each row's.
pub(super) fn import(
    state: &State,
    pool: &LoadedPool,
    objects: &[ObjectId],
) -> Result<Option<Event>> {
    if !state.settings.takes_labels {
        return Ok(None);
    }
    let names = &pool.table().classes;
    // What each of the pool's names meant before, whatever the project calls that class now.
    let mut meanings = vec![None; names.len()];
    let mut was_meant = HashMap::new();
    let (mut news, mut counts) = (Vec::new(), vec![0; names.len()]);
    for (&object, &label) in objects.iter().zip(&pool.table().labels) {
        let Some(label) = label else { continue };
        let last = state.last_imported(object).filter(|&last| {
            *was_meant
                .entry((label, last))
                .or_insert_with(|| match last {
                    Judgement::Class(class) => state.classes.was_called(class, &names[label]),
                    Judgement::Skip => names[label] == crate::SKIP,
                })
        });
        let answer = state.answer(object);
        if let Some(last) = last.map(|last| state.classes.resolve_judgement(last)) {
            let is_live = last
                .class()
                .is_none_or(|it| state.classes.name(it).is_some());
            meanings[label] = meanings[label].or(is_live.then_some(last));
        } else if answer.is_none_or(|answer| answer.is_imported()) {
            news.push((object, label));
            counts[label] += 1;
        }
    }

    // The commonest classes get the keys.
    let mut labels: Vec<_> = (0..names.len()).filter(|&it| counts[it] > 0).collect();
    labels.sort_by_key(|&label| Reverse(counts[label]));
    let mut namer = Namer::new(&state.classes, FormerNames::Count);
    for label in labels {
        if meanings[label].is_none() {
            meanings[label] = Some(namer.judgement_or_new(&names[label])?);
        }
    }
    let imported = |(object, label): (_, usize)| Some((object, meanings[label]?, Origin::Imported));
    Ok((!news.is_empty()).then(|| Event::Answered {
        new_classes: namer.new_classes,
        answers: news.into_iter().filter_map(imported).collect(),
    }))
}
