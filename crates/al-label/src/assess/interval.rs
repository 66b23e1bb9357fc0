//! Intervals for rates among the unlabelled objects.

use serde::Serialize;
use statrs::function::beta::beta_reg;

use crate::assess::Weight;

/// The probability left out on each side.
const TAIL: f64 = 0.025;

/// A value with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The best guess.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Interval {
    pub(crate) const ZERO: Self = Self {
        value: 0.0,
        low: 0.0,
        high: 0.0,
    };

    /// The difference of two independent estimates. Each side's distances add in quadrature, which
    /// keeps the skew of rare events (the "method of variance estimates recovery").
    pub(super) fn minus(self, other: Self) -> Self {
        let value = self.value - other.value;
        Self {
            value,
            low: value - (self.value - self.low).hypot(other.high - other.value),
            high: value + (self.high - self.value).hypot(other.value - other.low),
        }
    }

    /// The count of `n_known` objects and `scale` times this many more, with whole ends.
    pub(crate) fn count(self, n_known: usize, scale: f64) -> Self {
        let objects = |part: f64| n_known as f64 + scale * part;
        Self {
            value: objects(self.value),
            low: objects(self.low).floor(),
            high: objects(self.high.max(self.value)).ceil(),
        }
    }

    /// Goes from the rate at which objects turn up to their share of just `n_left` objects, which
    /// varies around that rate as the sample's share does.
    pub(super) fn among(self, n_left: usize, n_sampled: usize) -> Self {
        let stretch = (1.0 + n_sampled as f64 / n_left.max(1) as f64).sqrt();
        Self {
            value: self.value,
            low: (self.value - stretch * (self.value - self.low)).max(0.0),
            high: (self.value + stretch * (self.high - self.value)).min(1.0),
        }
    }
}

/// How often something holds among answered objects.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// Misses and hits in the audit sample.
    sampled: [f64; 2],
    /// How many of each are expected to stand for objects that have been answered since.
    withdrawn: [f64; 2],
}

impl Tally {
    pub fn add(&mut self, weight: Weight, is_hit: bool) {
        match weight {
            Weight::Sampled => self.sampled[usize::from(is_hit)] += 1.0,
            Weight::Withdrawn(odds) => self.withdrawn[usize::from(is_hit)] += odds,
        }
    }

    pub fn n_sampled(&self) -> f64 {
        self.sampled[0] + self.sampled[1]
    }

    /// The size of the sample that stands for unlabelled objects.
    pub fn n_effective(&self) -> f64 {
        self.n_sampled() - self.withdrawn[0] - self.withdrawn[1]
    }

    fn is_informative(&self) -> bool {
        self.n_effective() >= 0.5
    }

    /// The rate of hits among the unlabelled objects. `guess` stands in where there is no sample.
    pub fn rate(&self, guess: f64) -> Interval {
        let (n, n_effective) = (self.n_sampled(), self.n_effective());
        if !self.is_informative() {
            return Interval {
                value: guess,
                low: 0.0,
                high: 1.0,
            };
        }
        // A sample with fewer hits than were withdrawn is unlucky, and no proof that none is left.
        let hits = self.sampled[1]
            .max(self.withdrawn[1])
            .min(n - self.withdrawn[0]);
        let remaining = |hits: f64| ((hits - self.withdrawn[1]) / n_effective).clamp(0.0, 1.0);
        Interval {
            value: remaining(hits),
            low: remaining(n * mid_p_lower(hits, n)),
            high: remaining(n * (1.0 - mid_p_lower(n - hits, n))),
        }
    }

    /// As [`Tally::rate`], for hits scored by models that are up to `handicap` worse than the real
    /// one. The upper end allows for that, and for one miss that the real one would not make.
    pub fn understated_rate(&self, handicap: f64) -> Interval {
        let (mut forgiving, rate) = (*self, self.rate(0.5));
        let forgiven = self.sampled[0].min(1.0);
        forgiving.sampled = [self.sampled[0] - forgiven, self.sampled[1] + forgiven];
        Interval {
            high: (forgiving.rate(0.5).high.max(rate.high) + handicap).min(1.0),
            ..rate
        }
    }
}

impl FromIterator<(Weight, bool)> for Tally {
    fn from_iter<I: IntoIterator<Item = (Weight, bool)>>(objects: I) -> Self {
        let mut tally = Self::default();
        (objects.into_iter()).for_each(|(weight, is_hit)| tally.add(weight, is_hit));
        tally
    }
}

/// The lower end of the mid-p interval for a binomial rate. It is as narrow as Wilson's, and unlike
/// his keeps its level when one or two hits are all there is.
fn mid_p_lower(hits: f64, n: f64) -> f64 {
    let at_least = |k: f64, rate| match n - k + 1.0 {
        _ if k <= 0.0 => 1.0,
        rest if rest <= 0.0 => 0.0,
        rest => beta_reg(k, rest, rate),
    };
    // The count itself is half in the tail, except at the very end of the range. Taken whole there,
    // as by Clopper and Pearson, it protects the rare class that the sample missed.
    let own_share = 0.5 + 0.5 * (1.0 - (n - hits)).max(0.0);
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..30 {
        let rate = (low + high) / 2.0;
        let tail =
            own_share * at_least(hits, rate) + (1.0 - own_share) * at_least(hits + 1.0, rate);
        match tail < TAIL {
            true => low = rate,
            false => high = rate,
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, Discrete};

    use super::*;

    fn sample(hits: u64, n: u64) -> Tally {
        (0..n)
            .map(|index| (Weight::Sampled, index < hits))
            .collect()
    }

    #[test]
    fn no_hits_leave_the_rate_at_which_none_has_a_chance_of_one_in_forty() {
        let rate = sample(0, 200).rate(0.5);
        assert_eq!((rate.value, rate.low), (0.0, 0.0));
        assert!((rate.high - (1.0 - 0.025_f64.powf(1.0 / 200.0))).abs() < 1e-8);
    }

    #[test]
    fn exact_coverage_stays_above_92_percent_down_to_the_rarest_rates() {
        let intervals: Vec<_> = (0..=200).map(|hits| sample(hits, 200).rate(0.5)).collect();
        for rate in (0..400).map(|step| 0.5 * 0.975_f64.powi(step)) {
            let binomial = Binomial::new(rate, 200).unwrap();
            let covering = (0..)
                .zip(&intervals)
                .filter(|(_, it)| (it.low..=it.high).contains(&rate));
            let coverage: f64 = covering.map(|(hits, _)| binomial.pmf(hits)).sum();
            assert!(coverage > 0.92, "{coverage} at {rate}");
        }
    }

    #[test]
    fn an_understated_rate_forgives_at_its_upper_end_only() {
        let expected = Interval {
            high: sample(101, 200).rate(0.5).high + 0.05,
            ..sample(100, 200).rate(0.5)
        };
        assert_eq!(sample(100, 200).understated_rate(0.05), expected);
        assert_eq!(sample(200, 200).understated_rate(0.05).high, 1.0);
    }

    #[test]
    fn withdrawn_objects_are_taken_off_the_sample() {
        let mut tally = sample(30, 100);
        tally.add(Weight::Withdrawn(10.0), true);
        tally.add(Weight::Withdrawn(10.0), false);
        assert_eq!(tally.rate(0.5).value, 20.0 / 80.0);
    }
}
