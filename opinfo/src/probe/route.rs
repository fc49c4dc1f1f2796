//! Takes a sample through the casts and the switch of its workarounds, and its result back.

use super::{CallRunner, RunnerError};
use crate::call::{Attr, Attrs, Call, Family, Outcome, Reply, Signature};
use crate::judge::{CellJudge, ErrorCurve, Failure, Verdict};
use crate::samples::{ReferenceBug, Sample};
use crate::tensor::{DType, Tensor};

/// The workarounds between a cell and its kernel. The default has none.
#[derive(Default)]
pub(super) struct Route<'a> {
    /// For each cast in turn, the judge of the signature that it leads to.
    pub casts: Vec<CellJudge<'a>>,
    /// The name of the switch that is turned on for the kernel.
    pub switch: Option<String>,
}

/// A sample, made ready for the kernel.
#[derive(Clone)]
pub(super) struct PreparedCall {
    /// The sample after the route's casts. `None` if the route has no cast.
    converted: Option<Sample>,
    /// `None` if the op has no defined answer for the converted sample, so that nothing is sent.
    pub call: Option<Call>,
}

impl PreparedCall {
    /// The sample as the kernel gets it.
    pub fn sent<'a>(&'a self, original: &'a Sample) -> &'a Sample {
        self.converted.as_ref().unwrap_or(original)
    }

    /// This backward call, with what the kernel returns for the forward one.
    pub fn with_results(&self, runner: &mut dyn CallRunner) -> Result<Self, RunnerError> {
        let mut prepared = self.clone();
        if let Some(call) = &mut prepared.call {
            call.results = Some(match runner.run(&call.forward())?.outcome {
                Outcome::Returned(results) => results.into_iter().flatten().collect(),
                _ => Vec::new(),
            });
        }
        Ok(prepared)
    }
}

/// What running one sample showed.
pub(super) struct Attempt {
    pub verdict: Verdict,
    pub reply: Reply,
    /// How the result is off, if the kernel was right and only the casts made it so.
    pub loss: Option<Failure>,
    pub curve: ErrorCurve,
}

impl Attempt {
    fn new(verdict: Verdict, reply: Reply) -> Self {
        Self { verdict, reply, loss: None, curve: ErrorCurve::default() }
    }
}

impl Route<'_> {
    /// `cell` is the judge of the cell that the route starts from.
    pub fn prepare(&self, cell: &CellJudge<'_>, sample: &Sample) -> PreparedCall {
        let kernel = self.casts.last().unwrap_or(cell);
        let converted = self.casts.iter().fold(None, |so_far: Option<Sample>, next| {
            Some(cast_sample(so_far.as_ref().unwrap_or(sample), next))
        });
        let sent = converted.as_ref().unwrap_or(sample);
        if converted.is_some()
            && sample.family() != Family::Invalid
            && !kernel.reference.is_defined_for(sent)
        {
            return PreparedCall { converted, call: None };
        }
        let mut call = kernel.call(sent);
        if let Some(name) = &self.switch {
            call.attrs.set(&Attrs::switch_name(name), true.into());
        }
        PreparedCall { converted, call: Some(call) }
    }

    /// Judges the kernel on the sample that it was sent. After a cast, the result is then cast back
    /// and judged against the original sample, which shows what the casts lose.
    pub fn judge_reply(
        &self,
        cell: &CellJudge<'_>,
        sample: &Sample,
        prepared: &PreparedCall,
        mut reply: Reply,
    ) -> Result<Attempt, ReferenceBug> {
        let Some(call) = &prepared.call else {
            return Ok(Attempt::new(Verdict::NotCovered, reply));
        };
        let kernel = self.casts.last().unwrap_or(cell);
        let mut curve = ErrorCurve::default();
        let plotted = cell.has_error_curve().then_some(&mut curve);
        let verdict =
            kernel.verdict_with_curve(prepared.sent(sample), call, &reply.outcome, plotted)?;
        let (Some(_), Outcome::Returned(outputs)) = (&prepared.converted, &mut reply.outcome)
        else {
            return Ok(Attempt { curve, ..Attempt::new(verdict, reply) });
        };

        for (index, output) in outputs.iter_mut().enumerate() {
            *output = output.take().map(|tensor| cast(&tensor, cell.dtypes().of_output(index)[0]));
        }
        if matches!(verdict, Verdict::Failed(_) | Verdict::NotCovered) {
            return Ok(Attempt::new(verdict, reply));
        }
        // The kernel was right for its own input, so any error that is left comes from the casts.
        let original = Call { results: call.results.clone(), ..cell.call(sample) };
        Ok(match cell.verdict(sample, &original, &reply.outcome)? {
            Verdict::Failed(loss) => {
                let verdict = match verdict {
                    Verdict::Unjudged => Verdict::Unjudged,
                    _ => Verdict::Right(loss.accuracy),
                };
                Attempt { loss: Some(loss), ..Attempt::new(verdict, reply) }
            }
            verdict => Attempt::new(verdict, reply),
        })
    }

    /// The dtype that each cast leads to: that of the data, or else that of the role that it casts.
    pub fn dtypes(&self, from: &Signature) -> Vec<DType> {
        let changed_dtype = |next: &CellJudge<'_>| {
            let Signature { dtype, with } = &next.signature;
            let changed_role =
                with.iter().find(|(role, dtype)| from.with.get(*role) != Some(dtype));
            match changed_role {
                Some((_, of_role)) if *dtype == from.dtype => *of_role,
                _ => *dtype,
            }
        };
        self.casts.iter().map(changed_dtype).collect()
    }
}

fn cast(tensor: &Tensor, dtype: DType) -> Tensor {
    Tensor::from_scalars(dtype, tensor.shape(), tensor.scalars())
}

/// The sample with its operands and float attributes in the dtypes of another cell.
fn cast_sample(sample: &Sample, to: &CellJudge<'_>) -> Sample {
    let tensors =
        sample.operands().map(|(operand, tensor, _)| cast(tensor, to.dtypes().of_operand(operand)));
    let mut converted = Sample { tensors: tensors.collect(), ..sample.clone() };
    for (_, value) in &mut converted.case.attrs.0 {
        if let Attr::Float(float) = value {
            *float = to.op.scalar_in(to.signature.dtype, *float);
        }
    }
    converted
}
