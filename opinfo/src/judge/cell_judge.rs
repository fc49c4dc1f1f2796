//! One cell as the judge sees it: which dtypes go in and come out, and what the reference says.

use std::mem::replace;
use std::sync::OnceLock;

use super::cache::{RecentAnswers, ShapeCache};
use super::plain::PlainRun;
use crate::backend::Precision;
use crate::backend::conventions::{Conventions, Promotion};
use crate::call::{Call, Family, Input, Operands, Pass, Signature, View, view_positions};
use crate::declare::Tolerance;
use crate::op::{ComplexRule, Content, Op, Operand, Reference, Rng, RoleKind, Yields, promote};
use crate::reference::{
    Answer, Answers, Array, Emulation, EvalError, Inputs, Marks, Model, Num, Real, SharedAnswers,
    any_marked, catch, gradients,
};
use crate::samples::{CellReference, Layout, Sample};
use crate::tensor::{DType, FloatFormat, Scalar, Tensor};

/// Makes the calls of one cell, runs the op's reference on them, and judges what the kernel
/// returns.
pub struct CellJudge<'a> {
    pub(crate) op: &'a Op,
    /// The op's name with its variant.
    pub(crate) name: String,
    pub(crate) pass: Pass,
    pub(crate) signature: Signature,
    pub(crate) conventions: Conventions,
    pub(crate) precision: Precision,
    pub(crate) tolerance: Option<Tolerance>,
    /// How many outputs the library has, where that is fewer than the op has.
    pub(crate) outputs: Option<usize>,
    /// Cached: the allowed dtypes of each output, and the dtype that the op computes in.
    pub(crate) dtypes: OnceLock<(Vec<Vec<DType>>, DType)>,
    pub(crate) recent: RecentAnswers,
    pub(crate) shapes: &'a ShapeCache,
}

impl CellReference for CellJudge<'_> {
    fn op(&self) -> &Op {
        self.op
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn dtype_of(&self, operand: &Operand) -> DType {
        let roles = self.op.roles.iter().filter(|role| role.operands.contains(&operand.name));
        let varied = roles.filter_map(|role| self.signature.with.get(&role.name)).next();
        varied.copied().unwrap_or(match operand.content {
            Content::Data => self.signature.dtype,
            Content::Mask => self.conventions.comparisons,
            Content::Indices(_) | Content::IndicesBelow(_) => self.conventions.indices,
        })
    }

    fn forward_answers(&self, sample: &Sample) -> Result<SharedAnswers, EvalError> {
        let (dtype, call) = (self.computing_dtype(None), self.forward_call(sample));
        let answers = self.answers(&call, dtype, self.model(dtype))?.into();
        self.recent.keep(call, dtype, &answers);
        Ok(answers)
    }
}

impl CellJudge<'_> {
    /// The dtype that the signature gives the role of this kind, if it gives it one of its own.
    pub(crate) fn role_dtype(&self, kind: RoleKind) -> Option<DType> {
        self.op.role_dtype(kind, &self.signature)
    }

    /// The dtypes that the op may compute in, the likeliest first. An empty list means that the
    /// call must be refused.
    fn data_dtypes(&self) -> Vec<DType> {
        let dtype = self.signature.dtype;
        let wider = |other| promote(Promotion::PyTorch, dtype, other);
        match (self.role_dtype(RoleKind::Floats), self.role_dtype(RoleKind::Promoted)) {
            (Some(other), _) => [dtype, other].into_iter().chain(wider(other)).collect(),
            (_, Some(_)) if self.conventions.promotion == Promotion::None => Vec::new(),
            (_, Some(other)) => match promote(self.conventions.promotion, dtype, other) {
                Some(promoted) => vec![promoted],
                None => {
                    let reals = DType::ALL.iter().rev().filter(|dtype| !dtype.is_complex());
                    wider(other).into_iter().chain(reals.copied()).collect()
                }
            },
            (None, None) => vec![dtype],
        }
    }

    /// The dtypes that output `index` may have.
    pub(crate) fn result_dtypes(&self, index: usize) -> &[DType] {
        &self.dtypes().0[index.min(self.op.results.len() - 1)]
    }

    fn dtypes(&self) -> &(Vec<Vec<DType>>, DType) {
        self.dtypes.get_or_init(|| {
            let results = self.op.results.iter().map(|&yields| self.dtypes_yielded(yields));
            (results.collect(), self.data_dtypes().first().copied().unwrap_or(self.signature.dtype))
        })
    }

    fn dtypes_yielded(&self, yields: Yields) -> Vec<DType> {
        let conventions = &self.conventions;
        let result = |data: DType, yields| match yields {
            Yields::Bool => conventions.comparisons,
            Yields::Index => conventions.indices,
            Yields::Target => self.role_dtype(RoleKind::Target).unwrap_or(data),
            _ if data.part().is_float() => data,
            Yields::Same => data,
            Yields::Float | Yields::Distance => conventions.integer_functions.unwrap_or(data),
            Yields::Sum => conventions.integer_sums.unwrap_or(data),
            Yields::Quotient => conventions.integer_division.unwrap_or(data),
        };
        let ways = match yields {
            Yields::Distance => &[Yields::Float, Yields::Same, Yields::Sum][..],
            _ => &[yields],
        };
        let of_data = |data| ways.iter().map(move |&yields| result(data, yields));
        let mut dtypes: Vec<DType> = self.data_dtypes().into_iter().flat_map(of_data).collect();
        dtypes.dedup();
        dtypes
    }

    /// The real dtype that the op computes in when its first output has dtype `result`.
    pub(super) fn computing_dtype(&self, result: Option<DType>) -> DType {
        let data = self.dtypes().1;
        let result = result.or(self.result_dtypes(0).first().copied()).unwrap_or(data);
        let (data, result) = (data.part(), result.part());
        match self.op.results[0] {
            Yields::Bool | Yields::Index => data,
            Yields::Target if !result.is_float() => data,
            // A gradient passes through both dtypes of a cast, so the coarser one counts.
            Yields::Target if self.pass == Pass::Backward => coarser(data, result),
            _ => result,
        }
    }

    /// The model within whose bounds a result is `ok`.
    pub(super) fn model(&self, dtype: DType) -> Model {
        let steps = dtype.format().unwrap_or(&FloatFormat::F32);
        let accumulator =
            self.precision.accumulator.and_then(DType::format).unwrap_or(&FloatFormat::F32);
        let integers = if DType::INTS.contains(&dtype) { dtype } else { DType::I64 };
        Model {
            steps,
            sums: if steps.precision > accumulator.precision { steps } else { accumulator },
            tf32: self.precision.tf32,
            function_error: self.precision.function_error_in(dtype),
            naive: false,
            emulation: Emulation::None,
            integers: integers.exact_integers(),
            overflow: self.conventions.integer_overflow,
            nan_in_max: self.conventions.nan_in_max,
        }
    }

    /// Whether the op does more than move values. If so, hardware may flush subnormal values, and
    /// libraries differ on complex values that are not finite.
    pub(super) fn computes(&self) -> bool {
        !matches!(self.op.complex, Some(ComplexRule::Moves))
    }

    /// Whether the op takes the sample, and the backend's conventions say what it gives.
    pub(crate) fn is_defined_for(&self, sample: &Sample) -> bool {
        self.forward_answers(sample).is_ok_and(|answers| !any_marked(&answers, Marks::UNDEFINED))
    }

    /// The call that runs a sample.
    pub fn call(&self, sample: &Sample) -> Call {
        let backward = self.pass == Pass::Backward;
        let mut call = self.forward_call(sample);
        for (input, (operand, tensor, _)) in call.inputs.iter_mut().zip(sample.operands()) {
            input.wants_gradient = backward && operand.differentiable && tensor.dtype().is_float();
        }
        call.upstream = backward.then(|| self.upstream(sample));
        call
    }

    fn forward_call(&self, sample: &Sample) -> Call {
        let input = |(operand, tensor, layout): (&Operand, &Tensor, Layout)| {
            let placement = layout.placement(tensor.shape());
            let storage = placement.as_ref().map_or_else(|| tensor.clone(), |p| p.storage(tensor));
            Input {
                name: operand.name.clone(),
                storage,
                view: placement.map(|p| p.view),
                wants_gradient: false,
            }
        };
        Call {
            op: self.name.clone(),
            dtype: self.signature.dtype,
            inputs: sample.operands().map(input).collect(),
            attrs: sample.case.attrs.clone(),
            upstream: None,
        }
    }

    /// The gradient that a backward call starts from: small integers, which every dtype holds, in
    /// the shape of the op's result. Without a reference, that is taken to be the shape of the
    /// first operand.
    fn upstream(&self, sample: &Sample) -> Tensor {
        let of_result = || {
            let answers = self.forward_answers(sample).unwrap_or_default();
            let first_operand = sample.tensors.first().map_or(&[][..], Tensor::shape);
            answers.first().map_or(first_operand, |answer| answer.array.shape()).to_vec()
        };
        // The result of a user's op may have a shape that depends on values.
        let shape = &match self.op.rejects_invalid_samples() {
            true => self.shapes.of(&sample.case, of_result),
            false => of_result(),
        };
        let rng = &mut Rng::new(0, &[&self.op.name, sample.name()]);
        let values = (0..shape.iter().product()).map(|_| [1.0, 2.0, 3.0, -1.0][rng.below(4)]);
        Tensor::from_floats(self.result_dtypes(0)[0], shape, &values.collect::<Vec<_>>())
    }

    /// What a kernel that rounds once would return for any call, or why it must be refused.
    pub fn ideal_outputs(&self, call: &Call) -> Result<Vec<Tensor>, EvalError> {
        let dtype = self.computing_dtype(None);
        let answers = self.answers(call, dtype, self.model(dtype))?;
        let gradients: Vec<&Input> =
            call.inputs.iter().filter(|input| input.wants_gradient).collect();
        let tensor = |(index, answer): (usize, &Answer)| {
            let fixed = gradients.get(index).map(|input| input.storage.dtype()).or(answer.dtype);
            let dtype = fixed
                .or(self.result_dtypes(index).first().copied())
                .ok_or(EvalError::Invalid("the dtypes differ"))?;
            let scalar = |value: &Num| value.as_int().map_or(value.value().into(), Scalar::Int);
            let (shape, values) = (answer.array.shape(), answer.array.values());
            if !dtype.is_complex() || self.lacks_complex_rule() {
                return Ok(Tensor::from_scalars(dtype, shape, values.iter().map(scalar)));
            }
            let pairs = values.chunks(2).map(|z| Scalar::Complex(z[0].value(), z[1].value()));
            Ok(Tensor::from_scalars(dtype, &shape[..shape.len() - 1], pairs))
        };
        answers.iter().enumerate().map(tensor).collect()
    }

    /// The outputs of a call, or for a backward call the gradients that it asks for.
    pub(crate) fn answers(
        &self,
        call: &Call,
        dtype: DType,
        model: Model,
    ) -> Result<Vec<Answer>, EvalError> {
        self.answers_for_outputs(None, call, dtype, model)
    }

    /// As [`Self::answers`]. Given the kernel's `outputs`, a user's reference measures only those
    /// slopes of a large gradient that can show a fault in them.
    pub(super) fn answers_for_outputs(
        &self,
        outputs: Option<&[Option<Tensor>]>,
        call: &Call,
        dtype: DType,
        model: Model,
    ) -> Result<Vec<Answer>, EvalError> {
        model.install();
        catch(|| match self.is_complex() {
            true => self.complex_answers(call, dtype),
            false => self.real_answers(outputs, call, dtype),
        })
    }

    /// The answers under the installed model.
    pub(super) fn real_answers(
        &self,
        outputs: Option<&[Option<Tensor>]>,
        call: &Call,
        dtype: DType,
    ) -> Vec<Answer> {
        let model = Model::with(|model| *model);
        match &self.op.reference {
            None => Vec::new(),
            Some(Reference::Plain(reference)) => {
                let (elementwise, has_tolerance) = (self.op.elementwise, self.tolerance.is_some());
                PlainRun {
                    reference: &**reference,
                    call,
                    dtype,
                    model: &model,
                    elementwise,
                    has_tolerance,
                    outputs,
                }
                .answers()
            }
            Some(Reference::Tracked(reference)) => {
                let run = |storages| reference(&self.inputs(call, storages, dtype));
                let mut storages: Vec<Array> =
                    call.inputs.iter().map(|i| self.load(i, dtype)).collect();
                let Some(upstream) = &call.upstream else { return run(storages) };
                let indices: Vec<usize> =
                    (0..storages.len()).filter(|&p| call.inputs[p].wants_gradient).collect();
                let take = |&index: &usize| replace(&mut storages[index], Array::scalar(Num::ZERO));
                let wanted: Vec<Array> = indices.iter().map(take).collect();
                let upstream = self.load_upstream(upstream);
                let aligned = self.op.elementwise && call.inputs.iter().all(|i| i.view.is_none());
                let is_repeated = |&index: &usize| {
                    matches!(call.inputs[index].view, Some(View::Broadcast { .. }))
                };
                let repeated: Vec<bool> = indices.iter().map(is_repeated).collect();
                let of_operands = gradients(&wanted, &repeated, &upstream, aligned, |tracked| {
                    indices.iter().zip(tracked).for_each(|(&index, array)| storages[index] = array);
                    // Libraries do not agree on the gradient of a result that overflows.
                    let fitting = |y: Num| {
                        if y.value().abs() > model.steps.max { Num::UNKNOWN } else { y }
                    };
                    run(storages).swap_remove(0).array.map(fitting)
                });
                of_operands.into_iter().flat_map(Answers::into_vec).collect()
            }
        }
    }

    /// Whole numbers give exact gradients only in ops that add and multiply. In other ops a kernel
    /// may apply an inexact factor first, so the upstream gradient gets a tiny error, which ends
    /// its exactness.
    fn load_upstream(&self, upstream: &Tensor) -> Array {
        let trace = if self.op.derived.contains(&Family::Exact) { 0.0 } else { 1e-100 };
        array_of(upstream, true).map(|x| Num::of(Real::near(x.value(), x.real().error + trace)))
    }

    /// Whether an operand holds indices or a mask.
    pub(super) fn is_discrete(&self, input: &Input) -> bool {
        self.op.operands.iter().any(|operand| operand.name == input.name && !operand.is_data())
    }

    /// The operands of a forward call, as a reference gets them.
    pub(super) fn loaded(&self, call: &Call, dtype: DType) -> Inputs {
        self.inputs(call, call.inputs.iter().map(|input| self.load(input, dtype)).collect(), dtype)
    }

    fn load(&self, input: &Input, dtype: DType) -> Array {
        let discrete = self.is_discrete(input);
        let array = array_of(&input.storage, dtype.is_float() && !discrete);
        // Integers are converted to the dtype of their sum first, even in a sum of one term.
        // Multiplying by one does that conversion.
        let converts = self.op.results[0] == Yields::Sum && !dtype.is_float() && !discrete;
        if converts { array.map(|x| x * Num::ONE) } else { array }
    }

    fn inputs(&self, call: &Call, storages: Vec<Array>, dtype: DType) -> Inputs {
        let viewed = |(input, storage): (&Input, Array)| {
            let Some(view) = &input.view else { return (input.name.clone(), storage) };
            let (shape, positions) = view_positions(storage.shape(), view);
            let values = positions.into_iter().map(|position| storage.values()[position]);
            (input.name.clone(), Array::new(&shape, values.collect()))
        };
        let arrays = call.inputs.iter().zip(storages).map(viewed).collect();
        // A bool stays the op's dtype only while nothing promotes it.
        let data = if self.op.results[0] == Yields::Same { dtype } else { call.dtype };
        let operands = Operands::new(data, arrays, call.attrs.clone());
        Inputs { operands, conventions: self.conventions, integral: !dtype.is_float() }
    }
}

/// The dtype with fewer significant bits. An integer counts as exact.
pub(super) fn coarser(a: DType, b: DType) -> DType {
    let precision = |dtype: DType| dtype.format().map_or(i32::MAX, |format| format.precision);
    if precision(b) < precision(a) { b } else { a }
}

/// A tensor as the reference's numbers. Values that the model's format does not hold get the error
/// of rounding to it.
fn array_of(tensor: &Tensor, as_reals: bool) -> Array {
    let values = match tensor.integers() {
        Some(integers) if as_reals => integers.into_iter().map(|x| Num::int(x).to_real()).collect(),
        Some(integers) => integers.into_iter().map(Num::int).collect(),
        // The tensor is in the model's format, so no value needs rounding.
        None if tensor.dtype().format() == Some(Model::steps()) => {
            tensor.floats().into_iter().map(|x| Num::of(Real::exact(x))).collect()
        }
        None => tensor.floats().into_iter().map(|x| Num::of(Real::constant(x))).collect(),
    };
    Array::new(tensor.shape(), values)
}
