//! Everything that a trial's result depends on.

use al_image::FeatureSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Dataset, Initial, ModelOptions, Strategy};

/// The most trials in a simulation, and the most shards.
pub(super) const MAX_TRIALS: usize = 100_000;

/// A simulation's settings, with every default worked out. Trials belong together if these agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The release of this crate.
    pub release: String,
    /// A checksum of the labelled rows.
    pub data: String,
    /// A checksum of the test set, if it is a fixed one.
    pub test: Option<String>,
    /// What was measured, if the rows are images.
    pub features: Option<FeatureSet>,
    /// Rows that may be labelled.
    pub pool_size: usize,
    /// Rows that measure accuracy.
    pub test_size: usize,
    /// What is compared.
    pub strategies: Vec<Strategy>,
    /// How the first labels are chosen.
    pub initial: Initial,
    /// How many labels that is.
    pub initial_size: usize,
    /// The number of clusters that they come from, if it was given.
    pub clusters: Option<usize>,
    /// Labels in each later round.
    pub batch: usize,
    /// Labels in all.
    pub budget: usize,
    /// The learner.
    #[serde(flatten)]
    pub model: ModelOptions,
    /// The source of all randomness.
    pub seed: u64,
}

impl Settings {
    /// A short name that other settings do not have.
    pub(super) fn fingerprint(&self) -> String {
        let text = self.as_json().to_string();
        format!("{:08x}", crc32fast::hash(text.as_bytes()))
    }

    /// Each setting that is not as in `other`, in words, if there are any such.
    pub(super) fn differences(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.as_json(), other.as_json());
        let differences: Vec<_> = (ours.as_object().into_iter().flatten())
            .filter(|&(name, value)| *value != theirs[name])
            .map(|(name, value)| match name.as_str() {
                "data" | "test" => format!("the {name} set is another"),
                _ => format!(
                    "{} is {value}, not {}",
                    name.replace('_', "-"),
                    theirs[name]
                ),
            })
            .collect();
        (!differences.is_empty()).then(|| differences.join("; "))
    }

    fn as_json(&self) -> Value {
        serde_json::to_value(self).expect("every key is a string")
    }
}

/// A checksum of `data` that is the same on every machine, and wherever the files are.
pub(super) fn checksum(data: &Dataset) -> String {
    let mut sum = crc32fast::Hasher::new();
    let mut bytes = Vec::new();
    for (features, label) in data.table.features.outer_iter().zip(&data.table.labels) {
        bytes.clear();
        bytes.extend(label.map_or(u64::MAX, |class| class as u64).to_le_bytes());
        // The last bits of an image's features may depend on the processor, so its file stands in.
        if data.feature_set.is_none() {
            bytes.extend(features.iter().flat_map(|value| value.to_le_bytes()));
        }
        sum.update(&bytes);
    }
    for fingerprint in &data.fingerprints {
        sum.update(&fingerprint.to_le_bytes());
    }
    format!("{:08x}", sum.finalize())
}
