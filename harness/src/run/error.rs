//! Why a run could not be made. Such a run exits with status 2.
//!
//! A kernel that gives a wrong answer, panics or crashes is not an error. That is a finding.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use opinfo_core::probe::ProbeError;
use opinfo_core::{Cell, DType};
use opinfo_reports::files::FileError;
use opinfo_reports::results::{MergeError, ReadError};
use opinfo_reports::store::StoreError;
use opinfo_reports::text::cell_name;
use rayon::ThreadPoolBuildError;

use crate::claims::bless::BlessError;
use crate::claims::read::ClaimsError;
use crate::claims::record::RecordError;
use crate::config::{ConfigError, Shard};
use crate::messages::errors;
use crate::suite::{CatalogError, CellKey, InvalidName, Location};
use crate::worker::panics::Unwound;
use crate::worker::{CallError, DescribeError, NO_SOURCE, StartError};

/// Why a run of the gate, or a merge, could not be made.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("--results blesses a result file, so it needs OPINFO_BLESS=claims or OPINFO_BLESS=all")]
    ResultsWithoutBless,
    #[error("the results in {} cannot be blessed: {problem}", path.display())]
    UnusableResults { path: PathBuf, problem: String },
    // What was asked for.
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("name the worker's command after `--`")]
    NoWorkerCommand,
    #[error("the filter {filter:?} selects no trial; did you mean {nearest:?}?")]
    NoSuchTrial { filter: String, nearest: String },
    #[error("--skip leaves no trial to run")]
    AllTrialsSkipped,
    /// `narrowing` holds the variables at fault, each as `NAME=value`.
    #[error(
        "{} selects no sample in the trials that ran. Check the names, and that OPINFO_SEED and \
         OPINFO_EFFORT are as in the run that showed them",
        narrowing.join(" with ")
    )]
    NoSample { narrowing: Vec<String> },

    // The ops and their claims.
    #[error(transparent)]
    Build(#[from] BuildError),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error(transparent)]
    Op(#[from] Box<OpError>),
    /// `given_by` is the flag or the variable that gave the path.
    #[error(
        "{given_by} names {}, which does not exist; OPINFO_BLESS=claims creates it",
        path.display()
    )]
    NoClaimsFile { given_by: &'static str, path: PathBuf },
    #[error(transparent)]
    Claims(#[from] ClaimsError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Bless(#[from] BlessError),

    // The workers.
    #[error(transparent)]
    Describe(#[from] DescribeError),
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] ThreadPoolBuildError),
    #[error("{}", errors::refuses_everything(example, *is_partial_run))]
    RefusesEverything { example: Box<Cell>, is_partial_run: bool },

    // The files.
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),

    // The parts of a merge.
    #[error(transparent)]
    ReadPart(#[from] ReadError),
    #[error("{}: {error}", path.display())]
    PartName { path: PathBuf, error: InvalidName },
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error("the parts of {backend} probed nothing, so they show no pass")]
    EmptyParts { backend: String },
    #[error("{}", errors::missing_parts(backend, trials, shards))]
    MissingParts { backend: String, trials: BTreeSet<String>, shards: Vec<Shard> },
}

impl RunError {
    /// `cells` are those of a device that refused every call.
    pub(super) fn refuses_everything(cells: &[Cell], is_partial_run: bool) -> Self {
        let in_f32 = cells.iter().find(|cell| cell.signature.dtype == DType::F32);
        let example = Box::new(in_f32.unwrap_or(&cells[0]).clone());
        Self::RefusesEverything { example, is_partial_run }
    }

    /// The line of the user's files that is at fault, if there is one.
    pub(super) fn location(&self) -> Option<Location> {
        match self {
            Self::Catalog(CatalogError::Registration { location, .. })
            | Self::Claims(ClaimsError { location, .. })
            | Self::Record(RecordError { location, .. })
            | Self::Bless(BlessError::InvalidClaims(ClaimsError { location, .. })) => {
                Some(location.clone())
            }
            Self::File(FileError::NotUtf8 { path, line }) => {
                Some(Location { file: path.display().to_string(), line: Some(*line) })
            }
            Self::Op(error) => Some(Location::of_source(&error.source_line)),
            // A worker in any language may begin its text with `file:line: `, as compilers do.
            Self::Describe(DescribeError::Fault(fault)) => {
                fault.message.split_once(": ").map(|(source, _)| Location::of_source(source))
            }
            _ => None,
        }
    }
}

/// The code in one `register!` panicked while it built its ops.
#[derive(Debug, thiserror::Error)]
pub struct BuildError {
    /// The panic.
    pub cause: Unwound,
    /// The file of the `register!`.
    pub file: &'static str,
    /// The line of the `register!`.
    pub line: u32,
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Unwound::Misuse(message) => write!(f, "{message}")?,
            Unwound::Panic(panic) => {
                write!(f, "building an OpInfo panicked at {}: {}", panic.location, panic.message)?;
            }
        }
        write!(f, "\n  --> {}:{}", self.file, self.line)
    }
}

/// An op could not be probed.
#[derive(Debug, thiserror::Error)]
pub struct OpError {
    /// The `file:line` of the op's registration, or of its constraint or workaround that is at
    /// fault.
    pub source_line: String,
    pub op: String,
    pub part: OpPart,
    pub problem: OpProblem,
    /// The `file:line` of the panic that led to the problem, if one did.
    pub panic_location: Option<String>,
}

/// The part of an op that an error is about.
#[derive(Debug)]
pub enum OpPart {
    Whole,
    /// Its constraints and workarounds on the device of this name.
    Device(String),
    Cell(CellKey),
}

#[derive(Debug, thiserror::Error)]
pub enum OpProblem {
    #[error(transparent)]
    Probe(#[from] ProbeError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("workaround {workaround:?} casts to {dtype}, which is skipped: {reason}")]
    CastToSkipped { workaround: String, dtype: DType, reason: String },
    /// A search for damage could not replay the cells of another op.
    #[error(transparent)]
    OtherOp(#[from] Box<OpError>),
    #[error("its samples differ each time that they are made")]
    UnrepeatableSamples,
    /// A sample generator or a reference panicked. The message is that of the panic.
    #[error("{}", message.as_deref().unwrap_or("probing it panicked"))]
    Panicked { message: Option<String> },
}

impl fmt::Display for OpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.source_line != NO_SOURCE || matches!(self.part, OpPart::Device(_)) {
            write!(f, "{}: ", self.source_line)?;
        }
        write!(f, "{}", self.op)?;
        match &self.part {
            OpPart::Whole => {}
            OpPart::Device(device) => write!(f, " on {device}")?,
            OpPart::Cell((pass, signature)) => write!(f, " in {}", cell_name(*pass, signature))?,
        }
        write!(f, ": {}", self.problem)?;
        self.panic_location.iter().try_for_each(|location| write!(f, " (at {location})"))
    }
}
