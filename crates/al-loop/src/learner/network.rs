//! The multilayer perceptron of Yuan et al. as a learner.

use mlp::{MlpParams, Network};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngCore;

use crate::error::check_count;
use crate::{ClassId, Error, Labels, Learner, LearnerParams, Probabilities, Result, Rows};

/// Settings for an [`MlpLearner`].
#[derive(Clone, Debug, Default)]
pub struct MlpLearnerParams {
    /// The network and its trainer.
    pub network: MlpParams,
    /// What the network's outputs stand for.
    pub outputs: MlpOutputs,
}

/// What an [`MlpLearner`] gives as its probabilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MlpOutputs {
    /// One output for each class that has a label, scaled so that each row sums to 1.
    #[default]
    Normalised,
    /// As in Yuan et al.: an output for every class from the start, labelled or not, each left as
    /// its logistic unit gives it. Rows then need not sum to 1.
    Raw {
        /// The number of outputs.
        n_classes: usize,
    },
}

/// A network that is trained afresh, from new random weights, at every update.
pub struct MlpLearner<'a> {
    params: MlpLearnerParams,
    /// Indexed by [`Rows`], as is `scores`.
    features: [ArrayView2<'a, f32>; 2],
    scores: [Option<Array2<f32>>; 2],
    classes: Vec<ClassId>,
    network: Option<Network>,
}

impl<'a> MlpLearner<'a> {
    /// An untrained learner for `pool`, `(rows, features)`, with no held-out rows.
    pub fn new(params: MlpLearnerParams, pool: ArrayView2<'a, f32>) -> Self {
        let features = [pool, pool.split_at(Axis(0), 0).0];
        Self {
            params,
            features,
            scores: [None, None],
            classes: Vec::new(),
            network: None,
        }
    }

    /// The network of the last update, with the class of each of its outputs.
    pub fn network(&self) -> Option<(&Network, &[ClassId])> {
        Some((self.network.as_ref()?, &self.classes))
    }
}

impl Learner for MlpLearner<'_> {
    fn update(&mut self, labels: &Labels, mut rng: &mut dyn RngCore) -> Result<()> {
        let pool = self.features[Rows::Pool as usize];
        check_count("rows in the label state", labels.n_rows(), pool.nrows())?;
        let (rows, row_classes): (Vec<_>, Vec<_>) =
            labels.labelled().map(|(row, class)| (row.0, class)).unzip();
        let classes: Vec<_> = match self.params.outputs {
            MlpOutputs::Normalised => labels.class_counts().keys().copied().collect(),
            MlpOutputs::Raw { n_classes } => (0..n_classes).map(ClassId).collect(),
        };
        let n_classes = classes.len();
        let output_of = |class| {
            classes
                .binary_search(&class)
                .map_err(|_| Error::NoSuchClass { class, n_classes })
        };
        let targets = row_classes
            .into_iter()
            .map(output_of)
            .collect::<Result<Vec<_>>>()?;
        let inputs = pool.select(Axis(0), &rows);
        self.network = Some(self.params.network.fit(
            inputs.view(),
            &targets,
            n_classes,
            &mut rng,
        )?);
        self.classes = classes;
        self.scores = [None, None];
        Ok(())
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        let network = self.network.as_ref().ok_or(Error::NoLabels)?;
        let features = self.features[rows as usize];
        let scores = match &mut self.scores[rows as usize] {
            Some(scores) => scores,
            stale => stale.insert(match self.params.outputs {
                MlpOutputs::Normalised => network.probabilities(features)?,
                MlpOutputs::Raw { .. } => network.outputs(features)?,
            }),
        };
        Probabilities::new(&self.classes, scores.view())
    }
}

impl LearnerParams for MlpLearnerParams {
    fn bind<'a>(
        &self,
        pool: ArrayView2<'a, f32>,
        held_out: ArrayView2<'a, f32>,
    ) -> Result<Box<dyn Learner + 'a>> {
        Ok(Box::new(MlpLearner {
            features: [pool, held_out],
            ..MlpLearner::new(self.clone(), pool)
        }))
    }
}
