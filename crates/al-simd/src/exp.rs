//! Exponentials and logarithms on vectors.

use fearless_simd::prelude::*;

/// Minimax fit of `(2^f - 1) / f` on `[-1/2, 1/2]`, highest power first.
#[allow(clippy::approx_constant, reason = "a fitted value, near ln 2")]
const EXP2_FIT: [f32; 5] = [
    1.326_457_6e-3,
    9.671_506_5e-3,
    5.550_734e-2,
    2.402_224_2e-1,
    6.931_47e-1,
];

/// Minimax fit of `log2(1 + x) / x` on `[0, 1]`, highest power first.
const LOG2_FIT: [f32; 8] = [
    -9.308_808e-3,
    5.205_768_3e-2,
    -1.375_193_7e-1,
    2.418_632_7e-1,
    -3.473_004_4e-1,
    4.786_835_6e-1,
    -7.211_658e-1,
    1.442_689_9e0,
];

/// Adding `1.5 * 2^23` rounds to an integer, and leaves it in the lowest bits.
pub const ROUNDER: f32 = 12_582_912.0;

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
    let power = horner(fraction, EXP2_FIT).mul_add(fraction, 1.0);
    V::from_bits(power.to_bits() + (rounded.to_bits() << 23))
}

/// `e^x` in each lane, for `x` from -55 to 88; the ends behave as in [`exp2`].
#[inline(always)]
pub fn exp<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    exp2(x * std::f32::consts::LOG2_E)
}

/// `log2(1 + x)` in each lane, with an absolute error under `3e-7`, for `x` from 0 to 1.
#[inline(always)]
pub fn log2_1p<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    horner(x, LOG2_FIT) * x
}

/// `log2(x)` in each lane, for `x` above 0, with the error of [`log2_1p`] and one rounding. Zero
/// gives -127.
#[inline(always)]
pub fn log2<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    const MANTISSA: u32 = (1 << 23) - 1;
    let mantissa = V::from_bits((x.to_bits() & MANTISSA) | 1_f32.to_bits());
    let exponent = V::from_bits((x.to_bits() >> 23) | ROUNDER.to_bits());
    log2_1p(mantissa - 1.0) + (exponent - (ROUNDER + 127.0))
}

/// The polynomial with these `coefficients`, highest power first, in each lane.
#[inline(always)]
pub fn horner<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
    x: V,
    coefficients: [f32; N],
) -> V {
    let mut value = V::splat(x.token(), coefficients[0]);
    for &coefficient in &coefficients[1..] {
        value = value.mul_add(x, coefficient);
    }
    value
}
