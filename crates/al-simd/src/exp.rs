//! The exponential function on vectors.

use fearless_simd::prelude::*;

/// Minimax fit of `(2^f - 1) / f` on `[-1/2, 1/2]`, highest power first.
#[allow(clippy::approx_constant, reason = "a fitted value, near ln 2")]
const POLYNOMIAL: [f32; 5] = [
    1.326_457_6e-3,
    9.671_506_5e-3,
    5.550_734e-2,
    2.402_224_2e-1,
    6.931_47e-1,
];

/// Adding `1.5 * 2^23` rounds to an integer, and leaves it in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;

/// Results stop falling at `2^-80`, so that their products stay clear of slow subnormal numbers.
const LOWEST_POWER: f32 = -80.0;

/// `2^x` in each lane, with a relative error under `3e-7`, for `x` from -80 to 127.
///
/// Anything lower gives `2^-80`. Anything higher is the caller's to rule out.
#[inline(always)]
pub fn exp2<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    let x = x.max(LOWEST_POWER);
    let rounded = x + ROUNDER;
    let fraction = x - (rounded - ROUNDER);
    let mut power = V::splat(x.token(), POLYNOMIAL[0]);
    for &coefficient in &POLYNOMIAL[1..] {
        power = power.mul_add(fraction, coefficient);
    }
    let power = power.mul_add(fraction, 1.0);
    V::from_bits(power.to_bits() + (rounded.to_bits() << 23))
}

/// `e^x` in each lane, for `x` from -55 to 88; the ends behave as in [`exp2`].
#[inline(always)]
pub fn exp<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    exp2(x * std::f32::consts::LOG2_E)
}
