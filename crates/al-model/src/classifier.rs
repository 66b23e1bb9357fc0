//! Either kind of fitted classifier.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The part of a [`Model`](crate::Model) that turns scaled features into probabilities.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Classifier {
    /// A one-vs-one SVM.
    Svm(Box<svm_prob::Model>),
    /// A multilayer perceptron.
    Mlp(Box<mlp::Network>),
}

impl Classifier {
    /// The number of distinct rows that are support vectors; 0 for a network.
    pub fn n_support_vectors(&self) -> usize {
        match self {
            Self::Svm(svm) => svm.n_support_vectors(),
            Self::Mlp(_) => 0,
        }
    }

    pub(crate) fn probabilities(&self, scaled: ArrayView2<f32>) -> Result<Array2<f32>> {
        Ok(match self {
            Self::Svm(svm) => svm.probabilities(scaled)?,
            Self::Mlp(network) => network.probabilities(scaled)?,
        })
    }

    /// The numbers of features and of classes.
    pub(crate) fn shape(&self) -> (usize, usize) {
        match self {
            Self::Svm(svm) => (svm.n_features(), svm.n_classes()),
            Self::Mlp(network) => (network.n_features(), network.n_classes()),
        }
    }
}
