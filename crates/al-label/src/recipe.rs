//! The loop and the learner of a project: those of `al simulate --strategy auto`.

use al_loop::{ActiveLoop, AutoLearner, AutoParams, ClassId, Learner, Probabilities, RowId, Rows};
use al_model::{Classifier, Initial, Model, Strategy};
use ndarray::{Array2, ArrayView2, Axis};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::Result;
use crate::evidence::Evidence;
use crate::pool::Pool;

/// Labels that are chosen to cover the pool, before the model has a say.
const START_SIZE: usize = 10;

pub(crate) type Loop<'a> = ActiveLoop<'a, AutoLearner<'a>>;

/// The loop's learner without the part that a model file cannot hold, which matters only for the
/// first few dozen labels. This is the one that is audited and exported.
pub(crate) fn storable_learner<'a>(
    pool: ArrayView2<'a, f32>,
    held_out: ArrayView2<'a, f32>,
) -> Result<AutoLearner<'a>> {
    let params = AutoParams {
        mixture: false,
        ..AutoParams::default()
    };
    Ok(AutoLearner::with_held_out(params, pool, held_out)?)
}

fn no_rows(features: ArrayView2<f32>) -> ArrayView2<f32> {
    features.split_at(Axis(0), 0).0
}

pub(crate) fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// The settings of a loop that runs for one round, and so has no use for the pool's kernel values
/// afterwards. Its results are those of the default.
pub(crate) fn one_round() -> AutoParams {
    let mut params = AutoParams::default();
    params.tuner.base.cache_bytes = 64 << 20;
    params
}

pub(crate) fn active_loop(pool: &Pool, params: AutoParams, seed: u64) -> Result<Loop<'_>> {
    let (_, features) = pool.scaled();
    let learner = AutoLearner::new(params, features)?;
    let active = ActiveLoop::new(features, learner, Strategy::Auto.query(), seed);
    Ok(active.with_start(Initial::Auto.selector(START_SIZE, None), START_SIZE))
}

/// Brings the loop up to date, and gives its `n` best rows to ask about and its guesses.
pub(crate) fn advise(
    active: &mut Loop,
    evidence: &Evidence,
    n: usize,
) -> Result<(Vec<RowId>, Guesses)> {
    active.set_labels(evidence.labels())?;
    let exclude: Vec<_> = evidence
        .skipped()
        .chain(evidence.open.iter().copied())
        .collect();
    let picks = active.propose(n, &exclude)?;
    let guesses = match active.labels().class_counts().len() {
        0 | 1 => Guesses::default(),
        _ => Guesses::new(active.trained()?.probabilities(Rows::Pool)?),
    };
    Ok((picks, guesses))
}

/// The most probable class, and its probability.
pub(crate) type Guess = (ClassId, f32);

/// A guess for every row, or for none while there are fewer than two classes to choose from.
#[derive(Default)]
pub(crate) struct Guesses(Vec<Guess>);

impl Guesses {
    fn new(probabilities: Probabilities) -> Self {
        let highest = probabilities
            .values()
            .fold_axis(Axis(1), 0.0, |&best, &p| p.max(best));
        Self(
            probabilities
                .predictions()
                .into_iter()
                .zip(highest)
                .collect(),
        )
    }

    pub fn get(&self, row: RowId) -> Option<Guess> {
        self.0.get(row.0).copied()
    }
}

/// The model of a fresh fit on all labels, and what it makes of the pool. It depends on nothing but
/// the labels and the seed, so the page and the command line report and export the same.
#[derive(Default)]
pub(crate) struct Fitted {
    /// There is none before there are two classes.
    pub model: Option<Model>,
    pub guesses: Guesses,
    /// `(rows, classes that have labels)`.
    pub probabilities: Array2<f32>,
}

impl Fitted {
    pub fn new(evidence: &Evidence) -> Result<Self> {
        let (labels, pool) = (evidence.labels(), &evidence.pool);
        let classes: Vec<_> = labels.class_counts().keys().copied().collect();
        if classes.len() < 2 {
            return Ok(Self::default());
        }
        // A model's classes have no gaps in their numbers.
        let column = |class| ClassId(classes.partition_point(|&other| other < class));
        let columns = (0..labels.n_rows()).map(|row| labels.get(RowId(row)).map(column));
        let (scaler, features) = pool.scaled();
        let mut learner = storable_learner(features, no_rows(features))?;
        learner.update(&columns.collect(), &mut rng(evidence.seed))?;

        let svm = learner.svm().model().map_err(al_model::Error::from)?;
        let probabilities = svm.probabilities(features).map_err(al_model::Error::from)?;
        let model = Model::new(
            pool.table.schema.clone(),
            pool.reading.features,
            scaler.cloned(),
            classes
                .iter()
                .map(|&class| evidence.class_name(class).into())
                .collect(),
            Classifier::from(al_loop::Model::from(svm)),
        )?;
        Ok(Self {
            model: Some(model),
            guesses: Guesses::new(Probabilities::new(&classes, probabilities.view())?),
            probabilities,
        })
    }
}
