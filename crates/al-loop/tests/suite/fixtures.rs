//! Data, the list of every part, and a learner whose answers are known.

use std::sync::Arc;

use al_loop::*;
use fcm::FcmParams;
use ndarray::Array2;
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use svm_prob::SvmParams;

/// Three well separated classes, with row `i` in class `i % 3`.
pub fn blobs(n_rows: usize) -> (Array2<f32>, Vec<ClassId>) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let centres = [[-1.0, 0.0], [1.0, 0.0], [0.0, 1.5]];
    let features = Array2::from_shape_fn((n_rows, 2), |(row, axis)| {
        centres[row % 3][axis] + rng.random_range(-0.4..0.4)
    });
    (features, (0..n_rows).map(|row| ClassId(row % 3)).collect())
}

/// Classes around points on a circle, each spread over a square of side `2 * noise`.
pub fn overlapping(n_rows: usize, n_classes: usize, noise: f32) -> (Array2<f32>, Vec<ClassId>) {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let features = Array2::from_shape_fn((n_rows, 2), |(row, axis)| {
        let angle = std::f32::consts::TAU * (row % n_classes) as f32 / n_classes as f32;
        [angle.cos(), angle.sin()][axis] + rng.random_range(-noise..noise)
    });
    let classes = (0..n_rows).map(|row| ClassId(row % n_classes));
    (features, classes.collect())
}

/// The true labels of the rows that `is_labelled` accepts.
pub fn labels_where(truth: &[ClassId], is_labelled: impl Fn(usize) -> bool) -> Labels {
    truth
        .iter()
        .enumerate()
        .map(|(row, &class)| is_labelled(row).then_some(class))
        .collect()
}

/// The network has its default trainer. Those of Yuan et al. now and then leave an output unit
/// saturated, and so cannot promise to learn every class.
pub fn learners() -> Vec<Arc<dyn LearnerParams>> {
    vec![
        Arc::new(SvmParams::default()),
        Arc::new(MlpLearnerParams::default()),
        Arc::new(AutoParams::default()),
    ]
}

pub fn fcm_selector(rule: FcmRule) -> Arc<dyn InitialSelector> {
    Arc::new(FcmSelector {
        params: FcmParams {
            n_clusters: 3,
            ..FcmParams::default()
        },
        rule,
    })
}

pub fn selectors() -> Vec<Arc<dyn InitialSelector>> {
    let rules = [
        FcmRule::Centre,
        FcmRule::Border,
        FcmRule::Hybrid { centre_share: 0.5 },
    ];
    rules
        .map(fcm_selector)
        .into_iter()
        .chain([
            Arc::new(Random) as _,
            Arc::new(Herding) as _,
            Arc::new(DensityHybrid) as _,
        ])
        .collect()
}

pub fn strategies() -> Vec<Arc<dyn QueryStrategy>> {
    vec![
        Arc::new(Random),
        Arc::new(Uncertainty::LeastConfidence),
        Arc::new(Uncertainty::Margin),
        Arc::new(Uncertainty::Entropy),
        Arc::new(DiverseMargin),
    ]
}

/// Gives the same probabilities whatever the labels, and counts what is asked of it.
pub struct Fixed {
    values: Array2<f32>,
    classes: Vec<ClassId>,
    pub n_updates: usize,
    pub n_scorings: usize,
}

impl Fixed {
    pub fn new(values: Array2<f32>) -> Self {
        let classes = (0..values.ncols()).map(ClassId).collect();
        Self {
            values,
            classes,
            n_updates: 0,
            n_scorings: 0,
        }
    }
}

impl Learner for Fixed {
    fn update(&mut self, _: &Labels, _: &mut dyn RngCore) -> Result<()> {
        self.n_updates += 1;
        Ok(())
    }

    fn probabilities(&mut self, _: Rows) -> Result<Probabilities<'_>> {
        self.n_scorings += 1;
        Probabilities::new(&self.classes, self.values.view())
    }
}

/// Two classes by the parity of the first feature's decade, which no one kernel width suits.
pub fn decades(n_rows: usize) -> (Array2<f32>, Vec<ClassId>) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut features = Array2::from_shape_simple_fn((n_rows, 3), || rng.random_range(0.0..4.0_f32));
    let classes = Vec::from_iter(features.column(0).iter().map(|&x| ClassId(x as usize % 2)));
    features
        .column_mut(0)
        .mapv_inplace(|x| 10_f32.powf(x - 3.3));
    (features, classes)
}
