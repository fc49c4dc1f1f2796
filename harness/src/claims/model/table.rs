//! The claims of one op on one device: `[op.OP.DEVICE]` in the file, or `.dtypes(..)` in the code.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use opinfo_core::{DType, Pass, Signature};

use super::when::When;
use crate::suite::{CellKey, Scope};

/// The claims of one trial.
#[derive(Default)]
pub struct ClaimTable {
    /// The keys that lead to the table in the file, spelled as they are there, such as `op`, `sum`
    /// and `cpu`. It is `None` for claims in the code.
    pub keys: Option<Vec<String>>,
    /// The `file:line` where the table starts.
    pub source: String,
    /// The `file:line` of each list that the table has.
    pub sources: BTreeMap<ClaimList, String>,
    /// The claims that hold on every machine.
    pub always: ClaimSet,
    /// The claims that hold only on some machines.
    pub also: Vec<ClaimSet>,
    /// The cells whose results have other dtypes than the conventions give.
    pub returns: BTreeMap<CellKey, ResultDTypes>,
}

/// The dtypes of a cell's outputs. There are several lists if they depend on the call.
pub type ResultDTypes = BTreeSet<Vec<DType>>;

impl ClaimTable {
    pub fn is_in_code(&self) -> bool {
        self.keys.is_none()
    }

    /// The claims that always hold, followed by each conditional set.
    pub fn sets(&self) -> impl Iterator<Item = &ClaimSet> {
        iter::once(&self.always).chain(&self.also)
    }
}

/// The cells that are claimed under one condition.
#[derive(Default)]
pub struct ClaimSet {
    pub cells: BTreeSet<CellKey>,
    /// The elements of the list `mixed` as they are written, so that blessing can edit them in
    /// place. These scopes name no ops and no devices.
    pub mixed: Vec<Scope>,
    pub when: When,
}

/// The three lists in which claims are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimList {
    /// The forward pass in plain signatures.
    Plain,
    /// The backward pass in plain signatures.
    Backward,
    /// Either pass in signatures where some role has a dtype of its own.
    Mixed,
}

impl ClaimList {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Backward, Self::Mixed];

    /// The list in which a cell is claimed.
    pub fn of(pass: Pass, signature: &Signature) -> Self {
        if signature.with.is_empty() { Self::of_plain(pass) } else { Self::Mixed }
    }

    pub fn of_plain(pass: Pass) -> Self {
        match pass {
            Pass::Forward => Self::Plain,
            Pass::Backward => Self::Backward,
        }
    }

    /// The list's key in the file, which is also the name of its method in the code.
    pub fn key(self) -> &'static str {
        match self {
            Self::Plain => "dtypes",
            Self::Backward => "backward",
            Self::Mixed => "mixed",
        }
    }
}
