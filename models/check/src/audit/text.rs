//! Prints an audit for people: findings, warnings, what was not judged, and a line that sums up.

use std::fmt::{self, Display, Formatter};

use opinfo_reports::text::{count, escape_controls, list, short_list};

use super::advice::heading;
use super::against::AgainstReport;
use super::recording::{Cause, FailedCall, Finding, RangeLoss, Source, Stray, Unjudged};
use super::report::AuditReport;
use crate::report::{MAX_NAMES, shortened, write_line, write_lists};

/// A longer path loses its middle.
const MAX_STEPS: usize = 6;
const MAX_OPS: usize = 12;

impl Display for AuditReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))?;
        self.against.iter().try_for_each(|pass| write!(f, "{pass}"))?;
        self.unjudged.iter().try_for_each(|unjudged| write!(f, "not judged: {unjudged}"))?;
        self.notes.iter().try_for_each(|note| write_line!(f, "note: {note}"))?;
        self.errors.iter().try_for_each(|error| write_line!(f, "error: {error}"))?;
        write_line!(f, "{}", self.summary())
    }
}

impl AuditReport {
    pub(super) fn summary(&self) -> String {
        let (calls, distinct, judged) =
            (self.counts.calls, self.counts.distinct, self.counts.judged);
        let warnings = self.against.iter().map(|pass| pass.warnings.len()).sum::<usize>();
        format!(
            "{}: {} and {} in {}{}; {judged} of {distinct} distinct ones were judged",
            self.program,
            count(self.finding_count(), "finding"),
            count(self.warnings.len() + warnings, "warning"),
            count(calls, "call"),
            if self.errors.is_empty() { "" } else { " before the error" },
        )
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (first, others) = (&self.places[0], &self.places[1..]);
        write_line!(f, "{}", heading(self))?;
        write_line!(f, "  first at {first}")?;
        if !first.code.is_empty() {
            write_line!(f, "    | {}", shortened(&first.code))?;
        }
        match &self.cause {
            Cause::Stray(stray) => write_stray(f, stray)?,
            Cause::Refused(refusal) => {
                write_line!(f, "  PyTorch: {}", shortened(&refusal.message))?
            }
            Cause::Overflow(loss) => write_loss(f, loss, "the greatest")?,
            Cause::Nan(loss) => write_loss(f, loss, "the greatest")?,
            Cause::Underflow(loss) => write_loss(f, loss, "the least")?,
            Cause::Wrong(call) | Cause::Imprecise(call) => write_failed_call(f, call)?,
        }
        others
            .iter()
            .take(MAX_NAMES - 1)
            .try_for_each(|place| write_line!(f, "  also at {place}"))?;
        write_rest(f, others.len(), MAX_NAMES - 1, "place")?;
        write_line!(f, "  fix: {}", self.fix)
    }
}

fn write_rest(f: &mut Formatter<'_>, all: usize, shown: usize, noun: &str) -> fmt::Result {
    match all.saturating_sub(shown) {
        0 => Ok(()),
        rest => {
            write_line!(f, "  and {}, which --json lists", count(rest, &format!("more {noun}")))
        }
    }
}

fn write_stray(f: &mut Formatter<'_>, stray: &Stray) -> fmt::Result {
    stray.message.iter().try_for_each(|text| write_line!(f, "  PyTorch: {}", shortened(text)))?;
    if let Some(place) = &stray.returned_at {
        write_line!(
            f,
            "  {} returns {} at {}",
            place.module_name(),
            stray.found,
            place.location()
        )?;
    }
    for (index, source) in stray.sources.iter().take(MAX_NAMES).enumerate() {
        let which = if index == 0 { "it comes" } else { "and" };
        write_line!(f, "  {which} from {source}")?;
        // The paths of one cause are mostly alike.
        if index == 0 {
            write_path(f, source)?;
        }
    }
    write_rest(f, stray.sources.len(), MAX_NAMES, "source")
}

fn write_path(f: &mut Formatter<'_>, source: &Source) -> fmt::Result {
    let (steps, half) = (source.path.len(), MAX_STEPS / 2);
    let mut omitted = 0;
    for (index, step) in source.path.iter().rev().enumerate() {
        if index >= half && index + half < steps && step.promotes.is_none() {
            omitted += 1;
            continue;
        }
        if omitted > 0 {
            write_line!(f, "    -> {}", count(std::mem::take(&mut omitted), "more step"))?;
        }
        let promotes = step.promotes.map(|dtype| format!(", which promotes {dtype}"));
        write_line!(f, "    -> {}{}", step.place, promotes.unwrap_or_default())?;
    }
    Ok(())
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.name, &self.place) {
            (Some(name), _) => write!(f, "the {} {name:?}", self.kind),
            (_, Some(place)) => write!(f, "the {} of {place}", self.kind),
            _ => Ok(()),
        }
    }
}

fn write_loss(f: &mut Formatter<'_>, loss: &RangeLoss, which: &str) -> fmt::Result {
    let (dtype, [value, largest, limit]) =
        (loss.dtype, [loss.value, loss.largest, loss.limit].map(size));
    let later = if largest == value { String::new() } else { format!(", and later {largest}") };
    write_line!(f, "  the value is {value}{later}; {which} number of {dtype} is {limit}")?;
    write_line!(f, "  it changes the result of {}", loss.shows_at)
}

fn write_failed_call(f: &mut Formatter<'_>, call: &FailedCall) -> fmt::Result {
    write_line!(f, "  for {}", shortened(&list(&call.operands)))?;
    match &call.standard {
        Some(op) => write_line!(f, "  as the standard op {op}:")?,
        None => write_line!(f, "  against its reference in f64:")?,
    }
    call.message.lines().try_for_each(|line| write_line!(f, "    {}", line.trim()))
}

/// The size of a value, to about three digits, or whole if that is as short.
pub fn size(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        100.0..1e7 => format!("{value:.0}"),
        0.1..100.0 => format!("{value:.2}"),
        _ => format!("{value:.2e}"),
    }
}

impl Display for Unjudged {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_line!(f, "{}", self.reason)?;
        let Some(first) = self.places.first() else { return Ok(()) };
        let mut ops = Vec::from_iter(self.places.iter().map(|place| &place.op));
        ops.sort();
        ops.dedup();
        match self.places.len() {
            1 => write_line!(f, "  {first}"),
            places => {
                write_line!(f, "  {} in {places} places, first {first}", short_list(ops, MAX_OPS))
            }
        }
    }
}

impl Display for AgainstReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { backend, version, device, pass, blockers, unknown, warnings } = self;
        let counts = [
            count(blockers.len(), "blocking cause"),
            format!("{} unknown", unknown.len()),
            count(warnings.len(), "warning"),
        ];
        write_line!(f, "against {backend} {version}, {device}, {pass}: {}", list(counts))?;
        writeln!(f)?;
        write_lists(f, blockers, unknown, warnings, false)
    }
}
