//! Measures whether the intervals hold, in 200 whole projects that a table's true classes answer.
//!
//! ```sh
//! cargo run --release -p al-label --example coverage -- labelled.csv
//! ```

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use al_data::{ReadOptions, Table};
use al_label::{Interval, Project, ProjectOptions, Status, Verdict};
use rayon::prelude::*;

fn main() {
    let pool = std::env::args_os()
        .nth(1)
        .expect("name a fully labelled table");
    Study::run(pool.as_ref(), 200, 0.4, &[100, 200, 200]).check(0.9);
}

/// A project's last status, beside the truth.
struct Outcome {
    status: Status,
    accuracy: f64,
    /// The number of audit rows of each true class.
    audited: HashMap<String, usize>,
}

struct Study {
    outcomes: Vec<Outcome>,
    /// Each class's true count.
    counts: BTreeMap<String, usize>,
    n_rows: usize,
}

impl Study {
    fn run(pool: &Path, n_projects: u64, audit_share: f64, batches: &[usize]) -> Self {
        let table = Table::read(pool, &ReadOptions::default()).unwrap();
        let class = |label: &Option<usize>| table.classes[label.unwrap()].clone();
        let ids = table.ids.iter().map(String::from);
        let truth: HashMap<_, _> = ids.zip(table.labels.iter().map(class)).collect();
        let simulate = |seed| {
            let options = ProjectOptions {
                ignore_labels: true,
                audit_share: Some(audit_share),
                seed,
                ..ProjectOptions::default()
            };
            Outcome::new(pool, &options, batches, &truth)
        };
        let mut counts = BTreeMap::new();
        truth
            .values()
            .for_each(|class| *counts.entry(class.clone()).or_default() += 1);
        Self {
            outcomes: (0..n_projects).into_par_iter().map(simulate).collect(),
            counts,
            n_rows: truth.len(),
        }
    }

    fn mean(&self, of: impl Fn(&Outcome) -> f64) -> f64 {
        self.outcomes.iter().map(of).sum::<f64>() / self.outcomes.len() as f64
    }

    fn median(&self, of: impl Fn(&Outcome) -> f64) -> f64 {
        let mut values: Vec<_> = self.outcomes.iter().map(of).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }

    /// Prints the figures, and holds each coverage to `least` and each common class to Wilson.
    fn check(&self, least: f64) {
        let covers =
            |estimate: Interval, truth| f64::from((estimate.low..=estimate.high).contains(&truth));
        let accuracy = |outcome: &Outcome| outcome.status.accuracy.unwrap();
        let coverage = self.mean(|it| covers(accuracy(it), it.accuracy));
        println!(
            "accuracy {:.3}, estimated {:.3}, width {:.3}, covered {coverage:.3}; advised to stop {:.2}",
            self.mean(|it| it.accuracy),
            self.mean(|it| accuracy(it).value),
            self.median(|it| accuracy(it).high - accuracy(it).low),
            self.mean(|it| f64::from(it.status.advice.verdict == Verdict::Levelled)),
        );
        let mut failures: Vec<_> = (coverage < least)
            .then_some("accuracy")
            .into_iter()
            .collect();
        for (class, &count) in &self.counts {
            let n_rows = self.n_rows as f64;
            let coverage = self.mean(|it| covers(it.count(class), count as f64));
            let width = self.median(|it| it.count(class).high - it.count(class).low) / n_rows;
            let wilson = self.median(|it| {
                wilson_width(it.audited.get(class).map_or(0, |&n| n), it.status.n_audited)
            });
            let estimated = self.mean(|it| it.count(class).value);
            println!(
                "{class:>30} {count:6}, estimated {estimated:8.1}, covered {coverage:.3}, width / Wilson {:.2}",
                width / wilson
            );
            if coverage < least || (count as f64 > 0.05 * n_rows && width >= wilson) {
                failures.push(class);
            }
        }
        assert_eq!(failures, [""; 0]);
    }
}

impl Outcome {
    /// Runs a project on `pool`, answering `batches` of these sizes from the `truth` for each id.
    fn new(
        pool: &Path,
        options: &ProjectOptions,
        batches: &[usize],
        truth: &HashMap<String, String>,
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut project =
            Project::init(folder.path().join("p.al"), pool, options, &|_| ()).unwrap();
        let mut audited = HashMap::new();
        for &size in batches {
            let questions = project.next(size).unwrap();
            let answers = questions.iter().map(|it| (&*it.id, &*truth[&it.id]));
            project.answer(answers).unwrap();
            for question in questions.iter().filter(|question| question.is_audit) {
                *audited.entry(truth[&question.id].clone()).or_default() += 1;
            }
        }
        let export = project.export().unwrap();
        let right = export
            .predictions()
            .filter(|(id, class)| truth[&**id] == *class);
        Self {
            accuracy: right.count() as f64 / export.predictions().count() as f64,
            status: project.status().unwrap(),
            audited,
        }
    }

    fn count(&self, class: &str) -> Interval {
        let unseen = Interval {
            value: 0.0,
            low: 0.0,
            high: self.status.unseen_at_most.unwrap(),
        };
        let seen = self.status.classes.iter().find(|seen| seen.name == class);
        seen.map_or(unseen, |seen| seen.corrected.unwrap())
    }
}

fn wilson_width(hits: usize, n: usize) -> f64 {
    let (z, n) = (1.959_964, n as f64);
    let share = hits as f64 / n;
    2.0 * z * (share * (1.0 - share) / n + z * z / (4.0 * n * n)).sqrt() / (1.0 + z * z / n)
}

#[test]
fn intervals_cover_on_thinned_landsat_classes() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/tables/satimage.csv");
    let table = Table::read(source, &ReadOptions::default()).unwrap();
    // The centre pixel's four bands, with the classes thinned to between 0.5% and 50% of the pool.
    let class = |row: usize| table.labels[row].unwrap();
    let kept = (0..table.labels.len()).filter(|&row| row % [60, 20, 2, 4, 8, 3][class(row)] == 0);
    let line = |row| {
        let [a, b, c, d] = [16, 17, 18, 19].map(|column| table.features[[row, column]]);
        format!("{a},{b},{c},{d},{}\n", table.classes[class(row)])
    };
    let pool = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    let rows: String = kept.map(line).collect();
    std::fs::write(&pool, format!("b1,b2,b3,b4,label\n{rows}")).unwrap();
    // Were the true coverage 0.95, fewer than 32 of 40 would come up once in 8,000 tries.
    Study::run(pool.path(), 40, 0.5, &[100, 100]).check(0.8);
}
