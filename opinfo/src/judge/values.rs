//! Holds the values of a result against the reference's, first strictly and then leniently.

use std::borrow::Cow;

use super::accept::{Criterion, looks_overflowed};
use super::memo::Shared;
use super::scan::Miss;
use super::subject::coarser;
use super::truncation::TELLING_ELEMENTS;
use super::{Failure, Subject, Symptom, Verdict};
use crate::op::Reference;
use crate::oracle::{Answer, Emulation, Fault, Kind, Marks, Model, Num};
use crate::roles::RoleKind;
use crate::samples::unravel;
use crate::{Call, DType, Scalar, Status, Tensor};

/// In f32 and f64, a result within this many times its bound is only imprecise.
const WIDE_LENIENCY: f64 = 16.0;
/// Libraries arrange a gradient's formula in their own ways, each with its own roundings.
const GRADIENT_SLACK: f64 = 4.0;
/// An overflow excuses a finite, non-zero result only if acting it out in one of these ways gives it.
const OVERFLOWS: [Emulation; 2] = [Emulation::Overflow, Emulation::DivisorOverflow];

/// The outputs of one call beside the reference's answers.
pub(super) struct Comparison<'a> {
    pub subject: &'a Subject<'a>,
    pub call: &'a Call,
    /// Complex ones have their parts along one more axis, as their answers do.
    pub outputs: Cow<'a, [Option<Tensor>]>,
    is_in_parts: bool,
    /// The dtype that the op computed in.
    pub dtype: DType,
    pub model: Model,
    pub answers: Shared,
}

impl<'a> Comparison<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        call: &'a Call,
        outputs: &'a [Option<Tensor>],
    ) -> Result<Self, Fault> {
        let first = outputs.first().and_then(Option::as_ref).map(Tensor::dtype);
        let allowed =
            |dtype: &DType| call.upstream.is_none() && subject.result_dtypes(0).contains(dtype);
        let dtype = subject.computing_dtype(first.filter(allowed));
        let model = subject.model(dtype);
        let is_in_parts = first.is_some_and(DType::is_complex);
        let outputs = match is_in_parts {
            true => outputs.iter().map(|output| output.as_ref().map(Tensor::in_parts)).collect(),
            false => Cow::Borrowed(outputs),
        };
        let answers = match subject.latest.take(call, dtype) {
            Some(answers) => answers,
            None => subject.answers(call, dtype, model)?.into(),
        };
        Ok(Self { subject, call, outputs, is_in_parts, dtype, model, answers })
    }

    /// The shape that output `place` must have.
    pub fn shape(&self, place: usize) -> &[usize] {
        let shape = self.answers[place].array.shape();
        &shape[..shape.len() - usize::from(self.is_in_parts)]
    }

    fn differentiated(&self, place: usize) -> Option<&crate::Input> {
        self.call.inputs.iter().filter(|input| input.wants_gradient).nth(place)
    }

    /// What a message on output `place` starts with.
    pub fn label(&self, place: usize) -> String {
        match self.differentiated(place) {
            Some(input) => format!("gradient of {}: ", input.name),
            None if self.outputs.len() > 1 => format!("output {place}: "),
            None => String::new(),
        }
    }

    pub fn allowed_dtypes(&self, place: usize) -> Vec<DType> {
        let fixed = self
            .differentiated(place)
            .map(|input| input.storage.dtype())
            .or(self.answers[place].dtype);
        fixed.map_or_else(|| self.subject.result_dtypes(place).to_vec(), |dtype| vec![dtype])
    }

    /// In f8 the slack would make most bounds vacuous, so there it is only lenient.
    fn has_gradient_slack(&self) -> bool {
        self.call.upstream.is_some() && self.dtype.size() > 1
    }

    pub fn criterion(&self, dtype: DType, slack: f64) -> Criterion {
        // In f64 the reference is no more exact than the kernel, so its own error counts too.
        let own_error = if self.dtype == DType::F64 { 2.0 } else { 1.0 };
        let gradient = if self.has_gradient_slack() { GRADIENT_SLACK } else { 1.0 };
        // A kernel may add up the terms of both products of a part in one sum, twice as long.
        let complex = if self.is_in_parts { 2.0 } else { 1.0 };
        let (tolerance, f8_saturates) =
            (self.subject.tolerance, self.subject.conventions.f8_saturates);
        Criterion {
            dtype,
            slack: slack * own_error * gradient * complex,
            tolerance,
            f8_saturates,
            flushes: self.subject.computes() && tolerance.is_none(),
        }
    }

    pub fn tensors(&self) -> impl Iterator<Item = (usize, &Tensor)> {
        self.outputs
            .iter()
            .enumerate()
            .filter_map(|(place, output)| Some((place, output.as_ref()?)))
    }

    /// The answers under another model.
    pub fn under(&self, model: Model) -> Vec<Answer> {
        let answers = self.subject.answers(self.call, self.dtype, model);
        answers.unwrap_or_else(|_| self.answers.to_vec())
    }

    pub fn verdict(&self) -> Verdict {
        let scan = self.without_flushed(self.scan(&self.answers));
        let failure = match self.worst_miss(&scan.misses) {
            Some((status, symptom, miss)) => {
                let fewest = if status == Status::Wrong { 1 } else { TELLING_ELEMENTS };
                match self.is_truncated(&scan.misses, fewest) {
                    true => Failure::new(Status::Imprecise, Symptom::Bias, self.describe(miss)),
                    false => Failure::new(status, symptom, self.describe(miss)),
                }
            }
            // The misses were all overflows that a careful kernel would suffer too.
            None if !scan.misses.is_empty() => return Verdict::Unjudged,
            None => match self.bias() {
                Some(bias) => {
                    let message = format!(
                        "results are {bias:.2} ULP closer to zero than the answer on average"
                    );
                    Failure::new(Status::Imprecise, Symptom::Bias, message)
                }
                None if scan.is_telling() => return Verdict::Right(scan.accuracy),
                None => return Verdict::Unjudged,
            },
        };
        Verdict::Failed(Failure { accuracy: scan.accuracy, ..failure })
    }

    /// Whether a miss is within the bound of other answers.
    pub fn passes(&self, miss: Miss, answers: &[Answer], slack: f64) -> Option<bool> {
        let dtype = self.outputs[miss.output].as_ref()?.dtype();
        self.criterion(dtype, slack)
            .accepts(answers[miss.output].array.values()[miss.position], miss.got)
    }

    /// The model within whose bounds a result is no worse than `imprecise`.
    fn lenient_model(&self) -> Model {
        let others = [RoleKind::Floats, RoleKind::Promoted].map(|kind| self.subject.varied(kind));
        let mixed =
            others.into_iter().flatten().flat_map(|other| [other, self.subject.signature.dtype]);
        let steps = self.subject.model(mixed.fold(self.dtype, coarser)).steps;
        Model { steps, sums: steps, naive: true, ..self.model }
    }

    fn is_plain(&self) -> bool {
        matches!(self.subject.op.reference, Some(Reference::Plain(_)))
    }

    /// Whether an overflow can leave any value at all: where f8 saturates, where a gradient adds up
    /// rows of which some overflowed, and where the steps are unknown and cannot be acted out.
    fn overflow_garbles(&self) -> bool {
        let saturates =
            self.dtype.size() == 1 && self.subject.conventions.f8_saturates != Some(false);
        let combines = !self.subject.op.elementwise;
        saturates || combines && (self.call.upstream.is_some() || self.is_plain())
    }

    /// Whether an infinity may have the wrong sign only because a factor near zero did, which a plain
    /// reference cannot rule out.
    fn may_flip_infinity(&self, miss: Miss) -> bool {
        let both = self.expected(miss).value().is_infinite() && miss.got.to_f64().is_infinite();
        both && self.is_plain() && !self.subject.op.elementwise
    }

    fn worst_miss(&self, misses: &[Miss]) -> Option<(Status, Symptom, Miss)> {
        let first = *misses.first()?;
        if self.subject.tolerance.is_some() {
            return Some((Status::Wrong, self.symptom(first), first));
        }
        let marks = |miss: &Miss| self.expected(*miss).marks();
        let overflowed = misses.iter().any(|miss| marks(miss).has(Marks::OVERFLOWED));
        let garbles = self.overflow_garbles();
        let emulations: &[_] = if overflowed && !garbles { &OVERFLOWS } else { &[] };
        let as_overflowed: Vec<Vec<Answer>> = emulations
            .iter()
            .map(|&emulation| self.under(Model { emulation, ..self.model }))
            .collect();
        let lenient = self.under(self.lenient_model());
        let is_wide = self.model.steps.precision >= 24;
        let is_estimated_gradient = self.is_plain() && self.call.upstream.is_some();
        let mut slack = if is_wide || is_estimated_gradient { WIDE_LENIENCY } else { 1.0 };
        if self.call.upstream.is_some() && !self.has_gradient_slack() {
            slack *= GRADIENT_SLACK;
        }

        let mut mildest = None;
        for &miss in misses {
            let overflow_fits = garbles || looks_overflowed(miss.got);
            let emulated = || {
                as_overflowed.iter().any(|answers| self.passes(miss, answers, 1.0) == Some(true))
            };
            let symptom = if self.answers[miss.output].positions.is_some() {
                return Some((Status::Wrong, Symptom::Value, miss));
            } else if marks(&miss).has(Marks::OVERFLOWED) && (overflow_fits || emulated()) {
                if marks(&miss).has(Marks::OVERFLOWED_WIDE) {
                    continue;
                }
                Symptom::Overflow
            } else if overflow_fits
                && lenient[miss.output].array.values()[miss.position].marks().has(Marks::OVERFLOWED)
            {
                Symptom::Overflow
            } else if self
                .passes(miss, &lenient, slack)
                .unwrap_or(self.symptom(miss) == Symptom::Value)
            {
                Symptom::Value
            } else if self.may_flip_infinity(miss) {
                Symptom::NotFinite
            } else {
                return Some((Status::Wrong, self.symptom(miss), miss));
            };
            mildest.get_or_insert((Status::Imprecise, symptom, miss));
        }
        mildest
    }

    pub fn expected(&self, miss: Miss) -> Num {
        self.answers[miss.output].array.values()[miss.position]
    }

    fn symptom(&self, miss: Miss) -> Symptom {
        match (self.expected(miss).value(), miss.got.to_f64()) {
            (expected, _) if expected.is_nan() => Symptom::LostNan,
            (_, got) if !got.is_finite() => Symptom::NotFinite,
            _ => Symptom::Value,
        }
    }

    fn describe(&self, miss: Miss) -> String {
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
            Kind::Real(real) if overflows_to_nan(real.value) => {
                format!("an overflow ({})", Scalar::Float(real.value).display(DType::F32))
            }
            Kind::Int(value, _) => show(Scalar::Int(value)),
            Kind::Real(real) if dtype.is_float() => show(Scalar::Float(real.value)),
            Kind::Real(real) => Scalar::Float(real.value).display(DType::F32),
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
