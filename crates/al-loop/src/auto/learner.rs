//! A committee that retunes itself as the labels grow.

use ndarray::Array2;
use rand::RngCore;
use svm_prob::{IncrementalSvm, Tuner};

use super::committee::{Colleagues, Seat, Survey, sample_of, unit_slope};
use super::one_go::Settings;
use crate::learner::Screen;
use crate::pool::select_rows;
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

/// What a row costs the committee, in the kernel values of an SVM.
const COST_OF_A_ROW: usize = 8192;

/// Settings of an [`AutoLearner`]. The default is the whole recipe, and suits any scaled features.
#[derive(Clone, Debug, PartialEq)]
pub struct AutoParams {
    /// The kind of kernel, and those of gamma, `C` and `A` that are fixed.
    pub tuner: Tuner,
    /// Whether to weigh the features by their [`Relevance`](super::Relevance). It needs an RBF
    /// kernel whose gamma is not fixed.
    pub relevance: bool,
    /// Whether labels spread over a graph of nearest neighbours are in the committee.
    pub graph: bool,
    /// Whether extremely randomised trees are.
    pub trees: bool,
    /// Whether Gaussian classes, fitted to the unlabelled rows too, are.
    pub mixture: bool,
    /// Whether the committee is made as sure as it was right on held-out labels.
    pub calibration: bool,
    /// Further classifiers to blend in. The committee has the share that they leave.
    pub members: Vec<Member>,
}

impl AutoParams {
    /// The SVM alone, which still finds its own settings.
    pub fn svm() -> Self {
        Self {
            graph: false,
            trees: false,
            mixture: false,
            ..Self::default()
        }
    }

    pub(super) fn seats(&self) -> Vec<Seat> {
        let [linear, curved] = Seat::MIXTURES;
        let seats = [Seat::Graph, Seat::Trees, linear, curved].into_iter();
        let are_taken = [self.graph, self.trees, self.mixture, self.mixture];
        (seats
            .zip(are_taken)
            .filter_map(|(seat, is_taken)| is_taken.then_some(seat)))
        .collect()
    }
}

impl Default for AutoParams {
    fn default() -> Self {
        Self {
            tuner: Tuner::default(),
            relevance: true,
            graph: true,
            trees: true,
            mixture: true,
            calibration: true,
            members: Vec::new(),
        }
    }
}

/// A committee of an SVM, a neighbour graph, randomised trees and Gaussian classes. It finds its own
/// feature weights, gamma and `C`, and weighs its members by how they predict held-out labels.
///
/// The settings are found at fixed numbers of labels (10, 14, 20, 30, 50, 70, 100, 140 and so on),
/// on the labels up to that number, and the rounds between are incremental. So a learner that has
/// followed the labels has the same settings as one that gets them at once, in the same order.
pub struct AutoLearner<'a> {
    params: AutoParams,
    seed: u64,
    /// Indexed by [`Rows`], as is `scores`.
    features: [Features<'a>; 2],
    svm: SvmLearner<'a>,
    /// The labels that the settings were found on.
    tuned_on: Vec<(RowId, ClassId)>,
    /// The SVM's `A` over its [`unit_slope`], unless `A` stays as it is.
    sharpness: Option<f64>,
    /// None for the SVM alone.
    survey: Option<Survey>,
    colleagues: Option<Colleagues>,
    /// Those of the caller's own members.
    votes: Vec<Vote>,
    classes: Vec<ClassId>,
    /// The probabilities, once they have been asked for.
    scores: [Option<Array2<f32>>; 2],
    screen: Option<Screen>,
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
        Ok(Self {
            svm: SvmLearner::with_held_out(params.tuner.base.clone(), pool, held_out)?,
            params,
            seed: 0,
            features,
            tuned_on: Vec::new(),
            sharpness: None,
            survey: None,
            colleagues: None,
            votes: Vec::new(),
            classes: Vec::new(),
            scores: [None, None],
            screen: None,
        })
    }

    /// The SVM of the last update, which gives the settings. It is only a part of the
    /// [`model`](Learner::model) unless it is [alone](AutoParams::svm).
    pub fn svm(&self) -> &IncrementalSvm<'a> {
        self.svm.svm()
    }

    fn retune(&mut self, labels: &Labels) -> Result<()> {
        let pool = Pool::new(self.features[Rows::Pool as usize].view(), labels, &[])?;
        let rng = &mut stream(self.seed, Purpose::Training, labels.n_labelled());
        let sample = sample_of(pool.features(), rng);
        let (params, weights) = self.params.tune_on_chosen(&pool, sample.view(), rng)?;
        let is_alone = self.params.seats().is_empty();
        let sharpness = if is_alone { weights.svm.into() } else { 1.0 };
        self.sharpness = self.params.tuner.slope.is_none().then_some(sharpness);
        self.survey =
            (!is_alone).then(|| Survey::new(sample.view(), &params.feature_weights, weights, rng));
        // With no labels in between, the old ones are not refitted under the new settings.
        self.svm.update(&Labels::unlabelled(labels.n_rows()), rng)?;
        self.svm.set_params(params)?;
        (self.tuned_on, self.screen) = (labels.in_order().to_vec(), None);
        Ok(())
    }

    /// `‖w‖` grows with the labels, so under a fixed `A` confidence would sag until the next retuning.
    fn follow_weight_norm(&mut self) -> Result<()> {
        let unit = unit_slope(self.svm().weight_norm());
        (self.sharpness).map_or(Ok(()), |sharpness| self.svm.set_slope(sharpness * unit))
    }

    /// Whether the SVM has all the say, so that its own incremental scores serve.
    fn is_svm(&self) -> bool {
        self.colleagues.is_none() && self.votes.is_empty()
    }

    /// The model, with the SVM as its warm starts have left it.
    fn warm_model(&self) -> Result<Model> {
        let model = self.svm.warm_model(|svm| match &self.colleagues {
            Some(colleagues) => Vote::of_committee(colleagues.clone().with(svm)),
            None => Vote::of_svm(svm),
        });
        model?.blended_with(&self.votes)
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

    fn update(&mut self, labels: &Labels, mut rng: &mut dyn RngCore) -> Result<()> {
        let features = self.features[Rows::Pool as usize].clone();
        let pool = Pool::new(features.view(), labels, &[])?;
        (self.scores, self.colleagues) = ([None, None], None);
        self.votes = Member::votes(&self.params.members, &pool, rng)?;
        let has_a_choice = labels.class_counts().len() >= 2;
        if has_a_choice {
            let n_labels = n_to_tune_on(labels);
            if self.tuned_on != labels.in_order()[..n_labels] {
                self.retune(&labels.first(n_labels))?;
            }
        }
        self.svm.update(labels, rng)?;
        if let Some(survey) = self.survey.as_ref().filter(|_| has_a_choice) {
            let labelled = pool.labelled_features();
            self.colleagues = Some(survey.fit(labelled.view(), &labels.columns(), &mut rng));
        }
        if std::mem::replace(&mut self.classes, labels.classes()) != self.classes {
            self.screen = None;
        }
        if Screen::is_worthwhile(labels.n_rows(), COST_OF_A_ROW) {
            self.screen.get_or_insert_default().follow(labels);
        }
        self.follow_weight_norm()
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        if self.is_svm() {
            return self.svm.probabilities(rows);
        }
        let scores = match self.scores[rows as usize].take() {
            Some(scores) => scores,
            None => (self.warm_model()?).probabilities(self.features[rows as usize].view())?,
        };
        Probabilities::new(
            &self.classes,
            self.scores[rows as usize].insert(scores).view(),
        )
    }

    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>> {
        if self.is_svm() {
            return self.svm.screened_probabilities(measure);
        } else if self.screen.is_none() {
            return self.probabilities(Rows::Pool);
        }
        let (model, pool) = (
            self.warm_model()?,
            self.features[Rows::Pool as usize].view(),
        );
        let screen = self.screen.as_mut().expect("there is a screen");
        Probabilities::new(&self.classes, screen.refresh(&model, pool, measure)?)
    }

    fn probabilities_of(&mut self, rows: &[RowId]) -> Result<Array2<f32>> {
        let rows = select_rows(self.features[Rows::Pool as usize].view(), rows)?;
        self.warm_model()?.probabilities(rows.view())
    }

    fn model(&mut self) -> Result<Model> {
        self.svm.settle()?;
        self.follow_weight_norm()?;
        self.warm_model()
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
        Settings::tune(self, pool, groups, rng, progress).map(Some)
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
