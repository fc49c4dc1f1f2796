//! Reads the `constraints` of an op on a device.

use opinfo_core::{DType, DeclaredConstraint, Measure, Rule, parse_dtypes};

use super::node::{Fields, Node};

/// The keys that say what is limited. An entry has one.
const SUBJECTS: [&str; 5] = ["operand", "rank", "attr", "contiguous", "non_empty"];
const NUMBERS: [&str; 3] = ["multiple_of", "min", "max"];

/// A constraint of one op.
pub struct OpConstraint {
    pub op: String,
    pub declared: DeclaredConstraint,
    /// Its place in the op's `constraints`. `None` is in the code.
    pub entry: Option<usize>,
}

impl OpConstraint {
    pub fn is_of(&self, device: &str, op: &str) -> bool {
        self.op == op && self.declared.device == device
    }

    /// No sample could break just one of two equal rules, so neither would ever be checked.
    pub(super) fn check_among(&self, earlier: &[Self]) -> Result<(), String> {
        let DeclaredConstraint { device, rule, source, .. } = &self.declared;
        let dtypes = || DType::ALL.iter().copied().filter(|&dtype| self.declared.covers(dtype));
        let repeats = |other: &&Self| {
            other.is_of(device, &self.op)
                && other.declared.rule.to_string() == rule.to_string()
                && dtypes().any(|dtype| other.declared.covers(dtype))
        };
        match earlier.iter().find(repeats) {
            Some(first) => Err(format!(
                "{source}: the constraint that {rule} is declared at {} too; keep one",
                first.declared.source
            )),
            None if dtypes().next().is_none() => {
                Err(format!("{source}: the constraint that {rule} holds in no dtype"))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn read(node: Node<'_>, device: &str) -> Result<DeclaredConstraint, String> {
    let others = ["axis", "dtypes", "named_in_refusal"];
    let fields = node.fields(&[&SUBJECTS[..], &NUMBERS, &others].concat())?;
    let (name, measure) = subject(node, &fields)?;
    let number = |key| fields.get(key).map(Node::integer).transpose();
    let rule = Rule {
        multiple_of: number("multiple_of")?.unwrap_or(1),
        min: number("min")?.unwrap_or(0),
        max: number("max")?,
        named_in_refusal: fields.flag("named_in_refusal")?,
        ..Rule::on(name, measure)
    };
    let dtypes = fields.list("dtypes", parse_dtypes)?.map(Vec::from_iter);
    Ok(DeclaredConstraint { device: device.to_owned(), dtypes, rule, source: node.source() })
}

fn subject<'a>(node: Node<'a>, fields: &Fields<'a>) -> Result<(&'a str, Measure), String> {
    let given: Vec<_> = SUBJECTS.iter().filter_map(|&key| Some((key, fields.get(key)?))).collect();
    let [(key, name)] = given[..] else {
        let keys = SUBJECTS.join("`, `");
        return Err(node.error(format_args!("a constraint has exactly one of `{keys}`")));
    };
    let (measure, takes_numbers) = match key {
        "operand" => (Measure::Axis(fields.required("axis")?.integer()?), true),
        "rank" => (Measure::Rank, true),
        "attr" => (Measure::Attr, true),
        "contiguous" => (Measure::Contiguous, false),
        _ => (Measure::NonEmpty, false),
    };
    let misplaced = NUMBERS.into_iter().filter(|_| !takes_numbers);
    let mut misplaced = misplaced.chain((key != "operand").then_some("axis"));
    match misplaced.find_map(|key| fields.get(key)) {
        Some(extra) => Err(extra.error(format_args!("`{}` does not go with `{key}`", extra.key))),
        None => Ok((name.text()?.trim(), measure)),
    }
}
