//! The fitted classifier, as a model file packs it.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The part of a [`Model`](crate::Model) that turns scaled features into probabilities. It comes
/// [`From`] the model of any learner.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub struct Classifier(al_loop::Model);

/// Version 1 of the model file holds one of the first two.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Packed {
    Svm(Box<svm_prob::Model>),
    Mlp(Box<mlp::Network>),
    Blend(al_loop::Model),
}

impl Classifier {
    /// The learner's model, which gives its SVM or its network.
    pub fn fitted(&self) -> &al_loop::Model {
        &self.0
    }

    /// The number of distinct rows that are support vectors; 0 without an SVM.
    pub fn n_support_vectors(&self) -> usize {
        self.0.svm().map_or(0, svm_prob::Model::n_support_vectors)
    }

    pub(crate) fn probabilities(&self, scaled: ArrayView2<f32>) -> Result<Array2<f32>> {
        Ok(self.0.probabilities(scaled)?)
    }

    /// The numbers of features and of classes.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.0.n_features(), self.0.classes().len())
    }
}

impl From<al_loop::Model> for Classifier {
    fn from(model: al_loop::Model) -> Self {
        Self(model)
    }
}

impl From<Packed> for Classifier {
    fn from(packed: Packed) -> Self {
        Self(match packed {
            Packed::Svm(svm) => (*svm).into(),
            Packed::Mlp(network) => (*network).into(),
            Packed::Blend(model) => model,
        })
    }
}

impl From<Classifier> for Packed {
    fn from(classifier: Classifier) -> Self {
        Self::Blend(classifier.0)
    }
}
