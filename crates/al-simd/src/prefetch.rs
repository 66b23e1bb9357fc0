//! Asking for memory before it is needed.

/// Starts to bring the cache line of `_value` into the second-level cache. Off x86-64 it does nothing.
#[inline(always)]
#[allow(unsafe_code, reason = "there is no portable prefetch")]
pub fn prefetch<T>(_value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and the address comes from a reference.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(_value).cast());
    }
}
