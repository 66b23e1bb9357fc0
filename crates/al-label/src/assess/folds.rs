//! Scoring every answered object by a model that never saw its answer.

use al_loop::{AutoLearner, ClassId, Learner, Probabilities, Rows};
use ndarray::{Axis, s};
use rayon::prelude::*;

use crate::Result;
use crate::evidence::Evidence;
use crate::recipe;

const N_FOLDS: usize = 5;
/// The learning curve halves the labels this often, while that leaves at least `FEWEST_LABELS`.
const N_HALVINGS: u32 = 3;
const FEWEST_LABELS: usize = 15;
/// In a larger pool each row is classified by one fold, and not by all. That takes a fifth of the
/// time, and moves no class's share by more than about 0.002.
const MAX_ROWS_FOR_EVERY_FOLD: usize = 60_000;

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
        let mut this = Self {
            members: (fold..observations.len()).step_by(N_FOLDS).collect(),
            stages: Vec::new(),
            support: Vec::new(),
            n_predicted: vec![0; evidence.classes.n_numbers()],
        };
        let members = || observations.iter().skip(fold).step_by(N_FOLDS);
        let (_, features) = evidence.pool.scaled();
        let held_out = features.select(Axis(0), &Vec::from_iter(members().map(|seen| seen.row.0)));
        let mut learner = recipe::storable_learner(features.view(), held_out.view())?;
        for &size in sizes {
            let numbered = observations.iter().enumerate();
            let labelled = numbered.filter(|(_, seen)| seen.answer.class().is_some());
            let others = labelled.take(size).filter(|(at, _)| at % N_FOLDS != fold);
            let labels = evidence.labels_of(others.map(|(_, seen)| seen));
            if labels.n_labelled() == 0 || this.members.is_empty() {
                this.stages.push(None);
                continue;
            }
            learner.update(&labels, &mut recipe::rng(evidence.seed))?;
            let predictions = learner.probabilities(Rows::HeldOut)?.predictions();
            this.stages.push(Some(predictions));
        }
        if let Some(Some(_)) = this.stages.last() {
            let probabilities = learner.probabilities(Rows::HeldOut)?;
            let given = members().map(|seen| seen.answer.class()).enumerate();
            this.support = given
                .map(|(at, class)| support(probabilities, at, class))
                .collect();
            for class in classify_unanswered(&mut learner, evidence, fold)? {
                this.n_predicted[class] += 1;
            }
        }
        Ok(this)
    }
}

/// The probability of `class` in row `at`, which is 0 if the learner has not met that class.
fn support(probabilities: Probabilities, at: usize, class: Option<ClassId>) -> f32 {
    let mut classes = probabilities.classes().iter();
    let column = classes.position(|&known| Some(known) == class);
    column.map_or(0.0, |column| probabilities.values()[[at, column]])
}

/// The class number that `learner` gives each unanswered object in the part of the pool for `fold`.
fn classify_unanswered(
    learner: &mut AutoLearner,
    evidence: &Evidence,
    fold: usize,
) -> Result<Vec<usize>> {
    let (_, features) = evidence.pool.scaled();
    let step = if features.nrows() > MAX_ROWS_FOR_EVERY_FOLD {
        N_FOLDS
    } else {
        1
    };
    let part = features.slice(s![fold % step..;step, ..]);
    let classes = match learner.probabilities(Rows::HeldOut)?.classes() {
        [only] => vec![only.0; part.nrows()],
        // The learner's own scores would keep kernel values for a next round that never comes.
        _ => learner
            .svm()
            .model()
            .and_then(|model| model.predict(part))
            .map_err(al_model::Error::from)?,
    };
    let rows = evidence.unanswered().into_iter().map(|row| row.0);
    let rows = rows.filter(|row| row % step == fold % step);
    Ok(rows.map(|row| classes[row / step]).collect())
}
