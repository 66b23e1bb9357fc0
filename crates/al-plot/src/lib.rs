#![doc = include_str!("../README.md")]

mod plot;
mod svg;

pub use plot::{Error, Mark, Plot, Point, Series};
