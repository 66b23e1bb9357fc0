//! Spreading labels over the graph of nearest neighbours.
//!
//! The anchors' scores `F` solve `(I - αS + D) F = Y`. `S` is the graph, normalised by degree as in
//! Zhou et al. (2004). `Y` holds the labels, each shared among its nearest anchors, and the
//! diagonal `D` its row sums, which holds an anchor to its labels as in Zhu et al. (2003). So a
//! class gains little by having many labels in one place.

use std::array::from_fn;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::into_log_shares;
use super::neighbours::{Anchors, Link};

/// `α`: how much of a label survives each step along the graph.
const REACH: f32 = 0.99;

/// Steps of conjugate gradients. A label travels one link in each.
const N_STEPS: usize = 30;

/// Classes that are solved for at once, one in each lane of a vector.
const LANES: usize = 8;
type Lanes = [f32; LANES];

/// The scores' power and floor, at which held-out labels of the development tables ask for a
/// temperature near 1.
const POWER: f32 = 1.5;
const FLOOR: f32 = 1e-3;

/// The anchors, each linked to its nearest others.
pub struct Graph {
    anchors: Anchors,
    /// The rows of `αS`.
    links: Vec<Vec<Link>>,
}

/// Labels spread over a [`Graph`]. A point gets the weighted mean of its nearest anchors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spreading {
    anchors: Anchors,
    /// `F`, `(anchors, classes)`.
    masses: Array2<f32>,
}

impl Graph {
    pub fn new(points: Array2<f32>) -> Self {
        let (anchors, nearest) = Anchors::linked(points);
        let mut links = vec![Vec::new(); nearest.len()];
        for (anchor, nearest) in nearest.into_iter().enumerate() {
            for link in nearest {
                links[anchor].push(link);
                links[link.anchor].push(Link { anchor, ..link });
            }
        }
        let degrees = Vec::from_iter(links.iter().map(|links| total_weight(links)));
        for (links, degree) in links.iter_mut().zip(&degrees) {
            links.sort_by_key(|link| link.anchor);
            links.dedup_by(|again, link| {
                let is_mutual = again.anchor == link.anchor;
                link.weight += f32::from(is_mutual) * again.weight;
                is_mutual
            });
            for link in links {
                link.weight *= REACH / (degree * degrees[link.anchor]).sqrt();
            }
        }
        Self { anchors, links }
    }

    /// Spreads the labels of `points`, whose classes are the `columns` below `n_classes`.
    pub fn spread(
        &self,
        points: ArrayView2<f32>,
        columns: &[usize],
        n_classes: usize,
    ) -> Spreading {
        let n_anchors = self.links.len();
        let mut sources = vec![vec![[0.0; LANES]; n_anchors]; n_classes.div_ceil(LANES)];
        let mut diagonal = vec![1.0; n_anchors];
        for (links, column) in self.anchors.links(points).iter().zip(columns) {
            let total = total_weight(links);
            for link in links {
                sources[column / LANES][link.anchor][column % LANES] += link.weight / total;
                diagonal[link.anchor] += link.weight / total;
            }
        }
        let solved = sources.into_par_iter().map(|y| self.solve(&diagonal, y));
        let solved: Vec<_> = solved.collect();
        // Where no label has reached, the classes are level.
        let mass = |(anchor, class): (usize, usize)| {
            solved[class / LANES][anchor][class % LANES].max(1e-9)
        };
        Spreading {
            anchors: self.anchors.clone(),
            masses: Array2::from_shape_fn((n_anchors, n_classes), mass),
        }
    }

    /// Conjugate gradients on `(diagonal - αS) F = sources`, in each lane.
    fn solve(&self, diagonal: &[f32], sources: Vec<Lanes>) -> Vec<Lanes> {
        let dot = |a: &[Lanes], b: &[Lanes]| {
            let terms = a.iter().zip(b);
            terms.fold([0.0; LANES], |sum, (a, b)| plus_product(sum, *a, *b))
        };
        // An empty lane, or one that has converged, takes no more steps.
        let ratio = |a: Lanes, b: Lanes| from_fn(|i| if b[i] > 1e-20 { a[i] / b[i] } else { 0.0 });
        let mut solution = vec![[0.0; LANES]; sources.len()];
        let (mut residual, mut direction) = (sources.clone(), sources);
        let (mut norm, mut image) = (dot(&residual, &residual), solution.clone());
        for _ in 0..N_STEPS {
            al_simd::checkpoint();
            for (anchor, image) in image.iter_mut().enumerate() {
                let own = direction[anchor].map(|value| value * diagonal[anchor]);
                *image = self.links[anchor].iter().fold(own, |sum, link| {
                    plus_product(sum, [-link.weight; LANES], direction[link.anchor])
                });
            }
            let step: Lanes = ratio(norm, dot(&direction, &image));
            for anchor in 0..image.len() {
                solution[anchor] = plus_product(solution[anchor], step, direction[anchor]);
                residual[anchor] = plus_product(residual[anchor], step.map(|x| -x), image[anchor]);
            }
            let last_norm = std::mem::replace(&mut norm, dot(&residual, &residual));
            let turn = ratio(norm, last_norm);
            for (direction, &residual) in direction.iter_mut().zip(&residual) {
                *direction = plus_product(residual, turn, *direction);
            }
        }
        solution
    }
}

impl Spreading {
    pub fn scores(&self, points: ArrayView2<f32>) -> Array2<f32> {
        let mut masses = Array2::zeros((points.nrows(), self.masses.ncols()));
        for (mut row, links) in masses.outer_iter_mut().zip(self.anchors.links(points)) {
            for link in links {
                row.scaled_add(link.weight, &self.masses.row(link.anchor));
            }
        }
        into_log_shares(masses.view_mut(), POWER, FLOOR);
        masses
    }

    pub fn fits(&self, n_axes: usize, n_classes: usize) -> bool {
        let (n_anchors, width) = self.anchors.dim();
        n_anchors > 0 && width == n_axes && self.masses.dim() == (n_anchors, n_classes)
    }
}

#[inline(always)]
fn plus_product(sum: Lanes, a: Lanes, b: Lanes) -> Lanes {
    from_fn(|lane| sum[lane] + a[lane] * b[lane])
}

fn total_weight(links: &[Link]) -> f32 {
    links.iter().map(|link| link.weight).sum()
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;
    use rand::Rng;

    use super::*;
    use crate::auto::linear::inverse;
    use crate::seed::{Purpose, stream};

    #[test]
    fn the_solution_is_that_of_the_inverted_matrix() {
        let rng = &mut stream(0, Purpose::Training, 0);
        let graph = Graph::new(Array2::from_shape_simple_fn((60, 4), || rng.random()));
        let diagonal = Vec::from_iter((0..60).map(|anchor| 1.0 + f32::from(anchor < 3)));
        let mut matrix = Array2::from_diag(
            &diagonal
                .iter()
                .map(|&x| f64::from(x))
                .collect::<ndarray::Array1<_>>(),
        );
        for (anchor, links) in graph.links.iter().enumerate() {
            for link in links {
                matrix[[anchor, link.anchor]] -= f64::from(link.weight);
            }
        }
        assert_eq!(matrix, matrix.t());
        let expected = inverse(matrix).unwrap();
        let sources = (0..60).map(|anchor| from_fn(|lane| f32::from(lane == anchor && lane < 3)));
        for (anchor, found) in graph.solve(&diagonal, sources.collect()).iter().enumerate() {
            for lane in 0..3 {
                // The rounding of f32, times a condition number of about 100.
                assert!((f64::from(found[lane]) - expected[[anchor, lane]]).abs() < 1e-4);
            }
            assert_eq!(found[3], 0.0);
        }
    }

    #[test]
    fn one_label_at_the_end_of_each_of_two_bands_classes_both() {
        let rng = &mut stream(0, Purpose::Training, 0);
        let mut points = Array2::from_shape_fn((300, 2), |(row, axis)| match axis {
            0 => (row / 2) as f32 / 100.0,
            _ => (row % 2) as f32 * 0.6 + rng.random_range(0.0..0.3),
        });
        points.swap([1, 0], [299, 0]);
        let labelled = points.select(Axis(0), &[0, 1]);
        let spreading = Graph::new(points.clone()).spread(labelled.view(), &[0, 1], 2);
        let scores = spreading.scores(points.view());
        assert!((0..300).all(|row| scores[[row, row % 2]] > scores[[row, 1 - row % 2]]));
    }
}
