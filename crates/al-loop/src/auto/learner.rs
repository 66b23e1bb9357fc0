//! An SVM that retunes itself as the labels grow, blended with other members.

use ndarray::Array2;
use rand::RngCore;
use svm_prob::{IncrementalSvm, Tuner};

use super::mixture::Mixture;
use super::tuning::{Blend, MIN_WEIGHT_NORM};
use crate::seed::{Purpose, stream};
use crate::{
    AnyLearner, ClassId, Features, Labels, Learner, LearnerParams, Member, Model, Pool,
    Probabilities, Result, RowId, Rows, Stage, SvmLearner, Tuning, Uncertainty, Vote,
};

/// The settings are found again each time that the labels have grown by this many hundredths.
/// Retuning thus takes a fixed share of all the time, however many rounds there are.
const RETUNE_PERCENT: usize = 135;

/// The usual size of a batch. Retuning at its multiples uses the whole of the last one.
const BATCH_SIZE: usize = 10;

/// Settings of an [`AutoLearner`]. The default is the whole recipe, and suits any scaled features.
#[derive(Clone, Debug, PartialEq)]
pub struct AutoParams {
    /// The kind of kernel, and those of gamma, `C` and `A` that are fixed.
    pub tuner: Tuner,
    /// Whether to weigh the features by their [`Relevance`](super::Relevance). It needs an RBF
    /// kernel whose gamma is not fixed.
    pub relevance: bool,
    /// Whether, below 50 labels, to blend in Gaussian classes fitted to the unlabelled rows too.
    pub mixture: bool,
    /// Whether to correct `A` for labels that are harder than the pool, as chosen ones are.
    /// Two classes need no correction.
    pub calibration: bool,
    /// Further classifiers to blend in. The SVM has the share that they leave.
    pub members: Vec<Member>,
}

impl Default for AutoParams {
    fn default() -> Self {
        Self {
            tuner: Tuner::default(),
            relevance: true,
            mixture: true,
            calibration: true,
            members: Vec::new(),
        }
    }
}

/// An SVM that finds its own feature weights, gamma, `C` and `A`, in a blend with other members.
///
/// The settings are found at fixed numbers of labels (10, 14, 20, 30, 50, 70, 100, 140 and so on),
/// on the labels up to that number, and the rounds between are incremental. So a learner that has
/// followed the labels has the same settings as one that gets them at once, in the same order.
pub struct AutoLearner<'a> {
    params: AutoParams,
    members: Vec<Member>,
    seed: u64,
    /// Indexed by [`Rows`], as is `blends`.
    features: [Features<'a>; 2],
    svm: SvmLearner<'a>,
    /// The labels that the settings were found on.
    tuned_on: Vec<(RowId, ClassId)>,
    /// `A / ‖w‖`, unless `A` stays as it is.
    margin_logit: Option<f64>,
    /// Those of the members.
    votes: Vec<Vote>,
    /// The blended probabilities, once they have been asked for.
    blends: [Option<Array2<f32>>; 2],
}

impl<'a> AutoLearner<'a> {
    /// An untrained learner for `pool`, `(rows, features)`, with no held-out rows.
    pub fn new(params: AutoParams, pool: impl Into<Features<'a>>) -> Result<Self> {
        let pool = pool.into();
        Self::with_held_out(params, pool.clone(), pool.without_rows())
    }

    /// An untrained learner for `pool` that also scores `held_out`, both `(rows, features)`.
    pub fn with_held_out(
        params: AutoParams,
        pool: impl Into<Features<'a>>,
        held_out: impl Into<Features<'a>>,
    ) -> Result<Self> {
        let features = [pool.into(), held_out.into()];
        let [pool, held_out] = features.clone();
        let mixture = params.mixture.then(|| Member::new(Mixture::vote));
        Ok(Self {
            svm: SvmLearner::with_held_out(params.tuner.base.clone(), pool, held_out)?,
            members: mixture.into_iter().chain(params.members.clone()).collect(),
            params,
            seed: 0,
            features,
            tuned_on: Vec::new(),
            margin_logit: None,
            votes: Vec::new(),
            blends: [None, None],
        })
    }

    /// The SVM of the last update, which gives the settings. It is only a part of the
    /// [`model`](Learner::model) while another member has a vote.
    pub fn svm(&self) -> &IncrementalSvm<'a> {
        self.svm.svm()
    }

    fn retune(&mut self, labels: &Labels) -> Result<()> {
        let pool = Pool::new(self.features[Rows::Pool as usize].view(), labels, &[])?;
        let rng = &mut stream(self.seed, Purpose::Training, labels.n_labelled());
        let (params, margin_logit) = self.params.tune_on_chosen(&pool, rng)?;
        // With no labels in between, the old ones are not refitted under the new settings.
        self.svm.update(&Labels::unlabelled(labels.n_rows()), rng)?;
        self.svm.set_params(params)?;
        (self.tuned_on, self.margin_logit) = (labels.in_order().to_vec(), margin_logit);
        Ok(())
    }

    /// `‖w‖` grows with the labels, so under a fixed `A` confidence would sag until the next retuning.
    fn follow_weight_norm(&mut self) -> Result<()> {
        let norm = self.svm().weight_norm().max(MIN_WEIGHT_NORM);
        match self.margin_logit {
            Some(logit) => self.svm.set_slope(norm * logit),
            None => Ok(()),
        }
    }
}

/// How many of the first `labels`, which have at least two classes, the settings are found on.
fn n_to_tune_on(labels: &Labels) -> usize {
    let next = |&count: &usize| match (count * RETUNE_PERCENT).div_ceil(100) {
        grown @ ..15 => Some(grown),
        grown => Some(grown.next_multiple_of(BATCH_SIZE)),
    };
    let n_labels = labels.n_labelled();
    let counts = std::iter::successors(Some(2), next).take_while(|&count| count <= n_labels);
    let count = counts.last().unwrap_or(n_labels);

    // Labels that came class by class begin with too few classes to stand for the rest.
    let mut later = labels.class_counts().clone();
    for (_, class) in &labels.in_order()[..count] {
        later.remove(class);
    }
    let n_early_classes = labels.class_counts().len() - later.len();
    let n_of_later_classes: usize = later.values().sum();
    if n_early_classes < 2 || n_of_later_classes > BATCH_SIZE.max(n_labels / 10) {
        n_labels
    } else {
        count
    }
}

impl Learner for AutoLearner<'_> {
    fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
        self.tuned_on.clear();
    }

    fn update(&mut self, labels: &Labels, rng: &mut dyn RngCore) -> Result<()> {
        let pool = Pool::new(self.features[Rows::Pool as usize].view(), labels, &[])?;
        self.votes = Member::votes(&self.members, &pool, rng)?;
        self.blends = [None, None];
        if labels.class_counts().len() >= 2 {
            let n_labels = n_to_tune_on(labels);
            if self.tuned_on != labels.in_order()[..n_labels] {
                self.retune(&labels.first(n_labels))?;
            }
        }
        self.svm.update(labels, rng)?;
        self.follow_weight_norm()
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        let svm = self.svm.probabilities(rows)?;
        if self.votes.is_empty() {
            return Ok(svm);
        }
        let blend = match &mut self.blends[rows as usize] {
            Some(blend) => blend,
            stale => {
                let mut blend = &svm.values() * Vote::share_left(&self.votes);
                let rows = self.features[rows as usize].view();
                Vote::add_all(&self.votes, rows, svm.classes(), &mut blend)?;
                stale.insert(blend)
            }
        };
        Probabilities::new(svm.classes(), blend.view())
    }

    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>> {
        match self.votes.is_empty() {
            true => self.svm.screened_probabilities(measure),
            false => self.probabilities(Rows::Pool),
        }
    }

    fn model(&mut self) -> Result<Model> {
        self.svm.settle()?;
        self.follow_weight_norm()?;
        self.svm.model()?.blended_with(&self.votes)
    }

    fn converged(&self) -> bool {
        self.svm.converged()
    }

    fn n_support_vectors(&self) -> Option<usize> {
        self.svm.n_support_vectors()
    }

    fn feature_weights(&self) -> &[f32] {
        self.svm.feature_weights()
    }
}

impl LearnerParams for AutoParams {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        Ok(Box::new(AutoLearner::with_held_out(
            self.clone(),
            pool,
            held_out,
        )?))
    }

    fn tune(
        &self,
        pool: &Pool,
        groups: &[usize],
        rng: &mut dyn RngCore,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<Option<Tuning>> {
        Blend::tune(self, pool, groups, rng, progress).map(Some)
    }

    fn counts_copies(&self) -> bool {
        self.tuner.c.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn n_to_tune(n_labels: usize, class_of: fn(usize) -> usize) -> usize {
        let labels = (0..n_labels).map(|row| (RowId(row), ClassId(class_of(row))));
        n_to_tune_on(&Labels::from_ordered(n_labels, labels).unwrap())
    }

    #[test]
    fn settings_are_found_at_fixed_counts() {
        let mut counts = Vec::from_iter((2..300).map(|n| n_to_tune(n, |row| row % 2)));
        counts.dedup();
        assert_eq!(
            counts,
            [2, 3, 5, 7, 10, 14, 20, 30, 50, 70, 100, 140, 190, 260]
        );
    }

    #[test]
    fn labels_that_came_class_by_class_are_all_tuned_on() {
        assert_eq!(n_to_tune(250, |row| row / 50), 250);
        assert_eq!(n_to_tune(21, |row| row / 20), 21);
        assert_eq!(n_to_tune(205, |row| row / 50), 190);
    }
}
