//! `opinfo report`, `opinfo diff` and `opinfo query`, as their users run them.

mod desk;
mod diff;
mod directory;
mod files;
mod format_1;
mod formats;
mod hostile;
mod query;
#[path = "../runs/mod.rs"]
mod runs;
