//! Scoring every answered object by a model that never saw its answer.

use al_loop::{ClassId, Fold, Folds, Model, Probabilities, originals};
use ndarray::Axis;

use super::Evidence;
use crate::Result;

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
#[derive(Default)]
struct Scores {
    /// A stage, an observation, and the class that it is predicted to have.
    predictions: Vec<(usize, usize, ClassId)>,
    support: Vec<(usize, f32)>,
    /// The class of each unanswered object in the fold's part of the pool.
    unanswered: Vec<ClassId>,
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
        let rows = Vec::from_iter(evidence.observations.iter().map(|seen| seen.row.0));
        let groups = originals(evidence.features.select(Axis(0), &rows).view());
        let folds = Folds::in_turn(&groups, N_FOLDS);
        let scores = folds.map(|fold| Scores::new(evidence, fold, &sizes))?;

        let stage = |&n_labelled| Stage {
            n_labelled,
            predictions: vec![None; n_observations],
        };
        let mut fit = Self {
            stages: sizes.iter().map(stage).collect(),
            support: vec![1.0; n_observations],
            predicted_shares: vec![0.0; evidence.n_class_numbers()],
        };
        let n_scored: usize = scores.iter().map(|fold| fold.unanswered.len()).sum();
        for fold in scores {
            for (stage, index, class) in fold.predictions {
                fit.stages[stage].predictions[index] = Some(class);
            }
            for (index, support) in fold.support {
                fit.support[index] = support;
            }
            for class in fold.unanswered {
                fit.predicted_shares[class.0] += (n_scored as f64).recip();
            }
        }
        Ok(fit)
    }

    pub fn last(&self) -> &Stage {
        self.stages
            .last()
            .expect("all the labels always make a stage")
    }
}

impl Scores {
    fn new(evidence: &Evidence, fold: Fold, sizes: &[usize]) -> Result<Self> {
        let (observations, mut scores) = (evidence.observations, Self::default());
        let rows = Vec::from_iter(fold.held_out.iter().map(|&at| observations[at].row.0));
        let held_out = evidence.features.select(Axis(0), &rows);
        let mut session = evidence.recipe.session(evidence.features, evidence.seed)?;
        for (stage, &size) in sizes.iter().enumerate() {
            let labelled = (0..observations.len()).filter(|&at| observations[at].class.is_some());
            let kept = labelled
                .take(size)
                .filter(|at| fold.kept.binary_search(at).is_ok());
            let labels = evidence.labels_of(kept.map(|at| &observations[at]));
            if labels.n_labelled() == 0 || rows.is_empty() {
                continue;
            }
            session.set_labels(labels)?;
            let model = session.model()?;
            let values = model.probabilities(held_out.view())?;
            let best = Probabilities::new(model.classes(), values.view())?.best();
            let predictions = fold.held_out.iter().zip(best);
            (scores.predictions).extend(predictions.map(|(&at, best)| (stage, at, best.class)));
            if stage + 1 == sizes.len() {
                // A class that the model has not met has no support at all.
                let support = fold.held_out.iter().zip(values.rows()).map(|(&at, row)| {
                    let is_given = |&class| Some(class) == observations[at].class;
                    let column = model.classes().iter().position(is_given);
                    (at, column.map_or(0.0, |column| row[column]))
                });
                scores.support = support.collect();
                scores.unanswered = classify_unanswered(&model, evidence, fold.index)?;
            }
        }
        Ok(scores)
    }
}

/// The class that `model` gives each unanswered object in the part of the pool for `fold`.
fn classify_unanswered(model: &Model, evidence: &Evidence, fold: usize) -> Result<Vec<ClassId>> {
    let step = match evidence.n_rows() > MAX_ROWS_FOR_EVERY_FOLD {
        true => N_FOLDS,
        false => 1,
    };
    let rows = evidence.unanswered().into_iter().map(|row| row.0);
    let rows = Vec::from_iter(rows.filter(|row| row % step == fold % step));
    let predictions = model.predict(evidence.features.select(Axis(0), &rows).view())?;
    Ok(predictions.into_iter().map(|best| best.class).collect())
}
