//! Stand-ins for `linux.rs` on other systems. There, time limits are plain wall time, and memory
//! is not limited.

use std::collections::HashMap;

use super::thread_times::ThreadTimes;

pub fn thread_times(_pid: u32) -> HashMap<u32, ThreadTimes> {
    HashMap::new()
}

pub fn private_memory(_pid: u32) -> u64 {
    0
}

pub fn is_short_of_memory() -> bool {
    false
}

pub fn use_batch_scheduling() {}

pub fn keep_freed_memory() {}
