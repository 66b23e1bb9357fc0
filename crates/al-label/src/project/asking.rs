//! Choosing what to ask: the loop's picks, mixed with audit rows.

use al_loop::RowId;
use serde::Serialize;

use super::event::{Event, ObjectId};
use super::{Project, State};
use crate::Result;
use crate::recipe::{self, Guesses};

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
}

impl Project {
    /// The next `n` objects to label, or all that are left. Those that were asked for earlier and
    /// are still open come first, so asking twice gives the same objects.
    pub fn next(&mut self, n: usize) -> Result<Vec<Question>> {
        self.refresh()?;
        let evidence = self.evidence();
        let mut active = recipe::active_loop(&evidence.pool, recipe::one_round(), evidence.seed)?;
        let n_new = n.min(self.n_rows()).saturating_sub(evidence.open.len());
        // As many as if there were no audit, which may draw some of the same objects.
        let (picks, guesses) = recipe::advise(&mut active, &evidence, n_new)?;
        let question = |project: &Self, object: ObjectId| {
            let (state, guess) = (project.state(), project.suggestion(object, &guesses));
            Question {
                id: state.objects[object.0].id.clone(),
                suggestion: guess.map(|(class, _)| state.class_name(class).to_owned()),
                confidence: guess.map(|(_, confidence)| confidence),
                is_audit: state.is_audit(object),
                image: project
                    .row(object)
                    .and_then(|row| project.pool.picture_name(row)),
            }
        };
        let batch = self.offer(n, &picks)?;
        Ok(batch
            .into_iter()
            .map(|object| question(self, object))
            .collect())
    }

    /// Tops the open objects up to `n`, with audit rows and then the best of `picks`. If those run
    /// out, more audit rows take their place, which needs no model.
    pub(crate) fn offer(&mut self, n: usize, picks: &[RowId]) -> Result<Vec<ObjectId>> {
        let (objects, rows) = (&self.objects, &self.rows);
        self.journal.commit(|state| {
            let has_row = |object: &ObjectId| rows.get(object.0).is_some_and(Option::is_some);
            let mut batch: Vec<_> = state.open().filter(has_row).take(n).collect();
            let n_new = n.min(objects.len()) - batch.len();
            let upcoming: Vec<_> = state
                .audit
                .upcoming()
                .take_while(has_row)
                .take(n_new)
                .collect();
            let is_free =
                |object: &ObjectId| state.is_present(*object) && state.audit.is_waiting(*object);
            let picks = picks.iter().map(|row| objects[row.0]).filter(is_free);

            // A pick that the draw reaches is an audit row, and leaves room for one more.
            let mut n_drawn = n_to_draw(state, n_new).min(upcoming.len());
            let last_key = |n_drawn: usize| {
                upcoming[..n_drawn]
                    .last()
                    .map(|&last| state.audit.key(last))
            };
            let picked = loop {
                let undrawn = picks
                    .clone()
                    .filter(|&pick| Some(state.audit.key(pick)) > last_key(n_drawn));
                let picked: Vec<_> = undrawn.take(n_new - n_drawn).collect();
                let n_needed = (n_new - picked.len()).min(upcoming.len());
                if n_needed <= n_drawn {
                    break picked;
                }
                n_drawn = n_needed;
            };
            let audit = upcoming[..n_drawn].to_vec();
            batch.extend(audit.iter().chain(&picked));
            let is_news = !(audit.is_empty() && picked.is_empty());
            Ok((is_news.then_some(Event::Offered { audit, picked }), batch))
        })
    }

    /// What to suggest for `object`: nothing for an audit row, or if the class has gone since.
    pub(crate) fn suggestion(&self, object: ObjectId, guesses: &Guesses) -> Option<recipe::Guess> {
        let state = self.state();
        let guess = guesses.get(self.row(object)?)?;
        (!state.is_audit(object) && state.classes.name(guess.0).is_some()).then_some(guess)
    }
}

/// How many of `n_new` questions keep the audit at its share, or let late arrivals catch up.
fn n_to_draw(state: &State, n_new: usize) -> usize {
    let (n_offered, n_drawn) = state.n_offered();
    let due = (state.settings.audit_share * (n_offered + n_new) as f64).round() as usize;
    let overdue = state.audit.n_overdue(n_new.div_ceil(2));
    due.saturating_sub(n_drawn).max(overdue).min(n_new)
}
