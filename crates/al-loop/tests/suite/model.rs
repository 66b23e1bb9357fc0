//! A model follows from the labels in their order and the seed, and is stored whole.

use std::sync::Arc;

use al_loop::*;
use ndarray::{Array2, ArrayView2, Axis};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::fixtures::{blobs, labels_where, learners, overlapping};

fn with_learner(learner: Arc<dyn LearnerParams>) -> Recipe {
    Recipe {
        learner,
        ..Recipe::auto()
    }
}

#[test]
fn a_session_that_ran_on_has_the_model_of_a_new_one_and_of_its_stored_copy() {
    let (features, truth) = overlapping(400, 4, 0.9);
    for (learner, seed) in learners().into_iter().zip(0..) {
        let (recipe, mut rng) = (with_learner(learner), ChaCha8Rng::seed_from_u64(seed));
        let mut session = recipe.session(features.view(), seed).unwrap();
        while session.labels().n_labelled() < 110 {
            for row in session.propose(rng.random_range(1..12), &[]).unwrap() {
                // Numbers with gaps, as a project has once classes were merged.
                session
                    .set_label(row, Some(ClassId(2 * truth[row.0].0 + 1)))
                    .unwrap();
            }
            let &(row, _) = session.labels().in_order().choose(&mut rng).unwrap();
            match rng.random_range(0..4) {
                0 if session.labels().n_labelled() > 1 => session.set_label(row, None).unwrap(),
                1 => session.set_label(row, Some(ClassId(3))).unwrap(),
                // The next model is then several warm starts away from the last.
                2 => continue,
                _ => (),
            }
            let ran_on = session.model().unwrap();
            let expected = ran_on.probabilities(features.view()).unwrap();
            let fresh = recipe
                .fit(features.view(), session.labels().clone(), seed)
                .unwrap();
            let stored: Model =
                serde_json::from_str(&serde_json::to_string(&ran_on).unwrap()).unwrap();
            for other in [fresh, stored] {
                assert_eq!(other.classes(), session.labels().classes());
                assert!(other.probabilities(features.view()).unwrap() == expected);
            }
            let few = [399, 7, 123];
            let alone = ran_on.probabilities(features.select(Axis(0), &few).view());
            assert_eq!(alone.unwrap(), expected.select(Axis(0), &few));

            let own = session
                .trained()
                .unwrap()
                .probabilities(Rows::Pool)
                .unwrap();
            // The learner sums its scores in another order.
            assert!(
                (&own.values() - &expected)
                    .iter()
                    .all(|gap| gap.abs() < 1e-3)
            );
        }
    }
}

#[test]
fn a_session_owns_its_pool_and_moves_to_another_thread() {
    let (features, truth) = blobs(60);
    let pool = Arc::new(features);
    let mut session: Session<'static> = Recipe::auto().session(pool.clone(), 0).unwrap();
    assert_eq!(session.features().view().as_ptr(), pool.as_ptr());
    session
        .set_labels(labels_where(&truth, |row| row < 9))
        .unwrap();
    let model = std::thread::spawn(move || session.model().unwrap()).join();
    let predictions = model.unwrap().predict(pool.view()).unwrap();
    assert!(predictions.iter().map(|best| best.class).eq(truth));
}

/// Gives every row to the last class.
#[derive(Debug, Serialize, Deserialize)]
struct Contrarian(usize);

#[typetag::serde]
impl Predictor for Contrarian {
    fn probabilities(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        let shape = (rows.nrows(), self.0);
        Ok(Array2::from_shape_fn(shape, |(_, class)| {
            f32::from(class + 1 == self.0)
        }))
    }
}

fn auto_with(share: f32, n_columns: usize) -> AutoParams {
    let member = Member::new(move |_, _| Ok(Some(Vote::new(share, Contrarian(n_columns)))));
    AutoParams {
        members: vec![member],
        ..AutoParams::default()
    }
}

#[test]
fn a_member_has_its_share_in_a_session_and_in_training() {
    let (features, truth) = blobs(90);
    let labels = labels_where(&truth, |row| row < 60);
    let in_session = |params: &AutoParams| {
        with_learner(Arc::new(params.clone())).fit(features.view(), labels.clone(), 0)
    };
    let in_training = |params: &AutoParams| {
        Ok(Training::new(features.view(), &truth)
            .run(params, 0, &|_| ())?
            .model)
    };
    for fit in [
        &in_session as &dyn Fn(&AutoParams) -> Result<Model>,
        &in_training,
    ] {
        let probabilities = |params| fit(&params)?.probabilities(features.view());
        let mut expected = probabilities(AutoParams::default()).unwrap() * 0.75;
        expected.column_mut(2).mapv_inplace(|p| p + 0.25);
        assert_eq!(probabilities(auto_with(0.25, 3)).unwrap(), expected);
        assert!(matches!(
            probabilities(auto_with(f32::NAN, 3)),
            Err(Error::Share { .. })
        ));
        assert!(matches!(
            probabilities(auto_with(0.25, 2)),
            Err(Error::Shape { .. })
        ));
    }
}

#[test]
fn a_damaged_or_newer_model_is_an_error() {
    let (features, truth) = blobs(60);
    let model = Recipe::auto().fit(features.view(), labels_where(&truth, |row| row < 9), 0);
    let stored = serde_json::to_value(model.unwrap()).unwrap();
    for (pointer, value, words) in [
        ("/version", 2, "version 2"),
        ("/n_features", 3, "other features"),
        ("/classes/2", 9, "other features or classes"),
        ("/classes/2", 0, "out of order"),
        ("/votes/0/share", 2, "add up"),
        (
            "/votes/0/voter/committee/colleagues/members/1/1/trees/trees/0/0/0",
            9,
            "other features",
        ),
        (
            "/votes/0/voter/committee/colleagues/members/1/1/trees/trees/0/0/2",
            99,
            "other features",
        ),
    ] {
        let mut damaged = stored.clone();
        *damaged.pointer_mut(pointer).unwrap() = value.into();
        let message = serde_json::from_value::<Model>(damaged)
            .unwrap_err()
            .to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_very_large_pool_is_screened_and_still_gives_its_most_doubtful_rows() {
    let (features, truth) = overlapping(300_000, 2, 3.0);
    let learner = SvmLearner::new(svm_prob::SvmParams::default(), features.view()).unwrap();
    let mut active = ActiveLoop::new(features.view(), learner, Arc::new(Uncertainty::Margin), 0);
    active
        .set_labels(labels_where(&truth, |row| row < 1500))
        .unwrap();
    for row in active.propose(5, &[]).unwrap() {
        active.set_label(row, Some(truth[row.0])).unwrap();
    }
    let mut picks = active.propose(5, &[]).unwrap();
    let mut rest = Vec::from_iter((0..truth.len()).map(RowId));
    rest.retain(|&row| active.labels().get(row).is_none());

    let learner = active.trained().unwrap();
    let screened = learner
        .screened_probabilities(Uncertainty::Margin)
        .unwrap()
        .values()
        .to_owned();
    let exact = learner
        .svm()
        .model()
        .unwrap()
        .probabilities(features.view())
        .unwrap();
    let n_stale = (0..truth.len())
        .filter(|&row| screened.row(row) != exact.row(row))
        .count();
    assert!(n_stale > truth.len() / 2, "only {n_stale} rows were spared");
    let margin = |row: &RowId| (exact[[row.0, 0]] - exact[[row.0, 1]]).abs();
    rest.sort_by(|a, b| margin(a).total_cmp(&margin(b)));
    picks.sort_by(|a, b| margin(a).total_cmp(&margin(b)).then(a.cmp(b)));
    assert_eq!(picks, rest[..5]);
}

/// The fixture has every kind of member, with rows and the probabilities that it first gave them.
#[test]
fn a_stored_committee_predicts_what_it_did() {
    let (model, rows, expected): (Model, Array2<f32>, Array2<f32>) =
        serde_json::from_str(include_str!("../fixtures/committee-1.json")).unwrap();
    assert_eq!(model.colleagues().len(), 3);
    let gaps = model.probabilities(rows.view()).unwrap() - expected;
    // Processors round their products differently.
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-4));
}
