//! `cargo xtask bench`: us and the peers in turn, on the same data, settings and cores.

mod cases;
mod command;
mod commands;
mod components;
mod efficiency;
mod linfa;
mod peer;
mod process;
mod python;
mod scale;
mod search;
mod svm;
mod timing;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;

use crate::markdown::Markdown;
use cases::Case;
use peer::Peer;

const CS: [f64; 3] = [1.0, USUAL_C, 100.0];
const USUAL_C: f64 = 10.0;
const SUBSETS: [usize; 2] = [200, 2000];

#[derive(clap::Args)]
pub struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Only these data sets
    #[arg(long, value_delimiter = ',', value_parser = data_names())]
    data: Vec<String>,
    /// Only the subsets of 200 and 2,000 rows, and only C = 10
    #[arg(long)]
    quick: bool,
    /// The trials of `labels` and `ablation` [default: 10, or 2 with --quick]
    #[arg(long)]
    trials: Option<std::num::NonZeroUsize>,
    /// Where each part's tables go
    #[arg(long, default_value = "target/bench")]
    out: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// SVM fit and predict, beside LIBSVM and oneDAL
    Svm,
    /// One round of Luo's loop, beside scikit-activeml and oneDAL
    Round,
    /// The Python package, beside the same peers
    Python,
    /// Grid search, beside GridSearchCV
    Grid,
    /// Fuzzy c-means, beside scikit-fuzzy
    Fcm,
    /// The network, beside scikit-learn
    Mlp,
    /// Shape features, beside scikit-image
    Shape,
    /// `al train` and `al predict` on 100 MB, beside pandas and the faster SVM
    Process,
    /// Each command of `al` on a small and a large table
    Commands,
    /// SVM fit and predict, beside linfa-svm
    Linfa,
    /// Time and memory on large problems
    Scale,
    /// Accuracy for a number of labels, beside scikit-activeml
    Labels,
    /// What each part of the auto recipe adds
    Ablation,
    /// The time of an auto round on large pools
    AutoRound,
}

/// Work that the benchmark hands to a new process of its own.
#[derive(clap::Subcommand)]
pub enum Child {
    Fit { case: String, model_file: PathBuf },
    Scale { problem: scale::Problem },
}

fn data_names() -> PossibleValuesParser {
    let names = cases::NAMES.into_iter().chain(efficiency::TABLES.concat());
    PossibleValuesParser::new(std::collections::BTreeSet::from_iter(names))
}

/// What the parts share.
pub struct Bench {
    pub peer: Peer,
    /// The current part's tables.
    pub report: Markdown,
    cases: Vec<Case>,
    quick: bool,
    disagreements: Vec<String>,
}

impl Bench {
    /// Each case's subsets and then all of it, with whether it is the whole.
    fn cases_at_each_size(&self) -> Vec<(Case, bool)> {
        let whole = (!self.quick).then_some(usize::MAX);
        let sizes = SUBSETS.into_iter().chain(whole);
        sizes
            .flat_map(|size| {
                self.cases
                    .iter()
                    .map(move |case| (case.head(size), Some(size) == whole))
            })
            .collect()
    }

    fn cs(&self) -> Vec<f64> {
        if self.quick { vec![USUAL_C] } else { CS.into() }
    }

    /// Notes an answer that differs from a peer's. The run goes on, and fails at its end.
    fn require(&mut self, agrees: bool, disagreement: String) {
        self.disagreements.extend((!agrees).then_some(disagreement));
    }
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut bench = Bench {
        peer: Peer::start()?,
        report: Markdown::default(),
        cases: Vec::new(),
        quick: args.quick,
        disagreements: Vec::new(),
    };
    println!(
        "{} threads, SIMD level {}. datasets/manifest.toml gives the origin of each data set.\n",
        rayon::current_num_threads(),
        al_simd::level_name()
    );
    for name in cases::NAMES
        .into_iter()
        .filter(|name| args.data.is_empty() || args.data.iter().any(|wanted| wanted == name))
    {
        match Case::load(name)? {
            Ok(case) => bench.cases.push(case),
            Err(missing) => println!("Left out: {missing}\n"),
        }
    }

    let n_trials = args
        .trials
        .map_or(if args.quick { 2 } else { 10 }, usize::from);
    let protocol = |peer: &mut Peer| efficiency::Protocol::load(peer, &args.data, n_trials);

    std::fs::create_dir_all(&args.out)
        .with_context(|| format!("cannot create {}", args.out.display()))?;
    for part in Part::value_variants()
        .iter()
        .filter(|part| args.parts.is_empty() || args.parts.contains(part))
    {
        let value = part.to_possible_value().expect("no variant is skipped");
        bench.report.block(format!(
            "## {}",
            value.get_help().expect("every part is described")
        ));
        match part {
            Part::Svm => svm::fit_and_predict(&mut bench),
            Part::Round => search::rounds(&mut bench),
            Part::Python => python::package(&mut bench),
            Part::Grid => search::grid(&mut bench),
            Part::Fcm => components::fcm(&mut bench),
            Part::Mlp => components::mlp(&mut bench),
            Part::Shape => components::shape(&mut bench),
            Part::Process => process::train_and_predict(&mut bench),
            Part::Commands => commands::all(&mut bench.report),
            Part::Linfa => linfa::fit_and_predict(&mut bench),
            Part::Scale => scale::all(&mut bench),
            Part::Labels => protocol(&mut bench.peer).and_then(|protocol| {
                efficiency::labels(&mut bench.peer, &mut bench.report, &protocol)
            }),
            Part::Ablation => protocol(&mut bench.peer)
                .and_then(|protocol| efficiency::ablation(&mut bench.report, protocol)),
            Part::AutoRound => efficiency::rounds(&mut bench.report),
        }?;
        let Markdown(text) = std::mem::take(&mut bench.report);
        print!("{text}");
        std::fs::write(args.out.join(value.get_name()).with_extension("md"), text)?;
    }
    ensure!(
        bench.disagreements.is_empty(),
        "our answers differ from the peers':\n{}",
        bench.disagreements.join("\n")
    );
    Ok(())
}

pub fn run_child(child: &Child) -> anyhow::Result<()> {
    match child {
        Child::Fit { case, model_file } => {
            let name = cases::NAMES
                .into_iter()
                .find(|name| name == case)
                .context("there is no such case")?;
            svm::fit_in_child(&Case::load(name)??, model_file)
        }
        Child::Scale { problem } => scale::run_in_child(*problem),
    }
}

/// A command that runs a [`Child`].
fn child(arguments: &[&str]) -> anyhow::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("bench-child").args(arguments);
    Ok(command)
}
