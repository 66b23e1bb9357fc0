//! Dividing the pool's counts among its samples.
//!
//! A model knows the pool's class shares, and gives a sample some of every class that the pool has.
//! So each sample's own shares are found first (Saerens et al. 2002), and its objects' probabilities
//! follow them. The table of samples and classes is then scaled until it adds up both ways.
//!
//! The constants were chosen on PlanktoScope's samples, and on samples made up from three other
//! pools; see `docs/estimates.md`.

use std::collections::BTreeMap;

use al_loop::{ClassId, Model, Probabilities, RowId};
use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use rayon::prelude::*;

use super::census::{Census, ROWS_AT_ONCE};
use super::counts::{Z, doubt_of, half_width, picked, picking_risk};
use super::{Evidence, Interval, Observation};
use crate::Result;

/// A sample's shares start from the pool's, as if it had this many more objects.
const PRIOR_OBJECTS: f64 = 100.0;
const N_SHARE_ROUNDS: usize = 10;
/// The tails of probabilities say how many a class has in the pool, but little of where they are.
const SHARPNESS: f64 = 1.5;
const N_SCALING_ROUNDS: usize = 100;
/// Every class keeps a trace in every sample, so that scaling has something to work on.
const MIN_TRUST: f64 = 0.001;
/// The variance that each doubtful object adds to a sample's count.
const LUCK: f64 = 2.0;
/// The share of a sample's doubt by which the model may be off there, although it is right overall.
const DRIFT: f64 = 0.3;

/// What one object adds to its sample.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Object {
    pub concentration: f64,
    pub biovolume: f64,
    /// Its bin of the size spectrum.
    pub size: Option<i32>,
}

/// Sums over objects, by class number and with the skipped ones last.
#[derive(Clone, Debug)]
pub(crate) struct Masses {
    pub count: Array1<f64>,
    pub concentration: Array1<f64>,
    pub biovolume: Array1<f64>,
    /// The biovolume in each bin.
    pub spectrum: BTreeMap<i32, Array1<f64>>,
}

/// One sample's objects.
#[derive(Clone, Debug)]
pub(crate) struct SampleEstimate {
    /// As in [`Masses`], the objects that have each answer, and those that an export would add.
    pub n_answered: Vec<usize>,
    pub n_predicted: Vec<usize>,
    pub n_unanswered: usize,
    /// Of all its objects, answered or not.
    pub masses: Masses,
    /// For each of the census's columns and then for the skipped, the half width of the interval.
    pub reaches: Array1<f64>,
}

/// A sample before the table is scaled.
struct Draft {
    sample: SampleEstimate,
    /// Of the unanswered objects.
    guessed: Masses,
    doubt: Array1<f64>,
    /// For each of the census's columns, the labels that a person picked out.
    picked: Array1<f64>,
    /// Likewise, the sums of the sharpened probabilities, before they follow the sample's shares.
    unmoved: Array1<f64>,
}

impl Census {
    pub fn is_audited(&self) -> bool {
        self.estimate.is_some()
    }

    /// The estimate for each of the `samples`, which together have every row of the pool once.
    /// Without an audit it is the raw count, and nothing is ruled out.
    pub fn by_sample(
        &self,
        evidence: &Evidence,
        samples: &[Vec<RowId>],
        object: impl Fn(RowId) -> Object + Sync,
    ) -> Result<Vec<SampleEstimate>> {
        let skip = self.columns.n_classes();
        let mut answers = vec![None; evidence.n_rows()];
        let mut of_pool = self.sharp.clone();
        for seen in evidence.observations {
            answers[seen.row.0] = Some(seen);
            seen.class.iter().for_each(|class| of_pool[class.0] += 1.0);
        }
        let draft = |rows: &Vec<RowId>| self.draft(evidence, rows, &answers, &of_pool, &object);
        let mut drafts: Vec<_> = samples.par_iter().map(draft).collect::<Result<_>>()?;
        if let Some(estimate) = &self.estimate {
            let n_left = self.sums.n_objects as f64;
            let skipped = self.skipped.unwrap_or(Interval::ZERO);
            let of_classes = estimate.counts[..skip].iter().map(|count| count.value);
            fit_margins(
                &mut drafts,
                &of_classes.chain([skipped.value * n_left]).collect(),
            );
            let reach = |it: &Interval| (it.high - it.value).max(it.value - it.low);
            let reaches = estimate.counts.iter().map(reach);
            self.set_reaches(
                &mut drafts,
                estimate.rejects_per_pick,
                &reaches.chain([reach(&skipped) * n_left]).collect(),
            );
        }
        let finish = |mut draft: Draft| {
            draft.sample.masses.merge(&draft.guessed);
            draft.sample
        };
        Ok(drafts.into_iter().map(finish).collect())
    }

    fn draft(
        &self,
        evidence: &Evidence,
        rows: &[RowId],
        answers: &[Option<&Observation>],
        of_pool: &Array1<f64>,
        object: impl Fn(RowId) -> Object,
    ) -> Result<Draft> {
        let skip = self.columns.n_classes();
        let mut draft = Draft::new(skip + 1, self.columns.len() + 1);
        let (mut unanswered, mut skipped) = (Vec::new(), Vec::new());
        for &row in rows {
            let Some(seen) = answers[row.0] else {
                unanswered.push(row);
                continue;
            };
            let answer = seen.class.map_or(skip, |class| class.0);
            skipped.extend((answer == skip).then_some(row));
            draft.sample.n_answered[answer] += 1;
            draft.sample.masses.add_one(answer, object(row));
        }
        draft.sample.n_unanswered = unanswered.len();
        draft.picked = picked(rows.iter().filter_map(|row| answers[row.0]), &self.columns);
        let Some(model) = &self.model else {
            return Ok(draft);
        };
        let (classes, has_a_choice) = (model.classes(), model.classes().len() > 1);
        let predict = |rows: &[RowId], n_predicted: &mut [usize]| -> Result<_> {
            let values = evidence.score(model, rows)?;
            let best = Probabilities::new(classes, values.view())?.best();
            best.for_each(|best| n_predicted[best.class.0] += usize::from(has_a_choice));
            Ok(values)
        };
        for rows in skipped.chunks(ROWS_AT_ONCE) {
            predict(rows, &mut draft.sample.n_predicted)?;
        }
        // Each part is spread evenly over the sample, so the first can stand for it.
        let (n_parts, mut odds) = (unanswered.len().div_ceil(ROWS_AT_ONCE), None);
        for first in 0..n_parts {
            let part = Vec::from_iter(unanswered[first..].iter().copied().step_by(n_parts));
            let values = predict(&part, &mut draft.sample.n_predicted)?;
            let sharp = sharpened(&values);
            let sums = classes.iter().copied().zip(sharp.sum_axis(Axis(0)));
            draft.unmoved += &self.columns.answers(sums);
            let odds = odds.get_or_insert_with(|| match self.is_audited() {
                true => odds_in(&draft.sample, model, &sharp, of_pool),
                false => Array1::ones(classes.len()),
            });
            for (at, &row) in part.iter().enumerate() {
                let adjusted = [sharp.row(at).to_owned(), values.row(at).mapv(f64::from)];
                let adjusted = adjusted.map(|values| normalised(values * &*odds));
                self.guess(&mut draft, classes, &adjusted, object(row));
            }
        }
        Ok(draft)
    }

    /// Gives each sample its share of the pool's `reaches`, and room for errors of its own. Those
    /// cancel over the pool, so they shrink as the sample becomes all of it.
    fn set_reaches(&self, drafts: &mut [Draft], rejects_per_pick: f64, reaches: &Array1<f64>) {
        let columns = &self.columns;
        // A class that no model knows has no doubt, and may be anywhere.
        let stake = |draft: &Draft| &draft.doubt + 1e-6 * draft.sample.n_unanswered as f64;
        let total = sum(drafts.iter().map(stake), reaches.len());
        let usual = |doubt: f64| half_width(LUCK * doubt + (DRIFT * doubt).powi(2), LUCK / Z);
        let guessed = |draft: &Draft| {
            let of_classes = draft.guessed.count.iter().take(columns.n_classes());
            columns.by_class((0..).map(ClassId).zip(of_classes.copied()))
        };
        let all_picked = sum(drafts.iter().map(|it| it.picked.clone()), columns.len());
        let all_guessed = sum(drafts.iter().map(guessed), columns.len());
        let picks_per_guess = all_picked / (all_guessed + 1e-9);
        for draft in drafts.iter_mut().filter(|it| it.sample.n_unanswered > 0) {
            let guessed = guessed(draft);
            // Picking in other samples has changed the model for this one too.
            let mut picked = &picks_per_guess * &guessed;
            picked.zip_mut_with(&draft.picked, |picked, &own| *picked = own.max(*picked));
            let risk = picking_risk(&picked, rejects_per_pick, [&guessed, &draft.doubt], columns);
            // A sample that is far from the pool's shares may be as far again.
            let moved = guessed - &draft.unmoved;
            let mut own = draft.doubt.mapv(usual).pow2();
            (own.slice_mut(s![..columns.len()])).scaled_add(1.0, &(risk.pow2() + moved.pow2()));
            let others = 1.0 - draft.sample.n_unanswered as f64 / self.sums.n_objects as f64;
            let shared = stake(draft) / &total * reaches;
            draft.sample.reaches = (shared.pow2() + others * own).sqrt();
        }
    }

    /// Adds an unanswered object, with its probabilities of the model's `classes`, sharpened and not.
    fn guess(
        &self,
        draft: &mut Draft,
        classes: &[ClassId],
        [sharp, plain]: &[Array1<f64>; 2],
        object: Object,
    ) {
        let pairs = || classes.iter().copied().zip(sharp.iter().copied());
        let best = pairs().reduce(|best, other| if other.1 > best.1 { other } else { best });
        let (best, skip) = (
            best.expect("a model has a class").0,
            self.columns.n_classes(),
        );
        let Some(estimate) = &self.estimate else {
            return draft.guessed.add_one(best.0, object);
        };
        let (trust, skipped) = (
            estimate.trust.max(MIN_TRUST),
            self.skipped.map_or(0.0, |it| it.value),
        );
        let soft = self.columns.answers(pairs());
        let chances = trust * &soft + (1.0 - trust) * self.columns.answers([(best, 1.0)]);
        let chances = chances.iter().take(skip).map(|p| (1.0 - skipped) * p);
        draft
            .guessed
            .add(Array1::from_iter(chances.chain([skipped])).view(), object);
        let plain = (self.columns).answers(classes.iter().copied().zip(plain.iter().copied()));
        let doubts = plain.iter().chain([&skipped]).map(|&p| doubt_of(p));
        draft
            .doubt
            .iter_mut()
            .zip(doubts)
            .for_each(|(sum, doubt)| *sum += doubt);
    }
}

/// For each of the `model`'s classes, its share of the `sample` over its share of the pool, by
/// expectation maximisation. `values` are the probabilities of some of the unanswered objects.
fn odds_in(
    sample: &SampleEstimate,
    model: &Model,
    values: &Array2<f64>,
    of_pool: &Array1<f64>,
) -> Array1<f64> {
    let classes = || model.classes().iter();
    let prior = normalised(classes().map(|it| of_pool[it.0].max(1e-9)).collect());
    let known = Array1::from_iter(classes().map(|it| sample.n_answered[it.0] as f64));
    let known = known + PRIOR_OBJECTS * &prior;
    let per_scored = sample.n_unanswered as f64 / values.nrows() as f64;
    let mut odds = Array1::ones(prior.len());
    for _ in 0..N_SHARE_ROUNDS {
        let weights = values
            .dot(&odds)
            .mapv(|sum: f64| per_scored / sum.max(1e-30));
        odds = normalised(&known + weights.dot(values) * &odds) / &prior;
    }
    odds
}

/// Probabilities, `(rows, classes)`, with less in their tails.
pub(super) fn sharpened(values: &Array2<f32>) -> Array2<f64> {
    let powers = values.mapv(|p| f64::from(p).max(0.0).powf(SHARPNESS));
    let sums = powers
        .sum_axis(Axis(1))
        .mapv(|sum| sum.max(f64::MIN_POSITIVE));
    powers / sums.insert_axis(Axis(1))
}

fn sum(arrays: impl Iterator<Item = Array1<f64>>, length: usize) -> Array1<f64> {
    arrays.fold(Array1::zeros(length), |sum, array| sum + array)
}

fn normalised(values: Array1<f64>) -> Array1<f64> {
    let sum = values.sum().max(f64::MIN_POSITIVE);
    values / sum
}

/// Scales the guesses until each class has its total among `of_classes`, and each sample its own.
///
/// Less than half an object of a class that is nowhere seen or predicted in a sample becomes none,
/// so that the tails of probabilities do not make an absence a presence.
fn fit_margins(drafts: &mut [Draft], of_classes: &Array1<f64>) {
    let shape = (drafts.len(), of_classes.len());
    let guessed = Array2::from_shape_fn(shape, |(at, class)| drafts[at].guessed.count[class]);
    let of_samples = Array1::from_iter(drafts.iter().map(|it| it.sample.n_unanswered as f64));
    let ratio = |wanted: f64, found: f64| if found > 1e-100 { wanted / found } else { 0.0 };
    let scale = |table: &mut Array2<f64>| {
        for _ in 0..N_SCALING_ROUNDS {
            for (axis, totals) in [(Axis(1), of_classes), (Axis(0), &of_samples)] {
                for (mut cells, &total) in table.axis_iter_mut(axis).zip(totals) {
                    // A trace stays, for a sample that has nothing else.
                    cells *= ratio(total.max(1e-9 * f64::from(axis == Axis(1))), cells.sum());
                }
            }
        }
    };
    let mut table = guessed.clone();
    scale(&mut table);
    for (mut cells, Draft { sample, .. }) in table.rows_mut().into_iter().zip(&*drafts) {
        let largest = cells.fold(0.0, |largest, &cell| cell.max(largest));
        for (class, cell) in cells.iter_mut().enumerate() {
            if sample.n_answered[class] + sample.n_predicted[class] == 0 && *cell < largest.min(0.5)
            {
                *cell = 0.0;
            }
        }
    }
    scale(&mut table);
    for ((draft, cells), guessed) in drafts.iter_mut().zip(table.rows()).zip(guessed.rows()) {
        let factors = cells
            .iter()
            .zip(guessed)
            .map(|(&cell, &guess)| ratio(cell, guess));
        draft.guessed.scale(&factors.collect());
    }
}

impl Draft {
    fn new(n_answers: usize, n_reaches: usize) -> Self {
        let none = Masses {
            count: Array1::zeros(n_answers),
            concentration: Array1::zeros(n_answers),
            biovolume: Array1::zeros(n_answers),
            spectrum: BTreeMap::new(),
        };
        Self {
            sample: SampleEstimate {
                n_answered: vec![0; n_answers],
                n_predicted: vec![0; n_answers],
                n_unanswered: 0,
                masses: none.clone(),
                reaches: Array1::from_elem(n_reaches, f64::INFINITY),
            },
            guessed: none,
            doubt: Array1::zeros(n_reaches),
            picked: Array1::zeros(n_reaches - 1),
            unmoved: Array1::zeros(n_reaches - 1),
        }
    }
}

impl Masses {
    fn add_one(&mut self, answer: usize, object: Object) {
        self.sums_for(object, |sums, weight| sums[answer] += weight);
    }

    fn add(&mut self, chances: ArrayView1<f64>, object: Object) {
        self.sums_for(object, |sums, weight| sums.scaled_add(weight, &chances));
    }

    /// Gives `add` each array that `object` adds to, and what it adds there.
    fn sums_for(&mut self, object: Object, add: impl Fn(&mut Array1<f64>, f64)) {
        add(&mut self.count, 1.0);
        add(&mut self.concentration, object.concentration);
        add(&mut self.biovolume, object.biovolume);
        if let Some(size) = object.size {
            add(self.bin(size), object.biovolume);
        }
    }

    fn bin(&mut self, size: i32) -> &mut Array1<f64> {
        (self.spectrum.entry(size)).or_insert_with(|| Array1::zeros(self.count.len()))
    }

    fn scale(&mut self, factors: &Array1<f64>) {
        let totals = [
            &mut self.count,
            &mut self.concentration,
            &mut self.biovolume,
        ];
        (totals.into_iter().chain(self.spectrum.values_mut())).for_each(|sums| *sums *= factors);
    }

    fn merge(&mut self, other: &Self) {
        self.count += &other.count;
        self.concentration += &other.concentration;
        self.biovolume += &other.biovolume;
        (other.spectrum.iter()).for_each(|(&size, sums)| *self.bin(size) += sums);
    }
}
