#![doc = include_str!("../README.md")]

mod argmax;
mod block;
mod columns;
pub mod dense;
mod exp;
mod expansion;
mod interrupt;
mod kernel;
mod kernel_matrix;
mod level;
mod prefetch;
mod queries;
mod rprop;
mod space;
mod tile;

pub use argmax::argmax;
pub use block::{Block, Sums, WIDTH};
pub use columns::Columns;
pub use exp::{ROUNDER, exp, exp2, horner, log2, log2_1p};
pub use expansion::{Expansion, Term, add_weighted_blocks, add_weighted_rows};
pub use interrupt::{Interrupt, checkpoint};
pub use kernel::Kernel;
pub use kernel_matrix::KernelMatrix;
pub use level::{level, level_name, supported_levels};
pub use prefetch::prefetch;
pub use queries::{Queries, TASK_COST};
pub use rprop::Rprop;
pub use space::{MAX_MAGNITUDE, Space, find_unusable_value};

#[cfg(test)]
mod tests;
