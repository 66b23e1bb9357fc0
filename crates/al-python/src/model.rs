//! The model behind `AutoClassifier`: what `al train` makes, and a model file holds.

use std::path::{Path, PathBuf};

use al_data::OutputFile;
use al_model::Dataset;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::error::Error;
use crate::frame::{Classes, Frame, Remarks, remarks};
use crate::options::Learning;
use crate::pickling::{Reduced, reduce};
use crate::workers;

#[pyclass(frozen, module = "al_learn._native")]
pub struct Model(pub al_model::Model);

#[pymethods]
impl Model {
    /// The model, its cross-validated accuracy if it has one, and the remarks on the table.
    #[staticmethod]
    fn train(
        py: Python,
        frame: Frame,
        labels: Classes,
        groups: Option<Classes>,
        learning: Learning,
        seed: u64,
        n_threads: usize,
    ) -> PyResult<(Self, Option<f64>, Remarks)> {
        let options = learning.options()?;
        workers::run(py, n_threads, || {
            let data = Dataset::from_table(frame.into_table(Some(&labels), groups)?)?;
            let remarks = remarks(&data.table.report);
            let trained = options.train(data, seed, &|_| al_simd::checkpoint())?;
            let on_new_samples = trained.unseen_samples.map(|it| it.confusion);
            let accuracy = on_new_samples
                .or(trained.validation)
                .map(|it| it.accuracy());
            Ok((Self(trained.model), accuracy, remarks))
        })
    }

    fn with_class_weights(&self, weights: Vec<f32>) -> PyResult<Self> {
        let weighted = self.0.clone().with_class_weights(weights);
        Ok(Self(weighted.map_err(Error::from)?))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        workers::run(py, 1, || Ok(Self(al_model::Model::load(path)?)))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        workers::run(py, 1, || {
            let mut file = OutputFile::create(path, [] as [&Path; 0])?;
            self.0.write(&mut file)?;
            Ok(file.commit()?)
        })
    }

    /// The probabilities, and the warnings about the rows.
    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        frame: Frame,
        n_threads: usize,
    ) -> PyResult<(Bound<'py, PyArray2<f32>>, Vec<String>)> {
        let (probabilities, warnings) = workers::run(py, n_threads, || {
            let table = frame.into_table_like(self.0.schema())?;
            let mut warnings = table.report.warnings;
            let unknown = table.report.columns.iter().filter(|it| it.n_unknown > 0);
            warnings.extend(
                unknown
                    .map(|it| format!("{} has categories that the model does not know", it.name)),
            );
            Ok((self.0.probabilities(table.features)?, warnings))
        })?;
        Ok((probabilities.into_pyarray(py), warnings))
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.classes().to_vec()
    }

    /// The names, or else the numbers from 1, of the columns that it reads.
    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.0.schema().column_names().collect()
    }

    #[getter]
    fn has_header(&self) -> bool {
        self.0.schema().has_header()
    }

    /// How it measures images, as JSON, if it was trained on them.
    #[getter]
    fn extractor(&self) -> Option<String> {
        self.0.extractor().map(crate::images::identity)
    }

    #[getter]
    fn converged(&self) -> bool {
        self.0.classifier().fitted().converged()
    }

    #[new]
    fn unpickle(py: Python, bytes: &[u8]) -> PyResult<Self> {
        let read = || al_model::Model::from_bytes(bytes, Path::new("the pickle"));
        workers::run(py, 1, || Ok(Self(read()?)))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        let mut bytes = Vec::new();
        this.get().0.write(&mut bytes).map_err(Error::from)?;
        Ok(reduce(this, &bytes))
    }
}
