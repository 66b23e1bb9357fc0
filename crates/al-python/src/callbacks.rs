//! Strategies and learners that are written in Python. `_callbacks.py` is their other half.

use std::sync::Arc;

use al_loop::{
    AnyLearner, ByUtility, ClassId, Features, Labels, Learner, LearnerParams, Pool, Probabilities,
    QueryStrategy, Result, Rows, Scorer,
};
use al_model::Strategy;
use ndarray::{Array2, Axis};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rand::RngCore;

use crate::options::choice;
use crate::workers::call_back;

/// A built-in strategy by its name, or a `_callbacks.Utilities`.
pub struct AnyStrategy(pub Arc<dyn QueryStrategy>);

/// A function from a pool's and a held-out set's features to a `_callbacks.Refitted`.
pub struct LearnerFactory(pub Arc<Py<PyAny>>);

/// A `_callbacks.Refitted`.
pub struct PythonLearner {
    object: Arc<Py<PyAny>>,
    classes: Vec<ClassId>,
    /// Indexed by [`Rows`].
    scores: [Option<Array2<f32>>; 2],
}

impl FromPyObject<'_, '_> for AnyStrategy {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(name) = given.extract::<String>() {
            return Ok(Self(choice::<Strategy>("strategy", &name)?.query()));
        }
        let function = Arc::new(given.to_owned().unbind());
        Ok(Self(Arc::new(ByUtility::new(move |pool, scorer, rng| {
            utilities(function.clone(), pool, scorer, rng)
        }))))
    }
}

fn utilities(
    function: Arc<Py<PyAny>>,
    pool: &Pool,
    scorer: &mut dyn Scorer,
    rng: &mut dyn RngCore,
) -> Result<Vec<f32>> {
    let rows = Vec::from_iter(pool.candidates().map(|row| row.0));
    let features = pool.features().select(Axis(0), &rows);
    let probabilities = scorer.pool_probabilities()?.values().select(Axis(0), &rows);
    let (labelled, classes) = rows_and_classes(pool.labels());
    let (labelled_features, seed) = (pool.labelled_features().into_owned(), rng.next_u64());
    Ok(call_back(move |py| {
        let utilities = function.bind(py).call1((
            rows.into_pyarray(py),
            features.into_pyarray(py),
            probabilities.into_pyarray(py),
            labelled.into_pyarray(py),
            labelled_features.into_pyarray(py),
            classes.into_pyarray(py),
            seed,
        ))?;
        Ok((utilities.extract::<PyReadonlyArray1<f32>>()?.as_array()).to_vec())
    }))
}

fn rows_and_classes(labels: &Labels) -> (Vec<usize>, Vec<usize>) {
    (labels.labelled().map(|(row, class)| (row.0, class.0))).unzip()
}

impl LearnerParams for LearnerFactory {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        let (factory, [pool, held_out]) = (
            self.0.clone(),
            [pool, held_out].map(|it| it.view().to_owned()),
        );
        let object = call_back(move |py| {
            factory.call1(py, (pool.into_pyarray(py), held_out.into_pyarray(py)))
        });
        Ok(Box::new(PythonLearner::new(object)))
    }
}

impl PythonLearner {
    pub fn new(object: Py<PyAny>) -> Self {
        Self {
            object: Arc::new(object),
            classes: Vec::new(),
            scores: [None, None],
        }
    }
}

impl Learner for PythonLearner {
    fn update(&mut self, labels: &Labels, _: &mut dyn RngCore) -> Result<()> {
        let (object, (rows, classes)) = (self.object.clone(), rows_and_classes(labels));
        call_back(move |py| {
            let labels = (rows.into_pyarray(py), classes.into_pyarray(py));
            object.call_method1(py, "update", labels).map(drop)
        });
        (self.classes, self.scores) = (labels.classes(), [None, None]);
        Ok(())
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        let object = self.object.clone();
        let scores = self.scores[rows as usize].get_or_insert_with(|| {
            call_back(move |py| {
                let scores = object
                    .bind(py)
                    .call_method1("scores", (rows == Rows::Pool,))?;
                Ok((scores.extract::<PyReadonlyArray2<f32>>()?.as_array()).to_owned())
            })
        });
        Probabilities::new(&self.classes, scores.view())
    }
}
