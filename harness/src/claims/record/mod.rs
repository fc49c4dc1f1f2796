//! The record: which samples of each known defect failed at the last blessing, and how badly.
//!
//! The gate compares a run with the record, so that a known defect can neither spread nor grow.
//! The record also lists the claimed cells that could not be judged, and the paths to the smallest
//! inputs of known defects. It is kept in a generated file beside the claims file.

mod error;
mod sections;
mod text;

pub use error::RecordError;
pub use sections::{NO_SAMPLE, Record, RecordSection, SectionKey};
pub use text::{read_record, render_record};
