//! The crates' errors as exceptions, with their remedies in Python's words.

use al_model::{Conflict, Remedy};
use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyValueError};

/// A result whose error becomes an exception.
pub type Result<T> = std::result::Result<T, Error>;

/// An `OSError` if the system is at fault, and otherwise a `ValueError`.
pub struct Error(PyErr);

impl Error {
    pub fn value(problem: impl ToString) -> Self {
        Self(PyValueError::new_err(problem.to_string()))
    }

    fn advising(problem: impl ToString, advice: Option<&str>) -> Self {
        let advice = advice.map_or(String::new(), |advice| format!("; {advice}"));
        Self::value(problem.to_string() + &advice)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(error.into())
    }
}

impl From<al_model::Error> for Error {
    fn from(error: al_model::Error) -> Self {
        match error {
            al_model::Error::Write(cause) => cause.into(),
            al_model::Error::Data(cause) => cause.into(),
            al_model::Error::Conflict(ref conflict) => Self::advising(&error, resolution(conflict)),
            _ => Self::advising(&error, error.remedy().and_then(words)),
        }
    }
}

impl From<al_data::Error> for Error {
    fn from(error: al_data::Error) -> Self {
        let has_row = matches!(error, al_data::Error::File { row: Some(_), .. });
        let counting = if has_row { " (counting from 1)" } else { "" };
        let advice = error.remedy().map(Remedy::Table).and_then(words);
        Self::advising(format!("{error}{counting}"), advice)
    }
}

impl From<al_label::Error> for Error {
    fn from(error: al_label::Error) -> Self {
        match error {
            al_label::Error::Model(cause) => cause.into(),
            al_label::Error::Data(cause) => cause.into(),
            al_label::Error::Io { .. } | al_label::Error::Storage { .. } => {
                Self(PyOSError::new_err(error.to_string()))
            }
            al_label::Error::PoolChanged { .. } => Self::advising(
                error,
                Some("give the same data as at first, or another project"),
            ),
            _ => Self::value(error),
        }
    }
}

impl From<al_image::Error> for Error {
    fn from(error: al_image::Error) -> Self {
        al_model::Error::from(error).into()
    }
}

impl From<al_loop::Error> for Error {
    fn from(error: al_loop::Error) -> Self {
        Self::value(error)
    }
}

impl From<svm_prob::Error> for Error {
    fn from(error: svm_prob::Error) -> Self {
        Self::value(error)
    }
}

impl From<fcm::Error> for Error {
    fn from(error: fcm::Error) -> Self {
        Self::value(error)
    }
}

/// A remedy as a clause that follows the problem, if Python has the option that it names.
fn words(remedy: Remedy) -> Option<&'static str> {
    use al_data::Remedy::{IgnoreOrCategorise, UseColumns};
    match remedy {
        Remedy::Table(UseColumns) => Some("or name them in `use`"),
        Remedy::Table(IgnoreOrCategorise) => Some("or drop the column, or make it categorical"),
        Remedy::SkipBroken => Some("remove it, or pass skip_broken=True to image_features"),
        Remedy::UseShapeFeatures => Some("or pass features='shape', which needs no download"),
        _ => None,
    }
}

fn resolution(conflict: &Conflict) -> Option<&'static str> {
    match conflict {
        Conflict::SvmSettingsForNetwork => Some("leave them out with learner='mlp'"),
        Conflict::StartOverBudget { .. } => Some("lower start_size, or raise budget"),
        _ => None,
    }
}
