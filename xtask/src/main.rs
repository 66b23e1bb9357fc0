//! Project tasks, run as `cargo xtask <task>`.

mod bench;
mod datasets;

mod figure;
mod markdown;
mod replicate;

use std::process::ExitCode;

use clap::Parser;

/// Fetches data, replicates the papers and runs the benchmarks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time us and the peers on the same data, settings and cores
    Bench(bench::Args),
    #[command(hide = true, subcommand)]
    BenchChild(bench::Child),
    /// Download data sets into datasets/cache, or copy them from the folder in AL_DATA_MIRROR
    Fetch(datasets::fetch::Args),
    /// Run the experiments of Luo et al. 2004 and Yuan et al. 2011, and write a report
    Replicate(replicate::Args),
}

fn run(task: Task) -> anyhow::Result<()> {
    match task {
        Task::Bench(args) => bench::run(&args),
        Task::BenchChild(child) => bench::run_child(&child),
        Task::Fetch(args) => datasets::fetch::run(&args),
        Task::Replicate(args) => replicate::run(&args),
    }
}

fn main() -> ExitCode {
    match Task::try_parse().map(run) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        Err(usage) => usage.exit(),
    }
}
