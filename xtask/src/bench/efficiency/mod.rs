//! How few labels `auto` needs: beside scikit-activeml, and beside itself with a part taken out.

mod ablation;
mod peers;
mod protocol;
mod rounds;

pub use ablation::ablation;
pub use peers::labels;
pub use protocol::{Protocol, TABLES};
pub use rounds::rounds;
