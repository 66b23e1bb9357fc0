//! Labels that deserve a second look.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::{GivenAnswer, Project, State};
use crate::Result;
use crate::assess::Objection;
use crate::store::{Event, Judgement, ObjectId, Origin};

/// A label that may be wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// The object's id in the pool.
    pub id: String,
    /// Its label.
    pub given: String,
    /// Who gave that.
    pub author: String,
    /// The class that it may be instead.
    pub suggestion: String,
    /// The person who said so, or `None` if it was a model that never saw the label.
    pub suggested_by: Option<String>,
    /// Its image: a path, or a name in an EcoTaxa export.
    pub image: Option<String>,
    /// Its cells in the [shown columns](Project::shown_columns).
    pub cells: Vec<String>,
}

/// Who disagrees with a label.
#[derive(Clone, Copy)]
pub(crate) enum Dissent {
    /// Their answer was replaced by someone who had not seen it.
    Person(GivenAnswer),
    Model(Objection),
}

impl Dissent {
    pub fn judgement(self) -> Judgement {
        match self {
            Self::Person(answer) => answer.judgement,
            Self::Model(objection) => Judgement::Class(objection.predicted),
        }
    }

    pub fn person(self, state: &State) -> Option<&str> {
        match self {
            Self::Person(answer) => Some(state.author_of(answer)),
            Self::Model(_) => None,
        }
    }
}

impl Project {
    /// Up to `n` labels that may be wrong: those that people disagree on, then those that a model
    /// doubts most. Answer one again to correct or confirm it, and it is not listed again.
    pub fn review(&mut self, n: usize) -> Result<Vec<Doubt>> {
        self.refresh()?;
        let objections = self.snapshot().assess()?.objections;
        let ranked = self.ranked_answers(&objections, |_| true).into_iter();
        let doubted = ranked.filter_map(|(object, dissent)| Some((object, dissent?)));
        let doubted: Vec<_> = doubted.take(n).collect();
        let doubt = |&(object, dissent): &(ObjectId, Dissent)| {
            let (state, row) = (self.state(), self.row(object)?);
            let answer = state.answer(object)?;
            Some(Doubt {
                id: state.id(object).into(),
                given: state.classes.word(answer.judgement).into(),
                author: state.author_of(answer).into(),
                suggestion: state.classes.word(dissent.judgement()).into(),
                suggested_by: dissent.person(state).map(String::from),
                image: self.pool.picture_name(row),
                cells: self.pool.cells(row, self.pool.shown()),
            })
        };
        let doubts = doubted.iter().filter_map(doubt).collect();
        let objects: Vec<_> = doubted.iter().map(|&(object, _)| object).collect();
        self.journal.commit(&self.desk, |_| {
            let event = (!objects.is_empty()).then_some(Event::Doubted(objects));
            Ok((event, doubts))
        })
    }

    /// The objects whose answers are wanted: the doubted ones in order, then the newest first.
    pub(crate) fn ranked_answers(
        &self,
        objections: &HashMap<ObjectId, Objection>,
        is_wanted: impl Fn(Judgement) -> bool,
    ) -> Vec<(ObjectId, Option<Dissent>)> {
        let wanted = self
            .state()
            .answers()
            .filter(|it| is_wanted(it.1.judgement));
        let mut ranked: Vec<_> = wanted
            .map(|(object, answer)| {
                let dissent = self.dissent(object, answer, objections);
                let rank = match dissent {
                    Some(Dissent::Person(_)) => (0, 0),
                    Some(Dissent::Model(objection)) => (1, objection.rank),
                    None => (2, 0),
                };
                ((rank, Reverse(answer.entry)), (object, dissent))
            })
            .collect();
        ranked.sort_by_key(|&(order, _)| order);
        ranked.into_iter().map(|(_, listed)| listed).collect()
    }

    fn dissent(
        &self,
        object: ObjectId,
        answer: GivenAnswer,
        objections: &HashMap<ObjectId, Objection>,
    ) -> Option<Dissent> {
        if answer.origin == Origin::Review {
            return None;
        }
        let replaced = self.state().all_answers(object).nth_back(1);
        let replaced = replaced.filter(|it| !it.is_imported() && it.judgement != answer.judgement);
        // The objection may be older than the answer, or than a merge.
        let objection = objections.get(&object).copied().filter(|objection| {
            answer.judgement == Judgement::Class(objection.given)
                && self.state().classes.name(objection.predicted).is_some()
        });
        (replaced.map(Dissent::Person)).or(objection.map(Dissent::Model))
    }
}
