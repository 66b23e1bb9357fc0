//! What each part of the `auto` recipe is for.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use al_loop::*;
use ndarray::{Array2, ArrayView2, Axis, array};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::fixtures::{Fixed, blobs, decades};

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(0)
}

/// Tight groups of these sizes around these centres, and each row's group.
fn groups(centres: ArrayView2<f32>, sizes: &[usize]) -> (Array2<f32>, Vec<usize>) {
    let mut rng = rng();
    let group_of: Vec<_> = sizes
        .iter()
        .enumerate()
        .flat_map(|(group, &size)| vec![group; size])
        .collect();
    (
        centres
            .select(Axis(0), &group_of)
            .mapv(|x| x + rng.random_range(-0.5..0.5)),
        group_of,
    )
}

fn start(selector: impl InitialSelector, features: &Array2<f32>, size: usize) -> Vec<RowId> {
    let labels = Labels::unlabelled(features.nrows());
    let pool = Pool::new(features.view(), &labels, &[]).unwrap();
    selector.select(&pool, size, &mut rng()).unwrap()
}

fn groups_hit(rows: &[RowId], group_of: &[usize]) -> usize {
    BTreeSet::from_iter(rows.iter().map(|row| group_of[row.0])).len()
}

/// A disc in the first two of `n_features` uniform features, with some labels flipped near its edge.
fn disc(n_rows: usize, n_features: usize, blur: f32) -> (Array2<f32>, Vec<ClassId>) {
    let mut rng = rng();
    let features =
        Array2::from_shape_simple_fn((n_rows, n_features), || rng.random_range(-1.7..1.7_f32));
    let class = |x: ndarray::ArrayView1<f32>| {
        ClassId(usize::from(
            x[0].hypot(x[1]) + blur * rng.random_range(-1.0..1.0) < 1.3,
        ))
    };
    let classes = features.outer_iter().map(class).collect();
    (features, classes)
}

/// The accuracy and the mean confidence on the unlabelled rows, after buying `budget` labels.
fn run(
    params: AutoParams,
    (features, truth): &(Array2<f32>, Vec<ClassId>),
    budget: usize,
    seed: u64,
) -> (f32, f32) {
    let learner = AutoLearner::new(params, features.view()).unwrap();
    let mut active = ActiveLoop::new(features.view(), learner, Arc::new(DiverseMargin), seed)
        .with_start(Arc::new(Herding), 20);
    let schedule = Schedule {
        batch_size: 10,
        budget,
    };
    active
        .run(&mut Truth(truth), schedule, |_| {
            Ok(ControlFlow::Continue(()))
        })
        .unwrap();
    let rest: Vec<_> = (0..truth.len())
        .filter(|&row| active.labels().get(RowId(row)).is_none())
        .collect();
    let probabilities = active.trained().unwrap().probabilities(Rows::Pool).unwrap();
    let predictions = probabilities.predictions();
    let hits = rest
        .iter()
        .filter(|&&row| predictions[row] == truth[row])
        .count();
    let best = Vec::from_iter(probabilities.best());
    let confidence: f32 = rest.iter().map(|&row| best[row].confidence).sum();
    (
        hits as f32 / rest.len() as f32,
        confidence / rest.len() as f32,
    )
}

#[test]
fn herding_takes_one_row_of_each_group_the_largest_first() {
    let centres = array![[0.0, 0.0], [10.0, 0.0], [0.0, 10.0], [10.0, 10.0]];
    let (features, group_of) = groups(centres.view(), &[500, 3000, 300, 200]);
    let rows = start(Herding, &features, 4);
    assert_eq!((group_of[rows[0].0], groups_hit(&rows, &group_of)), (1, 4));
}

#[test]
fn the_hybrid_finds_rare_groups_that_herding_passes_over() {
    let centres = array![[0.0, 0.0], [1.0, 0.0], [4.0, 4.0], [-4.0, 4.0], [4.0, -4.0]];
    let (features, group_of) = groups(centres.view(), &[700, 700, 3, 3, 3]);
    assert_eq!(groups_hit(&start(Herding, &features, 6), &group_of), 2);
    assert_eq!(
        groups_hit(&start(DensityHybrid, &features, 6), &group_of),
        5
    );
}

#[test]
fn a_start_larger_than_a_sample_has_distinct_rows() {
    let (features, _) = blobs(1700);
    assert_eq!(
        BTreeSet::from_iter(start(DensityHybrid, &features, 1700)).len(),
        1700
    );
}

#[test]
fn a_batch_spreads_over_the_doubtful_groups() {
    let centres = array![[0.0, 0.0], [10.0, 0.0], [0.0, 10.0], [10.0, 10.0]];
    let (features, group_of) = groups(centres.view(), &[20, 20, 20, 340]);
    let values = Array2::from_shape_fn((400, 2), |(row, class)| {
        let first = [0.5, 0.52, 0.54, 1.0][group_of[row]];
        [first, 1.0 - first][class]
    });
    let propose = |strategy: Arc<dyn QueryStrategy>| {
        let mut active = ActiveLoop::new(features.view(), Fixed::new(values.clone()), strategy, 0);
        active
            .set_labels(
                (0..400_usize)
                    .map(|row| row.checked_sub(398).map(ClassId))
                    .collect(),
            )
            .unwrap();
        BTreeSet::from_iter(
            active
                .propose(3, &[])
                .unwrap()
                .iter()
                .map(|row| group_of[row.0]),
        )
    };
    assert_eq!(propose(Arc::new(Uncertainty::Margin)), [0].into());
    assert_eq!(propose(Arc::new(DiverseMargin)), [0, 1, 2].into());
}

#[test]
fn relevance_finds_the_two_features_that_matter_in_any_unit() {
    let (features, truth) = disc(200, 20, 0.0);
    let classes: Vec<_> = truth.iter().map(|class| class.0).collect();
    for features in [features.clone(), features * 1000.0 + 5000.0] {
        let weights = Relevance::fit(features.view(), &classes, features.view(), &mut rng())
            .unwrap()
            .feature_weights;
        assert!(
            weights[2..]
                .iter()
                .all(|&weight| 3.0 * weight < weights[0].min(weights[1])),
            "{weights:?}"
        );
    }
}

#[test]
fn useless_features_cost_few_labels() {
    let data = disc(2000, 20, 0.0);
    let (with, _) = run(AutoParams::svm(), &data, 150, 0);
    let (without, _) = run(
        AutoParams {
            relevance: false,
            ..AutoParams::svm()
        },
        &data,
        150,
        0,
    );
    assert!(with > 0.95 && without < 0.85, "{with} and {without}");
}

#[test]
fn confidence_matches_accuracy_though_the_labels_were_chosen() {
    let data = disc(3000, 3, 0.5);
    let runs = (0..6).map(|seed| run(AutoParams::default(), &data, 300, seed));
    let excess =
        TrialMean::from_iter(runs.map(|(accuracy, confidence)| f64::from(confidence - accuracy)));
    // One run's gap has a deviation of about 0.04, so this is three of their mean's.
    assert!(excess.mean.abs() < 0.05, "{}", excess.mean);
}

#[test]
fn with_many_classes_confidence_is_near_accuracy() {
    let mut rng = rng();
    // Twenty classes of three clusters each.
    let centres = Array2::from_shape_simple_fn((60, 8), || rng.random_range(-1.5..1.5_f32));
    let truth = Vec::from_iter((0..2000).map(|row| ClassId(row % 20)));
    let mut noise = || (0..4).map(|_| rng.random_range(-0.35..0.35)).sum::<f32>();
    let features =
        Array2::from_shape_fn((2000, 8), |(row, axis)| centres[[row % 60, axis]] + noise());
    let data = (features, truth);
    let runs = (0..3).map(|seed| run(AutoParams::default(), &data, 360, seed));
    let gaps = runs.map(|(accuracy, confidence)| confidence - accuracy);
    let gap = gaps.sum::<f32>() / 3.0;
    // One run's gap has a deviation of about 0.015.
    assert!(gap.abs() < 0.04, "{gap}");
}

/// Rows whose classes alternate, from the value that `value` gives a class, an axis and a number
/// from -1 to 1 that the row's axes share.
fn two_classes(
    n_features: usize,
    mut value: impl FnMut(f32, usize, f32) -> f32,
) -> (Array2<f32>, Vec<ClassId>) {
    let place = |row: usize| (row * 389 % 1200) as f32 / 600.0 - 1.0;
    let value = |(row, axis): (usize, usize)| value((row % 2) as f32, axis, place(row));
    let truth = (0..1200).map(|row| ClassId(row % 2)).collect();
    (Array2::from_shape_fn((1200, n_features), value), truth)
}

/// A tight class at the centre of a wide one, in 20 dimensions.
fn ring() -> (Array2<f32>, Vec<ClassId>) {
    let mut rng = rng();
    two_classes(20, |class, _, _| {
        (1.0 + 0.7 * class) * rng.random_range(-1.0..1.0)
    })
}

#[test]
fn a_start_does_not_keep_to_the_class_at_the_centre() {
    let (features, truth) = ring();
    let rows = start(Herding, &features, 20);
    let n_outer = rows.iter().filter(|row| truth[row.0].0 == 1).count();
    assert!((3..=17).contains(&n_outer), "{n_outer}");
}

#[test]
fn each_member_wins_where_the_classes_have_its_shape() {
    let mut rng = rng();
    let spirals = two_classes(2, |class, axis, place| {
        let turns = 1.5 + place;
        let angle = std::f32::consts::TAU * (turns + class / 2.0 + axis as f32 / 4.0);
        turns * angle.sin() + rng.random_range(-0.08..0.08)
    });
    type Dismissal = fn(&mut AutoParams);
    let cases: [(_, _, Dismissal); 3] = [
        (spirals, 20, |params| params.graph = false),
        (ring(), 20, |params| params.mixture = false),
        (decades(1200), 140, |params| params.trees = false),
    ];
    let errors = cases.map(|(data, budget, dismiss)| {
        let mut fewer = AutoParams::default();
        dismiss(&mut fewer);
        [AutoParams::default(), fewer].map(|params| 1.0 - run(params, &data, budget, 0).0)
    });
    assert!(
        errors.iter().all(|[with, without]| *with < 0.7 * without),
        "{errors:?}"
    );
}

#[test]
fn a_round_on_a_large_pool_scores_only_its_candidates() {
    struct Counting(usize);
    impl Scorer for Counting {
        fn pool_probabilities(&mut self) -> Result<Probabilities<'_>> {
            Err(Error::NoModel)
        }
        fn screened_probabilities(&mut self, _: Uncertainty) -> Result<Probabilities<'_>> {
            Err(Error::NoModel)
        }
        fn probabilities_of(&mut self, rows: &[RowId]) -> Result<Array2<f32>> {
            self.0 += rows.len();
            Ok(Array2::from_elem((rows.len(), 2), 0.5))
        }
        fn feature_weights(&mut self) -> Result<&[f32]> {
            Ok(&[])
        }
    }
    let (features, truth) = blobs(200_000);
    let labels = Labels::from_ordered(200_000, (0..9).map(|row| (RowId(row), truth[row]))).unwrap();
    let (pool, mut scorer) = (
        Pool::new(features.view(), &labels, &[]).unwrap(),
        Counting(0),
    );
    let batch = DiverseMargin.query(&pool, &mut scorer, 10, &mut rng());
    assert!(batch.unwrap().len() == 10 && scorer.0 < 10_000);
}

#[test]
fn settings_follow_the_labels_up_to_the_last_fixed_count() {
    let (features, truth) = disc(300, 3, 0.0);
    let mut learner = AutoLearner::new(AutoParams::default(), features.view()).unwrap();
    let mut settings = |rows: std::ops::Range<usize>| {
        let labels = Labels::from_ordered(300, rows.map(|row| (RowId(row), truth[row])));
        learner.update(&labels.unwrap(), &mut rng()).unwrap();
        let svm = learner.svm();
        // `A` follows the weight norm, up to rounding.
        let margin_logit = (svm.params().slope / svm.weight_norm()) as f32;
        (svm.params().kernel, svm.params().c, margin_logit)
    };
    let first = settings(0..100);
    assert_eq!(settings(0..139), first);
    assert_ne!(settings(0..140), first);
    assert_ne!(settings(1..101), first);
    assert_eq!(settings(0..120), first);
}

#[test]
fn identical_rows_with_different_labels_get_probabilities() {
    let features = Array2::ones((30, 2));
    let mut learner = AutoLearner::new(AutoParams::default(), features.view()).unwrap();
    for n_labels in [2, 9, 30] {
        let labels = (0..30)
            .map(|row| (row < n_labels).then_some(ClassId(row % 2)))
            .collect();
        learner.update(&labels, &mut rng()).unwrap();
        let values = learner.probabilities(Rows::Pool).unwrap().values();
        assert!(
            values
                .outer_iter()
                .all(|row| (row.sum() - 1.0).abs() < 1e-5)
        );
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let data = disc(2000, 8, 0.3);
    let [one, three] = [1, 3].map(|n_threads| {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(n_threads)
            .build()
            .unwrap();
        threads.install(|| run(AutoParams::default(), &data, 100, 0))
    });
    assert_eq!(one, three);
}
