//! Claims that differ from what works.

use std::collections::BTreeSet;

use opinfo_core::{Cell, DType, Pass};
use opinfo_reports::text::{cell_name, count, list, short_list};

use super::constraints::works_only_when;
use super::context::FailureContext;
use super::message::FailureMessage;
use super::syntax::{mixed_call, mixed_table, rust_list, table_header, toml_list};
use crate::claims::bless::{claims_after, mixed_scopes};
use crate::claims::gate::GateOutcome;
use crate::claims::model::ClaimList;
use crate::messages::cells::{name_of, names_of, refusal, what_happened};
use crate::suite::{CellKey, cell_key};

/// How many claims to add, and how many to remove, are named one by one.
const MAX_LISTED_CLAIMS: usize = 15;

/// The one line that a trial prints in a first run. `cell` is any of its cells.
pub fn no_claims_yet(
    context: FailureContext<'_>,
    cell: &Cell,
    outcome: &GateOutcome<'_>,
) -> FailureMessage {
    let mut text = format!("{} on {} has no claims yet", cell.op, cell.device);
    if !outcome.missing_claims.is_empty() {
        let mut cells = outcome.missing_claims.clone();
        cells.sort_by_key(|cell| ClaimList::of(cell.pass, &cell.signature));
        let names = short_list(cells.into_iter().map(name_of), MAX_LISTED_CLAIMS);
        text += &format!("; should be added: {names}");
    }
    let causes: BTreeSet<_> = outcome.defects.iter().map(|defect| defect.cause()).collect();
    if !causes.is_empty() {
        text += &format!("; it has {}", count(causes.len(), "defect"));
    }
    if !outcome.missing_constraints.is_empty() {
        let constraints = outcome.missing_constraints.iter().map(|missing| missing.constraint);
        text += &format!("; it {}", works_only_when(constraints));
    }
    FailureMessage::new(&[text], context.claim_source(cell))
}

/// The message for the claimed `cells` of one trial in which nothing could be judged.
pub fn unchecked(context: FailureContext<'_>, cells: &[&Cell]) -> Option<FailureMessage> {
    let first @ Cell { op, device, .. } = *cells.first()?;
    let (names, source) = (names_of(cells), context.claim_source(first));
    let lines = [
        format!(
            "{op} on {device} runs in {names}, but no result could be judged, and SUPPORT.md does \
             not say so."
        ),
        format!("--> {source}"),
        "fix: give the op a reference or samples that can be judged, or run with \
         OPINFO_BLESS=claims to claim it as unchecked"
            .into(),
    ];
    Some(FailureMessage::new(&lines, source))
}

/// One message for each list of claims that must change. `cells` are all those of the trial.
pub fn mismatches(
    context: FailureContext<'_>,
    cells: &[Cell],
    outcome: &GateOutcome<'_>,
) -> Vec<FailureMessage> {
    let message = |list| {
        let is_in_list = |cell: &&Cell| ClaimList::of(cell.pass, &cell.signature) == list;
        let add = Vec::from_iter(outcome.missing_claims.iter().copied().filter(is_in_list));
        let remove = Vec::from_iter(outcome.false_claims.iter().copied().filter(is_in_list));
        let first = *add.first().or(remove.first())?;
        Some(Mismatch { context, list, first, add, remove }.message(cells))
    };
    ClaimList::ALL.into_iter().filter_map(message).collect()
}

/// The changes that one list of a trial's claims needs.
struct Mismatch<'a> {
    context: FailureContext<'a>,
    list: ClaimList,
    /// The first cell of `add` or `remove`.
    first: &'a Cell,
    add: Vec<&'a Cell>,
    remove: Vec<&'a Cell>,
}

impl Mismatch<'_> {
    fn message(&self, cells: &[Cell]) -> FailureMessage {
        let Self { context, first, .. } = *self;
        let Cell { device, op, .. } = first;
        let mut claimed = context.gate.claimed(device, op);
        claimed.retain(|(pass, signature)| ClaimList::of(*pass, signature) == self.list);
        let corrected = claims_after(claimed.iter().copied(), &self.add, &self.remove);

        let mut lines = vec![self.headline(&claimed, &corrected, cells)];
        lines.extend(changes("added", &self.add, evidence));
        lines.extend(changes("removed", &self.remove, refusal));
        lines.push(format!("--> {}", self.where_to_edit()));
        lines.push(format!("fix: {}", self.fix(&corrected).join("\n       ")));
        lines.push(format!("rerun: {}", context.commands.sample(device, op, &name_of(first))));
        FailureMessage::new(&lines, context.claim_source(first))
    }

    fn headline(
        &self,
        claimed: &BTreeSet<&CellKey>,
        corrected: &BTreeSet<CellKey>,
        cells: &[Cell],
    ) -> String {
        let Cell { device, op, .. } = self.first;
        // A claimed cell that is broken keeps its claim, but must not be said to work.
        let broken = cells.iter().filter(|cell| cell.works_natively() == Some(false));
        let broken: BTreeSet<CellKey> = broken.map(cell_key).collect();
        let working = list(corrected.difference(&broken).map(|(_, signature)| signature));
        let claimed = list(claimed.iter().map(|(_, signature)| signature));
        match self.list {
            ClaimList::Plain => {
                format!("{op} on {device} claims {{{claimed}}}, but {{{working}}} work.")
            }
            ClaimList::Backward => format!(
                "{op} on {device} claims backward in {{{claimed}}}, but {{{working}}} work."
            ),
            ClaimList::Mixed => {
                format!("{op} on {device} claims other mixed signatures than those that work.")
            }
        }
    }

    fn where_to_edit(&self) -> String {
        let Self { context, first, .. } = *self;
        let source = context.claim_source(first);
        let claims_path = context.commands.claims_path.display();
        match context.gate.claims.table(&first.device, &first.op) {
            Some(_) => source.to_owned(),
            None => format!("{claims_path} (the op is registered at {source})"),
        }
    }

    /// The lines of Rust or TOML that claim exactly these cells.
    fn fix(&self, cells: &BTreeSet<CellKey>) -> Vec<String> {
        let (Cell { device, op, .. }, gate) = (self.first, self.context.gate);
        let (key, header) = (self.list.key(), table_header(device, op));
        let mut conditional = gate.claims.table(device, op).into_iter().flat_map(|t| &t.also);
        if conditional.any(|set| set.when.holds(gate.machine())) {
            return vec![format!("mend `{key}` in {header} or in its `also` entries")];
        }
        let dtypes: BTreeSet<DType> = cells.iter().map(|(_, signature)| signature.dtype).collect();
        let mixed = mixed_scopes(cells, device, op, gate.catalog());
        let has_backward = cells.iter().any(|(pass, _)| *pass == Pass::Backward);
        match (gate.claims.is_in_code(device, op), self.list) {
            (true, _) if self.context.is_foreign => {
                let names = list(cells.iter().map(|(pass, signature)| cell_name(*pass, signature)));
                vec![format!("claim {{{names}}} on {device} there")]
            }
            (true, ClaimList::Mixed) if cells.is_empty() => vec!["remove `.mixed(..)`".into()],
            (true, ClaimList::Mixed) if has_backward => vec![
                "only claims.toml can claim mixed gradients: remove this op's claims, and bless"
                    .into(),
            ],
            (true, ClaimList::Mixed) => {
                mixed.iter().map(|scope| mixed_call(device, scope)).collect()
            }
            (true, _) => vec![format!(".{key}(\"{device}\", {})", rust_list(&dtypes))],
            (false, ClaimList::Mixed) => {
                let mut lines = vec![header, format!("{key} = [")];
                lines.extend(mixed.iter().map(|scope| format!("    {},", mixed_table(scope))));
                lines.push("]".into());
                lines
            }
            (false, _) => vec![header, format!("{key} = {}", toml_list(&dtypes))],
        }
    }
}

/// One line for each claim to add or to remove, with the reason that `why` gives.
fn changes(verb: &str, cells: &[&Cell], why: fn(&Cell) -> String) -> Vec<String> {
    let (shown, rest) = cells.split_at(cells.len().min(MAX_LISTED_CLAIMS));
    let line = |cell: &&Cell| format!("should be {verb}: {} ({})", name_of(cell), why(cell));
    let more = (!rest.is_empty()).then(|| format!("should be {verb}: {} more", rest.len()));
    shown.iter().map(line).chain(more).collect()
}

/// How well a cell that is not claimed works: `8 of 9 samples right; wrong in long`.
fn evidence(cell: &Cell) -> String {
    if let Some(used) = cell.workaround.as_ref().filter(|used| used.helps()) {
        return format!("it works without the workaround {:?} too, though not as well", used.name);
    }
    let samples = count(cell.samples, "sample");
    let mut text = match cell.unjudged {
        _ if cell.is_unjudged() => format!("{samples} ran, unchecked"),
        0 => format!("{} of {samples} right", cell.passed),
        unjudged => format!("{} of {samples} right, {unjudged} not judged", cell.passed),
    };
    for findings in cell.findings.chunk_by(|a, b| a.status == b.status) {
        let families: BTreeSet<_> = findings.iter().map(|finding| finding.family).collect();
        text += &format!("; {} in {}", what_happened(findings[0].status), list(families));
    }
    text
}
