//! How many of the unanswered objects are of each class.
//!
//! An audit is too small to correct each class alone. So the estimate starts from the model's
//! summed probabilities, and the held-out answers move it only as far as their evidence goes. The
//! constants were chosen on simulated projects on thirteen tables; see `docs/estimates.md`.

use al_loop::{ClassId, Probabilities};
use ndarray::{Array1, ArrayView1};

use super::columns::Columns;
use super::evidence::{Observation, Weight};
use super::folds::CrossFit;
use super::interval::Interval;

/// The audit of a nearly perfect model can hold this many errors, by bad luck and because held-out
/// models lack some labels.
const CHANCE_ERRORS: f64 = 5.0;
/// A held-out residual counts for this much, since the model has learnt from that label since.
const RESIDUAL_SHARE: f64 = 0.5;
/// Labels may be unlike the pool, so each audit answer vouches for this many at most.
const LABELS_PER_AUDITED: f64 = 5.0;
/// The variance that each doubtful object adds to a count, over the objects that a label stands for.
const LUCK: f64 = 0.375;
/// A count's variance allows for errors this many times the usual, since some classes are worse.
const CAUTION: f64 = 1.75;
/// The standard normal quantile of a 95% interval.
pub(super) const Z: f64 = 1.96;

/// A model's opinion of a set of objects, summed for each of the [`Columns`].
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sums {
    pub n_objects: usize,
    /// How many a person would give the class, if the most probable were always right.
    pub predicted: Array1<f64>,
    /// The sum of `p`.
    pub probability: Array1<f64>,
    /// The sum of `p (1 - p)`: about how many objects could go either way.
    pub doubt: Array1<f64>,
}

impl Sums {
    /// The sums for `n_objects`, before any probability is added.
    pub fn new(n_objects: usize, columns: &Columns) -> Self {
        Self {
            n_objects,
            predicted: Array1::zeros(columns.len()),
            probability: Array1::zeros(columns.len()),
            doubt: Array1::zeros(columns.len()),
        }
    }

    pub fn add(&mut self, probabilities: Probabilities, columns: &Columns) {
        let mut n_best = vec![0.0; columns.n_classes()];
        (probabilities.best()).for_each(|best| n_best[best.class.0] += 1.0);
        for (class, n) in (0..).map(ClassId).zip(n_best).filter(|it| it.1 > 0.0) {
            self.predicted
                .scaled_add(n, &columns.answers([(class, 1.0)]));
        }
        for row in probabilities.values().rows() {
            let values = row.iter().map(|&p| f64::from(p));
            let chances = columns.answers(probabilities.classes().iter().copied().zip(values));
            self.probability += &chances;
            (self.doubt).zip_mut_with(&chances, |doubt, &p| *doubt += doubt_of(p));
        }
    }
}

/// The variance of an event that has the probability `p`, which rounding may have taken past 1.
pub(super) fn doubt_of(p: f64) -> f64 {
    (p * (1.0 - p)).max(0.0)
}

/// What the unanswered objects are.
pub(super) struct Estimate {
    /// For each column, how many of them would get that label.
    pub counts: Vec<Interval>,
    /// How far probabilities are to be believed, from 0 to 1.
    pub trust: f64,
    /// The most wrong predictions that a person may have left behind for each right one picked out.
    pub rejects_per_pick: f64,
}

/// For each column, how far a count can be off because people have `picked` objects out.
///
/// Someone who accepts a class's right predictions leaves the wrong ones, to which the model still
/// gives that class. So some of its `guessed` objects may belong to the others, by their `doubt`.
pub(super) fn picking_risk(
    picked: &Array1<f64>,
    rejects_per_pick: f64,
    [guessed, doubt]: [&Array1<f64>; 2],
    columns: &Columns,
) -> Array1<f64> {
    let lost = Array1::from_shape_fn(columns.len(), |at| {
        guessed[at].min(rejects_per_pick * picked[at])
    });
    let total = columns.total(doubt);
    let spread = Array1::from_shape_fn(columns.n_classes(), |at| {
        lost[at] / (total - doubt[at]).max(1e-9)
    });
    let per_doubt = spread.sum();
    Array1::from_shape_fn(columns.len(), |at| {
        let gained = doubt[at] * (per_doubt - spread.get(at).unwrap_or(&0.0));
        lost[at].max(gained.min(columns.total(&lost)))
    })
}

/// For each column, how many of the `observations` a person picked out.
pub(super) fn picked<'a>(
    observations: impl IntoIterator<Item = &'a Observation>,
    columns: &Columns,
) -> Array1<f64> {
    let chosen = observations.into_iter().filter(|seen| seen.is_chosen);
    columns.by_class(chosen.filter_map(|seen| Some((seen.class?, 1.0))))
}

/// What the objects of `sums` are.
///
/// `skipped` is the share of them that would get no label. The classes' values add up to the rest.
pub(super) fn estimate(
    sums: &Sums,
    observations: &[Observation],
    fit: &CrossFit,
    columns: &Columns,
    skipped: Interval,
) -> Estimate {
    let n_objects = sums.n_objects as f64;
    let held_out = HeldOut {
        observations,
        fit,
        columns,
    };
    let (trust, told) = (held_out.trust(), 1.0 - skipped.value);
    let gap = &sums.probability - &sums.predicted;
    let summed = &sums.predicted + trust * &gap;
    let adjusted = &summed + trust * held_out.bias(columns.total(&sums.doubt));
    let start = rescaled(adjusted, told * n_objects, columns);

    let audit = held_out.audit(trust, told, n_objects);
    let shifts = told * summed + &audit.correction - &start;
    let n_labels = observations.iter().filter_map(|seen| seen.class).count() as f64;
    let per_label = 1.0 + n_objects / n_labels.min(LABELS_PER_AUDITED * audit.n_sampled).max(1.0);
    let (mut values, mut variances) = (start.clone(), Array1::zeros(start.len()));
    for class in 0..start.len() {
        let (shift, noise) = (shifts[class], audit.noise[class]);
        // What the audit's noise cannot explain is the model's fault, however sure the model is.
        let proven = (shift * shift - Z * Z * noise).max(0.0);
        let usual = usual_variance(trust * sums.doubt[class], trust * gap[class], per_label);
        let pull = (usual + proven) / (usual + proven + noise).max(f64::MIN_POSITIVE);
        values[class] += pull * shift;

        let doubt = sums.doubt[class].max(audit.doubt[class]);
        // A gap to the audit that is too small to prove a fault, and move the count, still widens it.
        let suspected = (shift * shift - noise).max(0.0);
        let feared = CAUTION.powi(2) * usual_variance(doubt, gap[class], per_label) + suspected;
        let skips = start[class] * (skipped.high - skipped.value) / Z;
        variances[class] = (1.0 - pull).powi(2) * (feared + skips * skips) + pull.powi(2) * noise;
    }
    let values = rescaled(values, told * n_objects, columns);
    let (picked, rejects_per_pick) = (picked(observations, columns), held_out.rejects_per_pick());
    let risks = picking_risk(&picked, rejects_per_pick, [&values, &sums.doubt], columns);
    let interval = |at: usize| {
        let reach = half_width(variances[at], CAUTION.powi(2) * LUCK * per_label);
        let (value, reach) = (values[at], reach.hypot(risks[at]));
        Interval {
            value,
            low: (value - reach).max(0.0),
            high: (value + reach).min(n_objects),
        }
    };
    Estimate {
        counts: (0..values.len()).map(interval).collect(),
        rejects_per_pick,
        trust,
    }
}

/// The usual squared error of a count from the model alone. Its terms stand for the luck of which
/// objects were labelled, for probabilities that are too soft or too hard, and for a lasting bias.
fn usual_variance(doubt: f64, gap: f64, objects_per_label: f64) -> f64 {
    LUCK * objects_per_label * doubt + (0.5 * gap).powi(2) + (0.1 * doubt).powi(2)
}

/// The `h` for which `h² = Z² (variance + per_error h)`. As in Wilson's interval, being wrong by
/// `h` objects brings a variance of its own, which protects a class that seems certain.
pub(super) fn half_width(variance: f64, per_error: f64) -> f64 {
    let half = Z * Z * per_error / 2.0;
    half + (half * half + Z * Z * variance).sqrt()
}

/// `counts` without their negative parts, and in the same proportions but adding up to `total`.
fn rescaled(counts: Array1<f64>, total: f64, columns: &Columns) -> Array1<f64> {
    let counts = columns.totalled(counts.mapv(|count| count.max(0.0)));
    match columns.total(&counts) {
        0.0 => counts,
        sum => counts * (total / sum),
    }
}

/// Answers, beside what models that never saw them said.
struct HeldOut<'a> {
    observations: &'a [Observation],
    fit: &'a CrossFit,
    columns: &'a Columns,
}

/// What the audit alone says of the error of each class's count.
struct Audited {
    n_sampled: f64,
    /// What to add to the summed probabilities, without bias.
    correction: Array1<f64>,
    /// Its variance.
    noise: Array1<f64>,
    /// As [`Sums::doubt`], but from the errors that were seen.
    doubt: Array1<f64>,
}

impl HeldOut<'_> {
    /// Each observation that a model scored, with its most probable class and all probabilities.
    fn scored(&self) -> impl Iterator<Item = (&Observation, usize, ArrayView1<'_, f32>)> {
        let scores = (self.fit.last().predictions.iter()).zip(self.fit.probabilities.rows());
        (self.observations.iter().zip(scores))
            .filter_map(|(seen, (best, row))| Some((seen, best.as_ref()?.0, row)))
    }

    fn answers(&self, row: ArrayView1<f32>) -> Array1<f64> {
        (self.columns).answers((0..).map(ClassId).zip(row.iter().map(|&p| f64::from(p))))
    }

    /// How far to go from counting predictions (0) to summing probabilities (1): the share of the
    /// errors that the probabilities foretell which the audit has found.
    ///
    /// Probabilities are fitted to the hardest objects. On an easy pool they are far too soft, and
    /// their sums would move thousands of objects that the model has right.
    fn trust(&self) -> f64 {
        let (mut found, mut foretold) = (-CHANCE_ERRORS, 0.0);
        for (seen, best, row) in self.scored() {
            if let Some(class) = seen.class.filter(|&it| !self.columns.is_unsure(it)) {
                found += seen.weight.signed() * f64::from(class.0 != best);
                foretold += seen.weight.signed() * f64::from(1.0 - row[best]);
            }
        }
        (found / foretold.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    }

    /// The odds of a wrong prediction in the audit, with one more error than was seen, and as much
    /// caution as a count has.
    fn rejects_per_pick(&self) -> f64 {
        let (mut n_wrong, mut n_right) = (1.0, 1.0);
        for (seen, best, _) in self.scored().filter(|it| it.0.weight == Weight::Sampled) {
            if let Some(class) = seen.class.filter(|&it| !self.columns.is_unsure(it)) {
                n_wrong += f64::from(class.0 != best);
                n_right += f64::from(class.0 == best);
            }
        }
        CAUTION * n_wrong / n_right
    }

    /// How many more objects each class has than its probabilities say, in a set with this
    /// `total_doubt`. All labels that were asked for take part: they were chosen for their doubt, so
    /// each stands for as much of the set's doubt as it has of the labels'. Those that a person
    /// picked out may have been picked for their class.
    fn bias(&self, total_doubt: f64) -> Array1<f64> {
        let mut residuals = Array1::zeros(self.columns.len());
        // The doubt of one coin toss keeps a few sure labels from standing for the whole set.
        let mut doubt = 0.5;
        for (seen, _, row) in self.scored() {
            if let Some(class) = seen.class.filter(|_| !seen.is_chosen) {
                let chances = self.answers(row);
                doubt += self.columns.total(&chances.mapv(doubt_of));
                residuals += &(self.columns.by_class([(class, 1.0)]) - chances);
            }
        }
        residuals * (RESIDUAL_SHARE * total_doubt / doubt)
    }

    /// Compares the audit's answers with probabilities that are given this `trust`, where a person
    /// can tell the share `told` of `n_objects`.
    fn audit(&self, trust: f64, told: f64, n_objects: f64) -> Audited {
        let zeros = || Array1::<f64>::zeros(self.columns.len());
        let (mut sum, mut squares, mut n_sampled, mut n_effective) = (zeros(), zeros(), 0.0, 0.0);
        for (seen, best, row) in self.scored() {
            let hard = self.columns.answers([(ClassId(best), 1.0)]);
            let mut residual = -told * (trust * self.answers(row) + (1.0 - trust) * hard);
            if let Some(class) = seen.class {
                residual += &self.columns.by_class([(class, 1.0)]);
            }
            sum.scaled_add(seen.weight.signed(), &residual);
            n_effective += seen.weight.signed();
            if seen.weight == Weight::Sampled {
                squares += &residual.pow2();
                n_sampled += 1.0;
            }
        }
        let per_sampled = n_objects / f64::max(n_effective, 1.0);
        Audited {
            n_sampled,
            correction: sum * per_sampled,
            // One more error than was seen keeps a class without any from seeming certain.
            noise: (&squares + 1.0) * per_sampled * (per_sampled + 1.0),
            doubt: squares * (n_objects / f64::max(n_sampled, 1.0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Two classes' probabilities, from those of the first.
    fn both(first: &[f32]) -> Array2<f32> {
        Array2::from(Vec::from_iter(first.iter().map(|&p| [p, 1.0 - p])))
    }

    fn sums_of(first: &[f32]) -> Sums {
        let mut sums = Sums::new(first.len(), &Columns::flat(2));
        let (classes, values) = ([ClassId(0), ClassId(1)], both(first));
        sums.add(
            Probabilities::new(&classes, values.view()).unwrap(),
            &Columns::flat(2),
        );
        sums
    }

    /// The counts of 10,000 objects that are all given `p` for the first class, after an audit in
    /// which each class, and then a skip, was the answer so many times.
    fn counts(p: f32, answers: [usize; 3]) -> Vec<Interval> {
        let given = [Some(0), Some(1), None].into_iter().zip(answers);
        let audit = Observation::sample(given.flat_map(|(class, n)| vec![class; n]));
        let fit = CrossFit::of(both(&vec![p; audit.len()]));
        let value = answers[2] as f64 / audit.len() as f64;
        let (low, high) = (value, value);
        estimate(
            &sums_of(&[p; 10_000]),
            &audit,
            &fit,
            &Columns::flat(2),
            Interval { value, low, high },
        )
        .counts
    }

    #[test]
    fn sums_are_those_of_a_hand_calculation() {
        let expected = Sums {
            n_objects: 3,
            predicted: array![2.0, 1.0],
            probability: array![2.0, 1.0],
            doubt: array![0.375, 0.375],
        };
        assert_eq!(sums_of(&[1.0, 0.75, 0.25]), expected);
    }

    #[test]
    fn an_audit_that_agrees_with_the_probabilities_leaves_their_sum() {
        // Trust is 245 / 250, which adds 50, of which the audit takes most back.
        let count = counts(0.75, [750, 250, 0])[0];
        assert!((7500.0..7520.0).contains(&count.value), "{count:?}");
    }

    #[test]
    fn an_audit_without_errors_leaves_the_predictions_however_soft_the_probabilities() {
        let counts = counts(0.9, [60, 0, 0]);
        assert_eq!((counts[0].value, counts[1].value), (10_000.0, 0.0));
        assert!(counts[1].high > 500.0, "the rule of three allows 5%");
    }

    #[test]
    fn a_large_audit_overrules_a_model_that_is_sure_and_wrong() {
        let count = counts(1.0, [600, 400, 0])[0];
        // The audit's own standard error is 155.
        assert!((count.value - 6000.0).abs() < 50.0, "{count:?}");
        assert!(
            count.low < 5700.0 && count.high > 6300.0 && count.high < 6600.0,
            "{count:?}"
        );
    }

    #[test]
    fn one_audit_answer_moves_nothing_and_rules_out_little() {
        let count = counts(1.0, [0, 1, 0])[1];
        assert!(count.value == 0.0 && count.high > 9000.0, "{count:?}");
    }

    #[test]
    fn objects_that_would_be_skipped_are_in_no_class() {
        let total: f64 = counts(0.75, [60, 20, 20]).iter().map(|it| it.value).sum();
        assert!((total - 8000.0).abs() < 1e-6, "only rounding may move it");
    }

    #[test]
    fn the_half_width_solves_its_equation() {
        let h = half_width(400.0, 30.0);
        assert!((h * h - Z * Z * (400.0 + 30.0 * h)).abs() < 1e-8);
    }

    /// The model's log-odds are the true ones, stretched and shifted.
    #[test]
    fn estimates_beat_raw_counts_and_cover_when_probabilities_are_off() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let sigmoid = |logit: f32| 1.0 / (1.0 + (-logit).exp());
        for (stretch, shift) in [(1.0, 0.0), (0.6, 0.0), (2.0, 0.0), (1.0, 0.7)] {
            let (mut error, mut raw_error, mut n_covered) = (0.0, 0.0, 0);
            for _ in 0..100 {
                let logits = Vec::from_iter((0..2200).map(|_| rng.random_range(-0.5..4.0)));
                let draw = |&logit: &f32| usize::from(rng.random::<f32>() > sigmoid(logit));
                let classes = Vec::from_iter(logits.iter().map(draw));
                let said = Vec::from_iter(logits.iter().map(|it| sigmoid(stretch * it + shift)));
                let audit = Observation::sample(classes[..200].iter().copied().map(Some));
                let (sums, fit) = (sums_of(&said[200..]), CrossFit::of(both(&said[..200])));
                let count =
                    estimate(&sums, &audit, &fit, &Columns::flat(2), Interval::ZERO).counts[1];
                let truth = classes[200..].iter().sum::<usize>() as f64;
                error += (count.value - truth).abs();
                raw_error += (sums.predicted[1] - truth).abs();
                n_covered += usize::from((count.low..=count.high).contains(&truth));
            }
            assert!(n_covered >= 90, "{n_covered} at {stretch}, {shift}");
            assert!(
                error < raw_error,
                "{error} for {raw_error} at {stretch}, {shift}"
            );
        }
    }
}
