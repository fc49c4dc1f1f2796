//! What was measured of one cell: the plain data that reports and the gate read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::names::named;
use crate::{
    DType, ErrorSize, Family, Pass, Rule, Severity, Signature, SuggestedCast, WorkaroundUse,
};

/// The state of a cell or a finding. Worse ones come first, so a cell takes the least that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// A sample got no answer within the time limit.
    Hung,
    /// The worker died.
    Crashed,
    /// A wrong value, shape or dtype, a missing gradient, a changed input, or an invalid input accepted.
    Wrong,
    /// A panic, where the backend does not refuse by panicking.
    Panicked,
    /// Still close to the answer, or exactly as far off as a narrow sum, an overflow or truncation.
    Imprecise,
    /// Every valid, non-empty sample was refused.
    Refused,
    /// Some samples were refused.
    Partial,
    /// All samples ran, but none could be judged.
    Unchecked,
    /// All samples ran, and every judged one was right.
    Ok,
}

named!(Status, "status", {
    Hung => "hung", Crashed => "crashed", Wrong => "wrong", Panicked => "panicked",
    Imprecise => "imprecise", Refused => "refused", Partial => "partial",
    Unchecked => "unchecked", Ok => "ok",
});

impl Status {
    /// Whether a finding of this status always needs a known entry.
    pub fn is_defect(self) -> bool {
        !matches!(self, Self::Refused | Self::Unchecked | Self::Ok)
    }
}

/// One op, device, pass and dtype signature, as measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The device's name.
    pub device: String,
    /// The op's name, followed by `.variant` for a second implementation.
    pub op: String,
    /// Forward or backward.
    pub pass: Pass,
    /// The dtypes.
    #[serde(flatten)]
    pub signature: Signature,
    /// Whether the signature is claimed.
    pub claimed: bool,
    /// The first status that applies.
    pub status: Status,
    /// How many samples were sent.
    pub samples: usize,
    /// How many were judged and right.
    pub passed: usize,
    /// How many ran but could not be judged.
    #[serde(default)]
    pub unjudged: usize,
    /// Whether valid samples ran and no result could be judged, whatever else befell the cell.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nothing_judged: bool,
    /// Whether the `basic` samples all ran with none worse than `imprecise`; absent where the run
    /// left some of them out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub works: Option<bool>,
    /// Whether repeated hangs or crashes kept some samples from being sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// The dtypes that came back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<DType>,
    /// How close the float results came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
    /// For an elementwise op of one operand: pairs of an input and the worst error near it, in
    /// ULPs, sorted by input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<[f64; 2]>,
    /// The dtypes of its signature that the device, by the library's own answer, does not support.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disclaimed: Vec<DType>,
    /// The constraints that its samples were fitted to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<ConstraintUse>,
    /// Constraints, not declared, that together explain its refusals and held on fresh samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inferred: Vec<Rule>,
    /// The workaround that covers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workaround: Option<WorkaroundUse>,
    /// If it is refused, the cast that would make it work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_cast: Option<SuggestedCast>,
    /// Everything that was not right, worst first.
    pub findings: Vec<Finding>,
}

impl Cell {
    /// Whether it runs, but nothing is known of its answers.
    pub fn is_unjudged(&self) -> bool {
        self.nothing_judged || self.status == Status::Unchecked
    }

    /// What `works` is without a workaround.
    pub fn works_natively(&self) -> Option<bool> {
        self.works.map(|works| self.workaround.as_ref().map_or(works, |used| used.works_natively))
    }

    /// Whether no sample ran without a workaround, and `basic` ones were refused. Others may have
    /// panicked first, which gives the cell another status.
    pub fn is_refused_natively(&self) -> bool {
        let refuses_basics = |finding: &Finding| {
            (finding.status, finding.family) == (Status::Refused, Family::Basic)
        };
        self.native_status() == Status::Refused
            || self.workaround.is_none() && self.findings.iter().any(refuses_basics)
    }

    /// Adds a finding that was made outside the cell's own samples, unless its family has one like it.
    /// Returns whether it was new.
    pub fn add_finding(&mut self, finding: Finding) -> bool {
        let is_alike = |old: &Finding| old.family == finding.family && old.is_like(&finding);
        let is_new = !self.findings.iter().any(is_alike);
        if is_new {
            self.status = self.status.min(finding.status);
            self.findings.push(finding);
            self.findings.sort_by_key(|finding| (finding.status, finding.family));
        }
        is_new
    }

    /// What `status` is without a workaround.
    pub fn native_status(&self) -> Status {
        self.workaround.as_ref().map_or(self.status, |used| used.native)
    }
}

/// A declared constraint in one cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConstraintUse {
    /// What it requires.
    #[serde(flatten)]
    pub rule: Rule,
    /// False if every sample that breaks it came back right; absent if none was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed: Option<bool>,
}

/// The error of the finite float results of a sample or a cell.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// The worst error, in units in the last place of the result's dtype.
    pub ulps: f64,
    /// The worst error divided by its bound: above 1 is outside.
    pub over_bound: f64,
    /// Whether every result is the reference's value, rounded once.
    pub rounded_once: bool,
}

impl Accuracy {
    /// The worse of each figure.
    pub fn worst(self, other: Self) -> Self {
        Self {
            ulps: self.ulps.max(other.ulps),
            over_bound: self.over_bound.max(other.over_bound),
            rounded_once: self.rounded_once && other.rounded_once,
        }
    }
}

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
    /// An input that must be refused was not.
    Accepted,
    /// The cell is refused, though the device advertises the dtype and the op runs in its like.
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
    Disclaimed => "disclaimed", Damage => "damage",
});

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
    /// Their names within the family.
    #[serde(default)]
    pub samples: Vec<String>,
    /// For those of them whose values are outside their bounds, roughly by how much.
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
    /// What the kernel printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub printed: String,
    /// The reason of the known entry that excuses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
}

impl Finding {
    /// One that names no sample, and has no evidence.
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
            printed: String::new(),
            known: None,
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

    /// The same, rounded up to what later runs are held to.
    pub fn allowance(&self, sample: &str) -> Severity {
        let misreads_a_view = (self.status, self.family) == (Status::Wrong, Family::Layout);
        let rounded = |size: ErrorSize| match misreads_a_view {
            true => size.of_stale_memory().rounded_up(),
            false => size.rounded_up(),
        };
        Severity { status: self.status, size: self.sizes.get(sample).copied().map(rounded) }
    }

    /// Whether it needs a known entry: by its status, or as it contradicts the library's own answer.
    pub fn is_defect(&self) -> bool {
        self.status.is_defect()
            || matches!(self.symptom, Some(SymptomKind::Advertised | SymptomKind::Disclaimed))
    }
}

/// A figure as the result file keeps it.
pub(crate) fn three_digits(figure: f64) -> f64 {
    let rounded = format!("{figure:.2e}").parse().ok();
    rounded.filter(|rounded: &f64| rounded.is_finite()).unwrap_or(figure)
}
