//! A feature matrix and a kernel, checked once.

use std::sync::Arc;

use al_simd::{
    Columns, Expansion, KernelMatrix, Queries, Space, Sums, TASK_COST, Term, WIDTH, checkpoint,
    find_unusable_value,
};
use ndarray::{ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::{Error, Features, Kernel};

/// From this cost of a kernel value, in vector operations, reading it from memory beats computing it.
pub(crate) const COSTLY: usize = 60;

/// The rows that examples refer to, with the kernel that compares them. Nothing is copied,
/// and a clone is cheap.
#[derive(Clone, Debug)]
pub struct Points<'a> {
    features: Features<'a>,
    space: Arc<Space>,
    matrix: Option<Arc<KernelMatrix>>,
}

impl<'a> Points<'a> {
    /// Binds `kernel` to `features`, shape `(rows, features)`.
    pub fn new(features: impl Into<Features<'a>>, kernel: Kernel) -> Result<Self, Error> {
        Self::weighted(features, kernel, &[])
    }

    /// As [`Points::new`], with each feature multiplied by its weight, unless `weights` is empty.
    pub fn weighted(
        features: impl Into<Features<'a>>,
        kernel: Kernel,
        weights: &[f32],
    ) -> Result<Self, Error> {
        let source = features.into();
        let features = source.view();
        if features.ncols() == 0 {
            return Err(Error::NoFeatures);
        }
        check_kernel(kernel, weights, features.ncols())?;
        check_features(features, features.ncols())?;
        if let Kernel::Polynomial {
            gamma,
            coef0,
            degree,
        } = kernel
        {
            let gamma = gamma * f64::from(weights.iter().copied().fold(1.0, f32::max)).powi(2);
            let largest = Kernel::Polynomial {
                gamma,
                coef0: coef0.abs(),
                degree,
            };
            if let Some(row) = features
                .rows()
                .into_iter()
                .position(|x| largest.value(x, x) > 1e30)
            {
                return Err(Error::Overflow { row });
            }
        }
        Ok(Self {
            space: Arc::new(Space::new(kernel, features).weighted(weights)),
            features: source,
            matrix: None,
        })
    }

    /// Prepares for problems of about `problem_rows` rows each that overlap and cover all rows, as
    /// those of one-vs-one do, and returns the memory taken, at most `max_bytes`.
    ///
    /// Small problems use most of their kernel values, so it pays to compute each once for all.
    /// This changes no result.
    pub fn share_kernel(&mut self, problem_rows: usize, max_bytes: usize) -> usize {
        let n_rows = self.features().nrows();
        let small = if self.value_cost(0..n_rows) >= COSTLY {
            512
        } else {
            64
        };
        let bytes = KernelMatrix::bytes(n_rows);
        if problem_rows > small || problem_rows >= n_rows || bytes > max_bytes {
            return 0;
        }
        self.matrix = Some(Arc::new(KernelMatrix::new(&self.space, self.features())));
        bytes
    }

    pub(crate) fn matrix(&self) -> Option<&KernelMatrix> {
        self.matrix.as_deref()
    }

    /// Vector operations that a kernel value among `rows` takes, judged by a few of them.
    pub(crate) fn value_cost(&self, rows: impl ExactSizeIterator<Item = usize>) -> usize {
        let step = rows.len().div_ceil(8).max(1);
        self.queries(rows.step_by(step)).cost()
    }

    pub(crate) fn self_similarity(&self, row: usize) -> f32 {
        self.space.self_similarity(self.features().row(row))
    }

    /// The features, as given.
    #[inline]
    pub fn features(&self) -> ArrayView2<'_, f32> {
        self.features.view()
    }

    /// A handle on the same features, to bind another kernel to.
    pub fn share_features(&self) -> Features<'a> {
        self.features.clone()
    }

    /// The coordinates in which the kernel is computed. A [`Dual`](crate::Dual) holds only for these.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// `rows`, ready to be the rows of a kernel matrix.
    pub fn queries(&self, rows: impl Iterator<Item = usize>) -> Queries {
        self.space.queries(self.views(rows))
    }

    /// Packs `rows` as the columns of a kernel matrix.
    pub(crate) fn pack(&self, rows: impl Iterator<Item = usize>, columns: &mut Columns) {
        columns.pack(&self.space, self.views(rows));
    }

    fn views(
        &self,
        rows: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = ArrayView1<'_, f32>> {
        let features = self.features();
        rows.map(move |row| features.index_axis_move(Axis(0), row))
    }

    /// Adds `Σ weight · k(row, column)` over `weights` to the sum of each of `columns`.
    pub(crate) fn add_kernel_sums(
        &self,
        weights: &[(usize, f64)],
        columns: &Columns,
        sums: &mut [Sums],
    ) {
        let terms = (0..).zip(weights).map(|(index, &(_, weight))| Term {
            index,
            weight: weight as f32,
        });
        let expansion = Expansion::new(self.queries(weights.iter().map(|&(row, _)| row)), [terms]);
        sums.par_chunks_mut(1)
            .enumerate()
            .with_min_len(TASK_COST / (WIDTH * expansion.cost()).max(1))
            .for_each_init(Vec::new, |scratch, (strip, sums)| {
                checkpoint();
                expansion.add_to(columns, strip, sums, scratch)
            });
    }
}

/// Checks that `features` has `n_features` columns, and only finite values of a usable size.
pub fn check_features(features: ArrayView2<f32>, n_features: usize) -> Result<(), Error> {
    if features.ncols() != n_features {
        return Err(Error::FeatureCount {
            found: features.ncols(),
            expected: n_features,
        });
    }
    match find_unusable_value(features) {
        Some((row, feature, found)) => Err(Error::Value {
            row,
            feature,
            found,
        }),
        None => Ok(()),
    }
}

/// Checks a kernel's parameters, and that `weights` is empty or has a sound weight for each feature.
pub fn check_kernel(kernel: Kernel, weights: &[f32], n_features: usize) -> Result<(), Error> {
    if let Some(gamma) = kernel.gamma() {
        Error::unless_positive("gamma", gamma)?;
    }
    if let Kernel::Polynomial { coef0, degree, .. } = kernel {
        Error::unless(coef0.is_finite(), "coef0", coef0, "finite")?;
        Error::unless(
            (1..=20).contains(&degree),
            "the degree",
            degree.into(),
            "from 1 to 20",
        )?;
    }
    let counted = weights.is_empty() || weights.len() == n_features;
    Error::unless(
        counted,
        "the number of feature weights",
        weights.len() as f64,
        "0 or the number of features",
    )?;
    weights.iter().try_for_each(|&weight| {
        Error::unless(
            (0.0..=1e6).contains(&weight),
            "a feature weight",
            weight.into(),
            "from 0 to 1e6",
        )
    })
}
