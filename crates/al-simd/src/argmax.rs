//! The one rule by which scores name a class.

/// The position of the largest of `values`: the first of equals, and 0 if there are none.
///
/// ```
/// assert_eq!(al_simd::argmax([0.2, 0.4, f32::NAN, 0.4]), 1);
/// ```
#[inline]
pub fn argmax(values: impl IntoIterator<Item = f32>) -> usize {
    let higher = |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
    let numbered = values.into_iter().enumerate();
    numbered.fold((0, f32::NEG_INFINITY), higher).0
}
