//! Choosing what to ask: the loop's picks, mixed with audit rows, and other ones for each desk.

use std::time::{Duration, SystemTime};

use al_loop::{Model, Prediction, RowId};
use ndarray::Axis;
use serde::Serialize;

use super::{Project, State};
use crate::Result;
use crate::learning::{Adviser, auto_for_one_round};
use crate::snapshot::Snapshot;
use crate::store::{Desk, Event, ObjectId};

/// How long a silent desk keeps its questions to itself. A tab may have been closed, and a sheet
/// may be on its way to someone.
const TAB_LEASE: Duration = Duration::from_secs(15 * 60);
const SHEET_LEASE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// An object to label.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// Its id in the pool.
    pub id: String,
    /// The model's class for it. An audit row has none, lest it sway the answer.
    pub suggestion: Option<String>,
    /// The probability of that class.
    pub confidence: Option<f32>,
    /// Whether it was drawn at random, to measure the model by.
    pub is_audit: bool,
    /// Its image: a path, or a name in an EcoTaxa export.
    pub image: Option<String>,
    /// Its cells in the [shown columns](Project::shown_columns).
    pub cells: Vec<String>,
}

impl Project {
    /// The next `n` objects to label, or all that are left. Those that this author asked for
    /// earlier and left open come first, so asking twice gives the same objects. Those that are out
    /// with another author or on the page are not given.
    pub fn next(&mut self, n: usize) -> Result<Vec<Question>> {
        self.refresh()?;
        let (mut snapshot, state) = (self.snapshot_for_one_round(), self.state());
        let desk = self.desk.clone();
        snapshot.open.extend(self.on_show(|other| *other != desk));
        let n_held = state.open().filter(|&it| state.is_with(it, &desk)).count();
        // As many as if there were no audit, which may draw some of the same objects.
        let n_new = n.min(self.n_rows()).saturating_sub(n_held);
        let round = Adviser::new(&snapshot)?.advise(&snapshot, n_new)?;
        let batch = self.offer(&desk, n, &round.picks)?;
        let suggestions = self.suggestions(&batch, round.model.as_ref())?;
        Ok(self.questions(&batch, suggestions))
    }

    pub(crate) fn snapshot_for_one_round(&self) -> Snapshot {
        Snapshot {
            recipe: self.recipe.clone().unwrap_or_else(auto_for_one_round),
            ..self.snapshot()
        }
    }

    pub(crate) fn questions(
        &self,
        objects: &[ObjectId],
        suggestions: Vec<Option<Prediction>>,
    ) -> Vec<Question> {
        let question = |(&object, best): (&ObjectId, Option<Prediction>)| {
            let (state, row) = (self.state(), self.row(object)?);
            Some(Question {
                id: state.id(object).to_owned(),
                suggestion: best.map(|best| state.classes.last_name(best.class).to_owned()),
                confidence: best.map(|best| best.confidence),
                is_audit: state.is_audit(object),
                image: self.pool.picture_name(row),
                cells: self.pool.cells(row, self.pool.shown()),
            })
        };
        let suggested = objects.iter().zip(suggestions);
        suggested.filter_map(question).collect()
    }

    pub(crate) fn object(&self, row: RowId) -> ObjectId {
        self.objects[row.0]
    }

    /// The unanswered rows that `desk` may be shown unasked. Audit rows are not among them, nor
    /// those that are with other desks, unless it `takes_over`.
    pub(crate) fn unclaimed(&self, desk: &Desk, takes_over: bool) -> Vec<RowId> {
        let state = self.state();
        let is_claimed = |&object: &ObjectId| {
            let is_free = takes_over || state.is_with(object, desk) || is_abandoned(state, object);
            state.is_audit(object) || !is_free
        };
        let answered = state.answers().map(|(object, _)| object);
        let taken = answered.chain(state.open().filter(is_claimed));
        let shown = self.on_show(|other| !takes_over && other != desk);
        let mut is_free = vec![true; self.n_rows()];
        for row in taken.filter_map(|object| self.row(object)).chain(shown) {
            is_free[row.0] = false;
        }
        let rows = (0..self.n_rows()).filter(|&row| is_free[row]);
        rows.map(RowId).collect()
    }

    /// The unanswered rows that are on show at the desks that `count`.
    pub(crate) fn on_show(&self, count: impl Fn(&Desk) -> bool) -> Vec<RowId> {
        let state = self.state();
        let shown =
            (state.shown.iter()).filter(|(desk, it)| count(desk) && !has_lapsed(desk, it.time));
        let objects = shown.flat_map(|(_, it)| &it.objects).copied();
        let open = objects.filter(|&object| state.answer(object).is_none());
        open.filter_map(|object| self.row(object)).collect()
    }

    /// Records that `desk` now has `objects` before it, and no longer those that it was shown last.
    pub(crate) fn show(&mut self, desk: &Desk, objects: &[ObjectId]) -> Result<()> {
        self.journal.commit(desk, |state| {
            let had_any = (state.shown.get(desk)).is_some_and(|it| !it.objects.is_empty());
            let is_news = had_any || !objects.is_empty();
            Ok((is_news.then(|| Event::Shown(objects.to_vec())), ()))
        })
    }

    /// The number of open questions that are out with other authors or on the page.
    pub fn n_out_with_others(&self) -> usize {
        self.out_with_others(&self.desk).count()
    }

    /// Makes those questions this author's, for when nobody else is going to answer them.
    pub fn take_over(&mut self) -> Result<()> {
        self.take_over_at(&self.desk.clone())
    }

    pub(crate) fn out_with_others(&self, desk: &Desk) -> impl Iterator<Item = ObjectId> {
        let state = self.state();
        state.open().filter(|&object| !state.is_with(object, desk))
    }

    pub(crate) fn take_over_at(&mut self, desk: &Desk) -> Result<()> {
        self.journal.commit(desk, |state| {
            let again = state.open().filter(|&it| !state.is_with(it, desk));
            Ok((offered(Vec::new(), Vec::new(), again.collect()), ()))
        })
    }

    /// Tops `desk`'s open objects up to `n`: with those that others have abandoned, with audit rows,
    /// and with the best of `picks`. If those run out, more audit rows take their place, which
    /// needs no model.
    pub(crate) fn offer(
        &mut self,
        desk: &Desk,
        n: usize,
        picks: &[RowId],
    ) -> Result<Vec<ObjectId>> {
        let (objects, rows) = (&self.objects, &self.rows);
        self.journal.commit(desk, |state| {
            let has_row = |object: &ObjectId| rows.get(object.0).is_some_and(Option::is_some);
            let open = state.open().filter(has_row);
            let (own, others): (Vec<_>, Vec<_>) = open.partition(|&it| state.is_with(it, desk));
            let abandoned = others.into_iter().filter(|&it| is_abandoned(state, it));
            let mut batch: Vec<_> = own.into_iter().chain(abandoned).take(n).collect();
            // An object that goes out again may do so under another id.
            let is_settled = |&object: &ObjectId| {
                let is_recent = state
                    .offer(object)
                    .is_some_and(|it| it.last > state.pool_entry);
                is_recent && state.is_with(object, desk)
            };
            let again = batch.iter().copied().filter(|it| !is_settled(it)).collect();

            let n_new = n.min(objects.len()) - batch.len();
            let upcoming = state.audit.upcoming().take_while(has_row).take(n_new);
            let is_free =
                |object: &ObjectId| state.is_present(*object) && state.audit.is_waiting(*object);
            let picks = picks.iter().map(|row| objects[row.0]).filter(is_free);
            let (audit, picked) = mix(state, upcoming.collect(), picks, n_new);
            batch.extend(audit.iter().chain(&picked));
            Ok((offered(audit, picked, again), batch))
        })
    }

    /// What `model` suggests for each of `objects` that has no answer. There is nothing for an
    /// audit row, or if the class has gone since.
    pub(crate) fn suggestions(
        &self,
        objects: &[ObjectId],
        model: Option<&Model>,
    ) -> Result<Vec<Option<Prediction>>> {
        let (state, mut suggestions) = (self.state(), vec![None; objects.len()]);
        let placed = |(at, &object): (usize, &ObjectId)| {
            let row = self.row(object)?;
            (!state.is_audit(object) && state.answer(object).is_none()).then_some((at, row.0))
        };
        let (places, rows): (Vec<_>, Vec<_>) =
            objects.iter().enumerate().filter_map(placed).unzip();
        if let Some(model) = model.filter(|_| !rows.is_empty()) {
            let features = self.pool.scaled().1.select(Axis(0), &rows);
            for (at, best) in places.into_iter().zip(model.predict(features.view())?) {
                suggestions[at] = state.classes.name(best.class).and(Some(best));
            }
        }
        Ok(suggestions)
    }
}

fn offered(audit: Vec<ObjectId>, picked: Vec<ObjectId>, again: Vec<ObjectId>) -> Option<Event> {
    (audit.len() + picked.len() + again.len() > 0).then_some(Event::Offered {
        audit,
        picked,
        again,
    })
}

fn is_abandoned(state: &State, object: ObjectId) -> bool {
    let desk = state.offer(object).and_then(|offer| offer.desk.as_deref());
    desk.is_none_or(|desk| (state.last_seen(desk)).is_some_and(|time| has_lapsed(desk, time)))
}

fn has_lapsed(desk: &Desk, since: SystemTime) -> bool {
    let lease = desk.tab.as_ref().map_or(SHEET_LEASE, |_| TAB_LEASE);
    since.elapsed().is_ok_and(|silence| silence > lease)
}

/// The first of the `upcoming` audit rows and of the `picks`, `n_new` in all if there are as many.
fn mix(
    state: &State,
    mut upcoming: Vec<ObjectId>,
    picks: impl Iterator<Item = ObjectId> + Clone,
    n_new: usize,
) -> (Vec<ObjectId>, Vec<ObjectId>) {
    let key = |object| state.audit.key(object);
    let mut n_drawn = n_to_draw(state, n_new).min(upcoming.len());
    loop {
        // A pick that the draw reaches is an audit row, and leaves room for one more.
        let reached = upcoming[..n_drawn].last().copied().map(key);
        let undrawn = picks.clone().filter(|&pick| Some(key(pick)) > reached);
        let picked: Vec<_> = undrawn.take(n_new - n_drawn).collect();
        let n_needed = (n_new - picked.len()).min(upcoming.len());
        if n_needed <= n_drawn {
            upcoming.truncate(n_drawn);
            return (upcoming, picked);
        }
        n_drawn = n_needed;
    }
}

/// How many of `n_new` questions keep the audit at its share, or let late arrivals catch up.
fn n_to_draw(state: &State, n_new: usize) -> usize {
    let n_offered = state.offers().count();
    let n_drawn = state.offers().filter(|it| state.is_audit(it.0)).count();
    let due = (state.settings.audit_share * (n_offered + n_new) as f64).round() as usize;
    let overdue = state.audit.n_overdue(n_new.div_ceil(2));
    due.saturating_sub(n_drawn).max(overdue).min(n_new)
}
