//! Simulated active learning on labelled data, over paired trials.

mod curves;
mod experiment;
mod saving;
mod split;

pub use curves::{Curve, Curves, Round, Trial};
pub use experiment::{Arm, Experiment, Start, TrialData};
pub use saving::LabelSaving;
pub use split::{HeldOut, Split};
