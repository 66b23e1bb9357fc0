#![doc = include_str!("../README.md")]

mod assess;
mod browse;
mod counts;
mod error;
mod export;
mod learning;
mod pool;
mod project;
mod server;
mod snapshot;
mod store;
mod taxonomy;

pub use assess::{Abundance, Advice, CurvePoint, Interval, Status, Verdict};
pub use browse::{Browse, Order, Pile, Search, Sought, Survey};
pub use counts::{Basis, Count, CountTable, Counts, SampleCounts};
pub use error::{Error, Remedy, Result};
pub use export::{Export, Written};
pub use project::{
    Answered, Changes, Conflict, Doubt, Project, ProjectOptions, Question, SKIP, Validated,
};
pub use server::Server;
