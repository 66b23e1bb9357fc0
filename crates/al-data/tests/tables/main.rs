//! The crate as its users call it, on small files that the tests write themselves.

mod columns;
mod ecotaxa;
mod errors;
mod files;
mod formats;
mod fuzz;
mod keys;
mod labels;
mod leaks;
mod output;
mod prediction;
mod ranges;
mod several;
mod typed_formats;
