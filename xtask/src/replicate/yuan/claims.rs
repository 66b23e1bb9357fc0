//! The claims of section 4.2, each as a test on a study.

use super::paper::SETS;
use super::study::Selector::{self, Border, Centre, Hybrid, Random};
use super::study::Study;
use crate::replicate::claim::{Claim, POSITIVE, Verdict};

/// That on the named set the first selector's average is above the second's.
type Comparison = (&'static str, Selector, Selector);

/// Every claim's verdict.
pub fn judge(study: &Study) -> anyhow::Result<Vec<Claim>> {
    let on_each_set = |better, worse| SETS.map(|set| (set.name, better, worse));
    let border_is_worst = |name| [Random, Centre, Hybrid].map(|other| (name, other, Border));
    let mut border_and_random = on_each_set(Random, Border);
    border_and_random[3] = ("wine", Border, Random);
    [
        (
            "Hybrid beats random on every set",
            "HS - RS above 0 on all 4",
            4,
            &on_each_set(Hybrid, Random)[..],
        ),
        (
            "Centre beats random on every set",
            "CS - RS above 0 on all 4",
            4,
            &on_each_set(Centre, Random),
        ),
        (
            "Hybrid beats centre in most cases",
            "HS - CS above 0 on 3 of 4",
            3,
            &on_each_set(Hybrid, Centre),
        ),
        (
            "Border beats random on wine only",
            "BS - RS above 0 on wine, below on the other 3",
            4,
            &border_and_random,
        ),
        (
            "Border is worst on iris",
            "BS below each of the other 3",
            3,
            &border_is_worst("iris"),
        ),
        (
            "Border is worst on soybean",
            "BS below each of the other 3",
            3,
            &border_is_worst("soybean"),
        ),
        (
            "Border is worst on breast-w",
            "BS below each of the other 3",
            3,
            &border_is_worst("breast-w"),
        ),
    ]
    .into_iter()
    .map(|(statement, test, needed, comparisons)| {
        let parts = comparisons
            .iter()
            .map(|&comparison| compare(study, comparison));
        let parts = parts.collect::<anyhow::Result<Vec<_>>>()?;
        // A set that was left out could have gone either way.
        let verdicts = parts.iter().map(|part| part.unwrap_or(Verdict::Undecided));
        Ok(Claim {
            statement,
            test,
            evidence: tally(comparisons, &parts),
            verdict: Verdict::at_least(needed, verdicts),
        })
    })
    .chain([size_of_the_hybrid_gain(study)])
    .collect()
}

/// The paper's gain is a single figure, so on each set it either lies in our interval or does not.
fn size_of_the_hybrid_gain(study: &Study) -> anyhow::Result<Claim> {
    let mut outside = Vec::new();
    for outcome in &study.outcomes {
        let published = outcome.set.published_averages();
        let gain = published[Hybrid as usize] - published[Random as usize];
        if outcome.difference(Hybrid, Random)?.within(gain..gain) == Verdict::DoesNotHold {
            outside.push(outcome.set.name);
        }
    }
    let verdict = match outside.is_empty() {
        false => Verdict::DoesNotHold,
        true if study.outcomes.len() < SETS.len() => Verdict::Undecided,
        true => Verdict::Holds,
    };
    Ok(Claim {
        statement: "Hybrid gains as much over random as in the paper",
        test: "the paper's HS - RS inside our interval on all 4",
        evidence: match outside.is_empty() {
            true => "outside on no set".into(),
            false => format!("outside on {}", outside.join(", ")),
        },
        verdict,
    })
}

/// `None` if the set was left out.
fn compare(study: &Study, (name, better, worse): Comparison) -> anyhow::Result<Option<Verdict>> {
    let outcome = study
        .outcomes
        .iter()
        .find(|outcome| outcome.set.name == name);
    outcome
        .map(|outcome| Ok(outcome.difference(better, worse)?.within(POSITIVE)))
        .transpose()
}

/// Which comparisons went which way, named by their set or, within one set, by their selector.
fn tally(comparisons: &[Comparison], parts: &[Option<Verdict>]) -> String {
    let is_one_set = comparisons
        .iter()
        .all(|comparison| comparison.0 == comparisons[0].0);
    let groups = [
        ("true", Some(Verdict::Holds)),
        ("unclear", Some(Verdict::Undecided)),
        ("reversed", Some(Verdict::DoesNotHold)),
        ("not run", None),
    ];
    let phrases = groups.into_iter().filter_map(|(word, verdict)| {
        let members = comparisons
            .iter()
            .zip(parts)
            .filter(|&(_, &part)| part == verdict);
        let names: Vec<_> = members
            .map(|(&(set, other, _), _)| if is_one_set { other.code() } else { set })
            .collect();
        let link = if is_one_set { "against" } else { "on" };
        (!names.is_empty()).then(|| format!("{word} {link} {}", names.join(", ")))
    });
    Vec::from_iter(phrases).join("; ")
}

#[cfg(test)]
mod tests {
    use al_loop::{Curve, Round, StopReason, Trial};

    use super::super::study::{Outcome, TRAININGS};
    use super::*;

    #[test]
    fn a_missing_set_leaves_open_only_the_claims_that_it_could_decide() {
        // On every set but soybean, hybrid is best, then random, centre and border.
        let curve = |(selector, accuracy): (Selector, f64)| Curve {
            arm: selector.code().into(),
            rounds: (0..13)
                .map(|labels| Round {
                    labels,
                    accuracy,
                    macro_f1: None,
                    support_vectors: None,
                })
                .collect(),
            initial_recalls: Default::default(),
            stop: StopReason::BudgetSpent,
            bought: Vec::new(),
            n_unconverged: 0,
        };
        let curves = [(Hybrid, 0.9), (Random, 0.8), (Centre, 0.7), (Border, 0.6)].map(curve);
        let trials = [0, 1].map(|index| Trial {
            index,
            held_out: Vec::new(),
            curves: curves.to_vec(),
        });
        let outcomes = [0, 2, 3].map(|set| Outcome {
            set: SETS[set],
            trials: trials.to_vec(),
        });
        let claims = judge(&Study {
            training: &TRAININGS[0],
            outcomes: outcomes.into(),
        })
        .unwrap();

        let verdicts: Vec<_> = claims.iter().map(|claim| claim.verdict).collect();
        let (yes, no, open) = (Verdict::Holds, Verdict::DoesNotHold, Verdict::Undecided);
        assert_eq!(verdicts, [open, no, yes, no, yes, open, yes, no]);
        assert_eq!(
            claims[3].evidence,
            "true on iris, breast-w; reversed on wine; not run on soybean"
        );
    }
}
