#![doc = include_str!("../README.md")]

mod argmax;
mod block;
mod columns;
pub mod dense;
mod exp;
mod expansion;
mod kernel;
mod kernel_matrix;
mod level;
mod linear;
mod queries;
mod rprop;
mod space;
mod tile;
mod transformer;

pub use argmax::argmax;
pub use block::{Block, Sums, WIDTH};
pub use columns::Columns;
pub use exp::{exp, exp2, log2, log2_1p};
pub use expansion::{Expansion, Term, add_weighted_blocks, add_weighted_rows};
pub use kernel::Kernel;
pub use kernel_matrix::KernelMatrix;
pub use level::{level, level_name, supported_levels};
pub use linear::Linear;
pub use queries::{Queries, TASK_COST};
pub use rprop::Rprop;
pub use space::{MAX_MAGNITUDE, Space, find_unusable_value};
pub use transformer::{attend, gelu};

#[cfg(test)]
mod tests;
