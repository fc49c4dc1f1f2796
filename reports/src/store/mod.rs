//! The output directory, which holds result files and their reports.

mod directory;
mod ownership;

pub use directory::{check_directory, publish, result_files, write_reports};
