//! A project's recipe at work. Every class and confidence that a project shows or writes comes
//! from [`model_of`], which depends on nothing but the labels in their order and the seed.

use std::sync::Arc;

use al_loop::{AutoParams, Labels, Model, Recipe, RowId, Session};

use crate::Result;
use crate::snapshot::Snapshot;

/// The loop on one pool, which keeps what it can from round to round.
pub(crate) struct Adviser(Session<'static>);

/// What a round of the loop gives.
#[derive(Default)]
pub(crate) struct Round {
    /// The best rows to ask about, the very best first.
    pub picks: Vec<RowId>,
    pub model: Option<Model>,
}

impl Adviser {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let pool = Arc::clone(&snapshot.pool);
        Ok(Self(snapshot.recipe.session(pool, snapshot.seed)?))
    }

    /// Brings the loop up to date, and picks up to `n` rows that nobody has been asked about.
    pub fn advise(&mut self, snapshot: &Snapshot, n: usize) -> Result<Round> {
        let evidence = snapshot.evidence();
        let model = model_of(&mut self.0, evidence.labels())?;
        let picks = self.0.propose(n, &evidence.closed())?;
        Ok(Round { picks, model })
    }
}

/// The model that `session` makes of `labels`, once they have two classes to choose from.
pub(crate) fn model_of(session: &mut Session, labels: Labels) -> Result<Option<Model>> {
    let has_a_choice = labels.class_counts().len() > 1;
    session.set_labels(labels)?;
    Ok(has_a_choice.then(|| session.model()).transpose()?)
}

/// [`Recipe::auto`] for a loop that has no use for the pool's kernel values after one round. Its
/// results are the same.
pub(crate) fn auto_for_one_round() -> Recipe {
    let mut params = AutoParams::default();
    params.tuner.base.cache_bytes = 64 << 20;
    Recipe {
        learner: Arc::new(params),
        ..Recipe::auto()
    }
}
