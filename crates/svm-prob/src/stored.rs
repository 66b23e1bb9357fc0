//! The serialised form of a model, and the checks that make a damaged one an error.

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use svm_core::{Kernel, check_features, check_kernel};

use crate::pairs::Machine;
use crate::{Coupling, Error, MAX_CLASSES, Model};

/// The format version that this release writes.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    pub version: u32,
    pub kernel: Kernel,
    pub c: f64,
    pub slope: f64,
    pub coupling: Coupling,
    /// The point that rows are measured from. A linear model's biases hold only with it.
    pub centre: Vec<f32>,
    pub feature_weights: Vec<f32>,
    pub support_vectors: Array2<f32>,
    /// Their supports index `support_vectors`.
    pub machines: Vec<Machine>,
}

impl Stored {
    pub fn n_classes(&self) -> usize {
        self.machines
            .last()
            .map_or(0, |machine| machine.classes[1] + 1)
    }
}

impl TryFrom<Stored> for Model {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self, Error> {
        if stored.version != VERSION {
            return Err(Error::Version {
                found: stored.version,
                supported: VERSION,
            });
        }
        let require = |sound: bool, fault| {
            if sound {
                Ok(())
            } else {
                Err(Error::Damaged(fault))
            }
        };
        let n_features = stored.centre.len();
        require(n_features > 0, "it has no features")?;
        check_kernel(stored.kernel, &stored.feature_weights, n_features)?;
        check_features(
            ndarray::aview1(&stored.centre).insert_axis(ndarray::Axis(0)),
            n_features,
        )?;
        check_features(stored.support_vectors.view(), n_features)?;
        svm_core::Error::unless_positive("the slope A", stored.slope)?;

        let pairs = || stored.machines.iter().map(|machine| machine.classes);
        let mut classes: Vec<usize> = pairs().flatten().collect();
        classes.sort_unstable();
        classes.dedup();
        require(
            classes.last().is_some_and(|&last| last < MAX_CLASSES),
            "its classes are out of range",
        )?;
        let every_pair = classes.iter().flat_map(|&p| {
            classes
                .iter()
                .filter(move |&&q| q > p)
                .map(move |&q| [p, q])
        });
        require(
            pairs().eq(every_pair),
            "it lacks one machine for each pair of classes",
        )?;

        for machine in &stored.machines {
            let known = |&(index, _): &(usize, f64)| index < stored.support_vectors.nrows();
            require(
                machine.support.iter().all(known),
                "a machine names a support vector that is not there",
            )?;
            let mut numbers = machine
                .support
                .iter()
                .map(|&(_, beta)| beta)
                .chain([machine.bias, machine.weight_norm]);
            require(
                numbers.all(|number| (number as f32).is_finite()),
                "a coefficient is out of range",
            )?;
        }
        Ok(Self::from_valid(stored))
    }
}
