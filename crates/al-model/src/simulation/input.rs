//! A simulation's rows, and the experiment on them.

use std::path::PathBuf;
use std::sync::Arc;

use al_data::{Ids, counted};
use al_loop::{
    Arm, ClassId, Experiment, HeldOut, LearnerParams, QueryStrategy, Schedule, Split, Start,
    TrialData,
};
use ndarray::{Array2, Axis};

use super::splitting::{Blocks, n_copies_in_test};
use super::{Settings, Simulation, TestSet};
use crate::{Dataset, Error, Result};

/// The labelled rows of the pool, and then those of any fixed test set.
pub(super) struct Input {
    features: Array2<f32>,
    classes: Vec<ClassId>,
    pub blocks: Blocks,
    /// Those of the pool, and of any fixed test set; so are `paths`.
    pub ids: Vec<Ids>,
    pub paths: Vec<PathBuf>,
    pub settings: Settings,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Simulation {
    pub(super) fn input(&self, mut data: Dataset, mut test: TestSet) -> Result<Input> {
        self.check()?;
        let mut n_read = data.table.ids.len();
        let mut labels = data.retain_labelled()?;
        if let TestSet::Fixed(test) = &mut test {
            n_read += test.table.ids.len();
            test.drop_unlabelled();
        }
        let blocks = Blocks::of(&data.table);
        let settings = self.settings(&data, &test, &blocks)?;
        let notes = self.notes(&settings, n_read);
        let mut warnings = Vec::new();

        let (mut features, mut paths) = (data.table.features, vec![data.path]);
        let mut ids = vec![data.table.ids];
        if let TestSet::Fixed(test) = test {
            (features.append(Axis(0), test.table.features.view()))
                .map_err(|_| Error::Mismatch("the test set has other features".into()))?;
            labels.extend(test.table.labels.into_iter().flatten());
            paths.push(test.path);
            ids.push(test.table.ids);
            let n_leaked = n_copies_in_test(features.view(), settings.pool_size);
            if n_leaked > 0 {
                let rows = counted(n_leaked, "row");
                warnings.push(format!(
                    "the pool also holds {rows} of the test set, which flatters the accuracy"
                ));
            }
        }
        Ok(Input {
            features,
            classes: labels.into_iter().map(ClassId).collect(),
            blocks,
            ids,
            paths,
            settings,
            notes,
            warnings,
        })
    }
}

impl Input {
    /// Gives `run` the experiment of `settings`, with an arm for each of the named `strategies`.
    pub fn with_experiment<T>(
        &self,
        settings: &Settings,
        strategies: &[(&str, Arc<dyn QueryStrategy>)],
        learner: &dyn LearnerParams,
        run: impl FnOnce(&Experiment) -> T,
    ) -> T {
        let prepare = |split: &Split| {
            let mut trial = TrialData::gather(self.features.view(), split);
            if let Some(scaler) = settings.model.scale.apply(&mut trial.pool) {
                let scaled = scaler.transform_in_place(trial.held_out.view_mut());
                scaled.expect("one matrix was split");
            }
            Ok(trial)
        };
        let size = settings.initial_size;
        let selector = settings.initial.selector(size, settings.clusters);
        let arm = |(name, strategy): &(&str, Arc<dyn QueryStrategy>)| Arm {
            name: (*name).into(),
            start: Start::Selector(selector.clone(), size),
            strategy: strategy.clone(),
            schedule: Schedule {
                batch_size: settings.batch,
                budget: settings.budget,
            },
        };
        run(&Experiment {
            classes: &self.classes,
            held_out: match settings.test {
                Some(_) => HeldOut::Last(settings.test_size),
                None if settings.groups.is_some() || settings.keeps_copies_together => {
                    HeldOut::Groups {
                        size: settings.test_size,
                        groups: self.blocks.of_rows.clone(),
                    }
                }
                None => HeldOut::Random(settings.test_size),
            },
            prepare: &prepare,
            learner,
            arms: strategies.iter().map(arm).collect(),
            seed: settings.seed,
        })
    }
}
