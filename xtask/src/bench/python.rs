//! The Python package beside the peers, all timed from Python.

use serde::Deserialize;
use serde_json::json;

use super::cases::accuracy;
use super::search::{FIRST_LABELS, POOL_ROWS, ROUNDS};
use super::timing::{Ratios, ms};
use super::{Bench, USUAL_C};

/// The share of rows on which `SVC` must predict what LIBSVM does.
const AGREEMENT: f64 = 0.99;

#[derive(Deserialize)]
struct Times {
    fit: f64,
    predict: f64,
    one_row: f64,
    predictions: Vec<usize>,
}

pub fn package(bench: &mut Bench) -> anyhow::Result<()> {
    bench.peer.install_package()?;
    fit_and_predict(bench)?;
    rounds(bench)
}

fn fit_and_predict(bench: &mut Bench) -> anyhow::Result<()> {
    let [mut fits, mut predicts, mut single_rows] = [3.0, 3.0, 1.0].map(Ratios::with_target);
    let mut rows = Vec::new();
    for (case, _) in bench.cases_at_each_size() {
        let label = format!("{}, {} rows", case.name, case.n_rows());
        eprintln!("python: {label}");
        let (train, classes) = case.train();
        let mut arguments = json!({
            "train": bench.peer.array(train)?, "classes": classes,
            "test": bench.peer.array(case.test().0)?, "c": USUAL_C, "gamma": case.gamma(),
        });
        let mut time = |name: &str| -> anyhow::Result<Times> {
            arguments["name"] = name.into();
            (bench.peer).call("package.fit_and_predict", arguments.clone())
        };
        let (ours, libsvm, onedal) = (time("al-learn")?, time("LIBSVM")?, time("oneDAL")?);
        let agreement = accuracy(&ours.predictions, &libsvm.predictions);
        let disagreement = format!("{label}: the predictions are not LIBSVM's");
        bench.require(agreement >= AGREEMENT, disagreement);
        rows.push(vec![
            case.name.to_owned(),
            case.n_rows().to_string(),
            ms(ours.fit),
            fits.cell(libsvm.fit.min(onedal.fit), ours.fit),
            ms(ours.predict),
            predicts.cell(libsvm.predict.min(onedal.predict), ours.predict),
            ms(ours.one_row),
            single_rows.cell(libsvm.one_row, ours.one_row),
            format!("{agreement:.4}"),
        ]);
    }
    bench.report.block(format!(
        "Times in ms at C = {USUAL_C}. `SVC` is given `float64`, which it converts, and each peer its own type. \
         Ratios are to the faster of LIBSVM and oneDAL, and for one row to LIBSVM."
    ));
    let header = "Data,Rows,Fit,Ratio,Predict,Ratio,One row,Ratio,Agreement with LIBSVM";
    (bench.report).table(&Vec::from_iter(header.split(',')), rows);
    let summaries = [
        fits.summary("Fit"),
        predicts.summary("Predict"),
        single_rows.summary("One row"),
    ];
    bench.report.block(summaries.join(" "));
    Ok(())
}

fn rounds(bench: &mut Bench) -> anyhow::Result<()> {
    let (mut ratios, mut rows) = (Ratios::with_target(200.0), Vec::new());
    for case in Vec::from_iter(bench.cases.iter().map(|case| case.head(POOL_ROWS))) {
        eprintln!("python: rounds on {}", case.name);
        let arguments = json!({
            "features": bench.peer.array(case.features.view())?, "classes": case.classes,
            "n_first": FIRST_LABELS, "n_rounds": ROUNDS, "c": USUAL_C, "gamma": case.gamma(),
        });
        let [ours, theirs]: [f64; 2] = bench.peer.call("package.rounds", arguments)?;
        let ratio = ratios.cell(theirs, ours);
        rows.push(vec![case.name.to_owned(), ms(ours), ms(theirs), ratio]);
    }
    bench.report.block(
        "Times in ms of a round of least confidence by `ActiveLearner` with `SVC`, as in the part `round`.",
    );
    (bench.report).table(&["Data", "Ours", "scikit-activeml", "Ratio"], rows);
    bench.report.block(ratios.summary("Round"));
    Ok(())
}
