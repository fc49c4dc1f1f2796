//! Prints a report for people: blockers, unknown nodes, warnings, notes, and a line that sums up.

use std::fmt::{self, Display, Formatter};

use opinfo_core::Status;
use opinfo_reports::text::{count, escape_controls, list, short_list};

use super::data::{
    Blocker, BrokenConstraint, Conclusion, Defect, FailingCell, Fix, Mismatch, ModelReport,
    NodeName, PlaceKind, Rejection, Source, SourceKind, Unknown, Warning,
};

// The text shortens lists and messages. The JSON has them in full.
pub(crate) const MAX_NAMES: usize = 4;
const MAX_MESSAGE_CHARS: usize = 200;

/// `writeln!` with control characters escaped, since names and messages come from untrusted files.
macro_rules! write_line {
    ($f:expr, $($text:tt)*) => { writeln!($f, "{}", escape_controls(&format!($($text)*))) };
}
pub(crate) use write_line;

impl Display for ModelReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_lists(f, &self.blockers, &self.unknown, &self.warnings, self.dtype.is_some())?;
        if !self.kept.is_empty() {
            write_line!(f, "note: kept {}", short_list(quoted(&self.kept), 8))?;
        }
        self.notes.iter().try_for_each(|note| write_line!(f, "note: {note}"))?;
        self.write_summary(f)
    }
}

impl ModelReport {
    fn write_summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { model, backend, version, device, .. } = self;
        let dtype = self.dtype.map_or("as it is".into(), |dtype| format!("in {dtype}"));
        let conclusion = match self.conclusion {
            Conclusion::Runs => "runs",
            Conclusion::Blocked => "is blocked",
            Conclusion::Unknown => "may or may not run",
        };
        let mut unknown: Vec<&NodeName> =
            self.unknown.iter().flat_map(|group| &group.nodes).collect();
        unknown.sort_by_key(|node| (&node.within, &node.name));
        unknown.dedup();
        let counts = [
            count(self.nodes, "node"),
            format!("{} unknown", unknown.len()),
            count(self.blockers.len(), "blocking cause"),
            count(self.warnings.len(), "warning"),
        ];
        let caveat =
            if self.conclusion == Conclusion::Blocked { "" } else { "; values were not checked" };
        let counts = list(counts);
        write_line!(
            f,
            "{model} {dtype} {conclusion} on {backend} {version}, {device}: {counts}{caveat}"
        )
    }
}

/// Writes a paragraph for each entry.
pub(crate) fn write_lists(
    f: &mut Formatter<'_>,
    blockers: &[Blocker],
    unknown: &[Unknown],
    warnings: &[Warning],
    is_converted: bool,
) -> fmt::Result {
    for blocker in blockers {
        match blocker {
            Blocker::Mismatch(mismatch) => write_mismatch(f, mismatch, is_converted)?,
            Blocker::Refused(cell) | Blocker::Wrong(cell) => write_failing_cell(f, cell)?,
            Blocker::Rejected(rejection) => write_rejection(f, rejection)?,
            Blocker::Constraint(broken) => write_broken_constraint(f, broken)?,
        }
        writeln!(f)?;
    }
    for unknown in unknown {
        write_line!(f, "unknown: {}", unknown.reason)?;
        write_line!(f, "  at {}", node_list(&unknown.nodes))?;
        writeln!(f)?;
    }
    for warning in warnings {
        write_warning(f, warning)?;
        writeln!(f)?;
    }
    Ok(())
}

fn write_mismatch(f: &mut Formatter<'_>, mismatch: &Mismatch, is_converted: bool) -> fmt::Result {
    let Mismatch { found, expected, origin, strays, fix } = mismatch;
    write_line!(f, "blocked: {found} from {} meets {expected}", count_sources(mismatch))?;
    // A model can have dozens of stray constants, and one fix serves them all.
    let shown = if *origin == SourceKind::Constant { MAX_NAMES } else { strays.len() };
    for stray in strays.iter().take(shown) {
        let beside = stray.beside.as_ref().map(|name| format!(", beside {name:?} in {expected}"));
        let (tensor, at) = (&stray.tensor, node_list(&stray.nodes));
        write_line!(f, "  {tensor:?} is {found} at {at}{}", beside.unwrap_or_default())?;
        for source in &stray.sources {
            write_line!(f, "    {}", describe_path(source))?;
        }
    }
    if strays.len() > shown {
        write_line!(f, "  and {} more, which --format json lists", strays.len() - shown)?;
    }
    write_line!(f, "  fix: {fix}")?;
    if is_converted && matches!(origin, SourceKind::Constant | SourceKind::Cast) {
        write_line!(
            f,
            "  or have the conversion rewrite constants and casts, as --convert-constants does"
        )?;
    }
    Ok(())
}

/// For example, "3 weights".
fn count_sources(mismatch: &Mismatch) -> String {
    let sources = mismatch.strays.iter().flat_map(|stray| &stray.sources);
    let mut names: Vec<_> = sources
        .filter(|source| source.kind == mismatch.origin)
        .map(|source| &source.name)
        .collect();
    names.sort();
    names.dedup();
    count(names.len(), source_noun(mismatch.origin))
}

/// For example, `<- Relu "a" <- Gather "b" <- weight "table" (kept)`.
fn describe_path(source: &Source) -> String {
    let steps = source.path.iter().map(|step| match step.promotes {
        Some(dtype) => format!("{} (which promotes {dtype})", step.node),
        None => step.node.to_string(),
    });
    let mut steps: Vec<String> = steps.collect();
    if source.omitted > 0 {
        steps.insert(steps.len() / 2, format!("{} more", source.omitted));
    }
    let kept = if source.kept { " (kept)" } else { "" };
    steps.push(format!("{} {:?}{kept}", source_noun(source.kind), source.name));
    format!("<- {}", steps.join(" <- "))
}

fn source_noun(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Weight => "weight",
        SourceKind::Input => "input",
        SourceKind::Cast => "cast",
        SourceKind::Constant => "constant",
        SourceKind::Node => "node",
    }
}

fn write_failing_cell(f: &mut Formatter<'_>, cell: &FailingCell) -> fmt::Result {
    let FailingCell { op, signature, message, .. } = cell;
    write_line!(f, "blocked: {op} {} in {signature}", verb_for(cell.status))?;
    write_line!(f, "  at {}", node_list(&cell.nodes))?;
    if !message.is_empty() {
        write_line!(f, "  as measured: {}", shortened(message))?;
    }
    match &cell.fix {
        Some(fix) => write_line!(f, "  fix: {fix}"),
        None => write_line!(f, "  no other dtype was measured to help"),
    }
}

fn write_rejection(f: &mut Formatter<'_>, rejection: &Rejection) -> fmt::Result {
    write_line!(f, "blocked: {}", rejection.reason)?;
    write_line!(f, "  at {}", node_list(&rejection.nodes))?;
    rejection.fix.iter().try_for_each(|fix| write_line!(f, "  fix: {fix}"))
}

fn write_broken_constraint(f: &mut Formatter<'_>, broken: &BrokenConstraint) -> fmt::Result {
    write_line!(f, "blocked: {} runs only if {}", broken.op, broken.constraint)?;
    for place in &broken.places {
        write_line!(
            f,
            "  it is {} for {} {:?} at {}",
            place.value,
            place.kind,
            place.name,
            place.node
        )?;
        write_line!(f, "    fix: {}", place.fix)?;
    }
    Ok(())
}

fn write_warning(f: &mut Formatter<'_>, warning: &Warning) -> fmt::Result {
    let Warning { op, signature, .. } = warning;
    match warning.constant {
        Some(value) => {
            write_line!(f, "warning: the constant {value:.2e} leaves the range of {signature}")?
        }
        None => write_line!(f, "warning: {op} runs in {signature}, but")?,
    }
    // Defects with the same status and reason share one paragraph and one example.
    let mut defects: Vec<&Defect> = warning.defects.iter().collect();
    defects.sort_by_key(|defect| (defect.status, &defect.reason, defect.family));
    for group in defects.chunk_by(|a, b| (a.status, &a.reason) == (b.status, &b.reason)) {
        let mut inputs: Vec<&str> = group.iter().map(|defect| defect.inputs).collect();
        inputs.dedup();
        let example = group.iter().find(|defect| defect.smallest.is_some()).unwrap_or(&group[0]);
        write_line!(f, "  it {} on {}", verb_for(example.status), inputs.join("; on "))?;
        for why in [&example.reason].into_iter().chain(&example.evidence) {
            if !why.is_empty() {
                write_line!(f, "    {}", shortened(why))?;
            }
        }
        let input = example.smallest.as_ref().map(|input| format!("for {}: ", shortened(input)));
        write_line!(f, "    {}{}", input.unwrap_or_default(), shortened(&example.message))?;
    }
    warning.remarks.iter().try_for_each(|remark| write_line!(f, "  {remark}"))?;
    write_line!(f, "  at {}", node_list(&warning.nodes))?;
    warning.fix.iter().try_for_each(|fix| write_line!(f, "  fix: {fix}"))
}

fn verb_for(status: Status) -> &'static str {
    match status {
        Status::Hung => "hangs",
        Status::Crashed => "crashes",
        Status::Panicked => "panics",
        Status::Wrong => "is wrong",
        Status::Imprecise => "is imprecise",
        // The grade "refused" is for a whole dtype, and this cell does take the dtype.
        Status::Partial => "refuses some calls",
        _ => "is refused",
    }
}

fn node_list(nodes: &[NodeName]) -> String {
    short_list(nodes, MAX_NAMES)
}

fn quoted(names: &[String]) -> impl Iterator<Item = String> {
    names.iter().map(|name| format!("{name:?}"))
}

pub(crate) fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

impl Display for NodeName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.operator, self.name)?;
        self.within.iter().rev().try_for_each(|graph| write!(f, " in {graph}"))
    }
}

impl Display for PlaceKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Weight => "weight",
            Self::Tensor => "tensor",
            Self::Attribute => "attribute",
        })
    }
}

impl Display for Fix {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let in_brackets = |loss: &Option<String>| {
            loss.as_ref().map_or(String::new(), |loss| format!(" ({loss})"))
        };
        match self {
            Self::Keep { dtype, loss } => {
                write!(f, "keep this op in {dtype}, with casts around it{}", in_brackets(loss))
            }
            Self::CastThrough { dtype, loss } => {
                write!(f, "cast to {dtype} first{}", in_brackets(loss))
            }
            Self::OperatorSet { version } => {
                write!(f, "convert the model to operator set {version}")
            }
            Self::CastRole { role, to } => write!(f, "cast the {role} to {to}"),
            Self::Cast { tensors, to, runs } => {
                write!(f, "cast {} to {to}", short_list(quoted(tensors), MAX_NAMES))?;
                match runs {
                    Some(false) => write!(f, " beforehand, as the backend lacks that cast"),
                    _ => Ok(()),
                }
            }
            Self::Change { nearest } if nearest.is_empty() => write!(f, "none is known"),
            Self::Change { nearest } => {
                let values: Vec<String> = nearest.iter().map(i64::to_string).collect();
                write!(f, "make it {}", values.join(" or "))
            }
        }
    }
}
