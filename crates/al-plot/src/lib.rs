#![doc = include_str!("../README.md")]

mod bars;
mod plot;
mod svg;

pub use bars::{Bar, StackedBars};
pub use plot::{Error, Mark, Plot, Point, Series};
