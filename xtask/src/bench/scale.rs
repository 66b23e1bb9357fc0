//! Large problems, each in a process of its own so that its peak memory can be read.

use std::io::Read;
use std::path::Path;
use std::time::Instant;

use al_data::Scaling;
use al_loop::{Learner, RowId, Rows};
use anyhow::Context;
use clap::ValueEnum;
use ndarray::Array2;
use svm_prob::SvmParams;

use super::cases::{Case, accuracy};
use super::command::run;
use super::search::Rounds;
use super::{Bench, USUAL_C};

/// Where Debian's `dataset-fashion-mnist` puts its files.
const FASHION: &str = "/usr/share/datasets/fashion-mnist";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Problem {
    Fashion,
    TwoClasses,
    ManyClasses,
    SmallPool,
    LargePool,
}

pub fn all(bench: &mut Bench) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for &problem in Problem::value_variants() {
        if problem == Problem::Fashion && !Path::new(FASHION).exists() {
            bench.report.block("Left out: all of Fashion-MNIST, which is read from Debian's dataset-fashion-mnist.");
            continue;
        }
        let name = problem.to_possible_value().expect("no variant is skipped");
        eprintln!("scale: {}", name.get_name());
        rows.push(serde_json::from_slice(&run(&mut super::child(&[
            "scale",
            name.get_name(),
        ])?)?)?);
    }
    let cache_mb = SvmParams::default().cache_bytes >> 20;
    bench.report.block(format!("C = {USUAL_C} and the default cache of {cache_mb} MB. All but Fashion-MNIST are Gaussian classes."));
    bench.report.table(
        &[
            "Problem",
            "Rows x features",
            "Classes",
            "Result",
            "Support vectors",
            "Data, MB",
            "Peak, MB",
        ],
        rows,
    );
    Ok(())
}

/// The child's side: runs `problem`, and prints its row of the table.
pub fn run_in_child(problem: Problem) -> anyhow::Result<()> {
    let case = match problem {
        Problem::Fashion => fashion()?,
        Problem::TwoClasses => Case::gaussians("Two classes", 210_000, 16, 2, 0.5),
        Problem::ManyClasses => Case::gaussians("Many classes", 34_000, 32, 120, 0.8),
        Problem::SmallPool => Case::gaussians("Pool", 100_000, 32, 5, 0.3),
        Problem::LargePool => Case::gaussians("Pool", 1_000_000, 32, 5, 0.3),
    };
    let params = SvmParams {
        cache_bytes: SvmParams::default().cache_bytes,
        ..case.params(USUAL_C)
    };
    let outcome = match problem {
        Problem::SmallPool | Problem::LargePool => query(&case, params)?,
        _ => fit_and_predict(&case, &params)?,
    };
    let row = [
        case.name.to_owned(),
        format!("{} x {}", outcome.n_rows, case.features.ncols()),
        case.n_classes().to_string(),
        outcome.result,
        outcome.n_support_vectors.to_string(),
        ((case.features.len() * size_of::<f32>()) >> 20).to_string(),
        peak_megabytes().map_or("unknown".into(), |peak| peak.to_string()),
    ];
    println!("{}", serde_json::to_string(&row)?);
    Ok(())
}

struct Outcome {
    n_rows: usize,
    result: String,
    n_support_vectors: usize,
}

fn fit_and_predict(case: &Case, params: &SvmParams) -> anyhow::Result<Outcome> {
    let n_rows = case.n_rows() - 10_000;
    let (train, test) = case.features.view().split_at(ndarray::Axis(0), n_rows);
    let start = Instant::now();
    let model = params.fit(train, &case.classes[..n_rows])?;
    let fit = start.elapsed().as_secs_f64();
    let accuracy = accuracy(&model.predict(test)?, &case.classes[n_rows..]);
    let predict = start.elapsed().as_secs_f64() - fit;
    Ok(Outcome {
        n_rows,
        result: format!("fit {fit:.1} s; 10,000 rows in {predict:.2} s, accuracy {accuracy:.3}"),
        n_support_vectors: model.n_support_vectors(),
    })
}

/// Times rounds, and then checks the picks of further ones against the whole pool's scores.
fn query(case: &Case, params: SvmParams) -> anyhow::Result<Outcome> {
    const ROUNDS: usize = 10;
    const BATCH_SIZE: usize = 10;
    let mut rounds = Rounds::start(case, params, 2000)?;
    let seconds = rounds.mean_seconds(ROUNDS, BATCH_SIZE)?;
    let n_support_vectors = rounds.active.trained()?.n_support_vectors().unwrap_or(0);
    let mut n_exact = 0;
    for _ in 0..ROUNDS {
        let picks = rounds.active.propose(BATCH_SIZE, &[])?;
        let values = rounds.active.trained()?.probabilities(Rows::Pool)?.values();
        let confidences = values.fold_axis(ndarray::Axis(1), 0.0, |top, &p| p.max(*top));
        let mut unlabelled: Vec<RowId> = (0..case.n_rows()).map(RowId).collect();
        unlabelled.retain(|&row| rounds.active.labels().get(row).is_none());
        unlabelled.select_nth_unstable_by(BATCH_SIZE, |a, b| {
            confidences[a.0].total_cmp(&confidences[b.0])
        });
        n_exact += picks
            .iter()
            .filter(|row| unlabelled[..BATCH_SIZE].contains(row))
            .count();
        picks.iter().try_for_each(|row| rounds.label(row.0))?;
    }
    let n_picks = ROUNDS * BATCH_SIZE;
    Ok(Outcome {
        n_rows: case.n_rows(),
        result: format!(
            "a round of 10 at 2,000 labels: {seconds:.3} s; {n_exact} of {n_picks} picks exact"
        ),
        n_support_vectors,
    })
}

/// The 60,000 training images and then the 10,000 test images, z-scored.
fn fashion() -> anyhow::Result<Case> {
    let read = |kind: &str, header_bytes: usize| {
        let mut values = Vec::new();
        for part in ["train", "t10k"] {
            let path = format!("{FASHION}/{part}-{kind}-ubyte.gz");
            let mut file = flate2::read::GzDecoder::new(std::fs::File::open(&path).context(path)?);
            file.read_exact(&mut vec![0; header_bytes])?;
            file.read_to_end(&mut values)?;
        }
        anyhow::Ok(values)
    };
    let classes: Vec<usize> = read("labels-idx1", 8)?
        .into_iter()
        .map(usize::from)
        .collect();
    let mut features =
        Array2::from_shape_vec((classes.len(), 28 * 28), read("images-idx3", 16)?)?.mapv(f32::from);
    Scaling::Standard
        .fit(features.view())
        .transform_in_place(features.view_mut())?;
    Ok(Case {
        name: "Fashion-MNIST",
        features,
        classes,
    })
}

/// The most memory that this process has held; known on Linux only.
fn peak_megabytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: usize = status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kilobytes >> 10)
}
