//! Turns the outcome of a call into a verdict on its sample. It checks that the call returned, and
//! then the dtypes, the shapes and the values.

use super::values::Comparison;
use super::{CellJudge, ErrorCurve};
use crate::call::{Call, Family, Outcome, Stage};
use crate::reference::{Answer, EvalError, Number};
use crate::result::{Accuracy, ErrorSize, Status, SymptomKind};
use crate::samples::{CellReference, ReferenceBug, Sample};
use crate::tensor::{DType, Tensor};

/// What one sample showed.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// It was judged and is right. There is no accuracy without finite float results.
    Right(Option<Accuracy>),
    /// It ran, but there is no reference, or the bound is too wide to tell anything.
    Unjudged,
    /// It does not apply to this library or this dtype.
    NotCovered,
    /// It is not right.
    Failed(Failure),
}

/// How a sample failed.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    /// The status. `refused` means only that this one sample was refused.
    pub status: Status,
    /// What samples that fail the same way share.
    pub symptom: Symptom,
    /// What was seen.
    pub message: String,
    /// How close the values came.
    pub accuracy: Option<Accuracy>,
    /// How far its values are outside their bounds, if they are.
    pub size: Option<ErrorSize>,
}

/// The way in which a sample failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Symptom {
    /// A refusal, a panic, a crash or a hang. It holds the message, without the numbers that vary
    /// between samples.
    Stopped(String),
    /// An input that must be refused was not.
    Accepted,
    /// A sample that breaks a constraint was not refused cleanly, for this reason.
    PastConstraint(&'static str),
    /// An operand was changed.
    ChangedInput,
    /// A result shares its memory with an operand or with another call's result.
    SharedMemory,
    /// A zero has the wrong sign.
    ZeroSign,
    /// Equal operands get different ones of several right answers.
    Inconsistent,
    /// One seed gives two results, or two seeds give one.
    Unseeded,
    /// An output has the first dtype, where a rule gives the second.
    DType(DType, DType),
    /// An output has the wrong shape.
    Shape,
    /// There are too few or too many outputs.
    OutputCount,
    /// A gradient is absent.
    NoGradient,
    /// A number came back where the answer is NaN.
    LostNan,
    /// NaN or infinity came back where the answer is neither, or is the other.
    NotFinite,
    /// A value is outside its bound.
    Value,
    /// An intermediate overflowed, though the answer fits.
    Overflow,
    /// Results are truncated, not rounded.
    Bias,
}

impl Symptom {
    pub(crate) fn kind(&self) -> Option<SymptomKind> {
        Some(match self {
            Self::Stopped(_) | Self::PastConstraint(_) => return None,
            Self::Accepted => SymptomKind::Accepted,
            Self::ChangedInput => SymptomKind::ChangedInput,
            Self::SharedMemory => SymptomKind::SharedMemory,
            Self::ZeroSign => SymptomKind::ZeroSign,
            Self::Inconsistent | Self::Unseeded => SymptomKind::Inconsistent,
            Self::DType(..) => SymptomKind::DType,
            Self::Shape | Self::OutputCount => SymptomKind::Shape,
            Self::NoGradient => SymptomKind::NoGradient,
            Self::LostNan => SymptomKind::LostNan,
            Self::NotFinite => SymptomKind::NotFinite,
            Self::Value => SymptomKind::Value,
            Self::Overflow => SymptomKind::Overflow,
            Self::Bias => SymptomKind::Bias,
        })
    }
}

impl Failure {
    pub(crate) fn new(status: Status, symptom: Symptom, message: impl Into<String>) -> Self {
        Self { status, symptom, message: message.into(), accuracy: None, size: None }
    }

    fn stopped(status: Status, summary: &str, message: String) -> Self {
        Self::new(status, Symptom::Stopped(summarize(summary)), message)
    }
}

/// The first line of a library's message, with shapes, numbers and dtypes blanked out.
fn summarize(message: &str) -> String {
    let mut depth = 0_usize;
    let outside_brackets = |c: &char| {
        depth = depth.saturating_sub(usize::from(*c == ']'));
        let keep = depth == 0;
        depth += usize::from(*c == '[');
        keep
    };
    let line: String =
        message.lines().next().unwrap_or_default().chars().filter(outside_brackets).collect();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let blank = |piece: &str| {
        let word = piece.trim_end_matches(|c| !is_word(c));
        let is_dtype =
            || word.contains(|c: char| c.is_ascii_digit()) && word.parse::<DType>().is_ok();
        let varies = word.parse::<u64>().is_ok() || is_dtype();
        if varies { format!("_{}", &piece[word.len()..]) } else { piece.to_owned() }
    };
    // It is cut last, since a longer number would move the cut.
    let blanked: String = line.split_inclusive(|c| !is_word(c)).map(blank).collect();
    blanked.chars().take(120).collect()
}

fn during(stage: Stage) -> &'static str {
    match stage {
        Stage::Upload => "on upload: ",
        Stage::View => "on taking a view: ",
        Stage::Forward => "",
        Stage::Backward => "in backward: ",
        Stage::Download => "on download: ",
    }
}

impl CellJudge<'_> {
    /// Judges what came of `call`, which runs `sample`. An error is a bug in the reference.
    pub fn verdict(
        &self,
        sample: &Sample,
        call: &Call,
        outcome: &Outcome,
    ) -> Result<Verdict, ReferenceBug> {
        self.verdict_with_curve(sample, call, outcome, None)
    }

    /// As [`Self::verdict`], and adds the errors that were seen to a curve.
    pub(crate) fn verdict_with_curve(
        &self,
        sample: &Sample,
        call: &Call,
        outcome: &Outcome,
        mut curve: Option<&mut ErrorCurve>,
    ) -> Result<Verdict, ReferenceBug> {
        let invalid = sample.family() == Family::Invalid;
        let wrong = |symptom, message: String| Failure::new(Status::Wrong, symptom, message);
        let failure = match outcome {
            Outcome::NotCovered => return Ok(Verdict::NotCovered),
            _ if call.upstream.is_some() && self.has_complex_result(sample) => {
                return Ok(Verdict::NotCovered);
            }
            Outcome::Returned(_) if sample.has_no_answer => return Ok(Verdict::Unjudged),
            Outcome::Returned(_) if invalid => {
                let reason = match self.reference.forward_answers(sample) {
                    Err(EvalError::Invalid(reason)) => format!(": {reason}"),
                    _ => String::new(),
                };
                wrong(Symptom::Accepted, format!("accepted an invalid input{reason}"))
            }
            Outcome::Returned(outputs) => {
                let (call, outputs) =
                    (&*self.for_reference(call), &*self.as_judged(sample, call, outputs));
                if let Some(right) = self.right_in_slabs(sample, call, outputs, &mut curve) {
                    return Ok(right);
                }
                let verdict = self
                    .compare(call, outputs, sample.is_random, curve)
                    .map_err(|bug| ReferenceBug::new(&self.signature, sample, bug))?;
                // Only `special` samples hold zeros on purpose, and no other is failed for a sign.
                let is_due =
                    sample.family() == Family::Special && matches!(verdict, Verdict::Right(_));
                let wrong_zero = is_due.then(|| self.wrong_zero(call, outputs)).flatten();
                return Ok(wrong_zero.map_or(verdict, Verdict::Failed));
            }
            Outcome::ChangedInput(name) => {
                let is_written = call.inputs.iter().any(|i| i.is_written && i.name == *name);
                let fault = if is_written { "wrote outside" } else { "changed" };
                wrong(Symptom::ChangedInput, format!("{fault} its operand {name}"))
            }
            Outcome::SharedMemory(_) if invalid => {
                wrong(Symptom::Accepted, "accepted an invalid input".to_owned())
            }
            Outcome::SharedMemory(operand) => {
                let other = operand.as_ref().map(|name| format!("its operand {name}"));
                let other = other.as_deref().unwrap_or("that of the next call");
                wrong(Symptom::SharedMemory, format!("its result shares memory with {other}"))
            }
            Outcome::Refused { .. } | Outcome::Panicked { .. } if sample.may_be_refused() => {
                return Ok(Verdict::NotCovered);
            }
            Outcome::Hung(limit) => {
                Failure::stopped(Status::Hung, "", format!("no answer within {limit:?}"))
            }
            Outcome::Crashed(how) => {
                Failure::stopped(Status::Crashed, how, format!("the worker died: {how}"))
            }
            Outcome::Panicked { stage, message, location }
                if !self.dtypes().conventions().refuses_by_panic =>
            {
                Failure::stopped(
                    Status::Panicked,
                    message,
                    format!("{}panicked at {location}: {message}", during(*stage)),
                )
            }
            Outcome::Refused { .. } | Outcome::Panicked { .. } if sample.has_no_answer => {
                return Ok(Verdict::NotCovered);
            }
            Outcome::Refused { .. } | Outcome::Panicked { .. } if invalid => {
                return Ok(Verdict::Right(None));
            }
            Outcome::Refused { stage, message } | Outcome::Panicked { stage, message, .. } => {
                if sample.is_empty() && !self.dtypes().conventions().takes_empty {
                    return Ok(Verdict::NotCovered);
                }
                Failure::stopped(Status::Refused, message, format!("{}{message}", during(*stage)))
            }
        };
        Ok(Verdict::Failed(failure))
    }

    /// Judges the outputs of any valid call. An error is a bug in the reference.
    pub fn judge_outputs(
        &self,
        call: &Call,
        outputs: &[Option<Tensor>],
    ) -> Result<Verdict, EvalError> {
        self.compare(&self.for_reference(call), outputs, false, None)
    }

    pub(super) fn compare(
        &self,
        call: &Call,
        outputs: &[Option<Tensor>],
        is_random: bool,
        curve: Option<&mut ErrorCurve>,
    ) -> Result<Verdict, EvalError> {
        let failed = |symptom, message: String| {
            Ok(Verdict::Failed(Failure::new(Status::Wrong, symptom, message)))
        };
        if self.dtypes().of_output(0).is_empty() {
            return failed(
                Symptom::Accepted,
                "accepted two dtypes, though the backend declares no promotion".into(),
            );
        }
        if self.dtypes().lacks_complex_rule() {
            return Ok(Verdict::Unjudged);
        }
        if self.decodes() {
            return self.judge_decoded(call, outputs, is_random);
        }
        let properties = self.properties_of(call);
        let comparison = match properties {
            Some(_) if call.upstream.is_none() => self
                .blank_answers(call)
                .map(|blank| Comparison::with_answers(self, call, outputs, blank)),
            _ => Comparison::new(self, call, outputs, is_random),
        };
        let mut comparison = match comparison {
            Ok(comparison) if comparison.answers.is_empty() => return Ok(Verdict::Unjudged),
            Ok(comparison) => comparison,
            Err(EvalError::Invalid(_)) => return Ok(Verdict::NotCovered),
            Err(bug) => return Err(bug),
        };
        comparison.adopt_flushed_shape();
        let (got, all) = (outputs.len(), comparison.answers.len());
        // Written operands follow the outputs, so an op that has some cannot leave any output out.
        let written = self.op.interface.written().count();
        let limit = self.outputs.filter(|_| call.upstream.is_none() && written == 0);
        let fewest = limit.unwrap_or(all).min(all);
        if !(fewest..=all).contains(&got) {
            let expected = if got < fewest { fewest } else { all };
            let [got, expected] = [got, expected].map(|count| count.saturating_sub(written));
            return failed(Symptom::OutputCount, format!("got {got} outputs, expected {expected}"));
        }
        let mut wrong_dtype = None;
        for (index, (output, answer)) in outputs.iter().zip(comparison.answers.iter()).enumerate() {
            let (label, dtypes) = (comparison.label(index), comparison.allowed_dtypes(index));
            let Some(tensor) = output else {
                match is_all_zero(
                    comparison.widened_answers().as_ref().map_or(answer, |all| &all[index]),
                ) {
                    true => continue,
                    false => {
                        let message = format!("{label}got none, and no error");
                        return failed(Symptom::NoGradient, message);
                    }
                }
            };
            if self.dtypes().holds_parts(call, index, tensor) {
                let shape = [comparison.shape(index), &[2]].concat();
                if tensor.shape() == shape {
                    continue;
                }
                let message = format!("{label}got shape {:?}, expected {shape:?}", tensor.shape());
                return failed(Symptom::Shape, message);
            }
            if !dtypes.contains(&tensor.dtype()) {
                let message =
                    format!("{label}got dtype {}, expected {}", tensor.dtype(), dtypes[0]);
                let symptom = Symptom::DType(tensor.dtype(), dtypes[0]);
                // Real and complex values cannot be held against each other.
                // A factor that is always real, such as a permutation, may come as either.
                if tensor.dtype().is_complex() != dtypes[0].is_complex()
                    && self.op.properties.is_none()
                {
                    return failed(symptom, message);
                }
                if comparison.has_stated_dtype(index) {
                    wrong_dtype.get_or_insert((
                        tensor.dtype(),
                        Failure::new(Status::Wrong, symptom, message),
                    ));
                } else {
                    self.has_seen_unusual_dtype.set(true);
                }
            }
            if tensor.shape() != comparison.shape(index) {
                let (got, expected) = (tensor.shape(), comparison.shape(index));
                let message = format!("{label}got shape {got:?}, expected {expected:?}");
                return failed(Symptom::Shape, message);
            }
        }
        if let Some((dtype, failure)) = wrong_dtype {
            return Ok(Verdict::Failed(self.with_wrong_dtype(comparison, outputs, dtype, failure)));
        }
        if let Some(properties) = properties {
            return self.by_properties(properties, call, outputs);
        }
        let verdict = comparison.verdict()?;
        if let Some(curve) = curve {
            comparison.plot(curve);
        }
        Ok(verdict)
    }

    /// The failure of a result that has the wrong dtype, and perhaps wrong values too. The values
    /// count as right if they are right for the expected dtype or for the returned one.
    fn with_wrong_dtype(
        &self,
        mut as_due: Comparison<'_>,
        outputs: &[Option<Tensor>],
        returned: DType,
        dtype: Failure,
    ) -> Failure {
        if self.properties_of(as_due.call).is_some() {
            return dtype;
        }
        let Ok(Verdict::Failed(mut values)) = as_due.verdict() else { return dtype };
        let computed = self.dtypes().computing(Some(returned));
        let has_same_shapes = |other: &Comparison<'_>| {
            other.answers.len() == as_due.answers.len()
                && (0..other.answers.len()).all(|index| other.shape(index) == as_due.shape(index))
        };
        let as_returned =
            Comparison::computed_in(computed, self, as_due.call, outputs, as_due.is_random);
        match as_returned.ok().filter(has_same_shapes).and_then(|mut other| other.verdict().ok()) {
            Some(Verdict::Failed(other)) if other.status > values.status => values = other,
            Some(Verdict::Right(_) | Verdict::Unjudged) => return dtype,
            _ => {}
        }
        match values.status {
            Status::Wrong => {
                Failure { message: format!("{}; also {}", values.message, dtype.message), ..values }
            }
            _ => Failure { size: values.size, ..dtype },
        }
    }
}

/// Whether a gradient counts as all zeros, so that the library may leave it out.
fn is_all_zero(answer: &Answer) -> bool {
    answer
        .array
        .numbers()
        .map(Number::real)
        .all(|real| real.is_unknown() || real.value.abs() <= real.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_differ_only_in_numbers_and_dtypes_are_alike() {
        let summary = summarize("no unary function for i64 on [2, [3]] (axis 12)\nat src/op.rs");
        assert_eq!(summary, "no unary function for _ on [] (axis _)");
        let long = |length| summarize(&format!("bad length {length}: {}", "why ".repeat(40)));
        assert_eq!(long(3), long(1000));
    }
}
