//! Grid search, and one round of Luo's loop: the work that refits an SVM many times.

use std::sync::Arc;
use std::time::Instant;

use al_loop::{ActiveLoop, ClassId, RowId, SvmLearner, Uncertainty};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;
use serde_json::json;
use svm_prob::{GridSearch, SvmParams, stratified_folds};

use super::cases::Case;
use super::timing::{Ratios, ms, timed};
use super::{Bench, CS, USUAL_C};

/// The size of Luo et al.'s pool.
pub const POOL_ROWS: usize = 6430;
pub const FIRST_LABELS: usize = 1000;
pub const ROUNDS: usize = 1000;

/// Five folds of three gammas by three values of `C`, beside `GridSearchCV`.
pub fn grid(bench: &mut Bench) -> anyhow::Result<()> {
    #[derive(Deserialize)]
    struct Theirs {
        peer: String,
        seconds: f64,
        accuracy: f64,
    }

    let mut ratios = Ratios::with_target(15.0);
    let mut rows = Vec::new();
    for (case, _) in bench.cases_at_each_size() {
        eprintln!("grid: {}, {} rows", case.name, case.n_rows());
        let (features, classes) = case.train();
        let search = GridSearch {
            base: case.params(USUAL_C),
            gammas: [0.25, 1.0, 4.0].map(|factor| factor * case.gamma()).into(),
            cs: CS.into(),
            slopes: Vec::new(),
            n_folds: 5,
        };
        let folds = stratified_folds(classes, search.n_folds, &mut ChaCha8Rng::seed_from_u64(0));
        let (seconds, report) = timed(|| search.run_on_folds(features, classes, &folds))?;
        let accuracy = report
            .cells()
            .iter()
            .map(|cell| cell.accuracy)
            .fold(0.0, f64::max);
        let arguments = json!({
            "features": bench.peer.array(features)?, "classes": classes, "folds": folds,
            "cs": search.cs, "gammas": search.gammas,
        });
        let theirs: Theirs = bench.peer.call("speed.grid_search", arguments)?;
        // Our most probable class and LIBSVM's vote can part on a few rows, which a small sample magnifies.
        let slack = 0.01 + 0.5 / (classes.len() as f64).sqrt();
        bench.require(
            accuracy >= theirs.accuracy - slack,
            format!("{}: the grid's best accuracy is lower", case.name),
        );
        rows.push(vec![
            case.name.to_owned(),
            case.n_rows().to_string(),
            ms(seconds),
            format!("{} ({})", ms(theirs.seconds), theirs.peer),
            ratios.cell(theirs.seconds, seconds),
            format!("{accuracy:.3} / {:.3}", theirs.accuracy),
        ]);
    }
    bench.report.block("Times in ms for three gammas, three values of C and five folds. Ours includes the search for A.");
    bench.report.table(
        &[
            "Data",
            "Rows",
            "Ours",
            "GridSearchCV",
            "Ratio",
            "Best accuracy, ours / theirs",
        ],
        rows,
    );
    bench.report.block(ratios.summary("Grid search"));
    Ok(())
}

/// Least-confidence rounds from 1,000 to 2,000 labels, beside scikit-activeml and a bare oneDAL.
pub fn rounds(bench: &mut Bench) -> anyhow::Result<()> {
    let (mut to_library, mut to_bare) = (Ratios::with_target(200.0), Ratios::with_target(25.0));
    let mut rows = Vec::new();
    for case in Vec::from_iter(bench.cases.iter().map(|case| case.head(POOL_ROWS))) {
        for c in bench.cs() {
            eprintln!("round: {}, C = {c}", case.name);
            let (seconds, labelled) = time_rounds(&case, case.params(c))?;
            // The peers refit from nothing, so their middle round stands for all of them.
            let arguments = json!({
                "features": bench.peer.array(case.features.view())?, "classes": case.classes,
                "labelled": labelled[..FIRST_LABELS + ROUNDS / 2], "c": c, "gamma": case.gamma(),
            });
            let [library, bare]: [f64; 2] = bench.peer.call("speed.luo_round", arguments)?;
            rows.push(vec![
                case.name.to_owned(),
                c.to_string(),
                ms(seconds),
                ms(library),
                to_library.cell(library, seconds),
                ms(bare),
                to_bare.cell(bare, seconds),
            ]);
        }
    }
    bench.report.block(format!(
        "Times in ms to refit, rescore a pool of at most {POOL_ROWS} and pick a row. Ours is the mean of {ROUNDS} rounds \
         from {FIRST_LABELS} labels on; the peers are timed on the labels of our middle round."
    ));
    bench.report.table(
        &[
            "Data",
            "C",
            "Ours",
            "scikit-activeml",
            "Ratio",
            "Bare oneDAL",
            "Ratio",
        ],
        rows,
    );
    bench.report.block(format!(
        "{} {}",
        to_library.summary("scikit-activeml"),
        to_bare.summary("oneDAL")
    ));
    Ok(())
}

fn time_rounds(case: &Case, params: SvmParams) -> anyhow::Result<(f64, Vec<usize>)> {
    let mut rounds = Rounds::start(case, params, FIRST_LABELS)?;
    Ok((rounds.mean_seconds(ROUNDS, 1)?, rounds.labelled))
}

/// Luo's loop over a whole case, with its true classes for answers.
pub struct Rounds<'a> {
    pub active: ActiveLoop<'a, SvmLearner<'a>>,
    classes: &'a [usize],
    /// In the order in which they were labelled.
    labelled: Vec<usize>,
}

impl<'a> Rounds<'a> {
    /// Labels the first `n_labels` rows, fits, and scores the pool once.
    pub fn start(case: &'a Case, params: SvmParams, n_labels: usize) -> anyhow::Result<Self> {
        let learner = SvmLearner::new(params, case.features.view())?;
        let active = ActiveLoop::new(
            case.features.view(),
            learner,
            Arc::new(Uncertainty::LeastConfidence),
            0,
        );
        let mut rounds = Self {
            active,
            classes: &case.classes,
            labelled: Vec::new(),
        };
        (0..n_labels).try_for_each(|row| rounds.label(row))?;
        rounds.active.propose(1, &[])?;
        Ok(rounds)
    }

    /// Runs `count` rounds of `batch_size` labels.
    pub fn mean_seconds(&mut self, count: usize, batch_size: usize) -> anyhow::Result<f64> {
        let start = Instant::now();
        for _ in 0..count {
            self.active
                .propose(batch_size, &[])?
                .into_iter()
                .try_for_each(|row| self.label(row.0))?;
        }
        // The last labels are still to be learnt, and belong to the last round.
        self.active.propose(batch_size, &[])?;
        Ok(start.elapsed().as_secs_f64() / count as f64)
    }

    pub fn label(&mut self, row: usize) -> al_loop::Result<()> {
        self.labelled.push(row);
        self.active
            .set_label(RowId(row), Some(ClassId(self.classes[row])))
    }
}
