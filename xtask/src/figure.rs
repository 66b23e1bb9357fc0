//! Measured figures, written with their intervals.

use al_loop::{Interval, LabelSaving, TrialMean};

/// The level of every interval in a report, unless it says otherwise.
pub const CONFIDENCE: f64 = 0.95;

/// A measured figure with its interval.
#[derive(Clone, Copy)]
pub struct Figure {
    pub value: f64,
    pub interval: Option<Interval>,
}

impl Figure {
    pub fn at(estimate: TrialMean, confidence: f64) -> Self {
        Self {
            value: estimate.mean,
            interval: estimate.interval(confidence),
        }
    }

    /// A difference in accuracy, in signed percentage points.
    pub fn points(self) -> String {
        self.show(|value| format!("{:+.2}", 100.0 * value))
    }

    /// The figure to so many decimal places.
    pub fn places(self, places: usize) -> String {
        self.show(|value| format!("{value:.places$}"))
    }

    fn show(self, number: impl Fn(f64) -> String) -> String {
        let ends = self
            .interval
            .map(|ends| format!(" [{}, {}]", number(ends.low), number(ends.high)));
        number(self.value) + &ends.unwrap_or_default()
    }
}

impl From<TrialMean> for Figure {
    fn from(estimate: TrialMean) -> Self {
        Self::at(estimate, CONFIDENCE)
    }
}

impl From<LabelSaving> for Figure {
    fn from(saving: LabelSaving) -> Self {
        Self {
            value: saving.ratio(),
            interval: saving.ratio_interval,
        }
    }
}
