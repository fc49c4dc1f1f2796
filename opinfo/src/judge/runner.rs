//! Runs an op's reference on the calls of one cell.

use super::cache::RecentAnswers;
use super::complex::on_real_parts;
use super::dtypes::CellDTypes;
use super::formula::FormulaRun;
use super::measuring::MeasuredRun;
use super::plain::{Detail, PlainRun};
use crate::call::{Call, Input, Misuse, Signature, View};
use crate::op::{Access, Check, Op, Operand, Reference};
use crate::reference::{
    Answer, Array, Emulation, EvalError, Marks, Model, Number, Positions, SharedAnswers,
    any_marked, catch,
};
use crate::samples::{CellReference, Sample};
use crate::tensor::{DType, FloatFormat, Scalar, Tensor};

pub(crate) struct ReferenceRunner<'a> {
    pub dtypes: CellDTypes<'a>,
    recent: RecentAnswers,
}

impl CellReference for ReferenceRunner<'_> {
    fn op(&self) -> &Op {
        self.dtypes.op
    }

    fn signature(&self) -> &Signature {
        &self.dtypes.signature
    }

    fn dtype_of(&self, operand: &Operand) -> DType {
        self.dtypes.of_operand(operand)
    }

    fn forward_answers(&self, sample: &Sample) -> Result<SharedAnswers, EvalError> {
        self.shared_answers(self.forward_call(sample), self.dtypes.computing(None))
    }

    fn work_of(&self, sample: &Sample) -> Option<u64> {
        let (call, dtype) = (self.forward_call(sample), self.dtypes.computing(None));
        let run = self.measured_run(&call, dtype, self.model(dtype))?;
        catch(|| run.work()).ok()
    }
}

impl<'a> ReferenceRunner<'a> {
    pub fn new(dtypes: CellDTypes<'a>) -> Self {
        Self { dtypes, recent: RecentAnswers::default() }
    }

    /// The model within whose bounds a result is `ok`.
    pub(super) fn model(&self, dtype: DType) -> Model {
        let (steps, precision) =
            (dtype.format().unwrap_or(&FloatFormat::F32), &self.dtypes.settled.precision);
        let accumulator =
            precision.accumulator.and_then(DType::format).unwrap_or(&FloatFormat::F32);
        let integers = if dtype.is_integer() { dtype } else { DType::I64 };
        let looks_up = self.op().interface.operands.iter().any(|o| !o.is_data() && !o.is_optional);
        Model {
            steps,
            sums: if steps.precision > accumulator.precision { steps } else { accumulator },
            tf32: precision.tf32,
            function_error: precision.function_error_in(dtype),
            division: 2.0 * precision.division_ulps.max(1.0),
            naive: false,
            emulation: Emulation::None,
            // Integers take few values.
            repeats_terms: looks_up || !self.signature().dtype.part().is_float(),
            rounds_sums: true,
            joined_sums: 0,
            integers: integers.exact_integers(),
            overflow: self.dtypes.conventions().integer_overflow,
            nan_in_max: self.dtypes.conventions().nan_in_max,
        }
    }

    /// Whether the reference is a user's, over plain `f64`.
    pub(super) fn is_plain(&self) -> bool {
        matches!(self.op().reference, Some(Reference::Plain(_)))
    }

    fn measured_run<'r>(
        &'r self,
        call: &'r Call,
        dtype: DType,
        model: Model,
    ) -> Option<MeasuredRun<'r>> {
        let ask = self.op().measure.as_ref().filter(|_| dtype.is_float())?;
        Some(MeasuredRun { ask, dtypes: &self.dtypes, call, dtype, model })
    }

    /// Whether the op takes the sample, and the backend's conventions say what it gives.
    pub fn is_defined_for(&self, sample: &Sample) -> bool {
        // Only integers and indices can make a call of valid shapes undefined.
        let by_shapes = self.op().rejects_invalid_calls
            && !sample.case.has_fixed_values()
            && sample.tensors.iter().all(|tensor| tensor.dtype().part().is_float())
            && self.signature().dtype.part().is_float();
        match by_shapes {
            true => sample.case.output_shapes().is_ok(),
            false => self
                .forward_answers(sample)
                .is_ok_and(|answers| !any_marked(&answers, Marks::UNDEFINED)),
        }
    }

    /// The outputs of a call that computes in `dtype`, or the gradients that it asks for, under the
    /// model of `ok`. A plain reference gives its narrowest bounds, and measures only the slopes that
    /// can show a fault in the kernel's `outputs`.
    pub(super) fn answers(
        &self,
        call: &Call,
        dtype: DType,
        outputs: Option<&[Option<Tensor>]>,
    ) -> Result<SharedAnswers, EvalError> {
        self.or_by_differences(self.model(dtype), call, dtype, outputs, || {
            let answers = self.shared_answers(self.without_views(call), dtype)?;
            self.model(dtype).install();
            Ok(in_storages(call, answers))
        })
    }

    /// As [`Self::answers`], under any model. A plain reference gives its full bounds, and a measured
    /// one those of its first round.
    pub(super) fn answers_under(
        &self,
        model: Model,
        call: &Call,
        dtype: DType,
        outputs: Option<&[Option<Tensor>]>,
    ) -> Result<Vec<Answer>, EvalError> {
        let answers = self.or_by_differences(model, call, dtype, outputs, || {
            let answers = self.run(model, &self.without_views(call), dtype, Detail::Full)?;
            Ok(in_storages(call, answers.into()))
        });
        answers.map(SharedAnswers::unwrap_or_clone)
    }

    /// Gives a function that widens the measured answers of a call by one round each time.
    pub(super) fn widener<'r>(
        &'r self,
        call: &'r Call,
        dtype: DType,
    ) -> impl FnMut(u32) -> Result<SharedAnswers, EvalError> + 'r {
        let (seen, mut so_far) = (self.without_views(call), None);
        move |round| {
            let mut answers: SharedAnswers =
                so_far.take().map_or_else(|| self.shared_answers(seen.clone(), dtype), Ok)?;
            if let Some(run) = self.measured_run(&seen, dtype, self.model(dtype)) {
                catch(|| run.widen(SharedAnswers::make_mut(&mut answers).as_mut_slice(), round))?;
            }
            self.model(dtype).install();
            Ok(in_storages(call, so_far.insert(answers).clone()))
        }
    }

    /// The gradients of a plain reference come from differences, unless the worker can measure them.
    fn or_by_differences(
        &self,
        model: Model,
        call: &Call,
        dtype: DType,
        outputs: Option<&[Option<Tensor>]>,
        answers: impl FnOnce() -> Result<SharedAnswers, EvalError>,
    ) -> Result<SharedAnswers, EvalError> {
        if !self.is_plain() || call.upstream.is_none() {
            return answers();
        }
        match self.op().measure.is_some().then(answers) {
            None | Some(Err(EvalError::Invalid(_))) => {
                self.run(model, call, dtype, Detail::Slopes(outputs)).map(SharedAnswers::new)
            }
            Some(measured) => measured,
        }
    }

    fn shared_answers(&self, call: Call, dtype: DType) -> Result<SharedAnswers, EvalError> {
        let run = |call: &Call| self.run(self.model(dtype), call, dtype, Detail::Narrowest);
        self.recent.of(call, dtype, |call| run(call).map(SharedAnswers::new))
    }

    fn run(
        &self,
        model: Model,
        call: &Call,
        dtype: DType,
        detail: Detail<'_>,
    ) -> Result<Vec<Answer>, EvalError> {
        let described = described_shapes(self.op(), call)?;
        model.install();
        catch(|| {
            if self.dtypes.lacks_complex_rule() {
                return self.answers_in_model(&on_real_parts(call), dtype, detail);
            }
            let mut answers = self.answers_in_model(call, dtype, detail);
            if call.upstream.is_none() && self.op().reference.is_some() {
                check_shapes(&described, &answers);
                self.add_positions(call, &mut answers);
            }
            answers
        })
    }

    /// The answers under the installed model.
    fn answers_in_model(&self, call: &Call, dtype: DType, detail: Detail<'_>) -> Vec<Answer> {
        match &self.op().reference {
            None => Vec::new(),
            Some(Reference::Formula(formula)) => {
                FormulaRun { dtypes: &self.dtypes, call, dtype }.answers(&**formula)
            }
            Some(Reference::RemoteFormula(ask)) => {
                FormulaRun { dtypes: &self.dtypes, call, dtype }.answers_from_worker(ask)
            }
            Some(Reference::Plain(_))
                if !matches!(detail, Detail::Slopes(_))
                    && let Some(run) = self.measured_run(call, dtype, Model::current()) =>
            {
                let mut answers = run.answers();
                if matches!(detail, Detail::Full) {
                    run.widen(&mut answers, 1);
                }
                answers
            }
            Some(Reference::Plain(reference)) => {
                let (model, elementwise) = (&Model::current(), self.op().elementwise);
                let (reference, dtypes) = (&**reference, &self.dtypes);
                PlainRun { reference, dtypes, call, dtype, model, elementwise, detail }.answers()
            }
        }
    }

    /// Tells each answer that holds indices what they point into.
    fn add_positions(&self, call: &Call, answers: &mut [Answer]) {
        for (answer, output) in answers.iter_mut().zip(&self.dtypes.outputs) {
            if let Check::PointsInto { operand, axis, distinct } = &output.check
                && let Some(input) = call.inputs.iter().find(|input| input.name == *operand)
            {
                let axis = axis.unwrap_or_else(|| call.attrs.size("axis"));
                let source = Array::of_tensor(&input.storage);
                let rows = source.shape_with(axis, 1).iter().product::<usize>();
                if !answer.array.len().is_multiple_of(rows) {
                    Misuse::raise(format_args!(
                        "its indices do not match the rows of {operand} along axis {axis}"
                    ));
                }
                answer.positions = Some(Positions { source, axis, distinct: *distinct });
            }
        }
    }

    /// What a kernel that rounds once would return for any call, or why it must be refused.
    pub(super) fn ideal_outputs(&self, call: &Call) -> Result<Vec<Tensor>, EvalError> {
        let answers = self.answers(call, self.dtypes.computing(None), None)?;
        let gradients = Vec::from_iter(call.inputs.iter().filter(|input| input.wants_gradient));
        let tensor = |(index, answer): (usize, &Answer)| {
            let fixed = gradients.get(index).map(|input| input.storage.dtype()).or(answer.dtype);
            let dtype = fixed.or(self.dtypes.of_output(index).first().copied());
            let dtype = dtype.ok_or_else(|| EvalError::Invalid("the dtypes differ".into()))?;
            let (array, shape) = (&answer.array, answer.array.shape());
            if dtype.is_complex() && !self.dtypes.lacks_complex_rule() {
                let values = array.values();
                let pairs = values.chunks(2).map(|z| Scalar::Complex(z[0], z[1]));
                return Ok(Tensor::from_scalars(dtype, &shape[..shape.len() - 1], pairs));
            }
            let scalar =
                |number: Number| number.as_integer().map_or(number.value().into(), Scalar::Int);
            let is_code = dtype.is_integer() && self.dtypes.outputs[0].check == Check::Nearest;
            Ok(match array.is_integer() {
                _ if is_code => {
                    Tensor::from_scalars(dtype, shape, array.values().iter().map(|x| x.round()))
                }
                true => Tensor::from_scalars(dtype, shape, array.numbers().map(scalar)),
                false => Tensor::from_floats(dtype, shape, &array.values()),
            })
        };
        answers.iter().enumerate().map(tensor).collect()
    }

    fn forward_call(&self, sample: &Sample) -> Call {
        let input = |(operand, tensor, _): (&Operand, &Tensor, _)| {
            Input::new(&operand.name, self.readable(&operand.name, tensor.clone()))
        };
        let (inputs, attrs) = (sample.operands().map(input).collect(), sample.case.attrs.clone());
        Call::new("", self.signature().dtype, inputs, attrs)
    }

    /// The call on the operands as the kernel sees them. A backward call keeps its broadcast views,
    /// since the gradient of a maximum depends on which elements are copies.
    fn without_views(&self, call: &Call) -> Call {
        let input = |input: &Input| match &input.view {
            Some(View::Broadcast { .. }) if call.upstream.is_some() => input.clone(),
            _ => Input {
                wants_gradient: input.wants_gradient,
                ..Input::new(&input.name, self.readable(&input.name, input.as_seen()))
            },
        };
        let (inputs, attrs) = (call.inputs.iter().map(input).collect(), call.attrs.clone());
        Call { upstream: call.upstream.clone(), ..Call::new("", call.dtype, inputs, attrs) }
    }

    /// An operand as the reference gets it: zeros, if the kernel must not read it. A plain reference
    /// gets blocks decoded.
    fn readable(&self, name: &str, tensor: Tensor) -> Tensor {
        match self.op().interface.operand(name) {
            Some(operand) if operand.access == Access::Write => {
                Tensor::zeroed(tensor.dtype(), tensor.shape())
            }
            _ if self.is_plain() && tensor.dtype().blocks().is_some() => {
                Tensor::from_floats(DType::F64, tensor.shape(), &tensor.floats())
            }
            _ => tensor,
        }
    }
}

/// The gradients of a call's storages, from those of the views of them. Other answers stay as they are.
fn in_storages(call: &Call, answers: SharedAnswers) -> SharedAnswers {
    if call.upstream.is_none() || call.inputs.iter().all(|input| input.view.is_none()) {
        return answers;
    }
    let in_storage = |(input, gradient): (&Input, &Answer)| {
        if input.view.is_none() {
            return gradient.clone();
        }
        let (storage, positions) = (&input.storage, input.window().positions());
        let numbers =
            gradient.array.reshape([positions.len(), 1 + usize::from(gradient.is_complex)]);
        let array = numbers.add_into(0, &positions, storage.len());
        Answer { array: array.reshape(storage.in_parts().shape()), ..gradient.clone() }
    };
    let differentiated = call.inputs.iter().filter(|input| input.wants_gradient);
    SharedAnswers::new(differentiated.zip(answers.iter()).map(in_storage).collect())
}

/// The shapes of a call's outputs, where the op describes them, or why the call is invalid.
pub(super) fn described_shapes(op: &Op, call: &Call) -> Result<Vec<Option<Vec<usize>>>, EvalError> {
    let shapes = Vec::from_iter(call.inputs.iter().map(|input| input.window().shape()));
    let named = call.inputs.iter().zip(&shapes).map(|(input, shape)| (&*input.name, &**shape));
    op.interface.output_shapes(&Vec::from_iter(named), &call.attrs)
}

/// Holds a reference to the shapes that the op describes.
pub(super) fn check_shapes(described: &[Option<Vec<usize>>], answers: &[Answer]) {
    let (count, due) = (answers.len(), described.len());
    if count == 0 {
        Misuse::raise("it gave no result");
    }
    if due > 0 && count != due {
        Misuse::raise(format_args!("it gave {count} results, and the op describes {due}"));
    }
    for (index, (due, answer)) in described.iter().zip(answers).enumerate() {
        if let Some(due) = due.as_ref().filter(|due| *due != answer.shape()) {
            let shape = answer.shape();
            Misuse::raise(format_args!(
                "its result {index} has the shape {shape:?}, where {due:?} is due"
            ));
        }
    }
}
