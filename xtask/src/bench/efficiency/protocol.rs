//! The tables, splits and budgets of the comparisons, and one run of ours on them.

use std::ops::ControlFlow;

use al_data::Scaling;
use al_loop::{ClassId, Recipe, RowId, Schedule, Session, Split, TrialMean, Truth};
use ndarray::ArrayView2;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::datasets::{self, Dataset};

/// The tables that the recipe was developed on. Any other runs when `--data` names it.
const TABLES: [&str; 6] = [
    "letter",
    "satimage",
    "dna",
    "magic",
    "covertype_15k",
    "planktoscope",
];

/// The numbers of labels at which accuracy is measured. The first is the size of the start.
pub const BUDGETS: [usize; 6] = [20, 50, 100, 200, 300, 500];
pub const BATCH_SIZE: usize = 10;
const MAX_ROWS: usize = 5000;

/// The tables at hand, and the number of trials on each.
pub struct Protocol {
    pub tables: Vec<Dataset>,
    pub n_trials: usize,
    /// Runs end at this many labels, one of the [`BUDGETS`].
    pub budget: usize,
}

impl Protocol {
    /// Loads the tables in `names`, or with none the usual six.
    pub fn load(names: &[&'static str], quick: bool) -> anyhow::Result<Self> {
        let mut tables = Vec::new();
        for name in if names.is_empty() { &TABLES } else { names } {
            match datasets::locate(name) {
                Ok(path) => tables.push(Dataset::load(name, &path)?),
                Err(missing) => println!("Left out: {missing}\n"),
            }
        }
        Ok(Self {
            tables,
            n_trials: if quick { 2 } else { 10 },
            budget: BUDGETS[BUDGETS.len() - 1],
        })
    }

    /// The measures of each trial of `setup` on `table`.
    pub fn run(&self, table: &Dataset, setup: &Setup) -> anyhow::Result<Vec<Vec<Measure>>> {
        (0..self.n_trials)
            .into_par_iter()
            .map(|trial| setup.run(table, trial, self.budget))
            .collect()
    }
}

/// The rows of a trial, a quarter of them held out.
///
/// A digest orders them, so that no new release of a generator outdates the peers' stored results.
pub fn split(table: &Dataset, trial: usize) -> Split {
    let mut pool: Vec<_> = (0..table.classes.len()).collect();
    pool.sort_by_cached_key(|&row| {
        Sha256::digest(
            [trial, row]
                .map(|word| (word as u64).to_le_bytes())
                .concat(),
        )
    });
    pool.truncate(MAX_ROWS);
    let held_out = pool.split_off(pool.len() - pool.len() / 4);
    Split { pool, held_out }
}

/// A recipe with the scaling of its features.
#[derive(Clone)]
pub struct Setup {
    pub scaling: Scaling,
    pub recipe: Recipe,
}

/// The state of a run at one of the [`BUDGETS`].
pub struct Measure {
    /// On the held-out rows.
    pub accuracy: f64,
    /// Mean confidence less accuracy, on the unlabelled rows of the pool.
    pub overconfidence: f64,
    /// The classes that have a label.
    pub n_classes: usize,
}

impl Setup {
    /// `auto` with a start as large as the peers'.
    pub fn auto() -> Self {
        Self {
            scaling: Scaling::Robust,
            recipe: Recipe {
                start_size: BUDGETS[0],
                ..Recipe::auto()
            },
        }
    }

    fn run(&self, table: &Dataset, trial: usize, budget: usize) -> anyhow::Result<Vec<Measure>> {
        let split = split(table, trial);
        let data = table.scaled(&split, self.scaling)?;
        let truth = [&split.pool, &split.held_out]
            .map(|rows| Vec::from_iter(rows.iter().map(|&row| table.classes[row])));
        let mut session = self.recipe.session(data.pool.view(), trial as u64)?;
        let schedule = Schedule {
            batch_size: BATCH_SIZE,
            budget,
        };
        let mut measures = Vec::new();
        session.run(&mut Truth(&truth[0]), schedule, |session| {
            if BUDGETS.contains(&session.labels().n_labelled()) {
                measures.push(Measure::of(session, data.held_out.view(), &truth)?);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(measures)
    }
}

impl Measure {
    fn of(
        session: &mut Session,
        held_out_rows: ArrayView2<f32>,
        [pool, held_out]: &[Vec<ClassId>; 2],
    ) -> al_loop::Result<Self> {
        let (model, labels) = (session.model()?, session.labels());
        let predictions = model.predict(held_out_rows)?;
        let tested = predictions.iter().zip(held_out);
        let accuracy = mean(tested.map(|(best, &class)| f64::from(best.class == class)));

        let predictions = model.predict(session.features().view())?;
        let unlabelled = (0..pool.len()).filter(|&row| labels.get(RowId(row)).is_none());
        let overconfidence = mean(unlabelled.map(|row| {
            let best = predictions[row];
            f64::from(best.confidence) - f64::from(best.class == pool[row])
        }));
        Ok(Self {
            accuracy,
            overconfidence,
            n_classes: labels.class_counts().len(),
        })
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    TrialMean::from_iter(values).mean
}

/// Each trial's accuracy, averaged over the budgets.
pub fn mean_accuracies(trials: &[Vec<Measure>]) -> Vec<f64> {
    trials
        .iter()
        .map(|measures| mean(measures.iter().map(|measure| measure.accuracy)))
        .collect()
}

/// The paired difference of two lists by table and trial, averaged over the tables in each trial.
pub fn mean_difference(ours: &[Vec<f64>], theirs: &[Vec<f64>]) -> TrialMean {
    let n_trials = ours.first().map_or(0, Vec::len);
    let of_trial = |trial: usize| {
        mean(
            ours.iter()
                .zip(theirs)
                .map(|(ours, theirs)| ours[trial] - theirs[trial]),
        )
    };
    (0..n_trials).map(of_trial).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_keeps_the_held_out_rows_apart_and_differs_by_trial() {
        let table = Dataset::load("satimage", &datasets::locate("satimage").unwrap()).unwrap();
        let first = split(&table, 0);
        assert_eq!((first.pool.len(), first.held_out.len()), (3750, 1250));
        assert!(first.held_out.iter().all(|row| !first.pool.contains(row)));
        assert_ne!(first, split(&table, 1));
    }
}
