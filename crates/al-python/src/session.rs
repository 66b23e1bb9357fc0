//! The loop behind `ActiveLearner`.

use std::sync::{Arc, Mutex};

use al_data::{Role, Scaler, Schema};
use al_loop::{ActiveLoop, AnyLearner, ClassId, Features, LearnerParams, Recipe, RowId};
use al_model::{Initial, Scale};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::callbacks::{AnyStrategy, PythonLearner};
use crate::error::Error;
use crate::frame::{Frame, Remarks, remarks};
use crate::model::Model;
use crate::options::{Learning, choice};
use crate::workers;

/// After an exception from a method that computes, it must be dropped.
#[pyclass(module = "al_learn._native")]
pub struct Session {
    /// The lock is never contended: it only makes the loop `Sync`, as Python's objects must be.
    active: Mutex<al_loop::Session<'static>>,
    /// The rows that the learner sees, and how they were made.
    rows: Features<'static>,
    schema: Schema,
    scaler: Option<Scaler>,
    #[pyo3(get)]
    remarks: Remarks,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    strategy: Py<PyAny>,
    start: String,
    start_size: Option<usize>,
    /// The scaling of what the start and the strategy see. The learner sees the same, or none.
    scale: String,
    learning: Learning,
    own_learner: Option<Py<PyAny>>,
    seed: u64,
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python, frame: Frame, settings: Settings, n_threads: usize) -> PyResult<Self> {
        let AnyStrategy(strategy) = settings.strategy.extract(py)?;
        let start_size = settings.start_size.unwrap_or(Recipe::auto().start_size);
        let start = choice::<Initial>("start", &settings.start)?.selector(start_size, None);
        let scale: Scale = choice("scale", &settings.scale)?;
        let options = settings.learning.options()?;
        workers::run(py, n_threads, || {
            let mut table = frame.into_table(None, None)?;
            let unscaled = (options.scale != scale).then(|| table.features.clone());
            let scaler = scale.apply(&mut table.features);
            let pool = Features::from(Arc::new(table.features));
            let (rows, scaler) = unscaled.map_or((pool.clone(), scaler), |it| (it.into(), None));
            let learner: AnyLearner = match settings.own_learner {
                Some(object) => Box::new(PythonLearner::new(object)),
                None => options.bind(rows.clone(), rows.without_rows())?,
            };
            let active = ActiveLoop::new(pool, learner, strategy, settings.seed);
            let mut remarks = remarks(&table.report);
            let label = table
                .report
                .columns
                .iter()
                .find(|it| it.role == Role::Label);
            remarks.1.extend(label.map(|column| {
                let name = &column.name;
                format!("the column {name} is no feature, and its labels count only once they are taught")
            }));
            Ok(Self {
                active: active.with_start(start, start_size).into(),
                rows,
                schema: table.schema,
                scaler,
                remarks,
            })
        })
    }

    /// Gives each row its class, or with `None` takes its label back.
    fn set_labels(&mut self, labels: Vec<(usize, Option<usize>)>) -> PyResult<()> {
        for (row, class) in labels {
            (self.active().set_label(RowId(row), class.map(ClassId))).map_err(Error::from)?;
        }
        Ok(())
    }

    fn propose<'py>(
        &mut self,
        py: Python<'py>,
        size: usize,
        exclude: Vec<usize>,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let (active, exclude) = (
            self.active(),
            Vec::from_iter(exclude.into_iter().map(RowId)),
        );
        let rows = workers::run(py, n_threads, || Ok(active.propose(size, &exclude)?))?;
        Ok(PyArray1::from_iter(
            py,
            rows.iter().map(|row| row.0 as isize),
        ))
    }

    /// Brings the learner up to date with the labels.
    fn train(&mut self, py: Python, n_threads: usize) -> PyResult<()> {
        let active = self.active();
        workers::run(py, n_threads, || Ok(_ = active.trained()?))
    }

    /// The model of the labels, whose classes have these `names` in the order of their numbers.
    fn model(&mut self, py: Python, names: Vec<String>, n_threads: usize) -> PyResult<Model> {
        let (schema, scaler, active) = (self.schema.clone(), self.scaler.clone(), self.active());
        workers::run(py, n_threads, || {
            let fitted = active.model()?.into();
            Ok(Model(al_model::Model::from_parts(
                schema, None, scaler, names, fitted,
            )?))
        })
    }

    /// The pool's probabilities under a `model` of this session.
    fn pool_probabilities<'py>(
        &self,
        py: Python<'py>,
        model: &Model,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let fitted = model.0.classifier().fitted();
        let values = workers::run(
            py,
            n_threads,
            || Ok(fitted.probabilities(self.rows.view())?),
        );
        Ok(values?.into_pyarray(py))
    }
}

impl Session {
    fn active(&mut self) -> &mut al_loop::Session<'static> {
        self.active.get_mut().expect("it is never locked")
    }
}
