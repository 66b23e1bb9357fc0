//! The protocol of section 4.1, with one trainer.

use std::sync::Arc;

use al_data::Scaling;
use al_loop::{
    Arm, Curve, Curves, Experiment, FcmRule, FcmSelector, HeldOut, InitialSelector,
    MlpLearnerParams, MlpOutputs, Random, Schedule, Start, Trial, TrialData, TrialMean,
    Uncertainty,
};
use fcm::FcmParams;
use mlp::{MlpParams, Trainer};
use ndarray::Axis;

use super::paper::{SETS, Set};
use crate::datasets::Dataset;
use crate::figure::Figure;
use crate::replicate::{SEED, trials};

/// The paper names no trainer or scaling. Each of these is one configuration for all four sets.
pub const TRAININGS: [Training; 2] = [
    Training {
        name: "lm",
        title: "Levenberg-Marquardt",
        trainer: Trainer::LevenbergMarquardt,
        scaling: Scaling::MinMax,
    },
    Training {
        name: "rprop",
        title: "Rprop",
        trainer: Trainer::Rprop,
        scaling: Scaling::MaxAbs,
    },
];

pub struct Training {
    pub name: &'static str,
    pub title: &'static str,
    trainer: Trainer,
    scaling: Scaling,
}

/// In the order of the paper's columns.
#[derive(Clone, Copy, PartialEq)]
pub enum Selector {
    Random,
    Centre,
    Border,
    Hybrid,
}

/// Everything measured with one trainer.
pub struct Study {
    pub training: &'static Training,
    /// One for each data set at hand, in the paper's order.
    pub outcomes: Vec<Outcome>,
}

/// The trials on one data set.
pub struct Outcome {
    pub set: Set,
    pub trials: Vec<Trial>,
}

/// One cell of tables 5 to 8.
pub struct Cell {
    pub budget: usize,
    pub selector: Selector,
    pub measured: TrialMean,
    pub published_mean: f64,
    pub published_sd: f64,
}

impl Study {
    pub fn run(
        training: &'static Training,
        datasets: &[Dataset],
        n_trials: usize,
    ) -> anyhow::Result<Self> {
        let bar = trials::bar(
            &format!("Yuan, {}", training.title),
            datasets.len() * n_trials,
        )?;
        let mut outcomes = Vec::new();
        for set in SETS {
            let Some(data) = datasets.iter().find(|data| data.name == set.name) else {
                continue;
            };
            let centre_share = set.hybrid_centres as f64 / set.initial_size as f64;
            let arms = Selector::ALL.map(|selector| Arm {
                name: selector.code().into(),
                start: Start::Selector(
                    selector.build(data.n_classes(), centre_share),
                    set.initial_size,
                ),
                strategy: Arc::new(Uncertainty::Margin),
                schedule: Schedule {
                    batch_size: 1,
                    budget: set.budgets[3],
                },
            });
            let experiment = Experiment {
                classes: &data.classes,
                held_out: HeldOut::Random(set.test_size),
                prepare: &|split| {
                    // The clustering sees raw features, and only the network's inputs are scaled.
                    let selection = Some(data.features.select(Axis(0), &split.pool));
                    Ok(TrialData {
                        selection,
                        ..data.scaled(split, training.scaling)?
                    })
                },
                learner: &MlpLearnerParams {
                    network: MlpParams {
                        trainer: training.trainer,
                        ..MlpParams::default()
                    },
                    outputs: MlpOutputs::Raw {
                        n_classes: data.n_classes(),
                    },
                },
                arms: arms.into(),
                seed: SEED,
            };
            outcomes.push(Outcome {
                set,
                trials: trials::run(&bar, &experiment, n_trials)?,
            });
        }
        Ok(Self { training, outcomes })
    }
}

impl Outcome {
    pub fn curves(&self, selector: Selector) -> al_loop::Result<Curves<'_>> {
        Curves::of(&self.trials, selector.code())
    }

    /// The table's cells, row by row.
    pub fn cells(&self) -> anyhow::Result<Vec<Cell>> {
        let mut cells = Vec::new();
        for (budget, row) in self.set.budgets.into_iter().zip(self.set.published) {
            for (selector, (published_mean, published_sd)) in Selector::ALL.into_iter().zip(row) {
                let measured = self
                    .curves(selector)?
                    .estimate(|curve| self.accuracy_at(curve, budget));
                cells.push(Cell {
                    budget,
                    selector,
                    measured,
                    published_mean,
                    published_sd,
                });
            }
        }
        Ok(cells)
    }

    /// The paper's "Ave." for one trial: accuracy averaged over the four budgets.
    pub fn average(&self, curve: &Curve) -> f64 {
        TrialMean::from_iter(
            self.set
                .budgets
                .map(|budget| self.accuracy_at(curve, budget)),
        )
        .mean
    }

    /// The paired difference of two selectors' averages.
    pub fn difference(&self, selector: Selector, baseline: Selector) -> anyhow::Result<Figure> {
        Ok(self
            .curves(selector)?
            .difference(&self.curves(baseline)?, |curve| self.average(curve))?
            .into())
    }

    fn accuracy_at(&self, curve: &Curve, budget: usize) -> f64 {
        curve.rounds[budget - self.set.initial_size].accuracy
    }
}

impl Selector {
    pub const ALL: [Self; 4] = [Self::Random, Self::Centre, Self::Border, Self::Hybrid];

    /// The paper's abbreviation.
    pub fn code(self) -> &'static str {
        ["RS", "CS", "BS", "HS"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["random", "centre", "border", "hybrid"][self as usize]
    }

    pub fn build(self, n_clusters: usize, centre_share: f64) -> Arc<dyn InitialSelector> {
        let rule = match self {
            Self::Random => return Arc::new(Random),
            Self::Centre => FcmRule::Centre,
            Self::Border => FcmRule::Border,
            Self::Hybrid => FcmRule::Hybrid { centre_share },
        };
        Arc::new(FcmSelector {
            params: FcmParams::paper(n_clusters),
            rule,
        })
    }
}
