//! The unit in which all vector code here works.

use bytemuck::{Pod, Zeroable};

/// Rows in a [`Block`]: four AVX-512 vectors, or eight of AVX2.
pub const WIDTH: usize = 64;

/// One value for each of [`WIDTH`] consecutive rows, aligned to a cache line.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f32; WIDTH]);

/// One long sum for each row of a [`Block`].
pub type Sums = [f64; WIDTH];

impl Block {
    /// A block of zeros.
    pub const ZERO: Self = Self([0.0; WIDTH]);

    /// The blocks' values, end to end.
    #[inline]
    pub fn flatten(blocks: &[Self]) -> &[f32] {
        bytemuck::cast_slice(blocks)
    }

    /// The blocks' values, end to end, for writing.
    #[inline]
    pub fn flatten_mut(blocks: &mut [Self]) -> &mut [f32] {
        bytemuck::cast_slice_mut(blocks)
    }

    /// `values` in whole blocks, the last one filled up with `padding`.
    pub fn collect(values: impl ExactSizeIterator<Item = f32>, padding: f32) -> Vec<Self> {
        let mut blocks = vec![Self([padding; WIDTH]); values.len().div_ceil(WIDTH)];
        for (slot, value) in Self::flatten_mut(&mut blocks).iter_mut().zip(values) {
            *slot = value;
        }
        blocks
    }
}
