//! Which instruction set the vector code runs on.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The values of `AL_SIMD`, widest first.
const NAMES: [&str; 4] = ["avx512", "avx2", "sse4.2", "baseline"];

static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
    let cap = std::env::var("AL_SIMD").unwrap_or_default();
    let widest = NAMES.iter().position(|name| cap.eq_ignore_ascii_case(name));
    if widest.is_none() && !cap.is_empty() {
        tracing::warn!("AL_SIMD is {cap:?} and is ignored; it takes one of {NAMES:?}");
    }
    let allowed = &NAMES[widest.unwrap_or(0)..];
    supported_levels()
        .into_iter()
        .find(|(name, _)| allowed.contains(name))
        .expect("the baseline is always supported and allowed")
});

/// The widest level that the processor has and the variable `AL_SIMD` allows.
#[inline]
pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = crate::tests::FORCED_LEVEL.get() {
        return level;
    }
    CHOSEN.1
}

/// The name of [`level`], as `AL_SIMD` spells it. On 64-bit Arm, `baseline` is NEON.
pub fn level_name() -> &'static str {
    CHOSEN.0
}

/// Every level that this processor can run, with its name, widest first.
pub fn supported_levels() -> Vec<(&'static str, Level)> {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let optional = {
        let best = Level::new();
        [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
        ]
    };
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let optional = [None; 3];

    let levels = optional.into_iter().chain([Some(Level::baseline())]);
    NAMES
        .into_iter()
        .zip(levels)
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}
