//! Constraints that are missing, and those that are no longer needed.

use std::collections::BTreeSet;

use opinfo_core::{Cell, DType, Measure, Rule};
use opinfo_reports::text::list;

use super::Paragraph;
use super::claims::{header, rust_list, toml_list};
use crate::claims::bless::constraint_entry;
use crate::claims::file::{Claims, OpConstraint};
use crate::claims::gate::{MissingConstraint, StaleConstraint};
use crate::run::Session;

/// "works only when weight axis 1 is a multiple of 4"
pub(super) fn only_when<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> String {
    let rules: Vec<String> = rules.into_iter().map(Rule::to_string).collect();
    format!("works only when {}", rules.join(" and "))
}

/// The lines that declare the missing constraints of one trial.
pub(super) fn fix(session: &Session, missing: &[&MissingConstraint<'_>]) -> Vec<String> {
    let Cell { device, op, .. } = missing[0].cells[0];
    let mut lines = vec!["fix: mend the kernel, or declare the constraint:".to_owned()];
    let claims = &session.claims;
    if claims.is_in_code(device, op) && session.suite.is_foreign {
        let dtypes =
            |m: &MissingConstraint<'_>| m.dtypes.as_ref().map_or("every dtype".into(), list);
        lines.extend(missing.iter().map(|m| format!("{} (in {})", m.rule, dtypes(m))));
    } else if claims.is_in_code(device, op) {
        lines.extend(missing.iter().map(|m| call(device, m.rule, m.dtypes.as_ref())));
    } else {
        let entry = |m: &&MissingConstraint<'_>| {
            constraint_entry(m.rule, m.dtypes.as_ref()).into_inline_table()
        };
        let has_some = claims.constraints.iter().any(|c| c.is_of(device, op) && c.entry.is_some());
        let others = if has_some { "..., " } else { "" };
        lines.push(header(device, op));
        lines.push(format!("constraints = [{others}{}]", list(missing.iter().map(entry))));
    }
    lines[1..].iter_mut().for_each(|line| line.insert_str(0, "     "));
    lines
}

/// An inferred rule has a factor or a range, never both.
fn call(device: &str, rule: &Rule, dtypes: Option<&BTreeSet<DType>>) -> String {
    let Rule { name, multiple_of: factor, min, max, .. } = rule;
    let range = format!("{min}..={}", max.map_or("usize::MAX".into(), |max| max.to_string()));
    let constructor = match rule.measure {
        Measure::Axis(axis) if *factor > 1 => format!("multiple({name:?}, {axis}, {factor})"),
        Measure::Axis(axis) => format!("length({name:?}, {axis}, {range})"),
        Measure::Attr if *factor > 1 => format!("attr_multiple({name:?}, {factor})"),
        Measure::Attr => format!("attr_within({name:?}, {range})"),
        Measure::Rank => format!("rank({name:?}, {range})"),
        Measure::Contiguous => format!("contiguous({name:?})"),
        Measure::NonEmpty => format!("non_empty({name:?})"),
    };
    match dtypes.map(rust_list) {
        Some(dtypes) => format!(".constraint_in({device:?}, {dtypes}, Constraint::{constructor})"),
        None => format!(".constraint({device:?}, Constraint::{constructor})"),
    }
}

pub(super) fn stale(claims: &Claims, stale: &StaleConstraint) -> Paragraph {
    let OpConstraint { op, declared, entry } = &claims.constraints[stale.constraint];
    let fix = match (stale.left.is_empty(), entry) {
        (true, _) => "remove the constraint".to_owned(),
        (false, None) => format!("narrow it to {}", rust_list(&stale.left)),
        (false, Some(_)) => format!("narrow it to dtypes = {}", toml_list(&stale.left)),
    };
    let text = format!(
        "a constraint is stale: {op} on {} no longer needs that {}.\n  \
         in {}, every sample that breaks it comes back right\n  --> {}\n  fix: {fix}",
        declared.device,
        declared.rule,
        list(&stale.dtypes),
        declared.source,
    );
    Paragraph::new(&text, &declared.source)
}

#[cfg(test)]
mod tests {
    use opinfo_core::Constraint;

    use super::*;

    /// Each constructor's own source text is what must be printed for it.
    macro_rules! with_text {
        ($($constraint:expr),+ $(,)?) => { [$(($constraint, stringify!($constraint))),+] };
    }

    #[test]
    fn the_printed_call_makes_the_rule_that_it_was_printed_for() {
        let cases = with_text![
            Constraint::multiple("weight", -1, 4),
            Constraint::length("input", 0, 2..=64),
            Constraint::length("input", 0, 8..=usize::MAX),
            Constraint::rank("input", 0..=4),
            Constraint::attr_multiple("groups", 2),
            Constraint::attr_within("stride", 1..=2),
            Constraint::contiguous("input"),
            Constraint::non_empty("input"),
        ];
        for (constraint, text) in cases {
            assert_eq!(
                call("cpu", &constraint.into(), None),
                format!(".constraint(\"cpu\", {text})")
            );
        }
    }
}
