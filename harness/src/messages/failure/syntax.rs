//! Writes claims and constraints as Rust and as TOML, for a user to paste.

use std::collections::BTreeSet;
use std::fmt::Display;

use opinfo_core::{Constraint, DType, Measure, Pass};
use opinfo_reports::text::list;

use crate::suite::{Scope, Signatures};

/// `[op.sum.cpu]`
pub fn table_header(device: &str, op: &str) -> String {
    match op.contains('.') {
        true => format!("[op.\"{op}\".{device}]"),
        false => format!("[op.{op}.{device}]"),
    }
}

/// `[F16, F32]`
pub fn rust_list(dtypes: &BTreeSet<DType>) -> String {
    format!("[{}]", list(dtypes.iter().map(|dtype| format!("{dtype:?}"))))
}

/// `["f16", "f32"]`
pub fn toml_list(names: &BTreeSet<impl Display>) -> String {
    format!("[{}]", list(names.iter().map(|name| format!("\"{name}\""))))
}

/// `.mixed("cpu", [F16], "params", [F32])`
pub fn mixed_call(device: &str, scope: &Scope) -> String {
    let dtypes = rust_list(&scope.dtypes.clone().unwrap_or_default());
    let roles = roles_of(scope).map(|(role, dtypes)| format!("\"{role}\", {}", rust_list(dtypes)));
    format!(".mixed(\"{device}\", {dtypes}, {})", list(roles))
}

/// `{ dtypes = ["f16"], with = { params = ["f32"] } }`
pub fn mixed_table(scope: &Scope) -> String {
    let dtypes = toml_list(&scope.dtypes.clone().unwrap_or_default());
    let roles = roles_of(scope).map(|(role, dtypes)| format!("{role} = {}", toml_list(dtypes)));
    let pass = match Vec::from_iter(&scope.passes)[..] {
        [Pass::Forward] => String::new(),
        [pass] => format!("pass = \"{pass}\", "),
        _ => format!("pass = {}, ", toml_list(&scope.passes)),
    };
    format!("{{ {pass}dtypes = {dtypes}, with = {{ {} }} }}", list(roles))
}

fn roles_of(scope: &Scope) -> impl Iterator<Item = (&String, &BTreeSet<DType>)> {
    let roles = if let Signatures::Roles(roles) = &scope.with { Some(roles) } else { None };
    roles.into_iter().flatten()
}

/// The call that declares an inferred constraint, which has only one kind of limit.
pub fn constraint_call(
    device: &str,
    constraint: &Constraint,
    dtypes: Option<&BTreeSet<DType>>,
) -> String {
    let Constraint { name, measure, multiple_of: factor, min, max, .. } = constraint;
    let range = format!("{min}..={}", max.map_or("usize::MAX".into(), |max| max.to_string()));
    let constructor = match measure {
        Measure::Axis(axis) if constraint.power_of_two => format!("power_of_two({name:?}, {axis})"),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Pairs each constraint with its source text.
    macro_rules! with_text {
        ($($constraint:expr),+ $(,)?) => { [$(($constraint, stringify!($constraint))),+] };
    }

    #[test]
    fn a_constraint_is_printed_as_the_call_that_makes_it() {
        let cases = with_text![
            Constraint::multiple("weight", -1, 4),
            Constraint::power_of_two("input", -1),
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
                constraint_call("cpu", &constraint, None),
                format!(".constraint(\"cpu\", {text})")
            );
        }
    }
}
