//! Project tasks, run as `cargo xtask <task>`.

mod datasets;
mod replicate;

use std::process::ExitCode;

use clap::Parser;

/// Fetches data, replicates the papers and runs the benchmarks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Download data sets into datasets/cache, or copy them from the folder in AL_DATA_MIRROR
    Fetch(datasets::fetch::Args),
    /// Run the experiments of Luo et al. 2004 and Yuan et al. 2011, and write a report
    Replicate(replicate::Args),
}

fn run(task: Task) -> anyhow::Result<()> {
    match task {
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
