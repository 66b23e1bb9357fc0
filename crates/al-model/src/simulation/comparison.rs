//! A simulation in memory, with strategies and a learner of the caller's own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use al_loop::{LearnerParams, QueryStrategy};

use super::folder::Record;
use super::tables::{self, Output};
use super::{Settings, Simulation, TestSet};
use crate::{Conflict, Dataset, Observer, Progress, Result};

/// What [`Simulation::compare`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// What was run, with every default worked out.
    pub settings: Settings,
    /// The tables and the plot that [`Simulation::run`] would leave in its folder, by file name.
    pub files: BTreeMap<&'static str, Vec<u8>>,
    /// The rounds, of all trials, in which the SVM stopped at its iteration cap.
    pub n_unconverged: usize,
    /// What else the user should know, a line each.
    pub notes: Vec<String>,
    /// Why the results may be wrong, a line each.
    pub warnings: Vec<String>,
}

impl Simulation {
    /// Like [`run`](Self::run), with the same splits and first labels, but for named `strategies`
    /// in place of its own, and for `learner` if there is one. Nothing is saved.
    pub fn compare(
        &self,
        data: Dataset,
        test: TestSet,
        strategies: &[(&str, Arc<dyn QueryStrategy>)],
        learner: Option<&dyn LearnerParams>,
        observer: Observer,
    ) -> Result<Comparison> {
        if strategies.is_empty() {
            return Err(Conflict::NoStrategy.into());
        }
        let input = self.input(data, test)?;
        let (own_learner, settings) = (self.learner(), &input.settings);
        let indices = Vec::from_iter(self.shard.trials(self.n_trials));
        let (n_done, total) = (AtomicUsize::new(0), indices.len());
        let learner = learner.unwrap_or(&own_learner);
        let trials = input.with_experiment(settings, strategies, learner, |experiment| {
            experiment.run(indices, |_| {
                let done = n_done.fetch_add(1, Ordering::Relaxed) + 1;
                observer(Progress::Simulating { done, total });
                Ok(())
            })
        })?;
        let records = trials.iter().map(|trial| Record::new(trial, &input.ids));
        let names = Vec::from_iter(strategies.iter().map(|&(name, _)| name));
        let mut files = BTreeMap::new();
        let output: Output = &mut |name, bytes| Ok(_ = files.insert(name, bytes));
        let summary = tables::results(settings, &names, records.collect(), output)?;
        Ok(Comparison {
            settings: input.settings,
            files,
            n_unconverged: summary.n_unconverged,
            notes: input.notes,
            warnings: input.warnings,
        })
    }
}
