//! Known defects that have spread to other samples, or whose errors have grown.

use opinfo_reports::text::{count, severity, short_list};

use super::{LONGEST_LIST, Paragraph, claim_source, defects, name_of};
use crate::claims::file::Record;
use crate::claims::gate::Growth;
use crate::run::Session;

/// One paragraph for all that has grown in one trial.
pub(super) fn grown(session: &Session, grown: &[Growth<'_>]) -> Option<Paragraph> {
    let Growth { cell, finding, samples } = grown.first()?;
    let mut names: Vec<String> = grown.iter().map(|growth| name_of(growth.cell)).collect();
    names.dedup();
    let mut lines = vec![format!(
        "a known defect of {} on {} has spread or grown in {}.",
        cell.op,
        cell.device,
        short_list(names, LONGEST_LIST)
    )];
    let all =
        grown.iter().flat_map(|growth| growth.samples.iter().map(move |sample| (growth, sample)));
    lines.extend(all.clone().take(LONGEST_LIST).map(|(growth, &(sample, was))| {
        let was = was.map_or("did not fail".into(), |was| format!("was at most {}", severity(was)));
        let now = severity(growth.finding.severity(sample));
        format!("{}/{}/{sample} is {now}, and {was}", name_of(growth.cell), growth.finding.family)
    }));
    let more = all.count().saturating_sub(LONGEST_LIST);
    lines.extend((more > 0).then(|| format!("and {}", count(more, "more sample"))));
    lines.extend(defects::details(finding));
    lines.push(format!("--> {}", Record::path(&session.claims_path).display()));
    lines.push("fix: mend the kernel, or accept the change with OPINFO_BLESS=all".into());
    let selector = format!("{}/{}/{}", name_of(cell), finding.family, samples[0].0);
    lines.push(format!("rerun: {}", session.rerun_command(&cell.device, &cell.op, &selector)));
    Some(Paragraph::new(&lines.join("\n  "), claim_source(session, cell)))
}
