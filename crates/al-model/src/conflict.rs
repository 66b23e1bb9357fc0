//! Settings of a model or a simulation that cannot be followed.

use crate::simulation::MAX_TRIALS;

/// Settings that contradict each other, or do not suit the data. Each program says in its own
/// words what to change.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Conflict {
    /// C, gamma, A, a kernel or class weights are given for a learner that is no SVM.
    #[error(
        "C, gamma, A, the kernel and class weights are settings of the SVM, but the learner is a network"
    )]
    SvmSettingsForNetwork,

    /// A simulation starts with more labels than it may buy.
    #[error(
        "the start has {initial_size} labels, but the budget, which includes them, is only {budget}"
    )]
    StartOverBudget {
        /// The labels to start with.
        initial_size: usize,
        /// The labels in all.
        budget: usize,
    },

    /// A simulation has no trials, or too many.
    #[error("there are to be {found} trials, but there must be from 1 to {MAX_TRIALS}")]
    TrialCount {
        /// The number that was asked for.
        found: usize,
    },

    /// A simulation compares nothing.
    #[error("there is no strategy to simulate")]
    NoStrategy,

    /// A merge has no input.
    #[error("there are no shards to merge")]
    NoShards,
}
