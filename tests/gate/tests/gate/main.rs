//! Runs the gate as a library's maintainer does: through a real test binary, in a scratch project.
//!
//! The binary checks a mock library. Each test describes that library in a short script, whose
//! syntax is explained in `src/script.rs`.

mod advertised;
mod bad_declarations;
mod bad_input;
mod blessing;
mod claims;
mod claims_format;
mod common;
mod constraints;
mod described_ops;
mod devices;
#[cfg(target_os = "linux")]
mod durability;
mod evidence;
mod file_limits;
mod flags;
mod growth;
#[cfg(target_os = "linux")]
mod interruption;
mod known;
mod merging;
mod nextest;
mod no_false_pass;
mod output_files;
mod remote;
mod results;
mod seed_and_effort;
mod signatures;
mod smallest_inputs;
mod spellings;
mod statuses;
mod support_md;
mod variables;
mod workarounds;
