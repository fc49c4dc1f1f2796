//! What second opinions have cost on one device, and which cells they found to damage a worker.

use std::time::{Duration, Instant};

use opinfo_core::Finding;

use super::Visit;

/// So many are given whatever they cost.
const FREE_OPINIONS: usize = 8;
/// Further ones, while all together took no longer than this and a share of the run.
const ALLOWANCE: Duration = Duration::from_secs(2);
const SHARE_OF_RUN: u32 = 10;
/// Beyond that, so many for workers that have evidently changed.
const MOST_ALARMS: usize = 16;
const MOST_SEARCHES: usize = 16;

pub struct Doubts {
    start: Instant,
    opinions: usize,
    spent: Duration,
    alarms: usize,
    searches: usize,
    pub culprits: Vec<(Visit, Finding)>,
}

impl Doubts {
    pub fn new() -> Self {
        let (start, spent) = (Instant::now(), Duration::ZERO);
        Self { start, opinions: 0, spent, alarms: 0, searches: 0, culprits: Vec::new() }
    }

    pub fn affords_opinion(&self) -> bool {
        self.opinions < FREE_OPINIONS
            || self.spent < ALLOWANCE + self.start.elapsed() / SHARE_OF_RUN
    }

    pub fn charge_opinion(&mut self, time: Duration) {
        self.opinions += 1;
        self.spent += time;
    }

    /// Whether there was one left.
    pub fn take_alarm(&mut self) -> bool {
        self.alarms += 1;
        self.alarms <= MOST_ALARMS
    }

    /// Whether there was one left.
    pub fn take_search(&mut self) -> bool {
        self.searches += 1;
        self.searches <= MOST_SEARCHES
    }
}
