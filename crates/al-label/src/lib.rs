#![doc = include_str!("../README.md")]

mod assess;
mod error;
mod export;
mod learning;
mod pool;
mod project;
mod server;
mod snapshot;
mod store;

pub use assess::{Abundance, Advice, CurvePoint, Interval, Status, Verdict};
pub use error::{Error, Remedy, Result};
pub use export::{Export, Written};
pub use project::{Answered, Changes, Conflict, Doubt, Project, ProjectOptions, Question, SKIP};
pub use server::Server;
