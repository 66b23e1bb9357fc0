//! What an assessment is made from: features and answers, and nothing of where they are kept.

use al_loop::{ClassId, Labels, Recipe, RowId};
use ndarray::ArrayView2;

pub(crate) struct Evidence<'a> {
    /// `(rows, features)`, as learners see them.
    pub features: ArrayView2<'a, f32>,
    pub recipe: &'a Recipe,
    pub seed: u64,
    /// Every class, by rising number. The numbers may have gaps.
    pub classes: Vec<(ClassId, &'a str)>,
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
    pub fn n_rows(&self) -> usize {
        self.features.nrows()
    }

    /// One more than the highest class number.
    pub fn n_class_numbers(&self) -> usize {
        self.classes.last().map_or(0, |(class, _)| class.0 + 1)
    }

    /// The label state that has all answers.
    pub fn labels(&self) -> Labels {
        self.labels_of(self.observations)
    }

    /// The label state that has only these, in this order.
    pub fn labels_of<'a>(&self, observations: impl IntoIterator<Item = &'a Observation>) -> Labels {
        let labelled = (observations.into_iter()).filter_map(|seen| Some((seen.row, seen.class?)));
        Labels::from_ordered(self.n_rows(), labelled).expect("each row is observed once")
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
            weight: Weight::Sampled,
        };
        answers.into_iter().enumerate().map(observe).collect()
    }
}
