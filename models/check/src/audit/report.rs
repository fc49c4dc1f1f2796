//! Merges the recordings of a program's processes into one report.

use serde::Serialize;

use super::against::{Against, AgainstReport, RecordedCall};
use super::recording::{Counts, Finding, ModuleRange, Recording, Unjudged};
use super::{advice, page};

/// What an audit found. `Display` gives the text for people.
#[derive(Debug, Default, Serialize)]
pub struct AuditReport {
    written_by: &'static str,
    format: u32,
    verdict: Verdict,
    pub(super) program: String,
    pub(super) torch: String,
    #[serde(flatten)]
    pub(super) counts: Counts,
    pub(super) findings: Vec<Finding>,
    pub(super) warnings: Vec<Finding>,
    pub(super) against: Vec<AgainstReport>,
    pub(super) unjudged: Vec<Unjudged>,
    pub(super) notes: Vec<String>,
    pub(super) errors: Vec<String>,
    pub(super) modules: Vec<ModuleRange>,
}

#[derive(Debug, Default, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    #[default]
    Clean,
    Findings,
    Error,
}

impl AuditReport {
    /// What the start of every JSON report and of every page holds.
    pub const MARK: &str = "opinfo audit";

    /// Each recording comes with the calls of its process. `errors` say why the program did not end
    /// well.
    pub fn new(
        program: String,
        recordings: Vec<(Recording, Vec<RecordedCall>)>,
        against: Option<&Against<'_>>,
        errors: Vec<String>,
    ) -> Self {
        let mut report =
            Self { written_by: Self::MARK, format: 1, program, errors, ..Self::default() };
        if let Some(against) = against {
            report.against = against.check(&recordings);
            report.notes.extend(against.note());
        }
        recordings.into_iter().for_each(|(recording, _)| report.add(recording));
        if report.counts.calls == 0 && report.errors.is_empty() {
            report.errors.push("the program ran no op of PyTorch".into());
        }
        for finding in report.findings.iter_mut().chain(&mut report.warnings) {
            finding.fix = advice::fix(finding);
        }
        report.verdict = match (report.errors.is_empty(), report.finding_count()) {
            (false, _) => Verdict::Error,
            (true, 0) => Verdict::Clean,
            (true, _) => Verdict::Findings,
        };
        report
    }

    /// 0 without findings, 1 with some, and 2 if the program or the audit failed.
    pub fn exit_status(&self) -> u8 {
        self.verdict as u8
    }

    /// The report as JSON, for other programs.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only strings as keys") + "\n"
    }

    /// The report as one page, which needs no other file.
    pub fn to_html(&self) -> String {
        page::render(self)
    }

    pub(super) fn finding_count(&self) -> usize {
        self.findings.len() + self.against.iter().map(|pass| pass.blockers.len()).sum::<usize>()
    }

    /// The processes of a program mostly run the same code, so each thing is listed once.
    fn add(&mut self, recording: Recording) {
        let is_same_finding = |a: &Finding, b: &Finding| {
            advice::heading(a) == advice::heading(b) && a.places.first() == b.places.first()
        };
        add_new(&mut self.findings, recording.findings, is_same_finding);
        add_new(&mut self.warnings, recording.warnings, is_same_finding);
        add_new(&mut self.unjudged, recording.unjudged, |a, b| {
            (&a.reason, &a.places) == (&b.reason, &b.places)
        });
        add_new(&mut self.notes, recording.notes, String::eq);
        add_new(&mut self.errors, recording.errors, String::eq);
        let known = self.modules.len();
        for range in recording.modules {
            let is_same = |other: &&mut ModuleRange| {
                (&other.model, &other.module, other.pass, other.dtype)
                    == (&range.model, &range.module, range.pass, range.dtype)
            };
            match self.modules[..known].iter_mut().find(is_same) {
                Some(other) => other.largest = other.largest.max(range.largest),
                None => self.modules.push(range),
            }
        }
        self.torch = recording.torch;
        self.counts.calls += recording.counts.calls;
        self.counts.distinct += recording.counts.distinct;
        self.counts.judged += recording.counts.judged;
    }
}

fn add_new<T>(list: &mut Vec<T>, mut items: Vec<T>, is_same: impl Fn(&T, &T) -> bool) {
    items.retain(|item| !list.iter().any(|known| is_same(known, item)));
    list.extend(items);
}
