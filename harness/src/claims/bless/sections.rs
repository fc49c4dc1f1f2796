//! Chooses the sections of the record that a blessing writes to.

use std::collections::BTreeSet;

use opinfo_core::Cell;

use crate::claims::gate::ExcusedSample;
use crate::claims::model::KnownEntry;
use crate::claims::record::SectionKey;

/// The sections of a cell's trial whose conditions hold here.
pub(super) fn keys_here(entries: &[&KnownEntry], cell: &Cell) -> BTreeSet<SectionKey> {
    let conditions = entries.iter().map(|known| known.when.to_string()).chain([String::new()]);
    conditions.map(|when| SectionKey::new(&cell.device, &cell.op, when)).collect()
}

/// A section with a condition is preferred, because a blessing on another kind of machine leaves it
/// alone. The empty text of no condition sorts first.
pub(super) fn section_of(cell: &Cell, sample: &ExcusedSample<'_, '_>) -> SectionKey {
    let when = sample.entries.iter().map(|known| known.when.to_string()).max();
    SectionKey::new(&cell.device, &cell.op, when.unwrap_or_default())
}
