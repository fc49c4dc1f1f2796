//! The words in which a finding states its likely cause and the evidence for it.

use crate::call::Family;
use crate::judge::{Explanation, Failure, Symptom};
use crate::result::Status;
use crate::samples::{Layout, Manner, Sample};

/// An axis that stays longer than this in the smallest sample is worth pointing out.
const NOTABLE_LENGTH: usize = 15;

pub(super) fn describe(explanation: Explanation) -> String {
    match explanation {
        Explanation::SummedIn(dtype) => format!("as if summed in {dtype}"),
        Explanation::ThroughFloat(dtype) => format!("as if the integers passed through {dtype}"),
        Explanation::ComputedIn(dtype) => {
            format!("as if computed at the lower precision of {dtype}")
        }
        Explanation::Truncated => "as if truncated, not rounded".into(),
        Explanation::NaiveFormula => {
            "as if computed by a formula that cancels or magnifies rounding".into()
        }
    }
}

/// The layouts and the length that shrinking could not take away, which the failure therefore
/// needs. The length counts only if shrinking was allowed to shorten axes.
pub(super) fn conditions(smallest: &Sample, shortened: bool) -> Vec<String> {
    let mut conditions = Vec::new();
    for (operand, _, layout) in
        smallest.operands().filter(|operand| operand.2 != Layout::Contiguous)
    {
        conditions.push(format!("only when {} is strided: {}", operand.name, layout.description()));
    }
    conditions
        .extend(smallest.manner.description(&smallest.case).map(|c| format!("only when {c}")));
    let axes = smallest.operands().flat_map(|(operand, tensor, _)| {
        tensor.shape().iter().enumerate().map(move |(axis, &length)| (length, axis, &operand.name))
    });
    let longest = axes.reduce(|longest, axis| if axis.0 > longest.0 { axis } else { longest });
    if let Some((length, axis, name)) = longest.filter(|axis| shortened && axis.0 > NOTABLE_LENGTH)
    {
        conditions.push(format!("only above length {} on axis {axis} of {name}", length - 1));
    }
    conditions
}

/// What the calls have in common that put their operands as this sample does, if that is unusual.
fn special_calls(sample: &Sample) -> Option<&'static str> {
    Some(match sample.manner {
        Manner::Upstream(_) => "a strided upstream gradient",
        Manner::Destination(_) => "a strided destination",
        Manner::Overlapping(..) => "an operand that overlaps the destination",
        Manner::Repeated => "over 2^31 elements",
        Manner::NegativeAxes => "negative axes",
        Manner::NegativeIndices => "negative indices",
        _ if sample.layouts.iter().any(|layout| matches!(layout, Layout::Spread(_))) => {
            "offsets past 2^31"
        }
        _ if sample.layouts.iter().any(|layout| *layout != Layout::Contiguous) => {
            "strided operands"
        }
        _ => return None,
    })
}

/// A few words that findings with the same likely cause share, across ops and dtypes.
pub(super) fn cause(
    smallest: &Sample,
    failure: &Failure,
    explanation: Option<Explanation>,
) -> String {
    let verb = match failure.status {
        Status::Hung => "hangs",
        Status::Crashed => "crashes",
        Status::Panicked => "panics",
        Status::Refused | Status::Partial => "is refused",
        _ => "is wrong",
    };
    let cause = match (&failure.symptom, explanation) {
        (Symptom::PastConstraint(problem), _) => return format!("past a constraint, {problem}"),
        // This comes before the layouts, since the gradient of a broadcast view is a sum.
        (_, Some(Explanation::SummedIn(_))) => "accumulates in the input dtype",
        (Symptom::SharedMemory, _) => "returns memory that is not its own",
        _ if let Some(calls) = special_calls(smallest) => return format!("{verb} for {calls}"),
        (Symptom::Accepted, _) => "accepts inputs that must be refused",
        _ if smallest.is_empty() => return format!("{verb} for empty tensors"),
        _ if smallest.family() == Family::Invalid => return format!("{verb} on invalid inputs"),
        (Symptom::Stopped(summary), _) if summary.is_empty() => verb,
        (Symptom::Stopped(summary), _) => return format!("{verb}: {summary}"),
        (_, Some(Explanation::ThroughFloat(_))) => "passes integers through a float",
        (_, Some(Explanation::ComputedIn(_))) => "computes at a lower precision",
        (_, Some(Explanation::NaiveFormula)) => "uses a formula that cancels or magnifies rounding",
        (Symptom::Bias, _) | (_, Some(Explanation::Truncated)) => "truncates instead of rounding",
        (Symptom::ChangedInput, _) => "changes its input",
        (Symptom::ZeroSign, _) => "gives zero the wrong sign",
        (Symptom::Inconsistent, _) => "chooses another answer by position or length",
        (Symptom::Unseeded, _) => "does not follow its seed",
        (Symptom::DType(got, due), _) => return format!("returns {got} where {due} is due"),
        (Symptom::Shape | Symptom::OutputCount, _) => "returns the wrong shape",
        (Symptom::NoGradient, _) => "gives no gradient and no error",
        (Symptom::LostNan, _) => "loses NaN",
        (Symptom::NotFinite, _) => "gives NaN or infinity where the answer is another",
        (Symptom::Overflow, _) => "overflows in an intermediate, though the answer fits",
        (Symptom::Value, _) if failure.status == Status::Imprecise => "loses precision",
        (Symptom::Value, _) => "gives wrong values",
    };
    cause.to_owned()
}
