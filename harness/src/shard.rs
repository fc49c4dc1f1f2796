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
