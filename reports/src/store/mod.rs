//! The output directory, which holds result files and the reports made from them.
//!
//! ```text
//! index.html            one page of all backends
//! candle.json           the result file of the latest run
//! candle.md, .csv, ...  a report for each format that has a file
//! candle.ops/           a page for each op
//! candle.inputs/        the smallest inputs from runs of one cell
//! candle.whole.*        the same for the last whole run, while the latest run is only a part
//! ```

mod directory;
mod error;
mod inputs;
mod listing;
mod ownership;
mod page;
mod parallel;
mod run_files;
mod safetensors;

pub use directory::{check_directory, publish, write_reports};
pub use error::StoreError;
pub use listing::result_files;
