//! The report as text.

use std::fmt::{self, Display, Formatter};

use opinfo_core::Status;
use opinfo_reports::text::{count, list, neutral, short_list};

use crate::report::{
    Blocker, Breach, Defect, Fix, Mismatch, NodeName, Refusal, Rejection, Report, Source,
    SourceKind, Verdict, Warning,
};

/// The JSON has every node and whole messages.
const NODES_SHOWN: usize = 4;
const LONGEST_MESSAGE: usize = 200;

/// Names and messages come from files, so every line is made safe for a terminal.
macro_rules! say {
    ($f:expr, $($text:tt)*) => { writeln!($f, "{}", neutral(&format!($($text)*))) };
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for blocker in &self.blockers {
            match blocker {
                Blocker::Mismatch(one) => mismatch(f, one, self.dtype.is_some())?,
                Blocker::Refused(one) | Blocker::Wrong(one) => refusal(f, one)?,
                Blocker::Rejected(one) => rejection(f, one)?,
                Blocker::Constraint(one) => breach(f, one)?,
            }
            writeln!(f)?;
        }
        for unknown in &self.unknown {
            say!(f, "unknown: {}", unknown.reason)?;
            say!(f, "  at {}", nodes(&unknown.nodes))?;
            writeln!(f)?;
        }
        for one in &self.warnings {
            warning(f, one)?;
            writeln!(f)?;
        }
        if !self.kept.is_empty() {
            say!(f, "note: kept {}", short_list(quoted(&self.kept), 8))?;
        }
        self.notes.iter().try_for_each(|note| say!(f, "note: {note}"))?;
        self.conclusion(f)
    }
}

impl Report {
    fn conclusion(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { model, backend, version, device, .. } = self;
        let dtype = self.dtype.map_or("as it is".into(), |dtype| format!("in {dtype}"));
        let verdict = match self.verdict {
            Verdict::Runs => "runs",
            Verdict::Blocked => "is blocked",
            Verdict::Unknown => "may or may not run",
        };
        let mut unknown: Vec<&NodeName> = self.unknown.iter().flat_map(|one| &one.nodes).collect();
        unknown.sort_by_key(|node| (&node.within, &node.name));
        unknown.dedup();
        let counts = [
            count(self.nodes, "node"),
            format!("{} unknown", unknown.len()),
            count(self.blockers.len(), "blocking cause"),
            count(self.warnings.len(), "warning"),
        ];
        let caveat =
            if self.verdict == Verdict::Blocked { "" } else { "; values were not checked" };
        let counts = list(counts);
        say!(f, "{model} {dtype} {verdict} on {backend} {version}, {device}: {counts}{caveat}")
    }
}

fn mismatch(f: &mut Formatter<'_>, mismatch: &Mismatch, is_converted: bool) -> fmt::Result {
    let Mismatch { found, expected, origin, strays, fix } = mismatch;
    say!(f, "blocked: {found} from {} meets {expected}", count_sources(mismatch))?;
    // Constants come by the dozen, and all have one remedy.
    let shown = if *origin == SourceKind::Constant { NODES_SHOWN } else { strays.len() };
    for stray in strays.iter().take(shown) {
        let beside = stray.beside.as_ref().map(|name| format!(", beside {name:?} in {expected}"));
        let (tensor, at) = (&stray.tensor, nodes(&stray.nodes));
        say!(f, "  {tensor:?} is {found} at {at}{}", beside.unwrap_or_default())?;
        for source in &stray.sources {
            say!(f, "    {}", path(source))?;
        }
    }
    if strays.len() > shown {
        say!(f, "  and {} more, which --format json lists", strays.len() - shown)?;
    }
    say!(f, "  fix: {fix}")?;
    if is_converted && matches!(origin, SourceKind::Constant | SourceKind::Cast) {
        say!(
            f,
            "  or have the conversion rewrite constants and casts, as --convert-constants does"
        )?;
    }
    Ok(())
}

fn count_sources(mismatch: &Mismatch) -> String {
    let sources = mismatch.strays.iter().flat_map(|stray| &stray.sources);
    let mut names: Vec<_> = sources
        .filter(|source| source.kind == mismatch.origin)
        .map(|source| &source.name)
        .collect();
    names.sort();
    names.dedup();
    count(names.len(), kind(mismatch.origin))
}

fn path(source: &Source) -> String {
    let steps = source.path.iter().map(|step| match step.promotes {
        Some(dtype) => format!("{} (which promotes {dtype})", step.node),
        None => step.node.to_string(),
    });
    let mut steps: Vec<String> = steps.collect();
    if source.omitted > 0 {
        steps.insert(steps.len() / 2, format!("{} more", source.omitted));
    }
    let kept = if source.kept { " (kept)" } else { "" };
    steps.push(format!("{} {:?}{kept}", kind(source.kind), source.name));
    format!("<- {}", steps.join(" <- "))
}

fn kind(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Weight => "weight",
        SourceKind::Input => "input",
        SourceKind::Cast => "cast",
        SourceKind::Constant => "constant",
        SourceKind::Node => "node",
    }
}

fn refusal(f: &mut Formatter<'_>, refusal: &Refusal) -> fmt::Result {
    let Refusal { op, signature, message, .. } = refusal;
    say!(f, "blocked: {op} {} in {signature}", behaves(refusal.status))?;
    say!(f, "  at {}", nodes(&refusal.nodes))?;
    if !message.is_empty() {
        say!(f, "  as measured: {}", brief(message))?;
    }
    match &refusal.fix {
        Some(fix) => say!(f, "  fix: {fix}"),
        None => say!(f, "  no other dtype was measured to help"),
    }
}

fn rejection(f: &mut Formatter<'_>, rejection: &Rejection) -> fmt::Result {
    say!(f, "blocked: {}", rejection.reason)?;
    say!(f, "  at {}", nodes(&rejection.nodes))?;
    rejection.fix.iter().try_for_each(|fix| say!(f, "  fix: {fix}"))
}

fn breach(f: &mut Formatter<'_>, breach: &Breach) -> fmt::Result {
    say!(f, "blocked: {} runs only if {}", breach.op, breach.constraint)?;
    for place in &breach.places {
        say!(f, "  it is {} for {} {:?} at {}", place.value, place.kind, place.name, place.node)?;
        say!(f, "    fix: {}", place.fix)?;
    }
    Ok(())
}

fn warning(f: &mut Formatter<'_>, warning: &Warning) -> fmt::Result {
    let Warning { op, signature, .. } = warning;
    match warning.constant {
        Some(value) => {
            say!(f, "warning: the constant {value:.2e} leaves the range of {signature}")?
        }
        None => say!(f, "warning: {op} runs in {signature}, but")?,
    }
    let mut defects: Vec<&Defect> = warning.defects.iter().collect();
    defects.sort_by_key(|defect| (defect.status, &defect.reason, defect.family));
    for alike in defects.chunk_by(|a, b| (a.status, &a.reason) == (b.status, &b.reason)) {
        let mut inputs: Vec<&str> = alike.iter().map(|defect| defect.inputs).collect();
        inputs.dedup();
        let example = alike.iter().find(|defect| defect.smallest.is_some()).unwrap_or(&alike[0]);
        say!(f, "  it {} on {}", behaves(example.status), inputs.join("; on "))?;
        for why in [&example.reason].into_iter().chain(&example.evidence) {
            if !why.is_empty() {
                say!(f, "    {}", brief(why))?;
            }
        }
        let input = example.smallest.as_ref().map(|input| format!("for {}: ", brief(input)));
        say!(f, "    {}{}", input.unwrap_or_default(), brief(&example.message))?;
    }
    warning.remarks.iter().try_for_each(|remark| say!(f, "  {remark}"))?;
    say!(f, "  at {}", nodes(&warning.nodes))?;
    warning.fix.iter().try_for_each(|fix| say!(f, "  fix: {fix}"))
}

fn behaves(status: Status) -> &'static str {
    match status {
        Status::Hung => "hangs",
        Status::Crashed => "crashes",
        Status::Panicked => "panics",
        Status::Wrong => "is wrong",
        Status::Imprecise => "is imprecise",
        _ => "is refused",
    }
}

fn nodes(nodes: &[NodeName]) -> String {
    short_list(nodes, NODES_SHOWN)
}

fn quoted(names: &[String]) -> impl Iterator<Item = String> {
    names.iter().map(|name| format!("{name:?}"))
}

fn brief(text: &str) -> String {
    match text.char_indices().nth(LONGEST_MESSAGE) {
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

impl Display for Fix {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let but = |loss: &Option<String>| loss.as_ref().map(|loss| format!(" ({loss})"));
        match self {
            Self::Keep { dtype, loss } => write!(
                f,
                "keep this op in {dtype}, with casts around it{}",
                but(loss).unwrap_or_default()
            ),
            Self::CastThrough { dtype, loss } => {
                write!(f, "cast to {dtype} first{}", but(loss).unwrap_or_default())
            }
            Self::OperatorSet { version } => {
                write!(f, "convert the model to operator set {version}")
            }
            Self::CastRole { role, to } => write!(f, "cast the {role} to {to}"),
            Self::Cast { tensors, to, runs } => {
                write!(f, "cast {} to {to}", short_list(quoted(tensors), NODES_SHOWN))?;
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
