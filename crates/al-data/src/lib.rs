#![doc = include_str!("../README.md")]

mod error;
mod scale;
mod table;

pub use error::Error;
pub use scale::{Scaler, Scaling};
pub use table::{Label, ReadOptions, Table};
