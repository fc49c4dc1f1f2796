//! Finds the cell after which another fails, by running parts of a worker's past on fresh workers.

use std::collections::BTreeMap;

use opinfo_core::probe::Prober;
use opinfo_core::{Cell, Family, Finding, Status, SymptomKind};
use opinfo_reports::text::cell_name;

use super::opinion::Inquiry;
use super::probers::prober;
use crate::worker::{Lease, Visit};

/// How often the victim must fail after the culprit, and pass without it. A kernel that fails at
/// random does that at most once in 256 times.
const CONFIRMATIONS: usize = 4;
/// How many cells of other ops are tried in the culprit's stead.
const BYSTANDERS: usize = 16;

pub struct Search<'a> {
    victim: &'a Inquiry<'a>,
    /// The victim's cell on a fresh worker.
    clean: &'a Cell,
    probers: BTreeMap<String, Prober>,
}

impl<'a> Search<'a> {
    pub fn new(victim: &'a Inquiry<'a>, clean: &'a Cell) -> Self {
        Self { victim, clean, probers: BTreeMap::new() }
    }

    /// Whether a cell of `past` is why the victim came out as `spoiled`. The pool then has its finding.
    pub fn blames_another(
        mut self,
        past: &[Visit],
        spoiled: &Cell,
        lease: &mut Lease<'_>,
    ) -> Result<bool, String> {
        let pool = &self.victim.device.pool;
        if past.is_empty() {
            return Ok(false);
        }
        if !pool.doubts().take_search() {
            return Ok(!pool.doubts().culprits.is_empty());
        }
        let Some(needed) = self.shortest_end(past, lease)? else { return Ok(false) };
        let (before, culprit) = (&past[..past.len() - needed.len()], &needed[0]);
        let needed = if self.spoils(&needed[..1], lease)? { &needed[..1] } else { needed };
        for _ in 0..CONFIRMATIONS {
            if !self.spoils(needed, lease)? || self.spoils(&needed[1..], lease)? {
                return Ok(false);
            }
        }
        // A kernel that reads stale memory fails after any cell, and is itself at fault.
        let others = before.iter().rev().filter(|visit| visit.op != culprit.op);
        let others: Vec<Visit> = others.take(BYSTANDERS).cloned().collect();
        if !others.is_empty() && self.spoils(&others, lease)? {
            return Ok(false);
        }
        pool.doubts().culprits.push((culprit.clone(), finding(spoiled, needed.len() - 1)));
        Ok(true)
    }

    /// The fewest of the latest cells after which the victim fails. Damage is mostly recent.
    fn shortest_end<'p>(
        &mut self,
        past: &'p [Visit],
        lease: &mut Lease<'_>,
    ) -> Result<Option<&'p [Visit]>, String> {
        let latest = |count: usize| &past[past.len() - count..];
        let (mut too_few, mut enough) = (0, 1);
        while !self.spoils(latest(enough), lease)? {
            if enough == past.len() {
                return Ok(None);
            }
            (too_few, enough) = (enough, past.len().min(4 * enough));
        }
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            match self.spoils(latest(middle), lease)? {
                true => enough = middle,
                false => too_few = middle,
            }
        }
        Ok(Some(latest(enough)))
    }

    /// Whether the victim fails on a fresh worker that has run these cells.
    fn spoils(&mut self, cells: &[Visit], lease: &mut Lease<'_>) -> Result<bool, String> {
        let Inquiry { session, device, expected, .. } = self.victim;
        lease.renew();
        for Visit { op, key } in cells {
            if !self.probers.contains_key(op) {
                let prober = prober(session, &session.claims, &device.settings, op)?;
                self.probers.insert(op.clone(), prober);
            }
            self.probers[op].probe(key.0, &key.1, lease)?;
        }
        let cell = self.victim.again(lease)?;
        let is_refused = |cell: &Cell| cell.status == Status::Refused;
        Ok(expected.fails(&cell) || is_refused(&cell) && !is_refused(self.clean))
    }
}

/// `helpers` is how many cells had to run between the two.
fn finding(spoiled: &Cell, helpers: usize) -> Finding {
    let seen = spoiled.findings.first().map(|finding| format!(": {}", finding.message));
    Finding {
        status: Status::Wrong,
        family: Family::Basic,
        symptom: Some(SymptomKind::Damage),
        message: format!(
            "after it{}, {} in {} is {} in the same worker, though not in a fresh one{}",
            if helpers == 0 { String::new() } else { format!(" and {helpers} more cells") },
            spoiled.op,
            cell_name(spoiled.pass, &spoiled.signature),
            spoiled.status,
            seen.unwrap_or_default(),
        ),
        samples: Vec::new(),
        cause: "damages its worker, so that other cells fail".into(),
        evidence: Vec::new(),
        smallest: None,
        printed: String::new(),
        known: None,
    }
}
