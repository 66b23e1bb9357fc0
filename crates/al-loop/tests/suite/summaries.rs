//! Summaries of curves, against hand calculation.

use al_loop::*;

/// A trial with rounds at 10, 20, 30, ... labels.
fn trial(index: usize, active: &[f64], random: &[f64]) -> Trial {
    let curve = |arm: &str, accuracies: &[f64]| Curve {
        arm: arm.into(),
        rounds: (1..)
            .zip(accuracies)
            .map(|(round, &accuracy)| Round {
                labels: 10 * round,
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
    Trial {
        index,
        held_out: Vec::new(),
        curves: vec![curve("active", active), curve("random", random)],
    }
}

fn arms(trials: &[Trial]) -> [Curves<'_>; 2] {
    ["active", "random"].map(|arm| Curves::of(trials, arm).unwrap())
}

#[test]
fn pairing_removes_the_luck_of_the_split() {
    let trials = [
        trial(0, &[0.25, 0.5], &[0.25, 0.25]),
        trial(1, &[0.75, 1.0], &[0.75, 0.75]),
    ];
    let [active, random] = arms(&trials);
    let difference = active.difference(&random, Curve::mean_accuracy).unwrap();
    assert_eq!(
        difference,
        TrialMean {
            mean: 0.125,
            sd: 0.0,
            n_trials: 2
        }
    );
    let last = active.by_round(|round| round.accuracy)[1];
    assert_eq!((last.mean, last.sd), (0.75, 0.125_f64.sqrt()));
    assert_eq!(active.estimate(Curve::final_accuracy), last);
}

#[test]
fn a_saving_compares_the_labels_needed_for_the_lower_final_accuracy() {
    let trials = [0, 1].map(|index| {
        trial(
            index,
            &[0.5, 0.8, 0.9, 0.9, 0.9],
            &[0.5, 0.6, 0.7, 0.7, 0.8],
        )
    });
    let [active, random] = arms(&trials);
    let total = active.saving(&random, 0, 0.95).unwrap();
    assert_eq!(
        (total.target_accuracy, total.labels, total.baseline_labels),
        (0.8, 20, 50)
    );
    let added = active.saving(&random, 10, 0.95).unwrap();
    assert_eq!(
        (added.ratio(), added.ratio_interval),
        (
            4.0,
            Some(Interval {
                low: 4.0,
                high: 4.0
            })
        )
    );
    assert_eq!(random.saving(&active, 10, 0.95).unwrap().ratio(), 0.25);
}

#[test]
fn the_interval_of_a_saving_spans_trials_that_disagree() {
    let trials = [
        trial(0, &[0.0, 1.0, 1.0], &[0.0, 0.0, 1.0]),
        trial(1, &[0.0, 0.0, 1.0], &[0.0, 1.0, 1.0]),
    ];
    let [active, random] = arms(&trials);
    // A quarter of the resamples hold only the first trial, and a quarter only the second.
    assert_eq!(
        active.saving(&random, 10, 0.95).unwrap().ratio_interval,
        Some(Interval {
            low: 0.5,
            high: 2.0
        })
    );
}

#[test]
fn curves_that_do_not_match_are_refused() {
    let trials = [trial(0, &[0.5], &[0.5]), trial(1, &[0.5, 0.6], &[0.5])];
    assert!(Curves::of(&trials, "active").is_err());
    assert!(Curves::of(&trials, "absent").is_err());
    assert!(Curves::of(&[], "active").is_err());
    let [first, second] =
        [&trials[..1], &trials[1..]].map(|trials| Curves::of(trials, "random").unwrap());
    assert!(first.difference(&second, Curve::mean_accuracy).is_err());
}
