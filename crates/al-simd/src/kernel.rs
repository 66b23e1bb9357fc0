//! The kernel functions, in their plain form.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

/// A similarity between two rows `x` and `z`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kernel {
    /// `exp(-gamma ‖x - z‖²)`.
    Rbf {
        /// Inverse squared width; `g` in Luo et al.
        gamma: f64,
    },
    /// `x · z`.
    Linear,
    /// `(gamma x · z + coef0)^degree`.
    Polynomial {
        /// Scale of the inner product.
        gamma: f64,
        /// Weight of the lower powers.
        coef0: f64,
        /// The highest power.
        degree: u32,
    },
}

impl Kernel {
    /// The kernel of two rows in `f64`, with no vector code: what the fast paths are tested against.
    pub fn value(self, x: ArrayView1<f32>, z: ArrayView1<f32>) -> f64 {
        let pairs = x.iter().zip(z).map(|(&x, &z)| (f64::from(x), f64::from(z)));
        let dot = || pairs.clone().map(|(x, z)| x * z).sum::<f64>();
        match self {
            Self::Rbf { gamma } => {
                (-gamma * pairs.clone().map(|(x, z)| (x - z).powi(2)).sum::<f64>()).exp()
            }
            Self::Linear => dot(),
            Self::Polynomial {
                gamma,
                coef0,
                degree,
            } => (gamma * dot() + coef0).powi(degree as i32),
        }
    }

    /// The kernel's `gamma`, if it has one.
    pub fn gamma(self) -> Option<f64> {
        match self {
            Self::Rbf { gamma } | Self::Polynomial { gamma, .. } => Some(gamma),
            Self::Linear => None,
        }
    }

    /// The same kernel with another `gamma`. The linear kernel has none, and stays as it is.
    #[must_use]
    pub fn with_gamma(mut self, value: f64) -> Self {
        if let Self::Rbf { gamma } | Self::Polynomial { gamma, .. } = &mut self {
            *gamma = value;
        }
        self
    }
}
