//! Decides which findings may reach their smallest input by a recorded path, without a search.

use opinfo_core::Finding;

use super::context::Gate;
use crate::claims::model::KnownEntry;
use crate::claims::record::NO_SAMPLE;
use crate::suite::CellId;

impl Gate<'_> {
    /// The recorded paths of a cell, if `finding` is a known defect of it that has neither spread
    /// nor grown. The prober tells which of them, if any, belongs to the finding.
    pub fn shrink_paths(
        self,
        entries: &[&KnownEntry],
        id: CellId<'_>,
        finding: &Finding,
    ) -> Vec<String> {
        let (key, sections) = (id.key(), || self.claims.record.sections_of(id.device, id.op));
        let here = || sections().filter(|(key, _)| self.section_holds(key)).map(|(_, here)| here);

        let describes = |known: &&&KnownEntry| {
            known.can_be_recorded() && known.describes(finding) && known.scope.contains(id)
        };
        let describing: Vec<_> = entries.iter().filter(describes).collect();
        let is_known = |sample: &str| describing.iter().any(|known| known.names_sample(sample));
        let family = (key.clone(), finding.family);
        let recorded: Vec<_> = here().filter_map(|section| section.failing.get(&family)).collect();
        let is_no_worse = |sample: &str| {
            let mut earlier = recorded.iter().filter_map(|samples| samples.get(sample));
            earlier.any(|&was| !finding.severity(sample).is_clearly_worse_than(was))
        };
        // Without the search, the entry of a defect that only the search meets would be stale.
        let fails_outside_samples = || {
            let mut failing = sections().flat_map(|(_, section)| &section.failing);
            failing.any(|((cell, _), samples)| *cell == key && samples.contains_key(NO_SAMPLE))
        };
        if !self.context.has_usual_samples()
            || !finding.samples.iter().all(|sample| is_known(sample) && is_no_worse(sample))
            || fails_outside_samples()
        {
            return Vec::new();
        }
        here().filter_map(|section| section.shrink_paths.get(&key)).flatten().cloned().collect()
    }
}
