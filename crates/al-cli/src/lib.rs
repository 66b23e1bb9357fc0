//! The `al` program: arguments, wiring, progress and reports.
//!
//! It is a library only so that the Python package can install the program too.

mod advice;
mod args;
mod cluster;
mod console;
mod features;
mod labelling;
mod model_args;
mod predict;
mod simulate;
mod train;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use anyhow::Result;
use clap::{ArgAction, CommandFactory, Parser, Subcommand};

use crate::console::Console;

/// Classify tables and images with as few labels as possible
#[derive(Parser)]
#[command(name = "al", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = "General")]
    json: bool,

    /// The source of all randomness
    #[arg(long, global = true, help_heading = "General", value_name = "N")]
    #[arg(default_value_t = 0)]
    seed: u64,

    /// Threads to use, which never changes a result [default: all cores]
    #[arg(long, global = true, help_heading = "General", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Log what is going on; twice for more
    #[arg(short, long, global = true, help_heading = "General", action = ArgAction::Count)]
    verbose: u8,
}

const EXAMPLES: &str = "\
Examples:
  al train labelled.csv -o model.json
  al predict model.json new.csv -o predictions.csv
  al label images/
  al select images/ -n 20
  al simulate labelled.csv -o results";

#[derive(Subcommand)]
enum Command {
    Train(train::Args),
    Predict(predict::Args),
    Simulate(simulate::Args),
    Merge(simulate::MergeArgs),
    Select(cluster::SelectArgs),
    Cluster(cluster::Args),
    Features(features::Args),
    #[command(flatten)]
    Labelling(labelling::Command),
    /// Print a script that completes al's commands in a shell
    #[command(after_help = "Example:\n  source <(al completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the program, and gives its exit status. The first of `arguments` is its own name.
///
/// It takes the process for its own: it sets up logging and threads, and exits after printing help.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Cli::parse_from(arguments)) else {
        return 0;
    };
    if is_broken_pipe(&error) {
        return 0;
    }
    let advice = advice::for_error(&error);
    let advice = advice.map_or(String::new(), |advice| format!("; {advice}"));
    // There is nowhere left to report a failure of stderr itself.
    let _ = writeln!(std::io::stderr(), "error: {error:#}{advice}");
    match error
        .downcast_ref()
        .is_some_and(al_model::Error::is_wrong_call)
    {
        true => 2,
        false => 1,
    }
}

fn run(cli: Cli) -> Result<()> {
    let console = &Console::new(cli.json, cli.verbose);
    if let Some(threads) = cli.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
        pool.build_global()?;
    }
    let seed = cli.seed;
    match cli.command {
        Command::Train(args) => train::run(args, seed, console),
        Command::Predict(args) => predict::run(args, console),
        Command::Simulate(args) => simulate::run(args, seed, console),
        Command::Merge(args) => simulate::merge(args, console),
        Command::Select(args) => cluster::select(args, seed, console),
        Command::Cluster(args) => cluster::run(args, seed, console),
        Command::Features(args) => features::run(args, console),
        Command::Labelling(command) => labelling::run(command, seed, console),
        Command::Completions { shell } => {
            // The generator panics if it cannot write, as when its reader has gone.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "al", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

/// Whether the reader of stdout has gone, as `head` does once it has enough.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(al_model::Error::Write(cause)), _) | (_, Some(al_label::Error::Io { cause, .. })) => {
            Some(cause)
        }
        _ => error.downcast_ref::<std::io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
