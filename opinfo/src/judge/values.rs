//! Compares the values of a result with those of the reference.

use std::borrow::Cow;

use super::accept::Criterion;
use super::cell_judge::coarser;
use super::scan::Miss;
use super::{CellJudge, Failure, Symptom, Verdict};
use crate::call::{Call, Input};
use crate::op::{Reference, RoleKind};
use crate::reference::{Answer, EvalError, Model, Num, NumKind, SharedAnswers};
use crate::result::Status;
use crate::tensor::{DType, Scalar, Tensor, unravel};

/// The factor on the bounds of gradients, since libraries arrange a gradient's formula in their own
/// ways, each with its own roundings.
const GRADIENT_SLACK: f64 = 4.0;

/// The outputs of one call beside the reference's answers.
pub(super) struct Comparison<'a> {
    pub judge: &'a CellJudge<'a>,
    pub call: &'a Call,
    /// The kernel's outputs. Complex ones have their parts along one more axis, as their answers
    /// do.
    pub outputs: Cow<'a, [Option<Tensor>]>,
    is_in_parts: bool,
    /// The dtype that the op computed in.
    pub dtype: DType,
    pub model: Model,
    pub answers: SharedAnswers,
}

impl<'a> Comparison<'a> {
    pub fn new(
        judge: &'a CellJudge<'a>,
        call: &'a Call,
        outputs: &'a [Option<Tensor>],
    ) -> Result<Self, EvalError> {
        let first = outputs.first().and_then(Option::as_ref).map(Tensor::dtype);
        let allowed =
            |dtype: &DType| call.upstream.is_none() && judge.result_dtypes(0).contains(dtype);
        Self::computed_in(judge.computing_dtype(first.filter(allowed)), judge, call, outputs)
    }

    pub fn computed_in(
        dtype: DType,
        judge: &'a CellJudge<'a>,
        call: &'a Call,
        outputs: &'a [Option<Tensor>],
    ) -> Result<Self, EvalError> {
        let model = judge.model(dtype);
        let first = outputs.first().and_then(Option::as_ref);
        let is_in_parts = first.is_some_and(|first| first.dtype().is_complex());
        let outputs = match is_in_parts {
            true => outputs.iter().map(|output| output.as_ref().map(Tensor::in_parts)).collect(),
            false => Cow::Borrowed(outputs),
        };
        let answers = match judge.recent.take(call, dtype) {
            Some(answers) => answers,
            None => judge.answers_for_outputs(Some(&outputs), call, dtype, model)?.into(),
        };
        Ok(Self { judge, call, outputs, is_in_parts, dtype, model, answers })
    }

    /// The shape that output `index` must have.
    pub fn shape(&self, index: usize) -> &[usize] {
        let shape = self.answers[index].array.shape();
        &shape[..shape.len() - usize::from(self.is_in_parts)]
    }

    fn differentiated(&self, index: usize) -> Option<&Input> {
        self.call.inputs.iter().filter(|input| input.wants_gradient).nth(index)
    }

    /// What a message on output `index` starts with.
    pub fn label(&self, index: usize) -> String {
        match self.differentiated(index) {
            Some(input) => format!("gradient of {}: ", input.name),
            None if self.outputs.len() > 1 => format!("output {index}: "),
            None => String::new(),
        }
    }

    pub fn allowed_dtypes(&self, index: usize) -> Vec<DType> {
        let fixed = self
            .differentiated(index)
            .map(|input| input.storage.dtype())
            .or(self.answers[index].dtype);
        fixed.map_or_else(|| self.judge.result_dtypes(index).to_vec(), |dtype| vec![dtype])
    }

    /// Gradients in f8 get no slack, since most of their bounds would then pass anything.
    fn has_gradient_slack(&self) -> bool {
        self.call.upstream.is_some() && self.dtype.size() > 1
    }

    pub fn criterion(&self, dtype: DType, slack: f64) -> Criterion {
        // In f64 the reference is no more exact than the kernel, so its own error counts too.
        let own_error = if self.dtype == DType::F64 { 2.0 } else { 1.0 };
        let gradient = if self.has_gradient_slack() { GRADIENT_SLACK } else { 1.0 };
        // Each part of a complex product has two terms. A kernel may add them all up in one sum,
        // which is then twice as long.
        let complex = if self.is_in_parts { 2.0 } else { 1.0 };
        let (tolerance, f8_saturates) = (self.judge.tolerance, self.judge.conventions.f8_saturates);
        Criterion {
            dtype,
            slack: slack * own_error * gradient * complex,
            tolerance,
            f8_saturates,
            flushes: self.judge.computes() && tolerance.is_none(),
        }
    }

    pub fn tensors(&self) -> impl Iterator<Item = (usize, &Tensor)> {
        self.outputs
            .iter()
            .enumerate()
            .filter_map(|(index, output)| Some((index, output.as_ref()?)))
    }

    /// The answers under another model.
    pub fn under(&self, model: Model) -> Vec<Answer> {
        let answers =
            self.judge.answers_for_outputs(Some(&self.outputs), self.call, self.dtype, model);
        answers.unwrap_or_else(|_| self.answers.to_vec())
    }

    pub fn verdict(&self) -> Verdict {
        let scan = self.without_flushed(self.scan(&self.answers));
        let (accuracy, is_conclusive) = (scan.accuracy, scan.is_conclusive());
        let failure = match scan.misses.is_empty() {
            false => self.failure(scan.misses),
            true => match self.bias() {
                None if is_conclusive => return Verdict::Right(accuracy),
                bias => bias.map(|bias| {
                    let message = format!(
                        "results are {bias:.2} ULP closer to zero than the answer on average"
                    );
                    Failure::new(Status::Imprecise, Symptom::Bias, message)
                }),
            },
        };
        failure
            .map_or(Verdict::Unjudged, |failure| Verdict::Failed(Failure { accuracy, ..failure }))
    }

    /// The criterion of the output that a miss is in.
    pub fn criterion_at(&self, miss: Miss, slack: f64) -> Criterion {
        self.criterion(self.outputs[miss.output].as_ref().map_or(self.dtype, Tensor::dtype), slack)
    }

    /// Whether a miss is within the bound of other answers.
    pub fn passes(&self, miss: Miss, answers: &[Answer], slack: f64) -> Option<bool> {
        self.criterion_at(miss, slack).accepts(miss.among(answers), miss.got)
    }

    /// The model of a kernel that adds in the dtype, and uses the less careful formulas.
    pub fn lenient_model(&self) -> Model {
        let others = [RoleKind::Floats, RoleKind::Promoted].map(|kind| self.judge.role_dtype(kind));
        let mixed =
            others.into_iter().flatten().flat_map(|other| [other, self.judge.signature.dtype]);
        let steps = self.judge.model(mixed.fold(self.dtype, coarser)).steps;
        Model { steps, sums: steps, naive: true, ..self.model }
    }

    /// Whether the reference is a user's, over plain `f64`.
    pub fn is_plain(&self) -> bool {
        matches!(self.judge.op.reference, Some(Reference::Plain(_)))
    }

    pub fn expected(&self, miss: Miss) -> Num {
        miss.among(&self.answers)
    }

    /// A miss in words: "got 3, expected 2 at [0, 1], off by 4.00 times the bound".
    pub fn describe(&self, miss: Miss) -> String {
        let (answer, label) = (&self.answers[miss.output], self.label(miss.output));
        let dtype = self.outputs[miss.output].as_ref().map_or(self.dtype, Tensor::dtype);
        let show = |value: Scalar| match value.rounded(dtype) {
            Scalar::Float(float) if float.is_finite() => {
                format!(
                    "{} (0x{:02$x})",
                    Scalar::Float(float).display(dtype),
                    value.encode(dtype),
                    2 * dtype.size()
                )
            }
            rounded => rounded.display(dtype),
        };
        let overflows_to_nan =
            |value: f64| !value.is_nan() && Scalar::Float(value).rounded(dtype).to_f64().is_nan();
        let expected = match self.expected(miss).kind() {
            NumKind::Real(real) if overflows_to_nan(real.value) => {
                format!("an overflow ({})", Scalar::Float(real.value).display(DType::F32))
            }
            NumKind::Int(value, _) => show(Scalar::Int(value)),
            NumKind::Real(real) if dtype.is_float() => show(Scalar::Float(real.value)),
            NumKind::Real(real) => Scalar::Float(real.value).display(DType::F32),
        };
        let got = if dtype.is_float() { show(miss.got) } else { miss.got.display(dtype) };
        let mut text = format!("{label}got {got}, expected {expected}");
        let mut index = unravel(miss.position, answer.array.shape());
        if let Some(part) = index.pop_if(|_| self.is_in_parts) {
            text += [" in the real part", " in the imaginary part"][part];
        }
        if self.shape(miss.output).iter().any(|&length| length > 1) {
            text += &format!(" at {index:?}");
        }
        let criterion = self.criterion(dtype, 1.0);
        let has_bound =
            criterion.tolerance.is_some() || criterion.bounded(self.expected(miss)).error > 0.0;
        match criterion.error(self.expected(miss), miss.got).filter(|_| has_bound) {
            Some((_, ratio)) if ratio < 1000.0 => {
                text + &format!(", off by {ratio:.2} times the bound")
            }
            Some((_, ratio)) => text + &format!(", off by {ratio:.1e} times the bound"),
            None => text,
        }
    }
}
