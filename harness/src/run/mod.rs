//! A run from start to end. Read `gate.rs` first: it calls the rest in order.
//!
//! Each module imports only those above it in this table.
//!
//! | module | job |
//! |---|---|
//! | `error` | why a run could not be made |
//! | `panics` | catches a panic without printing it |
//! | `signals` | ends the process on Ctrl-C or `SIGTERM`, once its results are saved |
//! | `setup` | loads the claims, selects trials and cells, and opens devices |
//! | `probing` | measures the cells of one trial on a device's workers |
//! | `output` | writes result files, and talks to GitHub Actions |
//! | `session` | owns what the trials share, and lends each job the parts that it needs |
//! | `trials` | the tests that libtest-mimic runs |
//! | `finish` | blesses, writes the results and prints the summary, after the last trial or a signal |
//! | `from_results` | blesses result files, in place of a run |
//! | `gate`, `merge` | the two commands: run the gate, and merge the parts of a run |

mod error;
mod finish;
mod from_results;
mod gate;
mod merge;
mod output;
mod panics;
mod probing;
mod session;
mod setup;
mod signals;
mod trials;

pub use error::{BuildError, RunError};
pub use gate::{SuiteSource, run_gate};
pub use merge::merge;
pub use output::report_error;
pub use trials::run_skipped;
