//! Limits the memory that a worker takes once its device is open.
//!
//! The parent polls the worker's memory, and sets no resource limit. Such a limit would count
//! reserved addresses, of which GPU runtimes take far more than the machine has memory.

use std::time::Instant;

use super::clock::TICK;
use crate::worker::os;

const MAX_BYTES: u64 = 4 << 30;
/// The limit for a call of the `huge` family.
const MAX_BYTES_IF_HUGE: u64 = 20 << 30;
/// The limit while the machine is short of memory.
const MAX_BYTES_IN_SHORTAGE: u64 = 256 << 20;
/// Earlier calls are to blame if they left behind more than the worker's memory divided by this.
const LEAK_DIVISOR: u64 = 16;

/// What is to blame for a worker having too much memory.
#[derive(Debug, PartialEq, Eq)]
pub enum MemoryExcess {
    /// The present call took nearly all of it.
    ThisCall,
    /// Earlier calls leaked much of it.
    EarlierCalls,
    /// The worker is within its usual limit, but the machine is short of memory.
    MachineIsShort,
}

/// Tracks how much memory one worker has taken since the watch started.
pub struct MemoryWatch {
    pid: u32,
    initial_bytes: u64,
    last_check: Instant,
    /// The bytes above `initial_bytes` at the last check.
    taken_bytes: u64,
    /// The same at the last check before the present call.
    taken_before_call: u64,
    /// Whether the present call is of the `huge` family.
    pub is_huge: bool,
}

impl MemoryWatch {
    pub fn start(pid: u32) -> Self {
        Self {
            pid,
            initial_bytes: os::private_memory(pid),
            last_check: Instant::now(),
            taken_bytes: 0,
            taken_before_call: 0,
            is_huge: false,
        }
    }

    pub fn end_call(&mut self) {
        self.taken_before_call = self.taken_bytes;
    }

    /// Says whether the worker has too much memory. It asks the system at most once in a [`TICK`].
    pub fn check(&mut self) -> Option<MemoryExcess> {
        if self.last_check.elapsed() < TICK {
            return None;
        }
        self.last_check = Instant::now();
        self.taken_bytes = os::private_memory(self.pid).saturating_sub(self.initial_bytes);
        self.excess(os::is_short_of_memory)
    }

    fn excess(&self, is_machine_short: impl Fn() -> bool) -> Option<MemoryExcess> {
        if self.taken_bytes <= if self.is_huge { MAX_BYTES_IF_HUGE } else { MAX_BYTES } {
            let is_too_much = self.taken_bytes > MAX_BYTES_IN_SHORTAGE && is_machine_short();
            is_too_much.then_some(MemoryExcess::MachineIsShort)
        } else if self.taken_before_call > self.taken_bytes / LEAK_DIVISOR {
            Some(MemoryExcess::EarlierCalls)
        } else {
            Some(MemoryExcess::ThisCall)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excess(mib_before_call: u64, mib: u64, is_machine_short: bool) -> Option<MemoryExcess> {
        let (taken_bytes, taken_before_call) = (mib << 20, mib_before_call << 20);
        let watch = MemoryWatch { taken_bytes, taken_before_call, ..MemoryWatch::start(0) };
        watch.excess(|| is_machine_short)
    }

    #[test]
    fn a_call_is_blamed_neither_for_a_leak_nor_for_a_machine_that_is_short() {
        assert_eq!(excess(0, 4096, false), None);
        assert_eq!(excess(0, 4097, false), Some(MemoryExcess::ThisCall));
        assert_eq!(excess(0, 256, true), None);
        assert_eq!(excess(0, 257, true), Some(MemoryExcess::MachineIsShort));
        assert_eq!(excess(0, 4097, true), Some(MemoryExcess::ThisCall));
        assert_eq!(excess(4000, 4097, false), Some(MemoryExcess::EarlierCalls));
    }
}
