//! Known defects that have spread to other samples, or whose errors have grown.

use opinfo_core::Severity;
use opinfo_reports::text::{count, severity};

use super::context::FailureContext;
use super::message::FailureMessage;
use crate::claims::gate::Growth;
use crate::claims::record::Record;
use crate::messages::cells::{finding_details, name_of};
use crate::messages::text::{MAX_LISTED, brief_list};

/// One message for everything that has grown in one trial.
pub fn grown_defects(context: FailureContext<'_>, grown: &[Growth<'_>]) -> Option<FailureMessage> {
    let first @ Growth { cell, finding, samples } = grown.first()?;
    let (op, device) = (&cell.op, &cell.device);
    let mut names: Vec<String> = grown.iter().map(|growth| name_of(growth.cell)).collect();
    names.dedup();
    let names = brief_list(names);
    let mut lines =
        vec![format!("a known defect of {op} on {device} has spread or grown in {names}.")];

    let mut changes = grown.iter().flat_map(|growth| {
        growth.samples.iter().map(move |&(sample, recorded)| change(growth, sample, recorded))
    });
    lines.extend(changes.by_ref().take(MAX_LISTED));
    let unlisted = changes.count();
    lines.extend((unlisted > 0).then(|| format!("and {}", count(unlisted, "more sample"))));

    lines.extend(finding_details(finding));
    lines.push(format!("--> {}", Record::path(context.commands.claims_path).display()));
    lines.push("fix: mend the kernel, or accept the change with OPINFO_BLESS=all".into());
    let rerun = context.commands.sample(device, op, &selector(first, samples[0].0));
    lines.push(format!("rerun: {rerun}"));
    Some(FailureMessage::new(&lines, context.claim_source(cell)))
}

/// Compares how a sample fails now with what the record has for it.
fn change(growth: &Growth<'_>, sample: &str, recorded: Option<Severity>) -> String {
    let now = severity(growth.finding.severity(sample));
    let before = match recorded {
        Some(recorded) => format!("was at most {}", severity(recorded)),
        None => "did not fail".into(),
    };
    format!("{} is {now}, and {before}", selector(growth, sample))
}

/// The value of `OPINFO_SAMPLE` that selects a sample.
fn selector(growth: &Growth<'_>, sample: &str) -> String {
    format!("{}/{}/{sample}", name_of(growth.cell), growth.finding.family)
}
