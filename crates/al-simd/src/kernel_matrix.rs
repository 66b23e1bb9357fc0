//! The whole kernel matrix of a small set of rows.

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Block, Space, WIDTH};

/// Every kernel value among some rows, to the same bits as [`Queries`](crate::Queries) give.
#[derive(Clone, Debug)]
pub struct KernelMatrix {
    blocks: Vec<Block>,
    n_strips: usize,
}

impl KernelMatrix {
    /// The memory that a table of `n_rows` rows takes.
    pub fn bytes(n_rows: usize) -> usize {
        n_rows * n_rows.div_ceil(WIDTH) * size_of::<Block>()
    }

    /// The table of `rows`, shape `(rows, features)`. Symmetry saves half the work.
    pub fn new(space: &Space, rows: ArrayView2<f32>) -> Self {
        let columns = space.columns(rows.rows());
        let n_strips = columns.n_strips();
        let mut blocks = vec![Block::ZERO; rows.nrows() * n_strips];
        let mut bands: Vec<_> = blocks.chunks_mut(WIDTH * n_strips.max(1)).collect();
        let symmetric: Vec<bool> = bands
            .par_iter_mut()
            .enumerate()
            .with_max_len(1)
            .map(|(band, out)| {
                let queries = space.queries(
                    (band * WIDTH..rows.nrows())
                        .take(WIDTH)
                        .map(|row| rows.row(row)),
                );
                for strip in 0..=band {
                    queries.evaluate_strip::<false>(
                        0..queries.len(),
                        columns.strip(strip),
                        &mut out[strip..],
                        n_strips,
                    );
                }
                (0..queries.len()).all(|lane| columns.is_symmetric(space, band * WIDTH + lane))
            })
            .collect();

        // A far row takes another route than its column does, and its last bits differ.
        let mirrors = |band: usize, strip: usize| symmetric[band] && symmetric[strip];
        for band in 0..n_strips {
            let (out, later) = bands[band..]
                .split_first_mut()
                .expect("there is a band for each strip");
            let mut queries = None;
            for (strip, source) in (band + 1..).zip(later) {
                if mirrors(band, strip) {
                    mirror(&source[band..], &mut out[strip..], n_strips);
                } else {
                    let band_rows = (band * WIDTH..).take(WIDTH).map(|row| rows.row(row));
                    let queries = queries.get_or_insert_with(|| space.queries(band_rows));
                    queries.evaluate_strip::<false>(
                        0..WIDTH,
                        columns.strip(strip),
                        &mut out[strip..],
                        n_strips,
                    );
                }
            }
        }
        Self { blocks, n_strips }
    }

    /// The kernel of `row` with every row, padded to whole blocks.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        Block::flatten(&self.blocks[row * self.n_strips..][..self.n_strips])
    }
}

/// Transposes one square, whose rows are `stride` blocks apart on both sides.
fn mirror(source: &[Block], out: &mut [Block], stride: usize) {
    let mut square = [Block::ZERO; WIDTH];
    for (lane, block) in (0..WIDTH).zip(source.iter().step_by(stride)) {
        for (row, &value) in square.iter_mut().zip(&block.0) {
            row.0[lane] = value;
        }
    }
    for (block, row) in out.iter_mut().step_by(stride).zip(square) {
        *block = row;
    }
}
