//! Extremely randomised trees (Geurts et al. 2006), grown until their leaves are pure.

use ndarray::{Array2, ArrayView2};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::into_log_shares;
use crate::auto::sample_rows;

/// The trees together learn from about this many rows, which bounds their time and their size. So
/// as the labels grow the trees become fewer, and in the end each takes a sample.
const TOTAL_ROWS: usize = 300_000;
const N_TREES: [usize; 2] = [24, 64];

/// A split is the best of random cuts in this share of the features, up to a limit. In a prototype, the
/// usual root of their number lost 6 points on dna and 2 on covertype.
const FEATURE_SHARE: f64 = 0.4;
const MAX_CUTS: usize = 24;

/// The scores' power and floor, at which held-out labels of the development tables ask for a
/// temperature near 1.
const POWER: f32 = 1.5;
const FLOOR: f32 = 0.01;

/// Trees that each vote for one class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forest {
    n_classes: usize,
    trees: Vec<Vec<Node>>,
}

/// A feature, a threshold, and the next node: rows above the threshold take the one after that.
/// A leaf is its own next node, and has its class in place of the feature.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Node(u32, f32, u32);

impl Forest {
    /// Fits to `rows`, whose classes are the `columns` below `n_classes`.
    pub fn fit(
        rows: ArrayView2<f32>,
        columns: &[usize],
        n_classes: usize,
        rng: &mut impl Rng,
    ) -> Self {
        let n_trees = (TOTAL_ROWS / rows.nrows()).clamp(N_TREES[0], N_TREES[1]);
        let (by_feature, seed) = (rows.t().as_standard_layout().into_owned(), rng.random());
        let grow = |tree: usize| {
            al_simd::checkpoint();
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(tree as u64);
            let mut sample = sample_rows(rows.nrows(), TOTAL_ROWS / n_trees, &mut rng);
            sample.sort_unstable_by_key(|&row| (columns[row], row));
            Grower::new(&by_feature, columns, rng).grow(&mut sample)
        };
        let trees = (0..n_trees).into_par_iter().map(grow).collect();
        Self { n_classes, trees }
    }

    pub fn scores(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        /// Rows that go down a tree side by side, so that none waits for its own last step.
        const ABREAST: usize = 8;
        let (rows, width) = (rows.as_standard_layout(), rows.ncols());
        let values = rows.as_slice().expect("the layout is standard");
        let mut votes = Array2::zeros((rows.nrows(), self.n_classes));
        for tree in &self.trees {
            for (group, values) in values.chunks(ABREAST * width).enumerate() {
                let places = &mut [0; ABREAST][..values.len() / width];
                let mut has_moved = true;
                while std::mem::take(&mut has_moved) {
                    for (lane, place) in places.iter_mut().enumerate() {
                        let Node(feature, threshold, next) = tree[*place];
                        // Any value serves a leaf, whose threshold nothing exceeds.
                        let value = values[lane * width + (feature as usize).min(width - 1)];
                        has_moved |= next as usize != *place;
                        *place = next as usize + usize::from(value > threshold);
                    }
                }
                for (row, &leaf) in (group * ABREAST..).zip(&*places) {
                    votes[[row, tree[leaf].0 as usize]] += 1.0;
                }
            }
        }
        into_log_shares(votes.view_mut(), POWER, FLOOR);
        votes
    }

    pub fn fits(&self, n_features: usize, n_classes: usize) -> bool {
        let is_sound = |tree: &Vec<Node>| {
            let is_sound = |(place, &Node(number, threshold, next)): (usize, &Node)| {
                let (number, next) = (number as usize, next as usize);
                match next == place {
                    true => number < n_classes && threshold == f32::MAX,
                    false => number < n_features && (place..tree.len() - 1).contains(&next),
                }
            };
            !tree.is_empty() && tree.iter().enumerate().all(is_sound)
        };
        self.n_classes == n_classes && self.trees.iter().all(is_sound)
    }
}

/// Grows one tree. A node's rows stay sorted by class, so each class is one run of them.
struct Grower<'a> {
    /// `(features, rows)`.
    by_feature: &'a Array2<f32>,
    columns: &'a [usize],
    rng: ChaCha8Rng,
    /// All the features, in the order of the last draws.
    features: Vec<usize>,
    /// The current node's runs, and its values of one feature.
    run_lengths: Vec<usize>,
    values: Vec<f32>,
}

impl<'a> Grower<'a> {
    fn new(by_feature: &'a Array2<f32>, columns: &'a [usize], rng: ChaCha8Rng) -> Self {
        Self {
            by_feature,
            columns,
            rng,
            features: (0..by_feature.nrows()).collect(),
            run_lengths: Vec::new(),
            values: Vec::new(),
        }
    }

    fn grow(mut self, rows: &mut [usize]) -> Vec<Node> {
        let (mut nodes, mut above) = (vec![Node::default()], Vec::new());
        let mut open = vec![(0, rows)];
        while let Some((place, rows)) = open.pop() {
            let Some((feature, threshold)) = self.best_cut(rows) else {
                // Equal rows may disagree, and then each has its share of the trees.
                let row = rows.partial_shuffle(&mut self.rng, 1).0[0];
                nodes[place] = Node(self.columns[row] as u32, f32::MAX, place as u32);
                continue;
            };
            let (values, mut n_below) = (self.by_feature.row(feature), 0);
            above.clear();
            for at in 0..rows.len() {
                if values[rows[at]] > threshold {
                    above.push(rows[at]);
                } else {
                    rows[n_below] = rows[at];
                    n_below += 1;
                }
            }
            let (low, high) = rows.split_at_mut(n_below);
            high.copy_from_slice(&above);
            nodes[place] = Node(feature as u32, threshold, nodes.len() as u32);
            open.extend([(nodes.len(), low), (nodes.len() + 1, high)]);
            nodes.extend([Node::default(); 2]);
        }
        nodes
    }

    /// The feature and threshold that leave the least Gini impurity, unless `rows` are of one class
    /// or all equal.
    fn best_cut(&mut self, rows: &[usize]) -> Option<(usize, f32)> {
        let runs = rows.chunk_by(|&a, &b| self.columns[a] == self.columns[b]);
        self.run_lengths.clear();
        self.run_lengths.extend(runs.map(<[_]>::len));
        let n_features = self.features.len();
        let mut n_cuts_left = match (self.run_lengths.len(), rows.len()) {
            (1, _) => return None,
            // Every cut is perfect.
            (_, 2) => 1,
            _ => ((FEATURE_SHARE * n_features as f64).ceil() as usize).min(MAX_CUTS),
        };
        let (mut best, mut best_purity) = (None, 0.0);
        for drawn in 0..n_features {
            let other = self.rng.random_range(drawn..n_features);
            self.features.swap(drawn, other);
            let feature = self.features[drawn];
            let Some(threshold) = self.random_threshold(feature, rows) else {
                continue;
            };
            let purity = self.purity(threshold);
            if purity > best_purity {
                (best, best_purity) = (Some((feature, threshold)), purity);
            }
            n_cuts_left -= 1;
            if n_cuts_left == 0 {
                break;
            }
        }
        best
    }

    /// Gathers the values of `feature`, and draws a threshold that parts them, if they differ.
    fn random_threshold(&mut self, feature: usize, rows: &[usize]) -> Option<f32> {
        let all = self.by_feature.row(feature).to_slice();
        let all = all.expect("the layout is standard");
        let (mut low, mut high) = (f32::MAX, f32::MIN);
        self.values.clear();
        self.values.extend(rows.iter().map(|&row| {
            let value = all[row];
            // One instruction each, where `min` and `max` take several for the sake of NaN.
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
            value
        }));
        (low < high).then(|| (low + (high - low) * self.rng.random::<f32>()).min(high.next_down()))
    }

    /// The sum over both sides of the squared class counts over the size.
    fn purity(&self, threshold: f32) -> f32 {
        let (mut rest, mut n_above, mut squares) = (&self.values[..], 0, [0; 2]);
        for &length in &self.run_lengths {
            let run = rest.split_off(..length).expect("the runs add up");
            let above: u32 = run.iter().map(|&value| u32::from(value > threshold)).sum();
            n_above += above;
            squares[0] += (length as u32 - above).pow(2);
            squares[1] += above.pow(2);
        }
        let n_below = self.values.len() as u32 - n_above;
        squares[0] as f32 / n_below as f32 + squares[1] as f32 / n_above as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seed::{Purpose, stream};

    #[test]
    fn a_rule_in_two_of_thirty_features_is_learnt_and_every_label_is_kept() {
        let rng = &mut stream(0, Purpose::Training, 0);
        let rows = Array2::from_shape_simple_fn((1003, 30), || rng.random::<f32>());
        let class =
            |row: usize| usize::from(rows[[row, 3]] > 0.5) + usize::from(rows[[row, 7]] > 0.3);
        let columns = Vec::from_iter((0..300).map(class));
        let forest = Forest::fit(super::super::head(rows.view(), 300), &columns, 3, rng);
        assert!(forest.fits(30, 3) && !forest.fits(7, 3));
        let scores = forest.scores(rows.view());
        let unanimous = POWER * (1.0 + FLOOR).ln();
        assert!((0..300).all(|row| scores[[row, class(row)]] == unanimous));
        let is_right = |&row: &usize| al_simd::argmax(scores.row(row).to_vec()) == class(row);
        // The commonest class has half of the 703 new rows.
        let n_right = (300..1003).filter(is_right).count();
        assert!(n_right > 600, "{n_right}");
    }

    #[test]
    fn equal_rows_that_disagree_share_the_trees() {
        let (rows, rng) = (Array2::ones((4, 2)), &mut stream(0, Purpose::Training, 0));
        let scores = Forest::fit(rows.view(), &[0, 1, 1, 1], 2, rng).scores(rows.view());
        let share = (scores[[0, 1]] / POWER).exp() - FLOOR;
        // Three standard errors of 64 trees.
        assert!((share - 0.75).abs() < 0.16, "{share}");
    }
}
