//! What a user can change about the options so that an input can be used.

/// The field of [`DataOptions`](crate::DataOptions) that would mend an [`Error`](crate::Error), or
/// the step to take first. Each program puts it in its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Change how the table is read.
    Table(al_data::Remedy),
    /// Say that the sub-folders are classes.
    LabelByFolder,
    /// Leave out the images that cannot be read.
    SkipBroken,
    /// Measure the `shape` features, which need no network.
    UseShapeFeatures,
    /// Ask for no feature set, and so get the model's.
    LeaveOutFeatures,
    /// Write the images' features as a table first.
    MeasureFirst,
}
