//! Tests of the public interface, in one binary so that it links once.

mod auto;
mod contract;
mod fixtures;
mod harness;
mod model;
mod stepping;
mod summaries;
mod training;
mod uncertainty;
