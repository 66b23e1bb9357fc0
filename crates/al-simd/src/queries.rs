//! The rows of a kernel matrix, and the choice of inner loop for each.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use ndarray::ArrayView1;

use crate::columns::Strip;
use crate::tile::{self, TILE_ROWS};
use crate::{Block, Columns, Kernel, Space, Term, level};

/// Work that is worth handing to another thread, in the units of [`Queries::cost`]: some 20 µs.
pub const TASK_COST: usize = 1 << 20;

/// Below this share of non-zero values, skipping the zeros beats the dense tile.
const SPARSE_DENSITY: f64 = 0.4;

/// Beyond this `|x|²/2`, the inner-product form of the RBF kernel loses more than about `1e-5`.
const FAR: f32 = 64.0;

/// Rows prepared for evaluation against [`Columns`] of the same [`Space`].
///
/// A kernel value depends on its two rows alone, never on what they are batched with.
#[derive(Clone, Debug)]
pub struct Queries {
    kernel: Kernel,
    n_features: usize,
    values: Vec<f32>,
    /// `-|x|²/2` of each row.
    offsets: Vec<f32>,
    sparse: Option<Sparse>,
}

/// The non-zero values: row `i` has `terms[starts[i]..starts[i + 1]]`.
#[derive(Clone, Debug)]
struct Sparse {
    terms: Vec<Term>,
    starts: Vec<usize>,
}

impl Queries {
    pub(crate) fn new<'a>(
        space: &Space,
        rows: impl IntoIterator<Item = ArrayView1<'a, f32>>,
    ) -> Self {
        let rows = rows.into_iter();
        let n_features = space.centre().len();
        let mut values = Vec::with_capacity(rows.size_hint().0 * n_features);
        let mut offsets = Vec::with_capacity(rows.size_hint().0);
        let n_non_zero = dispatch!(level(), _ => {
            for row in rows {
                offsets.push(space.project(row, &mut values));
            }
            values.iter().filter(|&&value| value != 0.0).count()
        });
        let sparse = ((n_non_zero as f64) < SPARSE_DENSITY * values.len() as f64)
            .then(|| Sparse::new(&values, n_features, n_non_zero));
        Self {
            kernel: space.kernel(),
            n_features,
            values,
            offsets,
            sparse,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// Vector operations that one kernel value takes, roughly.
    pub fn cost(&self) -> usize {
        const EXP_COST: usize = 12;
        let products = self
            .sparse
            .as_ref()
            .map_or(self.values.len(), |sparse| 3 * sparse.terms.len() / 2);
        products / self.len().max(1) + EXP_COST
    }

    /// Writes the kernel matrix to `out`: [`Columns::n_strips`] blocks for each query in turn.
    pub fn evaluate(&self, columns: &Columns, out: &mut [Block]) {
        let n_strips = columns.n_strips();
        assert_eq!(
            out.len(),
            self.len() * n_strips,
            "one kernel row for each query"
        );
        if !out.is_empty() {
            for strip in 0..n_strips {
                self.evaluate_strip::<false>(
                    0..self.len(),
                    columns.strip(strip),
                    &mut out[strip..],
                    n_strips,
                );
            }
        }
    }

    /// Writes one block for each query to `out`: its kernel values with one strip of `columns`.
    pub fn evaluate_on_strip(&self, columns: &Columns, strip: usize, out: &mut Vec<Block>) {
        out.resize(self.len(), Block::ZERO);
        self.evaluate_strip::<false>(0..self.len(), columns.strip(strip), out, 1);
    }

    /// Writes a block for each of `rows` to `out`, `stride` blocks apart.
    pub(crate) fn evaluate_strip<const NARROW: bool>(
        &self,
        rows: Range<usize>,
        strip: Strip,
        out: &mut [Block],
        stride: usize,
    ) {
        assert_eq!(
            strip.features.len(),
            self.n_features,
            "both sides come from one space"
        );
        dispatch!(level(), simd => self.evaluate_with::<_, NARROW>(simd, rows, strip, out, stride));
    }

    #[inline(always)]
    fn evaluate_with<S: Simd, const NARROW: bool>(
        &self,
        simd: S,
        rows: Range<usize>,
        strip: Strip,
        out: &mut [Block],
        stride: usize,
    ) {
        let is_far = |row: usize| is_far(self.kernel, self.offsets[row]);
        let values = |row: usize| &self.values[row * self.n_features..][..self.n_features];

        // One vector's sum would wait for itself at every term, so skipping zeros would gain nothing.
        let is_dense = NARROW || self.sparse.is_none();

        for first in rows.clone().step_by(TILE_ROWS) {
            let group = first..rows.end.min(first + TILE_ROWS);
            let out = &mut out[(first - rows.start) * stride..];
            let tiled = is_dense && group.len() == TILE_ROWS && !group.clone().all(is_far);
            if tiled {
                let tile_rows = std::array::from_fn(|row| values(first + row));
                tile::dense::<S, NARROW>(simd, tile_rows, strip.features, out, stride);
            }
            for row in group {
                let out = &mut out[(row - first) * stride];
                if is_far(row) {
                    tile::rbf_by_differences::<S, NARROW>(simd, values(row), strip.features, out);
                    continue;
                }
                if let Some(Sparse { terms, starts }) = &self.sparse
                    && !tiled
                {
                    let terms = terms[starts[row]..starts[row + 1]].iter();
                    let terms =
                        terms.map(|term| (term.weight, &strip.features[term.index as usize]));
                    tile::weighted_sum::<S, NARROW>(simd, terms, out);
                } else if !tiled {
                    tile::weighted_sum::<S, NARROW>(
                        simd,
                        values(row).iter().copied().zip(strip.features),
                        out,
                    );
                }
                tile::apply_kernel::<S, NARROW>(
                    simd,
                    self.kernel,
                    self.offsets[row],
                    strip.offsets,
                    out,
                );
            }
        }
    }
}

/// Whether a query with this `-|x|²/2` takes the route by differences.
#[inline(always)]
pub(crate) fn is_far(kernel: Kernel, offset: f32) -> bool {
    matches!(kernel, Kernel::Rbf { .. }) && offset < -FAR
}

impl Sparse {
    fn new(values: &[f32], n_features: usize, n_non_zero: usize) -> Self {
        // Every value is written, and only non-zero ones advance, so there is no branch to mispredict.
        let mut terms = vec![
            Term {
                index: 0,
                weight: 0.0
            };
            n_non_zero + 1
        ];
        let mut starts = vec![0];
        let mut next = 0;
        for row in values.chunks_exact(n_features) {
            for (index, &weight) in (0..).zip(row) {
                terms[next] = Term { index, weight };
                next += usize::from(weight != 0.0);
            }
            starts.push(next);
        }
        terms.pop();
        Self { terms, starts }
    }
}
