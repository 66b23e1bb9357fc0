//! From squared distances to memberships (Yuan et al., eq. 2) and to the weights of eq. 3.
//!
//! With `r = (nearest / distance)^(1 / (m - 1))`, eq. 2 is `u = r / Σr`. Every `r` is within
//! `[0, 1]` and the nearest centre's is 1, so nothing overflows and the sum is never zero.

use fearless_simd::{f32x16, prelude::*};

use crate::panels::Lanes;

/// The exponent `m`, with what eq. 2 derives from it.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Fuzziness {
    pub m: f64,
    exponent: f32,
    /// Ratios of distances below this count as 0, which keeps slow subnormal numbers away.
    negligible: f32,
}

impl Fuzziness {
    pub fn new(m: f64) -> Self {
        let exponent = (m - 1.0).recip() as f32;
        let negligible = 1e-15f32.powf(exponent.recip()).max(1e-18);
        Self {
            m,
            exponent,
            negligible,
        }
    }

    /// Replaces a panel's squared distances with its memberships `u`.
    /// Returns each row's squared distance to its nearest centre.
    #[inline(always)]
    pub fn memberships<S: Simd>(self, simd: S, values: &mut [Lanes]) -> f32x16<S> {
        let nearest = smallest(simd, values);
        let mut total = f32x16::splat(simd, 0.0);
        for value in values.iter_mut() {
            let share = self.share(simd, nearest / value.load(simd));
            total += share;
            value.store(share);
        }
        for value in values {
            value.store(value.load(simd) / total);
        }
        nearest
    }

    /// Replaces a panel's squared distances with the weights `u^m`.
    #[inline(always)]
    pub fn weights<S: Simd>(self, simd: S, values: &mut [Lanes]) {
        let nearest = smallest(simd, values);
        let mut total = f32x16::splat(simd, 0.0);
        for value in values.iter_mut() {
            let ratio = nearest / value.load(simd);
            let share = self.share(simd, ratio);
            total += share;
            // r^m = r * r^(m - 1), and the second factor is the ratio itself: one power is saved.
            value.store(share * ratio);
        }
        let root = if self.exponent == 1.0 {
            total.recip()
        } else {
            power(total, -0.5 * self.m as f32)
        };
        let scale = root * root;
        for value in values {
            value.store(value.load(simd) * scale);
        }
    }

    /// The `r` of a ratio of squared distances.
    #[inline(always)]
    fn share<S: Simd>(self, simd: S, ratio: f32x16<S>) -> f32x16<S> {
        let share = if self.exponent == 1.0 {
            ratio
        } else {
            power(ratio.max(self.negligible), self.exponent)
        };
        ratio
            .simd_ge(self.negligible)
            .select(share, f32x16::splat(simd, 0.0))
    }
}

/// Replaces a panel's squared distances with 1 for each row's nearest centre and 0 for the rest,
/// which is where the weights tend as `m` falls to 1.
#[inline(always)]
pub(crate) fn crisp_weights<S: Simd>(simd: S, values: &mut [Lanes]) {
    let nearest = smallest(simd, values);
    let (one, zero) = (f32x16::splat(simd, 1.0), f32x16::splat(simd, 0.0));
    for value in values {
        value.store(value.load(simd).simd_eq(nearest).select(one, zero));
    }
}

#[inline(always)]
fn smallest<S: Simd>(simd: S, values: &[Lanes]) -> f32x16<S> {
    let mut smallest = f32x16::splat(simd, f32::MAX);
    for value in values {
        smallest = smallest.min(value.load(simd));
    }
    smallest
}

/// `base^exponent`, for a positive, normal base.
#[inline(always)]
fn power<S: Simd>(base: f32x16<S>, exponent: f32) -> f32x16<S> {
    al_simd::exp2(al_simd::log2(base) * exponent)
}
