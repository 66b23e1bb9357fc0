#![doc = include_str!("../README.md")]

mod active_loop;
mod auto;
mod confusion;
mod error;
mod harness;
mod labels;
mod learner;
mod model;
mod oracle;
mod pool;
mod probabilities;
mod recipe;
mod seed;
mod selector;
mod statistics;
mod strategy;
mod training;
mod uncertainty;

pub use active_loop::{ActiveLoop, Schedule, StopReason};
pub use auto::{
    AutoLearner, AutoParams, DensityHybrid, DiverseMargin, Herding, Relevance, inverse, whitening,
};
pub use confusion::Confusion;
pub use error::{Error, Result};
pub use harness::{
    Arm, Curve, Curves, Experiment, HeldOut, LabelSaving, Round, Split, Start, Trial, TrialData,
};
pub use labels::{ClassId, Labels, RowId};
pub use learner::{
    AnyLearner, Learner, LearnerParams, Member, MlpLearner, MlpLearnerParams, MlpOutputs, Refitted,
    Rows, SvmLearner,
};
pub use model::{Model, Predictor, Vote};
pub use oracle::{Answer, Oracle, Truth};
pub use pool::Pool;
pub use probabilities::{Prediction, Probabilities};
pub use recipe::{Recipe, Session};
pub use selector::{FcmRule, FcmSelector, InitialSelector};
pub use statistics::{Interval, TrialMean};
pub use strategy::{ByUtility, QueryStrategy, Random, Scorer};
pub use svm_prob::{Features, Fold, Folds, Storage, originals};
pub use training::{
    Stage, Trained, Training, Tuning, Validate, Validation, distinct_rows, joint_groups,
};
pub use uncertainty::Uncertainty;
// The learners and selectors take these crates' settings.
pub use {fcm, mlp, svm_prob};
