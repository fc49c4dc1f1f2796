//! Findings: the samples of a cell that failed in the same way.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ErrorSize, Severity, Status};
use crate::backend::conventions::Choice;
use crate::call::{Call, Family, Outcome};
use crate::declare::described::LimitForm;
use crate::names::named;

/// What a result that is `wrong` or `imprecise` looks like, or how a cell contradicts the library's
/// own answer on its dtype.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SymptomKind {
    /// A value is outside its bound.
    Value,
    /// NaN or infinity came back where the answer is another.
    NotFinite,
    /// A number came back where the answer is NaN.
    LostNan,
    /// An intermediate overflowed, though the answer fits.
    Overflow,
    /// Results are truncated, not rounded.
    Bias,
    /// An output has the wrong dtype.
    DType,
    /// An output has the wrong shape, or their number is wrong.
    Shape,
    /// A gradient is absent.
    NoGradient,
    /// An operand was changed.
    ChangedInput,
    /// A result shares its memory with an operand or with another call's result.
    SharedMemory,
    /// A zero has the other sign than IEEE 754 or a plain move gives it.
    ZeroSign,
    /// Equal operands get different ones of several right answers, by position or by length.
    Inconsistent,
    /// An input that must be refused was not.
    Accepted,
    /// The cell is refused, though the device advertises the dtype and the op runs in a similar
    /// one.
    Advertised,
    /// The op computes right answers in a dtype that the device disclaims.
    Disclaimed,
    /// Calls leave their worker in a state in which another cell fails.
    Damage,
}

named!(SymptomKind, "symptom", {
    Value => "value", NotFinite => "not-finite", LostNan => "lost-nan", Overflow => "overflow",
    Bias => "bias", DType => "dtype", Shape => "shape", NoGradient => "no-gradient",
    ChangedInput => "changed-input", Accepted => "accepted", Advertised => "advertised",
    Disclaimed => "disclaimed", Damage => "damage", SharedMemory => "shared-memory",
    ZeroSign => "zero-sign", Inconsistent => "inconsistent",
});

/// Something that a backend could declare, and that may explain a finding.
#[derive(Debug, Clone, PartialEq)]
pub enum Proposal {
    /// A convention.
    Choice(Choice),
    /// A limit.
    Limit(LimitForm),
}

/// The samples of one family that failed alike in one cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// How they failed. Refused samples are `partial` in a cell where others ran.
    pub status: Status,
    /// Their family.
    pub family: Family,
    /// What their results look like, if they gave any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<SymptomKind>,
    /// What was seen: on `smallest` where there is one, else on the first of `samples`.
    pub message: String,
    /// The names of the samples within their family.
    #[serde(default)]
    pub samples: Vec<String>,
    /// For each sample whose values are outside their bounds, roughly how large the error is.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<String, ErrorSize>,
    /// A few words that findings with the same likely cause share, across ops and dtypes.
    #[serde(default)]
    pub cause: String,
    /// What the evidence points to, such as "only when weight is transposed".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// The smallest input found that fails the same way, ready for a bug report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub smallest: Option<String>,
    /// The call of `smallest`, and what came of it. Result files do not keep this.
    #[serde(skip)]
    pub smallest_call: Option<Arc<(Call, Outcome)>>,
    /// What the kernel printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub printed: String,
    /// The reason of the known entry that excuses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    /// The library's own word that it means to behave so, from that entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intended: Option<String>,
    /// What would make the smallest input no defect. Result files do not keep this.
    #[serde(skip)]
    pub proposal: Option<Proposal>,
    /// A short code by which a later run can build `smallest` again without a search. The record
    /// keeps this, and result files do not.
    #[serde(skip)]
    pub shrink_path: Option<String>,
    /// The recorded code that fitted the sample, if its input did not fail in the same way and a
    /// search was made. Result files do not keep this.
    #[serde(skip)]
    pub unconfirmed_path: Option<String>,
}

impl Finding {
    /// A finding that names no sample, and has no evidence.
    pub fn new(status: Status, family: Family, message: String, cause: String) -> Self {
        Self {
            status,
            family,
            symptom: None,
            message,
            samples: Vec::new(),
            sizes: BTreeMap::new(),
            cause,
            evidence: Vec::new(),
            smallest: None,
            smallest_call: None,
            printed: String::new(),
            known: None,
            intended: None,
            proposal: None,
            shrink_path: None,
            unconfirmed_path: None,
        }
    }

    /// Whether both fail in the same way.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (self.status, self.symptom) == (other.status, other.symptom)
    }

    /// How badly one of its samples fails.
    pub fn severity(&self, sample: &str) -> Severity {
        Severity { status: self.status, size: self.sizes.get(sample).copied() }
    }

    /// The severity of one of its samples, rounded up to the limit that later runs are held to.
    pub fn allowance(&self, sample: &str) -> Severity {
        let misreads_a_view = (self.status, self.family) == (Status::Wrong, Family::Layout);
        let rounded = |size: ErrorSize| match misreads_a_view {
            true => size.of_stale_memory().rounded_up(),
            false => size.rounded_up(),
        };
        Severity { status: self.status, size: self.sizes.get(sample).copied().map(rounded) }
    }

    /// Whether the finding needs a known entry, by its status or because it contradicts what the
    /// library says it supports.
    pub fn is_defect(&self) -> bool {
        self.status.is_defect()
            || matches!(self.symptom, Some(SymptomKind::Advertised | SymptomKind::Disclaimed))
    }
}
