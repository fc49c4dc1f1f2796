//! The way that a call takes through workarounds.

use super::ProbeError;
use super::bench::Attempt;
use crate::call::{Attr, Attrs, Call, Family, Outcome, Reply, Signature};
use crate::judge::{CellJudge, Curve, Verdict};
use crate::samples::CellReference;
use crate::samples::{Sample, scalar_in};
use crate::tensor::{DType, Tensor};

#[derive(Default)]
pub(super) struct Route<'a> {
    /// The cells that a call passes through on its way to the kernel.
    pub through: Vec<CellJudge<'a>>,
    pub switch: Option<String>,
}

/// A sample on its way to the kernel.
pub(super) struct Passage {
    /// What the casts made of it.
    converted: Option<Sample>,
    /// `None` where that has no defined answer.
    pub call: Option<Call>,
}

impl Route<'_> {
    /// What the casts make of a sample, if there are any.
    pub fn convert(&self, sample: &Sample) -> Option<Sample> {
        self.through.iter().fold(None, |so_far: Option<Sample>, next| {
            Some(converted(so_far.as_ref().unwrap_or(sample), next))
        })
    }

    pub fn prepare(&self, subject: &CellJudge<'_>, sample: &Sample) -> Passage {
        let converted = self.convert(sample);
        let (inner, sent) =
            (self.through.last().unwrap_or(subject), converted.as_ref().unwrap_or(sample));
        if converted.is_some() && sample.family() != Family::Invalid && !inner.is_defined_for(sent)
        {
            return Passage { converted, call: None };
        }
        let mut call = inner.call(sent);
        if let Some(name) = &self.switch {
            call.attrs.set(&Attrs::switch_name(name), true.into());
        }
        Passage { converted, call: Some(call) }
    }

    /// Judges the reply to a passage's call.
    pub fn judge(
        &self,
        subject: &CellJudge<'_>,
        sample: &Sample,
        Passage { converted, call }: Passage,
        mut reply: Reply,
    ) -> Result<Attempt, ProbeError> {
        let Some(call) = call else { return Ok(Attempt::new(Verdict::NotCovered, reply)) };
        let (inner, sent) =
            (self.through.last().unwrap_or(subject), converted.as_ref().unwrap_or(sample));
        let mut curve = Curve::default();
        let plotted = subject.plots().then_some(&mut curve);
        let verdict = inner.judge_and_plot(sent, &call, &reply.outcome, plotted)?;
        let (Some(_), Outcome::Returned(outputs)) = (&converted, &mut reply.outcome) else {
            return Ok(Attempt { curve, ..Attempt::new(verdict, reply) });
        };
        for (place, output) in outputs.iter_mut().enumerate() {
            *output = output.take().map(|tensor| cast(&tensor, subject.result_dtypes(place)[0]));
        }
        if matches!(verdict, Verdict::Failed(_) | Verdict::NotCovered) {
            return Ok(Attempt::new(verdict, reply));
        }
        // The kernel did right by what it was given, so whatever is off now is the casts' doing.
        Ok(match subject.judge(sample, &subject.call(sample), &reply.outcome)? {
            Verdict::Failed(loss) => {
                let verdict = if verdict == Verdict::Unjudged {
                    verdict
                } else {
                    Verdict::Right(loss.accuracy)
                };
                Attempt { loss: Some(loss), ..Attempt::new(verdict, reply) }
            }
            verdict => Attempt::new(verdict, reply),
        })
    }

    /// The dtypes that data passes through, as in "bf16" or "f32 and bf16".
    pub fn dtypes(&self, from: &Signature) -> Vec<DType> {
        let changed = |next: &CellJudge<'_>| {
            let signature = &next.signature;
            let role =
                signature.with.iter().find(|(role, dtype)| from.with.get(*role) != Some(dtype));
            role.filter(|_| signature.dtype == from.dtype)
                .map_or(signature.dtype, |(_, &dtype)| dtype)
        };
        self.through.iter().map(changed).collect()
    }
}

fn cast(tensor: &Tensor, dtype: DType) -> Tensor {
    Tensor::from_scalars(dtype, tensor.shape(), tensor.scalars())
}

fn converted(sample: &Sample, next: &CellJudge<'_>) -> Sample {
    let tensors = sample
        .operands()
        .map(|(operand, tensor, _)| cast(tensor, next.dtype_of(operand)))
        .collect();
    let mut converted = Sample { tensors, ..sample.clone() };
    for (_, value) in &mut converted.case.attrs.0 {
        if let Attr::Float(float) = value {
            *float = scalar_in(next.signature.dtype, *float);
        }
    }
    converted
}
