//! Drives a real test binary through the gate, as a maintainer does.

mod advertised;
mod bad_input;
mod blessing;
mod claims;
mod constraints;
mod declarations;
mod devices;
mod dice;
#[cfg(target_os = "linux")]
mod disk;
#[cfg(target_os = "linux")]
mod durability;
mod flags;
mod formats;
mod growth;
mod known;
mod limits;
mod merging;
mod nextest;
mod no_false_pass;
mod own_files;
mod project;
mod remote;
mod results;
mod saving;
mod search;
mod signatures;
mod statuses;
mod support;
mod untidy;
mod variables;
mod workarounds;
