//! What the members know of a pool before they see its labels, and fitting them to labels.

use ndarray::{Array2, ArrayView2, Axis};
use rand::Rng;
use svm_prob::stratified_sample;

use super::graph::Graph;
use super::mixture::Mixture;
use super::projection::Projection;
use super::trees::Forest;
use super::{Colleague, Colleagues, Seat, Weights, head};
use crate::auto::sample_rows;
use crate::training::pick;

/// Rows that stand for a pool of any size. All of them are the graph's anchors.
const SAMPLE_ROWS: usize = 4096;

/// Of those, the ones that give the principal components, and that the Gaussians are fitted to.
const SMALL_SAMPLE_ROWS: usize = 1000;

/// Labels that the Gaussians are fitted to.
const MAX_MIXTURE_LABELS: usize = 3000;

/// The rows of `features` that stand for all, in random order.
pub fn sample_of(features: ArrayView2<f32>, rng: &mut impl Rng) -> Array2<f32> {
    features.select(Axis(0), &sample_rows(features.nrows(), SAMPLE_ROWS, rng))
}

/// A pool's shape under one set of feature weights, for members with given weights.
pub struct Survey {
    weights: Weights,
    projection: Projection,
    small_sample: Array2<f32>,
    graph: Option<Graph>,
}

impl Survey {
    /// `sample` is from [`sample_of`].
    pub fn new(
        sample: ArrayView2<f32>,
        feature_weights: &[f32],
        weights: Weights,
        rng: &mut impl Rng,
    ) -> Self {
        let small_sample = head(sample, SMALL_SAMPLE_ROWS);
        let projection = Projection::fit(small_sample, feature_weights, rng);
        let has_graph = (weights.colleagues.iter()).any(|&(seat, _)| seat == Seat::Graph);
        Self {
            weights,
            small_sample: projection.apply(small_sample),
            graph: has_graph.then(|| Graph::new(projection.apply(sample))),
            projection,
        }
    }

    /// Fits the members to `labelled` rows, whose `columns` have each class from 0 to the highest.
    pub fn fit(
        &self,
        labelled: ArrayView2<f32>,
        columns: &[usize],
        rng: &mut impl Rng,
    ) -> Colleagues {
        let n_classes = columns.iter().max().expect("there are labels") + 1;
        let points = self.projection.apply(labelled);
        let mut fit = |seat| match seat {
            Seat::Graph => {
                let graph = self.graph.as_ref().expect("it was built for this seat");
                Colleague::Graph(graph.spread(points.view(), columns, n_classes))
            }
            Seat::Trees => Colleague::Trees(Forest::fit(labelled, columns, n_classes, rng)),
            Seat::Mixture(spread) => {
                let rows = stratified_sample(columns, MAX_MIXTURE_LABELS, 5, rng);
                let points = points.select(Axis(0), &rows);
                let points = [points.view(), self.small_sample.view()];
                Colleague::Mixture(Mixture::fit(
                    points,
                    &pick(columns, &rows),
                    n_classes,
                    spread,
                ))
            }
        };
        let seats = self.weights.colleagues.iter();
        Colleagues {
            svm_weight: self.weights.svm,
            projection: self.projection.clone(),
            members: seats.map(|&(seat, weight)| (weight, fit(seat))).collect(),
        }
    }
}
