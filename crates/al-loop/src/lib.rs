#![doc = include_str!("../README.md")]

mod active_loop;
mod auto;
mod error;
mod harness;
mod labels;
mod learner;
mod oracle;
mod pool;
mod probabilities;
mod seed;
mod selector;
mod statistics;
mod strategy;
mod uncertainty;

pub use active_loop::{ActiveLoop, Schedule, StopReason};
pub use auto::{AutoLearner, AutoParams, DensityHybrid, DiverseMargin, Herding, Relevance};
pub use error::{Error, Result};
pub use harness::{
    Arm, Curve, Curves, Experiment, HeldOut, LabelSaving, Round, Split, Start, Trial, TrialData,
};
pub use labels::{ClassId, Labels, RowId};
pub use learner::{
    Learner, LearnerParams, MlpLearner, MlpLearnerParams, MlpOutputs, Rows, SvmLearner,
};
pub use oracle::{Answer, Oracle, Truth};
pub use pool::Pool;
pub use probabilities::Probabilities;
pub use selector::{FcmRule, FcmSelector, InitialSelector};
pub use statistics::{Estimate, Interval};
pub use strategy::{QueryStrategy, Random, Scorer};
pub use uncertainty::Uncertainty;
// The learners and selectors take these crates' settings.
pub use {fcm, mlp, svm_prob};
