//! Telling the caller how far a long job has come.

/// What a job is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields count what their variant names")]
pub enum Progress {
    /// Reading a table, or listing a folder.
    Reading,
    /// Downloading the network of the `full` features, of which a share from 0 to 1 has arrived.
    Downloading { share: f64 },
    /// Measuring images.
    Measuring { done: usize, total: usize },
    /// Cross-validating, and searching for the settings that were not given, in a few long steps.
    Tuning { done: usize, total: usize },
    /// Fitting the final model, of which a share from 0 to 1 is known to be done.
    Fitting { share: f64 },
    /// Predicting a table, of which a share from 0 to 1 is done.
    Predicting { share: f64 },
    /// Running a simulation's trials.
    Simulating { done: usize, total: usize },
}

/// Hears of [`Progress`], from any thread. Pass `&|_| ()` to hear nothing.
pub type Observer<'a> = &'a (dyn Fn(Progress) + Sync);
