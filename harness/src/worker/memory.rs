//! The memory that a worker takes once its device is open.
//!
//! It is watched, not capped: GPU runtimes reserve far more addresses than the machine has memory.

use std::time::Instant;

use super::clock::TICK;
use super::os;

const MOST_BYTES: u64 = 4 << 30;
/// A worker that has more than this is ended while the machine is short of memory.
const MOST_BYTES_IN_NEED: u64 = 256 << 20;

/// Whose fault it is that a worker has too much.
#[derive(Debug, PartialEq, Eq)]
pub enum Excess {
    /// The present call's.
    Eaten,
    /// Earlier calls left much of it.
    Leaked,
    /// It is within its limit, but the machine has no more to give.
    Starved,
}

pub struct Memory {
    worker: u32,
    at_first: u64,
    last_look: Instant,
    /// On top of `at_first`: at the last look, and at the last before the present call.
    taken: u64,
    taken_earlier: u64,
}

impl Memory {
    pub fn of(worker: u32) -> Self {
        let at_first = os::private_memory(worker);
        Self { worker, at_first, last_look: Instant::now(), taken: 0, taken_earlier: 0 }
    }

    pub fn call_ended(&mut self) {
        self.taken_earlier = self.taken;
    }

    /// It looks once in a tick.
    pub fn excess(&mut self) -> Option<Excess> {
        if self.last_look.elapsed() < TICK {
            return None;
        }
        self.last_look = Instant::now();
        self.taken = os::private_memory(self.worker).saturating_sub(self.at_first);
        self.excess_given(os::is_short_of_memory)
    }

    fn excess_given(&self, is_short: impl Fn() -> bool) -> Option<Excess> {
        if self.taken <= MOST_BYTES {
            return (self.taken > MOST_BYTES_IN_NEED && is_short()).then_some(Excess::Starved);
        }
        Some(if self.taken_earlier > self.taken / 16 { Excess::Leaked } else { Excess::Eaten })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excess(earlier_mib: u64, mib: u64, is_short: bool) -> Option<Excess> {
        let (taken, taken_earlier) = (mib << 20, earlier_mib << 20);
        Memory { taken, taken_earlier, ..Memory::of(0) }.excess_given(|| is_short)
    }

    #[test]
    fn a_call_is_blamed_neither_for_a_leak_nor_for_a_machine_that_is_short() {
        assert_eq!(excess(0, 4096, false), None);
        assert_eq!(excess(0, 4097, false), Some(Excess::Eaten));
        assert_eq!(excess(0, 256, true), None);
        assert_eq!(excess(0, 257, true), Some(Excess::Starved));
        assert_eq!(excess(0, 4097, true), Some(Excess::Eaten));
        assert_eq!(excess(4000, 4097, false), Some(Excess::Leaked));
    }
}
