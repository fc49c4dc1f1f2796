//! Confirms the conventions and limits that would explain a trial's new defects.
//!
//! Each was proposed for one failing input. It is confirmed if the trial's cells, probed again with
//! it, fail on fewer samples and none on more.

use std::collections::BTreeSet;
use std::mem::discriminant;

use opinfo_core::conventions::{Choice, NanInMax, Rule};
use opinfo_core::{Cell, DType, Pass, Proposal, Status};
use rayon::prelude::*;

use super::cell::CellProbe;
use super::expected::Expected;
use super::trial::Measurer;
use crate::claims::model::RuleEntry;
use crate::messages::Confirmed;
use crate::run::setup::OpenDevice;
use crate::suite::cell_key;

/// Explaining one defect can uncover the next, but only so many are tried for a trial.
const MAX_PROPOSALS: usize = 8;

/// What explains some of a trial's defects.
pub struct Explained {
    pub confirmed: Vec<Confirmed>,
    /// The cells as they are once all of that is declared.
    pub cells: Vec<Cell>,
}

impl Measurer<'_> {
    /// Returns `None` if nothing is confirmed.
    pub(super) fn explain(
        self,
        device: &OpenDevice,
        op: &str,
        cells: &[Cell],
    ) -> Option<Explained> {
        let gate = self.probers.selection.gate;
        let (mut tried, mut explained) = (Vec::new(), None::<Explained>);
        while tried.len() < MAX_PROPOSALS {
            let (confirmed, cells) =
                explained.as_ref().map_or((&[][..], cells), |e| (&e.confirmed, &e.cells));
            let defects = gate.check(cells).defects;
            let mut proposals =
                defects.iter().filter_map(|defect| defect.finding.proposal.as_ref());
            let Some(proposal) = proposals.find(|proposal| !tried.contains(*proposal)).cloned()
            else {
                break;
            };
            explained = self.confirm(device, op, &proposal, confirmed, cells).or(explained);
            tried.push(proposal);
        }
        explained
    }

    fn confirm(
        self,
        device: &OpenDevice,
        op: &str,
        proposal: &Proposal,
        earlier: &[Confirmed],
        cells: &[Cell],
    ) -> Option<Explained> {
        let proposes =
            |cell: &Cell| cell.findings.iter().any(|f| f.proposal.as_ref() == Some(proposal));
        // A limit holds in every dtype, so it would hide what some dtypes take.
        let mut working = cells.iter().filter(|cell| is_plain_and_runs(cell));
        if matches!(proposal, Proposal::Limit(_)) && !working.all(proposes) {
            return None;
        }
        // A stronger choice takes the place of a weaker one, since a key has one value.
        let earlier = Vec::from_iter(
            earlier.iter().filter(|one| !is_replaced_by(&one.proposal, proposal)).cloned(),
        );
        let (name, op_name) = (device.settings.name.clone(), op.to_owned());
        let mut new = Confirmed {
            proposal: proposal.clone(),
            device: name,
            op: op_name,
            dtypes: None,
            cells: 0,
        };
        let entries = Vec::from_iter(earlier.iter().chain([&new]).map(entry_of));
        let selection = self.probers.selection;
        let prober =
            &self.probers.build_with(selection.gate.claims, &entries, &device.settings, op).ok()?;
        let expected = &Expected::new(selection.gate, &selection.config.settings, device, op);

        let probe_again = |cell: &Cell| {
            let may_change = if only_allows(proposal) {
                failures(cell) > 0
            } else {
                cell.status != Status::Refused
            };
            if !may_change {
                return Some(cell.clone());
            }
            let probe = CellProbe {
                device,
                op,
                key: &cell_key(cell),
                prober,
                expected,
                probers: self.probers,
            };
            let again = self.on_a_worker(&probe, |worker| probe.probe_first(worker))?;
            Some(again.unwrap_or_else(|| cell.clone()))
        };
        let mut after: Vec<Cell> =
            cells.par_iter().with_max_len(1).map(probe_again).collect::<Option<_>>()?;
        after.iter_mut().flat_map(|cell| &mut cell.findings).for_each(|f| f.smallest_call = None);

        let dtypes_where = |holds: fn(&usize, &usize) -> bool| {
            let pairs =
                after.iter().zip(cells).filter(|(new, old)| holds(&failures(new), &failures(old)));
            BTreeSet::<DType>::from_iter(pairs.map(|(cell, _)| cell.signature.dtype))
        };
        let (better, worse) = (dtypes_where(usize::lt), dtypes_where(usize::gt));
        if !worse.is_empty() && !only_allows(proposal) {
            // A library may follow one convention in floats and another in integers.
            let dtypes =
                Some(&better - &worse).filter(|_| matches!(proposal, Proposal::Choice(_)))?;
            for (new, old) in after.iter_mut().zip(cells) {
                if !dtypes.contains(&old.signature.dtype) {
                    new.clone_from(old);
                }
            }
            new.dtypes = Some(dtypes);
        } else if matches!(proposal, Proposal::Choice(Choice::FlushesOperands(_))) {
            // Flushing in one dtype must not excuse it in the others.
            new.dtypes = Some(better);
        }
        new.cells =
            after.iter().zip(cells).filter(|(new, old)| failures(new) < failures(old)).count();
        (new.cells > 0)
            .then(|| Explained { confirmed: [earlier, vec![new]].concat(), cells: after })
    }
}

fn entry_of(Confirmed { proposal, dtypes, .. }: &Confirmed) -> RuleEntry {
    let (mut rule, mut limits) = (Rule::default(), Vec::new());
    rule.dtypes = dtypes.clone().map(Vec::from_iter);
    match proposal.clone() {
        Proposal::Choice(choice) => rule.choices.push(choice),
        Proposal::Limit(limit) => limits.push(limit),
    }
    RuleEntry { rule, limits }
}

fn is_replaced_by(earlier: &Proposal, later: &Proposal) -> bool {
    match (earlier, later) {
        (Proposal::Choice(Choice::Defines(_)), _) => false,
        (Proposal::Choice(earlier), Proposal::Choice(later)) => {
            discriminant(earlier) == discriminant(later)
        }
        _ => false,
    }
}

/// Whether a proposal can only make more results right, so that right cells need no second look.
fn only_allows(proposal: &Proposal) -> bool {
    matches!(
        proposal,
        Proposal::Choice(
            Choice::Defines(_)
                | Choice::FlushesOperands(true)
                | Choice::TakesEmpty(false)
                | Choice::RefusesByPanic(true)
                | Choice::NanInMax(NanInMax::Undefined)
        )
    )
}

fn is_plain_and_runs(cell: &Cell) -> bool {
    cell.pass == Pass::Forward && cell.signature.with.is_empty() && !cell.outputs.is_empty()
}

/// How many samples of a cell show a defect.
fn failures(cell: &Cell) -> usize {
    let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
    defects.map(|finding| finding.samples.len()).sum()
}
