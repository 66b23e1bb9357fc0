//! `cargo xtask replicate`: both papers' experiments, and a report on their claims.

mod baseline;
mod beyond;
mod claim;

mod luo;
mod output;
mod report;
mod trials;
mod yuan;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use self::output::Output;
use crate::datasets::Dataset;
use crate::datasets::Missing;

/// The seed of everything that is drawn.
const SEED: u64 = 0;

/// What to run, and where to write.
#[derive(clap::Args)]
pub struct Args {
    /// Run a few short trials only, to see that everything works
    #[arg(long)]
    quick: bool,
    /// Fail at once if a data set is missing, instead of leaving it out
    #[arg(long)]
    strict: bool,
    /// Compare the figures with those in xtask/baselines, and fail if they have moved
    #[arg(long)]
    check: bool,
    /// Replace the figures in xtask/baselines, after a change that is meant to move them
    #[arg(long, requires = "strict", conflicts_with_all = ["check", "only"])]
    record: bool,
    /// Run one part only
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
    /// The folder for the report, its plots and the CSV files
    #[arg(long, value_name = "DIR", default_value = "target/replication")]
    out: PathBuf,
    /// The number of threads, which never changes a result [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Luo et al. 2004: least-confidence sampling with a multi-class SVM
    Luo,
    /// Yuan et al. 2011: fuzzy c-means selection of the first labels
    Yuan,
    /// The auto recipe on the papers' data
    Beyond,
}

/// How much of each experiment is run.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Quick,
    Full,
}

/// Runs the experiments that the data allows, writes the report, and prints a summary.
pub fn run(args: &Args) -> anyhow::Result<()> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(args.threads.map_or(0, usize::from));
    threads
        .build()
        .context("cannot start the threads")?
        .install(|| replicate(args))
}

fn replicate(args: &Args) -> anyhow::Result<()> {
    let effort = if args.quick {
        Effort::Quick
    } else {
        Effort::Full
    };
    let output = Output::create(&args.out)?;

    // All the data comes first, so that a gap shows before minutes are spent.
    let mut missing = Vec::new();
    let runs = |part| args.only.is_none_or(|only| only == part);
    let mut load =
        |wanted, names: &[_]| load_available(if wanted { names } else { &[] }, &mut missing);
    let luo_data = load(runs(Part::Luo), &luo::DATASETS)?;
    let yuan_data = load(
        runs(Part::Yuan) || runs(Part::Beyond),
        &yuan::SETS.map(|set| set.name),
    )?;
    // A quick run goes without, since embedding the images takes a minute the first time.
    let embedded = if runs(Part::Beyond) && effort == Effort::Full {
        beyond::load_plankton(&mut missing)?
    } else {
        None
    };
    let gaps: Vec<_> = missing.iter().map(Missing::to_string).collect();
    ensure!(
        !args.strict || gaps.is_empty(),
        "--strict needs every data set\n{}",
        gaps.join("\n")
    );
    for gap in &missing {
        eprintln!("Going on without {}.", gap.name);
    }

    let mut chapters = Vec::new();
    if !luo_data.is_empty() {
        chapters.push(luo::replicate(&luo_data, effort, &output)?);
    }
    if runs(Part::Yuan) && !yuan_data.is_empty() {
        chapters.push(yuan::replicate(&yuan_data, effort, &output)?);
    }
    if runs(Part::Beyond) {
        chapters.push(beyond::replicate(
            &yuan_data,
            embedded.as_ref(),
            effort,
            &output,
        )?);
    }
    let path = output.write("report.md", &report::markdown(&chapters, &gaps, effort))?;
    output::print(&report::summary(&chapters, &gaps, effort, &path))?;

    let measures = Vec::from_iter(chapters.into_iter().flat_map(|chapter| chapter.measures));
    if args.record {
        baseline::record(&measures, effort)?;
    }
    if args.check {
        output::print(&baseline::check(&measures, effort)?)?;
    }
    Ok(())
}

fn load_available(
    names: &[&'static str],
    missing: &mut Vec<Missing>,
) -> anyhow::Result<Vec<Dataset>> {
    let mut loaded = Vec::new();
    for name in names {
        match crate::datasets::locate(name) {
            Ok(path) => loaded.push(Dataset::load(name, &path)?),
            Err(gap) => missing.push(gap),
        }
    }
    Ok(loaded)
}
