//! A new project's first predictions, beside those of the model that it starts from.

use std::fs::{self, File};
use std::ops::Range;
use std::path::Path;

use al_data::CsvWriter;
use al_label::{Project, ProjectOptions};
use ndarray::Axis;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Truth, mean};

const N_EARLIER: usize = 3000;
const MAX_LATER: usize = 10_000;

/// Mean accuracies on the objects that the earlier project did not have.
#[derive(Debug)]
#[allow(dead_code, reason = "the fields are there to be printed")]
pub struct Figures {
    earlier_model: f64,
    from_project: f64,
    from_model: f64,
}

pub fn judge(truth: &Truth, seeds: Range<u64>) -> Figures {
    let outcomes = Vec::from_iter(seeds.map(|seed| simulate(truth, seed)));
    let [earlier_model, from_project, from_model] =
        [0, 1, 2].map(|at| mean(outcomes.iter().map(|it| it[at])));
    Figures {
        earlier_model,
        from_project,
        from_model,
    }
}

fn simulate(truth: &Truth, seed: u64) -> [f64; 3] {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let mut rows = Vec::from_iter(0..truth.table.labels.len());
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    rows.truncate(N_EARLIER + MAX_LATER);
    let (earlier, later) = rows.split_at(N_EARLIER);
    write(truth, earlier, &path("earlier.csv"));
    write(truth, later, &path("later.csv"));
    let accuracy = |classes: Vec<&str>| {
        let pairs = classes.into_iter().zip(later);
        mean(pairs.map(|(class, &row)| f64::from(class == name(truth, row))))
    };

    let options = ProjectOptions::default();
    let project = Project::init(path("earlier.al"), path("earlier.csv"), &options, &|_| ());
    let export = project.unwrap().export().unwrap();
    let (model, mut classes) = (export.model().unwrap(), Vec::new());
    model
        .write(File::create(path("model.json")).unwrap())
        .unwrap();
    let report = model.predict(path("later.csv"), &options.data, &|_| (), |stretch| {
        classes.extend(stretch.classes.iter().map(|&it| &*model.classes()[it]));
        Ok(())
    });
    report.unwrap();

    let [from_project, from_model] = ["earlier.al", "model.json"].map(|from| {
        let options = ProjectOptions {
            from: Some(path(from)),
            ignore_labels: true,
            ..ProjectOptions::default()
        };
        let project = Project::init(path("later.al"), path("later.csv"), &options, &|_| ());
        let export = project.unwrap().export().unwrap();
        fs::remove_file(path("later.al")).unwrap();
        accuracy(export.predictions().map(|(_, class)| class).collect())
    });
    [accuracy(classes), from_project, from_model]
}

/// Writes `rows` as a table of their own.
fn write(truth: &Truth, rows: &[usize], path: &Path) {
    let features = truth.table.features.select(Axis(0), rows);
    let header = (0..features.ncols()).map(|at| format!("f{at}"));
    let header = header.chain(["label".into()]);
    let mut csv = CsvWriter::new(File::create(path).unwrap(), header).unwrap();
    let written = csv.write_rows(rows.len(), |at, row| {
        row.numbers(features.row(at)).text(name(truth, rows[at]))
    });
    written.unwrap();
}

fn name(truth: &Truth, row: usize) -> &str {
    &truth.names[truth.table.labels[row].unwrap()]
}
