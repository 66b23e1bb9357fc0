//! Timing, and writing times and ratios down.

use std::time::Instant;

/// The median time of `work` in seconds, and its last result.
///
/// It runs 3 to 25 times, except that work of over a second is not repeated past two seconds.
/// `timed` in `xtask/peers/speed.py` follows the same rule.
pub fn timed<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = work()?;
        times.push(start.elapsed().as_secs_f64());
        if times.len() == 25 || times.iter().sum::<f64>() >= if times.len() < 3 { 2.0 } else { 0.2 }
        {
            times.sort_by(f64::total_cmp);
            return Ok((
                times[times.len() / 2].midpoint(times[(times.len() - 1) / 2]),
                result,
            ));
        }
    }
}

/// `seconds` as milliseconds, to three figures or the nearest whole one.
pub fn ms(seconds: f64) -> String {
    figures(1e3 * seconds, 3)
}

fn figures(value: f64, count: i32) -> String {
    let decimals = (count - 1 - value.log10().floor() as i32).clamp(0, 6) as usize;
    format!("{value:.decimals$}")
}

/// The speed-ups of one column of a table, against a target that each should meet.
pub struct Ratios {
    target: f64,
    values: Vec<f64>,
}

impl Ratios {
    pub fn with_target(target: f64) -> Self {
        Self {
            target,
            values: Vec::new(),
        }
    }

    /// Records `theirs / ours`, and returns it as a cell, marked if it falls short.
    pub fn cell(&mut self, theirs: f64, ours: f64) -> String {
        let ratio = theirs / ours;
        self.values.push(ratio);
        let text = figures(ratio, 2) + "x";
        if ratio < self.target {
            format!("**{text}, short**")
        } else {
            text
        }
    }

    /// A sentence on all the ratios so far.
    pub fn summary(&self, what: &str) -> String {
        if self.values.is_empty() {
            return format!("{what}: nothing was measured.");
        }
        let mean = (self.values.iter().map(|ratio| ratio.ln()).sum::<f64>()
            / self.values.len() as f64)
            .exp();
        let lowest = self.values.iter().copied().fold(f64::INFINITY, f64::min);
        let n_met = self
            .values
            .iter()
            .filter(|&&ratio| ratio >= self.target)
            .count();
        format!(
            "{what}: geometric mean {}x, lowest {}x; {n_met} of {} reach {}x.",
            figures(mean, 2),
            figures(lowest, 2),
            self.values.len(),
            self.target
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_averaged_geometrically_and_shortfalls_are_marked() {
        let mut ratios = Ratios::with_target(3.0);
        assert_eq!(
            [ratios.cell(1.0, 0.5), ratios.cell(64.0, 2.0)],
            ["**2.0x, short**", "32x"]
        );
        assert_eq!(
            ratios.summary("Fit"),
            "Fit: geometric mean 8.0x, lowest 2.0x; 1 of 2 reach 3x."
        );
        assert_eq!([ms(0.000_123_4), ms(12.3456)], ["0.123", "12346"]);
    }
}
