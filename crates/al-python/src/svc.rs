//! The SVM behind `SVC`.

use al_simd::WIDTH;
use ndarray::ArrayView2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use svm_prob::{Kernel, Layout, SvmParams, Ties, scale_gamma};

use crate::error::Error;
use crate::matrix::{Matrix, Origin, View};
use crate::pickling::{Reduced, pack, reduce, unpack};
use crate::workers;

#[pyclass(frozen, module = "al_learn._native")]
#[derive(Serialize, Deserialize)]
pub struct Svc {
    svc: svm_prob::Svc,
    origin: Origin,
    /// The kernel's gamma; 0 if it has none.
    #[pyo3(get)]
    gamma: f64,
    /// Whether its slope was fitted, without which it has no probabilities to give.
    #[pyo3(get)]
    is_calibrated: bool,
}

/// A [`Layout`], field by field.
type Arrays<'py> = (
    Bound<'py, PyArray1<i32>>,
    Bound<'py, PyArray1<i32>>,
    Bound<'py, PyArray2<f64>>,
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray1<i64>>,
);

#[pymethods]
impl Svc {
    /// A `gamma` of `None` is `scale`. With a `seed`, probabilities are calibrated.
    #[staticmethod]
    #[expect(
        clippy::too_many_arguments,
        reason = "a dict of them would cost small fits time"
    )]
    fn fit<'py>(
        py: Python<'py>,
        rows: Matrix,
        classes: PyReadonlyArray1<isize>,
        weights: Option<PyReadonlyArray1<f64>>,
        kernel: (String, Option<f64>, f64, u32),
        solver: (f64, f64, u64, usize),
        seed: Option<u64>,
        n_threads: usize,
    ) -> PyResult<(Self, Arrays<'py>)> {
        let (kernel, gamma, coef0, degree) = kernel;
        let (c, tolerance, max_iterations, cache_bytes) = solver;
        let rows = rows.view();
        let (n_rows, n_features) = rows.dim();
        let classes = Vec::from_iter(classes.as_array().iter().map(|&class| class as usize));
        let weights = weights.map_or_else(|| vec![1.0; n_rows], |it| it.as_array().to_vec());
        let kernel = match &*kernel {
            "rbf" => Kernel::Rbf { gamma: 1.0 },
            "linear" => Kernel::Linear,
            "poly" => Kernel::Polynomial {
                gamma: 1.0,
                coef0,
                degree,
            },
            _ => return Err(Error::value(format!("there is no kernel {kernel:?}")).into()),
        };
        // Only a bounded kernel at a usual C is sure to be solved in few steps.
        let is_easy = matches!(kernel, Kernel::Rbf { .. }) && c <= 1000.0 && seed.is_none();
        let cost = match is_easy {
            true => fit_cost(&classes, n_features),
            false => usize::MAX,
        };
        let (svc, layout) = workers::run_costing(py, n_threads, cost, || {
            let origin = match kernel {
                // A shift would make this a different kernel.
                Kernel::Polynomial { .. } => Origin::default(),
                _ => Origin::near(rows),
            };
            let features = origin.narrow(rows)?;
            let gamma = kernel
                .gamma()
                .map_or(0.0, |_| gamma.unwrap_or_else(|| scale(rows)));
            let mut params = SvmParams {
                kernel: kernel.with_gamma(gamma),
                c,
                tolerance,
                max_iterations,
                cache_bytes,
                ..SvmParams::default()
            };
            let features = features.view();
            if let Some(rng) = &mut seed.map(ChaCha8Rng::seed_from_u64) {
                params.slope =
                    svm_prob::Svc::calibrated_slope(&params, features, &classes, &weights, rng)?;
            }
            let (svc, layout) = svm_prob::Svc::fit(&params, features, &classes, &weights)?;
            let is_calibrated = seed.is_some();
            Ok((
                Self {
                    svc,
                    origin,
                    gamma,
                    is_calibrated,
                },
                layout,
            ))
        })?;
        let arrays = svc.arrays(py, layout);
        Ok((svc, arrays))
    }

    #[getter]
    fn converged(&self) -> bool {
        self.svc.model().converged()
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: Matrix,
        break_ties: bool,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let classes = self.apply(py, rows, n_threads, |rows| {
            self.svc.predict(rows, ties(break_ties))
        })?;
        Ok(Vec::from_iter(classes.into_iter().map(|class| class as isize)).into_pyarray(py))
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        rows: Matrix,
        break_ties: bool,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let work = |rows: ArrayView2<f32>| self.svc.probabilities(rows, ties(break_ties));
        Ok(self.apply(py, rows, n_threads, work)?.into_pyarray(py))
    }

    /// The decision values of the classes, or else of the pairs.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        rows: Matrix,
        of_classes: bool,
        n_threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let scores = self.apply(py, rows, n_threads, |rows| match of_classes {
            true => self.svc.class_scores(rows),
            false => self.svc.pair_scores(rows),
        });
        Ok(scores?.into_pyarray(py))
    }

    #[new]
    fn unpickle(bytes: &[u8]) -> PyResult<Self> {
        Ok(unpack(bytes)?)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduce(this, &pack(this.get()))
    }
}

impl Svc {
    fn apply<T: Send>(
        &self,
        py: Python,
        rows: Matrix,
        n_threads: usize,
        work: impl FnOnce(ArrayView2<f32>) -> Result<T, svm_prob::Error> + Send,
    ) -> PyResult<T> {
        let rows = rows.view();
        let n_rows = rows.dim().0;
        let n_threads = if n_rows > WIDTH { n_threads } else { 1 };
        workers::run_costing(py, n_threads, self.svc.model().cost(n_rows), || {
            Ok(work(self.origin.narrow(rows)?.view())?)
        })
    }

    fn arrays<'py>(&self, py: Python<'py>, mut layout: Layout) -> Arrays<'py> {
        if !self.origin.0.is_empty() {
            self.svc.move_intercepts(&self.origin.0, &mut layout);
        }
        let narrow = |counts: &[usize]| PyArray1::from_iter(py, counts.iter().map(|&n| n as i32));
        (
            narrow(&layout.support),
            narrow(&layout.n_support),
            layout.coefficients.into_pyarray(py),
            layout.intercepts.into_pyarray(py),
            PyArray1::from_iter(py, layout.iterations.iter().map(|&n| n as i64)),
        )
    }
}

/// Vector operations that an easy fit takes, roughly.
fn fit_cost(classes: &[usize], n_features: usize) -> usize {
    /// What the solver's steps add to each kernel value, and what the smallest pair takes.
    const STEP_COST: f64 = 200.0;
    const PAIR_COST: f64 = 150_000.0;
    let last_class = classes.iter().max().map_or(0.0, |&last| last as f64);
    let n_pairs = last_class * (last_class + 1.0) / 2.0;
    let n_values = (classes.len() as f64).powi(2);
    (n_values * (n_features as f64 + STEP_COST) + n_pairs * PAIR_COST) as usize
}

/// `gamma = "scale"`. A value that is not finite is reported by the fit, under any gamma.
fn scale(rows: View) -> f64 {
    match rows {
        View::Single(rows) => scale_gamma(rows),
        View::Double(rows) => scale_gamma(rows),
    }
}

fn ties(break_ties: bool) -> Ties {
    if break_ties {
        Ties::ByScore
    } else {
        Ties::First
    }
}
