//! What a run leaves behind: result files, its exit status, and output for GitHub Actions.

mod annotations;
mod exit;
mod failure;
mod job_summary;
mod peers;
mod result_file;
mod stale;

pub use annotations::failure_annotations;
pub use exit::{exit_code, report_error};
pub use failure::{failure_at, failure_without_source};
pub use job_summary::write_job_summary;
pub use peers::RunPeers;
pub use result_file::ResultFile;
pub use stale::mark_results_stale;
