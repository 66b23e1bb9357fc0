//! Scoring every answered object by a model that never saw its answer.

use al_loop::{ClassId, Fold, Folds, Probabilities, originals};
use ndarray::{Array2, Axis};

use super::Evidence;
use crate::Result;

const N_FOLDS: usize = 5;
/// The learning curve halves the labels this often, while that leaves at least `FEWEST_LABELS`.
const N_HALVINGS: u32 = 3;
const FEWEST_LABELS: usize = 15;
/// So many unanswered objects give the churn to within 0.006 where it matters, near 0.08.
const N_PROBES: usize = 2000;

/// The outcome of cross-fitting. Each fold has a learner of its own, so that not even its settings
/// depend on the answers that it is scored against.
pub(super) struct CrossFit {
    /// By rising number of labels. The last has them all.
    pub stages: Vec<Stage>,
    /// The last stage's, `(observations, class numbers)`. A class that a fold has not met has 0.
    pub probabilities: Array2<f32>,
    /// The share of the unanswered objects whose class the last doubling of the labels changed.
    pub churn: Option<f64>,
}

pub(super) struct Stage {
    pub n_labelled: usize,
    /// For each observation, unless its fold had no label to learn from.
    pub predictions: Vec<Option<ClassId>>,
}

/// What one fold's model says at one stage.
struct Scores {
    classes: Vec<ClassId>,
    /// `(held-out observations, classes)`.
    held_out: Array2<f32>,
    /// The class of each of the fold's unanswered objects.
    probes: Vec<ClassId>,
}

impl CrossFit {
    /// With the stages of the learning curve.
    pub fn new(evidence: &Evidence) -> Result<Self> {
        Self::halving(evidence, N_HALVINGS)
    }

    /// With the last stage alone.
    pub fn without_curve(evidence: &Evidence) -> Result<Self> {
        Self::halving(evidence, 0)
    }

    /// For when nothing depends on the answers' scores.
    pub fn unscored(evidence: &Evidence) -> Self {
        let stage = Stage {
            n_labelled: 0,
            predictions: Vec::new(),
        };
        Self {
            stages: vec![stage],
            probabilities: Array2::zeros((0, evidence.n_class_numbers())),
            churn: None,
        }
    }

    fn halving(evidence: &Evidence, n_halvings: u32) -> Result<Self> {
        let n_observations = evidence.observations.len();
        let sizes = stage_sizes(n_observations - evidence.skipped().count(), n_halvings);
        let rows = Vec::from_iter(evidence.observations.iter().map(|seen| seen.row.0));
        let groups = originals(evidence.features.select(Axis(0), &rows).view());
        let folds = Folds::in_turn(&groups, N_FOLDS);
        let unanswered = evidence.unanswered();
        let n_probes = unanswered.len().min(N_PROBES);
        let scores = folds.map(|fold| {
            let own = (fold.index..n_probes).step_by(folds.n_folds());
            let probes = own.map(|probe| unanswered[probe * unanswered.len() / n_probes].0);
            Scores::by_stage(evidence, fold, &sizes, &Vec::from_iter(probes))
        })?;

        let stage = |&n_labelled| Stage {
            n_labelled,
            predictions: vec![None; n_observations],
        };
        let mut fit = Self {
            stages: sizes.iter().map(stage).collect(),
            probabilities: Array2::zeros((n_observations, evidence.n_class_numbers())),
            churn: churn(&scores),
        };
        for (fold, by_stage) in scores.iter().enumerate() {
            fit.take(folds.held_out(fold), by_stage)?;
        }
        Ok(fit)
    }

    pub fn last(&self) -> &Stage {
        self.stages
            .last()
            .expect("all the labels always make a stage")
    }

    /// Files a fold's scores under the observations that it `held_out`.
    fn take(&mut self, held_out: &[usize], by_stage: &[Option<Scores>]) -> Result<()> {
        for (stage, scores) in self.stages.iter_mut().zip(by_stage) {
            let Some(scores) = scores else { continue };
            let best = Probabilities::new(&scores.classes, scores.held_out.view())?.best();
            for (&at, best) in held_out.iter().zip(best) {
                stage.predictions[at] = Some(best.class);
            }
        }
        if let Some(Some(scores)) = by_stage.last() {
            for ((row, column), &p) in scores.held_out.indexed_iter() {
                self.probabilities[[held_out[row], scores.classes[column].0]] = p;
            }
        }
        Ok(())
    }
}

fn stage_sizes(n_labelled: usize, n_halvings: u32) -> Vec<usize> {
    let halved = (1..=n_halvings).rev().map(|times| n_labelled >> times);
    let halved = halved.filter(|&size| size >= FEWEST_LABELS);
    halved.chain([n_labelled]).collect()
}

fn churn(scores: &[Vec<Option<Scores>>]) -> Option<f64> {
    let (mut n_changed, mut n_probes) = (0, 0);
    for by_stage in scores {
        if let [.., Some(before), Some(after)] = &by_stage[..] {
            let pairs = before.probes.iter().zip(&after.probes);
            n_changed += pairs.filter(|(before, after)| before != after).count();
            n_probes += after.probes.len();
        }
    }
    (n_probes > 0).then(|| n_changed as f64 / n_probes as f64)
}

impl Scores {
    /// The scores from `fold`'s part of each of the first `sizes` labels, where it has any.
    fn by_stage(
        evidence: &Evidence,
        fold: Fold,
        sizes: &[usize],
        probes: &[usize],
    ) -> Result<Vec<Option<Self>>> {
        let observations = evidence.observations;
        let rows = Vec::from_iter(fold.held_out.iter().map(|&at| observations[at].row.0));
        let held_out = evidence.features.select(Axis(0), &rows);
        let probes = evidence.features.select(Axis(0), probes);
        let mut session = evidence.recipe.session(evidence.features, evidence.seed)?;
        let score = |(stage, &size): (usize, &usize)| {
            let labelled = (0..observations.len()).filter(|&at| observations[at].class.is_some());
            let kept = labelled
                .take(size)
                .filter(|at| fold.kept.binary_search(at).is_ok());
            let labels = evidence.labels_of(kept.map(|at| &observations[at]));
            if labels.n_labelled() == 0 {
                return Ok(None);
            }
            session.set_labels(labels)?;
            let model = session.model()?;
            let is_compared = sizes.len() > 1 && stage + 2 >= sizes.len() && probes.nrows() > 0;
            let probes = is_compared.then(|| model.predict(probes.view()));
            let probes = probes.transpose()?.into_iter().flatten();
            Ok(Some(Self {
                classes: model.classes().to_vec(),
                held_out: model.probabilities(held_out.view())?,
                probes: probes.map(|best| best.class).collect(),
            }))
        };
        sizes.iter().enumerate().map(score).collect()
    }
}

#[cfg(test)]
impl CrossFit {
    /// A fit of one stage, with these held-out probabilities.
    pub fn of(probabilities: Array2<f32>) -> Self {
        let classes = Vec::from_iter((0..probabilities.ncols()).map(ClassId));
        let best = Probabilities::new(&classes, probabilities.view()).unwrap();
        let stage = Stage {
            n_labelled: probabilities.nrows(),
            predictions: best.best().map(|best| Some(best.class)).collect(),
        };
        Self {
            stages: vec![stage],
            probabilities,
            churn: None,
        }
    }
}
