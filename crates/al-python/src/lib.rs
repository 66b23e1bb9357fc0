//! The native module of the Python package `al-learn`.
//!
//! The package's own classes, in `python/al_learn`, check what users give them and put it in plain
//! forms. This module hands those to the other crates, on the threads that `workers` keeps.
//! `_native.pyi` lists what it has.

#![cfg(feature = "extension")]

mod callbacks;
mod clusters;
mod error;
mod frame;
mod images;
mod matrix;
mod model;
mod options;
mod pickling;
mod project;
mod session;
mod simulate;
mod svc;
mod workers;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        clusters::Clusters,
        images::{measure_files, measure_folder},
        model::Model,
        project::{export_project, init_project, project_labels, write_csv},
        session::Session,
        simulate::simulate,
        svc::Svc,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_CLASSES: usize = svm_prob::MAX_CLASSES;

    /// A cell of one of `al`'s tables, as it was before it was made safe for spreadsheets.
    #[pyfunction]
    fn without_guard(cell: &str) -> &str {
        al_data::without_guard(cell)
    }

    /// Runs the `al` program in this process, and gives its exit status.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| al_cli::main(arguments))
    }
}
