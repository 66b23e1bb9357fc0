#![doc = include_str!("../README.md")]

mod centres;
mod error;
mod membership;
mod panels;
mod params;
mod partition;
mod select;
mod start;
mod update;

pub use error::Error;
pub use params::{FcmParams, OnCollapse};
pub use partition::{Partition, Stop};
pub use start::Start;
