//! The recipe that needs the fewest labels: a start, a strategy and a learner for any data.

mod committee;
mod coverage;
mod herding;
mod learner;
mod linear;
mod one_go;
mod ranks;
mod relevance;
mod similarity;
mod tuning;

pub(crate) use committee::Committee;
pub use herding::{DensityHybrid, DiverseMargin, Herding};
pub use learner::{AutoLearner, AutoParams};
pub use linear::{inverse, whitening};
pub use relevance::Relevance;

use rand::Rng;

/// Up to `size` distinct rows below `n_rows`, in no order.
fn sample_rows(n_rows: usize, size: usize, rng: &mut (impl Rng + ?Sized)) -> Vec<usize> {
    rand::seq::index::sample(rng, n_rows, size.min(n_rows)).into_vec()
}
