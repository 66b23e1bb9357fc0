//! A whole way from no labels to a model.

use std::sync::Arc;

use crate::{
    ActiveLoop, Arm, AutoParams, DiverseMargin, Features, Herding, InitialSelector, Labels,
    Learner, LearnerParams, Model, QueryStrategy, Result, Schedule, Start,
};

/// A start, a strategy and a learner, which finds its own settings if it has any to find.
///
/// Change a part of [`Recipe::auto`] by `Recipe { strategy, ..Recipe::auto() }`.
#[derive(Clone)]
pub struct Recipe {
    /// How the first rows are chosen.
    pub start: Arc<dyn InitialSelector>,
    /// How many labels the start chooses.
    pub start_size: usize,
    /// How the later rows are chosen.
    pub strategy: Arc<dyn QueryStrategy>,
    /// The classifier.
    pub learner: Arc<dyn LearnerParams>,
}

/// The loop of a [`Recipe`] on one pool. It is `Send`, and unless its [`Features`] came from a view,
/// it borrows nothing.
///
/// Its recipe, its seed and its labels in their order are all that its [`model`](ActiveLoop::model)
/// depends on, so they are all that needs saving.
pub type Session<'a> = ActiveLoop<'a, Box<dyn Learner + Send + 'a>>;

impl Recipe {
    /// The recipe that needs the fewest labels. Give it z-scores.
    pub fn auto() -> Self {
        Self {
            start: Arc::new(Herding),
            start_size: 10,
            strategy: Arc::new(DiverseMargin),
            learner: Arc::new(AutoParams::default()),
        }
    }

    /// A session on `pool`, `(rows, features)`, with no labels yet.
    pub fn session<'a>(&self, pool: impl Into<Features<'a>>, seed: u64) -> Result<Session<'a>> {
        let pool = pool.into();
        let learner = self.learner.bind(pool.clone(), pool.without_rows())?;
        let session = ActiveLoop::new(pool, learner, self.strategy.clone(), seed);
        Ok(session.with_start(self.start.clone(), self.start_size))
    }

    /// The model that a session on `pool` gives once it has these `labels`, however it came by them.
    pub fn fit<'a>(
        &self,
        pool: impl Into<Features<'a>>,
        labels: Labels,
        seed: u64,
    ) -> Result<Model> {
        let mut session = self.session(pool, seed)?;
        session.set_labels(labels)?;
        session.model()
    }

    /// The start and the strategy, as an arm of an [`Experiment`](crate::Experiment).
    pub fn arm(&self, name: impl Into<String>, schedule: Schedule) -> Arm {
        Arm {
            name: name.into(),
            start: Start::Selector(self.start.clone(), self.start_size),
            strategy: self.strategy.clone(),
            schedule,
        }
    }
}
