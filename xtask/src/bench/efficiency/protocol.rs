//! The tables, splits and budgets of the comparisons, and one run of ours on them.

use std::ops::ControlFlow;

use al_data::Scaling;
use al_loop::{ClassId, Recipe, RowId, Schedule, Session, Split, TrialMean, Truth};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::bench::peer::Peer;
use crate::datasets::{self, Dataset};

/// The tables that the committee was developed on, and those that were held back from that.
pub const TABLES: [[&str; 9]; 2] = [
    [
        "letter",
        "dna",
        "covertype_15k",
        "planktoscope",
        "ring",
        "texture",
        "fashion_mnist_10k",
        "contraceptive",
        "shuttle",
    ],
    [
        "satimage", "magic", "a9a", "banana", "chess", "german", "phoneme", "twonorm", "digits",
    ],
];

/// The numbers of labels over which accuracy is averaged. The first is the size of the start.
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
    /// Loads the tables in `names`, or with none all.
    pub fn load(peer: &mut Peer, names: &[String], n_trials: usize) -> anyhow::Result<Self> {
        let mut tables = Vec::new();
        let is_wanted = |name: &&str| names.is_empty() || names.iter().any(|wanted| wanted == name);
        let is_named = |name: &&str| names.iter().any(|wanted| wanted == name);
        let usual = TABLES.concat().into_iter().filter(is_wanted);
        for name in usual.chain(Some("plankton").filter(is_named)) {
            if name == "digits" {
                tables.push(digits(peer)?);
                continue;
            }
            match datasets::locate(name) {
                Ok(path) => tables.push(Dataset::load(name, &path)?),
                Err(missing) => println!("Left out: {missing}\n"),
            }
        }
        Ok(Self {
            tables,
            n_trials,
            budget: BUDGETS[BUDGETS.len() - 1],
        })
    }

    /// The measures of each trial of `setup` on `table`, after each round.
    pub fn run(&self, table: &Dataset, setup: &Setup) -> anyhow::Result<Vec<Vec<Measure>>> {
        (0..self.n_trials)
            .into_par_iter()
            .map(|trial| setup.run(table, trial, self.budget))
            .collect()
    }
}

/// The handwritten digits that come with scikit-learn.
fn digits(peer: &mut Peer) -> anyhow::Result<Dataset> {
    let (rows, classes): (Vec<Vec<f32>>, Vec<usize>) =
        peer.call("label_efficiency.digits", json!({}))?;
    Ok(Dataset {
        name: "digits",
        description: format!("{} rows", rows.len()),
        features: Array2::from_shape_vec((rows.len(), 64), rows.concat())?,
        classes: classes.into_iter().map(ClassId).collect(),
        class_names: (0..10).map(|digit| digit.to_string()).collect(),
    })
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

/// The state of a run after a round.
pub struct Measure {
    pub n_labels: usize,
    /// On the held-out rows.
    pub accuracy: f64,
    /// Mean confidence less accuracy, on the unlabelled rows of the pool. Only at the [`BUDGETS`].
    pub overconfidence: Option<f64>,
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
            measures.push(Measure::of(session, data.held_out.view(), &truth)?);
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

        let n_labels = labels.n_labelled();
        let on_pool = BUDGETS
            .contains(&n_labels)
            .then(|| model.predict(session.features().view()));
        let overconfidence = on_pool.transpose()?.map(|predictions| {
            let unlabelled = (0..pool.len()).filter(|&row| labels.get(RowId(row)).is_none());
            mean(unlabelled.map(|row| {
                let best = predictions[row];
                f64::from(best.confidence) - f64::from(best.class == pool[row])
            }))
        });
        Ok(Self {
            n_labels,
            accuracy,
            overconfidence,
            n_classes: labels.class_counts().len(),
        })
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    TrialMean::from_iter(values).mean
}

/// The measures at the [`BUDGETS`].
pub fn at_budgets(measures: &[Measure]) -> impl Iterator<Item = &Measure> {
    (measures.iter()).filter(|measure| BUDGETS.contains(&measure.n_labels))
}

/// Each trial's accuracy, averaged over the budgets.
pub fn mean_accuracies(trials: &[Vec<Measure>]) -> Vec<f64> {
    trials
        .iter()
        .map(|measures| mean(at_budgets(measures).map(|measure| measure.accuracy)))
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
