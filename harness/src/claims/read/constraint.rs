//! Reads the `constraints` of an op on a device, and checks them against each other.

use opinfo_core::{Constraint, DType, DeclaredConstraint, Measure, parse_dtypes};

use super::error::{ClaimsError, ClaimsProblem};
use super::node::{Fields, Node};
use crate::claims::model::ConstraintEntry;
use crate::suite::Location;

/// The keys that say what is constrained. A constraint has exactly one of them.
const SUBJECT_KEYS: &[&str] = &["operand", "rank", "attr", "contiguous", "non_empty"];
const NUMBER_KEYS: &[&str] = &["multiple_of", "power_of_two", "min", "max"];
const OTHER_KEYS: &[&str] = &["axis", "dtypes", "named_in_refusal"];

pub fn read_constraint(node: Node<'_>, device: &str) -> Result<DeclaredConstraint, ClaimsError> {
    let fields = node.fields(&[SUBJECT_KEYS, NUMBER_KEYS, OTHER_KEYS].concat())?;
    let (name, measure) = read_subject(node, &fields)?;
    let number = |key| fields.get(key).map(Node::integer).transpose();
    let constraint = Constraint {
        multiple_of: number("multiple_of")?.unwrap_or(1),
        power_of_two: fields.flag("power_of_two")?,
        min: number("min")?.unwrap_or(0),
        max: number("max")?,
        named_in_refusal: fields.flag("named_in_refusal")?,
        ..Constraint::on(name, measure)
    };
    let dtypes = fields.names("dtypes", parse_dtypes)?.map(Vec::from_iter);
    Ok(DeclaredConstraint { device: device.to_owned(), dtypes, constraint, source: node.source() })
}

/// The name of the constrained operand or attribute, and what is measured of it.
fn read_subject<'a>(
    node: Node<'a>,
    fields: &Fields<'a>,
) -> Result<(&'a str, Measure), ClaimsError> {
    let given = SUBJECT_KEYS.iter().filter_map(|&key| Some((key, fields.get(key)?)));
    let [(subject, name)] = Vec::from_iter(given)[..] else {
        return Err(node.error(ClaimsProblem::NotOneSubject { keys: SUBJECT_KEYS }));
    };
    let (measure, takes_numbers) = match subject {
        "operand" => (Measure::Axis(fields.required("axis")?.integer()?), true),
        "rank" => (Measure::Rank, true),
        "attr" => (Measure::Attr, true),
        "contiguous" => (Measure::Contiguous, false),
        _ => (Measure::NonEmpty, false),
    };
    let forbidden = NUMBER_KEYS.iter().copied().filter(|_| !takes_numbers);
    let mut forbidden = forbidden.chain((subject != "operand").then_some("axis"));
    if let Some(extra) = forbidden.find_map(|key| fields.get(key)) {
        let key = extra.key.to_owned();
        return Err(extra.error(ClaimsProblem::KeyWithOtherSubject { key, subject }));
    }
    Ok((name.text()?.trim(), measure))
}

/// Adds a constraint to the list, unless it applies to no dtype or repeats an earlier one.
///
/// A constraint is checked with samples that break it and no other. Two equal constraints have no
/// such sample, so neither would ever be checked.
pub fn add_constraint(
    constraints: &mut Vec<ConstraintEntry>,
    new: ConstraintEntry,
) -> Result<(), ClaimsError> {
    let DeclaredConstraint { device, constraint, source, .. } = &new.declared;
    let dtypes = || DType::KNOWN.iter().copied().filter(|&dtype| new.declared.covers(dtype));
    // Whether a refusal names the constraint does not change which calls break it.
    let limits =
        |constraint: &Constraint| Constraint { named_in_refusal: false, ..constraint.clone() };
    let is_repeated = |earlier: &&ConstraintEntry| {
        earlier.is_of(device, &new.op)
            && limits(&earlier.declared.constraint) == limits(constraint)
            && dtypes().any(|dtype| earlier.declared.covers(dtype))
    };
    let problem = match constraints.iter().find(is_repeated) {
        Some(earlier) => {
            let first = Location::of_source(&earlier.declared.source);
            ClaimsProblem::DuplicateConstraint { constraint: constraint.clone(), first }
        }
        None if dtypes().next().is_none() => {
            ClaimsProblem::ConstraintWithoutDTypes { constraint: constraint.clone() }
        }
        None => {
            constraints.push(new);
            return Ok(());
        }
    };
    Err(ClaimsError::new(Location::of_source(source), problem))
}
