//! The coordinates in which kernel values are computed.

use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::{Columns, Kernel, Queries};

/// The largest feature value accepted: the squares of a million of them still add up in `f32`.
pub const MAX_MAGNITUDE: f32 = 1e15;

/// Rows whose medians give the centre. It only has to lie among the data.
const CENTRE_SAMPLE: usize = 31;

/// A kernel, with the shift and scale that make it cheap and accurate in `f32`.
///
/// The RBF kernel becomes `2^(x·z - |x|²/2 - |z|²/2)`, which cancels badly far from the origin, so
/// rows are centred first. The centre is a median, not a mean: a column that mostly holds one
/// value then mostly holds zero, and zeros are skipped.
///
/// The linear kernel is centred too, and so gives `(x - c)·(z - c)`. That leaves a sum of kernel
/// rows whose weights add up to zero, such as an SVM's decision function, the same up to a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Space {
    kernel: Kernel,
    centre: Vec<f32>,
    scales: Vec<f32>,
}

impl Space {
    /// A space for rows like those of `sample`, shape `(rows, features)`.
    pub fn new(kernel: Kernel, sample: ArrayView2<f32>) -> Self {
        let step = sample.nrows().div_ceil(CENTRE_SAMPLE).max(1);
        let sample = sample.slice_axis(Axis(0), ndarray::Slice::new(0, None, step as isize));
        let mut values = Vec::with_capacity(CENTRE_SAMPLE);
        let median = |column: ArrayView1<f32>| {
            values.clear();
            values.extend(column);
            match values.len() {
                0 => 0.0,
                n => *values.select_nth_unstable_by(n / 2, f32::total_cmp).1,
            }
        };
        Self::centred_on(kernel, sample.columns().into_iter().map(median).collect())
    }

    /// A space with a known centre, as [`Space::centre`] gave it.
    pub fn centred_on(kernel: Kernel, mut centre: Vec<f32>) -> Self {
        let squared_scale = match kernel {
            Kernel::Rbf { gamma } => 2.0 * gamma * std::f64::consts::LOG2_E,
            Kernel::Linear => 1.0,
            Kernel::Polynomial { gamma, .. } => {
                // A shift would make this a different kernel.
                centre.fill(0.0);
                gamma
            }
        };
        Self {
            kernel,
            scales: vec![squared_scale.sqrt() as f32; centre.len()],
            centre,
        }
    }

    /// The same space with each feature multiplied by its weight. No weights at all change nothing.
    #[must_use]
    pub fn weighted(mut self, weights: &[f32]) -> Self {
        for (scale, weight) in self.scales.iter_mut().zip(weights) {
            *scale *= weight;
        }
        self
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The point that rows are measured from, one value a feature.
    pub fn centre(&self) -> &[f32] {
        &self.centre
    }

    /// Packs `rows` as the columns of a kernel matrix.
    pub fn columns<'a>(&self, rows: impl IntoIterator<Item = ArrayView1<'a, f32>>) -> Columns {
        let mut columns = Columns::default();
        columns.pack(self, rows);
        columns
    }

    /// Prepares `rows` as the rows of a kernel matrix.
    pub fn queries<'a>(&self, rows: impl IntoIterator<Item = ArrayView1<'a, f32>>) -> Queries {
        Queries::new(self, rows)
    }

    /// The kernel of `row` with itself.
    #[inline]
    pub fn self_similarity(&self, row: ArrayView1<f32>) -> f32 {
        let squared_norm = || -2.0 * self.project(row, &mut Vec::new());
        match self.kernel {
            Kernel::Rbf { .. } => 1.0,
            Kernel::Linear => squared_norm(),
            Kernel::Polynomial { coef0, degree, .. } => {
                (squared_norm() + coef0 as f32).powi(degree as i32)
            }
        }
    }

    /// Appends the coordinates `x` of `row` to `out`, and returns its offset, `-|x|²/2`.
    #[inline(always)]
    pub(crate) fn project(&self, row: ArrayView1<f32>, out: &mut Vec<f32>) -> f32 {
        assert_eq!(
            row.len(),
            self.centre.len(),
            "rows have the space's number of features"
        );
        // The clamp keeps norms finite under an extreme gamma, where such rows are far from all others.
        let coordinate = |(value, (centre, scale)): (&f32, (&f32, &f32))| {
            ((value - centre) * scale).clamp(-2.0 * MAX_MAGNITUDE, 2.0 * MAX_MAGNITUDE)
        };
        let axes = self.centre.iter().zip(&self.scales);
        match row.as_slice() {
            Some(values) => out.extend(values.iter().zip(axes).map(coordinate)),
            None => out.extend(row.iter().zip(axes).map(coordinate)),
        }
        -0.5 * squared_norm(&out[out.len() - row.len()..])
    }
}

/// Eight running sums vectorise, and give the same bits at every level.
#[inline(always)]
fn squared_norm(values: &[f32]) -> f32 {
    let (eights, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for eight in eights {
        sums = std::array::from_fn(|lane| sums[lane] + eight[lane] * eight[lane]);
    }
    rest.iter().map(|value| value * value).chain(sums).sum()
}

/// The row, column and value of the first feature that is not a number within [`MAX_MAGNITUDE`].
pub fn find_unusable_value(features: ArrayView2<f32>) -> Option<(usize, usize, f32)> {
    let usable = |value: &f32| value.abs() <= MAX_MAGNITUDE;
    // With no early exit this pass vectorises; the slow search runs only to describe a fault.
    if features.fold(true, |all, value| all & usable(value)) {
        return None;
    }
    let ((row, column), &value) = features.indexed_iter().find(|(_, value)| !usable(value))?;
    Some((row, column, value))
}
