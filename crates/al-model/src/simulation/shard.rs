//! One machine's part of the trials.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::MAX_TRIALS;

/// Part `I` of `N`, counted from 1: the trials `I`, `I + N`, `I + 2N` and so on.
///
/// ```
/// let shard: al_model::simulation::Shard = "2/3".parse()?;
/// assert_eq!(shard.to_string(), "2/3");
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(super) number: usize,
    pub(super) n_shards: usize,
}

impl Shard {
    /// All the trials: `1/1`.
    pub const WHOLE: Self = Self {
        number: 1,
        n_shards: 1,
    };

    /// The indices, from 0, of its part of `n_trials`.
    pub(super) fn trials(self, n_trials: usize) -> impl Iterator<Item = usize> {
        (self.number - 1..n_trials).step_by(self.n_shards)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        let numbers = parts.and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        numbers
            .filter(|(number, n_shards)| {
                (1..=*n_shards).contains(number) && *n_shards <= MAX_TRIALS
            })
            .map(|(number, n_shards)| Self { number, n_shards })
            .ok_or_else(|| {
                format!("a shard is I/N, such as 1/4, with I from 1 to N and N up to {MAX_TRIALS}")
            })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.n_shards)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
