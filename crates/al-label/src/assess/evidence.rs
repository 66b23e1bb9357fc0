//! What an assessment is made from: features and answers, and nothing of where they are kept.

use std::collections::BTreeSet;

use al_loop::{ClassId, Labels, Recipe, RowId};
use ndarray::ArrayView2;

use crate::taxonomy::Tree;

pub(crate) struct Evidence<'a> {
    /// `(rows, features)`, as learners see them: the pool's rows, and then those of earlier work.
    pub features: ArrayView2<'a, f32>,
    /// The class of each of those last rows.
    pub earlier: &'a [ClassId],
    pub recipe: &'a Recipe,
    pub seed: u64,
    /// Every class, by rising number. The numbers may have gaps.
    pub classes: Vec<(ClassId, &'a str)>,
    pub tree: &'a Tree,
    /// The parents whose labels mean "unsure which", and which no model learns.
    pub unsure: &'a BTreeSet<ClassId>,
    /// In the order of answering.
    pub observations: &'a [Observation],
    /// The rows that are out for labelling.
    pub open: &'a [RowId],
}

/// An answered row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation {
    pub row: RowId,
    /// `None` if the person could not tell.
    pub class: Option<ClassId>,
    pub is_audit: bool,
    /// Whether a person picked it out, in bulk or by a search, perhaps for its class.
    pub is_chosen: bool,
    pub weight: Weight,
}

/// What an answered object counts for when estimating the unlabelled pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Weight {
    Sampled,
    /// This many sampled objects are expected to stand for it, and not for an unlabelled one.
    Withdrawn(f64),
}

impl Weight {
    /// The factor of its object in a sum over the sample.
    pub fn signed(self) -> f64 {
        match self {
            Self::Sampled => 1.0,
            Self::Withdrawn(odds) => -odds,
        }
    }
}

impl Evidence<'_> {
    /// The size of the pool.
    pub fn n_rows(&self) -> usize {
        self.features.nrows() - self.earlier.len()
    }

    /// One more than the highest class number.
    pub fn n_class_numbers(&self) -> usize {
        self.classes.last().map_or(0, |(class, _)| class.0 + 1)
    }

    /// The pool's labels, as they were given.
    pub fn answers(&self) -> Labels {
        let labelled = (self.observations.iter()).filter_map(|seen| Some((seen.row, seen.class?)));
        Labels::from_ordered(self.n_rows(), labelled).expect("each row is observed once")
    }

    /// What a learner is trained on, over all the rows of `features`.
    pub fn labels(&self) -> Labels {
        self.labels_of(self.observations)
    }

    /// What it would be trained on if there were only these answers, in this order.
    pub fn labels_of<'a>(&self, observations: impl IntoIterator<Item = &'a Observation>) -> Labels {
        let earlier = (self.n_rows()..)
            .map(RowId)
            .zip(self.earlier.iter().copied());
        let own = (observations.into_iter()).filter_map(|seen| Some((seen.row, seen.class?)));
        let learnt = earlier.chain(own).filter(|it| !self.unsure.contains(&it.1));
        Labels::from_ordered(self.features.nrows(), learnt).expect("each row is observed once")
    }

    /// The rows that a learner has no label for, and that nobody should be asked about.
    pub fn closed(&self) -> Vec<RowId> {
        let earlier = (self.n_rows()..)
            .map(RowId)
            .zip(self.earlier.iter().copied().map(Some));
        let own = self.observations.iter().map(|seen| (seen.row, seen.class));
        let unlearnt = (earlier.chain(own))
            .filter(|(_, class)| class.is_none_or(|class| self.unsure.contains(&class)));
        (unlearnt.map(|it| it.0).chain(self.open.iter().copied())).collect()
    }

    /// The rows with neither a label nor a skip.
    pub fn unanswered(&self) -> Vec<RowId> {
        let mut is_answered = vec![false; self.n_rows()];
        for seen in self.observations {
            is_answered[seen.row.0] = true;
        }
        (0..is_answered.len())
            .filter(|&row| !is_answered[row])
            .map(RowId)
            .collect()
    }

    pub fn skipped(&self) -> impl Iterator<Item = RowId> {
        let skips = self.observations.iter().filter(|seen| seen.class.is_none());
        skips.map(|seen| seen.row)
    }
}

#[cfg(test)]
impl Observation {
    /// An audit sample with these answers, which are class numbers or skips.
    pub fn sample(answers: impl IntoIterator<Item = Option<usize>>) -> Vec<Self> {
        let observe = |(row, class): (usize, Option<usize>)| Self {
            row: RowId(row),
            class: class.map(ClassId),
            is_audit: true,
            is_chosen: false,
            weight: Weight::Sampled,
        };
        answers.into_iter().enumerate().map(observe).collect()
    }
}
