//! One of several equal parts of a run.

use std::fmt;
use std::str::FromStr;

/// `K/N`, where `K` counts from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Where all of these are of one split, the first few of it that are not among them.
    pub fn others(given: &[Self]) -> impl Iterator<Item = Self> {
        let count = given.first().map_or(0, |shard| shard.count);
        let count = if given.iter().all(|shard| shard.count == count) { count } else { 0 };
        (1..=count)
            .map(move |number| Self { number, count })
            .filter(|shard| !given.contains(shard))
            .take(100)
    }

    /// Trials are dealt out in turn, so that ops of like cost and name land in different shards.
    pub fn leaves_out(self, trials: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
        let others =
            trials.enumerate().filter(move |(place, _)| place % self.count != self.number - 1);
        others.map(|(_, trial)| trial)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/');
        match numbers.and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok())) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("expected K/N with K from 1 to N, as in 2/4".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
