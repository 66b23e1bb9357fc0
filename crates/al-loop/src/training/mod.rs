//! From a labelled set to a model, and to an honest estimate of its accuracy.

mod copies;
mod validation;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{ArrayView2, Axis, CowArray};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use svm_prob::originals;

pub(crate) use self::copies::Copies;
pub use self::copies::{distinct_rows, joint_groups};
pub use self::validation::Validation;
use crate::error::check_count;
use crate::{ClassId, Error, Folds, Labels, LearnerParams, Model, Pool, Result};

const N_FOLDS: usize = 5;

/// So many held-out rows put an accuracy within about 0.01.
const ENOUGH_HELD_OUT: usize = 8000;

/// Settings are tuned for new samples if there are so many, and if at most this share of the rows
/// has a class that no other sample has. Otherwise the luck of one sample would choose the settings,
/// or many classes would have no say in them.
const MIN_SAMPLES_FOR_TUNING: usize = 3;
const MAX_CONFINED_FOR_TUNING: f64 = 0.2;

/// Labelled rows to learn from at one go. Unlike a session's, they are taken to be a fair sample.
///
/// Copies of a row share its fold, and unless `C` is given they are not learnt from.
///
/// ```
/// use al_loop::{AutoParams, ClassId, Training};
/// use ndarray::Array2;
///
/// let features = Array2::from_shape_fn((60, 1), |(row, _)| row as f32 / 30.0 - 1.0);
/// let classes: Vec<_> = (0..60).map(|row| ClassId(row / 30)).collect();
/// let trained = Training::new(features.view(), &classes).run(&AutoParams::default(), 0, &|_| ())?;
/// assert!(trained.validation.confusion().accuracy() > 0.9);
/// assert_eq!(trained.model.predict(features.view())?[59].class, ClassId(1));
/// # Ok::<(), al_loop::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Training<'a> {
    /// `(rows, features)`, best z-scored.
    pub features: ArrayView2<'a, f32>,
    /// The class of each row.
    pub classes: &'a [ClassId],
    /// A number for each row. Rows with the same one always share a fold.
    pub groups: Option<&'a [usize]>,
    /// The number of each row's sample. The model is then also judged on samples that it has not
    /// seen, and tuned for those if there are enough.
    pub samples: Option<&'a [usize]>,
    /// Which rows are cross-validated.
    pub validate: Validate,
}

/// Which rows a [`Training`] cross-validates. It never changes the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validate {
    /// Enough for the accuracy.
    Enough,
    /// All, with their probabilities, by the folds that the settings were tuned for.
    Everything,
}

/// What a [`Training`] gives. Its validations count every copy of a row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model, fitted on all the rows.
    pub model: Model,
    /// The cross-validation in which only copies and groups share a fold.
    pub validation: Validation,
    /// The one in which samples do too, if there are several.
    pub on_new_samples: Option<Validation>,
    /// Whether the latter chose the settings, of a learner that had any to choose.
    pub is_tuned_for_samples: bool,
    /// The rows that were left out as copies.
    pub n_copies: usize,
}

impl Trained {
    /// The cross-validation by which the settings were chosen.
    pub fn tuned_for(&self) -> &Validation {
        let on_new_samples = self.on_new_samples.as_ref();
        (on_new_samples.filter(|_| self.is_tuned_for_samples)).unwrap_or(&self.validation)
    }
}

/// What [`LearnerParams::tune`] found.
pub struct Tuning {
    /// The learner with the best settings.
    pub learner: Arc<dyn LearnerParams>,
    /// The learner that stands for it in a cross-validation, having learnt less from the labels.
    pub judged: Arc<dyn LearnerParams>,
    /// What that one predicted during the search, if the search tried it.
    pub validation: Option<Validation>,
}

/// How far a [`Training`] has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields count what their variant names")]
pub enum Stage {
    /// Searching for settings or cross-validating, in a few long steps.
    Tuning { done: usize, total: usize },
    /// Fitting the final model, of which a share from 0 to 1 is known to be done.
    Fitting { share: f64 },
}

impl<'a> Training<'a> {
    /// Rows with no groups or samples, of which enough are to be cross-validated.
    pub fn new(features: ArrayView2<'a, f32>, classes: &'a [ClassId]) -> Self {
        Self {
            features,
            classes,
            groups: None,
            samples: None,
            validate: Validate::Enough,
        }
    }

    /// Finds the settings that `learner` leaves open, cross-validates, and fits. `progress` is
    /// called from any thread.
    pub fn run(
        &self,
        learner: &dyn LearnerParams,
        seed: u64,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<Trained> {
        self.check()?;
        let originals = originals(self.features);
        let numbers = Vec::from_iter(self.classes.iter().map(|class| class.0));
        let Copies { kept, stand_ins } = match learner.counts_copies() {
            true => Copies::find(&Vec::from_iter(0..numbers.len()), &numbers),
            false => Copies::find(&originals, &numbers),
        };
        let n_copies = numbers.len() - kept.len();
        let features: CowArray<_, _> = match n_copies {
            0 => self.features.into(),
            _ => self.features.select(Axis(0), &kept).into(),
        };
        let classes = pick(self.classes, &kept);
        let labels: Labels = classes.iter().copied().map(Some).collect();
        let pool = Pool::new(features.view(), &labels, &[])?;

        let grouped_by = |groupings: [Option<&[usize]>; 2]| {
            let groupings = Vec::from_iter(groupings.into_iter().flatten());
            pick(&joint_groups(&originals, &groupings), &kept)
        };
        let groups = grouped_by([self.groups, None]);
        if self.groups.is_some() && n_distinct(&groups) < 2 {
            return Err(Error::OneGroup);
        }
        let samples = (self
            .samples
            .map(|_| grouped_by([self.groups, self.samples])))
        .filter(|samples| n_distinct(samples) >= 2);
        let for_samples = (samples.as_ref()).filter(|samples| suit_tuning(samples, &classes));

        let tuning = learner.tune(
            &pool,
            for_samples.unwrap_or(&groups),
            &mut rng(seed, 0),
            progress,
        )?;
        let judge = Judge {
            learner: tuning.as_ref().map_or(learner, |tuning| &*tuning.judged),
            features: features.view(),
            classes: &classes,
            searched: (tuning.as_ref()).and_then(|tuning| tuning.validation.as_ref()),
            seed,
            progress,
        };
        let validate = |groups: &[usize], is_tuned_for: bool| {
            let validation = match (self.validate, judge.searched) {
                (Validate::Everything, _) if is_tuned_for => judge.everything(groups)?,
                (_, Some(searched)) if is_tuned_for => searched.clone(),
                _ => judge.enough(groups)?,
            };
            let entry = |(row, kept)| Some((row, validation.rows.binary_search(kept).ok()?));
            let entries = stand_ins.iter().enumerate().filter_map(entry);
            Ok::<_, Error>(validation.rearranged(entries))
        };
        let validation = validate(&groups, for_samples.is_none())?;
        let on_new_samples = (samples
            .as_ref()
            .map(|samples| validate(samples, for_samples.is_some())))
        .transpose()?;

        let report = |share| progress(Stage::Fitting { share });
        report(0.0);
        let best = tuning.as_ref().map_or(learner, |tuning| &*tuning.learner);
        Ok(Trained {
            model: best.fit_model(&pool, &mut rng(seed, 1), &report)?,
            validation,
            on_new_samples,
            is_tuned_for_samples: for_samples.is_some(),
            n_copies,
        })
    }

    fn check(&self) -> Result<()> {
        let n_rows = self.features.nrows();
        check_count("classes", self.classes.len(), n_rows)?;
        check_count(
            "group numbers",
            self.groups.map_or(n_rows, <[_]>::len),
            n_rows,
        )?;
        check_count(
            "sample numbers",
            self.samples.map_or(n_rows, <[_]>::len),
            n_rows,
        )?;
        match n_distinct(self.classes) {
            found @ ..2 => Err(svm_prob::Error::TooFewClasses { found }.into()),
            _ => Ok(()),
        }
    }
}

/// Cross-validates one learner on one set of rows.
struct Judge<'a> {
    learner: &'a dyn LearnerParams,
    features: ArrayView2<'a, f32>,
    classes: &'a [ClassId],
    /// What the search for its settings predicted.
    searched: Option<&'a Validation>,
    seed: u64,
    progress: &'a (dyn Fn(Stage) + Sync),
}

impl Judge<'_> {
    /// Every row, by the search's folds if those hold them all.
    fn everything(&self, groups: &[usize]) -> Result<Validation> {
        let rows = Vec::from_iter(0..self.classes.len());
        let folds = match self.searched.filter(|searched| searched.rows == rows) {
            Some(searched) => Folds::from_numbers(&searched.folds),
            None => self.folds(&rows, groups),
        };
        self.run(&rows, &folds, folds.n_folds())
    }

    /// The search's sample of rows, so that the two compare. Without a search, all rows are learnt
    /// from, and the folds end once enough rows and groups have been held out.
    fn enough(&self, groups: &[usize]) -> Result<Validation> {
        let all = Vec::from_iter(0..self.classes.len());
        let rows = self.searched.map_or(&all, |searched| &searched.rows);
        let n_wanted = (N_FOLDS * ENOUGH_HELD_OUT).div_ceil(n_distinct(&pick(groups, rows)));
        self.run(rows, &self.folds(rows, groups), n_wanted)
    }

    fn folds(&self, rows: &[usize], groups: &[usize]) -> Folds {
        let classes = Vec::from_iter(rows.iter().map(|&row| self.classes[row].0));
        Folds::stratified(
            &classes,
            &pick(groups, rows),
            N_FOLDS,
            &mut rng(self.seed, 0),
        )
    }

    fn run(&self, rows: &[usize], folds: &Folds, n_wanted: usize) -> Result<Validation> {
        let (done, total) = (AtomicUsize::new(0), n_wanted.min(folds.n_folds()));
        let report = |done| (self.progress)(Stage::Tuning { done, total });
        report(0);
        let on_fold = || report(done.fetch_add(1, Ordering::Relaxed) + 1);
        let Self {
            learner,
            features,
            classes,
            seed,
            ..
        } = *self;
        Validation::run(
            learner,
            features,
            classes,
            rows,
            (folds, total),
            seed,
            &on_fold,
        )
    }
}

/// Whether `samples` can choose the settings for rows of these `classes`.
fn suit_tuning(samples: &[usize], classes: &[ClassId]) -> bool {
    let confined = confined_classes(classes, samples);
    let n_confined = classes
        .iter()
        .filter(|class| confined.contains(class))
        .count();
    n_distinct(samples) >= MIN_SAMPLES_FOR_TUNING
        && n_confined as f64 <= MAX_CONFINED_FOR_TUNING * classes.len() as f64
}

/// The classes whose rows are all in one of `groups`.
fn confined_classes(classes: &[ClassId], groups: &[usize]) -> BTreeSet<ClassId> {
    let mut homes = BTreeMap::new();
    for (&class, &group) in classes.iter().zip(groups) {
        let home = homes.entry(class).or_insert(Some(group));
        home.take_if(|home| *home != group);
    }
    let with_one_home = homes.into_iter().filter(|(_, home)| home.is_some());
    with_one_home.map(|(class, _)| class).collect()
}

fn n_distinct<T: Ord>(values: &[T]) -> usize {
    BTreeSet::from_iter(values).len()
}

/// The `values` at these `positions`.
pub(crate) fn pick<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&at| values[at]).collect()
}

/// Stream 0 is the search's, 1 the final fit's, and the later ones are the folds'.
fn rng(seed: u64, stream: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(stream as u64);
    rng
}
