//! Holds a call against the constraints of its cell.

use opinfo_core::{Cell, Measure, Rule};
use opinfo_onnx_table::Entry;

use crate::attributes::{self, Setting};
use crate::reading::Call;

/// Whether a call meets a constraint or a limit.
pub enum Outcome<How> {
    Holds,
    /// The file does not give the shape or the attribute.
    Open,
    Broken(How),
}

impl<How> Outcome<How> {
    /// `holds` is `None` if the file does not tell.
    pub fn of(holds: Option<bool>, how: impl FnOnce() -> How) -> Self {
        match holds {
            Some(true) => Self::Holds,
            Some(false) => Self::Broken(how()),
            None => Self::Open,
        }
    }

    /// The first that is broken, or else one that is open.
    pub fn all(outcomes: impl Iterator<Item = Self>) -> Self {
        outcomes.fold(Self::Holds, |so_far, next| match (so_far, next) {
            (kept @ Self::Broken(_), _) | (kept, Self::Holds) | (_, kept) => kept,
        })
    }
}

/// What breaks a constraint.
pub struct Violation {
    pub kind: &'static str,
    pub name: String,
    pub value: i64,
    pub nearest: Vec<i64>,
}

/// Those that are declared and needed, and those that the run inferred.
pub fn rules(cell: &Cell) -> impl Iterator<Item = &Rule> {
    let declared = cell.constraints.iter().filter(|used| used.needed != Some(false));
    declared.map(|used| &used.rule).chain(&cell.inferred)
}

pub fn check(rule: &Rule, entry: &Entry, call: Call<'_, '_>) -> Outcome<Violation> {
    let judged = |kind, name: &str, values: &[i64]| {
        Outcome::all(values.iter().map(|&value| {
            let violation =
                || Violation { kind, name: name.into(), value, nearest: nearest(rule, value) };
            Outcome::of(Some(allows(rule, value)), violation)
        }))
    };
    if rule.measure == Measure::Attr {
        let given = attributes::read(&rule.name, entry, call);
        return match given.setting {
            // A negative number counts from an end, which may not be known.
            Some(Setting::Integers(values)) if values.iter().all(|&value| value >= 0) => {
                judged("attribute", given.name, &values)
            }
            _ => Outcome::Open,
        };
    }
    let Some(operand) = call.operand(entry, &rule.name) else { return Outcome::Holds };
    let (kind, name) = operand.label();
    match (rule.measure, &operand.shape) {
        (Measure::NonEmpty, _) if operand.is_known_to_be_empty() => {
            Outcome::Broken(Violation { kind, name: name.to_owned(), value: 0, nearest: vec![1] })
        }
        // ONNX has no strides.
        (Measure::Contiguous | Measure::NonEmpty, _) => Outcome::Holds,
        (_, None) => Outcome::Open,
        (Measure::Axis(axis), Some(shape)) => {
            let axis = usize::try_from(if axis < 0 { axis + shape.len() as i64 } else { axis });
            match axis.ok().and_then(|axis| shape.get(axis)) {
                None => Outcome::Holds,
                Some(None) => Outcome::Open,
                Some(&Some(length)) => judged(kind, name, &[length]),
            }
        }
        (_, Some(shape)) => judged(kind, name, &[shape.len() as i64]),
    }
}

fn allows(rule: &Rule, value: i64) -> bool {
    value.checked_rem(rule.multiple_of) == Some(0)
        && value >= rule.min
        && rule.max.is_none_or(|max| value <= max)
}

/// The valid values next below and next above. A length of zero is no advice.
fn nearest(rule: &Rule, value: i64) -> Vec<i64> {
    let step = rule.multiple_of.max(1);
    let below = value.min(rule.max.unwrap_or(i64::MAX)) / step * step;
    let above = value.max(rule.min).saturating_add(step - 1) / step * step;
    let is_useful = |&value: &i64| {
        allows(rule, value) && (value > 0 || !matches!(rule.measure, Measure::Axis(_)))
    };
    [below, above].into_iter().filter(is_useful).collect()
}
