//! What can be wrong with a flag or a variable.

use std::ffi::OsString;
use std::io;

use opinfo_reports::text::list;

use super::shard::InvalidShard;
use super::values::ValueError;
use super::variable::{NAMES, Variable};

/// A flag or a variable that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{0:?} is not UTF-8")]
    ArgumentNotUtf8(OsString),
    #[error("{flag} needs a value")]
    FlagNeedsValue { flag: String },
    #[error("--test-threads must be at least 1")]
    ZeroTestThreads,
    #[error("RUST_TEST_THREADS={value}: expected a whole number above 0")]
    InvalidTestThreads { value: String },
    #[error("--logfile {path}: {error}")]
    Logfile { path: String, error: io::Error },
    #[error("--shard {value}: {error}")]
    InvalidShardFlag { value: String, error: InvalidShard },

    #[error("{0} is not UTF-8")]
    VariableNotUtf8(Variable),
    #[error(
        "unknown variable {name}; did you mean {meant}? (valid: {})",
        list(NAMES.map(|(variable, _)| variable))
    )]
    MisspelledVariable { name: String, meant: Variable },
    #[error("{variable}={value}: {error}")]
    InvalidValue { variable: Variable, value: String, error: Box<ValueError> },
    #[error(
        "OPINFO_BLESS=all records only what the default samples show, since other entries would be \
         stale in the next run. Unset OPINFO_SEED and OPINFO_EFFORT, or write the entry yourself \
         with `sometimes = true`"
    )]
    BlessAllWithOtherSamples,
    #[error(
        "OPINFO_BLESS=all would record the defects that the workarounds avoid, and those entries \
         would be stale in the next run. Unset OPINFO_WITHOUT"
    )]
    BlessAllWithoutWorkarounds,
}
