//! The multilayer perceptron of Yuan et al. as a learner.

use mlp::{MlpParams, Network};
use ndarray::{Array2, ArrayView2};
use rand::RngCore;
use serde::{Deserialize, Serialize};

use crate::{
    AnyLearner, ClassId, Error, Features, LearnerParams, Model, Pool, Predictor, Refitted, Result,
    Vote,
};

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
pub type MlpLearner<'a> = Refitted<'a, MlpLearnerParams>;

impl LearnerParams for MlpLearnerParams {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        Refitted::bound(self, pool, held_out)
    }

    fn fit_model(
        &self,
        pool: &Pool,
        mut rng: &mut dyn RngCore,
        _: &(dyn Fn(f64) + Sync),
    ) -> Result<Model> {
        let (labels, inputs) = (pool.labels(), pool.labelled_features());
        let mut fit = |targets: Vec<usize>, n_classes| {
            self.network
                .fit(inputs.view(), &targets, n_classes, &mut rng)
        };
        let MlpOutputs::Raw { n_classes } = self.outputs else {
            let network = fit(labels.columns(), labels.class_counts().len())?;
            return Model::blend(pool, vec![Vote::of_network(network)]);
        };
        if let Some(&class) = labels.classes().last().filter(|class| class.0 >= n_classes) {
            return Err(Error::NoSuchClass { class, n_classes });
        }
        let vote = Vote::new(1.0, RawOutputs(fit(labels.class_numbers(), n_classes)?));
        Model::new(
            inputs.ncols(),
            (0..n_classes).map(ClassId).collect(),
            vec![vote],
        )
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct RawOutputs(Network);

#[typetag::serde(name = "raw-mlp")]
impl Predictor for RawOutputs {
    fn probabilities(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        Ok(self.0.outputs(rows)?)
    }
}
