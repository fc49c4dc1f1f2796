//! Tests `opinfo run` and `opinfo merge`, with a worker that shares no code with opinfo.

mod broken_workers;
#[cfg(target_os = "linux")]
#[path = "../../../tests/gate/tests/gate/common/disk.rs"]
mod disk;
#[cfg(target_os = "linux")]
mod durability;
mod gate;
mod github;
#[cfg(target_os = "linux")]
mod interruption;
mod merge;
mod project;
#[cfg(target_os = "linux")]
#[path = "../../../tests/gate/tests/gate/common/running.rs"]
mod running;
mod safeguards;
mod worker;
