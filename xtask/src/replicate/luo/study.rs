//! The protocol of section 4, on one data set.

use std::sync::Arc;

use al_data::Scaling;
use al_loop::{
    Arm, Curve, Curves, Experiment, HeldOut, LabelSaving, QueryStrategy, Random, Round, Schedule,
    Start, Trial, Uncertainty,
};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use svm_prob::{Coupling, GridSearch, SvmParams};

use super::two_class::{self, Case};
use crate::datasets::Dataset;
use crate::figure::{CONFIDENCE, Figure};
use crate::replicate::baseline::Measure;
use crate::replicate::{Effort, SEED, trials};

/// Rows of each class for the grid search, and again for validation.
pub const ROWS_PER_CLASS: usize = 200;

/// The paper's three experiments, then larger batches.
pub const SETTINGS: [Setting; 5] = [
    Setting::single(200),
    Setting::single(50),
    Setting::single(10),
    Setting {
        ipc: 200,
        batch: 10,
    },
    Setting {
        ipc: 200,
        batch: 50,
    },
];

/// The paper's IPC (images per class to start with) and IPR (images per round).
#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    pub ipc: usize,
    pub batch: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Random,
    LeastConfidence,
    Margin,
}

/// Everything measured on one data set.
pub struct Study<'a> {
    pub data: &'a Dataset,
    pub tuned: SvmParams,
    pub n_trials: usize,
    /// Labels bought after the start.
    pub n_added: usize,
    pub two_class: Vec<Case>,
    trials: Vec<Trial>,
}

impl<'a> Study<'a> {
    pub fn run(data: &'a Dataset, effort: Effort) -> anyhow::Result<Self> {
        let (n_trials, n_added) = if effort == Effort::Full {
            (30, 1000)
        } else {
            (4, 100)
        };
        let (tuned, tuning_rows) = tune(data)?;
        let arms = SETTINGS.iter().flat_map(|&setting| {
            let sizes = vec![setting.ipc; data.n_classes()];
            Strategy::ALL
                .map(|strategy| strategy.arm(&setting.name(), &sizes, setting.batch, n_added))
        });
        let experiment = Experiment {
            classes: &data.classes,
            held_out: HeldOut::PerClass {
                size: ROWS_PER_CLASS,
                except: tuning_rows.clone(),
            },
            prepare: &|split| data.scaled(split, Scaling::Standard),
            learner: &tuned,
            arms: arms.collect(),
            seed: SEED,
        };
        let bar = trials::bar(&format!("Luo, {}", data.name), n_trials)?;
        let trials = trials::run(&bar, &experiment, n_trials)?;
        bar.abandon();
        let two_class = two_class::run(data, &tuned, &tuning_rows, n_trials)?;
        Ok(Self {
            data,
            tuned,
            n_trials,
            n_added,
            two_class,
            trials,
        })
    }

    pub fn curves(&self, setting: Setting, strategy: Strategy) -> anyhow::Result<Curves<'_>> {
        Ok(Curves::of(
            &self.trials,
            &strategy.arm_name(&setting.name()),
        )?)
    }

    /// The tuned slope, and each arm's accuracy and support vectors.
    pub fn measures(&self) -> anyhow::Result<Vec<Measure>> {
        // Copies of the plankton differ, and each needs baselines of its own.
        let source = format!("{}: {}", self.data.name, self.data.description);
        let mut measures = vec![Measure::of_search(
            &source,
            "Luo, slope A",
            self.tuned.slope,
        )];
        for setting in SETTINGS {
            for strategy in Strategy::ALL {
                let (curves, arm) = (
                    self.curves(setting, strategy)?,
                    strategy.arm_name(&setting.name()),
                );
                let accuracy = curves.estimate(Curve::mean_accuracy);
                measures.push(Measure::of_trials(
                    &source,
                    &format!("Luo, {arm}, mean accuracy"),
                    accuracy,
                ));
                let slope = curves.estimate(support_vector_slope);
                measures.push(Measure::of_trials(
                    &source,
                    &format!("Luo, {arm}, support vectors a label"),
                    slope,
                ));
            }
        }
        Ok(measures)
    }

    pub fn initial_size(&self, setting: Setting) -> usize {
        setting.ipc * self.data.n_classes()
    }

    /// Mean accuracy before any label is added, which is the same for all strategies.
    pub fn initial_accuracy(&self, setting: Setting) -> anyhow::Result<f64> {
        Ok(self
            .curves(setting, Strategy::Random)?
            .estimate(|curve| curve.rounds[0].accuracy)
            .mean)
    }

    /// The paired difference in `measure` between `strategy` and random sampling.
    pub fn gain(
        &self,
        setting: Setting,
        strategy: Strategy,
        measure: impl Fn(&Curve) -> f64,
    ) -> anyhow::Result<Figure> {
        let random = self.curves(setting, Strategy::Random)?;
        Ok(self
            .curves(setting, strategy)?
            .difference(&random, measure)?
            .into())
    }

    /// The added labels that `strategy` and random sampling need for the same accuracy.
    pub fn saving(&self, setting: Setting, strategy: Strategy) -> anyhow::Result<LabelSaving> {
        let random = self.curves(setting, Strategy::Random)?;
        Ok(self.curves(setting, strategy)?.saving(
            &random,
            self.initial_size(setting),
            CONFIDENCE,
        )?)
    }
}

/// The best (g, C, A) by five-fold cross-validation, and the rows that chose them.
fn tune(data: &Dataset) -> anyhow::Result<(SvmParams, Vec<usize>)> {
    let mut rng = ChaCha8Rng::seed_from_u64(SEED);
    let sample = HeldOut::PerClass {
        size: ROWS_PER_CLASS,
        except: Vec::new(),
    };
    let split = sample.split(&data.classes, &mut rng)?;
    // Scaled as the trials will scale them: by a pool, and not by the balanced sample itself.
    let features = data.scaled(&split, Scaling::Standard)?.held_out;
    let classes: Vec<_> = split
        .held_out
        .iter()
        .map(|&row| data.classes[row].0)
        .collect();
    let mut grid = GridSearch::for_scaled_features(features.ncols());
    grid.base.coupling = Coupling::Product;
    let search = grid.run(features.view(), &classes, &mut rng)?;
    Ok((search.best().params.clone(), split.held_out))
}

impl Setting {
    /// One image a round, as in the paper.
    pub const fn single(ipc: usize) -> Self {
        Self { ipc, batch: 1 }
    }

    fn name(self) -> String {
        format!("IPC {}, IPR {}", self.ipc, self.batch)
    }
}

impl Strategy {
    pub const ALL: [Self; 3] = [Self::Random, Self::LeastConfidence, Self::Margin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::LeastConfidence => "least-confidence",
            Self::Margin => "margin",
        }
    }

    pub fn arm_name(self, setting: &str) -> String {
        format!("{setting}, {}", self.name())
    }

    /// Starts from `sizes` rows of each class, and adds `n_added`.
    pub fn arm(self, setting: &str, sizes: &[usize], batch_size: usize, n_added: usize) -> Arm {
        let strategy: Arc<dyn QueryStrategy> = match self {
            Self::Random => Arc::new(Random),
            Self::LeastConfidence => Arc::new(Uncertainty::LeastConfidence),
            Self::Margin => Arc::new(Uncertainty::Margin),
        };
        Arm {
            name: self.arm_name(setting),
            start: Start::PerClass(sizes.into()),
            strategy,
            schedule: Schedule {
                batch_size,
                budget: sizes.iter().sum::<usize>() + n_added,
            },
        }
    }
}

pub fn support_vectors(round: &Round) -> f64 {
    round
        .support_vectors
        .expect("an SVM counts its support vectors") as f64
}

/// Support vectors gained for each added label: the least-squares slope of the paper's figure 2.
pub fn support_vector_slope(curve: &Curve) -> f64 {
    let labels = curve.rounds.iter().map(|round| round.labels as f64);
    let mean = labels.clone().sum::<f64>() / curve.rounds.len() as f64;
    let offsets = labels.map(|labels| labels - mean);
    let covariance = offsets
        .clone()
        .zip(&curve.rounds)
        .map(|(offset, round)| offset * support_vectors(round));
    covariance.sum::<f64>() / offsets.map(|offset| offset * offset).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slope_matches_a_hand_calculation() {
        let round = |(labels, count)| Round {
            labels,
            accuracy: 0.0,
            macro_f1: None,
            support_vectors: Some(count),
        };
        let curve = Curve {
            arm: String::new(),
            rounds: [(10, 5), (20, 20), (30, 21), (40, 30)].map(round).into(),
            initial_recalls: Default::default(),
            stop: al_loop::StopReason::BudgetSpent,
            bought: Vec::new(),
            n_unconverged: 0,
        };
        assert_eq!(support_vector_slope(&curve), 380.0 / 500.0);
    }
}
