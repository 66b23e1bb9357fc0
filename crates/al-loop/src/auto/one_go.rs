//! `auto` on a training set, which is large and fair enough to judge by.
//!
//! The search for gamma and `C` goes far. The feature weights, and then the committee, are kept only
//! where they predict held-out rows better.

use std::sync::Arc;

use ndarray::{ArrayView2, Axis};
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use svm_prob::{ClassBalance, SvmParams};

use super::committee::{Evidence, Examination, Seat, Survey, Weights, sample_of};
use super::{AutoParams, Relevance};
use crate::training::pick;
use crate::{
    AnyLearner, ClassId, Features, Folds, LearnerParams, Member, Model, Pool, Refitted, Result,
    Stage, Tuning, Validation, Vote,
};

/// The held-out rows that weigh the committee's members, when the search saw only a sample.
const ENOUGH_HELD_OUT: usize = 4000;

/// `auto` with its settings found.
#[derive(Clone)]
pub(super) struct Settings {
    svm: SvmParams,
    /// The seed with which each fit learns feature weights of its own, if it does. Weights that had
    /// seen a fold's labels would flatter its accuracy.
    reweighs: Option<u64>,
    /// None for the SVM alone.
    committee: Option<Weights>,
    members: Vec<Member>,
}

impl Settings {
    /// Settings for the training set `pool`, whose `groups` of rows share their folds.
    pub fn tune(
        params: &AutoParams,
        pool: &Pool,
        groups: &[usize],
        mut rng: &mut dyn RngCore,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<Tuning> {
        let (features, classes) = (pool.labelled_features(), pool.labels().class_numbers());
        let (features, rng) = (features.view(), &mut rng);
        let (weighs, seats) = (params.weighs_features(), params.seats());
        let total = 1 + 2 * usize::from(weighs) + usize::from(!seats.is_empty());
        let report = |done| progress(Stage::Tuning { done, total });
        report(0);
        let mut tuner = params.tuner.clone();
        let plain = tuner.run_grouped(features, &classes, groups, rng)?;
        let mut validation = Validation::of_search(&plain, &classes);
        let mut judged = Self {
            svm: plain.params.clone(),
            reweighs: None,
            committee: None,
            members: params.members.clone(),
        };
        let mut best = judged.clone();

        let rows = &plain.rows;
        let (searched, their_classes) = (features.select(Axis(0), rows), pick(&classes, rows));
        let folds = Folds::stratified(&their_classes, &pick(groups, rows), tuner.n_folds, rng);
        let examine = |settings: &Self, seats: &[Seat], rng: &mut &mut dyn RngCore| {
            settings.examine(
                seats,
                searched.view(),
                &their_classes,
                (&folds, usize::MAX),
                rng,
            )
        };
        let validate = |evidence: &Evidence, weights: &Weights| {
            let predictions = evidence
                .predictions(weights)
                .into_iter()
                .map(|(_, class)| class);
            Validation::of_predictions(rows, &folds, predictions.collect(), &classes)
        };
        let merit = |validation: &Validation| match tuner.base.class_balance {
            ClassBalance::Natural => validation.confusion().accuracy(),
            ClassBalance::Balanced => validation.confusion().mean_recall(),
        };

        if weighs {
            report(1);
            let weighing = Self {
                reweighs: Some(rng.random()),
                ..judged.clone()
            };
            let weighed = validate(&examine(&weighing, &[], rng)?, &Weights::equal(&[]));
            if merit(&weighed) > merit(&validation) {
                report(2);
                tuner.base.feature_weights =
                    Relevance::fit(features, &classes, features, rng)?.feature_weights;
                best.svm = tuner.run_grouped(features, &classes, groups, rng)?.params;
                (validation, judged) = (weighed, weighing);
            }
        }
        if !seats.is_empty() {
            report(total - 1);
            let on_sample = examine(&judged, &seats, rng)?;
            let mut weights = winning_weights(&on_sample, &their_classes, params);
            if weights.is_some() && rows.len() < classes.len() {
                // The SVM gains more from further rows than members whose size is bounded.
                let n_folds = tuner.n_folds.max(classes.len() / ENOUGH_HELD_OUT);
                let folds = Folds::stratified(&classes, groups, n_folds, rng);
                let on_all =
                    best.examine(&seats, features, &classes, (&folds, ENOUGH_HELD_OUT), rng)?;
                weights = winning_weights(&on_all, &classes, params);
            }
            if let Some(weights) = &weights {
                validation = validate(&on_sample, weights);
            }
            (best.committee, judged.committee) = (weights.clone(), weights);
        }
        Ok(Tuning {
            learner: Arc::new(best),
            judged: Arc::new(judged),
            // The search did not see the caller's own members.
            validation: params.members.is_empty().then_some(validation),
        })
    }

    /// Cross-validates the SVM and `seats`, until `n_wanted` rows have been held out.
    fn examine(
        &self,
        seats: &[Seat],
        features: ArrayView2<f32>,
        classes: &[usize],
        (folds, n_wanted): (&Folds, usize),
        rng: &mut impl Rng,
    ) -> Result<Evidence> {
        let examination = Examination {
            svm: &self.svm,
            reweighs: self.reweighs.is_some(),
            seats,
            sample: None,
            unlabelled: features.split_at(Axis(0), 0).0,
        };
        examination.run(features, classes, folds, n_wanted, rng)
    }
}

/// The committee's weights, if it beats its own SVM on rows of these `classes` by more than a
/// standard error. A smaller lead may be luck, and the SVM is smaller and faster.
fn winning_weights(evidence: &Evidence, classes: &[usize], params: &AutoParams) -> Option<Weights> {
    let weights = evidence.weights(params.calibration);
    let [ours, svm] = [&weights, &Weights::equal(&[])].map(|weights| evidence.predictions(weights));
    let is_right = |&(row, class): &(usize, ClassId)| f64::from(class.0 == classes[row]);
    let leads = Vec::from_iter(
        ours.iter()
            .zip(&svm)
            .map(|(a, b)| is_right(a) - is_right(b)),
    );
    let deviation = leads.iter().map(|lead| lead * lead).sum::<f64>().sqrt();
    (leads.iter().sum::<f64>() > deviation).then_some(weights)
}

impl LearnerParams for Settings {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        Refitted::bound(self, pool, held_out)
    }

    fn fit_model(
        &self,
        pool: &Pool,
        mut rng: &mut dyn RngCore,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Model> {
        if pool.labels().class_counts().len() < 2 {
            return Model::blend(pool, Vec::new());
        }
        let (features, classes) = (pool.labelled_features(), pool.labels().class_numbers());
        let (features, mut params) = (features.view(), self.svm.clone());
        if let Some(seed) = self.reweighs {
            let rng = &mut ChaCha8Rng::seed_from_u64(seed);
            params.feature_weights =
                Relevance::fit(features, &classes, features, rng)?.feature_weights;
        }
        let votes = Member::votes(&self.members, pool, rng)?;
        let svm = params.fit_with_progress(features, &classes, progress)?;
        let vote = match self.committee.clone() {
            None => Vote::of_svm(svm),
            Some(weights) => {
                let (sample, rng) = (sample_of(pool.features(), &mut rng), &mut rng);
                let survey = Survey::new(sample.view(), &params.feature_weights, weights, rng);
                Vote::of_committee(
                    survey
                        .fit(features, &pool.labels().columns(), rng)
                        .with(svm),
                )
            }
        };
        Model::blend(pool, vec![vote])?.blended_with(&votes)
    }
}
