//! Claims that differ from what works.

use std::collections::BTreeSet;
use std::fmt::Display;

use opinfo_core::{Cell, DType, Pass};
use opinfo_reports::text::{count, list, neutral, short_list};

use super::{LONGEST_LIST, Paragraph, cell_name, claim_source, constraints, name_of};
use crate::claims::bless::{mixed_rectangles, wanted};
use crate::claims::file::Section;
use crate::claims::gate::Verdict;
use crate::run::Session;
use crate::suite::catalog::CellKey;
use crate::suite::scope::{Scope, With};

pub(super) fn none_yet(cell: &Cell, verdict: &Verdict<'_>) -> String {
    let mut text = format!("{} on {} has no claims yet", cell.op, cell.device);
    if !verdict.add.is_empty() {
        let mut add = verdict.add.clone();
        add.sort_by_key(|cell| Section::of(cell.pass, &cell.signature));
        text += &format!("; should be added: {}", short_list(add.into_iter().map(name_of), 15));
    }
    let causes: BTreeSet<_> = verdict.defects.iter().map(|defect| defect.cause()).collect();
    if !causes.is_empty() {
        text += &format!("; it has {}", count(causes.len(), "defect"));
    }
    if !verdict.missing_constraints.is_empty() {
        let rules = verdict.missing_constraints.iter().map(|missing| missing.rule);
        text += &format!("; it {}", constraints::only_when(rules));
    }
    text
}

/// `cells` are of one trial.
pub(super) fn unjudged(session: &Session, cells: &[&Cell]) -> Option<Paragraph> {
    let first @ Cell { op, device, .. } = *cells.first()?;
    let text = format!(
        "{op} on {device} runs in {}, but no result could be judged, and SUPPORT.md does not say \
         so.\n  --> {}\n  fix: give the op a reference or samples that can be judged, or run with \
         OPINFO_BLESS=claims to claim it as \"runs, not judged\"",
        short_list(cells.iter().map(|cell| name_of(cell)), LONGEST_LIST),
        claim_source(session, first),
    );
    Some(Paragraph::new(&text, claim_source(session, first)))
}

/// A paragraph for each list of claims that must change.
pub(super) fn mismatches(
    session: &Session,
    cells: &[Cell],
    verdict: &Verdict<'_>,
) -> Vec<Paragraph> {
    let paragraph = |section| {
        let belongs = |cell: &&Cell| Section::of(cell.pass, &cell.signature) == section;
        let add: Vec<&Cell> = verdict.add.iter().copied().filter(belongs).collect();
        let remove: Vec<&Cell> = verdict.remove.iter().copied().filter(belongs).collect();
        let first = *add.first().or(remove.first())?;
        Some(Mismatch { session, section, first, add, remove }.paragraph(cells))
    };
    Section::ALL.into_iter().filter_map(paragraph).collect()
}

struct Mismatch<'a> {
    session: &'a Session,
    section: Section,
    first: &'a Cell,
    add: Vec<&'a Cell>,
    remove: Vec<&'a Cell>,
}

impl Mismatch<'_> {
    fn paragraph(&self, cells: &[Cell]) -> Paragraph {
        let Cell { device, op, .. } = self.first;
        let Session { claims, conditions, .. } = self.session;
        let mut claimed = claims.claimed(device, op, &conditions.machine);
        claimed.retain(|(pass, signature)| Section::of(*pass, signature) == self.section);
        let mended = wanted(claimed.iter().copied(), &self.add, &self.remove);

        let mut lines = vec![self.headline(&claimed, &mended, cells)];
        lines.extend(changes("added", &self.add, evidence));
        lines.extend(changes("removed", &self.remove, refusal));
        lines.push(format!("--> {}", self.source()));
        lines.push(format!("fix: {}", self.fix(&mended).join("\n       ")));
        lines.push(format!(
            "rerun: {}",
            self.session.rerun_command(device, op, &name_of(self.first))
        ));
        Paragraph::new(&lines.join("\n  "), claim_source(self.session, self.first))
    }

    fn headline(
        &self,
        claimed: &BTreeSet<&CellKey>,
        mended: &BTreeSet<CellKey>,
        cells: &[Cell],
    ) -> String {
        let Cell { device, op, .. } = self.first;
        let is_broken = |(pass, signature): &&CellKey| {
            let is_it = |cell: &&Cell| cell.pass == *pass && cell.signature == *signature;
            cells.iter().find(is_it).is_some_and(|cell| cell.works_natively() == Some(false))
        };
        let claimed = list(claimed.iter().map(|(_, signature)| signature));
        let working = list(mended.iter().filter(|key| !is_broken(key)).map(|key| &key.1));
        match self.section {
            Section::Plain => {
                format!("{op} on {device} claims {{{claimed}}}, but {{{working}}} work.")
            }
            Section::Backward => format!(
                "{op} on {device} claims backward in {{{claimed}}}, but {{{working}}} work."
            ),
            Section::Mixed => {
                format!("{op} on {device} claims other mixed signatures than those that work.")
            }
        }
    }

    fn source(&self) -> String {
        match self.session.claims.table(&self.first.device, &self.first.op) {
            Some(_) => claim_source(self.session, self.first).to_owned(),
            None => format!(
                "{} (the op is registered at {})",
                self.session.claims_path.display(),
                self.session.catalog().ops[&self.first.op].source
            ),
        }
    }

    /// The lines that claim exactly these cells.
    fn fix(&self, cells: &BTreeSet<CellKey>) -> Vec<String> {
        let Cell { device, op, .. } = self.first;
        let key = self.section.key();
        let dtypes: BTreeSet<DType> = cells.iter().map(|(_, signature)| signature.dtype).collect();
        let rectangles = mixed_rectangles(cells, device, op, self.session.catalog());
        let header = header(device, op);
        let Session { claims, conditions, .. } = self.session;
        let mut conditional = claims.table(device, op).into_iter().flat_map(|t| &t.parts[1..]);
        if conditional.any(|part| part.when.holds(&conditions.machine)) {
            return vec![format!("mend `{key}` in {header} or in its `also` entries")];
        }
        match (claims.is_in_code(device, op), self.section) {
            // The code may be in any language.
            (true, _) if self.session.suite.is_foreign => {
                let names = list(cells.iter().map(|(pass, signature)| cell_name(*pass, signature)));
                vec![format!("claim {{{names}}} on {device} there")]
            }
            (true, Section::Mixed) if cells.is_empty() => vec!["remove `.mixed(..)`".into()],
            (true, Section::Mixed) if cells.iter().any(|(pass, _)| *pass == Pass::Backward) => {
                vec!["only claims.toml can claim mixed gradients: remove this op's claims, and bless".into()]
            }
            (true, Section::Mixed) => rectangles.iter().map(|r| mixed_call(device, r)).collect(),
            (true, _) => vec![format!(".{key}(\"{device}\", {})", rust_list(&dtypes))],
            (false, Section::Mixed) => {
                let elements = rectangles.iter().map(|r| format!("    {},", mixed_element(r)));
                [header, format!("{key} = [")]
                    .into_iter()
                    .chain(elements)
                    .chain(["]".into()])
                    .collect()
            }
            (false, _) => vec![header, format!("{key} = {}", toml_list(&dtypes))],
        }
    }
}

pub(super) fn header(device: &str, op: &str) -> String {
    match op.contains('.') {
        true => format!("[op.\"{op}\".{device}]"),
        false => format!("[op.{op}.{device}]"),
    }
}

fn changes(verb: &str, cells: &[&Cell], why: fn(&Cell) -> String) -> Vec<String> {
    let (shown, rest) = cells.split_at(cells.len().min(LONGEST_LIST + 3));
    let line = |cell: &&Cell| format!("should be {verb}: {} ({})", name_of(cell), why(cell));
    let more = (!rest.is_empty()).then(|| format!("should be {verb}: {} more", rest.len()));
    shown.iter().map(line).chain(more).collect()
}

fn evidence(cell: &Cell) -> String {
    if let Some(used) = cell.workaround.as_ref().filter(|used| used.helps()) {
        return format!("it works without the workaround {:?} too, though not as well", used.name);
    }
    let mut text = match cell.is_unjudged() {
        true => format!("{} ran, unjudged", count(cell.samples, "sample")),
        false => format!("{} of {} right", cell.passed, count(cell.samples, "sample")),
    };
    if cell.unjudged > 0 && !cell.is_unjudged() {
        text += &format!(", {} not judged", cell.unjudged);
    }
    for alike in cell.findings.chunk_by(|a, b| a.status == b.status) {
        let families: BTreeSet<_> = alike.iter().map(|finding| finding.family).collect();
        text += &format!("; {} in {}", alike[0].status, list(families));
    }
    text
}

pub(super) fn refusal(cell: &Cell) -> String {
    if let Some(used) = cell.workaround.as_ref().filter(|used| used.helps()) {
        return format!("it works only by the workaround {:?}, which claims it", used.name);
    }
    let first_line = cell.findings.first().and_then(|finding| finding.message.lines().next());
    let mut text = match first_line.map(neutral) {
        Some(message) if message.starts_with("refused") => message,
        Some(message) => format!("refused: {message}"),
        None => "refused".into(),
    };
    if let Some(cast) = &cell.suggested_cast {
        text += &format!("; {cast} would work");
        text.extend(cast.loss.iter().map(|loss| format!(", but {}", neutral(loss))));
    }
    text
}

pub(super) fn rust_list(dtypes: &BTreeSet<DType>) -> String {
    format!("[{}]", list(dtypes.iter().map(|dtype| format!("{dtype:?}"))))
}

pub(super) fn toml_list(names: &BTreeSet<impl Display>) -> String {
    format!("[{}]", list(names.iter().map(|name| format!("\"{name}\""))))
}

fn sides(rectangle: &Scope) -> (BTreeSet<DType>, Vec<(&String, &BTreeSet<DType>)>) {
    let roles =
        if let With::Roles(roles) = &rectangle.with { roles.iter().collect() } else { vec![] };
    (rectangle.dtypes.clone().unwrap_or_default(), roles)
}

fn mixed_call(device: &str, rectangle: &Scope) -> String {
    let (dtypes, roles) = sides(rectangle);
    let roles = roles.iter().map(|(role, others)| format!("\"{role}\", {}", rust_list(others)));
    format!(".mixed(\"{device}\", {}, {})", rust_list(&dtypes), list(roles))
}

fn mixed_element(rectangle: &Scope) -> String {
    let (dtypes, roles) = sides(rectangle);
    let roles = roles.iter().map(|(role, others)| format!("{role} = {}", toml_list(others)));
    let pass = match Vec::from_iter(&rectangle.passes)[..] {
        [Pass::Forward] => String::new(),
        [pass] => format!("pass = \"{pass}\", "),
        _ => format!("pass = {}, ", toml_list(&rectangle.passes)),
    };
    format!("{{ {pass}dtypes = {}, with = {{ {} }} }}", toml_list(&dtypes), list(roles))
}
