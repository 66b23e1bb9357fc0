//! The recipe that needs the fewest labels: a start, a strategy and a learner for any data.

mod coverage;
mod herding;
mod learner;
mod linear;
mod mixture;
mod relevance;
mod similarity;
mod tuning;

pub use herding::{DensityHybrid, DiverseMargin, Herding};
pub use learner::{AutoLearner, AutoParams};
pub use linear::{inverse, whitening};
pub use relevance::Relevance;

use rand::Rng;

/// Unlabelled rows that stand for the pool, when the learner is fitted.
const SAMPLE_ROWS: usize = 1000;

/// Up to `size` distinct rows below `n_rows`, in no order.
fn sample_rows(n_rows: usize, size: usize, rng: &mut (impl Rng + ?Sized)) -> Vec<usize> {
    rand::seq::index::sample(rng, n_rows, size.min(n_rows)).into_vec()
}
