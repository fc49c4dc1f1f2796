//! Compares the values of a result with those of the reference.

use std::borrow::Cow;

use super::accept::Criterion;
use super::dtypes::coarser;
use super::measured::flushes;
use super::scan::{Atypical, Miss, Scan};
use super::{CellJudge, Failure, Symptom, Verdict};
use crate::call::{Call, Input};
use crate::op::{Check, RoleKind};
use crate::reference::{Answer, EvalError, Model, Number, SharedAnswers};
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
    are_complex: Vec<bool>,
    /// Whether the operands were drawn at random, so that the typical error applies.
    pub is_random: bool,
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
        is_random: bool,
    ) -> Result<Self, EvalError> {
        let first = outputs.first().and_then(Option::as_ref).map(Tensor::dtype);
        let dtypes = judge.dtypes();
        // A plain reference may give a result that is not of the data's kind, such as an index.
        let is_open = |dtype: &DType| {
            !dtypes.is_stated(0) && (!judge.reference.is_plain() || dtype.is_float())
        };
        let is_in_parts = outputs.iter().flatten().take(1).any(|t| dtypes.holds_parts(call, 0, t));
        let allowed = |dtype: &DType| {
            call.upstream.is_none()
                && (dtypes.of_output(0).contains(dtype) || is_open(dtype) || is_in_parts)
        };
        Self::computed_in(
            judge.dtypes().computing(first.filter(allowed)),
            judge,
            call,
            outputs,
            is_random,
        )
    }

    pub fn computed_in(
        dtype: DType,
        judge: &'a CellJudge<'a>,
        call: &'a Call,
        outputs: &'a [Option<Tensor>],
        is_random: bool,
    ) -> Result<Self, EvalError> {
        let model = judge.reference.model(dtype);
        let is_complex = |(index, output): (usize, &Option<Tensor>)| {
            let holds_parts = |tensor| judge.dtypes().holds_parts(call, index, tensor);
            output.as_ref().is_some_and(|tensor| tensor.dtype().is_complex() || holds_parts(tensor))
        };
        let are_complex = Vec::from_iter(outputs.iter().enumerate().map(is_complex));
        let outputs = match are_complex.contains(&true) {
            true => outputs.iter().map(|output| output.as_ref().map(Tensor::in_parts)).collect(),
            false => Cow::Borrowed(outputs),
        };
        let answers = judge.reference.answers(call, dtype, Some(&outputs))?;
        Ok(Self { judge, call, outputs, are_complex, is_random, dtype, model, answers })
    }

    /// The comparison of real outputs with answers that the caller has.
    pub fn with_answers(
        judge: &'a CellJudge<'a>,
        call: &'a Call,
        outputs: &'a [Option<Tensor>],
        answers: Vec<Answer>,
    ) -> Self {
        let (dtype, outputs, answers) = (judge.signature.dtype, outputs.into(), answers.into());
        let model = judge.reference.model(dtype);
        Self {
            judge,
            call,
            outputs,
            are_complex: Vec::new(),
            is_random: true,
            dtype,
            model,
            answers,
        }
    }

    /// Whether a worker has measured the bounds.
    pub fn is_measured(&self) -> bool {
        self.answers.first().is_some_and(|answer| answer.is_measured)
    }

    /// The shape that output `index` must have.
    pub fn shape(&self, index: usize) -> &[usize] {
        let shape = self.answers[index].array.shape();
        &shape[..shape.len().saturating_sub(usize::from(self.is_in_parts(index)))]
    }

    fn is_in_parts(&self, index: usize) -> bool {
        self.are_complex.get(index) == Some(&true)
    }

    /// Whether any other dtype than [`Self::allowed_dtypes`] is wrong for output `index`.
    pub fn has_stated_dtype(&self, index: usize) -> bool {
        self.call.upstream.is_some()
            || self.answers[index].dtype.is_some()
            || self.judge.dtypes().is_stated(index)
    }

    fn differentiated(&self, index: usize) -> Option<&Input> {
        self.call.inputs.iter().filter(|input| input.wants_gradient).nth(index)
    }

    /// What a message on output `index` starts with.
    pub fn label(&self, index: usize) -> String {
        if let Some(operand) = self.judge.op.interface.written_as(index) {
            return format!("{}: ", operand.name);
        }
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
        fixed.map_or_else(|| self.judge.dtypes().of_output(index).to_vec(), |dtype| vec![dtype])
    }

    /// Gradients in f8 get no slack, since most of their bounds would then pass anything. Nor
    /// do measured ones, whose bounds are several times an honest error already.
    fn has_gradient_slack(&self) -> bool {
        self.call.upstream.is_some() && !self.dtype.is_mini_float() && !self.is_measured()
    }

    /// What the elements of one output, which has this dtype, must meet.
    pub fn criterion(&self, output: usize, dtype: DType, slack: f64) -> Criterion {
        // In f64 the reference is no more exact than the kernel, so its own error counts too.
        let own_error = if self.dtype == DType::F64 { 2.0 } else { 1.0 };
        let gradient = if self.has_gradient_slack() { GRADIENT_SLACK } else { 1.0 };
        // Each part of a complex product has two terms. A kernel may add them all up in one sum,
        // which is then twice as long.
        let complex = if self.is_in_parts(output) { 2.0 } else { 1.0 };
        let (tolerance, f8_saturates) =
            (self.judge.tolerance, self.judge.dtypes().conventions().f8_saturates);
        let described = self.judge.dtypes().outputs.get(output);
        let check = described.filter(|_| self.call.upstream.is_none()).map(|output| &output.check);
        Criterion {
            dtype,
            slack: slack * own_error * gradient * complex,
            tolerance,
            f8_saturates,
            flushes: !self.judge.op.moves_data
                && check != Some(&Check::Nearest)
                && tolerance.is_none()
                && (!self.is_measured() || dtype.format().is_some_and(flushes)),
            steps: match check {
                Some(Check::OneStep) => 1.0,
                Some(Check::Nearest) => 0.5,
                _ => 0.0,
            },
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
            self.judge.reference.answers_under(model, self.call, self.dtype, Some(&self.outputs));
        answers.unwrap_or_else(|_| self.answers.to_vec())
    }

    /// Compares every element with its answer. The full bounds of a plain reference take several
    /// more runs of it, so they are found only for a result that misses the narrowest.
    pub fn first_scan(&mut self) -> Result<Scan, EvalError> {
        let may_widen = self.judge.reference.is_plain() && self.judge.tolerance.is_none();
        if may_widen && self.is_measured() {
            let mut widened = self.judge.reference.widener(self.call, self.dtype);
            return self.scan_in_rounds(|_, round| widened(round));
        }
        let scan = self.scan(&self.answers);
        if scan.misses.is_empty() || !may_widen || self.call.upstream.is_some() {
            return Ok(scan);
        }
        self.answers = self.under(self.model).into();
        Ok(self.scan(&self.answers))
    }

    pub fn verdict(&mut self) -> Result<Verdict, EvalError> {
        let scan = self.first_scan()?;
        let scan = self.with_allowances(scan);
        let (accuracy, is_conclusive) = (scan.accuracy, scan.is_conclusive());
        let failure = match scan.misses.is_empty() {
            false => self.failure(scan.misses, scan.atypical),
            true => match self.bias() {
                None if is_conclusive => return Ok(Verdict::Right(accuracy)),
                None => {
                    return Ok(self.right_if_widened().map_or(Verdict::Unjudged, Verdict::Right));
                }
                Some(bias) => Some({
                    let message = format!(
                        "results are {bias:.2} ULP closer to zero than the answer on average"
                    );
                    Failure::new(Status::Imprecise, Symptom::Bias, message)
                }),
            },
        };
        let failed = |failure| Verdict::Failed(Failure { accuracy, ..failure });
        Ok(failure.map_or(Verdict::Unjudged, failed))
    }

    /// The criterion of the output that a miss is in.
    pub fn criterion_at(&self, miss: Miss, slack: f64) -> Criterion {
        self.criterion(
            miss.output,
            self.outputs[miss.output].as_ref().map_or(self.dtype, Tensor::dtype),
            slack,
        )
    }

    /// Whether a miss is within the bound of other answers.
    pub fn passes(&self, miss: Miss, answers: &[Answer], slack: f64) -> Option<bool> {
        self.criterion_at(miss, slack).accepts(miss.among(answers), miss.got)
    }

    /// The model of a kernel that adds in the dtype, and uses the less careful formulas.
    pub fn lenient_model(&self) -> Model {
        let others =
            [RoleKind::Floats, RoleKind::Promoted].map(|kind| self.judge.dtypes().role_dtype(kind));
        let mixed =
            others.into_iter().flatten().flat_map(|other| [other, self.judge.signature.dtype]);
        let steps = self.judge.reference.model(mixed.fold(self.dtype, coarser)).steps;
        Model { steps, sums: steps, naive: true, ..self.model }
    }

    pub fn expected(&self, miss: Miss) -> Number {
        miss.among(&self.answers)
    }

    /// A miss in words: "got 3, expected 2 at [0, 1], off by 4.00 times the bound".
    pub fn describe(&self, miss: Miss, atypical: Option<Atypical>) -> String {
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
        let expected = match self.expected(miss) {
            Number::Real(real) if overflows_to_nan(real.value) => {
                format!("an overflow ({})", Scalar::Float(real.value).display(DType::F32))
            }
            Number::Integer(integer) => show(Scalar::Int(integer.value)),
            Number::Real(real) if dtype.is_float() => show(Scalar::Float(real.value)),
            Number::Real(real) => Scalar::Float(real.value).display(DType::F32),
        };
        let got = if dtype.is_float() { show(miss.got) } else { miss.got.display(dtype) };
        let mut text = match self.repeats_index(miss) {
            true => format!("{label}got the index {got} a second time"),
            false => format!("{label}got {got}, expected {expected}"),
        };
        let mut index = unravel(miss.position, answer.array.shape());
        if let Some(part) = index.pop_if(|_| self.is_in_parts(miss.output)) {
            text += [" in the real part", " in the imaginary part"][part];
        }
        if self.shape(miss.output).iter().any(|&length| length > 1) {
            text += &format!(" at {index:?}");
        }
        if let Some(Atypical { ratio, .. }) = atypical {
            return text
                + &format!(", and the whole result is off by {ratio:.1} times its typical error");
        }
        let criterion = self.criterion_at(miss, 1.0);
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
