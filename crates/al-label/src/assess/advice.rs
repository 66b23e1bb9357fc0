//! Whether more labels are worth giving.

use serde::Serialize;

use super::interval::Tally;

/// With fewer audit answers than this, an accuracy is too rough to steer by.
const FEWEST_AUDITED: usize = 50;
/// Doubling the labels for less accuracy than this is seldom worth it.
const WORTHWHILE_GAIN: f64 = 0.03;

/// Whether to go on labelling, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// The advice, for a program.
    pub verdict: Verdict,
    /// The advice in a few words.
    pub headline: &'static str,
    /// The figures behind it, as a sentence.
    pub reason: String,
}

/// What the learning curve says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// There are too few audit answers or classes to say.
    TooEarly,
    /// The last doubling of the labels raised accuracy.
    Improving,
    /// The audit cannot tell whether it did.
    Unclear,
    /// It gained less than three points.
    Levelled,
    /// Every object has an answer.
    Finished,
}

/// What the advice rests on.
pub(super) struct Signs {
    pub n_unanswered: usize,
    pub n_audited: usize,
    pub n_predicted_classes: usize,
    /// The objects that the second half of the labels put right, and those that it put wrong.
    pub changes: Option<(Tally, Tally)>,
}

impl Signs {
    pub fn advice(&self) -> Advice {
        let (verdict, reason) = self.judge();
        let headline = match verdict {
            Verdict::TooEarly => "Too early to say",
            Verdict::Improving => "Keep going",
            Verdict::Unclear => "No clear gain lately",
            Verdict::Levelled => "You can stop",
            Verdict::Finished => "Finished",
        };
        Advice {
            verdict,
            headline,
            reason,
        }
    }

    fn judge(&self) -> (Verdict, String) {
        if self.n_unanswered == 0 {
            return (Verdict::Finished, "Every object has an answer.".into());
        }
        let Some((gained, lost)) = self.changes.filter(|_| self.n_audited >= FEWEST_AUDITED) else {
            let reason = format!(
                "Advice needs {FEWEST_AUDITED} audit answers, and there are {}.",
                self.n_audited
            );
            return (Verdict::TooEarly, reason);
        };
        // Such a model never changes its mind, which would pass for having settled.
        if self.n_predicted_classes < 2 {
            return (
                Verdict::TooEarly,
                "The model still gives every object the same class.".into(),
            );
        }
        let gain = gained.rate(0.0).minus(lost.rate(0.0));
        let points = |share: f64| (100.0 * share).round() + 0.0;
        let figures = format!(
            "The second half of the labels changed accuracy by {:+} point{} (95% interval {:+} to {:+}).",
            points(gain.value),
            if points(gain.value).abs() == 1.0 {
                ""
            } else {
                "s"
            },
            points(gain.low),
            points(gain.high)
        );
        // Half way to an end of the interval is about one standard error.
        if (gain.value + gain.high) / 2.0 < WORTHWHILE_GAIN {
            (
                Verdict::Levelled,
                figures + " As many again would add little, though rare classes may still gain.",
            )
        } else if (gain.value + gain.low) / 2.0 > 0.0 {
            (Verdict::Improving, figures)
        } else {
            (
                Verdict::Unclear,
                figures
                    + " Stop if the intervals are good enough for you; more labels will narrow them.",
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assess::Weight;

    fn verdict(
        n_audited: usize,
        n_gained: usize,
        n_lost: usize,
        n_predicted_classes: usize,
    ) -> Verdict {
        let tally = |hits| {
            (0..n_audited)
                .map(|index| (Weight::Sampled, index < hits))
                .collect()
        };
        let signs = Signs {
            n_unanswered: 1000,
            n_audited,
            n_predicted_classes,
            changes: Some((tally(n_gained), tally(n_lost))),
        };
        signs.advice().verdict
    }

    #[test]
    fn only_a_gain_that_is_known_to_be_small_means_stop() {
        assert_eq!(verdict(200, 3, 2, 5), Verdict::Levelled);
        assert_eq!(verdict(200, 22, 8, 5), Verdict::Improving);
        assert_eq!(verdict(60, 6, 6, 5), Verdict::Unclear);
        assert_eq!(verdict(20, 0, 0, 5), Verdict::TooEarly);
    }

    #[test]
    fn a_model_that_predicts_one_class_has_not_settled() {
        assert_eq!(verdict(200, 0, 0, 1), Verdict::TooEarly);
    }
}
