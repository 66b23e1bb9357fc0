//! The choices that users have about a model, and what leaving each open means.

use al_data::{Scaler, Scaling};
use al_loop::{AnyLearner, AutoParams, Features, LearnerParams, MlpLearnerParams};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use svm_prob::{ClassBalance, Coupling, Kernel, SvmParams, Tuner, scale_gamma};

use crate::{Conflict, Result};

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
    pub gamma: Option<Gamma>,
    /// The slope `A` of the SVM's probabilities, or `None` to search for it.
    pub a: Option<f64>,
    /// How the SVM's pairs of classes combine into probabilities.
    pub coupling: CouplingKind,
    /// How much each class counts for the SVM. It is stored only if it is not the default, so that
    /// simulations from before it existed keep their fingerprints.
    #[serde(default, skip_serializing_if = "ClassWeight::is_none")]
    pub class_weight: ClassWeight,
    /// Memory for kernel values, or `None` for that of [`SvmParams`]. It never changes a result,
    /// so it is not stored.
    #[serde(skip)]
    pub cache_bytes: Option<usize>,
}

/// A kernel's gamma.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gamma {
    /// That of [`svm_prob::scale_gamma`], on the scaled features.
    Scale,
    /// This one.
    #[serde(untagged)]
    Value(f64),
}

/// How much each class counts for the SVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum ClassWeight {
    /// Every row counts alike, which gives the best accuracy
    #[default]
    None,
    /// Every class counts alike, which finds more of the rare ones
    Balanced,
}

impl ClassWeight {
    fn is_none(&self) -> bool {
        *self == Self::None
    }
}

/// A kind of classifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum LearnerKind {
    /// A committee of an SVM, a neighbour graph, randomised trees and Gaussian classes, where that
    /// is better than the SVM alone and no setting of the SVM is given
    #[default]
    Auto,
    /// A support vector machine with probabilities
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
        if self.learner == LearnerKind::Mlp && self.has_svm_settings() {
            return Err(Conflict::SvmSettingsForNetwork.into());
        }
        Ok(())
    }

    /// The kind of classifier that these options ask for. Whoever sets up an SVM means an SVM.
    fn kind(&self) -> LearnerKind {
        match self.learner {
            LearnerKind::Auto if self.has_svm_settings() => LearnerKind::Svm,
            LearnerKind::Auto if self.coupling != CouplingKind::Odds => LearnerKind::Svm,
            kind => kind,
        }
    }

    fn has_svm_settings(&self) -> bool {
        let has_numbers = self.c.or(self.a).is_some() || self.gamma.is_some();
        has_numbers || !self.class_weight.is_none() || self.kernel != KernelKind::Rbf
    }

    /// The learner for scaled `features`.
    pub(crate) fn learner(&self, features: ArrayView2<f32>) -> Box<dyn LearnerParams> {
        let base = self.svm_params(features);
        let usual = match self.kind() {
            LearnerKind::Mlp => return Box::new(MlpLearnerParams::default()),
            LearnerKind::Svm if self.is_fixed() => return Box::new(base),
            LearnerKind::Svm => AutoParams::svm(),
            LearnerKind::Auto => AutoParams::default(),
        };
        Box::new(AutoParams {
            tuner: Tuner {
                gamma: self.gamma.and(base.kernel.gamma()),
                c: self.c,
                slope: self.a,
                base,
                ..Tuner::default()
            },
            // A scaling that was asked for is meant as it is.
            relevance: self.scale == Scale::Auto,
            ..usual
        })
    }

    /// Whether it is an SVM whose settings are all given.
    pub(crate) fn is_fixed(&self) -> bool {
        let has_gamma = self.gamma.is_some() || self.kernel == KernelKind::Linear;
        has_gamma && self.c.is_some() && self.a.is_some()
    }

    /// The SVM's settings for scaled `features`, with the usual value for each that is not given.
    pub(crate) fn svm_params(&self, features: ArrayView2<f32>) -> SvmParams {
        let usual = SvmParams::default();
        let gamma = match self.gamma {
            Some(Gamma::Value(gamma)) => gamma,
            Some(Gamma::Scale) => scale_gamma(features),
            None => 1.0 / features.ncols() as f64,
        };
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
            class_balance: match self.class_weight {
                ClassWeight::None => ClassBalance::Natural,
                ClassWeight::Balanced => ClassBalance::Balanced,
            },
            cache_bytes: self.cache_bytes.unwrap_or(usual.cache_bytes),
            ..usual
        }
    }
}

/// Each pool gets the learner for its own features.
impl LearnerParams for ModelOptions {
    fn bind<'a>(
        &self,
        pool: Features<'a>,
        held_out: Features<'a>,
    ) -> al_loop::Result<AnyLearner<'a>> {
        self.learner(pool.view()).bind(pool, held_out)
    }
}

impl Scale {
    /// Scales `features` (rows, features) where they are, and gives the scaling that was fitted to
    /// them, if there is any.
    pub fn apply(self, features: &mut Array2<f32>) -> Option<Scaler> {
        let scaler = self.fit(features.view())?;
        (scaler.transform_in_place(features.view_mut())).expect("it was fitted on these columns");
        Some(scaler)
    }

    pub(crate) fn fit(self, features: ArrayView2<f32>) -> Option<Scaler> {
        match self {
            Self::Auto => Some(Scaling::Robust.fit(features)),
            Self::Standard => Some(Scaling::Standard.fit(features)),
            Self::None => None,
        }
    }
}
