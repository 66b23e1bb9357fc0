//! Measures a project's estimates, in whole projects that a table's true classes answer.
//!
//! ```sh
//! cargo run --release -p al-label --example coverage -- counts labelled.csv 0 100
//! cargo run --release -p al-label --example coverage -- review labelled.csv 0 100
//! cargo run --release -p al-label --example coverage -- samples labelled.csv 0 100
//! ```
//!
//! The numbers are the first seed and the number of projects.
//! `counts` judges counts, intervals and advice at 300 and 1,000 labels. `review` makes one label in
//! fifty wrong, and sees how many of those a review of 300 labels finds. `samples` judges each
//! sample's counts at 500 labels, and `validated` does so after many more have been accepted.
//! `earlier` starts a project from 3,000 labels of other objects.

mod earlier;
mod samples;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use al_data::{ReadOptions, Table};
use al_label::{Interval, Project, ProjectOptions, Status, Verdict};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tempfile::TempDir;

/// The number of labels after each batch.
const BATCH_ENDS: [usize; 12] = [20, 50, 100, 150, 200, 300, 400, 600, 800, 1000, 1500, 2000];

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [task, pool, first_seed, n_projects] = &arguments[..] else {
        panic!("give a task, a labelled table, a first seed and a number of projects");
    };
    let [first, n_projects] = [first_seed, n_projects].map(|it| it.parse::<u64>().unwrap());
    let (truth, seeds) = (Truth::read(pool.as_ref()), first..first + n_projects);
    match &**task {
        "counts" => (judge_counts(&truth, seeds, &[300, 1000]).iter())
            .for_each(|figures| println!("{figures:#.3?}")),
        "review" => println!("{:#.3?}", judge_review(&truth, seeds, 300)),
        "samples" => println!("{:#.3?}", samples::judge(&truth, seeds, None)),
        "validated" => (samples::Validation::ALL.into_iter()).for_each(|way| {
            println!(
                "{way:?} {:#.3?}",
                samples::judge(&truth, seeds.clone(), Some(way))
            )
        }),
        "earlier" => println!("{:#.3?}", earlier::judge(&truth, seeds)),
        _ => panic!("the task is `counts`, `review`, `samples`, `validated` or `earlier`"),
    }
}

/// Means over the projects, at one number of labels.
#[derive(Debug)]
#[allow(dead_code, reason = "the fields are there to be printed")]
struct CountFigures {
    n_labels: usize,
    /// The absolute errors of the classes' counts, summed.
    error: f64,
    raw_error: f64,
    count_coverage: f64,
    worst_class_coverage: f64,
    accuracy: f64,
    estimated_accuracy: f64,
    accuracy_coverage: f64,
    /// In accuracy on the unlabelled objects, from twice the labels.
    gain: f64,
    n_gaining_over_3_points: usize,
    n_told_to_stop: usize,
    n_wrongly_told_to_stop: usize,
}

#[derive(Debug)]
#[allow(dead_code, reason = "the fields are there to be printed")]
struct ReviewFigures {
    n_flagged: f64,
    /// The share of the wrong labels that are flagged, within the first tenth of all labels.
    found: f64,
}

fn judge_counts(truth: &Truth, seeds: Range<u64>, sizes: &[usize]) -> Vec<CountFigures> {
    let simulate = |seed| {
        let mut run = Run::new(truth, seed);
        Vec::from_iter(sizes.iter().map(|&size| Outcome::new(&mut run, size)))
    };
    let projects: Vec<_> = seeds.into_par_iter().map(simulate).collect();
    let figures = |at: usize| {
        let outcomes = || projects.iter().map(move |outcomes| &outcomes[at]);
        let error = |count: fn(&Outcome, &str) -> f64| {
            let of = |(class, &size): (&String, &f64)| {
                mean(outcomes().map(|it| (count(it, class) - size).abs()))
            };
            truth.sizes.iter().map(of).sum()
        };
        let coverages = || {
            (truth.sizes.iter())
                .map(|(class, &size)| mean(outcomes().map(|it| covers(it.count(class), size))))
        };
        let estimate = |it: &Outcome| it.status.accuracy.unwrap();
        let stopped = || outcomes().filter(|it| it.status.advice.verdict == Verdict::Levelled);
        let gains_much = |it: &&Outcome| it.gain > 0.03;
        CountFigures {
            n_labels: sizes[at],
            error: error(|it, class| it.count(class).value),
            raw_error: error(Outcome::raw_count),
            count_coverage: mean(coverages()),
            worst_class_coverage: coverages().fold(1.0, f64::min),
            accuracy: mean(outcomes().map(|it| it.accuracy)),
            estimated_accuracy: mean(outcomes().map(|it| estimate(it).value)),
            accuracy_coverage: mean(outcomes().map(|it| covers(estimate(it), it.accuracy))),
            gain: mean(outcomes().map(|it| it.gain)),
            n_gaining_over_3_points: outcomes().filter(gains_much).count(),
            n_told_to_stop: stopped().count(),
            n_wrongly_told_to_stop: stopped().filter(gains_much).count(),
        }
    };
    (0..sizes.len()).map(figures).collect()
}

fn judge_review(truth: &Truth, seeds: Range<u64>, size: usize) -> ReviewFigures {
    let simulate = |seed| {
        let (mut run, mut wrong) = (Run::new(truth, seed), HashSet::new());
        let (mut rng, mut turn) = (ChaCha8Rng::seed_from_u64(seed), seed);
        run.label_up_to(size, |id| {
            turn += 1;
            if !turn.is_multiple_of(50) {
                return truth.class_of[id];
            }
            wrong.insert(id.to_owned());
            (truth.class_of[id] + rng.random_range(1..truth.names.len())) % truth.names.len()
        });
        let doubts = run.project.review(size).unwrap();
        let found = (doubts.iter().take(size / 10)).filter(|doubt| wrong.contains(&doubt.id));
        (
            doubts.len() as f64,
            found.count() as f64 / wrong.len() as f64,
        )
    };
    let outcomes: Vec<_> = seeds.into_par_iter().map(simulate).collect();
    ReviewFigures {
        n_flagged: mean(outcomes.iter().map(|it| it.0)),
        found: mean(outcomes.iter().map(|it| it.1)),
    }
}

/// A fully labelled table.
struct Truth {
    pool: PathBuf,
    table: Table,
    names: Vec<String>,
    /// For each id, an index of `names`.
    class_of: HashMap<String, usize>,
    sizes: BTreeMap<String, f64>,
}

impl Truth {
    fn read(pool: &Path) -> Self {
        let table = Table::read(pool, &ReadOptions::default()).unwrap();
        let classes = || table.labels.iter().map(|label| label.unwrap());
        let mut sizes = BTreeMap::new();
        classes().for_each(|class| *sizes.entry(table.classes[class].clone()).or_default() += 1.0);
        Self {
            pool: pool.into(),
            names: table.classes.clone(),
            class_of: table.ids.iter().map(String::from).zip(classes()).collect(),
            sizes,
            table,
        }
    }
}

/// A project on that table, without its labels.
struct Run<'a> {
    truth: &'a Truth,
    project: Project,
    _folder: TempDir,
}

impl<'a> Run<'a> {
    fn new(truth: &'a Truth, seed: u64) -> Self {
        let options = ProjectOptions {
            ignore_labels: true,
            seed,
            ..ProjectOptions::default()
        };
        let folder = tempfile::tempdir().unwrap();
        let project = Project::init(folder.path().join("p.al"), &truth.pool, &options, &|_| ());
        Self {
            truth,
            project: project.unwrap(),
            _folder: folder,
        }
    }

    fn label_up_to(&mut self, size: usize, mut person: impl FnMut(&str) -> usize) {
        let (project, names) = (&mut self.project, &self.truth.names);
        let left = project.n_labelled() + 1..size;
        let ends = BATCH_ENDS.into_iter().filter(|end| left.contains(end));
        for end in ends.chain((left.start <= size).then_some(size)) {
            let questions = project.next(end - project.n_labelled()).unwrap();
            let answers = questions
                .iter()
                .map(|it| (&*it.id, &*names[person(&it.id)]));
            project.answer(answers).unwrap();
        }
    }

    /// The true accuracy on the unlabelled objects, once there are `size` true labels.
    fn accuracy_at(&mut self, size: usize) -> f64 {
        let Truth {
            names, class_of, ..
        } = self.truth;
        self.label_up_to(size, |id| class_of[id]);
        let export = self.project.export().unwrap();
        mean((export.predictions()).map(|(id, class)| f64::from(names[class_of[&*id]] == class)))
    }
}

/// A project's status, beside the truth.
struct Outcome {
    status: Status,
    accuracy: f64,
    gain: f64,
}

impl Outcome {
    fn new(run: &mut Run, size: usize) -> Self {
        let accuracy = run.accuracy_at(size);
        Self {
            status: run.project.status().unwrap(),
            accuracy,
            gain: run.accuracy_at(2 * size) - accuracy,
        }
    }

    /// A class that the project never met is held to the bound for unseen classes.
    fn count(&self, class: &str) -> Interval {
        let unseen = Interval {
            value: 0.0,
            low: 0.0,
            high: self.status.unseen_at_most.unwrap(),
        };
        let seen = self.status.classes.iter().find(|seen| seen.name == class);
        seen.map_or(unseen, |seen| seen.corrected.unwrap())
    }

    fn raw_count(&self, class: &str) -> f64 {
        let seen = self.status.classes.iter().find(|seen| seen.name == class);
        seen.map_or(0.0, |seen| seen.n_raw as f64)
    }
}

fn covers(interval: Interval, truth: f64) -> f64 {
    f64::from((interval.low..=interval.high).contains(&truth))
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, n) = values.fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
    sum / n
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two of the centre pixel's `bands`, with the classes thinned to between 0.5% and 50% of the pool.
    fn thinned_landsat(folder: &Path, bands: [usize; 2]) -> Truth {
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/tables/satimage.csv");
        let table = Table::read(source, &ReadOptions::default()).unwrap();
        let class = |row: usize| table.labels[row].unwrap();
        let kept =
            (0..table.labels.len()).filter(|&row| row % [60, 20, 2, 4, 8, 3][class(row)] == 0);
        let line = |row| {
            let [a, b] = bands.map(|band| table.features[[row, 16 + band]]);
            format!("{a},{b},{}\n", table.classes[class(row)])
        };
        let (pool, rows) = (folder.join("pool.csv"), String::from_iter(kept.map(line)));
        std::fs::write(&pool, format!("a,b,label\n{rows}")).unwrap();
        Truth::read(&pool)
    }

    #[test]
    fn estimates_beat_raw_counts_and_their_intervals_cover() {
        let folder = tempfile::tempdir().unwrap();
        // The infrared bands alone leave errors enough to correct.
        let figures = &judge_counts(&thinned_landsat(folder.path(), [2, 3]), 0..20, &[200])[0];
        assert!(figures.error < figures.raw_error, "{figures:?}");
        // Were the true coverage 0.95, fewer than 15 of 20 would come up once in 3,000 tries.
        assert!(figures.worst_class_coverage >= 0.75, "{figures:?}");
        assert!(figures.accuracy_coverage >= 0.75, "{figures:?}");
    }

    #[test]
    fn a_review_finds_most_wrong_labels_among_a_tenth() {
        let folder = tempfile::tempdir().unwrap();
        let figures = judge_review(&thinned_landsat(folder.path(), [0, 1]), 0..10, 200);
        assert!(
            figures.n_flagged <= 20.0 && figures.found > 0.6,
            "{figures:?}"
        );
    }
}
