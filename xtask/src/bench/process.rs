//! `al train` and `al predict` as whole processes, beside pandas and a peer.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Context;

use super::cases::{Case, accuracy};
use super::command::{build_al, run, run_within};
use super::timing::{Ratios, ms, timed};
use super::{Bench, USUAL_C};

pub fn train_and_predict(bench: &mut Bench) -> anyhow::Result<()> {
    let al = build_al()?;
    let case = Case::gaussians("", 330_000, 32, 5, 1.0);
    let text = case.to_csv()?;
    let data = bench.peer.file("csv", text.as_bytes())?;
    let (model, our_output, their_output) = (
        bench.peer.file("json", &[])?,
        bench.peer.file("csv", &[])?,
        bench.peer.file("csv", &[])?,
    );
    let (c, gamma) = (USUAL_C.to_string(), case.gamma().to_string());

    let settings = [
        "--c",
        &c,
        "--gamma",
        &gamma,
        "--a",
        "30",
        "--scale",
        "standard",
        "--cache-mb",
        "1000",
    ];
    let (train, _) = timed(|| {
        run(Command::new(&al)
            .arg("train")
            .arg(&data)
            .args(settings)
            .arg("-o")
            .arg(&model))
    })?;
    let (predict, _) = timed(|| {
        run(Command::new(&al)
            .arg("predict")
            .args([&model, &data])
            .arg("-o")
            .arg(&our_output))
    })?;

    // A peer is stopped once it is slower than the other has been.
    let mut fastest = [(Duration::from_secs(600), "neither"); 2];
    for name in ["oneDAL", "LIBSVM"] {
        let pickle = bench.peer.file("pickle", &[])?;
        let steps = [
            ("train", vec![c.as_ref(), gamma.as_ref()]),
            ("predict", vec![their_output.as_os_str()]),
        ];
        for ((step, rest), fastest) in steps.into_iter().zip(&mut fastest) {
            let mut script = bench.peer.script("whole_process.py");
            let start = Instant::now();
            match run_within(
                script.args([step, name]).args([&data, &pickle]).args(rest),
                fastest.0,
            )? {
                Some(_) => *fastest = (start.elapsed(), name),
                None => break,
            }
        }
    }

    let (ours, theirs) = (predictions(&our_output)?, predictions(&their_output)?);
    let agreement = accuracy(&ours, &theirs);
    bench.require(
        agreement > 0.999,
        "the whole processes' predictions differ".into(),
    );
    let mut ratios = Ratios::with_target(3.0);
    let row = |((command, ours), (theirs, peer)): ((&str, f64), (Duration, &str))| {
        vec![
            format!("`al {command}`"),
            ms(ours),
            format!("{} ({peer})", ms(theirs.as_secs_f64())),
            ratios.cell(theirs.as_secs_f64(), ours),
        ]
    };
    bench.report.block(format!(
        "Times in ms on a CSV of {} MB: {} rows of 32 features in five Gaussian classes. {:.3}% of the predictions agree.",
        text.len() / 1_000_000,
        case.n_rows(),
        100.0 * agreement
    ));
    bench.report.table(
        &["Command", "Ours", "pandas and the faster peer", "Ratio"],
        [("train", train), ("predict", predict)]
            .into_iter()
            .zip(fastest)
            .map(row),
    );
    Ok(())
}

/// The second column of a file that has only numbers below its header.
fn predictions(path: &Path) -> anyhow::Result<Vec<usize>> {
    let class = |line: &str| line.split(',').nth(1)?.parse().ok();
    std::fs::read_to_string(path)?
        .lines()
        .skip(1)
        .map(class)
        .collect::<Option<_>>()
        .context("a prediction is not a class")
}
