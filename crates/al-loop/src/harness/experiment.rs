//! Running every arm of a comparison on the same splits.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis};
use rand::RngCore;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::split::draw_per_class;
use crate::error::{check_count, check_positive};
use crate::seed::{Purpose, stream};
use crate::{
    ActiveLoop, ClassId, Confusion, Curve, Error, HeldOut, InitialSelector, Learner, LearnerParams,
    QueryStrategy, Result, Round, RowId, Rows, Schedule, Split, Trial, Truth,
};

/// A comparison of ways to choose labels, on data whose classes are all known.
///
/// Within a trial, all arms share the split, the learner's settings and the random streams, so
/// that their differences are paired, and arms with the same start begin from the same rows. A
/// trial depends on the seed and its own index alone: not on threads, nor on other trials.
pub struct Experiment<'a> {
    /// The true class of every row.
    pub classes: &'a [ClassId],
    /// How each trial divides the rows.
    pub held_out: HeldOut,
    /// Gives a trial its features. Fit any scaling here, on the rows of [`Split::pool`] only.
    pub prepare: &'a (dyn Fn(&Split) -> Result<TrialData> + Sync),
    /// The learner of every arm.
    pub learner: &'a dyn LearnerParams,
    /// What is compared.
    pub arms: Vec<Arm>,
    /// The source of all randomness.
    pub seed: u64,
}

/// One way to choose labels.
#[derive(Clone)]
pub struct Arm {
    /// The name that its curves go by; no two arms may share one.
    pub name: String,
    /// How the first labels are chosen.
    pub start: Start,
    /// How the rest are chosen.
    pub strategy: Arc<dyn QueryStrategy>,
    /// How many labels are bought.
    pub schedule: Schedule,
}

/// The first labels of a simulated run.
#[derive(Clone)]
pub enum Start {
    /// So many rows, chosen from their features alone, as in real use.
    Selector(Arc<dyn InitialSelector>, usize),
    /// A number of random rows for each class, indexed by [`ClassId`], as in Luo et al.
    /// This looks at unbought labels, so it exists only in simulation.
    PerClass(Vec<usize>),
}

/// The features of one trial, each `(rows, features)` with the rows in the order of its [`Split`].
#[derive(Clone, Debug)]
pub struct TrialData {
    /// The pool, as the learner sees it.
    pub pool: Array2<f32>,
    /// The held-out rows, as the learner sees them.
    pub held_out: Array2<f32>,
    /// The pool as selectors and strategies see it, if not as the learner does.
    pub selection: Option<Array2<f32>>,
}

impl TrialData {
    /// The rows of `features` that `split` names, as they are. Panics if there are too few.
    pub fn gather(features: ArrayView2<f32>, split: &Split) -> Self {
        Self {
            pool: features.select(Axis(0), &split.pool),
            held_out: features.select(Axis(0), &split.held_out),
            selection: None,
        }
    }
}

impl Experiment<'_> {
    /// Runs the trials with these `indices` in parallel, and returns them in order of index.
    ///
    /// `on_trial` sees each trial as it finishes, to show progress or to save it.
    pub fn run(
        &self,
        indices: impl IntoIterator<Item = usize, IntoIter: Send>,
        on_trial: impl Fn(&Trial) -> Result<()> + Sync,
    ) -> Result<Vec<Trial>> {
        // A bridge gives each thread one trial at a time. With `par_iter`, a thread waiting inside
        // a learner could take up further trials, each with caches of its own.
        let trials = indices.into_iter().par_bridge().map(|index| {
            let trial = self.run_trial(index)?;
            on_trial(&trial)?;
            Ok(trial)
        });
        let mut trials = trials.collect::<Result<Vec<_>>>()?;
        trials.sort_by_key(|trial| trial.index);
        Ok(trials)
    }

    /// Runs every arm on the split of the trial `index`.
    pub fn run_trial(&self, index: usize) -> Result<Trial> {
        self.check_arms()?;
        let seed = stream(self.seed, Purpose::Trial, index).next_u64();
        let split = self
            .held_out
            .split(self.classes, &mut stream(seed, Purpose::Split, 0))?;
        let data = (self.prepare)(&split)?;
        check_count("prepared pool rows", data.pool.nrows(), split.pool.len())?;
        check_count(
            "prepared held-out rows",
            data.held_out.nrows(),
            split.held_out.len(),
        )?;
        let classes_of = |rows: &[usize]| rows.iter().map(|&row| self.classes[row]).collect();
        let shared = SharedData {
            data,
            pool_rows: &split.pool,
            pool_classes: classes_of(&split.pool),
            held_out_classes: classes_of(&split.held_out),
            seed,
        };
        let curves = self.arms.iter().map(|arm| shared.run(arm, self.learner));
        Ok(Trial {
            index,
            curves: curves.collect::<Result<_>>()?,
            held_out: split.held_out,
        })
    }

    fn check_arms(&self) -> Result<()> {
        for (position, arm) in self.arms.iter().enumerate() {
            let initial_size = match &arm.start {
                Start::Selector(_, size) => *size,
                Start::PerClass(sizes) => sizes.iter().sum(),
            };
            check_positive("number of labels to start with", initial_size)?;
            if arm.schedule.budget < initial_size {
                return Err(Error::Budget {
                    budget: arm.schedule.budget,
                    initial_size,
                });
            }
            if self.arms[..position]
                .iter()
                .any(|earlier| earlier.name == arm.name)
            {
                return Err(Error::Unpaired {
                    reason: "two arms have the same name",
                });
            }
        }
        Ok(())
    }
}

/// What the arms of one trial share.
struct SharedData<'a> {
    data: TrialData,
    pool_rows: &'a [usize],
    pool_classes: Vec<ClassId>,
    held_out_classes: Vec<ClassId>,
    seed: u64,
}

impl SharedData<'_> {
    fn run(&self, arm: &Arm, learner: &dyn LearnerParams) -> Result<Curve> {
        let TrialData {
            pool,
            held_out,
            selection,
        } = &self.data;
        let learner = learner.bind(pool.view().into(), held_out.view().into())?;
        let features = selection.as_ref().unwrap_or(pool).view();
        check_count("prepared selection rows", features.nrows(), pool.nrows())?;
        let mut active = ActiveLoop::new(features, learner, arm.strategy.clone(), self.seed);
        match &arm.start {
            Start::Selector(selector, size) => active = active.with_start(selector.clone(), *size),
            Start::PerClass(sizes) => {
                let sizes = (0..).map(ClassId).zip(sizes.iter().copied());
                let mut rng = stream(self.seed, Purpose::PerClassStart, 0);
                for row in draw_per_class(&self.pool_classes, &[], sizes, &mut rng)? {
                    active.set_label(RowId(row), Some(self.pool_classes[row]))?;
                }
            }
        }

        let mut rounds = Vec::new();
        let (mut initial_recalls, mut n_unconverged) = (BTreeMap::new(), 0);
        let stop = active.run(&mut Truth(&self.pool_classes), arm.schedule, |active| {
            let labels = active.labels().n_labelled();
            let learner = active.trained()?;
            let predictions = learner.probabilities(Rows::HeldOut)?.predictions();
            check_count("held-out predictions", predictions.len(), held_out.nrows())?;
            let confusion = Confusion::new(&self.held_out_classes, &predictions);
            if rounds.is_empty() {
                let classes = BTreeSet::from_iter(&self.held_out_classes).into_iter();
                initial_recalls = classes
                    .map(|&class| (class, confusion.recall(class.0)))
                    .collect();
            }
            n_unconverged += usize::from(!learner.converged());
            rounds.push(Round {
                labels,
                accuracy: confusion.accuracy(),
                macro_f1: Some(confusion.macro_f1()),
                support_vectors: learner.n_support_vectors(),
            });
            Ok(ControlFlow::Continue(()))
        })?;
        let bought = active.labels().in_order().iter();
        Ok(Curve {
            arm: arm.name.clone(),
            rounds,
            initial_recalls,
            stop,
            bought: bought.map(|(row, _)| self.pool_rows[row.0]).collect(),
            n_unconverged,
        })
    }
}
