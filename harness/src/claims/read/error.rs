//! What can be wrong with claims, in the file or in the code.

use opinfo_core::{Constraint, DType, Pass, Signature, Status, UnknownName};
use opinfo_reports::text::{list, short_list};

use crate::suite::{Location, RuleError, UnknownOp};

/// A mistake in the claims, and the line that has it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct ClaimsError {
    pub location: Location,
    pub problem: Box<ClaimsProblem>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum ClaimsProblem {
    // The file as a whole.
    #[error("this is not TOML: {message}\n  | {line}")]
    NotToml { message: String, line: String },
    #[error("the file must start with `format = {supported}`")]
    MissingFormat { supported: i64 },
    #[error("there is no format {found}; use {supported}")]
    InvalidFormat { found: i64, supported: i64 },
    #[error(
        "the file has format {found}, but this opinfo reads only format {supported}; update opinfo"
    )]
    NewerFormat { found: i64, supported: i64 },

    // Keys and values.
    #[error("expected {expected} for `{key}`, not {} {found}", article(found))]
    WrongType { key: String, expected: &'static str, found: &'static str },
    #[error("`{key}` is too large")]
    TooLarge { key: String },
    #[error("`{key}` is given twice, first at {first}")]
    DuplicateKey { key: &'static str, first: Location },
    #[error("this `{table}` entry has no `{key}`")]
    MissingKey { table: String, key: &'static str },
    #[error("`{key}` is empty, so nothing matches")]
    EmptyList { key: String },
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error(transparent)]
    UnknownOp(#[from] UnknownOp),
    #[error("{0}: no role has a dtype of its own here")]
    NoRoles(UnknownName),
    #[error("`{role}` is given twice")]
    DuplicateRole { role: String },
    #[error("{tag:?} cannot be a tag: OPINFO_TAGS is split at commas and spaces")]
    InvalidTag { tag: String },

    // Claims.
    #[error("{op} on {device} is claimed twice in this file, at {first}; keep one of the two")]
    ClaimedTwice { op: String, device: String, first: Location },
    #[error("{op} on {device} is claimed in the code too, at {first}; keep one of the two")]
    ClaimedInCodeToo { op: String, device: String, first: Location },
    #[error("a mixed claim names roles, as in `with = {{ params = [\"f32\"] }}`")]
    MixedWithoutRoles,
    #[error("{op}: {role}")]
    UnknownRole { op: String, role: UnknownName },
    #[error(
        "{op} has no backward cells to claim: that takes an op with a gradient, and autograd or \
         `.run_backward(..)`"
    )]
    NoBackwardCells { op: String },
    #[error("no device is probed in {dtype}: list it in the `extra_dtypes` of a device")]
    UnlistedDType { dtype: DType },
    /// The op has no signature in which these roles have dtypes of their own.
    #[error("{op} has no {pass} signature {signature}; it has {example} and the like")]
    NoSuchRoles { op: String, pass: Pass, signature: Signature, example: Signature },
    /// The op has signatures with these roles, but not in these dtypes.
    #[error("{op} has no {pass} signature {signature}; it has {}", short_list(valid, 8))]
    NoSuchSignature { op: String, pass: Pass, signature: Signature, valid: Vec<Signature> },

    // Known entries, skips and workarounds.
    #[error("`{key}` is empty")]
    EmptyText { key: String },
    #[error("{status} is not a defect, so it needs no entry (defects: {})", list(defects))]
    NotADefect { status: Status, defects: Vec<Status> },
    #[error(
        "{name:?} is not the name of a sample: give the part after the last `/` of OPINFO_SAMPLE"
    )]
    InvalidSample { name: String },
    #[error("an entry with `disclaimed = true` takes no `{key}`")]
    KeyWithDisclaimed { key: String },
    #[error(
        "this `{table}` entry names no cell: none of its ops is probed in that pass with those \
         dtypes"
    )]
    NoCells { table: String },
    #[error("a workaround has either `cast = \"DTYPE\"` or `switch = true`")]
    CastOrSwitch,

    #[error("only what is wrong, imprecise or partial can be `intended`")]
    IntendedFailure,

    // Conventions.
    #[error(transparent)]
    Rule(RuleError),
    #[error("this is not a limit: {problem}")]
    InvalidLimit { problem: String },
    #[error("an entry with `limits` must list its `ops`, and takes no `dtypes`")]
    LimitScope,

    // Constraints.
    #[error("a constraint has exactly one of `{}`", keys.join("`, `"))]
    NotOneSubject { keys: &'static [&'static str] },
    #[error("`{key}` does not go with `{subject}`")]
    KeyWithOtherSubject { key: String, subject: &'static str },
    #[error("the constraint that {constraint} is declared at {first} too; keep one")]
    DuplicateConstraint { constraint: Constraint, first: Location },
    #[error("the constraint that {constraint} holds in no dtype")]
    ConstraintWithoutDTypes { constraint: Constraint },
    #[error("{op} on {device} has more than {limit} constraints, which is the limit")]
    TooManyConstraints { op: String, device: String, limit: usize },
}

impl ClaimsError {
    pub(super) fn new(location: Location, problem: impl Into<Box<ClaimsProblem>>) -> Self {
        Self { location, problem: problem.into() }
    }
}

// A problem is boxed wherever it is returned, because it is much larger than the usual result.
impl From<UnknownName> for Box<ClaimsProblem> {
    fn from(error: UnknownName) -> Self {
        Self::new(error.into())
    }
}

impl From<UnknownOp> for Box<ClaimsProblem> {
    fn from(error: UnknownOp) -> Self {
        Self::new(error.into())
    }
}

/// The article for the name of a TOML type.
fn article(type_name: &str) -> &'static str {
    if type_name.starts_with(['a', 'i']) { "an" } else { "a" }
}
