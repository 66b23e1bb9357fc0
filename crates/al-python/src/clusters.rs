//! The partition behind `FuzzyCMeans`.

use al_loop::FcmRule;
use fcm::{FcmParams, OnCollapse, Partition, Start, Stop};
use ndarray::aview1;
use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::matrix::{Matrix, Origin};
use crate::pickling::{Reduced, pack, reduce, unpack};
use crate::workers;

#[pyclass(frozen, module = "al_learn._native")]
#[derive(Serialize, Deserialize)]
pub struct Clusters {
    partition: Partition,
    origin: Origin,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    n_clusters: usize,
    fuzziness: f64,
    tolerance: f64,
    max_iterations: usize,
    starts_at_random: bool,
    lowers_fuzziness: bool,
    seed: u64,
}

#[pymethods]
impl Clusters {
    /// `centres` are where to start, if they are given.
    #[staticmethod]
    fn fit(
        py: Python,
        rows: Matrix,
        centres: Option<Matrix>,
        settings: Settings,
        n_threads: usize,
    ) -> PyResult<Self> {
        let (rows, centres) = (rows.view(), centres.as_ref().map(Matrix::view));
        workers::run(py, n_threads, || {
            let origin = Origin::near(rows);
            let params = FcmParams {
                n_clusters: settings.n_clusters,
                fuzziness: settings.fuzziness,
                tolerance: settings.tolerance,
                max_iterations: settings.max_iterations,
                start: match centres {
                    Some(centres) => Start::Centres(origin.narrow(centres)?.into_owned()),
                    None if settings.starts_at_random => Start::Random,
                    None => Start::Spread,
                },
                on_collapse: match settings.lowers_fuzziness {
                    true => OnCollapse::LowerFuzziness,
                    false => OnCollapse::Keep,
                },
            };
            let rng = &mut ChaCha8Rng::seed_from_u64(settings.seed);
            let partition = params.fit(origin.narrow(rows)?.view(), rng)?;
            Ok(Self { partition, origin })
        })
    }

    fn centres<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        let mut centres = self.partition.centres().mapv(f64::from);
        if !self.origin.0.is_empty() {
            centres += &aview1(&self.origin.0);
        }
        centres.into_pyarray(py)
    }

    /// Those of `rows`, or else of the rows that were clustered.
    fn memberships<'py>(
        &self,
        py: Python<'py>,
        rows: Option<Matrix>,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let Some(rows) = rows.as_ref().map(Matrix::view) else {
            return Ok(self.partition.memberships().to_pyarray(py));
        };
        let cost = rows.dim().0.saturating_mul(self.partition.centres().len());
        let memberships = workers::run_costing(py, n_threads, cost, || {
            Ok((self.partition).membership_of(self.origin.narrow(rows)?.view())?)
        });
        Ok(memberships?.into_pyarray(py))
    }

    fn select<'py>(
        &self,
        py: Python<'py>,
        size: usize,
        centre_share: f64,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let rule = FcmRule::Hybrid { centre_share };
        let rows = workers::run(py, n_threads, || Ok(rule.select(&self.partition, size)))?;
        Ok(PyArray1::from_iter(
            py,
            rows.iter().map(|&row| row as isize),
        ))
    }

    /// The objective, the partition coefficient, the fuzziness, the iterations, and whether they
    /// converged.
    fn figures(&self) -> (f64, f64, f64, usize, bool) {
        let partition = &self.partition;
        (
            partition.objective(),
            partition.partition_coefficient(),
            partition.fuzziness(),
            partition.n_iterations(),
            partition.stop() == Stop::Converged,
        )
    }

    #[new]
    fn unpickle(bytes: &[u8]) -> PyResult<Self> {
        Ok(unpack(bytes)?)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &pack(this.get()))
    }
}
