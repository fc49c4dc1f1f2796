//! Splits the trials of a run into equal parts, for several machines.

use std::fmt;
use std::str::FromStr;

/// A message lists no more missing shards than this, however large `N` is.
const MAX_MISSING: usize = 100;

/// Part `K` of `N`, written `K/N`. `K` counts from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

/// A text that is not a shard.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("expected K/N with K from 1 to N, as in 2/4")]
pub struct InvalidShard;

impl Shard {
    /// The shards that `present` lacks. There are none if the present ones disagree on `N`.
    pub fn missing_from(present: &[Self]) -> Vec<Self> {
        let count = present.first().map_or(0, |shard| shard.count);
        if present.iter().any(|shard| shard.count != count) {
            return Vec::new();
        }
        let all = (1..=count).map(|number| Self { number, count });
        all.filter(|shard| !present.contains(shard)).take(MAX_MISSING).collect()
    }

    /// Whether the trial at this index belongs to the shard. Trials go to the shards in turn, since
    /// ops with similar names often have similar costs.
    pub fn has_trial(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        let numbers = text.split_once('/');
        match numbers.and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok())) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err(InvalidShard),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
