//! `al simulate` and `al merge`

use std::path::{Path, PathBuf};

use al_data::{Label, counted};
use al_loop::Interval;
use al_model::simulation::{self, Difference, Mean, Shard, Simulation, Summary, TestSet};
use al_model::{Initial, Strategy};
use anyhow::Result;
use serde_json::{Value, json};

use crate::args::{DataArgs, count};
use crate::console::{Console, table};
use crate::model_args::{ModelArgs, convergence_advice};

/// Find out how many labels active learning would have saved on labelled data
#[derive(clap::Args)]
#[command(after_help = "\
A run that was cut short resumes when its command is repeated.

Examples:
  al simulate labelled.csv -o results
  al simulate images/ -o results --strategy random,least-confidence,margin --budget 1000
  al simulate train.csv --test test.csv --trials 100 --shard 1/4 -o shard-1")]
pub struct Args {
    /// A table, or a folder with a sub-folder of images for each class
    data: PathBuf,

    /// The folder for the curves, the tables and the plot
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Measure accuracy on this table or folder
    #[arg(long, value_name = "FILE", conflicts_with = "test_size")]
    test: Option<PathBuf>,

    /// Measure accuracy on N rows, drawn anew in each trial [default: a quarter, up to 2000]
    #[arg(long, value_name = "N", value_parser = count())]
    test_size: Option<usize>,

    /// The strategies to compare [default: auto, with random as its baseline]
    #[arg(long, value_name = "S,...", value_delimiter = ',')]
    strategy: Option<Vec<Strategy>>,

    /// How the first labels are chosen
    #[arg(long, value_name = "METHOD", default_value = "auto")]
    initial: Initial,

    /// Labels to start with [default: 10]
    #[arg(long, value_name = "N", value_parser = count())]
    initial_size: Option<usize>,

    /// Clusters for center, border and hybrid [default: as in `al select`]
    #[arg(short = 'k', long, value_name = "K", value_parser = count())]
    clusters: Option<usize>,

    /// Labels in each round [default: 10, or fewer on a budget under 200]
    #[arg(long, value_name = "N", value_parser = count())]
    batch: Option<usize>,

    /// Labels in all, the initial ones included [default: half the pool, up to 500]
    #[arg(long, value_name = "N", value_parser = count())]
    budget: Option<usize>,

    /// Repetitions, each with a split of its own
    #[arg(long, value_name = "N", value_parser = count())]
    #[arg(default_value_t = Simulation::default().n_trials)]
    trials: usize,

    /// Run only part I of N of the trials, for `al merge`
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    input: DataArgs,
}

/// Put the shards of a simulation together
#[derive(clap::Args)]
#[command(after_help = "Example:\n  al merge shard-* -o results")]
pub struct MergeArgs {
    /// The folder of each shard, in any order
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,

    /// The folder for the whole result
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(args: Args, seed: u64, console: &Console) -> Result<()> {
    let simulation = Simulation {
        strategies: args.strategy.unwrap_or(Simulation::default().strategies),
        initial: args.initial,
        initial_size: args.initial_size,
        n_clusters: args.clusters,
        batch: args.batch,
        budget: args.budget,
        n_trials: args.trials,
        shard: args.shard,
        model: args.model.options()?,
        seed,
    };
    simulation.check()?;
    let (options, show) = (args.input.options(Label::Find), |stage| console.show(stage));
    let data = console.open(&args.data, &options)?;
    let test = match args.test {
        None => TestSet::Drawn(args.test_size),
        Some(path) => {
            let test = data.open_alike(path, &options, &show)?;
            console.describe(&test);
            TestSet::Fixed(test.into())
        }
    };
    let outcome = simulation.run(data, test, &args.output, &show)?;

    outcome.notes.iter().for_each(|note| console.note(note));
    outcome.warnings.iter().for_each(|line| console.warn(line));
    if outcome.n_resumed > 0 {
        let trials = counted(outcome.n_resumed, "finished trial");
        console.note(format_args!("resumed after {trials}"));
    }
    let mut json = json!(outcome.summary);
    json["loop_seconds"] = outcome.time.as_secs_f64().into();
    json["n_resumed"] = outcome.n_resumed.into();
    report(&outcome.summary, json, &args.output, console)
}

pub fn merge(args: MergeArgs, console: &Console) -> Result<()> {
    let summary = simulation::merge(&args.shards, &args.output)?;
    report(&summary, json!(summary), &args.output, console)
}

fn report(summary: &Summary, json: Value, folder: &Path, console: &Console) -> Result<()> {
    if summary.n_unconverged > 0 {
        console.warn(format_args!(
            "the SVM did not converge in {}, whose accuracy may be too low; {}",
            counted(summary.n_unconverged, "round"),
            convergence_advice(&summary.settings.model)
        ));
    }
    console.note(format_args!(
        "wrote curves.svg, summary.json and the tables of curves, means, differences and rows to {}",
        folder.display()
    ));
    console.result(json, as_text(summary))
}

fn as_text(summary: &Summary) -> String {
    let settings = &summary.settings;
    if summary.n_trials == 0 {
        return "this shard has no trials, since there are more shards than trials".into();
    }
    let (least, most) = match settings.groups {
        Some(_) => ("at least ", "up to "),
        None => ("", ""),
    };
    let mut parts = vec![format!(
        "{} on a pool of {least}{}, tested on {most}{}; {} to start, then {} a round up to {}",
        counted(summary.n_trials, "trial"),
        counted(settings.pool_size, "row"),
        settings.test_size,
        counted(settings.initial_size, "label"),
        settings.batch,
        settings.budget
    )];
    let accuracy = |of: Mean| bracketed(of.mean, of.interval, |value| format!("{value:.3}"));
    let scores = summary.scores.iter().map(|score| {
        let name = score.strategy.name().into();
        [
            name,
            accuracy(score.mean_accuracy),
            accuracy(score.final_accuracy),
            score.final_macro_f1.map_or("unknown".into(), accuracy),
        ]
    });
    let header = [
        "strategy",
        "mean accuracy",
        "final accuracy",
        "final macro-F1",
    ];
    parts.push(table(header, scores));

    let gain = |of: Mean| bracketed(of.mean, of.interval, |value| format!("{value:+.3}"));
    let differences = summary.differences.iter().map(|of| {
        let pair = format!("{} - {}", of.strategy.name(), of.baseline.name());
        [pair, gain(of.mean_gain), gain(of.final_gain)]
    });
    if !summary.differences.is_empty() {
        parts.push(table(
            ["paired difference", header[1], header[2]],
            differences,
        ));
    }
    let savings = (summary.differences.iter()).filter(|of| of.baseline == Strategy::Random);
    parts.extend(savings.map(saving));
    if !settings.strategies.contains(&Strategy::Random) {
        parts.push("Add random to --strategy to see how many labels are saved.".into());
    }
    parts.extend(
        summary
            .simd_note
            .iter()
            .map(|note| format!("Note: {note}.")),
    );
    parts.join("\n\n")
}

fn saving(difference: &Difference) -> String {
    let saving = difference.saving;
    format!(
        "{} reaches {:.3} with {} labels, and random with {}: a ratio of {}.",
        difference.strategy.name(),
        saving.target_accuracy,
        saving.labels,
        saving.baseline_labels,
        bracketed(saving.ratio(), saving.ratio_interval, |x| format!("{x:.1}"))
    )
}

fn bracketed(value: f64, interval: Option<Interval>, show: impl Fn(f64) -> String) -> String {
    match interval {
        Some(Interval { low, high }) => format!("{} [{}, {}]", show(value), show(low), show(high)),
        None => show(value),
    }
}
