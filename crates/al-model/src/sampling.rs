//! The ways of choosing rows to label, by the names that users know.

use std::sync::Arc;

use al_loop::{
    DensityHybrid, FcmRule, FcmSelector, Herding, InitialSelector, QueryStrategy, Random, Recipe,
    Uncertainty,
};
use fcm::FcmParams;
use serde::{Deserialize, Serialize};

/// More clusters than this cost more time than they add; each then gives several rows.
const MAX_DEFAULT_CLUSTERS: usize = 200;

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
            Self::Auto => Recipe::auto().strategy,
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
            (None, Self::Auto) => Recipe::auto().start,
            (None, Self::Herding) => Arc::new(Herding),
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
