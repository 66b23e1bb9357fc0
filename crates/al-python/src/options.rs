//! The choices that users make by name, which are those of the `al` program.

use al_model::{Gamma, ModelOptions};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde::de::value::{Error as NameError, StrDeserializer};

use crate::error::{Error, Result};

/// The value of `parameter` that is called `name`, with `_` or `-` between its words.
pub fn choice<T: DeserializeOwned>(parameter: &str, name: &str) -> Result<T> {
    let name = name.replace('_', "-");
    T::deserialize(StrDeserializer::<NameError>::new(&name))
        .map_err(|cause| Error::value(cause.to_string().replacen("variant", parameter, 1)))
}

/// A `_parameters.model_options`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Learning {
    learner: String,
    scale: String,
    kernel: String,
    c: Option<f64>,
    gamma: Option<f64>,
    scales_gamma: bool,
    class_weight: String,
}

impl Learning {
    pub fn options(&self) -> Result<ModelOptions> {
        let scaled = self.scales_gamma.then_some(Gamma::Scale);
        let options = ModelOptions {
            learner: match &*self.learner {
                "auto" => ModelOptions::default().learner,
                name => choice("learner", name)?,
            },
            scale: choice("scale", &self.scale)?,
            kernel: choice("kernel", &self.kernel)?,
            c: self.c,
            gamma: self.gamma.map(Gamma::Value).or(scaled),
            class_weight: choice("class_weight", &self.class_weight)?,
            ..ModelOptions::default()
        };
        options.check()?;
        Ok(options)
    }
}
