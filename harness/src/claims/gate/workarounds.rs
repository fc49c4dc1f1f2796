//! Finds the workarounds that are obsolete, insufficient, or lossy without leave.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Need};

use super::Gate;

/// The cells in which one declaration of a workaround fails in one way.
pub struct WorkaroundFault<'a> {
    /// Its place in `Claims::workarounds`.
    pub workaround: usize,
    pub need: Need,
    pub cells: Vec<&'a Cell>,
}

impl Gate<'_> {
    /// In the order of the declarations.
    pub(super) fn workaround_faults<'c>(self, cells: &'c [Cell]) -> Vec<WorkaroundFault<'c>> {
        let mut faults = BTreeMap::<_, Vec<&Cell>>::new();
        for cell in cells {
            let Some(used) = &cell.workaround else { continue };
            let place = self.conditions.catalog.place(cell);
            let mut declared = self.claims.workarounds.iter().enumerate();
            let Some((number, declared)) = declared.find(|(_, w)| w.covers(place)) else {
                continue;
            };
            let fails = match used.need {
                Need::Needed => false,
                Need::Lossy => !declared.detour.accepts_loss,
                // A sample that this run left out may be the one that it mends.
                Need::Obsolete => self.conditions.is_default() && cell.works.is_some(),
                Need::Insufficient => cell.works.is_some(),
            };
            if fails {
                faults.entry((number, used.need)).or_default().push(cell);
            }
        }
        let fault = |((workaround, need), cells)| WorkaroundFault { workaround, need, cells };
        faults.into_iter().map(fault).collect()
    }
}
