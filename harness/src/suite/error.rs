//! What can be wrong with the ops and devices that a backend registers.

use opinfo_core::{DeclarationError, UnknownName};

use super::location::Location;
use super::names::InvalidName;
use super::rule::RuleError;
use crate::config::MAX_WORKERS;

/// Why a suite cannot be tested.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CatalogError {
    #[error(transparent)]
    InvalidName(#[from] InvalidName),
    #[error("{backend} lists no device")]
    NoDevices { backend: String },
    #[error("device {device} of {backend} {problem}")]
    Device { backend: String, device: String, problem: DeviceProblem },
    #[error(
        "no op is registered for {backend}. Register one with `opinfo::register!`; if the ops \
         stand in a crate that nothing else names, add `use that_crate as _;`"
    )]
    NoOps { backend: String },
    #[error("{place}: {error}")]
    Rule { place: String, error: RuleError },
    #[error("{location}: {problem}")]
    Registration { location: Location, problem: Box<RegistrationProblem> },
}

/// What is wrong with the settings of a device. Each message follows the device's name.
#[derive(Debug, Clone, thiserror::Error)]
pub enum DeviceProblem {
    #[error("is listed twice")]
    ListedTwice,
    #[error("has zero workers; it needs at least one")]
    NoWorkers,
    #[error("has more than {MAX_WORKERS} workers")]
    TooManyWorkers,
    #[error("has no time to start")]
    ZeroStartLimit,
    #[error("has no time for a sample")]
    ZeroSampleLimit,
    #[error("probes no dtype")]
    NoDTypes,
    #[error("runs no family")]
    NoFamilies,
    #[error("{mistake}")]
    Precision { mistake: &'static str },
}

/// What is wrong with the registration of an op.
#[derive(Debug, Clone, thiserror::Error)]
pub enum RegistrationProblem {
    #[error(transparent)]
    InvalidName(#[from] InvalidName),
    #[error("{op}: {error}")]
    Declaration { op: String, error: DeclarationError },
    #[error(
        "{op} is registered twice, first at {first}; name a second implementation with \
         `.variant(..)`"
    )]
    RegisteredTwice { op: String, first: Location },
    #[error(transparent)]
    UnknownDevice(#[from] UnknownName),
    #[error("a skip needs a reason")]
    SkipWithoutReason,
}

impl RegistrationProblem {
    /// `source` is the `file:line` of the declaration that has the problem.
    pub(super) fn at(self, source: &str) -> CatalogError {
        CatalogError::Registration {
            location: Location::of_source(source),
            problem: Box::new(self),
        }
    }
}

/// Why a name in a claims file is not that of a registered op.
#[derive(Debug, Clone, thiserror::Error)]
pub enum UnknownOp {
    #[error(
        "{op} is a standard op that {backend} does not bind; bind it, or take it out of this file"
    )]
    NotBound { op: String, backend: String },
    #[error(transparent)]
    NoSuchOp(UnknownName),
}
