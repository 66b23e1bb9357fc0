//! SVM fit and predict beside linfa-svm, which is built outside the workspace.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::command::{in_checkout, run, run_within};
use super::svm::time_ours;
use super::timing::{Ratios, ms};
use super::{Bench, USUAL_C};

/// linfa-svm, on the cases that it finishes in time.
pub fn fit_and_predict(bench: &mut Bench) -> anyhow::Result<()> {
    const LIMIT: Duration = Duration::from_secs(15);
    let target = in_checkout("target/peers/linfa");
    let mut build = Command::new(env!("CARGO"));
    build
        .args(["build", "--release", "--quiet", "--manifest-path"])
        .arg(in_checkout("xtask/peers/linfa/Cargo.toml"));
    run(build.arg("--target-dir").arg(&target))?;

    let (mut fits, mut predicts) = (Ratios::with_target(2.0), Ratios::with_target(2.0));
    let mut rows = Vec::new();
    for (case, _) in bench.cases_at_each_size() {
        eprintln!("linfa: {}, {} rows", case.name, case.n_rows());
        let ours = time_ours(&case, USUAL_C)?;
        let (peer, (train, classes)) = (&mut bench.peer, case.train());
        let arguments = json!({
            "train": peer.array(train)?, "classes": classes, "test": peer.array(case.test().0)?,
            "c_and_gamma": [USUAL_C, case.gamma()],
        });
        let case_file = peer.file("json", arguments.to_string().as_bytes())?;
        let mut row = vec![case.name.to_owned(), case.n_rows().to_string()];
        match run_within(
            Command::new(target.join("release/linfa-peer")).arg(case_file),
            LIMIT,
        )? {
            Some(printed) => {
                let [fit, predict]: [f64; 2] = serde_json::from_slice(&printed)?;
                row.extend([
                    ms(fit),
                    fits.cell(fit, ours.fit),
                    ms(predict),
                    predicts.cell(predict, ours.predict),
                ]);
            }
            None => row.extend([
                format!("not done in {LIMIT:?}"),
                String::new(),
                String::new(),
                String::new(),
            ]),
        }
        rows.push(row);
    }
    bench.report.block(format!(
        "linfa-svm's times in ms, one pair after another, at C = {USUAL_C}. It uses one thread."
    ));
    bench
        .report
        .table(&["Data", "Rows", "Fit", "Ratio", "Predict", "Ratio"], rows);
    bench.report.block(format!(
        "{} {}",
        fits.summary("Fit"),
        predicts.summary("Predict")
    ));
    Ok(())
}
