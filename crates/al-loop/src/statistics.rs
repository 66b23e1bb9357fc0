//! Means over trials, and how far they can be trusted.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// The mean of a quantity over independent trials. Collect one from an iterator of `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialMean {
    /// The sample mean.
    pub mean: f64,
    /// The sample standard deviation; 0 for a single trial.
    pub sd: f64,
    /// The number of trials.
    pub n_trials: usize,
}

/// A two-sided confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl TrialMean {
    /// Student's t interval for the mean, at a `confidence` such as 0.95.
    ///
    /// There is none for a single trial, or for a confidence that is not between 0 and 1.
    pub fn interval(&self, confidence: f64) -> Option<Interval> {
        let n_trials = self.n_trials as f64;
        let student = StudentsT::new(0.0, 1.0, n_trials - 1.0).ok()?;
        let quantile = student.inverse_cdf(1.0 - tail(confidence)?);
        let half_width = quantile * self.sd / n_trials.sqrt();
        Some(Interval {
            low: self.mean - half_width,
            high: self.mean + half_width,
        })
    }
}

impl FromIterator<f64> for TrialMean {
    fn from_iter<I: IntoIterator<Item = f64>>(trials: I) -> Self {
        let values: Vec<_> = trials.into_iter().collect();
        let sd = if values.len() > 1 {
            (&values).std_dev()
        } else {
            0.0
        };
        Self {
            n_trials: values.len(),
            sd,
            mean: values.mean(),
        }
    }
}

/// The probability left out on each side of an interval.
pub(crate) fn tail(confidence: f64) -> Option<f64> {
    (confidence > 0.0 && confidence < 1.0).then_some((1.0 - confidence) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_a_table_of_students_t() {
        let estimate: TrialMean = [1.0, 2.0, 3.0, 4.0, 5.0].into_iter().collect();
        let interval = estimate.interval(0.95).unwrap();
        // t(0.975, 4) is 2.7764 to the table's four places, and the variance is 2.5.
        let half_width = 2.7764 * (2.5_f64 / 5.0).sqrt();
        assert!((interval.low - (3.0 - half_width)).abs() < 1e-4);
        assert!((interval.high - (3.0 + half_width)).abs() < 1e-4);
    }

    #[test]
    fn one_trial_or_an_impossible_confidence_has_no_interval() {
        assert_eq!(TrialMean::from_iter([0.5]).interval(0.95), None);
        assert_eq!(TrialMean::from_iter([0.5, 0.6]).interval(95.0), None);
    }
}
