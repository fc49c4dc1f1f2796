//! Results whose dtypes differ from the claimed ones.

use opinfo_core::{Cell, DType};
use opinfo_reports::text::{group, list};

use super::context::FailureContext;
use super::message::FailureMessage;
use super::syntax::table_header;
use crate::claims::bless::returns_entries;
use crate::claims::gate::OtherReturns;
use crate::messages::cells::{name_of, names_of};
use crate::suite::cell_key;

/// How many pairs of a returned and a claimed dtype are listed.
const MAX_LISTED: usize = 8;

/// The message for such cells of one trial.
pub fn other_returns(
    context: FailureContext<'_>,
    all: &[OtherReturns<'_>],
) -> Option<FailureMessage> {
    let first @ Cell { op, device, .. } = all.first()?.cell;
    let (gate, source) = (context.gate, context.claim_source(first));
    let by_change = group(all.iter().map(|OtherReturns { cell, .. }| {
        let claimed = gate.claims.table(device, op).and_then(|t| t.returns.get(&cell_key(cell)));
        let claimed = claimed.map_or("the usual dtype".into(), results_in_words);
        let returned = match cell.returns.is_empty() {
            true if cell.outputs.is_empty() => "nothing".to_owned(),
            true => results_in_words([&cell.outputs]),
            false => results_in_words(&cell.returns),
        };
        ((returned, claimed), *cell)
    }));
    let mut lines = vec![format!("{op} on {device} returns other dtypes than it claims.")];
    lines.extend(by_change.iter().take(MAX_LISTED).map(|((returned, claimed), cells)| {
        format!("in {}: returns {returned}, and claims {claimed}", names_of(cells))
    }));
    lines.push(format!("--> {source}"));
    let fix = match gate.claims.is_in_code(device, op) {
        true => {
            let (dtype, result) =
                (first.signature.dtype, first.outputs.first().map_or("", |d| d.name()));
            format!(
                "state a convention, as in ops = \"{op}\", dtypes = \"{dtype}\", result = \"{result}\""
            )
        }
        false => {
            let entries = returns_entries(gate, &Vec::from_iter(all)).into_iter();
            let entries = list(entries.map(|entry| entry.into_inline_table()));
            format!("write in {}: returns = [{entries}]", table_header(device, op))
        }
    };
    lines.push(format!("fix: mend the kernel, or {fix}"));
    lines.push(format!("rerun: {}", context.commands.sample(device, op, &name_of(first))));
    Some(FailureMessage::new(&lines, source))
}

/// `f16`, or for several outputs and several kinds of call `f16 and i32, or f64 and i32`.
pub fn results_in_words<'a>(results: impl IntoIterator<Item = &'a Vec<DType>>) -> String {
    let of_call =
        |dtypes: &Vec<DType>| Vec::from_iter(dtypes.iter().map(|d| d.name())).join(" and ");
    Vec::from_iter(results.into_iter().map(of_call)).join(", or ")
}
