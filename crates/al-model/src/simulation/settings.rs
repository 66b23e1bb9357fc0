//! Everything that a trial's result depends on.

use std::collections::BTreeSet;

use al_image::{ExtractorId, FeatureSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Dataset, Initial, ModelOptions, Strategy};

/// The most trials in a simulation, and the most shards.
pub(crate) const MAX_TRIALS: usize = 100_000;

/// A simulation's settings, with every default worked out. Trials belong together if these agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The release of this crate that began the simulation. A later one may finish it.
    pub release: String,
    /// A checksum of the labelled rows.
    pub data: String,
    /// A checksum of the test set, if it is a fixed one.
    pub test: Option<String>,
    /// A checksum of the groups whose rows stay on one side of a split, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<String>,
    /// Whether there are equal rows that stay on one side of a split. Release 0.1.0 parted them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_copies_together: bool,
    /// What was measured, if the rows are images.
    pub features: Option<FeatureSet>,
    /// Rows that may be labelled; with groups, the fewest in any trial.
    pub pool_size: usize,
    /// Rows that measure accuracy; with groups, the most in any trial.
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
    /// A short name that other settings do not have. A setting that is added must be left out of
    /// the JSON while it has its default, or older folders would lose their trials.
    pub(super) fn fingerprint(&self) -> String {
        let text = self.as_json().to_string();
        format!("{:08x}", crc32fast::hash(text.as_bytes()))
    }

    /// Each setting that is not as in `other`, in words, if there are any such.
    pub(super) fn differences(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.as_json(), other.as_json());
        let names =
            [&ours, &theirs].map(|json| json.as_object().into_iter().flat_map(|all| all.keys()));
        let shown = |value: &Value| match value {
            Value::Null => "none".into(),
            given => given.to_string(),
        };
        let differences: Vec<_> = (BTreeSet::from_iter(names.into_iter().flatten()).into_iter())
            .filter(|&name| ours[name] != theirs[name])
            .map(|name| match name.as_str() {
                "data" | "test" => format!("the {name} set is another"),
                "groups" => "the groups are others".into(),
                _ => {
                    let [ours, theirs] = [&ours[name], &theirs[name]].map(shown);
                    format!("{} is {ours}, not {theirs}", name.replace('_', "-"))
                }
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
    // Another embedding makes other rows of the same files.
    if let Some(network) = data.extractor().and_then(ExtractorId::network) {
        sum.update(&serde_json::to_vec(network).expect("an identity is plain data"));
    }
    format!("{:08x}", sum.finalize())
}

/// A checksum of the group that each row is in.
pub(super) fn checksum_of_groups(groups: &[usize]) -> String {
    let bytes = groups
        .iter()
        .flat_map(|&group| (group as u64).to_le_bytes());
    format!("{:08x}", crc32fast::hash(&Vec::from_iter(bytes)))
}
