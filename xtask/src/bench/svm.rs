//! SVM fit and predict beside LIBSVM and oneDAL.

use std::path::Path;

use anyhow::Context;
use serde::Deserialize;
use serde_json::json;
use svm_prob::Model;

use super::cases::{Case, accuracy};
use super::command::run;
use super::peer::Peer;
use super::timing::{Ratios, ms, timed};
use super::{Bench, USUAL_C};

/// How much worse than LIBSVM's our dual objective may be, relative to it.
const OBJECTIVE_SLACK: f64 = 1e-4;

#[derive(Deserialize)]
struct Theirs {
    fit: f64,
    predict: f64,
    predictions: Vec<usize>,
    n_support_vectors: usize,
    objective: Option<f64>,
}

pub struct Ours {
    pub fit: f64,
    pub predict: f64,
    model: Model,
}

pub fn time_ours(case: &Case, c: f64) -> anyhow::Result<Ours> {
    let (features, classes) = case.train();
    let (fit, model) = timed(|| case.params(c).fit(features, classes))?;
    let (predict, _) = timed(|| model.probabilities(case.test().0))?;
    Ok(Ours {
        fit,
        predict,
        model,
    })
}

fn time_peer(
    peer: &mut Peer,
    name: &str,
    case: &Case,
    c: f64,
    threads: usize,
) -> anyhow::Result<Theirs> {
    let (train, classes) = case.train();
    let arguments = json!({
        "peer": name, "train": peer.array(train)?, "classes": classes, "test": peer.array(case.test().0)?,
        "c": c, "gamma": case.gamma(), "threads": threads,
    });
    peer.call("speed.fit_and_predict", arguments)
}

/// How much worse than `libsvm`'s the objective of the model in `model_file` is, relative to it.
fn objective_excess(peer: &mut Peer, model_file: &Path, libsvm: &Theirs) -> anyhow::Result<f64> {
    let ours: f64 = peer.call("speed.our_objective", json!({ "model_file": model_file }))?;
    let theirs = libsvm.objective.context("LIBSVM gave no objective")?;
    Ok((ours - theirs) / theirs.abs())
}

/// Every case, size and `C`; then the usual `C` on one thread and at each lower SIMD level.
pub fn fit_and_predict(bench: &mut Bench) -> anyhow::Result<()> {
    let (mut fits, mut predicts) = (Ratios::with_target(3.0), Ratios::with_target(2.0));
    let mut variants = Variants::new();
    let mut rows = Vec::new();
    for (case, whole) in bench.cases_at_each_size() {
        for c in bench.cs() {
            let label = format!("{}, {} rows, C = {c}", case.name, case.n_rows());
            eprintln!("svm: {label}");
            let ours = time_ours(&case, c)?;
            let threads = rayon::current_num_threads();
            let libsvm = time_peer(&mut bench.peer, "LIBSVM", &case, c, threads)?;
            let onedal = time_peer(&mut bench.peer, "oneDAL", &case, c, threads)?;

            let model_file = bench.peer.file("json", &serde_json::to_vec(&ours.model)?)?;
            let excess = objective_excess(&mut bench.peer, &model_file, &libsvm)?;
            let support_ratio =
                ours.model.n_support_vectors() as f64 / libsvm.n_support_vectors as f64;
            bench.require(
                excess <= OBJECTIVE_SLACK,
                format!("{label}: the dual objective is worse than LIBSVM's"),
            );
            bench.require(
                (support_ratio - 1.0).abs() <= 0.05,
                format!("{label}: the support vectors differ by over 5%"),
            );
            let (test, truth) = case.test();
            rows.push(vec![
                case.name.to_owned(),
                case.n_rows().to_string(),
                c.to_string(),
                ms(ours.fit),
                ms(libsvm.fit),
                ms(onedal.fit),
                fits.cell(libsvm.fit.min(onedal.fit), ours.fit),
                ms(ours.predict),
                ms(libsvm.predict),
                ms(onedal.predict),
                predicts.cell(libsvm.predict.min(onedal.predict), ours.predict),
                format!("{excess:+.0e}"),
                format!(
                    "{} / {}",
                    ours.model.n_support_vectors(),
                    libsvm.n_support_vectors
                ),
                format!(
                    "{:.3} / {:.3}",
                    accuracy(&ours.model.predict(test)?, truth),
                    accuracy(&libsvm.predictions, truth)
                ),
            ]);
            if whole && c == USUAL_C {
                variants.add(bench, &case, &ours, &libsvm)?;
            }
        }
    }
    bench.report.block(
        "Times in ms. Our prediction gives probabilities, and the peers' only labels. Ratios are to the faster peer. \
         The objective's excess is relative to LIBSVM's, and negative where ours is better.",
    );
    let header = [
        "Data",
        "Rows",
        "C",
        "Fit",
        "LIBSVM",
        "oneDAL",
        "Ratio",
        "Predict",
        "LIBSVM",
        "oneDAL",
        "Ratio",
        "Objective excess",
        "Support vectors, ours / LIBSVM",
        "Accuracy, ours / LIBSVM",
    ];
    bench.report.table(&header, rows);
    bench.report.block(format!(
        "{} {}",
        fits.summary("Fit"),
        predicts.summary("Predict")
    ));
    variants.write(bench)
}

/// The whole cases at the usual `C`, under other conditions.
struct Variants {
    one_thread: Vec<Vec<String>>,
    one_thread_fits: Ratios,
    one_thread_predicts: Ratios,
    levels: Vec<Vec<String>>,
    /// The most features so far, the case's name, and its prediction's rate in the matrix product.
    widest: (usize, &'static str, f64),
}

impl Variants {
    fn new() -> Self {
        Self {
            one_thread: Vec::new(),
            one_thread_fits: Ratios::with_target(3.0),
            one_thread_predicts: Ratios::with_target(2.0),
            levels: Vec::new(),
            widest: (0, "", 0.0),
        }
    }

    fn add(
        &mut self,
        bench: &mut Bench,
        case: &Case,
        ours: &Ours,
        libsvm: &Theirs,
    ) -> anyhow::Result<()> {
        let alone = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()?
            .install(|| time_ours(case, USUAL_C))?;
        let onedal = time_peer(&mut bench.peer, "oneDAL", case, USUAL_C, 1)?;
        self.one_thread.push(vec![
            case.name.to_owned(),
            ms(alone.fit),
            self.one_thread_fits
                .cell(libsvm.fit.min(onedal.fit), alone.fit),
            ms(alone.predict),
            self.one_thread_predicts
                .cell(libsvm.predict.min(onedal.predict), alone.predict),
        ]);

        // The level is fixed when a process starts.
        for (level, _) in al_simd::supported_levels() {
            let model_file = bench.peer.file("json", &[])?;
            let mut child = super::child(&["fit", case.name])?;
            let [fit, predict]: [f64; 2] =
                serde_json::from_slice(&run(child.arg(&model_file).env("AL_SIMD", level))?)?;
            let excess = objective_excess(&mut bench.peer, &model_file, libsvm)?;
            bench.require(
                excess <= OBJECTIVE_SLACK,
                format!(
                    "{} at {level}: the dual objective is worse than LIBSVM's",
                    case.name
                ),
            );
            self.levels.push(vec![
                case.name.to_owned(),
                level.to_owned(),
                ms(fit),
                ms(predict),
                format!("{excess:+.0e}"),
            ]);
        }

        let (n_rows, n_features) = case.test().0.dim();
        if n_features > self.widest.0 {
            let operations = 2 * n_rows * n_features * ours.model.n_support_vectors();
            self.widest = (n_features, case.name, operations as f64 / ours.predict);
        }
        Ok(())
    }

    fn write(self, bench: &mut Bench) -> anyhow::Result<()> {
        if self.one_thread.is_empty() {
            return Ok(());
        }
        let peak: f64 = bench.peer.call("speed.matrix_product_flops", json!({}))?;
        let report = &mut bench.report;
        report.block(format!("With one thread on both sides, at C = {USUAL_C}:"));
        report.table(
            &["Data", "Fit", "Ratio", "Predict", "Ratio"],
            self.one_thread,
        );
        report.block(format!(
            "{} {}",
            self.one_thread_fits.summary("Fit"),
            self.one_thread_predicts.summary("Predict")
        ));
        report.block("At each SIMD level that the processor has:");
        report.table(
            &["Data", "Level", "Fit", "Predict", "Objective excess"],
            self.levels,
        );
        let (_, name, rate) = self.widest;
        report.block(format!(
            "Prediction on {name} runs at {:.0} GFLOP/s, {:.0}% of the {:.0} GFLOP/s of NumPy's f32 matrix product.",
            rate / 1e9,
            100.0 * rate / peak,
            peak / 1e9
        ));
        Ok(())
    }
}

/// The child's side of a run at one SIMD level: saves the model, and prints the two times.
pub fn fit_in_child(case: &Case, model_file: &Path) -> anyhow::Result<()> {
    let ours = time_ours(case, USUAL_C)?;
    std::fs::write(model_file, serde_json::to_vec(&ours.model)?)?;
    println!("{}", json!([ours.fit, ours.predict]));
    Ok(())
}
