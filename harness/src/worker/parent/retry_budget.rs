//! Bounds the time that a failing run spends on telling real defects from damage to a worker.
//!
//! A *retry* probes a failing cell again in a fresh worker. If the cell passes there, a *search*
//! runs parts of the first worker's history again, to find the cell that damaged that worker. Both
//! start new workers, which is slow for some libraries.

use std::time::{Duration, Instant};

use opinfo_core::Finding;

use super::history::OpCell;

/// This many retries are allowed whatever they cost.
const FREE_RETRIES: usize = 8;
/// Further retries are allowed while all retries together took less than this plus a share of the
/// run.
const RETRY_ALLOWANCE: Duration = Duration::from_secs(2);
/// That share is the run's time so far, divided by this.
const RUN_TIME_DIVISOR: u32 = 10;
/// Beyond that, this many retries are allowed for workers that have been shown to be damaged.
const MAX_EXTRA_RETRIES: usize = 16;
const MAX_SEARCHES: usize = 16;
/// All searches together may take this much longer than the rest of the run has taken.
const SEARCH_ALLOWANCE: Duration = Duration::from_secs(120);

/// What the retries and searches on one device have cost, and what the searches have found.
pub struct RetryBudget {
    start: Instant,
    retries: usize,
    retry_time: Duration,
    extra_retries: usize,
    searches: usize,
    search_time: Duration,
    /// The cells that damage their worker, each with the finding that says so.
    pub culprits: Vec<(OpCell, Finding)>,
}

impl RetryBudget {
    pub fn new() -> Self {
        Self {
            start: Instant::now(),
            retries: 0,
            retry_time: Duration::ZERO,
            extra_retries: 0,
            searches: 0,
            search_time: Duration::ZERO,
            culprits: Vec::new(),
        }
    }

    pub fn allows_retry(&self) -> bool {
        self.retries < FREE_RETRIES
            || self.retry_time < RETRY_ALLOWANCE + self.start.elapsed() / RUN_TIME_DIVISOR
    }

    pub fn charge_retry(&mut self, time: Duration) {
        self.retries += 1;
        self.retry_time += time;
    }

    /// Uses up one of the retries for damaged workers. Returns `false` if none was left.
    pub fn take_extra_retry(&mut self) -> bool {
        self.extra_retries += 1;
        self.extra_retries <= MAX_EXTRA_RETRIES
    }

    /// Uses up one search. Returns how long it may take, or `None` if no search or no time was
    /// left.
    pub fn take_search(&mut self) -> Option<Duration> {
        self.searches += 1;
        let rest_of_run = self.start.elapsed().saturating_sub(self.search_time);
        let time_left = (SEARCH_ALLOWANCE + rest_of_run).checked_sub(self.search_time);
        time_left.filter(|_| self.searches <= MAX_SEARCHES)
    }

    pub fn charge_search(&mut self, time: Duration) {
        self.search_time += time;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_are_limited_in_time_and_in_number() {
        let mut budget = RetryBudget::new();
        assert!(budget.take_search().unwrap() >= SEARCH_ALLOWANCE);
        budget.charge_search(100 * SEARCH_ALLOWANCE);
        assert_eq!(budget.take_search(), None);
        let mut budget = RetryBudget::new();
        assert_eq!(std::iter::from_fn(|| budget.take_search()).count(), MAX_SEARCHES);
    }
}
