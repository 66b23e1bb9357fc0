#![doc = include_str!("../README.md")]

mod adam;
mod backpropagation;
mod error;
mod levenberg_marquardt;
mod network;
mod params;
mod rprop;
mod weights;

pub use error::Error;
pub use network::{Network, Stop};
pub use params::{MlpParams, Trainer};

#[cfg(test)]
mod tests;
