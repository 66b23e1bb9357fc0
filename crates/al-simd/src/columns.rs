//! Rows transposed into strips, so that one vector holds one feature of many rows.

use fearless_simd::{dispatch, f32x4, prelude::*};
use ndarray::ArrayView1;

use crate::queries::is_far;
use crate::{Block, Space, WIDTH, level};

/// The rows that form the columns of a kernel matrix, packed [`WIDTH`] to a strip.
///
/// The last strip is filled up with copies of the space's centre, whose kernel values mean nothing.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// Each strip is a block for every feature, then a block of `-|z|²/2`.
    blocks: Vec<Block>,
    n_features: usize,
    len: usize,
}

/// [`WIDTH`] packed rows.
#[derive(Clone, Copy)]
pub(crate) struct Strip<'a> {
    pub features: &'a [Block],
    /// `-|z|²/2` of each row.
    pub offsets: &'a Block,
}

impl Columns {
    /// Replaces the contents by `rows`, keeping the allocation.
    pub fn pack<'a>(&mut self, space: &Space, rows: impl IntoIterator<Item = ArrayView1<'a, f32>>) {
        let mut rows = rows.into_iter().fuse();
        let n_features = space.centre().len();
        self.n_features = n_features;
        self.len = 0;
        self.blocks.clear();
        self.blocks
            .reserve(rows.size_hint().0.div_ceil(WIDTH) * (n_features + 1));
        let mut projected = Vec::with_capacity(GROUP * n_features);
        dispatch!(level(), simd => loop {
            projected.clear();
            let mut offsets = [0.0; GROUP];
            for (offset, row) in offsets.iter_mut().zip(rows.by_ref()) {
                *offset = space.project(row, &mut projected);
            }
            if projected.is_empty() {
                break;
            }
            let (strip, lane) = (self.len / WIDTH * (n_features + 1), self.len % WIDTH);
            self.len += projected.len() / n_features;
            projected.resize(GROUP * n_features, 0.0);
            self.blocks.resize(strip + n_features + 1, Block::ZERO);
            transpose(simd, &projected, &mut self.blocks[strip..][..n_features], lane);
            self.blocks[strip + n_features].0[lane..][..GROUP].copy_from_slice(&offsets);
        });
    }

    /// Puts `row` at `index`, and moves the later rows up. `space` is the one that packed the others.
    pub fn insert(&mut self, space: &Space, index: usize, row: ArrayView1<f32>) {
        assert!(index <= self.len, "there is no gap among the rows");
        let mut carried = Vec::with_capacity(self.n_features + 1);
        let offset = space.project(row, &mut carried);
        carried.push(offset);
        self.len += 1;
        self.blocks
            .resize(self.n_strips() * carried.len(), Block::ZERO);
        let mut lane = index % WIDTH;
        for strip in self.blocks.chunks_mut(carried.len()).skip(index / WIDTH) {
            for (Block(values), carried) in strip.iter_mut().zip(&mut carried) {
                let last = values[WIDTH - 1];
                values.copy_within(lane..WIDTH - 1, lane + 1);
                values[lane] = std::mem::replace(carried, last);
            }
            lane = 0;
        }
    }

    /// Whether the row at `index` gives the same bits as a query as it does as a column, with every
    /// other row of which that is true.
    pub fn is_symmetric(&self, space: &Space, index: usize) -> bool {
        !is_far(
            space.kernel(),
            self.strip(index / WIDTH).offsets.0[index % WIDTH],
        )
    }

    /// The number of rows packed.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no row is packed.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of strips, which is the number of blocks in a kernel row.
    pub fn n_strips(&self) -> usize {
        self.len.div_ceil(WIDTH)
    }

    #[inline(always)]
    pub(crate) fn strip(&self, index: usize) -> Strip<'_> {
        let blocks = &self.blocks[index * (self.n_features + 1)..];
        Strip {
            features: &blocks[..self.n_features],
            offsets: &blocks[self.n_features],
        }
    }
}

/// Rows transposed at once.
const GROUP: usize = 4;

/// Writes [`GROUP`] rows, given end to end, to the lanes of `features` from `lane` on.
#[inline(always)]
fn transpose<S: Simd>(simd: S, rows: &[f32], features: &mut [Block], lane: usize) {
    let n_features = features.len();
    let (squares, rest) = features.as_chunks_mut::<GROUP>();
    for (square, blocks) in squares.iter_mut().enumerate() {
        let at = |row: usize| &rows[row * n_features + square * GROUP..][..GROUP];
        let (a, b) = f32x4::from_slice(simd, at(0)).interleave(f32x4::from_slice(simd, at(2)));
        let (c, d) = f32x4::from_slice(simd, at(1)).interleave(f32x4::from_slice(simd, at(3)));
        let ((first, second), (third, fourth)) = (a.interleave(c), b.interleave(d));
        for (block, values) in blocks.iter_mut().zip([first, second, third, fourth]) {
            values.store_slice(&mut block.0[lane..][..GROUP]);
        }
    }
    for (feature, block) in (squares.len() * GROUP..).zip(rest) {
        for row in 0..GROUP {
            block.0[lane + row] = rows[row * n_features + feature];
        }
    }
}
