//! Project tasks, run as `cargo xtask <task>`.

use std::process::ExitCode;

use clap::Parser;

/// Fetches data, replicates the papers and runs the benchmarks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {}

fn run(task: Task) -> anyhow::Result<()> {
    match task {}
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
