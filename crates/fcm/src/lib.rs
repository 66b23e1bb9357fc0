#![doc = include_str!("../README.md")]

mod distance;
mod error;
mod frame;
mod membership;
mod panels;
mod params;
mod partition;
mod run;
mod select;
mod start;
mod tasks;
mod update;

pub use error::Error;
pub use params::{FcmParams, OnCollapse};
pub use partition::{Partition, Stop};
pub use start::Start;
