//! Whether more labels are worth giving.

use serde::Serialize;

use super::interval::Interval;

/// With fewer audit answers than this, an accuracy is too rough to steer by.
const FEWEST_AUDITED: usize = 50;
/// Doubling the labels for less than three points is seldom worth it. The forecast of that gain
/// must be below this, which leaves room for its error.
const SMALL_FORECAST: f64 = 0.022;
/// The next doubling gains about this share of the predictions that the last one changed.
const GAIN_PER_CHURN: f64 = 0.25;
/// Labelling also takes errors out of the pool: about this share of them, for each part of the pool
/// that it takes. Both shares were fitted on thirteen tables; see `docs/estimates.md`.
const GAIN_PER_REMOVAL: f64 = 0.5;
/// A model that is right less often than this is not finished with, even if it has stopped learning.
const POOR_ACCURACY: f64 = 0.75;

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
    /// As many labels again are likely to raise accuracy.
    Improving,
    /// They may not, or accuracy fell or is poor.
    Unclear,
    /// Accuracy is good, and they would add less than three points.
    Levelled,
    /// Every object has an answer.
    Finished,
}

/// What the advice rests on.
#[derive(Clone, Copy)]
pub(super) struct Signs {
    pub n_labelled: usize,
    pub n_unanswered: usize,
    pub n_audited: usize,
    pub n_predicted_classes: usize,
    pub accuracy: Option<Interval>,
    /// What the second half of the labels did to accuracy, by the audit.
    pub gain: Option<Interval>,
    /// The share of the unanswered objects whose class it changed.
    pub churn: Option<f64>,
}

impl Signs {
    pub fn advice(&self) -> Advice {
        let (verdict, headline, reason) = self.judge();
        Advice {
            verdict,
            headline,
            reason,
        }
    }

    fn judge(&self) -> (Verdict, &'static str, String) {
        let too_early = |reason| (Verdict::TooEarly, "Too early to say", reason);
        if self.n_unanswered == 0 {
            let reason = "Every object has an answer.".into();
            return (Verdict::Finished, "Finished", reason);
        }
        if self.n_audited < FEWEST_AUDITED {
            return too_early(format!(
                "Advice needs {FEWEST_AUDITED} audit answers, and there are {}.",
                self.n_audited
            ));
        }
        let (Some(accuracy), Some(gain), Some(churn)) = (self.accuracy, self.gain, self.churn)
        else {
            return too_early("Too few audit answers stand for the objects that are left.".into());
        };
        // Such a model never changes its mind, which would pass for having settled.
        if self.n_predicted_classes < 2 {
            return too_early("The model still gives every object the same class.".into());
        }
        let (verdict, headline, outlook) = self.weigh(accuracy.value, gain, churn);
        let reason = format!(
            "The second half of the labels changed {:.0}% of the predictions, and accuracy by {:+} \
             point{} (95% interval {:+} to {:+}). {outlook}",
            100.0 * churn,
            points(gain.value),
            if points(gain.value).abs() == 1.0 {
                ""
            } else {
                "s"
            },
            points(gain.low),
            points(gain.high)
        );
        (verdict, headline, reason)
    }

    /// An audit is too small to see a gain of three points, so it can only veto stopping. The
    /// forecast rests on the churn, which needs no answers.
    fn weigh(
        &self,
        accuracy: f64,
        gain: Interval,
        churn: f64,
    ) -> (Verdict, &'static str, &'static str) {
        let removed = (self.n_labelled as f64 / self.n_unanswered as f64).min(1.0);
        let forecast = GAIN_PER_CHURN * churn + GAIN_PER_REMOVAL * removed * (1.0 - accuracy);
        if gain.high < 0.0 {
            let outlook =
                "Review the latest labels for mistakes, or for a class whose meaning has changed.";
            (Verdict::Unclear, "Accuracy fell", outlook)
        } else if forecast >= SMALL_FORECAST || gain.low > 0.0 {
            let outlook = "The model has not settled, so as many again may add several points.";
            (Verdict::Improving, "Keep going", outlook)
        } else if accuracy < POOR_ACCURACY {
            let outlook = "More labels alone will add little. Review the labels, merge classes that look alike, or add features.";
            (Verdict::Unclear, "Accuracy is poor", outlook)
        } else if points(gain.value) < 0.0 {
            let outlook = "The dip may be chance, which a few more batches will show.";
            (Verdict::Unclear, "No clear gain lately", outlook)
        } else {
            let outlook = "As many again would add little, though rare classes may still gain.";
            (Verdict::Levelled, "You can stop", outlook)
        }
    }
}

/// A share in whole percentage points. Adding zero takes the sign off a negative zero.
fn points(share: f64) -> f64 {
    (100.0 * share).round() + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(value: f64) -> Option<Interval> {
        let (low, high) = (value - 0.05, value + 0.05);
        Some(Interval { value, low, high })
    }

    fn advice(change: impl Fn(&mut Signs)) -> (Verdict, &'static str) {
        let mut signs = Signs {
            n_labelled: 500,
            n_unanswered: 50_000,
            n_audited: 100,
            n_predicted_classes: 5,
            accuracy: around(0.9),
            gain: around(0.01),
            churn: Some(0.03),
        };
        change(&mut signs);
        let advice = signs.advice();
        (advice.verdict, advice.headline)
    }

    #[test]
    fn a_good_model_that_has_settled_can_stop() {
        assert_eq!(advice(|_| ()), (Verdict::Levelled, "You can stop"));
    }

    #[test]
    fn a_model_that_still_changes_its_mind_goes_on_whatever_the_audit_saw() {
        assert_eq!(advice(|it| it.churn = Some(0.15)).0, Verdict::Improving);
    }

    #[test]
    fn a_gain_that_the_audit_proves_means_going_on() {
        assert_eq!(advice(|it| it.gain = around(0.06)).0, Verdict::Improving);
    }

    #[test]
    fn labels_that_would_take_the_errors_out_of_a_small_pool_are_worth_giving() {
        assert_eq!(advice(|it| it.n_unanswered = 1000).0, Verdict::Improving);
    }

    #[test]
    fn accuracy_that_fell_or_is_poor_never_means_stop() {
        let unclear = |headline| (Verdict::Unclear, headline);
        assert_eq!(
            advice(|it| it.gain = around(-0.2)),
            unclear("Accuracy fell")
        );
        assert_eq!(
            advice(|it| it.gain = around(-0.01)),
            unclear("No clear gain lately")
        );
        assert_eq!(
            advice(|it| it.accuracy = around(0.0)),
            unclear("Accuracy is poor")
        );
        assert_eq!(
            advice(|it| it.accuracy = around(0.7)),
            unclear("Accuracy is poor")
        );
    }

    #[test]
    fn a_small_audit_or_a_model_of_one_class_gives_no_advice() {
        assert_eq!(advice(|it| it.n_audited = 49).0, Verdict::TooEarly);
        assert_eq!(advice(|it| it.n_predicted_classes = 1).0, Verdict::TooEarly);
    }
}
