//! The time that counts against a worker's limit.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::os::{self, ThreadTimes};

/// How often a silent worker is looked at.
pub const TICK: Duration = Duration::from_millis(50);
/// A longer gap between two looks means that the parent was suspended too.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// A kernel's own threads can keep each other from the cores. So after this many limits, the work
/// of all its threads together counts.
const LIMITS_UNTIL_SUMMED: u32 = 5;
/// However loaded the machine is, a worker gets at most this many limits.
const MOST_LIMITS: u32 = 100;

type Threads = HashMap<u32, ThreadTimes>;

/// Measures one wait, less the time in which the worker was ready to run but had no core.
pub struct Clock {
    limit: Duration,
    last_look: Instant,
    elapsed: Duration,
    /// Read at the first tick, so that a quick call costs no system call for it. The wait counts
    /// from there.
    at_first: Option<Threads>,
}

impl Clock {
    pub fn start(limit: Duration) -> Self {
        Self { limit, last_look: Instant::now(), elapsed: Duration::ZERO, at_first: None }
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
        if self.at_first.is_some() {
            self.elapsed += gap.min(LONGEST_GAP);
        }
        true
    }

    pub fn has_run_out(&mut self, worker: u32) -> bool {
        self.has_run_out_given(|| os::thread_times(worker))
    }

    fn has_run_out_given(&mut self, times: impl Fn() -> Threads) -> bool {
        let first = self.at_first.get_or_insert_with(&times);
        if self.elapsed < self.limit {
            return false;
        }
        let (mut excused, mut worked) = (Duration::ZERO, Duration::ZERO);
        for (thread, now) in times() {
            let before = first.get(&thread).copied().unwrap_or_default();
            excused = excused.max(now.queued.saturating_sub(before.queued));
            worked += now.running.saturating_sub(before.running);
        }
        self.elapsed.saturating_sub(excused) >= self.limit
            || self.elapsed / LIMITS_UNTIL_SUMMED >= self.limit && worked >= self.limit
            || self.elapsed / MOST_LIMITS >= self.limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With a limit of 10 s, for threads that had each run and queued for 100 s in earlier calls.
    fn has_run_out(elapsed: u64, queued: u64, threads: u32) -> bool {
        let times = |running, queued| {
            let [running, queued] = [100 + running, 100 + queued].map(Duration::from_secs);
            move || (0..threads).map(|id| (id, ThreadTimes { running, queued })).collect()
        };
        let mut clock = Clock::start(Duration::from_secs(10));
        assert!(!clock.has_run_out_given(times(0, 0)));
        clock.elapsed = Duration::from_secs(elapsed);
        clock.has_run_out_given(times(elapsed - queued, queued))
    }

    #[test]
    fn time_without_a_core_is_excused_up_to_a_point() {
        assert!(!has_run_out(9, 0, 1));
        assert!(has_run_out(10, 0, 1));
        assert!(!has_run_out(30, 21, 1));
        assert!(has_run_out(30, 20, 1));
        assert!(!has_run_out(999, 990, 1));
        assert!(has_run_out(1000, 999, 1));
    }

    #[test]
    fn threads_that_crowd_each_other_are_excused_for_five_limits() {
        assert!(!has_run_out(49, 48, 64));
        assert!(has_run_out(50, 49, 64));
    }
}
