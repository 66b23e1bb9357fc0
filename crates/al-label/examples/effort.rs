//! Measures searching and browsing, in whole projects that a table's true classes answer.
//!
//! ```sh
//! cargo run --release -p al-label --example effort -- find labelled.csv 0 3 asked 10
//! cargo run --release -p al-label --example effort -- validate labelled.csv 0 3 random surest
//! cargo run --release -p al-label --example effort -- audit labelled.csv 0 50 asked 0.2
//! ```
//!
//! The numbers are the first seed and the number of projects. Each project starts with 500 labels,
//! which are `asked` for or `random`. The last argument is the task's own:
//!
//! - `find` searches for each class of 20 to 90 objects with 60 questions, so many at a time.
//! - `validate` browses the whole pool in this order, and counts a person's actions.
//! - `audit` validates the surest half, overlooking this share of the errors, and then compares the
//!   estimated accuracy with the truth. That takes many projects, so its learner is an untuned SVM.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use al_data::{ReadOptions, Scaling, Table};
use al_label::{Browse, Order, Project, ProjectOptions, Search, Sought, Survey};
use al_loop::Recipe;
use al_loop::svm_prob::{Kernel, SvmParams};
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

const N_FIRST_LABELS: usize = 500;
const FIRST_BATCHES: [usize; 8] = [20, 30, 50, 50, 50, 100, 100, 100];
const N_QUESTIONS: usize = 60;

/// Named figures of one project.
type Figures = Vec<(&'static str, f64)>;

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [task, pool, first_seed, n_projects, start, setting] = &arguments[..] else {
        panic!(
            "give a task, a labelled table, a first seed, a number of projects, a start and a setting"
        );
    };
    let [first, n_projects] = [first_seed, n_projects].map(|it| it.parse::<u64>().unwrap());
    let truth = Truth::read(pool.as_ref());
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for seed in first..first + n_projects {
        let mut run = Run::new(&truth, seed);
        if task == "audit" {
            run.project.set_recipe(untuned(&truth.table));
        }
        match &**start {
            "asked" => run.answer_what_is_asked(),
            "random" => run.answer_at_random(),
            _ => panic!("the start is `asked` or `random`"),
        }
        let figures = match &**task {
            "find" => run.find(setting.parse().unwrap()),
            "validate" => run.validate(serde_json::from_value(setting.clone().into()).unwrap()),
            "audit" => run.audit(setting.parse().unwrap()),
            _ => panic!("the task is `find`, `validate` or `audit`"),
        };
        eprintln!("seed {seed}: {figures:.3?}");
        (figures.into_iter()).for_each(|(name, value)| all.entry(name).or_default().push(value));
    }
    for (name, values) in all {
        let (mean, n) = (mean(&values), values.len());
        let squares: f64 = values.iter().map(|it| (it - mean).powi(2)).sum();
        let error = (squares / (n * (n - 1)) as f64).sqrt();
        println!("{name}: {mean:.3}, standard error {error:.3}, of {n}");
    }
}

fn untuned(table: &Table) -> Recipe {
    let gamma = (table.features.ncols() as f64).recip();
    let svm = SvmParams {
        kernel: Kernel::Rbf { gamma },
        ..SvmParams::default()
    };
    Recipe {
        learner: Arc::new(svm),
        ..Recipe::auto()
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

struct Truth<'a> {
    pool: &'a Path,
    table: Table,
    rows: HashMap<String, usize>,
}

impl<'a> Truth<'a> {
    fn read(pool: &'a Path) -> Self {
        let table = Table::read(pool, &ReadOptions::default()).unwrap();
        let rows = table.ids.iter().map(String::from).zip(0..).collect();
        Self { pool, table, rows }
    }

    fn class_at(&self, row: usize) -> &str {
        &self.table.classes[self.table.labels[row].unwrap()]
    }

    fn class_of(&self, id: &str) -> &str {
        self.class_at(self.rows[id])
    }

    /// The share of the class's unlabelled objects that are among the nearest neighbours of its
    /// labelled ones, taken so many at a time. Each one that is found is a further example.
    fn by_neighbours(
        &self,
        scaled: &Array2<f32>,
        labelled: &[usize],
        class: &str,
        step: usize,
    ) -> f64 {
        let is_hit = |row: &usize| self.class_at(*row) == class;
        let mut left = Vec::from_iter((0..scaled.nrows()).map(|row| (f32::INFINITY, row)));
        left.retain(|(_, row)| !labelled.contains(row));
        let n_left = |left: &[(f32, usize)]| left.iter().filter(|it| is_hit(&it.1)).count() as f64;
        let (n_at_first, mut answered) = (n_left(&left), labelled.to_vec());
        for _ in 0..N_QUESTIONS / step {
            for example in answered.into_iter().filter(is_hit) {
                for (nearest, row) in &mut left {
                    let gap = &scaled.row(*row) - &scaled.row(example);
                    *nearest = nearest.min(gap.dot(&gap));
                }
            }
            left.sort_by(|a, b| a.0.total_cmp(&b.0));
            answered = left.drain(..step).map(|it| it.1).collect();
        }
        1.0 - n_left(&left) / n_at_first
    }
}

/// A project on that table, without its labels.
struct Run<'a> {
    truth: &'a Truth<'a>,
    project: Project,
    rng: ChaCha8Rng,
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
        let project = Project::init(folder.path().join("p.al"), truth.pool, &options, &|_| ());
        Self {
            truth,
            project: project.unwrap(),
            // The audit draws from the seed itself.
            rng: ChaCha8Rng::seed_from_u64(!seed),
            _folder: folder,
        }
    }

    fn answer<'b>(&mut self, ids: impl IntoIterator<Item = &'b str>)
    where
        'a: 'b,
    {
        let answers = ids.into_iter().map(|id| (id, self.truth.class_of(id)));
        self.project.answer(answers).unwrap();
    }

    fn answer_what_is_asked(&mut self) {
        for size in FIRST_BATCHES {
            let questions = self.project.next(size).unwrap();
            self.answer(questions.iter().map(|it| &*it.id));
        }
    }

    fn answer_at_random(&mut self) {
        let rows = rand::seq::index::sample(&mut self.rng, self.project.n_rows(), N_FIRST_LABELS);
        let ids = Vec::from_iter(rows.iter().map(|row| self.truth.table.ids.get(row)));
        self.answer(ids.iter().map(|id| &**id));
    }

    /// Means over the classes that have a label to start from. Each search is undone before the next.
    fn find(&mut self, step: usize) -> Figures {
        let Truth { table, rows, .. } = self.truth;
        let labelled = Vec::from_iter(self.project.labels().map(|(id, _)| rows[id]));
        let scaler = Scaling::Robust.fit(table.features.view());
        let scaled = scaler.transform(table.features.view()).unwrap();
        let (mut shares, mut n_unlabelled) = ([const { Vec::new() }; 3], 0.0);
        for class in &table.classes {
            let is_hit = |row: &usize| self.truth.class_at(*row) == class;
            let size = rows.values().copied().filter(is_hit).count();
            let n_known = labelled.iter().copied().filter(is_hit).count();
            if !(20..=90).contains(&size) {
                continue;
            } else if n_known == 0 {
                n_unlabelled += 1.0;
                continue;
            }
            shares[0].push(self.search(class, step) as f64 / (size - n_known) as f64);
            for (shares, step) in shares[1..].iter_mut().zip([N_QUESTIONS, step]) {
                shares.push(self.truth.by_neighbours(&scaled, &labelled, class, step));
            }
        }
        vec![
            ("found", mean(&shares[0])),
            ("by neighbours", mean(&shares[1])),
            ("by neighbours of those found too", mean(&shares[2])),
            ("classes", shares[0].len() as f64),
            ("classes with no label", n_unlabelled),
        ]
    }

    /// How many objects of `class` turn up.
    fn search(&mut self, class: &str, size: usize) -> usize {
        let search = Search {
            sought: Sought::Class(class.into()),
            size,
            ..Search::default()
        };
        let mut n_found = 0;
        for _ in 0..N_QUESTIONS / size {
            let questions = self.project.find(&search).unwrap();
            let ids = questions.iter().map(|it| &*it.id);
            n_found += ids
                .clone()
                .filter(|id| self.truth.class_of(id) == class)
                .count();
            self.answer(ids);
        }
        while self.project.n_labelled() > N_FIRST_LABELS {
            self.project.undo().unwrap();
        }
        n_found
    }

    /// Browses a page, corrects the errors that are not `overlooked`, and accepts the rest. Gives the
    /// number of corrections.
    fn turn_page(&mut self, survey: &Survey, order: Order, overlooked: f64) -> usize {
        let browse = Browse {
            order,
            ..Browse::default()
        };
        let page = self.project.browse(survey, &browse).unwrap();
        let pairs = page
            .iter()
            .map(|it| (&*it.id, it.suggestion.as_deref().unwrap()));
        let (right, wrong): (Vec<_>, Vec<_>) = pairs.partition(|&(id, class)| {
            self.truth.class_of(id) == class || self.rng.random_bool(overlooked)
        });
        self.answer(wrong.iter().map(|&(id, _)| id));
        self.project.validate(right).unwrap();
        wrong.len()
    }

    fn n_errors(&self, survey: &Survey) -> f64 {
        let wrong = (survey.predictions()).filter(|(id, class)| self.truth.class_of(id) != *class);
        wrong.count() as f64
    }

    /// Each first label, each page and each correction is one action.
    fn validate(&mut self, order: Order) -> Figures {
        let n_rows = self.project.n_rows();
        let (mut n_actions, mut to_95) = (N_FIRST_LABELS, None);
        while self.project.n_labelled() < n_rows {
            let survey = self.project.survey().unwrap();
            if self.n_errors(&survey) <= 0.05 * n_rows as f64 {
                to_95.get_or_insert(n_actions);
            }
            n_actions += 1 + self.turn_page(&survey, order, 0.0);
        }
        vec![
            ("actions", n_actions as f64),
            ("actions to 95% correct", to_95.unwrap_or(n_actions) as f64),
        ]
    }

    fn audit(&mut self, overlooked: f64) -> Figures {
        let before = self.judge(["accuracy before", "bias before", "coverage before"]);
        while 2 * self.project.n_labelled() < self.project.n_rows() {
            let survey = self.project.survey().unwrap();
            self.turn_page(&survey, Order::Surest, overlooked);
        }
        [before, self.judge(["accuracy", "bias", "coverage"])].concat()
    }

    /// The true accuracy, the estimate's error, and whether its interval holds, if there is one.
    fn judge(&mut self, names: [&'static str; 3]) -> Figures {
        let n_left = self.project.n_rows() - self.project.n_labelled();
        let survey = self.project.survey().unwrap();
        let truth = 1.0 - self.n_errors(&survey) / n_left as f64;
        let Some(estimate) = self.project.status().unwrap().accuracy else {
            return Figures::new();
        };
        let covers = (estimate.low..=estimate.high).contains(&truth);
        let values = [truth, estimate.value - truth, covers.into()];
        names.into_iter().zip(values).collect()
    }
}
