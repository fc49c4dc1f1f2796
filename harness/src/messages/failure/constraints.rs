//! Constraints that a kernel was found to need, and that are not declared.

use opinfo_core::{Cell, Constraint};
use opinfo_reports::text::list;

use super::context::FailureContext;
use super::syntax::{constraint_call, table_header};
use crate::claims::bless::constraint_table;
use crate::claims::gate::MissingConstraint;

/// A phrase such as "works only when weight axis 1 is a multiple of 4".
pub fn works_only_when<'a>(constraints: impl IntoIterator<Item = &'a Constraint>) -> String {
    let constraints = Vec::from_iter(constraints.into_iter().map(Constraint::to_string));
    format!("works only when {}", constraints.join(" and "))
}

/// The `fix:` lines that declare the missing constraints of one trial.
pub fn fix(context: FailureContext<'_>, missing: &[&MissingConstraint<'_>]) -> Vec<String> {
    let Cell { device, op, .. } = missing[0].cells[0];
    let claims = context.gate.claims;
    let declarations = if claims.is_in_code(device, op) {
        let declare =
            |MissingConstraint { constraint, dtypes, .. }: &&MissingConstraint<'_>| match context
                .is_foreign
            {
                true => {
                    format!(
                        "{constraint} (in {})",
                        dtypes.as_ref().map_or("every dtype".into(), list)
                    )
                }
                false => constraint_call(device, constraint, dtypes.as_ref()),
            };
        missing.iter().map(declare).collect()
    } else {
        let tables = missing.iter().map(|missing| {
            constraint_table(missing.constraint, missing.dtypes.as_ref()).into_inline_table()
        });
        let mut in_file = claims.constraints.iter().filter(|constraint| constraint.entry.is_some());
        let others =
            if in_file.any(|constraint| constraint.is_of(device, op)) { "..., " } else { "" };
        vec![table_header(device, op), format!("constraints = [{others}{}]", list(tables))]
    };
    let mut lines = vec!["fix: mend the kernel, or declare the constraint:".to_owned()];
    lines.extend(declarations.iter().map(|line| format!("     {line}")));
    lines
}
