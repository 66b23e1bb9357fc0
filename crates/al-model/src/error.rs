//! What can go wrong between a file and a result.

use std::path::{Path, PathBuf};

use al_image::{FeatureSet, ImageKind};

use crate::Remedy;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done. Each message is one whole line, and [`remedy`](Self::remedy) says
/// which option would mend it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    /// A file or folder cannot be used.
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },

    #[error(transparent)]
    Conflict(#[from] crate::Conflict),

    #[error(transparent)]
    BrokenImage(Box<Error>),

    #[error("{} is a folder of images, whose only column is `folder`; its paths are the ids", .0.display())]
    NoColumns(PathBuf),

    #[error("{}: its sub-folders are taken as samples, so no image has a class", .0.display())]
    SubFoldersAreSamples(PathBuf),

    #[error("{}: this is a folder of images, but training was on a table; give a table with the same columns", .0.display())]
    ImagesForTable(PathBuf),

    #[error("the {asked} features are asked for, but training used {known}")]
    OtherFeatures {
        asked: FeatureSet,
        known: FeatureSet,
    },

    #[error("the images are said to be {}, but training took them as {}", asked.name(), known.name())]
    OtherImageKind { asked: ImageKind, known: ImageKind },

    /// Parts of a model, or a model and its input, that do not belong together.
    #[error("{0}")]
    Mismatch(String),

    #[error(transparent)]
    Write(#[from] std::io::Error),

    #[error(transparent)]
    Data(#[from] al_data::Error),

    #[error(transparent)]
    Image(#[from] al_image::Error),

    #[error(transparent)]
    Svm(#[from] svm_prob::Error),

    #[error(transparent)]
    Mlp(#[from] mlp::Error),

    #[error(transparent)]
    Fcm(#[from] fcm::Error),

    #[error(transparent)]
    Loop(#[from] al_loop::Error),

    #[error(transparent)]
    Plot(#[from] al_plot::Error),
}

impl Error {
    /// The option that would mend it, if any would.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::Data(error) => error.remedy().map(Remedy::Table),
            Self::BrokenImage(_) => Some(Remedy::SkipBroken),
            Self::SubFoldersAreSamples(_) => Some(Remedy::LabelByFolder),
            Self::ImagesForTable(_) => Some(Remedy::MeasureFirst),
            Self::OtherFeatures { .. } => Some(Remedy::LeaveOutFeatures),
            Self::Image(al_image::Error::Weights(_) | al_image::Error::NoEmbedding) => {
                Some(Remedy::UseShapeFeatures)
            }
            _ => None,
        }
    }

    /// Whether the options are at fault, and not the input.
    pub fn is_wrong_call(&self) -> bool {
        matches!(
            self,
            Self::Conflict(_)
                | Self::NoColumns(_)
                | Self::OtherFeatures { .. }
                | Self::OtherImageKind { .. }
        )
    }

    pub(crate) fn in_file(path: &Path, problem: impl ToString) -> Self {
        Self::File {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}
