//! What the gate found.

use opinfo_core::Cell;

use super::constraints::{MissingConstraint, StaleConstraint};
use super::growth::Growth;
use super::matching::UnknownDefect;
use super::returns::OtherReturns;
use super::stale::StaleEntry;
use super::workarounds::WorkaroundFault;
use crate::claims::model::Claims;

/// Every disagreement between some cells and the claims.
#[derive(Default)]
pub struct GateOutcome<'a> {
    /// Cells that work but are not claimed.
    pub missing_claims: Vec<&'a Cell>,
    /// Cells that are claimed but refused.
    pub false_claims: Vec<&'a Cell>,
    pub other_returns: Vec<OtherReturns<'a>>,
    pub defects: Vec<UnknownDefect<'a>>,
    pub grown: Vec<Growth<'a>>,
    /// Claimed cells that could not be judged, although `SUPPORT.md` shows them as right.
    pub unjudged: Vec<&'a Cell>,
    /// Cells with a known defect that is not in the record yet. They do not fail the gate.
    pub unrecorded: Vec<&'a Cell>,
    pub stale: Vec<StaleEntry>,
    pub stale_constraints: Vec<StaleConstraint>,
    /// Constraints that would explain some of `defects`.
    pub missing_constraints: Vec<MissingConstraint<'a>>,
    pub workarounds: Vec<WorkaroundFault<'a>>,
}

impl GateOutcome<'_> {
    pub fn passes(&self) -> bool {
        self.missing_claims.is_empty()
            && self.false_claims.is_empty()
            && self.other_returns.is_empty()
            && self.defects.is_empty()
            && self.grown.is_empty()
            && self.unjudged.is_empty()
            && self.stale.is_empty()
            && !self.has_declaration_faults()
    }

    /// Whether a constraint or a workaround must change.
    pub fn has_declaration_faults(&self) -> bool {
        !(self.stale_constraints.is_empty()
            && self.missing_constraints.is_empty()
            && self.workarounds.is_empty())
    }

    /// Whether a defect calls for a constraint that blessing cannot add, because the op's claims
    /// are in the code.
    pub fn needs_constraint_in_code(&self, defect: &UnknownDefect<'_>, claims: &Claims) -> bool {
        claims.is_in_code(&defect.cell.device, &defect.cell.op)
            && self.missing_constraints.iter().any(|missing| missing.explains(defect))
    }
}
