//! What stands in for the parts that only Linux has: no load is excused, and no memory is limited.

use std::collections::HashMap;

use super::ThreadTimes;

pub fn thread_times(_worker: u32) -> HashMap<u32, ThreadTimes> {
    HashMap::new()
}

pub fn private_memory(_worker: u32) -> u64 {
    0
}

pub fn is_short_of_memory() -> bool {
    false
}

pub fn wake_gently() {}
