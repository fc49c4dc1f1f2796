//! The time that counts against a worker's limit.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::os;

/// How often a silent worker is looked at.
pub const TICK: Duration = Duration::from_millis(50);
/// A longer gap between two looks means that the parent was suspended too.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// However loaded the machine is, a worker gets at most this many limits.
const MOST_LIMITS: u32 = 5;

/// Measures one wait, less the time in which the worker was ready to run but had no core.
pub struct Clock {
    limit: Duration,
    last_look: Instant,
    elapsed: Duration,
    /// Read at the first tick, so that a quick call costs no system call for it.
    queued_at_first: Option<HashMap<u32, Duration>>,
}

impl Clock {
    pub fn start(limit: Duration) -> Self {
        Self { limit, last_look: Instant::now(), elapsed: Duration::ZERO, queued_at_first: None }
    }

    pub fn limit(&self) -> Duration {
        self.limit
    }

    /// Whether a tick has passed since the last one.
    pub fn tick(&mut self) -> bool {
        let gap = self.last_look.elapsed();
        if gap < TICK {
            return false;
        }
        self.last_look += gap;
        self.elapsed += gap.min(LONGEST_GAP);
        true
    }

    pub fn has_run_out(&mut self, worker: u32) -> bool {
        self.has_run_out_given(|| os::time_queued(worker))
    }

    fn has_run_out_given(&mut self, queued: impl Fn() -> HashMap<u32, Duration>) -> bool {
        let first = self.queued_at_first.get_or_insert_with(&queued);
        if self.elapsed < self.limit {
            return false;
        }
        let since_first = |(thread, time): (u32, Duration)| {
            time.saturating_sub(first.get(&thread).copied().unwrap_or_default())
        };
        let excused = queued().into_iter().map(since_first).max().unwrap_or_default();
        self.elapsed.saturating_sub(excused) >= self.limit
            || self.elapsed / MOST_LIMITS >= self.limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With a limit of 10 s, for a thread that had already queued for 100 s in earlier calls.
    fn has_run_out(elapsed: u64, queued: u64) -> bool {
        let thread = |seconds| move || HashMap::from([(1, Duration::from_secs(seconds))]);
        let mut clock = Clock::start(Duration::from_secs(10));
        assert!(!clock.has_run_out_given(thread(100)));
        clock.elapsed = Duration::from_secs(elapsed);
        clock.has_run_out_given(thread(100 + queued))
    }

    #[test]
    fn time_without_a_core_is_excused_up_to_a_point() {
        assert!(!has_run_out(9, 0));
        assert!(has_run_out(10, 0));
        assert!(!has_run_out(30, 21));
        assert!(has_run_out(30, 20));
        assert!(has_run_out(50, 49));
    }
}
