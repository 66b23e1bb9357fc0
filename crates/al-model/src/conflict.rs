//! Settings of a model or a simulation that cannot be followed.

/// Settings that contradict each other, or do not suit the data. Each program says in its own
/// words what to change.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Conflict {
    /// C, gamma, A or a kernel is given for a learner that is no SVM.
    #[error("C, gamma, A and the kernel are settings of the SVM, but the learner is a network")]
    SvmSettingsForNetwork,
}
