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
/// Searches together may take this much longer than the rest of the run has.
const SEARCH_ALLOWANCE: Duration = Duration::from_secs(120);

pub struct Doubts {
    start: Instant,
    opinions: usize,
    spent: Duration,
    alarms: usize,
    searches: usize,
    searched: Duration,
    pub culprits: Vec<(Visit, Finding)>,
}

impl Doubts {
    pub fn new() -> Self {
        let (start, spent, searched) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        Self { start, opinions: 0, spent, alarms: 0, searches: 0, searched, culprits: Vec::new() }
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

    /// How long it may take, if there was one left.
    pub fn take_search(&mut self) -> Option<Duration> {
        self.searches += 1;
        let rest_of_run = self.start.elapsed().saturating_sub(self.searched);
        let left = (SEARCH_ALLOWANCE + rest_of_run).checked_sub(self.searched);
        left.filter(|_| self.searches <= MOST_SEARCHES)
    }

    pub fn charge_search(&mut self, time: Duration) {
        self.searched += time;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_end_with_their_time_or_their_number() {
        let mut doubts = Doubts::new();
        assert!(doubts.take_search().unwrap() >= SEARCH_ALLOWANCE);
        doubts.charge_search(100 * SEARCH_ALLOWANCE);
        assert_eq!(doubts.take_search(), None);
        let mut doubts = Doubts::new();
        assert_eq!(std::iter::from_fn(|| doubts.take_search()).count(), MOST_SEARCHES);
    }
}
