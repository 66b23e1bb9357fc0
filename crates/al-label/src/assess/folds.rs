//! Scoring every answered object by a model that never saw its answer.

use al_loop::{ClassId, Learner, Rows};
use ndarray::Axis;
use rayon::prelude::*;

use crate::Result;
use crate::evidence::Evidence;
use crate::recipe;

const N_FOLDS: usize = 5;
/// The learning curve halves the labels this often, while that leaves at least `FEWEST_LABELS`.
const N_HALVINGS: u32 = 3;
const FEWEST_LABELS: usize = 15;

/// The outcome of cross-fitting. Each fold has a learner of its own, so that not even its settings
/// depend on the answers that it is scored against.
pub(super) struct CrossFit {
    /// By rising number of labels. The last has them all.
    pub stages: Vec<Stage>,
    /// For each observation, the last stage's probability of the class that it was given.
    pub support: Vec<f32>,
    /// By class number, the share of the unanswered objects that the last stage's models give it.
    pub predicted_shares: Vec<f64>,
}

pub(super) struct Stage {
    pub n_labelled: usize,
    /// For each observation, unless its fold had no label to learn from.
    pub predictions: Vec<Option<ClassId>>,
}

/// One fold's part of a [`CrossFit`].
struct Fold {
    /// Indices of observations.
    members: Vec<usize>,
    stages: Vec<Option<Vec<ClassId>>>,
    support: Vec<f32>,
    n_predicted: Vec<usize>,
}

impl CrossFit {
    pub fn new(evidence: &Evidence) -> Result<Self> {
        let n_observations = evidence.observations.len();
        let n_labelled = n_observations - evidence.skipped().count();
        let sizes = (0..=N_HALVINGS)
            .rev()
            .map(|halvings| n_labelled >> halvings);
        let mut sizes: Vec<_> = sizes
            .filter(|&size| size >= FEWEST_LABELS.min(n_labelled))
            .collect();
        sizes.dedup();
        let fit = |fold| Fold::new(evidence, fold, &sizes);
        let folds: Vec<_> = (0..N_FOLDS)
            .into_par_iter()
            .map(fit)
            .collect::<Result<_>>()?;

        let stage = |(index, &n_labelled): (usize, &usize)| {
            let mut predictions = vec![None; n_observations];
            for fold in &folds {
                for (&member, &class) in
                    fold.members.iter().zip(fold.stages[index].iter().flatten())
                {
                    predictions[member] = Some(class);
                }
            }
            Stage {
                n_labelled,
                predictions,
            }
        };
        let mut support = vec![1.0; n_observations];
        for fold in &folds {
            (fold.members.iter().zip(&fold.support)).for_each(|(&member, &p)| support[member] = p);
        }
        let n_scored: usize = folds.iter().flat_map(|fold| &fold.n_predicted).sum();
        let share = |class: usize| {
            let n_predicted: usize = folds.iter().map(|fold| fold.n_predicted[class]).sum();
            n_predicted as f64 / n_scored.max(1) as f64
        };
        Ok(Self {
            stages: sizes.iter().enumerate().map(stage).collect(),
            support,
            predicted_shares: (0..evidence.classes.n_numbers()).map(share).collect(),
        })
    }

    pub fn last(&self) -> &Stage {
        self.stages
            .last()
            .expect("all the labels always make a stage")
    }
}

impl Fold {
    fn new(evidence: &Evidence, fold: usize, sizes: &[usize]) -> Result<Self> {
        let observations = &evidence.observations;
        let members: Vec<_> = (fold..observations.len()).step_by(N_FOLDS).collect();
        let rows: Vec<_> = members
            .iter()
            .map(|&member| observations[member].row.0)
            .collect();
        let (_, features) = evidence.pool.scaled();
        let held_out = features.select(Axis(0), &rows);
        let mut learner = recipe::storable_learner(features.view(), held_out.view())?;
        let mut this = Self {
            members,
            stages: Vec::new(),
            support: Vec::new(),
            n_predicted: vec![0; evidence.classes.n_numbers()],
        };
        for &size in sizes {
            let labelled = observations
                .iter()
                .enumerate()
                .filter(|(_, seen)| seen.answer.class().is_some());
            let others = labelled
                .take(size)
                .filter(|(index, _)| index % N_FOLDS != fold);
            let labels = evidence.labels_of(others.map(|(_, seen)| seen));
            this.stages
                .push(match labels.n_labelled() > 0 && !rows.is_empty() {
                    true => {
                        learner.update(&labels, &mut recipe::rng(evidence.seed))?;
                        Some(learner.probabilities(Rows::HeldOut)?.predictions())
                    }
                    false => None,
                });
        }
        if let Some(Some(_)) = this.stages.last() {
            let probabilities = learner.probabilities(Rows::HeldOut)?;
            let support = |(at, &member): (usize, &usize)| {
                let given = observations[member].answer.class();
                let column = probabilities
                    .classes()
                    .iter()
                    .position(|&class| Some(class) == given);
                column.map_or(0.0, |column| probabilities.values()[[at, column]])
            };
            this.support = this.members.iter().enumerate().map(support).collect();
            let predictions = learner.probabilities(Rows::Pool)?.predictions();
            (evidence.unanswered().iter())
                .for_each(|row| this.n_predicted[predictions[row.0].0] += 1);
        }
        Ok(this)
    }
}
