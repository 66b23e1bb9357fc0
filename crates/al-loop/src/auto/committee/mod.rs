//! Several kinds of classifier that answer as one.
//!
//! Each member gives a row a score for each class, on the scale of a log-probability. The
//! committee's probabilities are the softmax of their weighted sum. A [`Survey`] holds what the
//! members know of the unlabelled rows, and [`Evidence`] from held-out labels gives the weights.

mod evidence;
mod graph;
mod mixture;
mod neighbours;
mod projection;
mod survey;
mod trees;
mod weights;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(super) use self::evidence::{Evidence, Examination};
use self::graph::Spreading;
use self::mixture::Mixture;
use self::projection::Projection;
pub(super) use self::survey::{Survey, sample_of};
use self::trees::Forest;
pub(super) use self::weights::Weights;
use crate::model::svm_probabilities;
use crate::{ClassId, Result};

/// The SVM's score for a row on its margin, whatever its `A`: about what held-out labels ask for.
const MARGIN_LOGIT: f64 = 3.0;

/// Below this `‖w‖`, the classes' rows are identical, and `A` has no scale.
const MIN_WEIGHT_NORM: f64 = 1e-6;

/// Rows that a thread scores at a time.
const CHUNK_ROWS: usize = 256;

/// A kind of member beside the SVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Seat {
    Graph,
    Trees,
    Mixture(mixture::Spread),
}

impl Seat {
    pub const MIXTURES: [Self; 2] = [
        Self::Mixture(mixture::Spread::Shared),
        Self::Mixture(mixture::Spread::OfEachClass),
    ];
}

/// An SVM and its colleagues, fitted to the same labels.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Committee {
    pub svm: svm_prob::Model,
    colleagues: Colleagues,
}

/// The members beside the SVM, and the weight of every member's scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Colleagues {
    svm_weight: f32,
    projection: Projection,
    members: Vec<(f32, Colleague)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Colleague {
    Graph(Spreading),
    Trees(Forest),
    Mixture(Mixture),
}

impl Committee {
    /// The probabilities of `rows`, `(rows, classes)`.
    pub fn probabilities(&self, rows: ArrayView2<f32>, classes: &[ClassId]) -> Result<Array2<f32>> {
        let Colleagues {
            svm_weight,
            projection,
            members,
        } = &self.colleagues;
        let mut values = svm_probabilities(&self.svm, rows, classes)?;
        let chunks = values.axis_chunks_iter_mut(Axis(0), CHUNK_ROWS);
        let chunks = Vec::from_iter(chunks.zip(rows.axis_chunks_iter(Axis(0), CHUNK_ROWS)));
        chunks.into_par_iter().for_each(|(mut sums, rows)| {
            al_simd::checkpoint();
            into_svm_scores(&self.svm, sums.view_mut());
            sums *= *svm_weight;
            let points = projection.apply(rows);
            for (weight, member) in members {
                sums.scaled_add(*weight, &member.scores(rows, points.view()));
            }
            softmax(sums);
        });
        Ok(values)
    }

    /// What the members beside the SVM are, in words.
    pub fn colleague_names(&self) -> Vec<&'static str> {
        let members = self.colleagues.members.iter();
        let mut names = Vec::from_iter(members.map(|(_, member)| match member {
            Colleague::Graph(_) => "a neighbour graph",
            Colleague::Trees(_) => "randomised trees",
            Colleague::Mixture(_) => "Gaussian classes",
        }));
        names.dedup();
        names
    }

    /// Whether the SVM's colleagues, which may come from a damaged file, can score such rows.
    pub fn colleagues_fit(&self, n_features: usize, n_classes: usize) -> bool {
        let projection = &self.colleagues.projection;
        let fits = |(_, member): &(f32, Colleague)| match member {
            Colleague::Graph(graph) => graph.fits(projection.n_axes(), n_classes),
            Colleague::Trees(forest) => forest.fits(n_features, n_classes),
            Colleague::Mixture(mixture) => mixture.fits(projection.n_axes(), n_classes),
        };
        projection.fits(n_features) && self.colleagues.members.iter().all(fits)
    }
}

impl Colleagues {
    /// The committee with `svm`, which was fitted to the same labels.
    pub fn with(self, svm: svm_prob::Model) -> Committee {
        Committee {
            svm,
            colleagues: self,
        }
    }
}

impl Colleague {
    /// The scores, `(rows, classes)`, of `rows` whose projections are `points`.
    fn scores(&self, rows: ArrayView2<f32>, points: ArrayView2<f32>) -> Array2<f32> {
        match self {
            Self::Graph(graph) => graph.scores(points),
            Self::Trees(forest) => forest.scores(rows),
            Self::Mixture(mixture) => mixture.scores(points),
        }
    }
}

/// The `A` at which the log-probabilities of an SVM with this `‖w‖` are its scores.
pub(super) fn unit_slope(weight_norm: f64) -> f64 {
    MARGIN_LOGIT * weight_norm.max(MIN_WEIGHT_NORM)
}

/// Turns the probabilities of `svm` into its scores.
fn into_svm_scores(svm: &svm_prob::Model, mut values: ArrayViewMut2<f32>) {
    let factor = (unit_slope(svm.weight_norm()) / svm.slope()) as f32;
    values.mapv_inplace(|p| factor * p.max(f32::MIN_POSITIVE).ln());
}

/// Turns votes into scores: `power` times the logarithm of each class's share, plus `floor`. The
/// floor keeps one member from ruling a class out.
fn into_log_shares(mut votes: ArrayViewMut2<f32>, power: f32, floor: f32) {
    for mut row in votes.outer_iter_mut() {
        let total = row.sum().max(f32::MIN_POSITIVE);
        row.mapv_inplace(|vote| power * (vote / total + floor).ln());
    }
}

/// Turns each row of logits into probabilities.
fn softmax(mut logits: ArrayViewMut2<f32>) {
    for mut row in logits.outer_iter_mut() {
        let top = row.fold(f32::MIN, |top, &logit| top.max(logit));
        // The floor keeps out subnormal numbers, which are slow, and turns a NaN into a number.
        row.mapv_inplace(|logit| (logit - top).max(-30.0).exp());
        row /= row.sum();
    }
}

/// Up to `size` of the first rows.
fn head(rows: ArrayView2<f32>, size: usize) -> ArrayView2<f32> {
    rows.slice_move(s![..size.min(rows.nrows()), ..])
}
