#![doc = include_str!("../README.md")]

mod assess;
mod error;
mod evidence;
mod export;
mod pool;
mod project;
mod recipe;
mod server;

pub use assess::{Abundance, Advice, CurvePoint, Estimate, Status, Verdict};
pub use error::{Error, Result};
pub use export::{Export, Written};
pub use project::{Answered, Changes, Project, ProjectOptions, Question, SKIP};
pub use server::Server;
