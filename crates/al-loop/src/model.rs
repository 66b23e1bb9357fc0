//! What any learner gives back: a model that predicts new rows, and is stored whole.

use std::fmt::Debug;
use std::sync::Arc;

use mlp::Network;
use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use svm_core::check_features;

use crate::auto::Committee;
use crate::error::check_count;
use crate::{ClassId, Error, Pool, Prediction, Probabilities, Result};

/// The format version that this release writes.
const VERSION: u32 = 1;

/// A fitted classifier, or a blend of several, free of the rows that it was fitted on.
///
/// It serialises with serde, under a format version, and a damaged one is an error. A clone shares
/// its classifiers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Model(Stored);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Stored {
    version: u32,
    n_features: usize,
    classes: Vec<ClassId>,
    /// With none, all classes are equally probable, which is all there is to say of a single one.
    votes: Vec<Vote>,
}

/// A fitted classifier of your own: the one trait by which it joins a [`Model`].
///
/// Put `#[typetag::serde]` on the implementation, and any program that has the type can read a
/// model that holds it. A [`Member`](crate::Member) says how it is fitted.
#[typetag::serde]
pub trait Predictor: Debug + Send + Sync {
    /// The probabilities of `rows`, `(rows, classes)`, with a column for each of the
    /// [`classes`](crate::Labels::classes) of the labels that it was fitted on.
    fn probabilities(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>>;
}

/// A classifier with its share of a blend.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vote {
    share: f32,
    #[serde(with = "shared")]
    voter: Arc<Voter>,
}

/// The built-in classifiers are no [`Predictor`]s, since reading their millions of numbers through a
/// trait object is several times slower.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Voter {
    /// It has a column for every class number up to its highest.
    Svm(Box<svm_prob::Model>),
    Mlp(Box<Network>),
    Committee(Box<Committee>),
    Other(Box<dyn Predictor>),
}

impl Model {
    /// The blend of `votes`, which were fitted on the labels of `pool`. Their shares add up to 1.
    pub fn blend(pool: &Pool, votes: Vec<Vote>) -> Result<Self> {
        Self::new(pool.features().ncols(), pool.labels().classes(), votes)
    }

    pub(crate) fn new(n_features: usize, classes: Vec<ClassId>, votes: Vec<Vote>) -> Result<Self> {
        Self::try_from(Stored {
            version: VERSION,
            n_features,
            classes,
            votes,
        })
    }

    /// The class of each column of the probabilities, ascending.
    pub fn classes(&self) -> &[ClassId] {
        &self.0.classes
    }

    /// The number of features that rows must have.
    pub fn n_features(&self) -> usize {
        self.0.n_features
    }

    /// The probabilities of `rows`, `(rows, classes)`. A row's do not depend on the other rows.
    pub fn probabilities(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        let Stored { classes, votes, .. } = &self.0;
        let Some((first, others)) = votes.split_first() else {
            let share = (classes.len() as f32).recip();
            check_features(rows, self.n_features()).map_err(svm_prob::Error::from)?;
            return Ok(Array2::from_elem((rows.nrows(), classes.len()), share));
        };
        check_count("features", rows.ncols(), self.n_features())?;
        let mut blend = first.probabilities(rows, classes)?;
        if !others.is_empty() {
            blend *= first.share;
            for vote in others {
                blend.scaled_add(vote.share, &vote.probabilities(rows, classes)?);
            }
        }
        Ok(blend)
    }

    /// The most probable class of each of `rows`, with its probability.
    pub fn predict(&self, rows: ArrayView2<f32>) -> Result<Vec<Prediction>> {
        let values = self.probabilities(rows)?;
        Ok(Probabilities::new(self.classes(), values.view())?
            .best()
            .collect())
    }

    /// The SVM, if the model is one or has one in its blend.
    pub fn svm(&self) -> Option<&svm_prob::Model> {
        self.0.votes.iter().find_map(|vote| match &*vote.voter {
            Voter::Svm(svm) => Some(&**svm),
            Voter::Committee(committee) => Some(&committee.svm),
            _ => None,
        })
    }

    /// The kinds of classifier that sit with its SVM in `auto`'s committee, in words.
    pub fn colleagues(&self) -> Vec<&'static str> {
        let names = self.0.votes.iter().find_map(|vote| match &*vote.voter {
            Voter::Committee(committee) => Some(committee.colleague_names()),
            _ => None,
        });
        names.unwrap_or_default()
    }

    /// The network, if the model is one or has one in its blend.
    pub fn network(&self) -> Option<&Network> {
        self.0.votes.iter().find_map(|vote| match &*vote.voter {
            Voter::Mlp(network) => Some(&**network),
            _ => None,
        })
    }

    /// Whether its SVM, if it has one, reached its tolerance before the iteration cap.
    pub fn converged(&self) -> bool {
        self.svm().is_none_or(svm_prob::Model::converged)
    }

    /// The blend in which `others` have their shares, and this model has what they leave.
    pub(crate) fn blended_with(mut self, others: &[Vote]) -> Result<Self> {
        let rest = (1.0 - others.iter().map(Vote::share).sum::<f32>()).max(0.0);
        self.0.votes.iter_mut().for_each(|vote| vote.share *= rest);
        self.0.votes.extend_from_slice(others);
        Self::try_from(self.0)
    }

    fn of_every_class(n_features: usize, n_classes: usize, vote: Vote) -> Self {
        let classes = (0..n_classes).map(ClassId).collect();
        Self::new(n_features, classes, vec![vote]).expect("a classifier has its own shape")
    }
}

impl From<svm_prob::Model> for Model {
    fn from(svm: svm_prob::Model) -> Self {
        Self::of_every_class(svm.n_features(), svm.n_classes(), Vote::of_svm(svm))
    }
}

impl From<Network> for Model {
    fn from(network: Network) -> Self {
        let (n_features, n_classes) = (network.n_features(), network.n_classes());
        Self::of_every_class(n_features, n_classes, Vote::of_network(network))
    }
}

impl TryFrom<Stored> for Model {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let Stored { classes, votes, .. } = &stored;
        let svm_fits = |svm: &svm_prob::Model| {
            svm.n_features() == stored.n_features
                && classes.iter().all(|class| class.0 < svm.n_classes())
        };
        let fits = |vote: &Vote| match &*vote.voter {
            Voter::Svm(svm) => svm_fits(svm),
            Voter::Committee(committee) => {
                svm_fits(&committee.svm)
                    && committee.colleagues_fit(stored.n_features, classes.len())
            }
            Voter::Mlp(network) => {
                (network.n_features(), network.n_classes()) == (stored.n_features, classes.len())
            }
            Voter::Other(_) => true,
        };
        let total: f32 = votes.iter().map(|vote| vote.share).sum();
        let is_whole = votes.iter().all(|vote| vote.share >= 0.0) && (total - 1.0).abs() < 1e-4;
        let fault = if stored.version != VERSION {
            return Err(Error::Version {
                found: stored.version,
                supported: VERSION,
            });
        } else if classes.is_empty() || !classes.is_sorted_by(|a, b| a < b) {
            "its classes are missing or out of order"
        } else if !votes.iter().all(fits) {
            "one of its classifiers has other features or classes"
        } else if !(votes.is_empty() || is_whole) {
            "the shares of its classifiers do not add up to 1"
        } else {
            return Ok(Self(stored));
        };
        Err(Error::UnsoundModel { fault })
    }
}

impl Vote {
    /// Gives `predictor` a `share` of the blend, from 0 to 1.
    pub fn new(share: f32, predictor: impl Predictor + 'static) -> Self {
        let voter = Voter::Other(Box::new(predictor)).into();
        Self { share, voter }
    }

    pub(crate) fn of_svm(svm: svm_prob::Model) -> Self {
        let voter = Voter::Svm(svm.into()).into();
        Self { share: 1.0, voter }
    }

    pub(crate) fn of_committee(committee: Committee) -> Self {
        let voter = Voter::Committee(committee.into()).into();
        Self { share: 1.0, voter }
    }

    pub(crate) fn of_network(network: Network) -> Self {
        let voter = Voter::Mlp(network.into()).into();
        Self { share: 1.0, voter }
    }

    pub(crate) fn share(&self) -> f32 {
        self.share
    }

    pub(crate) fn with_share(self, share: f32) -> Self {
        Self { share, ..self }
    }

    fn probabilities(&self, rows: ArrayView2<f32>, classes: &[ClassId]) -> Result<Array2<f32>> {
        let values = match &*self.voter {
            Voter::Svm(svm) => svm_probabilities(svm, rows, classes)?,
            Voter::Committee(committee) => committee.probabilities(rows, classes)?,
            Voter::Mlp(network) => network.probabilities(rows)?,
            Voter::Other(predictor) => predictor.probabilities(rows)?,
        };
        check_count("rows of probabilities", values.nrows(), rows.nrows())?;
        check_count("columns of probabilities", values.ncols(), classes.len())?;
        Ok(values)
    }
}

/// The probabilities that `svm` gives to `classes`, without the columns of unused class numbers.
pub(crate) fn svm_probabilities(
    svm: &svm_prob::Model,
    rows: ArrayView2<f32>,
    classes: &[ClassId],
) -> Result<Array2<f32>> {
    let values = svm.probabilities(rows)?;
    if svm.n_classes() == classes.len() {
        return Ok(values);
    }
    Ok(values.select(
        Axis(1),
        &Vec::from_iter(classes.iter().map(|class| class.0)),
    ))
}

/// Stores what an `Arc` holds.
mod shared {
    use serde::{Deserializer, Serializer};

    use super::{Arc, Deserialize, Serialize, Voter};

    pub fn serialize<S: Serializer>(voter: &Voter, serializer: S) -> Result<S::Ok, S::Error> {
        voter.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Arc<Voter>, D::Error> {
        Voter::deserialize(source).map(Arc::new)
    }
}
