//! Section 4.2's two-class experiment, which the paper describes without any figures.

use al_data::Scaling;
use al_loop::{ClassId, Curve, Curves, Experiment, HeldOut, Split, TrialMean};
use svm_prob::SvmParams;

use super::study::{ROWS_PER_CLASS, Strategy};
use crate::datasets::Dataset;
use crate::figure::{CONFIDENCE, Figure};
use crate::replicate::{SEED, trials};

/// Initial rows of a pair's two classes. Starving one class gives an unbalanced first classifier.
pub const STARTS: [[usize; 2]; 3] = [[10, 10], [1, 19], [19, 1]];

pub const N_ADDED: usize = 50;

/// One pair of classes from one start.
pub struct Case {
    pub class_names: [String; 2],
    pub start: [usize; 2],
    /// The first classifier's mean accuracy on each class.
    pub initial_recalls: [f64; 2],
    /// Least confidence less random sampling, in accuracy averaged over the rounds.
    gain: TrialMean,
    n_cases: usize,
}

impl Case {
    pub fn is_unbalanced(&self) -> bool {
        self.start[0] != self.start[1]
    }

    /// The claim is about "some cases", and among many cases some would differ by chance, so the
    /// intervals are widened to hold for all of them at once (Bonferroni).
    pub fn gain(&self) -> Figure {
        Figure::at(self.gain, 1.0 - (1.0 - CONFIDENCE) / self.n_cases as f64)
    }
}

/// Runs every pair of classes from every start, with the settings tuned for all classes.
pub fn run(
    data: &Dataset,
    tuned: &SvmParams,
    tuning_rows: &[usize],
    n_trials: usize,
) -> anyhow::Result<Vec<Case>> {
    let pairs: Vec<_> = (0..data.n_classes())
        .flat_map(|a| (a + 1..data.n_classes()).map(move |b| [a, b]))
        .collect();
    let bar = trials::bar(
        &format!("Luo, {}, two classes", data.name),
        pairs.len() * n_trials,
    )?;
    let strategies = [Strategy::Random, Strategy::LeastConfidence];
    let name = |start: [usize; 2]| format!("{start:?}");
    let mut cases = Vec::new();
    for &pair in &pairs {
        let side = |class: &ClassId| pair.iter().position(|&member| member == class.0);
        let members = data
            .classes
            .iter()
            .enumerate()
            .filter_map(|(row, class)| Some((row, ClassId(side(class)?))));
        let (rows, classes): (Vec<_>, Vec<_>) = members.unzip();
        let in_data =
            |positions: &[usize]| positions.iter().map(|&position| rows[position]).collect();
        let except = tuning_rows
            .iter()
            .filter_map(|row| rows.binary_search(row).ok())
            .collect();
        let arms = STARTS
            .map(|start| strategies.map(|strategy| strategy.arm(&name(start), &start, 1, N_ADDED)));
        let experiment = Experiment {
            classes: &classes,
            held_out: HeldOut::PerClass {
                size: ROWS_PER_CLASS,
                except,
            },
            prepare: &|split| {
                let split = Split {
                    pool: in_data(&split.pool),
                    held_out: in_data(&split.held_out),
                };
                data.scaled(&split, Scaling::Standard)
            },
            learner: tuned,
            arms: arms.concat(),
            seed: SEED,
        };
        let trials = trials::run(&bar, &experiment, n_trials)?;
        for start in STARTS {
            let [random, active] =
                strategies.map(|strategy| Curves::of(&trials, &strategy.arm_name(&name(start))));
            let random = random?;
            cases.push(Case {
                class_names: pair.map(|class| data.class_names[class].clone()),
                start,
                initial_recalls: [0, 1].map(|side| {
                    random
                        .estimate(|curve| curve.initial_recalls[&ClassId(side)])
                        .mean
                }),
                gain: active?.difference(&random, Curve::mean_accuracy)?,
                n_cases: pairs.len() * STARTS.len(),
            });
        }
    }
    Ok(cases)
}
