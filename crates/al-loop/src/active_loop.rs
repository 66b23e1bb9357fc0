//! The one loop behind replication, simulation and live labelling.

use std::ops::ControlFlow;
use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::error::{check_count, check_positive};
use crate::seed::{Purpose, stream};
use crate::{
    Answer, ClassId, Error, Features, InitialSelector, Labels, Learner, Model, Oracle, Pool,
    Probabilities, QueryStrategy, Result, RowId, Rows, Scorer, Uncertainty,
};

/// Pool-based active learning (Luo et al., section 3; Yuan et al., table 2).
///
/// Step it with [`propose`](Self::propose) and [`set_label`](Self::set_label), or let
/// [`run`](Self::run) do both against an [`Oracle`]. The learner is trained only when something
/// needs it, so any number of changes to the labels cost one fit. Every random draw follows from
/// the seed and the number of labels, so a loop rebuilt from saved labels draws as the old one would.
pub struct ActiveLoop<'a, L> {
    features: Features<'a>,
    labels: Labels,
    learner: LazyLearner<L>,
    selector: Arc<dyn InitialSelector>,
    initial_size: usize,
    strategy: Arc<dyn QueryStrategy>,
    seed: u64,
}

/// How many labels [`ActiveLoop::run`] buys, and how many at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// Rows asked about between one fit and the next.
    pub batch_size: usize,
    /// The number of labels to stop at, the initial ones included.
    pub budget: usize,
}

/// Why [`ActiveLoop::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopReason {
    /// The number of labels reached the budget.
    BudgetSpent,
    /// Every row is labelled or skipped.
    PoolExhausted,
    /// The oracle answered [`Answer::Quit`].
    OracleQuit,
    /// The caller's function broke off after a round.
    Stopped,
}

impl std::fmt::Display for StopReason {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::BudgetSpent => "the budget is spent",
            Self::PoolExhausted => "no rows are left to label",
            Self::OracleQuit => "the oracle quit",
            Self::Stopped => "the stopping rule was met",
        })
    }
}

impl<'a, L: Learner> ActiveLoop<'a, L> {
    /// A loop with no labels yet, which starts from one random row unless it is given a
    /// [`start`](Self::with_start).
    ///
    /// `features`, `(rows, features)`, is what the selector and strategy see. `learner` must be
    /// bound to the same rows, though it may see them scaled differently.
    pub fn new(
        features: impl Into<Features<'a>>,
        mut learner: L,
        strategy: Arc<dyn QueryStrategy>,
        seed: u64,
    ) -> Self {
        let features = features.into();
        learner.set_seed(seed);
        Self {
            labels: Labels::unlabelled(features.view().nrows()),
            features,
            learner: LazyLearner {
                learner,
                is_current: false,
                seed,
            },
            selector: Arc::new(crate::Random),
            initial_size: 1,
            strategy,
            seed,
        }
    }

    /// Lets `selector` choose while there are no labels, or fewer than `initial_size`.
    #[must_use]
    pub fn with_start(self, selector: Arc<dyn InitialSelector>, initial_size: usize) -> Self {
        Self {
            selector,
            initial_size: initial_size.max(1),
            ..self
        }
    }

    /// The pool, as the selector and the strategy see it.
    pub fn features(&self) -> &Features<'a> {
        &self.features
    }

    /// The current label state.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Gives, corrects or (with `None`) takes back one label.
    pub fn set_label(&mut self, row: RowId, class: Option<ClassId>) -> Result<()> {
        self.learner.is_current &= self.labels.get(row) == class;
        self.labels.set(row, class)
    }

    /// Replaces the whole label state: importing, undoing and resuming are all this.
    pub fn set_labels(&mut self, labels: Labels) -> Result<()> {
        check_count(
            "rows in the label state",
            labels.n_rows(),
            self.labels.n_rows(),
        )?;
        self.learner.is_current &= self.labels == labels;
        self.labels = labels;
        Ok(())
    }

    /// The next `size` distinct rows to label, the most valuable first, or all that are left.
    ///
    /// Labelled rows are never proposed, nor are those in `exclude`: rows that were skipped, or
    /// are still out for labelling.
    pub fn propose(&mut self, size: usize, exclude: &[RowId]) -> Result<Vec<RowId>> {
        let pool = Pool::new(self.features.view(), &self.labels, exclude)?;
        let size = size.min(pool.n_candidates());
        let n_labelled = self.labels.n_labelled();
        let batch = if size == 0 {
            Vec::new()
        } else if n_labelled < self.initial_size {
            // The same stream each time, so that a start bought in parts comes from one clustering.
            self.selector
                .select(&pool, size, &mut stream(self.seed, Purpose::Selection, 0))?
        } else {
            let mut scorer = PoolScorer {
                learner: &mut self.learner,
                labels: &self.labels,
            };
            let mut rng = stream(self.seed, Purpose::Query, n_labelled);
            self.strategy.query(&pool, &mut scorer, size, &mut rng)?
        };
        pool.check_batch(&batch, size)?;
        Ok(batch)
    }

    /// The learner, trained on the current labels. Fails with [`Error::NoLabels`] if there are none.
    pub fn trained(&mut self) -> Result<&mut L> {
        self.learner.trained_on(&self.labels)
    }

    /// The model of the current labels: what to show, audit, export and store. It is the same, bit
    /// for bit, whatever was labelled, corrected or taken back on the way to them.
    pub fn model(&mut self) -> Result<Model> {
        self.trained()?.model()
    }

    /// Buys labels from `oracle`: first what the start still lacks, then batch after batch.
    ///
    /// `after_round` is called once the start is complete and after every batch that adds a label.
    /// It can measure the learner, and end the run by returning `Break`.
    pub fn run(
        &mut self,
        oracle: &mut impl Oracle,
        schedule: Schedule,
        mut after_round: impl FnMut(&mut Self) -> Result<ControlFlow<()>>,
    ) -> Result<StopReason> {
        check_positive("batch size", schedule.batch_size)?;
        let goal = schedule.budget.min(self.labels.n_rows());
        let initial_size = self.initial_size.min(goal);
        let mut skipped = Vec::new();
        let mut n_reported = 0;
        loop {
            let n_labelled = self.labels.n_labelled();
            if n_labelled >= initial_size && n_labelled != n_reported {
                n_reported = n_labelled;
                tracing::trace!(n_labelled, "finished a round");
                if after_round(self)?.is_break() {
                    return Ok(StopReason::Stopped);
                }
            }
            if n_labelled >= schedule.budget {
                return Ok(StopReason::BudgetSpent);
            }
            let size = if n_labelled < initial_size {
                initial_size - n_labelled
            } else {
                schedule.batch_size.min(schedule.budget - n_labelled)
            };
            let batch = self.propose(size, &skipped)?;
            if batch.is_empty() {
                return Ok(StopReason::PoolExhausted);
            }
            for row in batch {
                match oracle.answer(row)? {
                    Answer::Class(class) => self.set_label(row, Some(class))?,
                    Answer::Skip => skipped.push(row),
                    Answer::Quit => return Ok(StopReason::OracleQuit),
                }
            }
        }
    }
}

/// A learner that catches up with the labels only when it is used.
struct LazyLearner<L> {
    learner: L,
    is_current: bool,
    seed: u64,
}

impl<L: Learner> LazyLearner<L> {
    fn trained_on(&mut self, labels: &Labels) -> Result<&mut L> {
        if labels.n_labelled() == 0 {
            return Err(Error::NoLabels);
        }
        if !self.is_current {
            let mut rng = stream(self.seed, Purpose::Training, labels.n_labelled());
            self.learner.update(labels, &mut rng)?;
            self.is_current = true;
        }
        Ok(&mut self.learner)
    }
}

struct PoolScorer<'a, L> {
    learner: &'a mut LazyLearner<L>,
    labels: &'a Labels,
}

impl<L: Learner> Scorer for PoolScorer<'_, L> {
    fn pool_probabilities(&mut self) -> Result<Probabilities<'_>> {
        self.learner
            .trained_on(self.labels)?
            .probabilities(Rows::Pool)
    }

    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>> {
        self.learner
            .trained_on(self.labels)?
            .screened_probabilities(measure)
    }

    fn probabilities_of(&mut self, rows: &[RowId]) -> Result<Array2<f32>> {
        self.learner.trained_on(self.labels)?.probabilities_of(rows)
    }

    fn feature_weights(&mut self) -> Result<&[f32]> {
        Ok(self.learner.trained_on(self.labels)?.feature_weights())
    }
}
