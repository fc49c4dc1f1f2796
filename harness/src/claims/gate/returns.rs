//! Holds the dtypes of a cell's results to its claims.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass};

use super::context::Gate;
use crate::claims::model::ResultDTypes;
use crate::suite::cell_key;

/// A cell whose results have other dtypes than it claims.
pub struct OtherReturns<'a> {
    pub cell: &'a Cell,
    /// What it should claim. That is nothing if the conventions give its dtypes.
    pub wanted: ResultDTypes,
}

impl Gate<'_> {
    pub(super) fn other_returns(self, cell: &Cell, is_claimed: bool) -> Option<OtherReturns<'_>> {
        let table = self.claims.table(&cell.device, &cell.op).filter(|t| !t.returns.is_empty());
        if cell.pass == Pass::Backward || table.is_none() && cell.returns.is_empty() {
            return None;
        }
        let claimed = table.and_then(|table| table.returns.get(&cell_key(cell)));
        let claimed = claimed.cloned().unwrap_or_default();
        let counts = is_claimed || cell.works_natively() == Some(true);
        let wanted = match counts {
            true if self.context.is_default() => cell.returns.clone(),
            false if self.context.is_default() => BTreeSet::new(),
            // Some samples were left out, and those may return what else is claimed.
            true if !cell.returns.is_empty() => &claimed | &cell.returns,
            true if !cell.outputs.is_empty() && !claimed.contains(&cell.outputs) => BTreeSet::new(),
            _ => return None,
        };
        (wanted != claimed).then_some(OtherReturns { cell, wanted })
    }
}
