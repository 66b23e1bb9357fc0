//! The unit in which all vector code here works.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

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

    /// The first lane of each native vector in a block.
    #[inline(always)]
    pub fn lanes<S: Simd>(_: S) -> impl Iterator<Item = usize> {
        (0..WIDTH / S::f32s::LEN).map(|vector| vector * S::f32s::LEN)
    }

    /// The native vector that starts at `lane`.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, lane: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[lane..][..S::f32s::LEN])
    }

    /// Overwrites the native vector that starts at `lane`.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, lane: usize, vector: S::f32s) {
        vector.store_slice(&mut self.0[lane..][..S::f32s::LEN]);
    }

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
}
