//! Drives a real test binary through the gate, as a maintainer does.

mod bad_input;
mod blessing;
mod claims;
mod devices;
mod flags;
mod formats;
mod known;
mod nextest;
mod project;
mod results;
mod statuses;
mod support;
mod variables;
