//! Verdicts on the papers' claims, computed from intervals.

use std::fmt;
use std::ops::Range;

use al_loop::{Estimate, Interval, LabelSaving};

/// The level of every interval in the report, unless it says otherwise.
pub const CONFIDENCE: f64 = 0.95;

pub const POSITIVE: Range<f64> = 0.0..f64::INFINITY;
pub const NEGATIVE: Range<f64> = f64::NEG_INFINITY..0.0;

/// A paper's statement, as tested on one data set or with one trainer.
pub struct Claim {
    /// What the paper says.
    pub statement: &'static str,
    /// What would have to be measured for it to hold.
    pub test: &'static str,
    /// What was measured.
    pub evidence: String,
    pub verdict: Verdict,
}

/// Ordered from false to true, so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    DoesNotHold,
    Undecided,
    Holds,
}

/// A measured figure with its interval.
#[derive(Clone, Copy)]
pub struct Figure {
    pub value: f64,
    pub interval: Option<Interval>,
}

impl Figure {
    pub fn at(estimate: Estimate, confidence: f64) -> Self {
        Self {
            value: estimate.mean,
            interval: estimate.interval(confidence),
        }
    }

    /// Whether the true value lies in `claimed`: it does if the whole interval does, and does not
    /// if none of the interval does.
    pub fn within(self, claimed: Range<f64>) -> Verdict {
        match self.interval {
            Some(Interval { low, high }) if claimed.start < low && high < claimed.end => {
                Verdict::Holds
            }
            Some(Interval { low, high }) if high < claimed.start || claimed.end < low => {
                Verdict::DoesNotHold
            }
            _ => Verdict::Undecided,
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

impl From<Estimate> for Figure {
    fn from(estimate: Estimate) -> Self {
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

impl Verdict {
    /// Whether at least `count` of `parts` hold, where `count` is from 1 to their number.
    pub fn at_least(count: usize, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::from_iter(parts);
        parts.sort_unstable();
        parts[parts.len() - count]
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::DoesNotHold => "does not hold",
            Self::Undecided => "undecided",
            Self::Holds => "holds",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{DoesNotHold, Holds, Undecided};
    use super::*;

    #[test]
    fn a_verdict_follows_the_interval_and_not_the_mean() {
        let verdict = |low, high| {
            Figure {
                value: 0.9,
                interval: Some(Interval { low, high }),
            }
            .within(0.8..0.95)
        };
        assert_eq!(verdict(0.81, 0.94), Holds);
        assert_eq!(
            [verdict(0.79, 0.94), verdict(0.81, 0.96), verdict(0.8, 0.9)],
            [Undecided; 3]
        );
        assert_eq!([verdict(0.5, 0.79), verdict(0.96, 1.0)], [DoesNotHold; 2]);
        assert_eq!(
            Figure {
                value: 1.0,
                interval: None
            }
            .within(POSITIVE),
            Undecided
        );
    }

    #[test]
    fn undecided_parts_matter_only_if_they_could_tip_the_count() {
        let parts = [Holds, DoesNotHold, Undecided, Holds];
        assert_eq!(
            [2, 3, 4].map(|count| Verdict::at_least(count, parts)),
            [Holds, Undecided, DoesNotHold]
        );
    }
}
