//! Each sample's counts, beside the truth.

use std::collections::HashMap;
use std::ops::Range;

use al_label::{Basis, Interval};
use rayon::prelude::*;

use super::{Run, Truth, covers, mean};

const N_LABELS: usize = 500;

/// What a person accepts after those labels.
#[derive(Clone, Copy, Debug)]
pub enum Validation {
    /// This share of the objects, the surest first, with the wrong predictions corrected.
    Corrected(f64),
    /// The same, with the wrong predictions left unanswered.
    RightOnly(f64),
}

impl Validation {
    pub const ALL: [Self; 3] = [
        Self::Corrected(0.5),
        Self::Corrected(0.9),
        Self::RightOnly(0.7),
    ];
}

/// Means over the projects.
#[derive(Debug)]
#[allow(dead_code, reason = "the fields are there to be printed")]
pub struct Figures {
    /// The absolute errors, summed over samples and classes.
    error: f64,
    raw_error: f64,
    share_of_projects_better_than_raw: f64,
    /// The same for the classes' totals.
    pool_error: f64,
    pool_raw_error: f64,
    /// Of the true counts of 5 or more, of those of 50 or more, and of all.
    coverage: [f64; 3],
    worst_project_coverage: f64,
    /// The intervals' widths over the true counts of 5 or more, both summed.
    relative_width: f64,
    n_absences: f64,
    /// The absences that are given half an object or more, and the share of those that are marked.
    n_false_presences: f64,
    share_marked: f64,
    /// Those whose interval rules out absence.
    n_sure_false_presences: f64,
    n_raw_false_presences: f64,
    /// After validating, each project's [`accuracy`].
    accuracies: Vec<[f64; 4]>,
}

/// A class in a sample. One that the project never met has a count of exactly 0.
struct Cell {
    class: usize,
    truth: f64,
    count: Interval,
    n_raw: f64,
    is_marked: bool,
}

pub fn judge(truth: &Truth, seeds: Range<u64>, validation: Option<Validation>) -> Figures {
    let simulate = |seed| {
        let mut run = Run::new(truth, seed);
        run.label_up_to(N_LABELS, |id| truth.class_of[id]);
        validation.inspect(|&way| validate(&mut run, way));
        (cells(&mut run), validation.map(|_| accuracy(&mut run)))
    };
    let (projects, accuracies): (Vec<_>, Vec<_>) = seeds.into_par_iter().map(simulate).unzip();
    let each = |figure: &dyn Fn(&[Cell]) -> f64| mean(projects.iter().map(|it| figure(it)));
    let sum = |figure: fn(&Cell) -> f64| each(&|cells| cells.iter().map(figure).sum());
    let of_pool = |error: fn(&Cell) -> f64| {
        each(&|cells| {
            let mut errors = vec![0.0; truth.names.len()];
            cells.iter().for_each(|it| errors[it.class] += error(it));
            errors.into_iter().map(f64::abs).sum()
        })
    };
    let coverage = |cells: &[Cell], least| {
        let large = cells.iter().filter(|it| it.truth >= least);
        mean(large.map(|it| covers(it.count, it.truth)))
    };
    let gain = |it: &Cell| (it.n_raw - it.truth).abs() - (it.count.value - it.truth).abs();
    let n_false_presences = sum(|it| f64::from(it.is_false_presence()));
    Figures {
        error: sum(|it| (it.count.value - it.truth).abs()),
        raw_error: sum(|it| (it.n_raw - it.truth).abs()),
        share_of_projects_better_than_raw: each(&|it| {
            f64::from(it.iter().map(gain).sum::<f64>() > 0.0)
        }),
        pool_error: of_pool(|it| it.count.value - it.truth),
        pool_raw_error: of_pool(|it| it.n_raw - it.truth),
        coverage: [5.0, 50.0, 0.0].map(|least| each(&|cells| coverage(cells, least))),
        worst_project_coverage: (projects.iter().map(|it| coverage(it, 5.0))).fold(1.0, f64::min),
        relative_width: sum(|it| f64::from(it.truth >= 5.0) * (it.count.high - it.count.low))
            / sum(|it| f64::from(it.truth >= 5.0) * it.truth),
        n_absences: sum(|it| f64::from(it.truth == 0.0)),
        accuracies: accuracies.into_iter().flatten().collect(),
        n_false_presences,
        share_marked: sum(|it| f64::from(it.is_false_presence() && it.is_marked))
            / n_false_presences,
        n_sure_false_presences: sum(|it| f64::from(it.truth == 0.0 && it.count.low > 0.0)),
        n_raw_false_presences: sum(|it| f64::from(it.truth == 0.0 && it.n_raw > 0.0)),
    }
}

impl Cell {
    fn is_false_presence(&self) -> bool {
        self.truth == 0.0 && self.count.value >= 0.5
    }
}

/// The id, class and confidence of each prediction, the surest first.
fn predictions(run: &mut Run) -> Vec<(String, String, f32)> {
    let mut csv = Vec::new();
    run.project.export().unwrap().write_csv(&mut csv).unwrap();
    let rows = csv::Reader::from_reader(&*csv).into_records();
    let rows = rows
        .map(Result::unwrap)
        .filter(|row| &row[row.len() - 1] == "model");
    let mut rows: Vec<(_, _, f32)> =
        (rows.map(|row| (row[0].into(), row[1].into(), row[2].parse().unwrap()))).collect();
    rows.sort_by(|a, b| b.2.total_cmp(&a.2));
    rows
}

/// The accuracy on the objects that are left, the model's mean confidence in them, and the ends of
/// the estimate's interval, which rules nothing out where it is withheld.
fn accuracy(run: &mut Run) -> [f64; 4] {
    let (rows, truth) = (predictions(run), run.truth);
    let right = rows
        .iter()
        .map(|row| f64::from(truth.names[truth.class_of[&row.0]] == row.1));
    let estimate = run.project.status().unwrap().accuracy;
    let (low, high) = estimate.map_or((0.0, 1.0), |it| (it.low, it.high));
    [
        mean(right),
        mean(rows.iter().map(|row| row.2.into())),
        low,
        high,
    ]
}

fn validate(run: &mut Run, way: Validation) {
    let mut rows = predictions(run);
    let (Validation::Corrected(share) | Validation::RightOnly(share)) = way;
    rows.truncate((share * rows.len() as f64) as usize);
    let answers = rows.iter().filter_map(|row| {
        let class = &*run.truth.names[run.truth.class_of[&row.0]];
        (matches!(way, Validation::Corrected(_)) || class == row.1).then_some((&*row.0, class))
    });
    run.project.answer(answers).unwrap();
}

fn cells(run: &mut Run) -> Vec<Cell> {
    let (truth, mut sizes) = (run.truth, HashMap::<_, f64>::new());
    for (row, class) in truth.table.labels.iter().enumerate() {
        let sample = truth
            .table
            .samples
            .as_ref()
            .map_or("", |it| it.name_of(row));
        *sizes.entry((sample, class.unwrap())).or_default() += 1.0;
    }
    let table = run.project.counts().unwrap().at_level(None);
    let (mut cells, (value, low, high)) = (Vec::new(), (0.0, 0.0, 0.0));
    for (class, name) in truth.names.iter().enumerate() {
        let column = table.classes.iter().position(|it| it == name);
        for sample in &table.samples {
            let found = column.map(|at| sample.counts[at]);
            cells.push(Cell {
                class,
                truth: sizes.get(&(&*sample.name, class)).copied().unwrap_or(0.0),
                count: found.map_or(Interval { value, low, high }, |it| it.count),
                n_raw: found.map_or(0.0, |it| it.n_raw as f64),
                is_marked: found.is_some_and(|it| it.basis == Basis::Predicted),
            });
        }
    }
    cells
}
