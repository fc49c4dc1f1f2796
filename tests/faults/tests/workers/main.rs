//! Tests of workers, which drive the real `faults` binary through a `Pool` and through whole gates.

mod backward;
#[cfg(unix)]
mod batches;
mod calls;
#[cfg(unix)]
mod crashes;
mod fixtures;
#[cfg(target_os = "linux")]
mod gate;
mod messages;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod procfs;
mod startup;
#[cfg(unix)]
mod streams;
mod support;
