//! The choices that users have about a model, and what leaving each open means.

use al_data::{Scaler, Scaling};
use al_loop::{AutoParams, LearnerParams, MlpLearnerParams};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use svm_prob::{Coupling, Kernel, SvmParams, Tuner};

use crate::{Error, Result};

/// Which model to train. The default finds every setting by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelOptions {
    /// The kind of classifier.
    pub learner: LearnerKind,
    /// How the features are scaled.
    pub scale: Scale,
    /// The SVM's kernel.
    pub kernel: KernelKind,
    /// The SVM's `C`, or `None` to search for it.
    pub c: Option<f64>,
    /// The kernel's `gamma`, or `None` to search for it.
    pub gamma: Option<f64>,
    /// The slope `A` of the SVM's probabilities, or `None` to search for it.
    pub a: Option<f64>,
    /// How the SVM's pairs of classes combine into probabilities.
    pub coupling: CouplingKind,
    /// Memory for kernel values, or `None` for that of [`SvmParams`]. It never changes a result,
    /// so it is not stored.
    #[serde(skip)]
    pub cache_bytes: Option<usize>,
}

/// A kind of classifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum LearnerKind {
    /// A support vector machine with probabilities
    #[default]
    Svm,
    /// A neural network with one hidden layer
    Mlp,
}

/// A rule for combining an SVM's pairs of classes; see [`Coupling`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum CouplingKind {
    /// By the odds against each class, which stays accurate with many classes
    #[default]
    Odds,
    /// By the product of Luo et al.'s eq. 8
    Product,
}

/// An SVM's kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum KernelKind {
    /// exp(-gamma |x - z|^2)
    #[default]
    Rbf,
    /// x . z
    Linear,
    /// (gamma x . z + 1)^3
    Poly,
}

/// How features are brought to a common range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// Compress skewed columns, take z-scores, and let the SVM weigh columns by relevance
    #[default]
    Auto,
    /// Z-scores
    Standard,
    /// Leave the values as they are
    None,
}

impl ModelOptions {
    /// Fails if a setting is given that the learner has no use for.
    pub fn check(&self) -> Result<()> {
        let has_svm_settings = self.c.or(self.gamma).or(self.a).is_some();
        if self.learner == LearnerKind::Mlp && (has_svm_settings || self.kernel != KernelKind::Rbf)
        {
            return Err(Error::Settings(
                "--c, --gamma, --a and --kernel set the SVM; leave them out with --learner mlp"
                    .into(),
            ));
        }
        Ok(())
    }

    /// The learner of an active-learning loop on a scaled pool with `n_features` columns.
    pub(crate) fn learner(&self, n_features: usize) -> Box<dyn LearnerParams> {
        match self.learner {
            LearnerKind::Svm => match self.tuner(n_features) {
                Some(tuner) => Box::new(AutoParams {
                    tuner,
                    relevance: self.weighs_features(),
                    ..AutoParams::default()
                }),
                None => Box::new(self.svm_params(n_features)),
            },
            LearnerKind::Mlp => Box::new(MlpLearnerParams::default()),
        }
    }

    /// Whether features are weighed by their relevance. A given gamma or scaling is meant as it is.
    pub(crate) fn weighs_features(&self) -> bool {
        self.scale == Scale::Auto && self.kernel == KernelKind::Rbf && self.gamma.is_none()
    }

    /// The search for whichever of the SVM's settings is not given, if any is not.
    pub(crate) fn tuner(&self, n_features: usize) -> Option<Tuner> {
        let has_gamma = self.gamma.is_some() || self.kernel == KernelKind::Linear;
        (!(has_gamma && self.c.is_some() && self.a.is_some())).then(|| Tuner {
            base: self.svm_params(n_features),
            gamma: self.gamma,
            c: self.c,
            slope: self.a,
            ..Tuner::default()
        })
    }

    /// The SVM's settings, with the usual value for each that is not given.
    pub(crate) fn svm_params(&self, n_features: usize) -> SvmParams {
        let usual = SvmParams::default();
        let gamma = self.gamma.unwrap_or(1.0 / n_features as f64);
        SvmParams {
            kernel: match self.kernel {
                KernelKind::Rbf => Kernel::Rbf { gamma },
                KernelKind::Linear => Kernel::Linear,
                KernelKind::Poly => Kernel::Polynomial {
                    gamma,
                    coef0: 1.0,
                    degree: 3,
                },
            },
            c: self.c.unwrap_or(usual.c),
            slope: self.a.unwrap_or(usual.slope),
            coupling: match self.coupling {
                CouplingKind::Odds => Coupling::Odds,
                CouplingKind::Product => Coupling::Product,
            },
            cache_bytes: self.cache_bytes.unwrap_or(usual.cache_bytes),
            ..usual
        }
    }
}

impl Scale {
    /// Scales `features` (rows, features) where they are, and gives the scaling that was fitted to
    /// them, if there is any.
    pub fn apply(self, features: &mut Array2<f32>) -> Option<Scaler> {
        let scaler = match self {
            Self::Auto => Scaling::Robust.fit(features.view()),
            Self::Standard => Scaling::Standard.fit(features.view()),
            Self::None => return None,
        };
        (scaler.transform_in_place(features.view_mut())).expect("it was fitted on these columns");
        Some(scaler)
    }
}
