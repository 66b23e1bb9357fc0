//! The paper's claims, each as a test on a study.

use al_loop::{Curve, Interval, TrialMean};

use super::study::Strategy::{LeastConfidence, Random};
use super::study::{Setting, Study, support_vector_slope};
use crate::figure::Figure;
use crate::replicate::claim::{Claim, NEGATIVE, POSITIVE, Verdict};

const GOOD_START: Setting = Setting::single(200);
const FAIR_START: Setting = Setting::single(50);
const POOR_START: Setting = Setting::single(10);

/// The paper saw no gain below 81%, which is this far under its accuracy with 200 a class.
const HIGH_ENOUGH_GAP: f64 = 0.8329 - 0.81;

/// Every claim's verdict, in the paper's order.
pub fn judge(study: &Study) -> anyhow::Result<Vec<Claim>> {
    let gain = study.gain(GOOD_START, LeastConfidence, Curve::mean_accuracy)?;
    let slope = Figure::from(
        study
            .curves(GOOD_START, LeastConfidence)?
            .estimate(support_vector_slope),
    );
    let extra_slope = study.gain(GOOD_START, LeastConfidence, support_vector_slope)?;
    let ratio = |setting| study.saving(setting, LeastConfidence).map(Figure::from);
    let (good, fair, poor) = (ratio(GOOD_START)?, ratio(FAIR_START)?, ratio(POOR_START)?);
    Ok(vec![
        Claim {
            statement: "From 200 a class, least confidence beats random sampling",
            test: "gain above 0",
            evidence: gain.points(),
            verdict: gain.within(POSITIVE),
        },
        Claim {
            statement: "From 200 a class, random needs about 4 times the labels",
            test: "label ratio from 3 to 5",
            evidence: good.places(2),
            verdict: good.within(3.0..5.0),
        },
        Claim {
            statement: "Least confidence finds more support vectors",
            test: "its slope less random's above 0",
            evidence: extra_slope.places(3),
            verdict: extra_slope.within(POSITIVE),
        },
        Claim {
            statement: "It gains 0.88 support vectors a label",
            test: "slope from 0.80 to 0.95",
            evidence: slope.places(3),
            verdict: slope.within(0.80..0.95),
        },
        no_early_advantage(study)?,
        Claim {
            statement: "From 50 a class, random needs almost twice the labels",
            test: "label ratio from 1.5 to 2.5",
            evidence: fair.places(2),
            verdict: fair.within(1.5..2.5),
        },
        Claim {
            statement: "A better start saves more labels",
            test: "label ratio from 200 a class above that from 10, with intervals apart",
            evidence: format!("{} against {}", good.places(2), poor.places(2)),
            verdict: widest_difference(good, poor).within(POSITIVE),
        },
        random_sometimes_wins(study),
    ])
}

fn no_early_advantage(study: &Study) -> anyhow::Result<Claim> {
    let high_enough = study.initial_accuracy(GOOD_START)? - HIGH_ENOUGH_GAP;
    let random = study
        .curves(POOR_START, Random)?
        .by_round(|round| round.accuracy);
    let n_early = random
        .iter()
        .skip(1)
        .take_while(|accuracy| accuracy.mean < high_enough)
        .count()
        .max(1);
    let gain = study.gain(POOR_START, LeastConfidence, |curve| {
        TrialMean::from_iter(curve.rounds[1..=n_early].iter().map(|round| round.accuracy)).mean
    })?;
    Ok(Claim {
        statement: "From 10 a class, it has no advantage until accuracy is high",
        test: "gain below 0.5 until random is within 2.3 points of the accuracy with 200 a class \
               (paper: 81% and 83.3%)",
        evidence: format!("{} over the first {n_early} labels", gain.points()),
        verdict: gain.within(f64::NEG_INFINITY..0.005),
    })
}

fn random_sometimes_wins(study: &Study) -> Claim {
    let cases = study.two_class.iter().filter(|case| case.is_unbalanced());
    let losses: Vec<_> = cases.map(|case| case.gain().within(NEGATIVE)).collect();
    let count = |verdict| losses.iter().filter(|&&loss| loss == verdict).count();
    Claim {
        statement: "With two classes and an unbalanced start, random can win",
        test: "gain below 0 in at least one case",
        evidence: format!(
            "of {} cases, random wins {} and loses {}",
            losses.len(),
            count(Verdict::Holds),
            count(Verdict::DoesNotHold)
        ),
        verdict: Verdict::at_least(1, losses.iter().copied()),
    }
}

/// `a - b`, over every value that their two intervals allow.
fn widest_difference(a: Figure, b: Figure) -> Figure {
    let ends = a.interval.zip(b.interval);
    let interval = ends.map(|(a, b)| Interval {
        low: a.low - b.high,
        high: a.high - b.low,
    });
    Figure {
        value: a.value - b.value,
        interval,
    }
}
