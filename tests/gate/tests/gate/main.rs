//! Drives a real test binary through the gate, as a maintainer does.

mod advertised;
mod bad_input;
mod blessing;
mod claims;
mod constraints;
mod declarations;
mod devices;
mod flags;
mod formats;
mod known;
mod nextest;
mod project;
mod remote;
mod results;
mod search;
mod signatures;
mod statuses;
mod support;
mod variables;
mod workarounds;
