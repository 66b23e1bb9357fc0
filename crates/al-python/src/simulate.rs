//! The trials behind `simulate`.

use std::collections::BTreeMap;

use al_loop::LearnerParams;
use al_model::Dataset;
use al_model::simulation::{Simulation, TestSet};
use pyo3::prelude::*;

use crate::callbacks::{AnyStrategy, LearnerFactory};
use crate::frame::{Classes, Frame, remarks};
use crate::options::{Learning, choice};
use crate::workers;

/// The files of `al simulate`, by their names.
type Files = BTreeMap<&'static str, Vec<u8>>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    strategies: Vec<(String, AnyStrategy)>,
    start: String,
    start_size: Option<usize>,
    batch_size: Option<usize>,
    budget: Option<usize>,
    test_size: Option<usize>,
    n_trials: usize,
    learning: Learning,
    own_learner: Option<Py<PyAny>>,
    seed: u64,
}

/// The results, and what the user should be warned of.
#[pyfunction]
pub fn simulate(
    py: Python,
    frame: Frame,
    labels: Classes,
    groups: Option<Classes>,
    settings: Settings,
    n_threads: usize,
) -> PyResult<(Files, Vec<String>)> {
    let simulation = Simulation {
        initial: choice("start", &settings.start)?,
        initial_size: settings.start_size,
        batch: settings.batch_size,
        budget: settings.budget,
        n_trials: settings.n_trials,
        model: settings.learning.options()?,
        seed: settings.seed,
        ..Simulation::default()
    };
    let strategies = settings.strategies.iter();
    let strategies = Vec::from_iter(strategies.map(|(name, it)| (name.as_str(), it.0.clone())));
    let learner = settings.own_learner.map(|it| LearnerFactory(it.into()));
    workers::run(py, n_threads, || {
        let mut table = frame.into_table(Some(&labels), groups)?;
        let (_, mut warnings) = remarks(&table.report);
        table.ids = (0..table.ids.len()).map(|row| row.to_string()).collect();
        let comparison = simulation.compare(
            Dataset::from_table(table)?,
            TestSet::Drawn(settings.test_size),
            &strategies,
            learner.as_ref().map(|it| it as &dyn LearnerParams),
            &|_| al_simd::checkpoint(),
        )?;
        warnings.extend([comparison.notes, comparison.warnings].concat());
        if let n @ 1.. = comparison.n_unconverged {
            warnings.push(format!(
                "the SVM stopped at its iteration cap in {n} rounds"
            ));
        }
        Ok((comparison.files, warnings))
    })
}
