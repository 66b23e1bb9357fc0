//! Independent random streams from one seed.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// What a stream is for. With a stream for each purpose, one part's draws never shift another's.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Selection,
    Query,
    Training,
    Split,
    PerClassStart,
    Trial,
    Bootstrap,
}

/// The generator for the `index`th use of `seed` for `purpose`.
pub(crate) fn stream(seed: u64, purpose: Purpose, index: usize) -> ChaCha8Rng {
    let mut key = [0; 32];
    for (bytes, word) in key
        .chunks_exact_mut(8)
        .zip([seed, purpose as u64, index as u64])
    {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    ChaCha8Rng::from_seed(key)
}

/// A number that looks random but follows from `number` alone: the last step of SplitMix64.
pub(crate) fn scramble(number: usize) -> u64 {
    let mix = |bits: u64, shift: u32, factor: u64| (bits ^ (bits >> shift)).wrapping_mul(factor);
    let bits = mix(number as u64, 30, 0xbf58_476d_1ce4_e5b9);
    mix(mix(bits, 27, 0x94d0_49bb_1331_11eb), 31, 1)
}
