//! What a backend claims, and whether the measured cells agree with that.

pub mod advertised;
pub mod bless;
pub mod file;
pub mod gate;
pub mod support;

/// The cause of a finding whose sample gets another answer each time it runs.
pub const UNSTEADY: &str = "answers differently each time";
