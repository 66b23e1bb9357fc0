//! The choices that users have, and what `auto` means for each.

use std::sync::Arc;

use al_data::{Scaler, Scaling};
use al_loop::{
    AutoParams, DensityHybrid, DiverseMargin, FcmRule, FcmSelector, Herding, InitialSelector,
    LearnerParams, MlpLearnerParams, QueryStrategy, Random, Uncertainty,
};
use fcm::FcmParams;
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use svm_prob::{Coupling, Kernel, SvmParams, Tuner};

use crate::{Error, Result};

/// More clusters than this cost more time than they add; each then gives several rows.
const MAX_DEFAULT_CLUSTERS: usize = 200;

/// Which model to train. The default finds every setting by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            learner: LearnerKind::Svm,
            scale: Scale::Auto,
            kernel: KernelKind::Rbf,
            c: None,
            gamma: None,
            coupling: CouplingKind::Odds,
            a: None,
            cache_bytes: None,
        }
    }
}

/// A kind of classifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum LearnerKind {
    /// A support vector machine with probabilities
    Svm,
    /// A neural network with one hidden layer
    Mlp,
}

/// A rule for combining an SVM's pairs of classes; see [`Coupling`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum CouplingKind {
    /// By the odds against each class, which stays accurate with many classes
    Odds,
    /// By the product of Luo et al.'s eq. 8
    Product,
}

/// An SVM's kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum KernelKind {
    /// exp(-gamma |x - z|^2)
    Rbf,
    /// x . z
    Linear,
    /// (gamma x . z + 1)^3
    Poly,
}

/// How features are brought to a common range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// Compress skewed columns, take z-scores, and let the SVM weigh columns by relevance
    Auto,
    /// Z-scores
    Standard,
    /// Leave the values as they are
    None,
}

/// How the next rows to label are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// Small margins, spread over the pool
    Auto,
    /// Any rows, as a baseline
    Random,
    /// The lowest top probability
    LeastConfidence,
    /// The smallest gap between the top two probabilities
    Margin,
    /// The most even probabilities
    Entropy,
}

/// How the first rows to label are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Initial {
    /// The best recipe that we know
    Auto,
    /// Any rows, as a baseline
    Random,
    /// Rows at the centres of fuzzy clusters
    #[cfg_attr(feature = "clap", value(alias = "centre"))]
    Center,
    /// Rows on the borders between fuzzy clusters
    Border,
    /// Half centres, half borders
    Hybrid,
    /// Rows that cover the pool, the largest groups first
    Herding,
    /// Half by herding, half from sparse regions, to find rare classes sooner
    DensityHybrid,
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
    pub fn learner(&self, n_features: usize) -> Box<dyn LearnerParams> {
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
    /// The scaling fitted to `features` (rows, features), or `None` if they stay as they are.
    pub fn fit(self, features: ArrayView2<f32>) -> Option<Scaler> {
        match self {
            Self::Auto => Some(Scaling::Robust.fit(features)),
            Self::Standard => Some(Scaling::Standard.fit(features)),
            Self::None => None,
        }
    }

    /// Fits the scaling to `features` (rows, features), and scales them where they are.
    pub fn apply(self, features: &mut ndarray::Array2<f32>) -> Option<Scaler> {
        let scaler = self.fit(features.view())?;
        (scaler.transform_in_place(features.view_mut())).expect("it was fitted on these columns");
        Some(scaler)
    }
}

impl Strategy {
    /// Its name on the command line and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Random => "random",
            Self::LeastConfidence => "least-confidence",
            Self::Margin => "margin",
            Self::Entropy => "entropy",
        }
    }

    /// The strategy, for an [`ActiveLoop`](al_loop::ActiveLoop).
    pub fn query(self) -> Arc<dyn QueryStrategy> {
        match self {
            Self::Random => Arc::new(Random),
            Self::LeastConfidence => Arc::new(Uncertainty::LeastConfidence),
            Self::Auto => Arc::new(DiverseMargin),
            Self::Margin => Arc::new(Uncertainty::Margin),
            Self::Entropy => Arc::new(Uncertainty::Entropy),
        }
    }
}

impl Initial {
    /// The selector of `size` rows, for an [`ActiveLoop`](al_loop::ActiveLoop). Without
    /// `n_clusters`, the methods that cluster make one cluster for each centre that they take.
    pub fn selector(self, size: usize, n_clusters: Option<usize>) -> Arc<dyn InitialSelector> {
        match (self.clustering(size, n_clusters), self) {
            (Some(selector), _) => Arc::new(selector),
            (None, Self::Auto | Self::Herding) => Arc::new(Herding),
            (None, Self::DensityHybrid) => Arc::new(DensityHybrid),
            (None, _) => Arc::new(Random),
        }
    }

    /// The selector, if the method is one of fuzzy c-means.
    pub(crate) fn clustering(self, size: usize, n_clusters: Option<usize>) -> Option<FcmSelector> {
        let half = size.div_ceil(2).max(2);
        let (rule, usual) = match self {
            Self::Auto | Self::Random | Self::Herding | Self::DensityHybrid => return None,
            Self::Center => (FcmRule::Centre, size),
            Self::Border => (FcmRule::Border, half),
            Self::Hybrid => (FcmRule::Hybrid { centre_share: 0.5 }, half),
        };
        let params = FcmParams {
            n_clusters: n_clusters.unwrap_or(usual.min(MAX_DEFAULT_CLUSTERS)),
            ..FcmParams::default()
        };
        Some(FcmSelector { params, rule })
    }
}
