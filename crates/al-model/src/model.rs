//! Everything that prediction needs, in one value.

use al_data::{Scaler, Schema};
use al_image::ExtractorId;
use ndarray::{Array2, aview1};

use crate::{Classifier, Error, Result};

/// A classifier with its columns, imputation, scaling and class names.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) schema: Schema,
    pub(crate) extractor: Option<ExtractorId>,
    pub(crate) scaler: Option<Scaler>,
    pub(crate) classes: Vec<String>,
    pub(crate) classifier: Classifier,
    /// A factor on each class's probability, or none at all.
    pub(crate) class_weights: Vec<f32>,
}

impl Model {
    /// Puts a model together from a classifier that was fitted elsewhere, such as in a labelling
    /// loop. `schema` and `extractor` are those of the [`Dataset`](crate::Dataset), and `classes`
    /// names each of the classifier's outputs.
    pub fn from_parts(
        schema: Schema,
        extractor: Option<ExtractorId>,
        scaler: Option<Scaler>,
        classes: Vec<String>,
        classifier: Classifier,
    ) -> Result<Self> {
        let (n_features, n_classes) = classifier.shape();
        let fault = if schema.n_features() != n_features {
            "columns"
        } else if scaler
            .as_ref()
            .is_some_and(|s| s.n_features() != n_features)
        {
            "scaling"
        } else if classes.len() != n_classes {
            "class names"
        } else if extractor
            .as_ref()
            .is_some_and(|it| it.names() != schema.feature_names())
        {
            "image features"
        } else {
            return Ok(Self {
                schema,
                extractor,
                scaler,
                classes,
                classifier,
                class_weights: Vec::new(),
            });
        };
        Err(Error::Mismatch(format!(
            "the classifier does not match the {fault}"
        )))
    }

    /// The model in which each class counts by its weight: its probability is multiplied by that,
    /// which gives the predictions of least weighted error. No weights at all change nothing.
    pub fn with_class_weights(self, class_weights: Vec<f32>) -> Result<Self> {
        let is_counted = [0, self.classes.len()].contains(&class_weights.len());
        if !is_counted || !class_weights.iter().all(|it| (1e-12..=1e12).contains(it)) {
            let problem = "each class needs a weight from 1e-12 to 1e12";
            return Err(Error::Mismatch(problem.into()));
        }
        Ok(Self {
            class_weights,
            ..self
        })
    }

    /// The class names, in the order of the probabilities.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// How images are measured for it, if it was trained on them.
    pub fn extractor(&self) -> Option<&ExtractorId> {
        self.extractor.as_ref()
    }

    /// The fitted SVM or network.
    pub fn classifier(&self) -> &Classifier {
        &self.classifier
    }

    /// Class probabilities (rows, classes) of unscaled `features` (rows, features). It takes the
    /// matrix so as to scale it without a copy.
    pub fn probabilities(&self, mut features: Array2<f32>) -> Result<Array2<f32>> {
        if let Some(scaler) = &self.scaler {
            scaler.transform_in_place(features.view_mut())?;
        }
        let mut probabilities = self.classifier.probabilities(features.view())?;
        if !self.class_weights.is_empty() {
            for mut row in probabilities.rows_mut() {
                row *= &aview1(&self.class_weights);
                row /= row.sum();
            }
        }
        Ok(probabilities)
    }
}
