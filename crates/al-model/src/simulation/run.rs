//! Running the trials that a folder still lacks.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use al_data::{Ids, counted};
use al_loop::{Experiment, Recipe, Trial};
use svm_prob::SvmParams;

use super::folder::{Folder, Record, Run};
use super::settings::{checksum, checksum_of_groups};
use super::splitting::Blocks;
use super::{MAX_TRIALS, Settings, Shard, Summary, tables};
use crate::{
    Conflict, Dataset, Error, Initial, ModelOptions, Observer, Progress, Result, Strategy,
};

/// A comparison of strategies on labelled data, whose labels are revealed as they are asked for.
///
/// Within a trial, all strategies share the split, the first labels and the learner.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// What is compared. Default: `Auto` and its baseline, `Random`.
    pub strategies: Vec<Strategy>,
    /// How the first labels are chosen. Default: `Auto`.
    pub initial: Initial,
    /// How many that is. Default: 10, but at most half the budget.
    pub initial_size: Option<usize>,
    /// See [`Initial::selector`].
    pub n_clusters: Option<usize>,
    /// Labels in each later round. Default: a twentieth of the budget, from 1 to 10.
    pub batch: Option<usize>,
    /// Labels in all, the first ones included. Default: half the pool, up to 500.
    pub budget: Option<usize>,
    /// Trials in all shards together. Default: 10.
    pub n_trials: usize,
    /// The trials to run here. Default: all.
    pub shard: Shard,
    /// The learner.
    pub model: ModelOptions,
    /// The source of all randomness.
    pub seed: u64,
}

/// The rows that measure accuracy.
#[derive(Clone, Debug)]
pub enum TestSet {
    /// So many, drawn anew in each trial. Equal rows and those of a group are drawn together, which
    /// may give fewer. Default: a quarter of the rows, up to 2,000, but room for a large group.
    Drawn(Option<usize>),
    /// The same in every trial, from [`Dataset::open_alike`].
    Fixed(Box<Dataset>),
}

/// What a run gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The results, which are in the folder too.
    pub summary: Summary,
    /// The trials that had been finished before.
    pub n_resumed: usize,
    /// The time that the other trials took.
    pub time: Duration,
    /// What else the user should know, a line each.
    pub notes: Vec<String>,
    /// Why the results may be wrong, a line each.
    pub warnings: Vec<String>,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            strategies: vec![Strategy::Auto, Strategy::Random],
            initial: Initial::Auto,
            initial_size: None,
            n_clusters: None,
            batch: None,
            budget: None,
            n_trials: 10,
            shard: Shard::WHOLE,
            model: ModelOptions::default(),
            seed: 0,
        }
    }
}

impl Simulation {
    /// Fails if the settings contradict each other, whatever the data.
    pub fn check(&self) -> Result<()> {
        let conflict = match (self.initial_size, self.budget) {
            (Some(initial_size), Some(budget)) if initial_size > budget => {
                Conflict::StartOverBudget {
                    initial_size,
                    budget,
                }
            }
            _ if !(1..=MAX_TRIALS).contains(&self.n_trials) => Conflict::TrialCount {
                found: self.n_trials,
            },
            _ if self.strategies.is_empty() => Conflict::NoStrategy,
            _ => return self.model.check(),
        };
        Err(conflict.into())
    }

    /// Runs the trials on the labelled rows of `data`, and writes curves, tables and a plot into
    /// `folder`. Each trial is saved as it ends, so a run that was cut short resumes.
    pub fn run(
        &self,
        data: Dataset,
        test: TestSet,
        folder: impl AsRef<Path>,
        observer: Observer,
    ) -> Result<Outcome> {
        let input = self.input(data, test)?;
        let run = Run {
            settings: input.settings.clone(),
            n_trials: self.n_trials,
            shard: self.shard,
        };
        let folder = Folder::claim(folder.as_ref(), run, input.paths.clone())?;
        let settings = &folder.run.settings;
        let mut warnings = input.warnings.clone();
        if settings.test.is_none() && input.blocks.has_copies && !settings.keeps_copies_together {
            warnings.push("an earlier release began this simulation, and put equal rows on both sides of a split, which flatters the accuracy; a new folder would keep them together".into());
        }
        let strategies =
            Vec::from_iter(settings.strategies.iter().map(|it| (it.name(), it.query())));
        let learner = ModelOptions {
            learner: settings.model.learner,
            ..self.learner()
        };
        let mut outcome = input.with_experiment(settings, &strategies, &learner, |it| {
            complete(&folder, it, &input.ids, input.notes.clone(), observer)
        })?;
        outcome.warnings = warnings;
        Ok(outcome)
    }

    /// The learner of one trial, which shares the cache with those that run beside it.
    pub(super) fn learner(&self) -> ModelOptions {
        let n_running = rayon::current_num_threads().min(self.n_trials);
        let cache_bytes = (self.model.cache_bytes).unwrap_or(SvmParams::default().cache_bytes);
        ModelOptions {
            cache_bytes: Some(cache_bytes / n_running),
            ..self.model.clone()
        }
    }

    /// Where a run on `n_read` rows is not quite what was asked for.
    pub(super) fn notes(&self, settings: &Settings, n_read: usize) -> Vec<String> {
        let mut notes = Vec::new();
        let n_unlabelled = n_read - settings.pool_size - settings.test_size;
        if n_unlabelled > 0 {
            let rows = counted(n_unlabelled, "unlabelled row");
            notes.push(format!("left out {rows}"));
        }
        if self.budget.is_some_and(|asked| asked > settings.budget) {
            let size = settings.pool_size;
            notes.push(format!(
                "the pool has only {size} rows, so the budget is {size}"
            ));
        }
        notes
    }

    pub(super) fn settings(
        &self,
        data: &Dataset,
        test: &TestSet,
        blocks: &Blocks,
    ) -> Result<Settings> {
        let n_rows = data.table.ids.len();
        let (pool_size, test_size, test) = match test {
            TestSet::Fixed(test) if test.table.ids.is_empty() => {
                return Err(Error::in_file(&test.path, "no row has a label to test on"));
            }
            TestSet::Fixed(test) => (n_rows, test.table.ids.len(), Some(checksum(test))),
            TestSet::Drawn(size) => {
                let size = size.unwrap_or(blocks.usual_test_size());
                blocks.check(size)?;
                if size >= n_rows {
                    let problem = format!(
                        "it has {n_rows} labelled rows, so a test size of {size} leaves none to learn from"
                    );
                    return Err(Error::in_file(&data.path, problem));
                }
                (n_rows - size, size, None)
            }
        };
        let usual_budget = (pool_size / 2).clamp(1, 500);
        let usual_budget = usual_budget.max(self.initial_size.unwrap_or(0).saturating_mul(2));
        let budget = self.budget.unwrap_or(usual_budget).min(pool_size);
        let mut strategies = Vec::new();
        for &strategy in &self.strategies {
            if !strategies.contains(&strategy) {
                strategies.push(strategy);
            }
        }
        Ok(Settings {
            release: env!("CARGO_PKG_VERSION").into(),
            data: checksum(data),
            groups: (data.table.groups.as_ref().filter(|_| test.is_none()))
                .map(|_| checksum_of_groups(&blocks.of_rows)),
            keeps_copies_together: test.is_none() && blocks.has_copies,
            test,
            features: data.feature_set,
            pool_size,
            test_size,
            strategies,
            initial: self.initial,
            initial_size: (self
                .initial_size
                .unwrap_or((budget / 2).clamp(1, Recipe::auto().start_size)))
            .min(budget),
            clusters: self.n_clusters,
            batch: self.batch.unwrap_or((budget / 20).clamp(1, 10)),
            budget,
            model: self.model.clone(),
            seed: self.seed,
        })
    }
}

/// Runs and saves the trials that `folder` lacks, and writes the results of all. `ids` are those
/// of the pool, and then of any fixed test set.
fn complete(
    folder: &Folder,
    experiment: &Experiment,
    ids: &[Ids],
    mut notes: Vec<String>,
    observer: Observer,
) -> Result<Outcome> {
    let (mut records, mut lacking) = (Vec::new(), Vec::new());
    for index in folder.run.shard.trials(folder.run.n_trials) {
        let saved = folder.load(index).unwrap_or_else(|_| {
            notes.push(format!(
                "ran trial {} again: its file was damaged",
                index + 1
            ));
            None
        });
        match saved {
            Some(record) => records.push(record),
            None => lacking.push(index),
        }
    }
    let (n_resumed, total) = (records.len(), lacking.len());
    observer(Progress::Simulating { done: 0, total });

    let start = Instant::now();
    let records = Mutex::new(records);
    let save = |trial: &Trial| {
        let record = Record::new(trial, ids);
        folder.save(&record).map_err(al_loop::Error::other)?;
        let mut records = records.lock().expect("pushing does not panic");
        records.push(record);
        let done = records.len() - n_resumed;
        observer(Progress::Simulating { done, total });
        Ok(())
    };
    experiment.run(lacking, save)?;
    let time = start.elapsed();
    let records = records.into_inner().expect("pushing does not panic");
    Ok(Outcome {
        summary: tables::write(folder, records)?,
        n_resumed,
        time,
        notes,
        warnings: Vec::new(),
    })
}
