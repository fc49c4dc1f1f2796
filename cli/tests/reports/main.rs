//! Tests `opinfo report`, `opinfo diff` and `opinfo query` by running them on small result files.

mod diff;
mod directory;
mod escaping;
mod format_1;
mod formats;
mod grades;
mod input;
mod query;
#[path = "../runs/mod.rs"]
mod runs;
mod sandbox;
