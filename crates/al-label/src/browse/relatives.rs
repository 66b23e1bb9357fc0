//! Ranking objects by how likely they are to be of a kind with some others.
//!
//! The score is kernel ridge regression of hits against misses, with the kernel `exp(-distance)`,
//! in a space that the labels of all classes have shaped. Its constants were chosen on the rare
//! classes of PlanktonSet and of a PlanktoScope export, where an SVM with a Gaussian kernel found less.

use std::collections::BTreeMap;

use al_loop::{Labels, RowId, inverse, whitening};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::likeness::{distances_to_nearest, features_of, squared_distances};
use super::{lowest, spread};

/// The fit takes time with the cube of its rows. Of more misses, the nearest to the hits are kept.
const MAX_HITS: usize = 300;
const MAX_MISSES: usize = 700;
/// Only so many candidates are scored: the nearest to the hits.
const N_SHORTLISTED: usize = 5000;
const RIDGE: f64 = 0.1;

/// The space is shaped by so many labels, and not at all if it has more features than this.
const MAX_SHAPING_LABELS: usize = 4000;
const MAX_SHAPED_FEATURES: usize = 1024;
/// Each variance within classes is raised by this share of the features' mean variance.
const SHRINKAGE: f64 = 0.15;
/// The weight of a direction in which no two classes differ. The sought one may yet do so.
const LEAST_WEIGHT: f64 = 0.1;

/// What is known of the kind of object that is sought.
#[derive(Default)]
pub(super) struct Clues {
    /// Never empty once the search runs.
    pub hits: Vec<RowId>,
    pub misses: Vec<RowId>,
    /// The hit that the others are to be like, above all.
    pub example: Option<RowId>,
}

impl Clues {
    /// Up to `n` of the `candidates`, the likeliest first.
    pub fn best(
        &self,
        features: ArrayView2<f32>,
        labels: &Labels,
        candidates: &[RowId],
        n: usize,
    ) -> Vec<RowId> {
        let mut hits = spread(&self.hits, MAX_HITS);
        hits.extend(self.example.filter(|example| !hits.contains(example)));
        let nearest = |rows: &[RowId], n| {
            let distances = distances_to_nearest(features, rows, &hits).into_iter();
            lowest(distances.map(f64::from).zip(rows.iter().copied()), n)
        };
        let shortlist = nearest(candidates, N_SHORTLISTED);
        let taught = [&hits[..], &nearest(&self.misses, MAX_MISSES)].concat();

        let space = Space::new(features, labels);
        let (taught_points, points) = (space.place(&taught), space.place(&shortlist));
        let kernel = |rows: &Array2<f32>| {
            squared_distances(rows.view(), taught_points.view()).mapv_into(|it| (-it.sqrt()).exp())
        };
        let gram = kernel(&taught_points).mapv(f64::from) + RIDGE * Array2::eye(taught.len());
        let targets = Array1::from_shape_fn(taught.len(), |at| f64::from(at < hits.len()));
        // Rounding can spoil the matrix only if the features are wild. Likeness to the hits is left.
        let solve = |factor: Array2<f64>| factor.t().dot(&factor.dot(&targets));
        let mut weights = whitening(gram).map_or_else(|| targets.clone(), solve);
        if let Some(at) = hits.iter().position(|&row| Some(row) == self.example) {
            weights[at] += 1.0;
        }
        let scores = kernel(&points).dot(&weights.mapv(|weight| weight as f32));
        lowest(scores.iter().map(|&it| -f64::from(it)).zip(shortlist), n)
    }
}

/// The features, stretched in the directions that tell classes apart and shrunk in those in which
/// each class varies, so that the pool's total variance is 1.
struct Space<'a> {
    features: ArrayView2<'a, f32>,
    /// `(features, features)`.
    map: Option<Array2<f32>>,
    scale: f32,
}

impl<'a> Space<'a> {
    fn new(features: ArrayView2<'a, f32>, labels: &Labels) -> Self {
        let mut space = Self {
            features,
            map: discriminant_map(features, labels),
            scale: 1.0,
        };
        let all = Vec::from_iter((0..features.nrows()).map(RowId));
        let variance = space
            .place(&spread(&all, 1000))
            .var_axis(Axis(0), 0.0)
            .sum();
        space.scale = variance.max(f32::MIN_POSITIVE).sqrt().recip();
        space
    }

    fn place(&self, rows: &[RowId]) -> Array2<f32> {
        let rows = features_of(self.features, rows) * self.scale;
        match &self.map {
            Some(map) => rows.dot(map),
            None => rows,
        }
    }
}

/// Linear discriminant analysis with no direction dropped. Where the variance within classes is 1
/// and that between them is `b`, the squared weight is `(b + LEAST_WEIGHT mean) / (b + mean)`.
fn discriminant_map(features: ArrayView2<f32>, labels: &Labels) -> Option<Array2<f32>> {
    let n_features = features.ncols();
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for (row, class) in spread(labels.in_order(), MAX_SHAPING_LABELS) {
        members.entry(class).or_default().push(row);
    }
    if members.len() < 2 || n_features > MAX_SHAPED_FEATURES {
        return None;
    }
    let rows = Vec::from_iter(members.values().flatten().copied());
    let mut centred = features_of(features, &rows).mapv(f64::from);
    centred -= &centred.mean_axis(Axis(0))?;
    let total = centred.t().dot(&centred);
    let mut rest = centred.view_mut();
    for rows in members.values() {
        let (mut own, others) = rest.split_at(Axis(0), rows.len());
        own -= &own.mean_axis(Axis(0))?;
        rest = others;
    }
    let within = centred.t().dot(&centred);
    let eye = Array2::eye(n_features);
    let whiten = whitening(&within + SHRINKAGE * total.diag().mean()? * &eye)?;
    let between = whiten.dot(&(total - within)).dot(&whiten.t());
    let mean = between.diag().mean()?;
    let squared = &eye - (1.0 - LEAST_WEIGHT) * mean * inverse(between + mean * &eye)?;
    // The whitening of a matrix's inverse is a square root of the matrix.
    let root = whitening(inverse(squared)?)?;
    let map = root.dot(&whiten).reversed_axes();
    Some(map.mapv(|weight| weight as f32))
}
