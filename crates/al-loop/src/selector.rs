//! Choosing the first rows to label, from their features alone.

use fcm::{FcmParams, Partition};
use ndarray::{Axis, CowArray};
use rand::RngCore;

use crate::{Pool, Result, RowId};

/// Chooses rows while there are too few labels to learn from.
pub trait InitialSelector: Send + Sync {
    /// Exactly `size` distinct candidates of `pool`, the most valuable first.
    ///
    /// The loop calls this with `1 <= size <= pool.n_candidates()`. Some rows may already have
    /// labels, since a person can buy the start in parts.
    fn select(&self, pool: &Pool, size: usize, rng: &mut dyn RngCore) -> Result<Vec<RowId>>;
}

/// Selection by fuzzy c-means on the candidates (Yuan et al., section 3.2).
#[derive(Clone, Debug, PartialEq)]
pub struct FcmSelector {
    /// The clustering. With fewer candidates than clusters, each candidate is a cluster.
    pub params: FcmParams,
    /// Which rows to take from it.
    pub rule: FcmRule,
}

/// Which rows of a fuzzy partition to label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FcmRule {
    /// Those with the highest memberships, from each cluster in turn.
    Centre,
    /// Those whose two highest memberships are closest.
    Border,
    /// Centres, then borders.
    Hybrid {
        /// The share of centres, from 0 to 1. The paper suggests about a half.
        centre_share: f64,
    },
}

impl FcmRule {
    /// Up to `size` distinct rows of `partition`, the most valuable first.
    pub fn select(self, partition: &Partition, size: usize) -> Vec<usize> {
        let n_centres = match self {
            Self::Centre => size,
            Self::Border => 0,
            Self::Hybrid { centre_share } => {
                ((size as f64 * centre_share).round() as usize).min(size)
            }
        };
        partition.select_hybrid(n_centres, size - n_centres)
    }
}

impl InitialSelector for FcmSelector {
    fn select(&self, pool: &Pool, size: usize, mut rng: &mut dyn RngCore) -> Result<Vec<RowId>> {
        let candidates: Vec<_> = pool.candidates().map(|row| row.0).collect();
        let features: CowArray<_, _> = if candidates.len() == pool.labels().n_rows() {
            pool.features().into()
        } else {
            pool.features().select(Axis(0), &candidates).into()
        };
        let n_clusters = self.params.n_clusters.min(candidates.len());
        let partition = FcmParams {
            n_clusters,
            ..self.params.clone()
        }
        .fit(features.view(), &mut rng)?;
        let chosen = self.rule.select(&partition, size);
        Ok(chosen
            .into_iter()
            .map(|position| RowId(candidates[position]))
            .collect())
    }
}
