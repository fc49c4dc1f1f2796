//! The report of `opinfo audit`.
//!
//! The Python package watches the program, and each of its processes leaves a [`Recording`]. Here
//! they are merged, their calls are looked up in another backend's results, and each finding gets
//! its words.

mod advice;
mod against;
mod page;
mod recording;
mod report;
mod text;

pub use against::{Against, RecordedCall};
pub use recording::Recording;
pub use report::AuditReport;
