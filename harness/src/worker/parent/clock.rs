//! Decides when a worker has run out of time.
//!
//! Wall time alone would turn a slow kernel on a loaded machine into a hang. So the time in which
//! the worker was ready to run, but had no core, does not count.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::worker::os::{self, ThreadTimes};

/// How often the parent checks on a worker that has not responded.
pub const TICK: Duration = Duration::from_millis(50);
/// The most that one tick counts for. A longer gap means that the parent was suspended too.
const MAX_GAP: Duration = Duration::from_secs(1);
/// A kernel's own threads can keep each other waiting for a core. So once the wall time is this
/// many times the limit, the worker runs out as soon as its threads together have run for the
/// limit.
const LIMITS_UNTIL_CPU_TIME_COUNTS: u32 = 5;
/// However loaded the machine is, a worker runs out when the wall time is this many times the
/// limit.
const MAX_LIMITS: u32 = 100;

type TimesByThread = HashMap<u32, ThreadTimes>;

/// Measures one wait for a worker against a time limit.
pub struct Clock {
    limit: Duration,
    last_tick: Instant,
    /// The wall time since the first tick.
    elapsed: Duration,
    /// The worker's times at the first tick. They are not read at the start, so that a call that is
    /// done within a tick costs no system call.
    initial_times: Option<TimesByThread>,
}

impl Clock {
    pub fn start(limit: Duration) -> Self {
        Self { limit, last_tick: Instant::now(), elapsed: Duration::ZERO, initial_times: None }
    }

    pub fn limit(&self) -> Duration {
        self.limit
    }

    /// Advances the clock and returns `true`, if at least a [`TICK`] has passed since it last did.
    pub fn tick(&mut self) -> bool {
        let gap = self.last_tick.elapsed();
        if gap < TICK {
            return false;
        }
        self.last_tick += gap;
        if self.initial_times.is_some() {
            self.elapsed += gap.min(MAX_GAP);
        }
        true
    }

    /// Whether the worker with this process id has used up the limit. Call it after each tick.
    pub fn has_run_out(&mut self, pid: u32) -> bool {
        self.has_run_out_given(|| os::thread_times(pid))
    }

    fn has_run_out_given(&mut self, read_times: impl Fn() -> TimesByThread) -> bool {
        let initial_times = self.initial_times.get_or_insert_with(&read_times);
        if self.elapsed < self.limit {
            return false;
        }
        let (mut longest_queued, mut total_running) = (Duration::ZERO, Duration::ZERO);
        for (thread, times) in read_times() {
            let initial = initial_times.get(&thread).copied().unwrap_or_default();
            longest_queued = longest_queued.max(times.queued.saturating_sub(initial.queued));
            total_running += times.running.saturating_sub(initial.running);
        }
        let has_lasted = |limits: u32| self.elapsed / limits >= self.limit;
        self.elapsed.saturating_sub(longest_queued) >= self.limit
            || (has_lasted(LIMITS_UNTIL_CPU_TIME_COUNTS) && total_running >= self.limit)
            || has_lasted(MAX_LIMITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The arguments are in seconds, and the limit is 10 s. In earlier calls, each thread has run
    /// for 100 s and waited for 100 s.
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
    fn time_without_a_core_does_not_count_for_up_to_a_hundred_limits() {
        assert!(!has_run_out(9, 0, 1));
        assert!(has_run_out(10, 0, 1));
        assert!(!has_run_out(30, 21, 1));
        assert!(has_run_out(30, 20, 1));
        assert!(!has_run_out(999, 990, 1));
        assert!(has_run_out(1000, 999, 1));
    }

    #[test]
    fn threads_that_keep_each_other_waiting_get_five_limits() {
        assert!(!has_run_out(49, 48, 64));
        assert!(has_run_out(50, 49, 64));
    }
}
