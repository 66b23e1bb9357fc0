//! Verdicts on the papers' claims, computed from intervals.

use std::fmt;
use std::ops::Range;

use al_loop::Interval;

use crate::figure::Figure;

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

impl Figure {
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
