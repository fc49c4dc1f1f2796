//! Finds the workarounds that are obsolete, insufficient, or lossy without `accept_loss`.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Need};

use super::context::Gate;

/// The cells in which one workaround fails the gate for one reason.
pub struct WorkaroundFault<'a> {
    /// The index in `Claims::workarounds`.
    pub workaround: usize,
    pub need: Need,
    pub cells: Vec<&'a Cell>,
}

impl Gate<'_> {
    /// The faults come in the order in which the workarounds are declared.
    pub(super) fn workaround_faults<'c>(self, cells: &'c [Cell]) -> Vec<WorkaroundFault<'c>> {
        let mut faults = BTreeMap::<_, Vec<&Cell>>::new();
        for cell in cells {
            let Some(used) = &cell.workaround else { continue };
            let (id, entries) = (self.catalog().id_of(cell), &self.claims.workarounds);
            let Some(index) = entries.iter().position(|entry| entry.covers(id)) else { continue };
            let ran_basic_samples = cell.works.is_some();
            let fails = match used.need {
                Need::Needed => false,
                Need::Lossy => !entries[index].workaround.accepts_loss,
                // A narrowed run may have left out the very sample that needs the workaround.
                Need::Obsolete => ran_basic_samples && self.context.is_default(),
                Need::Insufficient => ran_basic_samples,
            };
            if fails {
                faults.entry((index, used.need)).or_default().push(cell);
            }
        }
        let fault = |((workaround, need), cells)| WorkaroundFault { workaround, need, cells };
        faults.into_iter().map(fault).collect()
    }
}
